"""Driving the dashboard over run folders that are written by hand, so that every machine draws the same screens.

async with drive(make_run(), size=(160, 48)) as ui:
    await ui.press("2", "/", *"acid", "enter")
    assert "citric" in ui.text
    assert ui.text == screenshot  # stored as text; renew with --snapshot-update
"""

import asyncio
import math
import os
import socket
import time
from contextlib import ExitStack, asynccontextmanager

import msgspec
import numpy as np
import pytest
from support import settings_for
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode
from textual.events import Key
from textual.keys import _character_to_key

from w2vtui.runs import events, folder
from w2vtui.runs.home import new_run
from w2vtui.runs.liveness import Heartbeat
from w2vtui.runs.snapshots import Snapshot, SnapshotWriter
from w2vtui.tui.app import Dashboard
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

TOPICS = (
    "acid acetic citric sulfuric nitric amino alkali solvent ester chloride",
    "moon lunar orbit apollo crater earth eclipse comet planet rocket",
    "philosophy ethics logic plato kant reason virtue hegel idealism stoic",
    "king queen man woman prince princess throne crown duke royal",
)
SGNS = settings_for(
    model="sgns", sg=1, hs=0, negative=5, vector_size=16, window=5, epochs=5, alpha=0.025, min_alpha=0.0001,
    min_count=5, sample=0.001, ns_exponent=0.75, shrink_windows=True, seed=1, workers=2,
)  # fmt: skip


@pytest.fixture
def make_embedding():
    """Four topics of ten words, with both tables, counts and text. `blur` stands for less training."""

    def make(settings=SGNS, *, seed=0, blur=0.0, words=None, tables=None):
        rng, size = np.random.default_rng(seed), settings.vector_size
        words = words or [word for rank in zip(*map(str.split, TOPICS), strict=True) for word in rank]
        topic = np.arange(len(words)) % 4
        centres = rng.normal(size=(4, size))[topic]
        vectors, context, noise = (rng.normal(size=centres.shape) for _ in range(3))
        vectors = (0.3 * (centres + 0.7 * vectors + blur * noise)).astype(np.float32)
        context = (0.3 * (centres + 0.7 * context)).astype(np.float32)
        chances = 1 / (np.arange(len(words)) + 4)
        groups = [np.flatnonzero(topic == number % min(4, len(words))) for number in range(400)]
        text = np.concatenate([[*rng.choice(g, 8, p=chances[g] / chances[g].sum()), -1] for g in groups])
        counts = (20_000 * chances).astype(np.int64)
        tables = {"centre": vectors, "context": context} | (tables or {})
        return Embedding(words, vectors, counts, settings, Tables(**tables), text.astype(np.int32), "words")

    return make


@pytest.fixture
def make_run(make_embedding, monkeypatch):
    """A run in any state. A live one has a trainer's lock until `make_run.kill()`; `extra` events come last."""
    monkeypatch.setattr(Snapshot, "age", 1.0)
    locks = ExitStack()

    def make(name="news", state="finished", *, embedding=None, settings=SGNS, extra=(), floor=2.2, **start):
        path = new_run(name).resolve()
        (path / folder.MANIFEST).write_bytes(msgspec.json.encode(folder.Manifest(folder.FORMAT, 1.7e9)))
        written = [events.Phase("starting"), events.Source("news.txt", "words")]
        if state not in ("starting", "reading", "counting", "compiling"):
            settings = embedding.settings if embedding else settings
            words = len(embedding.words) if embedding else 40
            written.append(events.Start("numba", settings, words, 2_000_000, 0.62, time=0, **start))
            steps = range(1, 101 if state == "finished" else 55)
            points = [_point(step, floor) for step in steps]
            written += points
            written += [events.Measure({"churn": 6 / (s + 4)}, words=s * 1e5, seconds=s / 2) for s in steps[9::10]]
            snapshots = SnapshotWriter(path)
            for point in points[4::20] if embedding is None else ():
                snapshots.add_frame(make_embedding(settings, blur=0.15 / point.progress).vectors, point)
            snapshots.publish(embedding or make_embedding(settings), points[-1])
        written += extra
        if state in ("finished", "stopped", "failed"):
            error = "Training diverged. Lower the learning rate (alpha)." if state == "failed" else ""
            written.append(events.End(state, error))
        elif state != "lost":
            written.append(events.Phase(state))
            locks.enter_context((path / folder.LOCK).open("wb"))
            beat = Heartbeat(socket.gethostname(), os.getpid(), time.time(), 210_000_000)
            (path / folder.HEARTBEAT).write_bytes(msgspec.json.encode(beat))
        report(path, *written)
        return path

    def report(path, *written):
        writer = events.EventWriter(path / folder.EVENTS)
        for event in written:
            writer.write(event)
        writer.close()

    make.kill, make.report = locks.close, report
    with locks, monkeypatch.context() as zone:
        zone.setenv("TZ", "UTC")
        time.tzset()
        yield make
    time.tzset()


def _point(step, floor):
    loss = round(floor + 1.9 * math.exp(-step / 14) + 0.03 * math.sin(step * step), 4)
    rate, speed = 0.025 * (1 - step / 101), 200_000 + 9000 * (step * 7 % 5)
    place = {"words": step * 1e5, "seconds": step / 2, "time": step}
    return events.Point(step / 100, min(step // 20 + 1, 5), loss, rate, speed, 210_000_000, **place)


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "".join(strip.text.rstrip() + "\n" for strip in self.strips)

    def panel(self, id):
        """All of a panel's lines, also those scrolled out of sight."""
        return self.app.page.query_one(f"#{id}").text

    async def press(self, *keys):
        """Several times quicker than Pilot.press, which waits for an idle processor after each key."""
        for key in keys:
            self.app.post_message(Key(_character_to_key(key), key) if len(key) == 1 else Key(key, None))
            taken = asyncio.Event()
            self.app.call_later(taken.set)
            await asyncio.wait_for(taken.wait(), 60)
        await self.settle()

    async def settle(self):
        """Wait until nothing is being built and the screen no longer changes."""
        before = None
        while True:
            assert self.app.return_code is None, "the app has ended"
            await self.pilot.pause(0.01)
            now = None if self.app.page.building else self.text
            if now and now == before:
                return
            before = now

    async def until(self, wanted):
        """Wait for a text to be on screen, or for a function to give something true."""
        deadline = time.monotonic() + 60
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert time.monotonic() < deadline, f"{wanted} never came:\n{self.text}"
            await asyncio.sleep(0.02)
        await self.settle()


@pytest.fixture
def drive(monkeypatch):
    """Open runs, or one vector file, and wait for the first scene. A panel that breaks fails the test."""

    monkeypatch.setenv("COLORTERM", "truecolor")
    for name in ("NO_COLOR", "COLORFGBG", "W2VTUI_THEME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("w2vtui.tui.pace.LONGEST_WAIT", 0)
    monkeypatch.setattr("w2vtui.tui.watcher.TICK", 0.05)
    monkeypatch.setattr("w2vtui.tui.watcher.LISTING_TICK", 0.2)

    @asynccontextmanager
    async def drive(*sources, size=(80, 24), start="train", wait=True):
        bare = bool(sources) and not folder.is_run(sources[0])
        app = Dashboard([str(source) for source in sources], bare=bare, start=start)
        async with app.run_test(size=size) as pilot:
            ui = Driver(app, pilot)
            if wait:
                await ui.until(
                    lambda: app.scene.listed is not None if start == "runs" else app.scene.embedding or app.scene.status
                )
            yield ui
        if app.faults:
            raise app.faults[0]

    return drive


class ScreenText(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


@pytest.fixture
def screenshot(snapshot):
    return snapshot.use_extension(ScreenText)


@pytest.fixture(params=[(80, 24), (160, 48)], ids=["80x24", "160x48"])
def size(request):
    return request.param
