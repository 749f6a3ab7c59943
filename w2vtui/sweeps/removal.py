"""Deleting a run, a trial or a whole sweep."""

import re
from pathlib import Path

from w2vtui.errors import InputError
from w2vtui.launch.process import LOG
from w2vtui.runs.folder import HEARTBEAT, command_line, is_run
from w2vtui.runs.removal import SAVED_CORPUS, UNFINISHED, Removal, is_own_run
from w2vtui.sweeps.folder import LOCK, PLAN, PROGRESS, RESULTS, STOP, is_running, is_sweep, read_plan, read_progress


def plan_removal(path: Path) -> Removal:
    """What deleting this would do. It changes nothing, and refuses whatever is live or belongs to a running sweep."""
    removal = Removal()
    if is_sweep(path) and not is_run(path):
        _add_sweep(removal, path)
        return removal
    if is_sweep(path.parent):
        _hold_sweep(removal, path.parent)
    removal.add_run(path)
    return removal


def _hold_sweep(removal: Removal, folder: Path) -> None:
    removal.add_lock(folder / LOCK)
    if is_running(folder):
        raise InputError(f"The sweep is running, and needs its trials. Stop it first: {command_line('stop', folder)}")


def _add_sweep(removal: Removal, folder: Path) -> None:
    _hold_sweep(removal, folder)
    plan = read_plan(folder)
    names = {trial.name for trial in (read_progress(folder) if plan.budget else plan).trials}
    runs = sorted(filter(is_own_run, folder.iterdir()))
    trials = [run for run in runs if run.name in names]
    for trial in trials:
        removal.add_trial(trial)
    results = "|".join(map(re.escape, names))
    ours = [*map(re.escape, (PLAN, LOCK, STOP, PROGRESS, HEARTBEAT, LOG)), UNFINISHED]
    ours.append(rf"{RESULTS}/(({results})\.json|{UNFINISHED})?")
    if runs == trials:  # any other may be of an earlier plan, and need the corpus
        ours.append(SAVED_CORPUS)
    removal.add_folder(folder, "|".join(ours), (PROGRESS, PLAN), besides=trials)
    removal.runs += [folder / name for name in names if not is_run(folder / name)]
