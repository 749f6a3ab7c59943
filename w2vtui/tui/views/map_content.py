"""What the Map screen shows for its state: the words, their layout, and the moment of training."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from textual.geometry import Size

from w2vtui.analysis import word_maps
from w2vtui.analysis.neighbours import Neighbour, neighbours, parse_query
from w2vtui.analysis.word_maps import Selection, WordMap
from w2vtui.errors import InputError
from w2vtui.tui.palette import SERIES
from w2vtui.tui.scene import MOST_NEIGHBOURS, Empty, Scene

CLUSTERS = ""
"""In the place of a query: the frequent words, by cluster."""
MOST_WORDS = 240
ANSWERS = 10


class Visit(NamedTuple):
    query: str | None = None
    """A word, a sum, `CLUSTERS`, or None for the pinned words."""
    cursor: str | None = None


@dataclass(frozen=True)
class MapState:
    visit: Visit = Visit()  # noqa: RUF009
    earlier: tuple[Visit, ...] = ()
    """The way back."""
    room: Size = Size()  # noqa: RUF009
    """The terminal's size, which sets the number of words."""
    density: float = 1
    """Multiplies that number."""
    fit: int = 0
    """Counts the requests for a fresh layout."""
    zoom: float = 1
    centre: tuple[float, float] = (0.5, 0.5)
    """The middle of the view, as shares of the whole map from its top left."""
    moment: float | None = None
    """In a replay, a place in the scene's history. A fraction is on the way to the next."""
    playing: bool = False

    @property
    def count(self) -> int:
        return min(round(self.density * min(max(self.room.area // 44, 48), 150)), MOST_WORDS)


class MapContent(NamedTuple):
    kind: Literal["pins", "word", "clusters", "sum"]
    map: WordMap
    cursor: str
    laid_out: float
    """The progress of training when the words were placed."""


def past_moment(scene: Scene, state: MapState) -> int | None:
    """The earlier moment that the replay has reached, or None at the present."""
    return None if state.moment is None or state.moment >= len(scene.moments()) - 1 else int(state.moment)


def neighbours_then(scene: Scene, state: MapState, query: str) -> list[Neighbour]:
    """The true neighbours, at the moment on show. A query that has no vector then has none."""
    try:
        if (at := past_moment(scene, state)) is None:
            return _search(scene, query, MOST_NEIGHBOURS)
        return scene.memo(("neighbours", query, at), lambda: neighbours(scene.vectors_at(at), query, MOST_NEIGHBOURS))
    except InputError:
        return []


def _search(scene: Scene, query: str, top: int) -> list[Neighbour]:
    """A long list costs no more than a short one, so a word is ready to be followed. Other screens share a pin's."""
    if top <= MOST_NEIGHBOURS and query in scene.pinned():
        return scene.neighbours(query, top)
    return scene.memo(("far neighbours", query), lambda: neighbours(scene.vectors(), query, MOST_WORDS))[:top]


def map_content(scene: Scene, state: MapState) -> MapContent:
    embedding, query = scene.vectors(), state.visit.query
    if query and len(parse_query(embedding, query)) > 1:
        drawn, laid_out = _sum(scene, state, query)
        answer = [word for word, group in drawn.selection.members.items() if group == 1]
        return MapContent("sum", drawn, _cursor(state, drawn, *answer), laid_out)
    if query is None and len(scene.pinned()) == 1:
        query = scene.pinned()[0]
    drawn, laid_out = _replayed(scene, state, *_present(scene, state, query))
    if not drawn.points:
        if past_moment(scene, state) is not None:
            raise Empty("Earlier moments keep only the frequent words, and none of these. Press ] to go on.")
        why = drawn.selection.problems or ["No word is pinned." if query is None else "No vector has a direction."]
        raise Empty("\n".join([*why, "Press / and type a word."]))
    return MapContent(
        "pins" if query is None else "word" if query else "clusters", drawn, _cursor(state, drawn), laid_out
    )


def _cursor(state: MapState, drawn: WordMap, *otherwise: str) -> str:
    return next(
        word for word in (state.visit.cursor, *otherwise, *drawn.points) if word is not None and word in drawn.points
    )


def _sum(scene: Scene, state: MapState, query: str) -> tuple[WordMap, float]:
    at = past_moment(scene, state)
    _search(scene, query, 1)  # raises if the sum has no vector
    answers = [one.word for one in neighbours_then(scene, state, query)[: round(ANSWERS * state.density)]]
    if at is None:
        return word_maps.sum_map(scene.vectors(), query, answers), scene.moments()[-1]
    if not answers:
        raise Empty("Earlier moments keep only the frequent words, and not all of this sum's. Press ] to go on.")
    return word_maps.sum_map(scene.vectors_at(at), query, answers), scene.moments()[at]


def _present(scene: Scene, state: MapState, query: str | None) -> tuple[WordMap, float]:
    """The map of the present vectors. While a run trains, the last one stays until it is out of date."""
    embedding = scene.vectors()
    key = "map", query, scene.pinned() if query is None else (), state.count, state.fit

    def make() -> tuple[WordMap, float]:
        drawn, _ = scene.source_memos.get(key, (None, None))
        if drawn is None or not scene.live or word_maps.is_outdated(drawn, embedding):
            drawn = word_maps.lay_out(embedding, _select(scene, query, state.count), drawn)
            scene.source_memos[key] = word_maps.with_colours_apart(drawn, len(SERIES)), scene.moments()[-1]
        return scene.source_memos[key]

    return scene.memo((key, scene.live), make)


def _select(scene: Scene, query: str | None, count: int) -> Selection:
    embedding, search = scene.vectors(), partial(_search, scene)
    if query is None:
        return word_maps.around_pins(embedding, scene.pinned(), count, search)
    if query == CLUSTERS:
        return word_maps.by_cluster(embedding, min(3 * count, MOST_WORDS), 8 if count < 80 else 12)
    return word_maps.around_word(embedding, query, count, search)


def _replayed(scene: Scene, state: MapState, now: WordMap, laid_out: float) -> tuple[WordMap, float]:
    """Each earlier moment is laid out from its own vectors, starting from the present map."""
    if state.moment is None or (at := past_moment(scene, state)) is None:
        return now, laid_out

    def then(number: int) -> WordMap:
        if number == len(scene.moments()) - 1:
            return now
        return scene.memo((now, number), lambda: word_maps.lay_out(scene.vectors_at(number), now.selection, now))

    drawn = then(at) if state.moment == at else word_maps.between(then(at), then(at + 1), state.moment - at)
    return drawn, scene.moments()[at]
