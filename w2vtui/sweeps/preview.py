"""What a draft would do, and its start. These read the corpus, so a viewer has a Worker run them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from w2vtui.corpus.sources import is_path
from w2vtui.errors import InputError, gathered_notices
from w2vtui.files import downloads
from w2vtui.launch.request import READING, RunRequest
from w2vtui.launch.run_files import create_run, read_request, reads_once
from w2vtui.launch.start import start_trainer
from w2vtui.runs.folder import made_by_script
from w2vtui.runs.reader import Run
from w2vtui.specs.rules import CHOSEN
from w2vtui.sweeps.draft import Draft

if TYPE_CHECKING:
    from w2vtui.corpus.encoded import Corpus
    from w2vtui.sweeps.plan import Plan

NOTHING_VARIES = "Give a setting a list of values, such as 2, 5, 10. Or give a budget, such as 10m, for a search."


@dataclass(frozen=True)
class Preview:
    findings: Mapping[str, str] = field(default_factory=dict)
    """The lines of a dry run, by label. A sweep's are for its first trial."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The settings as they would be trained."""
    suggested: Mapping[str, Any] = field(default_factory=dict)
    """The settings that suit the corpus, also where others are given."""
    notes: tuple[str, ...] = ()
    error: str = ""
    doing: str = ""
    """The work in hand. Empty once all is known."""


def preview(draft: Draft) -> Iterator[Preview]:
    """Ever fuller previews. Nothing is written or downloaded."""
    options = draft.flags.options
    for name in (*draft.flags.sources, *(options.get(name, "") for name in ("init", "update", "validation"))):
        if name.startswith(downloads.PREFIX) and not is_path(name):
            yield Preview(notes=(f"{name} may need a download, which waits for the start. So there is no estimate.",))
            return
    request, plan = _checked(draft)
    shown = Preview(_trials(plan) if plan and not draft.varies_nothing else {}, doing=f"reading {request.name}")
    yield shown
    from w2vtui.launch.building import settings_of
    from w2vtui.launch.dry_run import findings
    from w2vtui.launch.preparation import prepare
    from w2vtui.sweeps.scoring import with_score

    corpus = _read(_Reading(request))
    with gathered_notices() as notes:
        ready = prepare(request, corpus=corpus)
        if plan and not draft.varies_nothing:
            shown = replace(shown, findings={**shown.findings, "ranked by": with_score(plan, corpus).score})
    suggested = {**_suggested(request, ready.corpus), **(ready.request.chosen or {})}
    values = settings_of(ready.model).values() | {"model": request.settings.model, "tokens": request.tokens}
    notes += _changed_corpus(Path(draft.origin), request, corpus) if draft.origin else []
    shown = replace(shown, values=values, suggested=suggested, notes=tuple(notes), doing="timing a few steps")
    for label, text in findings(ready):
        yield (shown := replace(shown, findings={**shown.findings, label: text}))
    yield replace(shown, doing="")


def start(draft: Draft) -> Iterator[Path]:
    """Start the run or the sweep, and yield its folder."""
    if draft.varies_nothing:
        raise InputError(NOTHING_VARIES)
    request, plan = _checked(draft)
    if plan:
        from w2vtui.sweeps.start import create_sweep, start_runner

        start_runner(folder := create_sweep(plan, draft.folder))
    else:
        start_trainer(folder := create_run(request, draft.folder))
    yield folder.resolve()


def _checked(draft: Draft) -> "tuple[RunRequest, Plan | None]":
    """The request, or a sweep's plan with its first request."""
    if draft.unfinished:
        raise InputError(draft.unfinished[1])
    plan = draft.sweep_flags.plan(draft.folder) if draft.sweep else None
    request = msgspec.structs.replace(plan.trials[0].request, saved_corpus=None) if plan else draft.flags.request()
    if reads_once([*request.sources, *filter(None, [request.validation])]):
        raise InputError("Only the command line can read a pipe. Name a file.")
    return request, plan


def _trials(plan: "Plan") -> dict[str, str]:
    if plan.budget:
        return {"search": f"varies {', '.join(plan.searched)}"}
    return {"trials": f"{len(plan.trials):,}: {', '.join(trial.name for trial in plan.trials[:12])}"}


@dataclass(unsafe_hash=True)
class _Reading:
    """Equal for requests that read the same words."""

    request: RunRequest = field(compare=False)
    how: tuple[object, ...] = ()

    def __post_init__(self) -> None:
        self.how = *self.request.sources, *(getattr(self.request, name) for name in READING)


@lru_cache(1)
def _read(reading: _Reading) -> "Corpus":
    return reading.request.read_corpus()


def _suggested(request: RunRequest, corpus: "Corpus") -> Mapping[str, Any]:
    """What would be chosen if none of those settings were given."""
    given = request.settings.replace(**dict.fromkeys(CHOSEN))
    return msgspec.structs.replace(request, settings=given).fitted_to(corpus).chosen or {}


def _changed_corpus(origin: Path, request: RunRequest, corpus: "Corpus") -> list[str]:
    same_files = not made_by_script(origin) and _Reading(read_request(origin)) == _Reading(request)
    if same_files and Run(origin).source.fingerprint not in ("", corpus.fingerprint):
        return [f"{request.name} has changed since {origin.name} read it."]
    return []
