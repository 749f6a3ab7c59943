"""Finding a run's twin: the same corpus and settings, with another seed."""

from contextlib import suppress
from pathlib import Path

from w2vtui.errors import UserError
from w2vtui.launch.run_files import read_request
from w2vtui.runs.folder import is_run, made_by_script
from w2vtui.runs.home import list_runs
from w2vtui.runs.reader import Run


def second_seed(path: Path, besides: Path | None = None) -> Path | None:
    """A finished twin beside the run, or among the listed runs. `besides` is taken only if there is no other."""
    run = Run(path)
    candidates = dict.fromkeys(other.resolve() for other in (*sorted(path.resolve().parent.glob("*")), *list_runs()))
    for other in sorted(candidates, key=lambda other: bool(besides and other == besides.resolve())):
        with suppress(UserError):
            if is_run(other) and are_twins(run, Run(other)):
                return other
    return None


def are_twins(a: Run, b: Run) -> bool:
    if not (a.start and b.start and a.status.state == b.status.state == "finished"):
        return False
    return a.start.settings.seed != b.start.settings.seed and _recipe(a) == _recipe(b)


def _recipe(run: Run) -> tuple[object, ...]:
    """What decides a run's vectors, apart from chance."""
    assert run.start
    start, request = run.start, None if made_by_script(run.path) else read_request(run.path)
    settings = start.settings.replace(seed=None).decisive()
    steering = [(mark.action, mark.value) for mark in run.marks if mark.action == "rate"]
    corpus = (run.source.fingerprint, start.corpus_words, start.vocabulary, start.kept)
    origin = request and (request.init, request.update, request.freeze, request.early_stopping)
    return settings, start.engine, corpus, steering, origin
