"""One trial of a sweep, trained and scored: the task that a local process or a Dask worker is given."""

import math
import secrets
import time
from pathlib import Path

import msgspec
from threadpoolctl import threadpool_limits

from w2vtui.analysis.scoring.scores import Score, scores
from w2vtui.errors import TrainingError
from w2vtui.files.atomic import PARTIAL
from w2vtui.launch.held_out import read_held_out
from w2vtui.launch.run_files import create_run
from w2vtui.launch.trainer import run_request
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source
from w2vtui.sweeps.folder import STOP, read_plan
from w2vtui.sweeps.measures import UNSEEN
from w2vtui.sweeps.plan import ITEM_SCORES, Outcome, Plan, Trial
from w2vtui.vectors.embedding import Embedding


def run_trial(folder: Path, trial: Trial) -> Outcome | None:
    """It takes up whatever an earlier attempt has left. None if the sweep was stopped first."""
    path = folder / trial.name
    if (folder / STOP).exists():
        return None
    if not path.exists():  # made under another name, so that a worker's death never leaves half a run
        create_run(trial.request, folder / f"{PARTIAL}{secrets.token_hex(4)}", listed=False).rename(path)
    run = Run(path)
    while (status := run.refresh()).live and status.trainers:  # a lost worker's heartbeat takes seconds to lapse
        time.sleep(0.2)
    if status.state != "finished" and run_request(path, stop_file=folder / STOP) != "finished":
        if (folder / STOP).exists():
            return None
        raise TrainingError("It was stopped.")
    plan, status = read_plan(folder), run.refresh()
    with threadpool_limits(trial.request.settings.workers):
        embedding = open_source(path)
        found = scores(embedding, plan.scored_sets, plan.restrict_vocab) if plan.sets or not plan.of_items else []
        found += _item_scores(path, embedding, plan) if plan.of_items else []
    held_out = run.curve("validation").values
    # Early stopping goes back to the epoch with the lowest held-out loss.
    last = None if not len(held_out) else float(held_out.min() if trial.request.early_stopping else held_out[-1])
    losses = {"loss": status.loss, "validation": last}
    finite = {name: loss for name, loss in losses.items() if loss is not None and math.isfinite(loss)}
    return Outcome(plan.scoring, found, finite, seconds=status.seconds)


def _item_scores(run: Path, embedding: Embedding, plan: Plan) -> list[Score]:
    """A search that ranks by one of these is shown only half of the groups."""
    held_out = read_held_out(run)
    if not (plan.budget and plan.score in ITEM_SCORES):
        return held_out.scores(embedding)
    seen, unseen = (held_out.scores(embedding, slice(half, None, 2)) for half in (0, 1))
    return seen + [msgspec.structs.replace(score, name=UNSEEN) for score in unseen if score.name == plan.score]
