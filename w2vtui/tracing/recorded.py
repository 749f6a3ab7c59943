"""Real updates, as the kernels recorded them, in the terms of a trace."""

import numpy as np

from w2vtui.objectives.forward import settings_of, sigmoid
from w2vtui.tracing.trace import Line
from w2vtui.vectors.embedding import Embedding


def update_weight(embedding: Embedding, update: np.void) -> float:
    """The factor on a softmax pair's loss for its distance, which is recorded as the observed word's target."""
    return float(update["targets"][0]) if settings_of(embedding, "A recorded update").model == "softmax" else 1.0


def update_lines(embedding: Embedding, update: np.void) -> list[Line]:
    """The terms of one of `Run.updates()`. A record holds only the first few of a long list."""
    model, count, loss = settings_of(embedding, "A recorded update").model, update["terms"], float(update["loss"])
    scores, targets = (update[name][:count].astype(np.float64) for name in ("scores", "targets"))
    with np.errstate(all="ignore"):
        if model == "glove":
            predictions, losses, pulls = scores, np.array([loss]), np.nan_to_num(2 * loss / (targets - scores))
        elif model == "softmax":
            weight = update_weight(embedding, update)
            targets /= weight
            predictions, losses = np.exp(scores - scores[0] - loss / weight), loss * targets
            pulls = weight * (targets - predictions)
        else:
            predictions, losses = sigmoid(scores), np.logaddexp(0, (1 - 2 * targets) * scores)
            pulls = targets - predictions
    lines = []
    for place, output in enumerate(update["outputs"][:count].tolist()):
        if output < 0:
            name, role = f"node {-1 - output}", "left" if targets[place] else "right"
        else:
            wanted = model == "glove" or targets[place]
            name, role = embedding.words[output], "observed" if wanted else "other" if model == "softmax" else "noise"
        numbers = (float(array[place]) for array in (scores, predictions, targets, losses, pulls))
        lines.append(Line(embedding.words[update["centre"]], name, role, *numbers))
    return lines
