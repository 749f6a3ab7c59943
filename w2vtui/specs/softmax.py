"""Skip-gram with the full softmax."""

import math
from typing import Any, ClassVar, Literal

from w2vtui.specs.counts import CountSettings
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
    def cannot_record(self) -> str:
        reason = "Full softmax from counts has no single updates to record. Train with --method pairs."
        return reason if self.from_counts else ""

    def table_sizes(self, words: int) -> TableSizes:
        """Adam keeps two moments for each number."""
        sizes = super().table_sizes(words)
        return sizes._replace(trained=3 * sizes.trained)
