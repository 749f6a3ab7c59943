import json
import math
import re

import pytest
from msgspec.structs import replace
from support import settings_for

from w2vtui.analysis.health import Alert
from w2vtui.runs import control, events, folder
from w2vtui.runs.snapshots import SnapshotWriter

EVENTFUL = [
    events.Mark("checkpoint", words=1e6),
    events.Mark("pause", words=2e6),
    events.Mark("rate", 0.5, words=4e6),
    *(
        events.Measure({"validation": 2.6 + 1 / n, "wordsim353": 0.7 - 0.4 / n, "analogies": n / 20}, words=n * 1e6)
        for n in range(1, 6)
    ),
]


async def test_a_live_run(drive, make_run, size, screenshot):
    async with drive(make_run(state="training", extra=EVENTFUL), size=size) as ui:
        assert ui.text == screenshot


@pytest.mark.parametrize("state", ["starting", "reading", "counting", "compiling", "paused", "saving", "stopped"])
async def test_every_phase_is_named(drive, make_run, state):
    async with drive(make_run(state=state)) as ui:
        assert state in ui.text.splitlines()[0]


async def test_a_trainer_that_waits_for_room_says_so(drive, make_run):
    heartbeat = make_run(state="training") / folder.HEARTBEAT
    unwritten = [events.Phase("saving"), events.Health([Alert("disk", "Could not save vectors.kv.", "Make room.")])]
    news = {"detail": events.WAITING_FOR_ROOM, "unwritten": events.plain(unwritten)}
    heartbeat.write_text(json.dumps(json.loads(heartbeat.read_text()) | news))
    async with drive(heartbeat.parent) as ui:
        assert "waiting for room" in ui.text.splitlines()[0] and "Could not save vectors.kv" in ui.text
        assert "training will take" not in ui.text


async def test_a_failed_run_shows_its_error_and_where_the_loss_broke(drive, make_run):
    async with drive(make_run(state="failed", extra=[events.Point(0.55, 3, math.nan, words=5.5e6)])) as ui:
        assert "✗ failed" in ui.text and "Lower the learning rate" in ui.text and "✗ not finite" in ui.text


async def test_a_dead_trainer_shows_as_lost_and_can_be_resumed(drive, make_run, monkeypatch):
    resumed, path = [], make_run(state="training")
    (path / "job.json").touch()
    monkeypatch.setattr("w2vtui.launch.start.resume_run", resumed.append)
    async with drive(path) as ui:
        make_run.kill()
        await ui.until("The trainer is gone")
        assert "lost" in ui.text.splitlines()[0] and "p pause" not in ui.text
        await ui.press("p", "y")
        await ui.until(lambda: resumed == [path])


async def test_a_scripts_run_is_resumed_by_its_script(drive, make_run):
    async with drive(make_run(state="stopped")) as ui:
        assert "resume=True" in ui.text and "w2vtui resume" not in ui.text and "p resume" not in ui.text


async def test_an_alert_comes_with_its_cure(drive, make_run):
    path = make_run(state="training")
    async with drive(path) as ui:
        make_run.report(path, events.Health([Alert("plateau", "The loss has stopped falling.", "Stop now.")]))
        await ui.until("The loss has stopped falling. Stop now.")
        await ui.press("3")
        assert "1 alert" in ui.text


async def test_full_softmax_is_drawn_between_its_two_lines(drive, make_run, make_embedding):
    embedding = make_embedding(settings_for(model="softmax", vector_size=16, window=5, epochs=5))
    path = make_run(embedding=embedding, references={"entropy floor": 1.5, "frequency only": 4.5})
    async with drive(path) as ui:
        lines = ui.panel("loss").splitlines()
        assert "frequency only 4.50" in lines[0] and "entropy floor 1.50" in lines[-3]
        assert f"perplexity {math.exp(ui.app.scene.status.loss):.1f}" in ui.text


async def test_the_time_is_estimated_before_the_first_loss(drive, make_run):
    settings = settings_for(model="softmax", vector_size=16, epochs=5)
    path = make_run(state="compiling", extra=[events.Start("numba", settings, 40, 1000, 1.0, estimate=95)])
    async with drive(path) as ui:
        assert "about 1:35" in ui.panel("loss")


@pytest.mark.parametrize(
    ("state", "keys", "action", "value", "answer"),
    [
        ("training", ["p"], "pause", None, "Paused"),
        ("paused", ["p"], "continue", None, "Training again"),
        ("training", ["c"], "checkpoint", None, "checkpoint is written"),
        ("training", ["r", *"0.5", "enter"], "rate", 0.5, "0.5 times"),
        ("training", ["s", "n", "s", "enter", "s", "y"], "stop", None, "Stopping"),
    ],
)
async def test_a_key_sends_one_command_and_reports_the_answer(drive, make_run, state, keys, action, value, answer):
    path, received = make_run(state=state), []
    async with drive(path) as ui:
        await ui.press(*keys)
        await ui.until(lambda: received.extend(control.receive(path)) or received)
        assert [(command.action, command.value) for command in received] == [(action, value)]
        make_run.report(path, events.Mark(action, value, received[0].id, words=5.4e6))
        await ui.until(answer)
        await ui.until(lambda: action in ui.panel("loss"))


@pytest.mark.parametrize("typed", ["fast", "0", "nan"])
async def test_a_bad_rate_is_refused(drive, make_run, typed):
    path = make_run(state="training")
    async with drive(path) as ui:
        await ui.press("r", *typed, "enter")
        await ui.until("The rate factor must be")
        assert not control.receive(path)


async def test_smoothing_and_the_log_scale_change_the_curve(drive, make_run):
    async with drive(make_run()) as ui:
        seen = {ui.panel("loss")}
        for key in "+l":
            await ui.press(key)
            seen.add(ui.panel("loss"))
        assert len(seen) == 3 and "smoothed 0.9, log scale" in ui.text


async def test_pinned_words_follow_new_vectors(drive, make_run, make_embedding):
    path, later = make_run(state="training"), make_embedding()
    later.vectors[later.index["rocket"]] = later.vectors[later.index["plato"]]
    async with drive(path) as ui:
        await ui.press("/", *"Plato", "enter")
        assert ui.panel("near").startswith("Plato")
        SnapshotWriter(path).publish(later, replace(events.Point(), progress=0.6))
        await ui.until(lambda: "+ rocket" in ui.panel("near").splitlines()[1])
        await ui.press("x", "P", "tab", "enter")
        assert "Plato" not in ui.panel("near")


async def test_item_scores_are_drawn_over_their_baselines(drive, make_run):
    levels = {"hit_rate_popularity": 0.023, "hit_rate_cooccurrence": 0.111}
    levels |= {"ndcg_popularity": 0.012, "ndcg_cooccurrence": 0.061}
    measures = [events.Measure({"hit_rate": n / 40, "ndcg": n / 80} | levels, words=n * 1e6) for n in range(1, 6)]
    async with drive(make_run(state="training", extra=measures), size=(160, 48)) as ui:
        assert "hit rate at 10" in ui.text and "0.125" in ui.text and "scores" not in ui.text
        assert "popularity 0.023" in ui.panel("hit_rate") and "co-occurrence 0.061" in ui.panel("ndcg")
    async with drive(make_run("small", state="training", extra=measures), size=(80, 24)) as ui:
        assert "hit rate 0.125" in ui.text and "co-occurrence 0.111   popularity 0.023" in ui.text


async def test_values_are_read_off_the_loss(drive, make_run):
    async with drive(make_run()) as ui:
        losses = ui.app.scene.curves["loss"].values
        await ui.press("-", "left")
        assert "epoch 5 " in ui.panel("loss") and f"● {losses[-1]:.4g}" in ui.panel("loss")
        await ui.press(*["shift+left"] * 6)
        assert "epoch 0.05" in ui.panel("loss") and f"● {losses[0]:.4g}" in ui.panel("loss")
        await ui.press("escape")
        assert "●" not in ui.panel("loss")


async def test_a_young_run_and_a_steep_start_fill_the_plot(drive, make_run):
    path, settings = make_run(state="compiling"), settings_for(model="sgns", vector_size=16, window=5, epochs=5)
    points = [events.Point(n / 1000, 1, 2 + 1 / n + 20 * (n == 1), words=n * 1e4) for n in range(1, 60)]
    make_run.report(path, events.Start("numba", settings, 40, 2_000_000, 0.62), events.Phase("training"), *points)
    async with drive(path) as ui:
        rows = [re.split("[┤│]", line)[1].rstrip() for line in ui.panel("loss").splitlines()[:-2]]
        assert max(map(len, rows)) > 0.7 * ui.app.page.current.inside.width
        assert "starts at 23.00" in ui.text and "10┤" not in ui.text.replace(" ", "")


async def test_pins_are_there_on_coming_back(drive, make_run):
    first, second = make_run("first"), make_run("second")
    async with drive(first) as ui:
        await ui.press("/", *"comet", "enter", "x", *"acid", "enter")
        pinned = ui.app.scene.pinned()
    async with drive(first) as ui:
        assert ui.app.scene.pinned() == pinned and pinned[0] == "comet" and "acid" not in pinned
    async with drive(second) as ui:
        assert "comet" not in ui.app.scene.pinned()
