"""From a table of events to recommendations and their scores."""

import json
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from manual import examples

import w2vtui
from w2vtui.analysis.contexts import observed
from w2vtui.launch.held_out import COPY, read_held_out
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run, read_request
from w2vtui.launch.start import check_resumable
from w2vtui.launch.trainer import run_request
from w2vtui.monitor.callback import Monitor
from w2vtui.runs.reader import Run

pytestmark = pytest.mark.filterwarnings("ignore::w2vtui.Notice")

COLUMNS = {"field": "item", "group_by": "user", "order_by": "time"}
FLAGS = ["--field", "item", "--group-by", "user", "--order-by", "time"]


@pytest.fixture(autouse=True)
def events():
    """Each of 300 users takes four items from one of ten shelves. The rows are shuffled."""
    random = np.random.default_rng(0)
    rows = [
        f"{user},Shelf {user % 10}/0{item},{time}"
        for user in range(300)
        for time, item in enumerate(random.permutation(8)[:4])
    ]
    Path("events.csv").write_text("\n".join(["user,item,time", *random.permutation(rows)]))
    return Counter(row.split(",")[1] for row in rows)


def make(path="run", settings=None, **options):
    return create_run(RunRequest.make(["events.csv"], {"workers": 1} | (settings or {}), **COLUMNS | options), path)


def trained(*args, **options):
    run = make(*args, **options)
    assert run_request(run) == "finished"
    return run


def counts(run):
    wv = w2vtui.load_vectors(run)
    return Counter({item: wv.get_vecattr(item, "count") for item in wv.index_to_key})


def test_the_manuals_examples(cli):
    starts = np.random.default_rng(1).integers((20, 6), size=(300, 2))
    plays = [
        f"{user},album{album}-track{track + day},2024-03-0{day + 1}\n"
        for user, (album, track) in enumerate(starts)
        for day in range(5)
    ]
    Path("plays.csv").write_text("user,track,played\n" + "".join(plays))
    names, printed = {}, []
    for language, code in examples("docs/items.md"):
        if language == "python":
            exec(code, names)
        else:
            printed.append(cli(*shlex.split(code, comments=True)[1:]).stdout)
    assert printed[1].count("album7-") == 3
    model, _, popularity = (float(line.split()[1]) for line in printed[2].splitlines()[1:])
    assert model > 0.9 > 5 * popularity
    assert len(names["offers"]) == 300
    assert counts("plays").total() == 1500 == counts(Path("plays", COPY)).total() + 150


def test_by_default_every_event_is_trained_with_the_settings_for_items(events):
    run = trained(settings={"epochs": 2})
    assert counts(run) == events
    assert read_request(run).chosen == {"min_count": 1, "sample": 0, "window": 8, "negative": 60, "alpha": 0.05}
    assert Run(trained("fixed", preset="gensim")).status.settings.negative == 5


@pytest.mark.parametrize("model", ["sgns", "glove"])
def test_in_a_basket_every_item_is_a_context_of_every_other(model):
    Path("events.csv").write_text("user,item\n" + "".join(f"1,{item}\n" for item in range(101)))
    run = trained(settings={"model": model, "epochs": 1, "vector_size": 8}, order_by=None)
    assert np.array_equal(observed(Run(run).snapshot().embedding).matrix.toarray(), 1 - np.eye(101))
    one, other = w2vtui.predict(run, [[1, 2], [2, 1]])
    assert dict(one) == pytest.approx(dict(other))


def test_held_out_items_stay_out_through_a_stop_and_a_resume(events, cli, monkeypatch):
    whole, run = trained("whole", evaluate=True), make(evaluate=True)
    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "on_epoch_end", lambda monitor, model: monitor.request("stop"))
        assert run_request(run) == "stopped"
    assert "has not finished" in cli("eval", run).stderr
    Path("events.csv").rename("moved.csv")
    check_resumable(run, ["moved.csv"])
    assert run_request(run) == "finished"
    assert np.array_equal(w2vtui.load_vectors(run).vectors, w2vtui.load_vectors(whole).vectors)
    lasts = Counter(group[-1] for group in read_held_out(run).groups)
    assert lasts.total() == 120 and counts(run) + lasts == events
    scores = json.loads(cli("eval", run, "--json").stdout)
    assert scores["hit_rate"]["value"] > 0.95 > 3 * scores["hit_rate_popularity"]["value"]
    assert not (run / COPY).exists()


def test_eval_does_not_score_other_events_than_the_runs(cli):
    run = trained(settings={"epochs": 1})
    Path("events.csv").write_text(Path("events.csv").read_text() + "\n1,new,9")
    assert "events.csv has changed" in cli("eval", run).stderr


def test_an_update_reads_the_columns_of_its_source(cli, monkeypatch):
    monkeypatch.setattr("w2vtui.cli.train.start_and_follow", lambda run, **how: run_request(run))
    trained("old", {"epochs": 1})
    Path("new.csv").write_text("time,item,user\n2,New Item,7\n1,Shelf 1/01,7\n")
    assert cli("train", "new.csv", "--update", "old", "--run", "new").exit_code == 0
    assert counts("new") == counts("old") + Counter(["New Item", "Shelf 1/01"])
    trained("baskets", {"epochs": 1}, order_by=None)
    assert "trained on baskets" in cli("train", "new.csv", "--update", "baskets", "--order-by", "time").stderr


def test_each_line_of_histories_gets_its_answer(cli):
    run = trained()
    lines = '["Shelf 3/01", "Shelf 3/02"]\r\n\r\n242 unknown\r\n'
    result = cli("predict", run, "--histories", "-", "--top", 6, input=lines)
    known, empty, unknown = map(json.loads, result.stdout.splitlines())
    assert sorted(each["item"] for each in known) == [f"Shelf 3/0{item}" for item in (0, 3, 4, 5, 6, 7)]
    assert empty == unknown and "does not know 2 of the items" in result.stderr
    assert cli("predict", run, "Shelf 3/01", "Shelf 3/02").stdout.startswith(f"{known[0]['item']}  0.")
    assert "line 2: expected one history" in cli("predict", run, "--histories", "-", input="a\n[1, [2]]").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([*FLAGS, "--phrases"], "--phrases joins words"),
        ([*FLAGS, "--tokens", "words"], "Leave out --tokens"),
        (FLAGS[2:], "--field"),
        ([*FLAGS[:2], *FLAGS[4:]], "--group-by"),
    ],
)
def test_flags_that_do_not_go_together(cli, flags, message):
    assert message in cli("train", "events.csv", *flags).stderr


def test_a_dry_run_reports_the_choice_and_the_held_out_items(cli):
    report = cli("train", "events.csv", *FLAGS, "--eval", "--dry-run").stdout
    assert "last items of 120 groups" in report and "--negative 60" in report and "1,080 in 300" in report
