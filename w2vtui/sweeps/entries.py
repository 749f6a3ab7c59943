"""The rows of a leaderboard, for runs, sweeps and trials alike, and their order."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from w2vtui.analysis.scoring.names import ITEM_MEASURES, among
from w2vtui.objectives.base import objective_for
from w2vtui.runs.reader import Status
from w2vtui.specs.settings import Settings
from w2vtui.sweeps.measures import LOSSES

T = TypeVar("T")


class Result(NamedTuple):
    """A score or a loss."""

    value: float
    basis: str
    """What it was measured on or by. Two results can be compared only if this is the same."""


@dataclass(frozen=True, eq=False)
class Entry:
    source: str
    state: str
    """A run's state, or unreadable. A sweep can be running, and a trial with no folder is waiting or scored."""
    progress: float | None = None
    created: float | None = None
    seconds: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    results: Mapping[str, Result] = field(default_factory=dict)
    """A sweep has the results and settings of its best combination."""
    trials: "tuple[Entry, ...] | None" = None
    """A sweep's, the best first."""
    score: str = ""
    """What a sweep ranks by."""
    note: str = ""
    """How far a sweep has come, or what is wrong."""


def ranked(items: Iterable[T], value: Callable[[T], Any], *, descending: bool) -> list[T]:
    """In order of their values, and then those whose value is None or not finite. Ties keep their order."""
    known, missing = [], []
    for item in items:
        if (found := value(item)) is None or (isinstance(found, float) and not math.isfinite(found)):
            missing.append(item)
        else:
            known.append((found, item))
    return [item for _, item in sorted(known, key=lambda pair: pair[0], reverse=descending)] + missing


def by_result(entries: Iterable[Entry], name: str, *, reverse: bool = False) -> list[Entry]:
    """The best first within each basis, one basis after another, and at the end those with no such result."""
    groups: dict[str | None, list[Entry]] = {}
    for entry in entries:
        result = entry.results.get(name)
        groups.setdefault(result.basis if result and math.isfinite(result.value) else None, []).append(entry)
    missing, descending = groups.pop(None, []), (name in LOSSES) == reverse
    ordered = (
        ranked(group, lambda entry: entry.results[name].value, descending=descending) for group in groups.values()
    )
    return [entry for group in ordered for entry in group] + missing


def words_basis(limit: int) -> str:
    return f"scored {among(limit)}"


def basis(name: str, status: Status) -> str:
    """The basis of a measure that a run took while it trained."""
    if name in LOSSES:
        return objective_for(status.settings).name if status.settings else ""
    return f"held out of {status.corpus}" if name.startswith(ITEM_MEASURES) else words_basis(status.scored_words)


def is_baseline(name: str) -> bool:
    return name.startswith(ITEM_MEASURES) and name not in ITEM_MEASURES


def decisive_values(settings: Settings) -> dict[str, Any]:
    """The model, and every setting that decides its vectors, given or not."""
    declared = settings.declared()
    return {"model": settings.model} | {k: v for k, v in settings.values().items() if declared[k].changes_vectors}


def run_entry(source: str, status: Status | None, problem: str = "") -> Entry:
    if status is None:
        return Entry(source, "unreadable", note=problem)
    figures = status.measures | ({} if status.loss is None else {"loss": status.loss})
    results = {k: Result(v, basis(k, status)) for k, v in figures.items() if k != "churn" and not is_baseline(k)}
    settings = decisive_values(status.settings) if status.settings else {}
    settings |= {name: value for name in ("corpus", "engine") if (value := getattr(status, name))}
    return Entry(source, status.state, status.progress, status.created, status.seconds, settings, results)
