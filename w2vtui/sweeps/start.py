"""From a plan to a sweep that is under way."""

from pathlib import Path

from w2vtui.launch.process import Child
from w2vtui.launch.reporting import say
from w2vtui.launch.run_files import keep_apart
from w2vtui.runs.home import home
from w2vtui.sweeps.cluster import check_cluster
from w2vtui.sweeps.folder import make_folder, prepare
from w2vtui.sweeps.plan import Plan
from w2vtui.sweeps.scoring import with_score


def create_sweep(plan: Plan, folder: Path | None = None) -> Path:
    """Read the corpus, and save it with the plan. A plan that is refused leaves no folder in the home folder."""
    request = plan.trials[0].request
    keep_apart(folder or home(), request.sources)
    if folder or plan.scheduler is not None:
        folder = make_folder(folder, request.sources)
        if plan.scheduler is not None:
            check_cluster(plan.scheduler, folder, request)
    say(f"reading {request.name}")
    corpus = request.read(request.sources)
    plan = with_score(plan, corpus)
    prepare(folder := folder or make_folder(None, request.sources), plan, corpus)
    return folder


def start_runner(folder: Path) -> Child:
    """Carry out the sweep's missing trials, in a process that outlives this one."""
    return Child("w2vtui.sweeps.runner", folder)
