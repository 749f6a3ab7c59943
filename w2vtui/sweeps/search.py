"""A search for settings within a budget of time. Optuna proposes each trial from the scores of those before it."""

import math
import shutil
import time
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from w2vtui.corpus.encoded import load_corpus
from w2vtui.launch.run_files import CORPUS
from w2vtui.runs.home import remember
from w2vtui.sweeps.folder import read_outcome, read_progress, write_progress
from w2vtui.sweeps.plan import MOST_SEARCHED, Outcome, Plan, Progress, Trial

MOST_FAILURES = 8
"""After so many in a row, the fault is not in the settings."""
KEPT_RUNS = 5
"""Besides those that the search started from. The rest leave only their scores, or they would fill the disk."""
RANDOM_TRIALS = 6
START = "start"
"""The parameter that says which of the plan's trials a proposal starts from. The others are factors on its settings."""
_SAVE_EVERY = 2.0
_ATTEMPTS = 10


class Search:
    """All that it knows is in the sweep's folder, so it goes on from any stop."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder, self.plan = folder, plan
        progress, corpus = read_progress(folder), load_corpus(folder / CORPUS)
        self.trials, self._saved = list(progress.trials), time.monotonic()
        self._began = self._saved - progress.spent
        self._starts = [trial.request.fitted_to(corpus) for trial in plan.trials]
        self._outcomes = {trial.name: found for trial in self.trials if (found := read_outcome(folder, trial.name))}
        self._waiting = [trial for trial in self.trials if trial.name not in self._outcomes]
        self._failures = 0

    @property
    def out_of_time(self) -> bool:
        return self._time_left <= 0

    @property
    def _time_left(self) -> float:
        return self.plan.deadline - (time.monotonic() - self._began)

    def more(self, count: int) -> Iterator[Trial]:
        """Up to so many trials to start: first those that a stop has left, and then new ones."""
        for _ in range(count):
            if self.out_of_time or self._failures >= MOST_FAILURES:
                return
            if self._waiting:
                yield self._waiting.pop(0)
            elif len(self.trials) < MOST_SEARCHED:
                number = len(self.trials)
                self.trials.append(self._trial({START: number} if number < len(self._starts) else self._propose()))
                self.save()
                remember(self.folder / self.trials[-1].name)
                yield self.trials[-1]

    def tell(self, name: str, outcome: Outcome) -> None:
        self._outcomes[name], self._failures = outcome, self._failures + 1 if outcome.error else 0
        ended = [trial for trial in self.trials if trial.name in self._outcomes]
        for trial in sorted(ended, key=self._score, reverse=True)[KEPT_RUNS:]:
            if trial.parameters.keys() != {START}:
                shutil.rmtree(self.folder / trial.name, ignore_errors=True)

    def tick(self) -> None:
        """Record the time spent now and then, so that a kill gives little of it back."""
        if time.monotonic() - self._saved > _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        self._saved = time.monotonic()
        write_progress(self.folder, Progress(self._saved - self._began, self.trials))

    def _score(self, trial: Trial) -> float:
        """A trial that failed is the worst, so that its neighbourhood is left alone."""
        return self._outcomes[trial.name].figures.get(self.plan.score, -math.inf)

    def _propose(self) -> dict[str, float]:
        import optuna
        from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
        from optuna.trial import TrialState, create_trial

        space: dict[str, BaseDistribution] = {
            name: FloatDistribution(1 / spread, spread, log=True) for name, spread in self.plan.searched.items()
        }
        space[START] = CategoricalDistribution(range(len(self._starts)))
        seed = (self._starts[0].settings.seed + len(self.trials)) % 2**32
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_TRIALS, multivariate=True, constant_liar=True, seed=seed
            )
            study = optuna.create_study(direction="maximize", sampler=sampler)
            for trial in self.trials:
                ended, factors = trial.name in self._outcomes, dict.fromkeys(space, 1.0) | trial.parameters
                state, value = (TrialState.COMPLETE, self._score(trial)) if ended else (TrialState.RUNNING, None)
                study.add_trial(create_trial(state=state, value=value, params=factors, distributions=space))
            return self._affordable(study.ask(space).params for _ in range(_ATTEMPTS))

    def _affordable(self, proposals: Iterable[dict[str, float]]) -> dict[str, float]:
        """The first that should leave time for more trials, or else the quickest. The first trial sets the scale."""
        first, refused = self._outcomes.get(self.trials[0].name), []
        limit = self._time_left / 3 / first.seconds if first and first.seconds else 1
        for proposal in proposals:
            if _work(proposal) <= limit:
                return proposal
            refused.append(proposal)
        return min(refused, key=_work)

    def _trial(self, parameters: dict[str, float]) -> Trial:
        at = int(parameters[START])
        request, values = self._starts[at], {}
        for name, setting in request.settings.declared().items():
            if name in self.plan.searched and (value := getattr(request.settings, name)):
                values[name] = setting.scaled(value, parameters[name]) if name in parameters else value
        request = msgspec.structs.replace(request, settings=request.settings.replace(**values))
        return Trial(f"trial-{len(self.trials) + 1}", self.plan.trials[at].varied | values, request, parameters)


def _work(factors: dict[str, float]) -> float:
    """Roughly, as a multiple of the start's."""
    return math.prod(factors.get(name, 1) for name in ("epochs", "window", "negative"))
