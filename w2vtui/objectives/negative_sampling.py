"""Negative sampling: -log σ(u·v_c) - Σ log σ(-u·v_n), over noise words n."""

from collections.abc import Callable

import numpy as np

from w2vtui.objectives.base import Example, Optimum, Predictor, Term, context_scores, dots, softmax
from w2vtui.objectives.logistic import Logistic
from w2vtui.specs.window import WindowSettings
from w2vtui.vectors.distributions import kept_frequencies, noise_distribution
from w2vtui.vectors.embedding import Embedding


class NegativeSampling(Logistic):
    has_known_optimum = True

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__(settings)
        self.negatives = settings.negative

    def part_names(self) -> list[str]:
        exponent = self.settings.ns_exponent
        unusual = "" if exponent == WindowSettings.ns_exponent.default else f" at ns_exponent {exponent:g}"
        return [f"{self.negatives} negatives{unusual}"]

    def part_symbols(self, u: str) -> list[str]:
        return [f"−log σ({u}·v_c) −Σ log σ(−{u}·v_n)"]

    def mean_terms(self, embedding: Embedding) -> np.ndarray:
        return 1 + self.negatives * (1 - noise_distribution(embedding))

    def terms(self, embedding: Embedding, example: Example) -> list[Term]:
        """A negative that is the target itself is left out."""
        noise = (Term("context", word, 0) for word in example.negatives if word != example.target)
        return [Term("context", example.target, 1), *noise]

    def sampled_terms(
        self, embedding: Embedding, targets: np.ndarray, random: np.random.Generator
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        noise = random.choice(len(embedding.words), (len(targets), self.negatives), p=noise_distribution(embedding))
        signs = np.column_stack([np.ones(len(targets)), np.where(noise == targets[:, None], 0, -1)])
        return {"context": (np.column_stack([targets, noise]), signs)}

    def predicted(self, embedding: Embedding, u: np.ndarray, row: int | None, total: Callable[[], float]) -> np.ndarray:
        """It fits u·v to log(P(c|o) / (K noise(c))), so its P is noise(c) exp(u·v), normalised."""
        return softmax(context_scores(embedding, u) + np.log(noise_distribution(embedding)))[0]

    def predictor(self, embedding: Embedding) -> Predictor:
        """Skip-gram trains each pair both ways round, and so has two estimates of log P(c|o). This is their mean.

        One is u_o·v_c + log noise(c). The other is u_c·v_o + log P(c), by Bayes' rule.
        """
        u, v = embedding.tables.centre, embedding.tables.context
        with np.errstate(divide="ignore"):
            noise = np.log(noise_distribution(embedding), dtype=np.float32)
            prior = np.log(kept_frequencies(embedding), dtype=np.float32)
        if self.pools_window:
            return lambda mix: (mix @ u) @ v.T + noise
        outputs, bias = np.hstack([v, u]).T, (noise + prior) / 2
        return lambda mix: (np.hstack([mix @ u, mix @ v]) / 2) @ outputs + bias

    def optimum(
        self, embedding: Embedding, centres: np.ndarray, contexts: np.ndarray, counts: np.ndarray, shares: np.ndarray
    ) -> Optimum:
        shifted = np.log(shares) - np.log(self.negatives * noise_distribution(embedding)[contexts])
        return Optimum(shifted, dots(embedding, centres, contexts), f"PMI − log {self.negatives}", "u·v")
