"""Which words go on a map, in which groups, and where: now, at an earlier moment, or between two."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from w2vtui.analysis.clusters import LABEL_WORDS, clusters
from w2vtui.analysis.layout import affinities, spread, tsne
from w2vtui.analysis.lookup import row_of, word_vector
from w2vtui.analysis.neighbours import Neighbour, parse_query, query_vector, unit, unit_rows
from w2vtui.analysis.projection import fit_plane
from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding

SMALL_VOCABULARY = 40
"""Up to this many words, a map of pinned words has them all."""
OUTDATED = 0.15
"""A layout is out of date once this share of the affinities between its words has moved to other pairs."""

Search = Callable[[str, int], Sequence[Neighbour]]
"""Gives so many neighbours of a query. The caller may remember them."""


class Group(NamedTuple):
    label: tuple[str, ...]
    """Its head, then its most typical words."""
    size: int
    """How many words it has, on the map or off it."""


@dataclass(frozen=True, eq=False)
class Selection:
    members: Mapping[str, int | None]
    """Each word's group, if it has one. The most important words come first."""
    groups: Sequence[Group] = ()
    queries: Sequence[str] = ()
    """The members that were asked for. They may be sums, or words that only FastText can make."""
    problems: Sequence[str] = ()
    """Why any query is left out."""


@dataclass(frozen=True, eq=False)
class WordMap:
    selection: Selection
    points: Mapping[str, np.ndarray]
    """For the members that have a vector. Unless `exact`, they are in the unit square."""
    vectors: np.ndarray
    """What the points were made from."""
    exact: bool
    """The points are the vectors themselves, or a linear view of them."""
    arrows: Sequence[np.ndarray] = ()
    """For a sum, each arrow's tail and head. The last ends at the sum."""


def spelling(embedding: Embedding, query: str) -> str:
    """A word as the vocabulary spells it, and anything else as it is."""
    return query if (row := row_of(embedding, query)) is None else embedding.words[row]


def around_pins(embedding: Embedding, pins: Sequence[str], count: int, search: Search) -> Selection:
    """About `count` words, in a group for each pin. A word goes with the pin in whose list it stands highest."""
    lists, problems = [], []
    for pin in pins:
        try:
            near = search(pin, max(count // len(pins) - 1, 2))
            lists.append([spelling(embedding, pin), *(one.word for one in near)])
        except InputError as error:
            problems.append(str(error))
    members = _by_rank(lists)
    kept = [[word for word in words if members[word] == number] for number, words in enumerate(lists)]
    groups = [Group(tuple((own or words)[:LABEL_WORDS]), len(own)) for own, words in zip(kept, lists, strict=True)]
    if len(embedding.words) <= SMALL_VOCABULARY:
        members |= {word: None for word in embedding.words if word not in members}
    return Selection(members, groups, [words[0] for words in lists], problems)


def around_word(embedding: Embedding, word: str, count: int, search: Search) -> Selection:
    """A word and its neighbours, the nearest first. Their clusters often show the word's senses."""
    near, centre = search(word, count - 1), spelling(embedding, word)
    among = Embedding([one.word for one in near], embedding.vectors[[one.row for one in near]])
    found = clusters(among, min(len(near) // 10, 6))
    group_of = {row: number for number, cluster in enumerate(found) for row in cluster.rows.tolist()}
    members = {centre: None} | {name: group_of.get(row) for row, name in enumerate(among.words)}
    return Selection(members, [Group(one.label, len(one.rows)) for one in found], [centre])


def by_cluster(embedding: Embedding, count: int, groups: int) -> Selection:
    """The most typical words of each cluster of the frequent words: about `count` in all."""
    found = clusters(embedding, groups)
    lists = [[embedding.words[row] for row in one.rows[: count // len(found)]] for one in found]
    return Selection(_by_rank(lists), [Group(one.label, len(one.rows)) for one in found])


def _by_rank(lists: Sequence[Sequence[str]]) -> dict[str, int | None]:
    members: dict[str, int | None] = {}
    for rank in zip_longest(*lists):
        members |= {word: rank.index(word) for word in rank if word is not None and word not in members}
    return members


def lay_out(embedding: Embedding, selection: Selection, near: WordMap | None = None) -> WordMap:
    """Place the words that have a vector. Started from the map `near`, they move no more than they must."""
    words, vectors = _vectors(embedding, selection)
    exact = embedding.vectors.shape[1] <= 2
    if not words:
        return WordMap(selection, {}, vectors, exact)
    if exact:
        points = fit_plane(vectors).project(vectors)
    else:
        points = spread(tsne(vectors, _start(words, vectors, near) if near and near.points else None))
    return WordMap(selection, dict(zip(words, points, strict=True)), vectors, exact)


def with_colours_apart(drawn: WordMap, colours: int) -> WordMap:
    """The same map, with its groups numbered so that two which get the same one of `colours` lie far apart."""
    members, groups = drawn.selection.members, drawn.selection.groups
    if not colours < len(groups) <= 2 * colours:
        return drawn
    belongs = np.arange(len(groups))[:, None] == np.array([members[word] for word in drawn.points], float)
    middles = belongs @ np.array(list(drawn.points.values())) / belongs.sum(axis=1, keepdims=True).clip(1)
    apart = np.linalg.norm(middles[:, None] - middles, axis=2)
    left, firsts, seconds = np.argsort(apart.sum(axis=1), kind="stable").tolist(), [], []
    for _ in range(len(groups) - colours):  # the most central first, as they have the least choice
        firsts.append(left.pop(0))
        seconds.append(left.pop(apart[firsts[-1], left].argmax()))
    order = firsts + left + seconds
    renumbered = {word: None if group is None else order.index(group) for word, group in members.items()}
    return replace(drawn, selection=replace(drawn.selection, members=renumbered, groups=[groups[n] for n in order]))


def is_outdated(drawn: WordMap, embedding: Embedding) -> bool:
    """Whether training has changed the words enough to be worth moving them on screen."""
    words, vectors = _vectors(embedding, drawn.selection)
    if drawn.exact or not words or words != list(drawn.points):
        return True
    return bool(abs(affinities(vectors) - affinities(drawn.vectors)).sum() / 2 > OUTDATED)


def between(earlier: WordMap, later: WordMap, share: float) -> WordMap:
    """Each word on the straight way from one map to the next. These points are no measurement."""
    ends = {word: later.points.get(word, point) for word, point in earlier.points.items()}
    return replace(earlier, points={word: at + share * (ends[word] - at) for word, at in earlier.points.items()})


def _vectors(embedding: Embedding, selection: Selection) -> tuple[list[str], np.ndarray]:
    found = {}
    for word in selection.members:
        if word in embedding.index:
            found[word] = embedding.vectors[embedding.index[word]]
        elif word in selection.queries:
            with suppress(InputError):  # An earlier moment holds only the frequent words.
                found[word] = query_vector(embedding, word)
    words = [word for word, vector in found.items() if np.isfinite(vector).all()]
    return words, np.array([found[word] for word in words])


def _start(words: Sequence[str], vectors: np.ndarray, near: WordMap) -> np.ndarray:
    """Each word's point on the other map. A newcomer starts beside the word most like it there."""
    points = np.array(list(near.points.values()))
    likest = points[(unit_rows(vectors) @ unit_rows(near.vectors).T).argmax(axis=1)]
    return np.array([near.points.get(word, point) for word, point in zip(words, likest, strict=True)])


def sum_map(embedding: Embedding, query: str, answers: Sequence[str]) -> WordMap:
    """A sum's terms (group 0), its answer (1) and the runners-up, on the PCA plane of the terms and the answer.

    For king - man + woman, one arrow goes from man to king, and the same arrow from woman to the sum.
    """
    terms = [(sign, spelling(embedding, word)) for sign, word in parse_query(embedding, query)]
    members: dict[str, int | None] = {word: 0 for _, word in terms}
    members |= dict.fromkeys(answers[:1], 1)
    fitted = len(members)
    members |= dict.fromkeys(answers[1:])
    vectors = np.array([unit(word_vector(embedding, word), word) for word in members])
    plane = fit_plane(vectors[:fitted])
    points = dict(zip(members, vectors @ plane.axes.T, strict=True))  # not centred, so that points add as vectors do
    total = np.sum([sign * points[word] for sign, word in terms], axis=0)
    added, taken = ([points[word] for sign, word in terms if sign == wanted] for wanted in (1, -1))
    offsets = list(zip(taken, added[:-1], strict=False))
    arrows = np.array([*offsets, *((tail, total) for tail in (added[-1:] if offsets else added or taken))])
    right, up = arrows[0, 1] - arrows[0, 0]
    angle = 0 if plane.raw else np.arctan2(up, right)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])  # lays the first arrow flat
    turned = {word: point @ turn for word, point in points.items()}
    return WordMap(Selection(members), turned, vectors, True, list(arrows @ turn))
