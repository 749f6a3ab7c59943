"""From any source, or from several merged, to a file in any format."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from w2vtui.analysis.alignment import align
from w2vtui.analysis.merging import Merged, merge
from w2vtui.errors import InputError, notify
from w2vtui.files.outputs import check_outputs
from w2vtui.files.paths import expand_user
from w2vtui.launch.run_files import MODEL
from w2vtui.runs.folder import VECTORS
from w2vtui.runs.home import lookup_run
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import documents_source, open_source
from w2vtui.text import plural, visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats.keys import notice
from w2vtui.vectors.formats.names import FORMATS, Format, WhichVectors, format_of, side_files, words_file
from w2vtui.vectors.reading import Content, as_embedding, read_content
from w2vtui.vectors.tables import Tables
from w2vtui.vectors.to_gensim import keyed_vectors
from w2vtui.vectors.writing import select, write_vectors

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
    from gensim.utils import SaveLoad

WITH_NGRAMS = ("kv", "model", "fasttext")


def export_source(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    format: Format | None = None,
    top: int | None = None,
    vectors: WhichVectors = "default",
    replace: bool = False,
    align_to: str | os.PathLike[str] | None = None,
) -> list[Path]:
    """Write the source's vectors to `out`, and return the files written. By default its name gives the format.

    With `align_to` they are first rotated onto that source's.
    """
    target = _Target(out, format, [source, align_to] if align_to else [source], replace)
    chosen = target.format
    if chosen == "model" and (top is not None or vectors != "default" or align_to):
        raise InputError(
            "A full model has all its words and tables, as they are. For --top, --vectors or --align-to, choose "
            "another format."
        )
    embedding, content = _open(source, chosen)
    original = getattr(content, "wv", content)
    if chosen == "model":
        written = target.write(_model(embedding, content, source))
    elif align_to:
        written = target.write(_aligned(select(embedding, top, vectors), select(embedding, None, vectors), align_to))
    elif chosen == "kv" and top is None and vectors == "default" and _is_keyed_vectors(original):
        written = target.write(original)
    else:
        written = target.write(select(embedding, top, vectors))
    if embedding.tables.has_ngrams and vectors in ("default", "centre"):
        if chosen in WITH_NGRAMS and not embedding.tables.has_all_ngrams:
            notice(str(out), "unseen words have no vectors in it, as a run's n-grams are saved only when it ends.")
        elif not format and chosen == "word2vec-binary":
            notice(str(out), "this is word2vec's binary format, without the n-grams. For those, use --format fasttext.")
    return written


def merge_sources(
    sources: Sequence[str], out: Path, format: Format | None = None, size: int | None = None, replace: bool = False
) -> tuple[Merged, list[Path]]:
    """Write one set of vectors that is made from all the sources. Returns it, and the files written."""
    if len(sources) < 2:
        raise InputError("Name two or more sources to merge.")
    target = _Target(out, format, sources, replace)
    if target.format == "model":
        raise InputError("Merged vectors are not a model that could go on training. Write a .kv file.")
    merged = merge([open_source(source) for source in sources], list(map(visible, sources)), size)
    return merged, target.write(merged.embedding)


def files_of(source: str | os.PathLike[str]) -> list[Path]:
    """Every file that opening a source may read."""
    source = documents_source(source) or source
    if run := lookup_run(source):
        return [
            *_files(run / VECTORS, "kv"),
            *_files(run / MODEL, "model"),
            *run.rglob("*.arrays"),
            *run.glob("*.json*"),
        ]
    return [*_files(expand_user(source), "kv"), *_files(expand_user(source), "numpy")]


class _Target:
    """A place to write vectors, checked at once and again before writing, since opening a source can take minutes."""

    def __init__(
        self,
        out: str | os.PathLike[str],
        format: Format | None,
        sources: Sequence[str | os.PathLike[str]],
        replace: bool,
    ) -> None:
        self.path, self.sources, self.may_replace = expand_user(out), sources, replace
        self.format = format or format_of(self.path)
        if self.format not in FORMATS:
            raise InputError(f"There is no format '{visible(self.format)}'. Choose from: {', '.join(FORMATS)}.")
        self._check()

    def write(self, what: "Embedding | SaveLoad") -> list[Path]:
        self._check()
        before = self._inodes()
        if isinstance(what, Embedding) and self.format not in ("kv", "model"):
            write_vectors(what, self.path, self.format)
        else:
            from w2vtui.models.saving import save

            save(keyed_vectors(what) if isinstance(what, Embedding) else what, self.path)
        return [path for path, inode in self._inodes().items() if path == self.path or before.get(path) != inode]

    def _check(self) -> None:
        inputs = (path for source in self.sources for path in files_of(source))
        check_outputs(_files(self.path, self.format), inputs, self.may_replace)

    def _inodes(self) -> dict[Path, int]:
        return {path: path.stat().st_ino for path in _files(self.path, self.format) if path.exists()}


def _files(main: Path, format: Format) -> list[Path]:
    """A file with those that go with it."""
    sides = side_files(main) if format in ("kv", "model") else ()
    return [path for path in (main, words_file(main, format), *sides) if path]


def _open(source: str | os.PathLike[str], format: Format) -> tuple[Embedding, "Content | None"]:
    """The source, and the gensim object that it was saved as, if there is one."""
    if documents_source(source) is not None:
        return open_source(source), None
    run = lookup_run(source)
    if run is None:
        content = read_content(source)
        return as_embedding(content), None if isinstance(content, Embedding) else content
    if format not in WITH_NGRAMS:
        return open_source(run), None
    from w2vtui.models.rebuild import open_with_ngrams

    embedding = open_with_ngrams(run)
    saved = format == "model" and Run(run).has_result and (run / MODEL).is_file()  # or it is from an earlier stop
    return embedding, read_content(run / MODEL) if saved else None


def _aligned(part: Embedding, whole: Embedding, source: str | os.PathLike[str]) -> Embedding:
    """A part of some vectors, with its context vectors and n-grams, after the whole is rotated onto the source."""
    other, name = open_source(source), visible(source)
    ours, theirs = whole.vectors.shape[1], other.vectors.shape[1]
    if ours > theirs:
        raise InputError(f"{name} has {theirs} dimensions, and no rotation fits these vectors' {ours} into so few.")
    turn, words, cosine = align(whole, other, f"These vectors and {name}")
    notify(f"Aligned to {name} on {plural(words, 'word')}, whose median cosine to it is {cosine:.2f}.")
    tables = Tables.named({name: table @ turn for name, table in part.tables.items()})
    settings = part.settings and part.settings.replace(vector_size=theirs)
    return replace(part, vectors=part.vectors @ turn, tables=tables, settings=settings)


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


def _is_keyed_vectors(content: object) -> "TypeGuard[KeyedVectors]":
    from gensim.models import KeyedVectors

    return isinstance(content, KeyedVectors)
