"""Carry out a sweep's missing trials. `python -m w2vtui.sweeps.runner DIR` does it in a process of its own."""

import time
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import AbstractContextManager
from pathlib import Path

from w2vtui.errors import explain
from w2vtui.launch.process import on_stop_signal, serve
from w2vtui.monitor.recorder import is_full
from w2vtui.sweeps.cluster import cluster_executor
from w2vtui.sweeps.local import Processes, places_for
from w2vtui.sweeps.plan import STOP, Outcome, Plan, Trial, locked, read_outcome, read_plan, stop_trials, write_outcome
from w2vtui.sweeps.trial import run_trial


def run_sweep(folder: Path) -> None:
    """Return when every trial has an outcome, or the file STOP has appeared and the trials in hand have stopped."""
    with locked(folder), on_stop_signal(lambda _: (folder / STOP).touch()):
        plan = read_plan(folder)
        if missing := [trial for trial in plan.trials if read_outcome(folder, trial.name) is None]:
            with _executor(folder, plan, missing) as executor:
                _run_all(folder, plan, missing, executor)


def _executor(folder: Path, plan: Plan, trials: list[Trial]) -> AbstractContextManager[Executor]:
    if plan.scheduler:
        return cluster_executor(plan.scheduler)
    return Processes(min(len(trials), plan.parallel or places_for(folder, trials)))


def _run_all(folder: Path, plan: Plan, trials: list[Trial], executor: Executor) -> None:
    pending = {executor.submit(run_trial, folder, trial): trial.name for trial in trials}
    while pending:
        for future in wait(pending, 0.2, FIRST_COMPLETED).done:
            try:
                if outcome := _outcome(future, plan):
                    write_outcome(folder, pending[future], outcome)
            except OSError as error:
                if not is_full(error):
                    raise
                if not (folder / STOP).exists():
                    time.sleep(0.2)
                    continue
            del pending[future]
        # Dask's `cancel` succeeds on a trial that is running, and leaves it running.
        if (folder / STOP).exists() and not stop_trials(folder):
            pending = {future: name for future, name in pending.items() if not future.cancel()}


def _outcome(future: Future[Outcome | None], plan: Plan) -> Outcome | None:
    try:
        return future.result()
    except CancelledError:
        return Outcome(plan.scoring, error="The connection to the scheduler was lost.")
    except Exception as error:  # whatever it is, the other trials go on
        return Outcome(plan.scoring, error=explain(error) or type(error).__name__)


if __name__ == "__main__":
    serve(run_sweep)
