"""Map: the pinned words and their neighbours on a plane that stays put while they move."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from textual.app import ComposeResult
from textual.geometry import Size

from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import query_vector
from w2vtui.analysis.projection import fit_plane
from w2vtui.errors import InputError
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.palette import series
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import Label, Plot

SMALL_VOCABULARY = 40
"""Up to this many words, the map has them all."""


@dataclass(frozen=True)
class MapState:
    fit: int = 0
    """Counts the refits."""
    zoom: float = 1
    centre: tuple[float, float] = (0.5, 0.5)
    """The middle of the view, as shares of the whole map."""
    density: float = 1
    """Multiplies the number of neighbours that suits the panel's size."""


class MapPage(Page[MapState]):
    BINDINGS = [
        key(Verb.FIND, "pin('add')", "add", "Add a word and its neighbours"),
        key(Verb.REMOVE, "unpin", "remove", "Remove a word"),
        key(Verb.MORE, "magnify(1.5)", "closer", "Zoom in or out"),
        key(Verb.LESS, "magnify(0.6666)"),
        key(Verb.LEFT, "pan(-1, 0)", "pan", "Move about the map", shown="←↑↓→"),
        key(Verb.RIGHT, "pan(1, 0)"),
        key(Verb.UP, "pan(0, 1)"),
        key(Verb.DOWN, "pan(0, -1)"),
        key(Verb.RESET, "refit", "refit", "Fit the axes to the words as they are now"),
        key(Verb.DENSER, "cycle('density', (1, 2, 3, 0.5))", "more", "Show more neighbours, or fewer"),
    ]
    state = MapState()

    def panels(self) -> ComposeResult:
        yield self.panel("map", self.view_map, "map", "pinned words and their neighbours, by PCA", MAP_HELP)

    def view_map(self, scene: Scene, state: MapState, size: Size) -> View:
        embedding, pinned = scene.vectors(), scene.pinned()
        each = round(state.density * max(6, min(size.height // 2, 16)))
        styles, vectors, missing = _words(scene, each)
        if not styles:
            raise Empty("\n".join([*missing, "Press / to add a word."]))
        fit = (pinned, state.fit, state.density)
        plane = scene.source_memo(("plane", *fit), lambda: fit_plane(vectors))
        points = plane.project(vectors)
        low, high = _bounds(scene.source_memo(("bounds", *fit), list), points)
        middle, half = low + (high - low) * state.centre, (high - low) / (2 * state.zoom)
        x, y = (Axis(*ends) for ends in zip((middle - half).tolist(), (middle + half).tolist(), strict=True))
        labels = [
            Label(point[0], point[1], word, style, "◆" if word in pinned else "•")
            for (word, style), point in zip(styles.items(), points.tolist(), strict=True)
        ]
        zoom = f", zoom {state.zoom:.1f}×" if state.zoom > 1 else ""
        held = f"PCA, {plane.variance:.0%} of their variance when fitted"
        detail = f"{len(labels)} of {len(embedding.words):,} words{zoom}"
        caption = missing[0] if missing else "the vectors as they are" if plane.raw else held
        return View(Plot(labels, x, y, axes=plane.raw), detail, caption)

    def action_magnify(self, factor: float) -> None:
        zoom = min(max(self.state.zoom * factor, 1), 100)
        self.change(zoom=zoom, centre=self.state.centre if zoom > 1 else MapState.centre)

    def action_pan(self, right: int, up: int) -> None:
        moved = np.add(self.state.centre, np.array([right, up]) / (5 * self.state.zoom))
        self.change(centre=tuple(np.clip(moved, 0, 1).tolist()))

    def action_refit(self) -> None:
        self.change(fit=self.state.fit + 1, zoom=1, centre=MapState.centre)


def _words(scene: Scene, each: int) -> tuple[dict[str, str], np.ndarray, list[str]]:
    """Each word's style, the most important first; their vectors; and why any pinned word is not among them."""
    embedding, missing, groups = scene.vectors(), [], []
    for number, query in enumerate(scene.pinned()):
        try:
            row = row_of(embedding, query)
            own = query_vector(embedding, query) if row is None else embedding.vectors[row]
            near = [(word, series(number), embedding.vectors[at]) for word, _, at in scene.neighbours(query, each)]
            groups.append([(query if row is None else embedding.words[row], f"bold {series(number)}", own), *near])
        except InputError as error:
            missing.append(str(error))
    found = [one for rank in zip_longest(*groups) for one in rank if one]
    if len(embedding.words) <= SMALL_VOCABULARY:
        found += [(word, "text", vector) for word, vector in zip(embedding.words, embedding.vectors, strict=True)]
    first = {word: (style, vector) for word, style, vector in reversed(found) if np.isfinite(vector).all()}
    words = [word for word in dict.fromkeys(word for word, _, _ in found) if word in first]
    return {word: first[word][0] for word in words}, np.array([first[word][1] for word in words]), missing


def _bounds(bounds: list[np.ndarray], points: np.ndarray) -> list[np.ndarray]:
    """The map's two corners. They stay as they are until a point would be lost, and then only move outwards."""
    low, high = points.min(axis=0), points.max(axis=0)
    if not bounds or (low < bounds[0]).any() or (high > bounds[1]).any():
        margin = (high - low) * [0.1, 0.05] + 1e-6
        corners = [low - margin, high + margin, *bounds]
        bounds[:] = np.min(corners, axis=0), np.max(corners, axis=0)
    return bounds


MAP_HELP = """The words' directions on their two main axes. The axes stay as they were fitted, so that movement is the \
model's and not the map's; they are fitted again when you press 0 or change the words. A plane loses most of a large \
space: trust the neighbour lists over distances here. Two-dimensional vectors are shown as they are. A point with no \
room for its word gets it when you zoom in."""
