"""The one thread that reads run folders and vector files, and turns them into scenes."""

import gc
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from w2vtui.analysis.neighbours import inverse_lengths
from w2vtui.errors import UserError, gathered_notices
from w2vtui.runs.home import names_beside
from w2vtui.runs.reader import POINT_CURVES, Run
from w2vtui.sweeps.entries import Entry
from w2vtui.tui.listing import Listing
from w2vtui.tui.pace import Pace
from w2vtui.tui.scene import Scene

SHORT_NAME = 16
"""The header shows a name of this length whole."""
MANY_WORDS = 100_000
"""A larger vocabulary is hidden from the garbage collector, whose walk over it would hold up a key."""
TICK = 0.5
LISTING_TICK = 2.0
"""How often the Runs screen looks for new runs and at ended ones, unless there are hundreds."""


def refresh_run(scene: Scene, vectors: bool, fresh: bool) -> Scene:
    """The next scene of a run, or the same one if nothing has changed. Newer vectors come only if `fresh`."""
    try:
        run = scene.run or Run(scene.source)
        status = run.refresh(watching=vectors)
        due = fresh or scene.snapshot is None or status.state != "training"
        snapshot = run.snapshot() if vectors and due else scene.snapshot
        changes: dict[str, Any] = {}
        if status != scene.status or len(run.marks) != len(scene.marks) or scene.problem:
            curves = {name: run.curve(name) for name in (*POINT_CURVES, *status.measures)}
            changes |= {"run": run, "status": status, "curves": curves, "marks": tuple(run.marks), "problem": ""}
        if snapshot and snapshot is not scene.snapshot:
            changes |= {"embedding": snapshot.embedding, "snapshot": snapshot, "frames": run.frames(), "memos": {}}
            if scene.embedding and scene.embedding.words is not snapshot.embedding.words:
                changes["source_memos"] = {}
        if (age := int(snapshot.age) if snapshot and status.live else None) != scene.age:
            changes["age"] = age
    except (UserError, OSError) as error:
        changes = {} if scene.problem == str(error) else {"problem": str(error)}
    return replace(scene, **changes) if changes else scene


def open_vectors(scene: Scene, notice: Callable[[str], object]) -> Scene:
    from w2vtui.runs.sources import open_source

    with gathered_notices() as notices:
        embedding = open_source(scene.source)
    if notices:
        notice(" ".join(notices))
    inverse_lengths(embedding)
    return replace(scene, embedding=embedding)


class Watcher(threading.Thread):
    """Polls the sources that the app chooses. `report` gets a scene at each change, or the error that ended it."""

    def __init__(
        self,
        sources: Sequence[str],
        bare: bool,
        report: Callable[[Scene | Exception], object],
        notice: Callable[[str], object],
    ) -> None:
        super().__init__(name="w2vtui-watcher", daemon=True)
        self.pace, self.report, self.notice = Pace(), report, notice
        self.current = sources[0] if sources else ""
        self.named = [] if bare else list(sources)
        """Runs to list, whether or not the home folder knows them."""
        self.bare = self.current if bare else None
        self.listing = False
        self.compared: Collection[str] = ()
        """Listed runs whose vectors are on show."""
        self._scenes: dict[str, Scene] = {}
        self.siblings: tuple[str, ...] = ()
        """The names of the runs beside the current one."""
        self._siblings_of = ""
        self._listing, self._next_search, self._next_update = Listing(), 0.0, 0.0
        self._entries: tuple[Entry, ...] | None = None
        self._woken, self._stopped = threading.Event(), False

    def wake(self) -> None:
        self._next_search = 0.0
        self._woken.set()

    def list_and_compare(self, compared: Collection[str]) -> None:
        if (True, compared) != (self.listing, self.compared):
            self._next_search = self._next_search if self.listing else 0.0
            self.listing, self.compared = True, compared
            self._woken.set()

    def stop(self) -> None:
        self._stopped = True
        self._woken.set()

    def run(self) -> None:
        shown = None
        try:
            while not self._stopped:
                self._woken.clear()
                if (seen := self._poll()) != shown:
                    shown = seen
                    self.report(replace(seen[0], listed=seen[1], entries=seen[2]))
                self._woken.wait(max(TICK, self.pace.rest()))
        except Exception as error:
            self.report(error)

    def _poll(self) -> tuple[Scene, list[Scene] | None, tuple[Entry, ...] | None]:
        current, compared, scenes = self.current, self.compared if self.listing else (), self._scenes
        listing, due = self._listing, set[str]()
        if searched := self.listing and time.monotonic() >= self._next_search:
            self._next_search = time.monotonic() + max(LISTING_TICK, listing.rest)
            due = listing.search(self.named)
            for gone in scenes.keys() - {current, *(listing.sources or ())}:  # a mapped file keeps its disk space
                del scenes[gone]
        if update_list := searched or (self.listing and time.monotonic() >= self._next_update):
            self._next_update = time.monotonic() + 1.9 * TICK  # every other tick
            due |= {at for at in listing.sources or () if at in scenes and (scenes[at].live or scenes[at].embedding)}
        if current != self._siblings_of and current != self.bare:
            is_long = len(Path(current).name) > SHORT_NAME
            self.siblings, self._siblings_of = names_beside(Path(current)) if is_long else (), current
        fresh = self.pace.ready()
        for source in {current, *due, *compared}:
            scene, wanted = scenes.get(source), source == current or source in compared
            if scene is None or (scene.embedding and not wanted):  # free the vectors that are off screen
                scene = Scene(source)
            if source == self.bare and scene.embedding is None:
                scene = open_vectors(scene, self.notice)
            elif source and source != self.bare:
                scene = refresh_run(scene, wanted, fresh)
            before = scenes.get(source)
            if scene.embedding and len(scene.embedding.words) > MANY_WORDS and not (before and before.embedding):
                gc.freeze()
            if before and scene.snapshot is not before.snapshot:
                self.pace.restart()
            scenes[source] = scene
        if update_list:
            self._entries = listing.entries(scenes)
        listed = None if listing.sources is None else [scenes[source] for source in listing.sources]
        return scenes[current], listed, self._entries
