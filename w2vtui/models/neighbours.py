"""`w2vtui.all_neighbours`: every word's nearest neighbours, from any source."""

import numpy as np
from rich.console import Console
from rich.progress import Progress

from w2vtui.analysis.all_neighbours import nearest_rows
from w2vtui.machine import usable_cpus
from w2vtui.models.tracing import embedding_of
from w2vtui.runs.reader import Run


def all_neighbours(
    source: object, topn: int = 10, *, workers: int | None = None, progress: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each word's `topn` nearest words, and their cosines: two arrays with a row a word, nearest first.

    `source` is a model, a KeyedVectors, a run or a vector file. A word is never its own neighbour, so there are at most
    `words - 1` columns. Of equal cosines the earlier row comes first. A vector that is zero or not finite has no
    neighbours and is nobody's; a place without a neighbour has the row -1 and the cosine NaN.

    `workers` is all usable cores unless given. With `progress`, a terminal or a notebook shows a bar.
    """
    vectors = embedding_of(source.path if isinstance(source, Run) else source).vectors
    console = Console(stderr=True)
    shown = progress and (console.is_terminal or console.is_jupyter)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=not shown) as bar:
        task = bar.add_task("neighbours", total=1)
        threads = usable_cpus() if workers is None else workers
        return nearest_rows(vectors, topn, threads, lambda share: bar.update(task, completed=share))
