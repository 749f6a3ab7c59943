"""A sweep as its folder shows it: how far the trials are, and which settings lead."""

import statistics
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from w2vtui.errors import UserError
from w2vtui.runs.reader import Run, Status
from w2vtui.sweeps.entries import ranked
from w2vtui.sweeps.folder import read_outcome, read_plan, read_progress
from w2vtui.sweeps.measures import LOSSES
from w2vtui.sweeps.plan import MOST_SEARCHED, Outcome, Trial
from w2vtui.text import duration, plural


class Figure(msgspec.Struct, frozen=True):
    """A score over the seeds of one combination."""

    mean: float
    spread: float | None
    """The sample standard deviation; None with one seed."""
    coverage: float | None


class Standing(msgspec.Struct, frozen=True):
    settings: dict[str, Any]
    runs: list[str]
    finished: int
    failed: int
    scores: dict[str, Figure]


class Board:
    def __init__(self, folder: Path) -> None:
        self.folder, self.plan = folder, read_plan(folder)
        self.trials, self.spent = [] if self.plan.budget else self.plan.trials, 0.0
        self.outcomes: dict[str, Outcome] = {}
        self.live: dict[str, Status] = {}
        self._runs: dict[str, Run] = {}

    def refresh(self) -> list[str]:
        """Catch up, and return the trials that have ended since the last call."""
        ended, self.live = [], {}
        if self.plan.budget:
            progress = read_progress(self.folder)
            self.trials, self.spent = progress.trials, progress.spent
        for name in (trial.name for trial in self.trials if trial.name not in self.outcomes):
            if outcome := read_outcome(self.folder, name):
                self.outcomes[name] = outcome
                self._runs.pop(name, None)
                ended.append(name)
                continue
            with suppress(UserError):  # not begun
                self._runs[name] = run = self._runs.get(name) or Run(self.folder / name)
                if run.refresh().live:
                    self.live[name] = run.status
        return ended

    @property
    def errors(self) -> dict[str, str]:
        return {name: outcome.error for name, outcome in self.outcomes.items() if outcome.error}

    @property
    def finished(self) -> int:
        return len(self.outcomes) - len(self.errors)

    @property
    def complete(self) -> bool:
        """Whether nothing is left to do. A search may try settings that fail."""
        if self.plan.budget:
            return bool(self.finished) and (self.spent >= self.plan.deadline or len(self.outcomes) >= MOST_SEARCHED)
        return self.finished == len(self.trials)

    @property
    def failed(self) -> bool:
        """Whether it came to its end with something not done."""
        ended = len(self.outcomes) == len(self.trials)
        if self.plan.budget:
            ended = self.spent >= self.plan.deadline or any(t.name in self.errors for t in self.trials[-1:])
        return ended and not self.complete

    @property
    def ending(self) -> str:
        """Its state, if it is not running."""
        return "finished" if self.complete else "failed" if self.failed else "stopped"

    @property
    def summary(self) -> str:
        failed = f", {len(self.errors)} failed" if self.errors else ""
        if budget := self.plan.budget:
            return f"{plural(self.finished, 'trial')} finished{failed}, in {duration(self.spent)} of {duration(budget)}"
        return f"{self.finished} of {len(self.trials)} trials finished{failed}"

    @property
    def progress(self) -> float:
        if self.plan.budget:
            return 1.0 if self.complete else min(1.0, self.spent / self.plan.budget)
        return (len(self.outcomes) + sum(status.progress for status in self.live.values())) / len(self.trials)

    def standings(self) -> list[Standing]:
        """A row for each combination of settings, the best first, and those with no score last."""
        groups: dict[str, list[Trial]] = {}
        for trial in self.trials:
            groups.setdefault(trial.name if self.plan.budget else repr(trial.varied), []).append(trial)
        score, rows = self.plan.score, map(self._standing, groups.values())
        return ranked(
            rows, lambda row: row.scores[score].mean if score in row.scores else None, descending=score not in LOSSES
        )

    def _standing(self, trials: list[Trial]) -> Standing:
        ended = [self.outcomes[trial.name] for trial in trials if trial.name in self.outcomes]
        found: dict[str, list[float]] = {}
        for outcome in ended:
            for name, value in outcome.figures.items():
                found.setdefault(name, []).append(value)
        covered = {score.name: score.coverage for outcome in ended for score in outcome.scores}
        figures = {
            name: Figure(statistics.fmean(seen), statistics.stdev(seen) if len(seen) > 1 else None, covered.get(name))
            for name, seen in found.items()
        }
        failed, runs = sum(bool(outcome.error) for outcome in ended), [str(self.folder / t.name) for t in trials]
        return Standing(trials[0].varied, runs, len(ended) - failed, failed, figures)
