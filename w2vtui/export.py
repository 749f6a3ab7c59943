"""From any source to a file in any format."""

import glob
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from w2vtui.errors import InputError
from w2vtui.files.paths import expand_user
from w2vtui.launch.run_files import MODEL
from w2vtui.runs.folder import VECTORS
from w2vtui.runs.home import lookup_run
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats.keys import notice
from w2vtui.vectors.formats.names import FORMATS, Format, WhichVectors, format_of, words_file
from w2vtui.vectors.reading import Content, as_embedding, read_content, read_embedding
from w2vtui.vectors.to_gensim import keyed_vectors
from w2vtui.vectors.writing import select, write_vectors

if TYPE_CHECKING:
    from gensim.utils import SaveLoad

WITH_NGRAMS = ("kv", "model", "fasttext")


def export_source(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    format: Format | None = None,
    top: int | None = None,
    vectors: WhichVectors = "default",
    replace: bool = False,
) -> list[Path]:
    """Write the source's vectors to `out`, and return the files written. By default its name gives the format."""
    out = expand_user(out)
    chosen = format or format_of(out)
    if chosen not in FORMATS:
        raise InputError(f"There is no format '{visible(chosen)}'. Choose from: {', '.join(FORMATS)}.")
    if chosen == "model" and (top is not None or vectors != "default"):
        raise InputError("A full model has all its words and tables. For --top or --vectors, choose another format.")
    _check_place(out, chosen, replace)
    before = {path: path.stat().st_ino for path in _files(out, chosen)}
    embedding, content = _open(source, chosen)
    _check_place(out, chosen, replace)  # again, since opening can take minutes
    if chosen in ("kv", "model"):
        from w2vtui.models.saving import save

        save(_model(embedding, content, source) if chosen == "model" else _wv(embedding, content, top, vectors), out)
    else:
        write_vectors(select(embedding, top, vectors), out, chosen)
    if embedding.tables.has_ngrams and vectors in ("default", "centre"):
        if chosen in WITH_NGRAMS and not embedding.tables.has_all_ngrams:
            notice(str(out), "unseen words have no vectors in it, as a run's n-grams are saved only when it ends.")
        elif not format and chosen == "word2vec-binary":
            notice(str(out), "this is word2vec's binary format, without the n-grams. For those, use --format fasttext.")
    return [path for path in _files(out, chosen) if path == out or before.get(path) != path.stat().st_ino]


def _files(out: Path, format: Format) -> list[Path]:
    """Those of an export's files that exist."""
    sides = out.parent.glob(f"{glob.escape(out.name)}.*.np[yz]") if format in ("kv", "model") else ()
    return [path for path in (out, words_file(out, format), *sorted(sides)) if path and path.exists()]


def _check_place(out: Path, format: Format, may_replace: bool) -> None:
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {visible(out.parent)}. Make it first.")
    for path in _files(out, format):
        if not path.is_file():
            raise InputError(f"{visible(path)} is a folder or a device. Name a file.")
        if not may_replace:
            raise InputError(f"{visible(path)} exists. Choose another name, or replace it with --force.")


def _open(source: str | os.PathLike[str], format: Format) -> tuple[Embedding, "Content | None"]:
    """The source, and the gensim object that it was saved as, if there is one."""
    run = lookup_run(source)
    if run is None:
        content = read_content(source)
        return as_embedding(content), None if isinstance(content, Embedding) else content
    embedding = open_source(run)
    if not Run(run).has_result:  # any saved files are from an earlier stop
        return embedding, None
    if format in WITH_NGRAMS and embedding.tables.ngram_buckets is not None and (run / VECTORS).is_file():
        saved = read_embedding(run / VECTORS).tables
        tables = replace(embedding.tables, whole_words=saved.whole_words, ngrams=saved.ngrams, ngram_buckets=None)
        embedding = replace(embedding, tables=tables)
    return embedding, read_content(run / MODEL) if format == "model" and (run / MODEL).is_file() else None


def _model(embedding: Embedding, content: "Content | None", source: str | os.PathLike[str]) -> "SaveLoad":
    from gensim.models import KeyedVectors
    from gensim.utils import SaveLoad

    from w2vtui.models.rebuild import rebuild

    if isinstance(content, SaveLoad) and not isinstance(content, KeyedVectors):
        return content
    if embedding.tables.ngram_buckets is not None:
        raise InputError(
            "This run has not saved its whole n-gram table, so its model is incomplete. Export a .kv file."
        )
    run = lookup_run(source)
    return rebuild(embedding, _model_counts(Run(run)) if run else {})


def _model_counts(run: Run) -> dict[str, float | None]:
    """The counts that gensim keeps on a model, by their names there. It uses None for one that is not known."""
    status, recorded = run.status, run.start.model_counts if run.start else {}
    return {"corpus_count": None, "corpus_total_words": status.corpus_words, **recorded} | {
        "train_count": recorded.get("train_count", 0) + 1,
        "total_train_time": status.seconds,
        "min_alpha_yet_reached": status.rate,
    }


def _wv(embedding: Embedding, content: "Content | None", top: int | None, vectors: WhichVectors) -> "SaveLoad":
    from gensim.models import KeyedVectors

    original = getattr(content, "wv", content)
    if isinstance(original, KeyedVectors) and top is None and vectors == "default":
        return original
    return keyed_vectors(select(embedding, top, vectors))
