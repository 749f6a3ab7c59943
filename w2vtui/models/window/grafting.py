"""Adding words to a trained Huffman tree. A new tree would leave every trained node without its meaning."""

from typing import TYPE_CHECKING

import numpy as np

from w2vtui.models.window.huffman import codes_and_points
from w2vtui.vectors.ngrams import flatten
from w2vtui.vectors.tables import Tables

if TYPE_CHECKING:
    from w2vtui.models.word2vec import Word2Vec


def graft(model: "Word2Vec", old: Tables, rows: np.ndarray) -> None:
    """Give the model the old tree, whose words are these rows of its own, with one more branch for its other words.

    The branch forks off beside the old word that is about as frequent as all of it, so no other path grows.
    """
    wv, sizes = model.wv, np.diff(old.path_starts)
    counts, placed = wv.expandos["count"], rows[sizes > 0]  # a word that was added by hand has no path
    if not len(placed):
        return
    paths = {"point": np.empty(len(wv), object), "code": np.empty(len(wv), object)}
    for name, flat in (("point", old.path_nodes), ("code", old.path_codes)):
        paths[name][rows] = np.fromiter(np.split(np.asarray(flat), old.path_starts[1:-1]), object, len(rows))
    points, codes, trained = paths["point"], paths["code"], int(old.path_nodes.max()) + 1
    if len(new := np.setdiff1d(np.arange(len(wv)), placed)):
        host = placed[np.abs(counts[placed] - counts[new].sum()).argmin()]
        branch = codes_and_points(counts[new]) if len(new) > 1 else dict.fromkeys(paths, np.zeros((1, 0), int))
        stem, turns = np.append(points[host], trained + len(new) - 1), codes[host]
        for row, nodes, code in zip(new, branch["point"], branch["code"], strict=True):
            points[row], codes[row] = np.concatenate([stem, trained + nodes]), np.concatenate([turns, [1], code])
        points[host], codes[host] = stem, np.append(turns, 0)
    # The kernel expects the busiest nodes last, as Huffman's method numbers them.
    starts, nodes = flatten(list(points), np.int64)
    ranks = np.bincount(nodes, np.repeat(counts, np.diff(starts))).argsort(kind="stable").argsort().astype(np.uint32)
    model.syn1[ranks[:trained]] = old.nodes[:trained]
    wv.expandos["point"] = np.fromiter((ranks[path] for path in points), object, len(wv))
    wv.expandos["code"] = np.fromiter((code.astype(np.uint8) for code in codes), object, len(wv))
