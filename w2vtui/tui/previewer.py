"""The thread that keeps a form's preview up to date."""

import threading
from collections.abc import Callable
from dataclasses import replace

from w2vtui.errors import UserError
from w2vtui.launch.request import READING
from w2vtui.launch.worker import Worker
from w2vtui.sweeps.draft import Draft
from w2vtui.sweeps.preview import Preview, preview


class Previewer(threading.Thread):
    """Works on the draft that was asked for last. Its process keeps the corpus, so a new setting costs no read."""

    def __init__(self, report: Callable[[Draft, Preview], object]) -> None:
        super().__init__(name="w2vtui-previewer", daemon=True)
        self._report, self._changed = report, threading.Condition()
        self._wanted: Draft | None = None
        self._in_hand: Draft | None = None
        self._worker: Worker | None = None
        self._taken = False
        """Whether work on the wanted draft has begun."""
        self._stopped = False

    def ask(self, draft: Draft | None) -> None:
        """Work on another corpus is ended at once, and any other at its next step."""
        with self._changed:
            if draft is not self._wanted:
                self._wanted, self._taken = draft, False
            if self._worker and self._in_hand and not (draft and _reading(draft) == _reading(self._in_hand)):
                self._worker.kill()
                self._worker = None
            self._changed.notify()

    def stop(self) -> None:
        self._stopped = True
        self.ask(None)

    def run(self) -> None:
        worker = None
        while True:
            with self._changed:
                self._in_hand = None
                while not self._stopped and (self._wanted is None or self._taken):
                    self._changed.wait()
                if worker and (self._stopped or worker is not self._worker or worker.process.poll() is not None):
                    worker.close()
                    worker = None
                if self._stopped or self._wanted is None:
                    return
                worker = self._worker = worker or Worker()
                draft = self._in_hand = self._wanted
                self._taken = True
            self._follow(worker, draft)

    def _follow(self, worker: Worker, draft: Draft) -> None:
        shown = Preview()
        try:
            for shown in worker.call(preview, draft):
                if not self._taken:
                    return
                self._report(draft, shown)
        except UserError as error:
            if self._taken:
                self._report(draft, replace(shown, error=str(error), doing=""))


def _reading(draft: Draft) -> object:
    return draft.flags.sources, [draft.flags.options.get(name) for name in READING]
