"""The views of the Vocab screen, and the state that they are made from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from rich.console import Group
from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.clusters import Cluster, clusters
from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import highest, inverse_lengths
from w2vtui.analysis.vocabulary import axis_positions, chosen_rows, movement, sorted_rows
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.shortening import shortened
from w2vtui.text import compact, visible
from w2vtui.tui.palette import series
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.widgets.lines import fitting, spread
from w2vtui.tui.widgets.panel import View

MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "frequency": ("count", compact),
    "length": ("length", "{:.2f}".format),
    "movement": ("moved", "{:.0f}°".format),
}
"""For each order, its column's header and how a value is written."""
ORDERS = tuple(MEASURES)
CLUSTER_COUNTS = (2, 4, 8, 12, 18, 24, 36, 48, 72, 100)
FREQUENT = 3000
"""How many words are clustered, or searched for the extremes of an axis."""
SHORT_LIST = 40
"""The axis shows all the words of a list this long."""


@dataclass(frozen=True)
class VocabState:
    typed: str = ""
    """The words and patterns to list."""
    cluster: str | None = None
    """A word whose cluster is listed."""
    order: str = ORDERS[0]
    reverse: bool = False
    top: int = 0
    since: float | None = None
    """The progress from which movement is measured. With None, half of the present progress."""
    clusters: int = 36
    axis: tuple[str, str] | None = None


@dataclass(frozen=True)
class Window(View):
    """Some rows of a long list, from the place `top` on."""

    top: int = 0
    total: int = 0


def earlier_moments(scene: Scene) -> list[float]:
    return scene.moments()[:-1]


def moment(scene: Scene, state: VocabState) -> int:
    """Which of the earlier moments movement is measured from."""
    wanted = scene.snapshot.progress / 2 if state.since is None and scene.snapshot else state.since or 0
    return int(np.abs(np.subtract(earlier_moments(scene), wanted)).argmin())


def _movement(scene: Scene, state: VocabState) -> tuple[float, np.ndarray]:
    """Since when, and the angles of the words that have a history."""
    if not earlier_moments(scene):
        return 0, np.empty(0)
    progress = scene.moments()[at := moment(scene, state)]
    return progress, scene.memo(("movement", progress), lambda: movement(scene.vectors_at(at), scene.vectors()))


def _clusters(scene: Scene, state: VocabState) -> list[Cluster]:
    """A live run's are found again only at each twentieth of its training, so that they stand still to be read."""
    stage = (
        int(20 * scene.snapshot.progress) if scene.live and scene.snapshot else scene.snapshot and scene.snapshot.words
    )
    return scene.source_memo(
        ("vocab clusters", state.clusters, scene.live, stage),
        lambda: clusters(scene.vectors(), state.clusters, FREQUENT),
    )


def _chosen(scene: Scene, state: VocabState) -> tuple[str, np.ndarray]:
    """What to call the words that are listed, and their rows, the most frequent first."""
    embedding = scene.vectors()

    def by_frequency(rows: np.ndarray) -> np.ndarray:
        return (
            rows if embedding.counts is None else rows[np.argsort(-embedding.counts[rows].astype(float), kind="stable")]
        )

    def find() -> np.ndarray:
        return by_frequency(chosen_rows(embedding, state.typed) if state.typed else np.arange(len(embedding.words)))

    if state.cluster is not None:
        for cluster in _clusters(scene, state):
            if embedding.index.get(state.cluster, -1) in cluster.rows:
                return f"like {state.cluster}", by_frequency(np.sort(cluster.rows))
    if not len(rows := scene.source_memo(("chosen", state.typed), find)):
        raise Empty(f"No word matches {state.typed}\nIn a pattern, * is any letters and ? is one.")
    return state.typed, rows


def _ordered(scene: Scene, state: VocabState, rows: np.ndarray) -> np.ndarray:
    if state.order == "frequency":
        return rows
    if state.order == "length":
        return sorted_rows(rows, inverse_lengths(scene.vectors())[rows])
    angles = _movement(scene, state)[1]
    if not len(rows := rows[rows < len(angles)]):
        raise Empty("A run keeps earlier vectors only for its most frequent words, and has none for these. Press o.")
    return sorted_rows(rows, 181 - angles[rows])


def _measures(scene: Scene, rows: np.ndarray, angles: np.ndarray) -> dict[str, np.ndarray]:
    """What is known of these words, by the order that sorts on it. NaN is unknown."""
    embedding = scene.vectors()
    measures = {} if embedding.counts is None else {"frequency": embedding.counts[rows]}
    measures["length"] = 1 / inverse_lengths(embedding)[rows]
    if len(angles):
        measures["movement"] = np.where(rows < len(angles), angles.take(rows, mode="clip"), np.nan)
    return measures


def view_list(scene: Scene, state: VocabState, size: Size) -> View:
    embedding, (name, chosen), (since, angles) = scene.vectors(), _chosen(scene, state), _movement(scene, state)
    inputs = "ordered", state.typed, state.cluster, state.clusters, state.order, since
    ordered = scene.memo(inputs, lambda: _ordered(scene, state, chosen))
    top, pinned, narrow = min(state.top, len(ordered) - 1), scene.pinned(), size.width < 50
    rows = ordered[:: -1 if state.reverse else 1][top : top + max(size.height - 1, 1)]
    words, measures = [embedding.words[row] for row in rows], _measures(scene, np.append(ordered[0], rows), angles)
    if narrow:
        measures.pop("length" if state.order == "movement" else "movement", None)
    columns = [Column("", True, "muted"), Column("word", width=min(size.width // 3, 20))]
    table: list[list[Cell]] = [[f"{top + n:,}", _word(word, word in pinned)] for n, word in enumerate(words, 1)]
    for order, (largest, *values) in measures.items():
        (header, spell), sorts = MEASURES[order], order == state.order
        columns.append(
            Column(header + ("↑" if state.reverse else "↓"), True) if sorts else Column(header, True, "muted")
        )
        for cells, value in zip(table, values, strict=True):
            cells.append(spell(value) if np.isfinite(value) else "·")
        if sorts and not narrow:
            columns.append(Column())
            for cells, value in zip(table, values, strict=True):
                cells.append(Bar(value / (largest or 1)))
    caption = f"by {state.order}" if state.order in measures else "in the file's order"
    if "movement" in measures:
        some = f", top {compact(len(angles))} words only" if len(angles) < len(embedding.words) else ""
        caption = ("" if state.order == "movement" else f"{caption}; ") + f"moved since {since:.0%}{some}"
    detail = f"{len(ordered):,}  {name}".strip()
    return Window(Grid(columns, table), detail, caption, words, top=top, total=len(ordered))


def _word(word: str, pinned: bool) -> Text:
    return Text(f"◆{visible(word)}", "bold accent") if pinned else Text(visible(word))


def view_clusters(scene: Scene, state: VocabState, size: Size) -> View:
    words, found = scene.vectors().words, _clusters(scene, state)
    if not found:
        raise Empty("No word has a direction, so there is nothing to cluster.")

    def named(number: int, cluster: Cluster) -> Text:
        styles = [series(number)] * len(cluster.label) + ["muted"] * 12
        parts = [Text(visible(words[row]), style) for row, style in zip(cluster.rows, styles, strict=False)]
        return fitting(parts, size.width - 5, " ")

    rows = [(str(len(cluster.rows)), named(number, cluster)) for number, cluster in enumerate(found)]
    caption = f"of the top {sum(len(cluster.rows) for cluster in found):,}; enter lists one"
    table = Grid([Column(right=True, style="muted"), Column()], rows, gap=1)
    return View(table, str(len(found)), caption, [cluster.label[0] for cluster in found])


def view_axis(scene: Scene, state: VocabState, size: Size) -> View:
    embedding, pinned, (name, chosen) = scene.vectors(), scene.pinned(), _chosen(scene, state)
    ends = state.axis or (("he", "she") if "he" in embedding.index and "she" in embedding.index else pinned[:2])
    if len(ends) < 2:
        raise Empty("Press v and type two words, to place the listed words between them.")
    pins = [] if name else [row for word in pinned if (row := row_of(embedding, word)) is not None]
    own = [row for end in ends if (row := row_of(embedding, end)) is not None]
    rows = np.union1d(np.setdiff1d(chosen[:FREQUENT], [] if len(chosen) <= SHORT_LIST else own), pins).astype(int)
    positions, caption = axis_positions(embedding, ends[0], ends[1], rows), "cosine with the axis"
    if len(chosen) > SHORT_LIST:
        room = max(size.height - 1 - len(pins), 6)
        kept = np.isin(rows, pins)
        kept[highest(-positions, room // 2)] = kept[highest(positions, room - room // 2)] = True
        rows, positions = rows[kept], positions[kept]
        caption = f"extremes of the {'top ' if len(chosen) > FREQUENT else ''}{min(len(chosen), FREQUENT):,}, by cosine"
    width, longest, order = max(size.width - 5, 21), np.abs(positions).max() or 1, np.argsort(positions, kind="stable")
    words, half = [embedding.words[row] for row in rows[order]], (width - 1) // 2
    start, end = (shortened(word, half - 2) for word in ends)
    lines = [spread(Text(f"◂ {start}", "bold accent"), Text(f"{end} ▸", "bold second"), width)]
    for word, position in zip(words, positions[order].tolist(), strict=True):
        bar = Bar(position / longest, "accent" if position < 0 else "second", signed=True).text(width)
        label = _word(word, word in pinned)
        label.truncate(half - 1, overflow="ellipsis")
        label.align("left" if position < 0 else "right", half - 1)
        line = Text.assemble(bar[: half + 1], " ", label) if position < 0 else Text.assemble(label, " ", bar[half:])
        lines.append(spread(line, Text(cosine(position), "muted"), size.width))
    for line in lines:
        line.no_wrap = True
    return View(Group(*lines), name, caption, words)
