"""A sweep as plain data: its plan, its trials and their outcomes."""

import hashlib
import json
import math
from typing import Any

import msgspec

from w2vtui.analysis.scoring.judgements import STANDARD, Judgements, standard_sets
from w2vtui.analysis.scoring.names import ITEM_MEASURES, RESTRICT_VOCAB
from w2vtui.analysis.scoring.scores import Score
from w2vtui.errors import InputError
from w2vtui.launch.request import RunRequest
from w2vtui.objectives.base import objective_for
from w2vtui.specs.settings import to_json
from w2vtui.sweeps.measures import LOSSES, MEASURES, Measure, halves

MOST_SEARCHED = 500
"""A search ends after so many trials, even with time left."""
ITEM_SCORES = (*ITEM_MEASURES, "hit_rate_cooccurrence", "hit_rate_popularity")
SCORING_RULE = 2
"""Raised whenever the same vectors and sets would get another score."""


class Trial(msgspec.Struct, frozen=True):
    name: str
    varied: dict[str, Any]
    """Its values of the swept settings, without the seed."""
    request: RunRequest = msgspec.field(name="job")
    parameters: dict[str, int | float] = {}
    """What a search proposed, as Optuna sees it."""


class Progress(msgspec.Struct, frozen=True):
    """How far a search has come."""

    spent: float = 0.0
    """Seconds."""
    trials: list[Trial] = []


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    trials: list[Trial]
    """In a search, those that it starts from. Its own are in its Progress."""
    score: str
    """What the leaderboard ranks by: the name of a set, or one of MEASURES. Empty if the corpus is to decide."""
    sets: list[Judgements] = []
    """The user's own, kept here so that a cluster's workers have them. If there are none, the standard three."""
    restrict_vocab: int = RESTRICT_VOCAB
    parallel: int | None = None
    scheduler: str | None = None
    budget: float | None = None
    """The seconds that a search may take."""
    searched: dict[str, float] = {}
    """The settings that it varies, each with its spread."""

    @property
    def deadline(self) -> float:
        """When a search stops the trials in hand, which take a moment to end."""
        return math.inf if self.budget is None else self.budget - min(3, self.budget / 10)

    @property
    def deciding_sets(self) -> list[Judgements]:
        """The set that ranks the trials, if one does. For a search, its two halves."""
        named = [judgements for judgements in self.sets or standard_sets() if judgements.name == self.score]
        return list(halves(named[0])) if named and self.budget else named

    @property
    def scored_sets(self) -> list[Judgements]:
        return self.deciding_sets + [each for each in self.sets or standard_sets() if each.name != self.score]

    @property
    def set_names(self) -> list[str]:
        return [judgements.name for judgements in self.sets] or list(ITEM_SCORES if self.of_items else STANDARD)

    @property
    def of_items(self) -> bool:
        """Whether the trials are scored on their held-out items."""
        return self.trials[0].request.holds_out

    @property
    def scoring(self) -> str:
        """Changes whenever trials have to be scored again."""
        return hashlib.sha256(as_json([self.sets, self.restrict_vocab, SCORING_RULE])).hexdigest()[:16]

    def check(self) -> None:
        choices = dict.fromkeys([*(ITEM_MEASURES if self.of_items and not self.sets else self.set_names), *MEASURES])
        if self.score and self.score not in choices:
            raise InputError(f"There is no score '{self.score}'. Choose from: {', '.join(choices)}.")
        if MEASURES.get(self.score, Measure()).needs_validation and not self.trials[0].request.validation:
            raise InputError(f"--score {self.score} needs held-out text. Name a file with --validation.")
        cure = f"Choose a --score from: {', '.join(name for name in choices if name not in LOSSES)}."
        if self.score in LOSSES and self.budget:
            raise InputError(f"A search would lower the loss by drawing easier pairs, not by better vectors. {cure}")
        losses = list(dict.fromkeys(objective_for(trial.request.settings).name for trial in self.trials))
        if self.score in LOSSES and len(losses) > 1:
            raise InputError(
                f"The trials minimise different losses ({losses[0]}; {losses[1]}), which cannot be ranked. {cure}"
            )


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a trial ended. A trial that has none is still to do."""

    scoring: str
    scores: list[Score] = []
    losses: dict[str, float] = {}
    error: str = ""
    seconds: float = 0.0
    """Of training."""

    @property
    def figures(self) -> dict[str, float]:
        """Its scores and losses, by name."""
        return {score.name: score.value for score in self.scores if score.value is not None} | self.losses


def as_json(data: Any) -> bytes:
    """Unlike msgspec's encoder, this takes file names that are not UTF-8."""
    return json.dumps(to_json(data)).encode()
