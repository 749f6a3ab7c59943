"""What the Runs screen lists, kept up to date at little cost. Only the watcher's thread uses it."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from w2vtui.errors import UserError
from w2vtui.runs.folder import EVENTS, MANIFEST, is_run
from w2vtui.runs.home import known_folders, list_runs
from w2vtui.sweeps.entries import Entry, run_entry
from w2vtui.tui.scene import Scene

if TYPE_CHECKING:
    from w2vtui.sweeps.summary import Summary

SHARE_OF_A_CORE = 0.01
"""Searches are spaced so that they take no more than this."""


class Listing:
    def __init__(self) -> None:
        self.sources: list[str] | None = None
        """The runs, trials included, once there has been a search."""
        self.rest = 0.0
        """Seconds to leave before the next search."""
        self._stamps: dict[str, object] = {}
        self._runs: dict[str, tuple[object, Entry]] = {}
        self._summaries: dict[str, Summary] = {}
        self._sweeps: dict[str, Entry] = {}
        self._stale: set[str] = set()

    def search(self, named: Iterable[str]) -> set[str]:
        """Look for runs and sweeps. Returns the runs that may have changed since the last search."""
        began = time.thread_time()
        sweeps, runs = [], [*filter(is_run, named), *map(str, list_runs())]
        if any(known_folders()) or runs:
            from w2vtui.sweeps.summary import list_sweeps  # it loads SciPy

            sweeps = [str(path) for path in list_sweeps(map(Path, named))]
        runs += [str(path.parent) for sweep in sweeps for path in Path(sweep).glob(f"[!.]*/{MANIFEST}")]
        self.sources = list(dict.fromkeys(runs))
        before = self._stamps
        self._stamps = {source: _stamp(source, EVENTS, MANIFEST) for source in self.sources}
        self._stamps |= {source: _stamp(source, "results") for source in sweeps}
        self.rest = (time.thread_time() - began) / SHARE_OF_A_CORE if before else 0
        changed = {source for source, stamp in self._stamps.items() if stamp != before.get(source)}
        self._refresh_sweeps(sweeps, changed)
        return changed.difference(sweeps)

    def _refresh_sweeps(self, sweeps: list[str], changed: set[str]) -> None:
        self._sweeps = {source: entry for source, entry in self._sweeps.items() if source in sweeps}
        earlier, self._summaries = self._summaries, {}
        for source in sweeps:
            from w2vtui.sweeps.summary import Summary

            summary = earlier.get(source) or Summary(Path(source))
            try:
                if source in changed or source not in earlier or summary.running:
                    summary.refresh()
                    self._stale.add(source)
                self._summaries[source] = summary
            except (UserError, OSError) as error:
                self._sweeps[source] = Entry(source, "unreadable", note=str(error))

    def entries(self, scenes: Mapping[str, Scene]) -> tuple[Entry, ...]:
        """The rows, with the trials inside their sweeps' rows. One that has not changed is the same object."""
        earlier, self._runs = self._runs, {}
        for source in self.sources or ():
            scene = scenes[source]
            if (known := earlier.pop(source, None)) is None or known[0] is not (scene.status or scene.problem):
                known = scene.status or scene.problem, run_entry(source, scene.status, scene.problem)
                self._stale.add(str(Path(source).parent))
            self._runs[source] = known
        self._stale.update(str(Path(gone).parent) for gone in earlier)
        runs = {source: entry for source, (_, entry) in self._runs.items()}
        for source in self._stale & self._summaries.keys():
            self._sweeps[source] = self._summaries[source].entry(runs)
        self._stale.clear()
        trials = {trial.source for sweep in self._sweeps.values() for trial in sweep.trials or ()}
        return (*(entry for source, entry in runs.items() if source not in trials), *self._sweeps.values())


def _stamp(source: str, *names: str) -> list[tuple[int, int]]:
    """A value that changes with the folder's list of files, and with these files in it."""
    stamps = []
    for name in ("", *names):
        with suppress(OSError):
            found = os.stat(f"{source}/{name}")  # noqa: PTH116 (several times quicker than pathlib)
            stamps.append((found.st_mtime_ns, found.st_size))
    return stamps
