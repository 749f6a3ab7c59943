"""Real updates, as the kernels recorded them, in the terms of a trace."""

import numpy as np

from w2vtui.objectives.base import TermLine, objective_of
from w2vtui.vectors.embedding import Embedding


def update_lines(embedding: Embedding, update: np.void) -> tuple[list[TermLine], float]:
    """The first few terms of one of `Run.updates()`, and the weight of its pair."""
    objective, count = objective_of(embedding, "A recorded update"), update["terms"]
    scores, targets = (update[name][:count].astype(np.float64) for name in ("scores", "targets"))
    with np.errstate(all="ignore"):
        (predictions, targets, errors, losses), weight = objective.recorded(scores, targets, float(update["loss"]))
    lines = []
    for place, output in enumerate(update["outputs"][:count].tolist()):
        if output < 0:
            name, role = f"node {-1 - output}", "left" if targets[place] else "right"
        else:
            name, role = embedding.words[output], objective.role(targets[place])
        numbers = (float(array[place]) for array in (scores, predictions, targets, losses, -errors))
        lines.append(TermLine(embedding.words[update["centre"]], name, role, *numbers))
    return lines, weight
