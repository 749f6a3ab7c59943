"""A run or a vector file as it stood at one moment. Views are made from a scene and nothing else."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from w2vtui.analysis.lookup import completions
from w2vtui.analysis.neighbours import Neighbour, neighbours
from w2vtui.analysis.words import starting_words
from w2vtui.corpus.samples import SAMPLES
from w2vtui.errors import UserError
from w2vtui.runs.events import Mark
from w2vtui.runs.reader import Curve, Run, Status
from w2vtui.runs.snapshots import Frame, Snapshot
from w2vtui.sweeps.entries import Entry
from w2vtui.vectors.embedding import Embedding

T = TypeVar("T")
NO_SOURCE = "No run is open. Press 7 to choose one."
MOST_NEIGHBOURS = 50


class Empty(UserError):
    """A view raises this, or any UserError, to show a message in its place. Say what to do about it."""


@dataclass(frozen=True, eq=False)
class Scene:
    source: str = ""
    """A run's path, or whatever else the user named."""
    run: Run | None = None
    """Another thread refreshes it: use only what it reads afresh from the folder, such as `updates`."""
    status: Status | None = None
    curves: Mapping[str, Curve] = field(default_factory=dict)
    marks: Sequence[Mark] = ()
    embedding: Embedding | None = None
    snapshot: Snapshot | None = None
    """Where a run's embedding came from."""
    age: int | None = None
    """The snapshot's age in seconds, while the run is live."""
    frames: Sequence[Frame] = ()
    problem: str = ""
    """Why the source cannot be read."""
    pins: tuple[str, ...] | None = None
    """The pinned words and sums, or None until the user changes them."""
    listed: Sequence["Scene"] | None = None
    """The runs of the Runs screen, once they have been read."""
    entries: tuple[Entry, ...] | None = None
    """The same as rows of a leaderboard, with the sweeps."""
    memos: dict[Hashable, Any] = field(default_factory=dict)
    source_memos: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return Path(self.source).name

    @property
    def live(self) -> bool:
        return self.status is not None and self.status.live

    @property
    def version(self) -> Hashable:
        """A value that changes whenever a view of the vectors may change."""
        return self.source, self.embedding or self.why_no_vectors(), self.pins, self.live

    def vectors(self) -> Embedding:
        if self.embedding is None:
            raise Empty(self.why_no_vectors())
        return self.embedding

    def why_no_vectors(self) -> str:
        if self.problem or not self.source:
            return self.problem or NO_SOURCE
        if self.status is None:
            return f"Opening {self.name}…"
        return "Vectors will come when training begins." if self.live else "This run ended before it had vectors."

    def memo(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, worked out once for these vectors."""
        return _once(self.memos, key, make)

    def source_memo(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, worked out once for this source."""
        return _once(self.source_memos, key, make)

    def pinned(self) -> tuple[str, ...]:
        """The user's pins, or until there are some, words that suit the source."""
        if self.pins is not None or (embedding := self.embedding) is None:
            return self.pins or ()
        sample = SAMPLES.get(self.status.corpus.removeprefix("sample:")) if self.status else None
        suited = [*(self.status.traced if self.status else ()), *(sample.words if sample else ())]
        known = [word for word in suited if word in embedding.index]
        more = [] if sample and known else self.memo("starting", lambda: starting_words(embedding))
        return tuple(dict.fromkeys([*known, *more]))

    def neighbours(self, query: str, top: int = MOST_NEIGHBOURS) -> list[Neighbour]:
        return self.memo(("neighbours", query), lambda: neighbours(self.vectors(), query, MOST_NEIGHBOURS))[:top]

    def completions(self, typed: str) -> list[str]:
        return completions(self.embedding, typed, 12) if self.embedding and typed else []

    def moments(self) -> list[float]:
        """The progress at each moment whose vectors the run has kept, and last the present one."""
        now = self.snapshot.progress if self.snapshot else 1
        return [*(frame.progress for frame in self.frames if frame.progress < now), now]

    def vectors_at(self, moment: int) -> Embedding:
        """The vectors at one of `moments`. A frame is unpacked when first wanted, and kept while the run has it."""
        now = self.moments()[-1]
        earlier = [frame for frame in self.frames if frame.progress < now]
        if moment == len(earlier):
            return self.vectors()
        made = self.source_memo("frames", dict[Frame, Embedding])
        self.source_memos["frames"] = made = {frame: made[frame] for frame in earlier if frame in made}
        return _once(made, earlier[moment], earlier[moment].embedding)


def _once(store: dict[Any, Any], key: Hashable, make: Callable[[], T]) -> T:
    if key not in store:
        store[key] = make()
    return store[key]


def cosine(value: float) -> str:
    """0.81 as .81."""
    return f"{round(value, 2) + 0:.2f}".replace("0.", ".")
