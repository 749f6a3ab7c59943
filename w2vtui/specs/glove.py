"""GloVe."""

from typing import Any, ClassVar

from w2vtui.specs.counts import CountSettings
from w2vtui.specs.rules import Tuned
from w2vtui.specs.setting import Setting


class GloVeSettings(CountSettings):
    model = "glove"
    model_class = "w2vtui.models.glove:GloVe"
    objective_class = "w2vtui.objectives.glove:WeightedLeastSquares"
    on_samples: ClassVar[dict[str, Any]] = {"sample": None}
    tuned = (
        Tuned(1e5, alpha=0.1, epochs=40, window=15, kept=1),
        Tuned(4e5, alpha=0.05, epochs=30, window=15, kept=1),
        Tuned(4e6, alpha=0.05, epochs=30, window=15, kept=1),
        Tuned(2.5e7, alpha=0.05, epochs=15, window=10, kept=1),
    )

    window = CountSettings.window.but(default=10)
    alpha = CountSettings.alpha.but(default=0.05)
    sample = CountSettings.sample.but(default=0.0)
    x_max = Setting[float](float, 10.0, "The count that gets full weight.", 1e-6, 1e30, spread=10)
    power = Setting[float](float, 0.75, "The power in the weight of lower counts.", 0, 10)
