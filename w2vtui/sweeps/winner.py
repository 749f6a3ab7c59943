"""What a search ends with: its best run, how that does on the pairs that the search did not see, and its command."""

import msgspec

from w2vtui.launch.flags import RequestFlags
from w2vtui.launch.request import RunRequest
from w2vtui.sweeps.board import Board
from w2vtui.sweeps.measures import UNSEEN


class Winner(msgspec.Struct, frozen=True):
    run: str
    command: str
    unseen: float | None
    unseen_at_start: float | None
    """The same score for the first trial, which has the settings that `train` would use."""
    unseen_items: int


def winner(board: Board) -> Winner | None:
    """None for a grid, and for a search that has scored nothing yet."""
    scored = [row for row in board.standings() if board.plan.score in row.scores]
    if not (board.plan.budget and scored):
        return None
    best = next(trial for trial in board.trials if str(board.folder / trial.name) in scored[0].runs)
    outcome, first = board.outcomes[best.name], board.outcomes.get(board.trials[0].name)
    covered = sum(score.covered for score in outcome.scores if score.name == UNSEEN)
    at_start = first.figures.get(UNSEEN) if first else None
    return Winner(scored[0].runs[0], train_command(best.request), outcome.figures.get(UNSEEN), at_start, covered)


def train_command(request: RunRequest) -> str:
    """The command that trains a request whose settings have been chosen, without the flags that only watch it."""
    return RequestFlags.of(msgspec.structs.replace(request, trace=[], evaluate=False)).command()
