"""The picture on the Map screen, with the timeline and the line of neighbours under it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from rich.console import Group
from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.neighbours import Neighbour
from w2vtui.analysis.word_maps import spelling
from w2vtui.text import plural
from w2vtui.tui.palette import series
from w2vtui.tui.scene import Scene, cosine
from w2vtui.tui.views.map_content import MapContent, MapState, neighbours_then, past_moment
from w2vtui.tui.views.subwords import unseen
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.canvas import Canvas
from w2vtui.tui.widgets.chrome import percent
from w2vtui.tui.widgets.lines import fitting
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import LONGEST_LABEL, Arrow, Label, Layer, Plot, Polyline, label_text
from w2vtui.tui.widgets.word_field import draw_field, place

SHAPES = "○△□▽×◇▲■▼+◁▷"
"""They tell groups apart where there is no colour."""
MARKED = 6
"""How many of the cursor's neighbours are marked."""
SUM = "the sum"


@dataclass(frozen=True)
class MapView(View):
    """A view, and what the keys need to know of it."""

    query: str | None = None
    cursor: str = ""
    places: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The words that the cursor can reach, in or out of sight, in dots from the top left."""
    centre: tuple[float, float] = (0.5, 0.5)


class Picture(NamedTuple):
    lines: Sequence[Text]
    labelled: int
    places: Mapping[str, tuple[float, float]]
    centre: tuple[float, float]


def group_look(shown: MapContent, group: int | None) -> tuple[str, str]:
    """A group's marker and style."""
    if group is None:
        return "•", "muted" if shown.kind == "sum" else "text"
    if shown.kind == "sum":
        return ("●", "accent") if group == 0 else ("★", "good")
    return SHAPES[group % len(SHAPES)], series(group)


def map_view(scene: Scene, state: MapState, shown: MapContent, near: Sequence[Neighbour], size: Size) -> MapView:
    """`near` are the neighbours of the word under the cursor."""
    marked = [] if shown.kind == "sum" else [one.word for one in near[:MARKED] if one.word in shown.map.points]
    room = Size(size.width, max(size.height - 2, 1))
    draw = _exact if shown.map.exact else _spread
    picture = draw(scene, state, shown, _labels(scene, shown, marked), marked, room)
    timeline = Text() if state.moment is None else _timeline(scene.moments(), state, size.width)
    lines = [*picture.lines, timeline, _reading(scene, state, shown, near, size.width)]
    for line in lines:
        line.no_wrap, line.overflow = True, "crop"
    rest, absent = len(shown.map.points) - picture.labelled, len(shown.map.selection.members) - len(shown.map.points)
    counts = [plural(picture.labelled, "word")]
    if rest:
        counts.append(f"{rest} more {'as dots' if state.zoom == 1 and not shown.map.exact else 'hidden'}")
    if absent:
        counts.append(f"{absent} {'not finite' if past_moment(scene, state) is None else 'not kept then'}")
    if state.zoom > 1:
        counts.append(f"zoom {state.zoom:.1f}×")
    around = "around " + "".join(shown.map.selection.queries)
    name = {"pins": "pinned words", "clusters": "frequent words by cluster", "word": around}.get(shown.kind)
    name = name or state.visit.query
    body, caption = Group(*lines[: size.height]), _caption(scene, state, shown)
    detail, query = ", ".join(counts), state.visit.query
    return MapView(body, detail, caption, (), name, query, shown.cursor, picture.places, picture.centre)


def _labels(scene: Scene, shown: MapContent, marked: Sequence[str]) -> list[Label]:
    selection, labels = shown.map.selection, []
    pins = scene.memo(("spelled", scene.pinned()), lambda: {spelling(scene.vectors(), pin) for pin in scene.pinned()})
    heads = {group.label[0] for group in selection.groups} if shown.kind == "clusters" else ()
    for word, (x, y) in shown.map.points.items():
        marker, style = group_look(shown, group := selection.members[word])
        if word == shown.cursor:
            style = "reverse text"
        elif word in heads:
            style = f"reverse {style}"
        elif word in marked:
            marker, style = "●", "bold text"
        elif word in selection.queries or (shown.kind == "sum" and group is not None):
            style = f"bold {style}"
        labels.append(Label(float(x), float(y), word, style, "◆" if word in pins else marker))
    return labels


def _spread(
    scene: Scene, state: MapState, shown: MapContent, labels: Sequence[Label], marked: Sequence[str], size: Size
) -> Picture:
    """Words are placed on the whole zoomed map, so that they keep their places while the view moves over it."""
    whole = round(size.width * state.zoom), round(size.height * state.zoom)
    spots = place(labels, *whole)
    if shown.cursor not in spots:
        spots = place(sorted(labels, key=lambda label: label.text != shown.cursor), *whole)
    places = {word: spot.middle for word, spot in spots.items()}
    centre = _following(state, np.divide(places.get(shown.cursor, (0, 0)), (2 * whole[0], 4 * whole[1])))
    left, top = np.round(np.multiply(centre, whole) - np.divide(size, 2)).astype(int).tolist()
    lines, written = draw_field(labels, spots, shown.cursor, marked, whole, (left, top, *size))
    return Picture(lines, written, places, centre)


def _exact(
    scene: Scene, state: MapState, shown: MapContent, labels: Sequence[Label], marked: Sequence[str], size: Size
) -> Picture:
    """Every marker is on its point, on real axes if the vectors have two dimensions."""
    points, arrows = shown.map.points, shown.map.arrows
    kept = scene.source_memo(("bounds", state.visit.query, scene.pins, state.fit), list[np.ndarray])
    low, high = _bounds([] if arrows else kept, np.vstack([*points.values(), *arrows]))
    shares = {word: (point - low) / (high - low) * (1, -1) + (0, 1) for word, point in points.items()}
    centre = _following(state, shares[shown.cursor])
    middle, half = low + (high - low) * (centre[0], 1 - centre[1]), (high - low) / (2 * state.zoom)
    x, y = (Axis(*ends) for ends in zip((middle - half).tolist(), (middle + half).tolist(), strict=True))
    layers: list[Layer] = [_line(points[shown.cursor], points[word], "faint") for word in marked]
    answers = neighbours_then(scene, state, state.visit.query or "") if arrows else []
    texts = {word: word for word in points} | {
        word: f"{word} {cosine(near)}" for word, near, _ in answers if word in points and len(word) < LONGEST_LABEL - 4
    }
    labels = [one._replace(text=texts[one.text]) for one in sorted(labels, key=lambda one: one.text != shown.cursor)]
    if arrows:
        layers += [_line(arrows[-1][1], points[one.word], "good") for one in answers[:1]]
        layers += [_line(start, end, "faint") for start, end in zip(arrows[0], arrows[-1], strict=True)]
        layers += [_arrow(arrow, 2 * half / size) for arrow in arrows]
        key_words = sum(group is not None for group in shown.map.selection.members.values())
        labels.insert(key_words, Label(arrows[-1][1, 0], arrows[-1][1, 1], SUM, "warn", "×"))
    lines, written = Plot([*layers, *labels], x, y, axes=scene.vectors().vectors.shape[1] <= 2).draw(*size)
    places = {word: (2 * size.width * across, 4 * size.height * down) for word, (across, down) in shares.items()}
    return Picture(lines, len({*texts.values()} & {*written}), places, centre)


def _line(start: np.ndarray, end: np.ndarray, style: str) -> Polyline:
    return Polyline([start[0], end[0]], [start[1], end[1]], style)


def _arrow(arrow: np.ndarray, cell: np.ndarray) -> Arrow:
    """An arrow with its ends drawn in a little, so that no marker hides its head."""
    way = arrow[1] - arrow[0]
    share = 2 / max(float(np.linalg.norm(way / cell)), 8)
    x, y = (arrow + np.outer([share, -share], way)).T
    return Arrow(x, y, "warn")


def _following(state: MapState, cursor: np.ndarray) -> tuple[float, float]:
    """The view's centre, moved no more than keeps the cursor clear of its edges."""
    half = 0.5 / state.zoom
    x, y = np.clip(np.clip(state.centre, cursor - 0.6 * half, cursor + 0.6 * half), half, 1 - half).tolist()
    return x, y


def _bounds(bounds: list[np.ndarray], points: np.ndarray) -> list[np.ndarray]:
    """The map's two corners. They stay as they are until a point would be lost, and then only move outwards."""
    low, high = points.min(axis=0), points.max(axis=0)
    if not bounds or (low < bounds[0]).any() or (high > bounds[1]).any():
        margin = (high - low) * [0.12, 0.08] + 1e-6 * (1 + abs(high))
        corners = [low - margin, high + margin, *bounds]
        bounds[:] = np.min(corners, axis=0), np.max(corners, axis=0)
    return bounds


def _caption(scene: Scene, state: MapState, shown: MapContent) -> str:
    flat = scene.vectors().vectors.shape[1] <= 2
    if shown.map.selection.problems:
        return shown.map.selection.problems[0]
    queries = [state.visit.query] if state.visit.query else shown.map.selection.queries
    if warnings := [warning for query in queries for warning in unseen(scene, query)]:
        return warnings[0].plain
    if shown.kind == "sum":
        return "the vectors at length one" if flat else "PCA of the terms and the answer; the cosines are exact"
    if state.moment is not None and state.moment % 1 and (at := past_moment(scene, state)) is not None:
        return "moving from {} to {}: these places are not measured".format(*map(percent, scene.moments()[at : at + 2]))
    when = "" if state.moment is None and not scene.live else f" at {percent(shown.laid_out)} of training"
    return f"the vectors as they are{when}" if flat else f"t-SNE{when}, spread out: only nearness has meaning"


def _reading(scene: Scene, state: MapState, shown: MapContent, near: Sequence[Neighbour], width: int) -> Text:
    """The cursor's word and its neighbours, or a sum's answers."""
    lead = Text.assemble((label_text(shown.cursor), "bold accent"), (" is near", "muted"))
    if shown.kind == "sum":
        lead, near = Text("the sum is near", "warn"), neighbours_then(scene, state, state.visit.query or "")
    parts = [Text.assemble(label_text(word), (f" {cosine(value)}", "muted")) for word, value, _ in near[:12]]
    if shown.kind == "sum" and parts:
        parts[0] = Text(f"★{parts[0]}", "bold good")
    return fitting([lead, *parts], width)


def _timeline(progress: Sequence[float], state: MapState, width: int) -> Text:
    """A stop for each moment that was kept, evenly spaced, on a line that fills as the replay goes on."""
    canvas, last = Canvas(width, 1), len(progress) - 1
    canvas.write(0, 0, "▶ " if state.playing else "‖ ", "bold accent")
    moment, start, length = min(state.moment or 0, last), 2, max(width - 8, 1)
    for number, value in enumerate(progress):
        style = "reverse accent" if number == moment else "accent" if number < moment else "muted"
        canvas.write(0, start + round(length * number / max(last, 1)), f" {percent(value)} ", style)
    for column in range(start, start + length):
        reached = column - start <= length * moment / max(last, 1)
        canvas.write(0, column, "━" if reached else "─", "accent" if reached else "faint")
    return canvas.line(0)
