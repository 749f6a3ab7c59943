"""Hierarchical softmax: a logistic term for each turn on the target's path down a Huffman tree."""

from collections.abc import Callable

import numpy as np

from w2vtui.objectives.base import Example, Predictor, Term
from w2vtui.objectives.logistic import Logistic
from w2vtui.objectives.negative_sampling import NegativeSampling
from w2vtui.specs.window import WindowSettings
from w2vtui.vectors.embedding import Embedding


class HierarchicalSoftmax(Logistic):
    def part_names(self) -> list[str]:
        return ["hierarchical softmax"]

    def part_symbols(self, u: str) -> list[str]:
        return [f"−Σ log σ(±{u}·v_node)"]

    def mean_terms(self, embedding: Embedding) -> np.ndarray:
        return np.diff(embedding.tables.path_starts)

    def terms(self, embedding: Embedding, example: Example) -> list[Term]:
        tables = embedding.tables
        path = slice(*tables.path_starts[example.target : example.target + 2])
        turns = zip(tables.path_nodes[path].tolist(), tables.path_codes[path].tolist(), strict=True)
        return [Term("nodes", node, 1 - code) for node, code in turns]

    def sampled_terms(
        self, embedding: Embedding, targets: np.ndarray, random: np.random.Generator
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        tables = embedding.tables
        starts, ends = tables.path_starts[[targets, targets + 1], None]
        steps = starts + np.arange((ends - starts).max())
        on_path = steps < ends
        steps[~on_path] = 0
        return {"nodes": (tables.path_nodes[steps], on_path * (1 - 2.0 * tables.path_codes[steps]))}

    def predicted(self, embedding: Embedding, u: np.ndarray, row: int | None, total: Callable[[], float]) -> np.ndarray:
        """The product of the turns on each word's path."""
        tables = embedding.tables
        scores = np.asarray(tables.nodes @ u, np.float64)
        turns = -np.logaddexp(0, np.array([-scores, scores]))[tables.path_codes, tables.path_nodes]
        return np.exp(np.diff(np.append(0, np.cumsum(turns))[tables.path_starts]))

    def predictor(self, embedding: Embedding) -> Predictor:
        from scipy import sparse

        tables = embedding.tables
        turns = tables.path_nodes + len(tables.nodes) * tables.path_codes.astype(np.int64)
        shape = len(embedding.words), 2 * len(tables.nodes)
        paths = sparse.csr_array((np.ones(len(turns), np.float32), turns, tables.path_starts), shape)
        pathless = np.where(np.diff(tables.path_starts), 0, np.inf).astype(np.float32)  # added to wv by hand

        def log_probabilities(mix: sparse.csr_array) -> np.ndarray:
            scores = tables.nodes @ (mix @ tables.centre).T
            losses = np.logaddexp(0, -scores)
            return -np.ascontiguousarray((paths @ np.vstack([losses, losses + scores])).T) - pathless

        return log_probabilities


class WithNegatives(NegativeSampling):
    """The sum of both losses, which gensim trains when `hs` and `negative` are both set."""

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__(settings)
        self.tree = HierarchicalSoftmax(settings)

    def part_names(self) -> list[str]:
        return self.tree.part_names() + super().part_names()

    def part_symbols(self, u: str) -> list[str]:
        return self.tree.part_symbols(u) + super().part_symbols(u)

    def mean_terms(self, embedding: Embedding) -> np.ndarray:
        return self.tree.mean_terms(embedding) + super().mean_terms(embedding)

    def terms(self, embedding: Embedding, example: Example) -> list[Term]:
        return self.tree.terms(embedding, example) + super().terms(embedding, example)

    def sampled_terms(
        self, embedding: Embedding, targets: np.ndarray, random: np.random.Generator
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        return super().sampled_terms(embedding, targets, random) | self.tree.sampled_terms(embedding, targets, random)
