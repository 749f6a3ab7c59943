"""GloVe, in gensim's idiom."""

from dataclasses import replace

import numpy as np

from w2vtui.models.counts.glove_job import GloveJob
from w2vtui.models.counts.model import CountModel
from w2vtui.models.counts.tables import scatter
from w2vtui.specs.glove import GloVeSettings
from w2vtui.vectors.tables import Tables
from w2vtui_kernels.counts.glove_batch import BIAS, BIAS_SUM, EXTRAS, FREE, SUM

_COLUMNS = {"bias": BIAS, "sums": SUM, "bias_sums": BIAS_SUM}


class GloVe(CountModel[GloVeSettings]):
    """Fits u·v + b + b̃ to the log of each co-occurrence count, by weighted least squares and AdaGrad.

    A count x has the weight min(1, (x / x_max)^power), and `wv` holds u + v. A seed gives the same vectors for any
    number of workers. It takes `sentences`, `corpus_file`, `trim_rule`, `sorted_vocab` and `callbacks` as gensim's
    Word2Vec does, and these settings:
    """

    _spec = GloVeSettings
    _extras = EXTRAS

    @property
    def centre_bias(self) -> np.ndarray:
        return self._columns("centre_rows", self.vector_size + BIAS)

    @property
    def context_bias(self) -> np.ndarray:
        return self._columns("context_rows", self.vector_size + BIAS)

    def _tables(self) -> Tables:
        extras = {
            f"{side}_{name}": rows[:, self.vector_size + column]
            for side, rows in (("centre", self.centre_rows), ("context", self.context_rows))
            for name, column in _COLUMNS.items()
        }
        return replace(super()._tables(), **extras)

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
