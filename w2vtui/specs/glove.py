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
    tuned = (Tuned(1e5, 0.1, 15, 10, 0.5), Tuned(1e8, 0.05, 15, 10, 0.5))

    window = CountSettings.window.but(default=10)
    alpha = CountSettings.alpha.but(default=0.05)
    sample = CountSettings.sample.but(default=0.0)
    x_max = Setting[float](float, 10.0, "The count that gets full weight.", 1e-6, 1e30, spread=10)
    power = Setting[float](float, 0.75, "The power in the weight of lower counts.", 0, 10)
