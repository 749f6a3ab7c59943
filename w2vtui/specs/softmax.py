"""Skip-gram with the full softmax."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from w2vtui.specs.counts import CountSettings
from w2vtui.specs.rules import Tuned
from w2vtui.specs.setting import Setting
from w2vtui.specs.settings import TableSizes
from w2vtui.specs.window import MIN_ALPHA


def _alpha(settings: "SoftmaxSettings") -> float:
    """Adam moves each coordinate by about the rate, so a longer vector needs a lower one."""
    return round(2 / math.sqrt(max(100, settings.vector_size)), 3) if settings.from_counts else 0.05


def _weighting(settings: "SoftmaxSettings") -> str:
    return "linear" if settings.from_counts else "flat"


class SoftmaxSettings(CountSettings):
    model = "softmax"
    model_class = "w2vtui.models.softmax:SoftmaxSkipGram"
    objective_class = "w2vtui.objectives.softmax:FullSoftmax"
    on_samples: ClassVar[dict[str, Any]] = {"epochs": None}

    alpha = CountSettings.alpha.but(default=0.2, choose=_alpha)
    min_alpha = MIN_ALPHA
    sample = CountSettings.sample.but(default=None, default_text="by corpus size")
    weighting = CountSettings.weighting.but(default="linear", choose=_weighting)
    method = Setting[str](Literal["counts", "pairs"], "counts", "From the count matrix, or pair by pair.")

    @property
    def from_counts(self) -> bool:
        return self.method == "counts"

    @property
    def tuned(self) -> Sequence[Tuned]:
        """The rate goes by the vectors' size. Pair by pair is for following by hand, and keeps its defaults."""
        rows = (
            Tuned(1e5, self.alpha, epochs=6, window=10, kept=0.6),
            Tuned(1e6, self.alpha, epochs=8, window=10, kept=0.6),
            Tuned(1e7, self.alpha, epochs=15, window=5, kept=0.6),
        )
        return rows if self.from_counts else ()

    @property
    def cannot_record(self) -> str:
        reason = "Full softmax from counts has no single updates to record. Train with --method pairs."
        return reason if self.from_counts else ""

    def table_sizes(self, words: int) -> TableSizes:
        """Adam keeps two moments for each number."""
        sizes = super().table_sizes(words)
        return sizes._replace(trained=3 * sizes.trained)
