"""Settings for a corpus of events, where the words are items."""

from typing import Any

from w2vtui.specs.settings import Settings
from w2vtui.specs.window import SkipGramSettings

BASKET_WINDOW = 100
"""In a larger basket, whose order is scrambled, an item meets up to twice this many of the others."""


def item_settings(settings: Settings, events: int, baskets: bool, tuned: bool = True) -> dict[str, Any]:
    """Values for the settings that were not given. Every item gets a vector, and the best-sellers are not thinned.

    With `tuned`, skip-gram also gets the many negatives that sharpen its probabilities, and a rate and epochs to match.
    """
    choice: dict[str, Any] = {"min_count": 1, "sample": 0.0, "window": 8}
    if baskets:
        choice |= {"window": BASKET_WINDOW, "shrink_windows": False, "weighting": "flat"}
    if tuned and isinstance(settings, SkipGramSettings) and not settings.hs:
        epochs = (10 if baskets else 20) * min(1, (1e6 / max(events, 1)) ** 0.3)
        choice |= {"negative": 60, "alpha": 0.05, "epochs": max(3, round(epochs))}
    return {name: value for name, value in choice.items() if name in settings.declared() and name not in settings.given}
