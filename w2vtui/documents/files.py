"""From a source of word vectors and files of documents, to a file of their vectors."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from w2vtui.corpus.sources import files_under, find_sources, is_path, total_size
from w2vtui.documents.embedder import Embedder, note_unknown
from w2vtui.documents.reading import DocumentReader
from w2vtui.documents.writing import writer_for
from w2vtui.errors import InputError
from w2vtui.export import files_of
from w2vtui.files.outputs import check_outputs
from w2vtui.files.paths import expand_user
from w2vtui.launch.run_files import keep_apart
from w2vtui.models.rebuild import open_with_ngrams
from w2vtui.runs.splitting import token_mode
from w2vtui.text import visible


def embed_files(
    source: str,
    texts: list[str],
    out: Path,
    reader: DocumentReader,
    *,
    tokens: str | None,
    weighting: str,
    normalize: bool,
    may_replace: bool,
    progress: Callable[[int, float | None], None],
) -> list[Path]:
    """Returns the files written. `progress` is told how many documents are done, and what share if that is known."""
    write, outputs = writer_for(out := expand_user(out))
    files, local = find_sources(texts), list(filter(is_path, texts))
    check_outputs(outputs, [*files_of(source), *(path for name in local for path in files_under(name))], may_replace)
    keep_apart(out, local)
    embedding = open_with_ngrams(source)
    embedder = Embedder(embedding, token_mode(source, embedding, tokens), weighting, normalize)
    del embedding
    ids: list[str | None] = []
    done = unknown = 0

    def documents() -> Iterator[object]:
        for name, document in reader.read(files):
            ids.append(name)
            yield document

    def batches() -> Iterator[tuple[list[str | None], np.ndarray]]:
        nonlocal done, unknown
        total = total_size(files)
        for batch in embedder.batches(documents()):
            yield ids, batch.vectors
            done, unknown = done + len(ids), unknown + batch.unknown
            ids.clear()
            progress(done, min(1, sum(file.position for file in files) / total) if total else None)
        if not done:
            raise InputError(f"There is no document in {', '.join(map(visible, texts))}.")

    write(batches(), out)
    note_unknown(unknown, done)
    return outputs
