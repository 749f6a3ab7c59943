"""The Trace screen, driven by keys."""

import re
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from support import settings_for

from w2vtui.runs.events import Point
from w2vtui.runs.snapshots import SnapshotWriter
from w2vtui.runs.updates import UpdateLog
from w2vtui.vectors.tables import Tables
from w2vtui_kernels.records import RECORD

FLAT = settings_for(model="softmax", method="pairs", vector_size=2, window=2, weighting="flat", alpha=0.1, epochs=5)
GLOVE = settings_for(
    model="glove", vector_size=8, window=3, epochs=5, weighting="harmonic", x_max=10, power=0.75, alpha=0.05
)


def loss(ui):
    return float(re.search(r"= ([\d.]+)$", ui.panel("example"))[1])


@pytest.fixture
def models(make_embedding):
    plain, rows = make_embedding(), np.random.default_rng(1).normal(0, 0.3, (64, 16)).astype(np.float32)
    like = {
        "path_starts": np.arange(41) * 2,
        "path_nodes": np.array([[0, 1 + word % 8] for word in range(40)], np.int32).ravel(),
        "path_codes": np.array([[word % 2, word // 2 % 2] for word in range(40)], np.uint8).ravel(),
    }

    def variant(tables, model, **settings):
        return replace(plain, tables=Tables(**tables), settings=settings_for(model, **plain.settings.given | settings))

    return {
        "sgns": plain,
        "softmax": make_embedding(FLAT),
        "glove": make_embedding(GLOVE, tables={"centre_bias": rows[:40, 0], "context_bias": rows[:40, 1]}),
        "cbow-hs": variant({"centre": plain.vectors, "nodes": rows, **like}, model="cbow", sg=0, hs=1, negative=0),
        "fasttext": variant(
            {**plain.tables, "whole_words": plain.vectors, "ngrams": rows},
            model="fasttext",
            min_n=3,
            max_n=4,
            bucket=64,
        ),
    }


@pytest.mark.parametrize("model", ["sgns", "softmax", "glove", "cbow-hs", "fasttext"])
async def test_a_gradient_on_screen(drive, make_run, models, model, size, screenshot):
    async with drive(make_run(embedding=models[model]), size=size, start="trace") as ui:
        await ui.press("f", "]", "g")
        assert ui.text == screenshot


async def test_show_apply_run_and_undo(drive, make_run):
    run = make_run()
    files = {path: path.read_bytes() for path in run.rglob("*.arrays")}
    async with drive(run, start="trace") as ui:
        await ui.press("/", *"acid citric", "enter")
        first = loss(ui)
        assert "acid predicts citric" in ui.text and "pull" not in ui.text
        await ui.press("g")
        promised = float(re.search(r"→ ([\d.]+) ▼", ui.panel("step"))[1])
        assert loss(ui) == first and "pull" in ui.panel("terms") and "push" in ui.panel("terms")
        await ui.press("g")
        assert loss(ui) == promised < first and "1 step" in ui.text
        await ui.press("F", "f")
        assert "111 steps" in ui.text and loss(ui) < promised
        await ui.press("u", "u")
        assert loss(ui) == promised
        await ui.press("u", "u")
        await ui.until("No step has been taken")
        assert loss(ui) == first
        await ui.press("g", "+")
        assert "rate 0.05" in ui.text and float(re.search(r"→ ([\d.]+) ▼", ui.panel("step"))[1]) < promised
    assert files == {path: path.read_bytes() for path in run.rglob("*.arrays")}


async def test_mistakes_are_named_and_change_nothing(drive, make_run):
    async with drive(make_run(), start="trace") as ui:
        before = ui.panel("example")
        for keys, answer in [("/acid citrik", "citric"), ("/acid", "a context word"), ("rfast", "above zero")]:
            await ui.press(*keys, "enter")
            await ui.until(lambda answer=answer: ui.app.footer_message and answer in ui.app.footer_message.plain)
            assert ui.panel("example") == before
        await ui.press("]")
        assert ui.panel("example") != before
        await ui.press("[")
        assert ui.panel("example") == before


@pytest.mark.parametrize("model", ["sgns", "softmax", "glove"])
async def test_a_rate_that_diverges_breaks_no_panel(drive, make_run, models, model):
    async with drive(make_run(embedding=models[model]), size=(160, 48), start="trace") as ui:
        before = loss(ui)
        await ui.press(*"r1e200", "enter", "F", "g")
        assert "100 steps" in ui.text and "▲" in ui.panel("step")
        await ui.press("0")
        assert loss(ui) == before


async def test_the_copy_follows_a_live_run_until_it_is_stepped(drive, make_run, make_embedding):
    run = make_run(state="training")

    async def publish(blur):
        before = ui.app.scene.embedding
        SnapshotWriter(run).publish(make_embedding(blur=blur), Point(0.6, 3, 2.0, 0.01, 1, 1, words=6e6))
        await ui.until(lambda: ui.app.scene.embedding is not before)
        return loss(ui)

    async with drive(run, start="trace") as ui:
        first = loss(ui)
        assert await publish(1) != first
        await ui.press("g", "g")
        stepped = loss(ui)
        assert await publish(0) == stepped and "press 0 to follow the run" in ui.text
        await ui.press("0")
        assert loss(ui) == first


async def test_recorded_updates_are_browsed(drive, make_run, size, screenshot):
    run = make_run(traced=["acid", "moon"])
    log = UpdateLog(run, [0, 1], 0)
    for number in range(60):
        record, score = np.zeros(1, RECORD), number / 20 - 1
        record["centre"], record["context"], record["rate"], record["terms"] = number % 3 == 0, 4 + number % 7, 0.02, 2
        record["outputs"][0, :2], record["scores"][0, :2] = (4 + number % 7, 15), (score, -score)
        record["targets"][0, 0], record["loss"] = 1, 2 * np.logaddexp(0, -score)
        record["centre_gradient"], record["context_gradient"] = 2 / (1 + number / 9), 0.3 + number % 5 / 20
        log.take(deque([record]), number * 1e5)
    log.save()
    async with drive(run, size=size, start="trace") as ui:
        await ui.press("m")
        assert "40 of 40 for acid" in ui.text
        await ui.press("up", "up", "[", "g")
        assert "37 of 40 for acid" in ui.text
        assert ui.text == screenshot
        await ui.press(*"/king", "enter")
        await ui.until("Those of acid, moon were")
        await ui.press("/", "m", "tab", "enter")
        await ui.until("20 of 20 for moon")
        await ui.press("m")
        assert "g shows the gradient" in ui.text


async def test_without_recording_it_says_how_to_record(drive, make_run):
    async with drive(make_run(), start="trace") as ui:
        await ui.press("m", "down", "]", "/", "tab", "escape")
        assert ui.text.count("train with --trace WORD") == 1
