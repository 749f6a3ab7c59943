"""gensim's Huffman tree, tie for tie, without its Python work for each comparison and each node."""

import heapq
from itertools import pairwise

import numpy as np


class _Node(float):
    """Compares by its count alone, at a float's speed."""

    __slots__ = ("number",)
    number: int


def codes_and_points(counts: np.ndarray) -> dict[str, np.ndarray]:
    """For two words or more: each word's turns from the root down, and the inner nodes where it takes them."""
    words = len(counts)
    parents, turns = np.empty(2 * words - 2, np.uint32), np.empty(2 * words - 2, np.uint8)
    children = _children(counts)
    parents[children], turns[children] = np.divmod(np.arange(len(children)), 2)

    climbs, climbing, at = [], np.arange(words, dtype=np.uint32), np.arange(words, dtype=np.uint32)
    depths = np.zeros(words, np.int64)
    while len(at):
        climbs.append((climbing, at))
        depths[climbing] += 1
        below_root = parents[at] < words - 2
        climbing, at = climbing[below_root], parents[at[below_root]] + words
    ends = np.cumsum(depths)
    paths = np.empty(ends[-1], np.uint32)
    for height, (climbing, at) in enumerate(climbs, 1):
        paths[ends[climbing] - height] = at
    spans = [slice(*span) for span in pairwise([0, *ends.tolist()])]
    flat: dict[str, np.ndarray] = {"code": turns[paths], "point": parents[paths]}
    return {name: np.fromiter(map(values.__getitem__, spans), object, words) for name, values in flat.items()}


def _children(counts: np.ndarray) -> np.ndarray:
    """Inner node n joins entries 2n and 2n + 1. Words are numbered first, and inner nodes after them."""
    heap, children = list(map(_Node, counts.tolist())), list[int]()
    for number, node in enumerate(heap):
        node.number = number
    heapq.heapify(heap)
    for number in range(len(counts), 2 * len(counts) - 1):
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        children += left.number, right.number
        node = _Node(left + right)
        node.number = number
        heapq.heappush(heap, node)
    return np.array(children)
