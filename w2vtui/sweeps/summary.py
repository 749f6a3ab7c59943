"""A sweep as one row of a leaderboard, with its trials under it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from w2vtui.objectives.base import objective_for
from w2vtui.runs.home import known_folders
from w2vtui.sweeps.board import Board, Standing
from w2vtui.sweeps.entries import Entry, Result, is_baseline, words_basis
from w2vtui.sweeps.folder import PLAN, is_running, is_sweep
from w2vtui.sweeps.measures import LOSSES, UNSEEN
from w2vtui.sweeps.plan import Trial


def list_sweeps(runs: Iterable[Path] = ()) -> list[Path]:
    """Every sweep in the home folder, or with a trial that is known there or is among `runs`."""
    inside, elsewhere = known_folders()
    candidates = {*inside, *(run.parent for run in (*elsewhere, *runs))}
    return sorted({path.resolve() for path in candidates if is_sweep(path)})


class Summary:
    """Follows a sweep's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.running = folder, False
        self._standings: list[Standing] = []

    def refresh(self) -> None:
        was_running, self.running = self.running, is_running(self.folder)
        if not (was_running and self.running):  # a resume takes outcomes away, and may bring another plan
            self._board, self._standings = Board(self.folder), []
            self._created, self._scoring = (self.folder / PLAN).stat().st_mtime, self._board.plan.scoring
        if self._board.refresh() or sum(len(row.runs) for row in self._standings) != len(self._board.trials):
            self._standings = self._board.standings()

    def entry(self, runs: Mapping[str, Entry]) -> Entry:
        """`runs` has the trials that have a folder, by their paths."""
        board, score = self._board, self._board.plan.score
        by_source = {str(self.folder / trial.name): trial for trial in board.trials}
        trials = tuple(self._trial(at, by_source[at], runs.get(at)) for row in self._standings for at in row.runs)
        created = min([self._created, *(trial.created for trial in trials if trial.created)])
        seconds, state = sum(trial.seconds or 0 for trial in trials), "running" if self.running else board.ending
        entry = Entry(str(self.folder), state, board.progress, created, seconds, {}, {}, trials, score, board.summary)
        if not self._standings or score not in (best := self._standings[0]).scores:
            return entry
        seeds = [trial for trial in trials[: len(best.runs)] if score in trial.results]
        bases = {name: result.basis for trial in seeds for name, result in trial.results.items()}
        results = {name: Result(figure.mean, bases[name]) for name, figure in best.scores.items() if name in bases}
        shared = {k: v for k, v in seeds[0].settings.items() if all(one.settings.get(k) == v for one in seeds)}
        return replace(entry, results=results, settings=shared)

    def _trial(self, source: str, trial: Trial, run: Entry | None) -> Entry:
        outcome = self._board.outcomes.get(trial.name)
        if run is None:
            state, settings = "scored" if outcome else "waiting", trial.request.settings.decisive()
            seconds, note = (outcome.seconds, "only its scores are kept") if outcome else (None, "not begun")
            run = Entry(source, state, seconds=seconds, settings=settings, note=note)
        results = {name: result for name, result in run.results.items() if name in LOSSES}
        if outcome is None:
            return replace(run, results=results)
        for name, value in outcome.figures.items():
            if not is_baseline(name):
                earlier = results.get(name)
                results[name] = Result(value, earlier.basis if earlier else self._basis(name, trial, outcome.scoring))
        return replace(
            run, results=results, state="failed" if outcome.error else run.state, note=outcome.error or run.note
        )

    def _basis(self, name: str, trial: Trial, scoring: str) -> str:
        plan = self._board.plan
        if name in LOSSES:
            return objective_for(trial.request.settings).name
        if plan.sets or plan.of_items or name == UNSEEN:
            return f"own set of {self.folder.name}"
        half = ", on half the set" if plan.budget and name == plan.score else ""
        return words_basis(plan.restrict_vocab) + half + ("" if scoring == self._scoring else ", by an older rule")
