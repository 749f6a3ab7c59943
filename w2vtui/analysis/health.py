"""What is going wrong with a training run, in plain words, with the cure."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from w2vtui.analysis.neighbours import neighbours_for, unit_rows

DIVERGED_RATIO = 1.1
"""A loss this many times the untrained one has diverged."""
RISE_RATIO = 1.1
PLATEAU_CHANGE = 0.001
PLATEAU_EPOCHS = 3
COLLAPSED_COSINE = 0.98
LEAST_KEPT = 1 / 3
CHURN_WORDS = 2000
"""Churn and collapse are measured among this many of the most frequent words."""
LOWER_RATE = "Lower the learning rate (alpha)."


class Alert(msgspec.Struct, frozen=True):
    kind: str
    """nan, divergence, overshoot, collapse, plateau, subsampling, overfitting, disk or notice."""
    message: str
    cure: str

    @property
    def fatal(self) -> bool:
        """A run that ends with such an alert has failed."""
        return self.kind in ("nan", "divergence")

    def __str__(self) -> str:
        return f"{self.message} {self.cure}".strip()


NOT_FINITE = Alert("nan", "Training diverged: the vectors hold NaN or infinity.", LOWER_RATE)


def loss_alert(
    losses: Sequence[float], epochs: Sequence[float], untrained: float | None, *, may_rise: bool = False
) -> Alert | None:
    """The gravest thing that the loss shows, from its points in order and its mean in each finished epoch.

    A loss that is summed while training `may_rise` as the rate falls: big steps fit the passage in hand.
    """
    if len(losses) and not math.isfinite(losses[-1]):
        return NOT_FINITE
    level = untrained or (epochs[0] if len(epochs) else math.inf)
    if len(losses) and min(losses[-2:]) > DIVERGED_RATIO * level:
        before = "with no training at all" if untrained else "in the first epoch"
        message = f"Training is diverging: the loss is {losses[-1]:.3g}, against {level:.3g} {before}."
        return Alert("divergence", message, LOWER_RATE)
    if untrained and (peak := np.max(np.minimum(losses[1:], losses[:-1]), initial=0)) > DIVERGED_RATIO * untrained:
        message = f"The steps overshot: the loss reached {peak:.3g}, against {untrained:.3g} with no training at all."
        return Alert("overshoot", message, LOWER_RATE)
    if len(epochs) and not may_rise and epochs[-1] > RISE_RATIO * min(epochs):
        return Alert("overshoot", f"The loss has risen from {min(epochs):.3g} to {epochs[-1]:.3g}.", LOWER_RATE)
    if len(epochs) <= PLATEAU_EPOCHS:
        return None
    best, recent = min(epochs[:-PLATEAU_EPOCHS]), epochs[-PLATEAU_EPOCHS:]
    if min(recent) > (1 - PLATEAU_CHANGE) * best and not (may_rise and max(recent) > (1 + PLATEAU_CHANGE) * best):
        message = f"The loss has not fallen for {PLATEAU_EPOCHS} epochs."
        return Alert("plateau", message, "Stop and save, or lower the rate to settle a little further.")
    return None


def subsampling_alert(kept: float, sample: float | None) -> Alert | None:
    if not sample or kept >= LEAST_KEPT:
        return None
    message = f"Subsampling keeps only {kept:.0%} of the corpus: sample={sample:g} takes most words to be frequent."
    return Alert("subsampling", message, "Raise sample, or set it to 0 for a small vocabulary or for items.")


def overfitting_alert(latest: float, best: float) -> Alert | None:
    if not latest > 1.02 * best:
        return None
    message = f"The held-out loss has risen from {best:.3g} to {latest:.3g}: the model is learning its corpus by heart."
    return Alert("overfitting", message, "Train for fewer epochs, use more text, or turn on early stopping.")


def collapse_alert(vectors: np.ndarray) -> Alert | None:
    """Vectors start out this way, so ask only in the second half of training."""
    count = len(vectors)
    if count < 10 or vectors.shape[1] < 3:
        return None
    directions = unit_rows(vectors)
    mean_cosine = (np.square(directions.sum(axis=0)).sum() - np.square(directions).sum()) / (count * (count - 1))
    if not mean_cosine > COLLAPSED_COSINE:
        return None
    message = f"The vectors are nearly all alike (mean cosine {mean_cosine:.3f}), so neighbours mean little."
    return Alert("collapse", message, "Train for more epochs, or on more text.")


def neighbour_lists(vectors: np.ndarray, probes: int = 40) -> np.ndarray:
    """The nearest rows to each of some evenly spread rows. It calls no BLAS, whose threads would slow a trainer."""
    directions = unit_rows(vectors)
    rows = np.unique(np.linspace(0, len(vectors) - 1, probes, dtype=np.int64))
    cosines = np.einsum("pd,nd->pn", directions[rows], directions)
    cosines[np.arange(len(rows)), rows] = -np.inf
    top = neighbours_for(len(vectors))
    return np.argpartition(-cosines, top - 1, axis=1)[:, :top]


def churn(before: np.ndarray, after: np.ndarray) -> float:
    """The share of neighbours that are new, between two results of `neighbour_lists`."""
    return 1 - float((after[:, :, None] == before[:, None, :]).any(axis=2).mean())
