"""GloVe, in gensim's idiom."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from w2vtui.models.counts.glove_job import GloveJob
from w2vtui.models.counts.model import CountModel, scatter
from w2vtui.models.vocabulary import TrimRule
from w2vtui.training.loop import reports_errors
from w2vtui_kernels.counts.glove import BIAS, BIAS_SUM, EXTRAS, FREE, SUM

_COLUMNS = {"bias": BIAS, "sums": SUM, "bias_sums": BIAS_SUM}


class GloVe(CountModel):
    """Fits u·v + b + b̃ to the log of each co-occurrence count, by weighted least squares and AdaGrad.

    A count x has the weight min(1, (x / x_max)^power), and `alpha` is the rate. `wv` holds u + v. `weighting` says how
    a pair's distance counts: "harmonic", "linear" or "flat". Counts of more than `memory` bytes go to disk. The other
    arguments are those of gensim's Word2Vec. A seed gives the same vectors for any number of workers.
    """

    kind = "glove"
    extras = EXTRAS
    x_max: float
    power: float

    @reports_errors
    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        *,
        alpha: float = 0.05,
        window: int = 10,
        weighting: str = "harmonic",
        x_max: float = 10.0,
        power: float = 0.75,
        epochs: int = 15,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        max_final_vocab: int | None = None,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        sample: float = 0.0,
        seed: int = 1,
        workers: int = 3,
        memory: int | None = None,
        callbacks: Iterable[Any] = (),
    ) -> None:
        super().__init__(**{name: value for name, value in locals().items() if name not in ("self", "__class__")})

    @property
    def centre_bias(self) -> np.ndarray:
        return self._columns("centre_rows", self.vector_size + BIAS)

    @property
    def context_bias(self) -> np.ndarray:
        return self._columns("context_rows", self.vector_size + BIAS)

    def tables(self) -> dict[str, np.ndarray]:
        """Besides the vectors and biases, each one's AdaGrad sum: `centre_sums`, `centre_bias_sums` and so on."""
        return super().tables() | {
            f"{side}_{name}": rows[:, self.vector_size + column]
            for side, rows in (("centre", self.centre_rows), ("context", self.context_rows))
            for name, column in _COLUMNS.items()
        }

    def _job_class(self) -> type[GloveJob]:
        return GloveJob

    def _fill(self, centre: np.ndarray, context: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> None:
        size = self.vector_size
        for table in (centre, context):
            scatter(table, size + 1, 1 / size, random)
            table[:, size + 1 : size + EXTRAS] = 1

    def _check_tables(self) -> None:
        super()._check_tables()
        self.centre_rows[:, self.vector_size + FREE] = self.context_rows[:, self.vector_size + FREE] = self.free
