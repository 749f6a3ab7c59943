"""Tables with a row an event."""

import json
import tracemalloc
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui import InputError, Notice, read_corpus
from w2vtui.corpus.tables import events
from w2vtui.corpus.tables.times import Times

COLUMNS = {"field": "item", "group_by": "user", "order_by": "time"}
ROWS = [
    ("007", "Red Wine", 10),
    ("7", "042", 9),
    ("007", "9007199254740993", 9),
    ("7", "42", 100),
    ("007", "red wine", 10),
    ("7", "042", 20),
]
GROUPS = [["042", "042", "42"], ["9007199254740993", "Red Wine", "red wine"]]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "time"])


def write(rows, name="events.csv"):
    pd.DataFrame(rows, columns=["user", "item", "time"], dtype=object).to_csv(name, index=False)
    return name


def order(*times):
    return [int(item) for item in next(iter(read_corpus(write([("u", *row) for row in enumerate(times)]), **COLUMNS)))]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("e.csv.gz", lambda name: FRAME.to_csv(name, sep=";")),
        ("e.tsv", lambda name: FRAME.to_csv(name, sep="\t", index=False)),
        ("e.jsonl", lambda name: FRAME.to_json(name, orient="records", lines=True)),
        ("e.json", FRAME.to_json),
        ("e.parquet", FRAME.to_parquet),
    ],
)
def test_ids_stay_as_they_are_in_every_format(name, save):
    save(name)
    corpus = read_corpus(name, tokens="words", **COLUMNS)
    assert (sorted(corpus), corpus.mode) == (GROUPS, "sequences")
    with pytest.raises(InputError, match=r"no field 'when'\. Its fields are: .*user, item, time"):
        read_corpus(name, **COLUMNS | {"order_by": "when"})


def test_frames_are_tables_too():
    assert sorted(read_corpus(FRAME, **COLUMNS)) == sorted(read_corpus(pa.table(FRAME), **COLUMNS)) == GROUPS


def test_typed_columns_lose_no_digit():
    times = pd.to_datetime([1_700_000_000_000_000_002, 1_700_000_000_000_000_001])
    frame = pd.DataFrame({"user": [1, 1], "item": [2**62 + 1, 2**62], "time": times})
    frame.to_parquet("e.parquet")
    for source in (frame, "e.parquet"):
        assert list(read_corpus(source, **COLUMNS)) == [[str(2**62), str(2**62 + 1)]]


def test_groups_and_ties_go_on_across_files():
    assert sorted(read_corpus([write(ROWS[:3], "b.csv"), write(ROWS[3:], "a.csv")], **COLUMNS)) == GROUPS


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from("abcde"), st.integers(-3, 3)), min_size=1), st.data())
def test_sorting_in_batches_is_a_stable_sort(rows, data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(events, "ROWS_AT_ONCE", data.draw(st.integers(1, 20)))
        found = read_corpus(write(rows), **COLUMNS)
    by_time, users = sorted(rows, key=lambda row: row[2]), {row[0] for row in rows}
    assert sorted(found) == sorted([item for whose, item, _ in by_time if whose == user] for user in users)


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from("abcde")), min_size=1), st.data())
def test_the_order_of_the_rows_changes_nothing(pairs, data):
    rows = [(*pair, time) for time, pair in enumerate(pairs)]
    shuffled = data.draw(st.permutations(rows))
    for how in (COLUMNS, COLUMNS | {"order_by": None}):
        corpus = read_corpus(write(rows), **how)
        assert corpus.fingerprint == read_corpus(write(shuffled), **how).fingerprint
    baskets = [sorted({item for whose, item in pairs if whose == user}) for user in dict(pairs)]
    assert (sorted(map(sorted, corpus)), corpus.mode) == (sorted(baskets), "baskets")


def test_memory_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr(events, "ROWS_AT_ONCE", 1000)

    def peak(count):
        tracemalloc.start()
        rows = (("", [str(row % 50), str(row // 4), str(row)]) for row in range(count))
        assert sum(map(len, events.grouped(rows, list(COLUMNS.values())))) == count
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(12_000)[0] < 2 * peak(3000)[0]


@pytest.mark.parametrize(
    "times",
    [
        ["-1.5", "-1", "-.5", "2", "2.25", "1e1", "9007199254740992", "9007199254740993"],
        ["2023-12", "2023-12-31", "2023/12/31 9:05", "2023-12-31T10:00:00.000000001", "2023-12-31 10:00:00,5"],
        ["2024-03-01T01:00:00+09:00", "2024-02-29 17:00:00 UTC", "2024-02-29T17:30Z", "2024-02-29 12:45:00-0500"],
        ["02/01/2024", "13/01/2024", "2024-01-20", "01.02.2024"],
        ["1/2/24 12:10 AM", "1/2/24 11:00 AM", "1/2/24 12:05 PM", "1/2/24 1:00 PM", "1/13/24", "2/1/24"],
        ["30-Dec-23", "Jan 5, 2024", "6 January 2024", "February 1, 2024 08:00"],
        ["01/01/2024", "02/02/2024"],
    ],
)
def test_times_sort_by_what_they_mean(times):
    assert order(*reversed(times)) == list(reversed(range(len(times))))


@given(st.lists(st.tuples(st.integers(0, 10**5), st.integers(-48, 56)), min_size=1, max_size=8))
def test_time_zones_are_honoured(moments):
    start = datetime(2024, 2, 28, tzinfo=UTC)
    times = [(start + timedelta(seconds=at)).astimezone(timezone(timedelta(minutes=15 * zone))) for at, zone in moments]
    assert order(*map(datetime.isoformat, times)) == sorted(range(len(times)), key=times.__getitem__)


STAMPS = st.builds(datetime.isoformat, st.datetimes(datetime(1900, 1, 1)), st.sampled_from("T "))


@given(
    st.lists(st.integers(0, 2**63 - 1).map(str) | st.just("٤٢"), min_size=1)
    | st.sampled_from(["", "Z", " UTC", "+00", "+00:00", "+01:00"]).flatmap(
        lambda zone: st.lists(STAMPS.map(lambda stamp: stamp + zone), min_size=1, max_size=5)
    )
)
def test_times_read_together_are_those_read_one_by_one(texts):
    alone, columns = Times(), Times().read_all(texts, ["here"] * len(texts))
    together = zip(*(np.broadcast_to(column, len(texts)).tolist() for column in columns), strict=True)
    assert list(together) == [alone.read(text, "here") for text in texts]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["03/03/2024", "01/02/2024"], "line 3: '01/02/2024' may be 02 January 2024 or 01 February 2024"),
        (["13/01/24", "14/01/24"], "line 2: '13/01/24' may be 24 January 2013 or 13 January 2024"),
        (["13/01/2024", "01/14/2024"], "line 3: .* another order"),
        (["2024-01-01", "17"], r"line 3: '17' is a number, but '2024-01-01' \(events.csv, line 2\) is a date"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "line 3: .* no time zone, but"),
        (["2024-01-01 10:00:00Z", "2024-01-01 11:00:00"], "line 3: .* no time zone, but"),
        (["2024-01-01 10:00:00", "2024-02-30 10:00:00"], "line 3: cannot read"),
        (["2024-01-01 10:00:00", "2024-01-01 10:00:00\n2024-01-01 11:00:00"], "line 3: cannot read"),
        (["1", "9" * 19], "line 3: .* too large"),
        (["2024-01-01 10:00 EST"], "line 2: cannot read"),
        (["2024-02-30"], "cannot read"),
        (["1234,5"], "cannot read"),
        (["1e30"], "too large"),
    ],
)
def test_doubtful_times_are_refused(times, message):
    with pytest.raises(InputError, match=message):
        order(*times)


@pytest.mark.parametrize("rows_at_once", [1, 4, 1000])
def test_rows_with_an_empty_cell_are_left_out_and_counted(rows_at_once, monkeypatch):
    monkeypatch.setattr(events, "ROWS_AT_ONCE", rows_at_once)
    rows = [*ROWS, ("", "a", 1), ("7", " ", 1), ("7", "a", ""), ("7", "a", "NaT")]
    with pytest.warns(Notice, match="empty in 4 of the rows.*line 8"):
        assert sorted(read_corpus(write(rows), **COLUMNS)) == GROUPS
    with pytest.warns(Notice, match="empty in 1 of the rows.*position 0"):
        corpus = read_corpus(FRAME.assign(time=pd.to_datetime([None, 9, 9, 30, 10, 20])), **COLUMNS)
    assert sorted(corpus) == [GROUPS[0], ["9007199254740993", "red wine"]]
    with pytest.warns(Notice, match="line 2: 'NULL' is taken for an id"):
        assert list(read_corpus(write([("NULL", "a", 1)]), **COLUMNS)) == [["a"]]


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"group_by": None}, "--group-by"),
        ({"field": None}, "--field"),
        ({"group_by": "item"}, "different columns"),
        ({}, "line 1: an event has one item.*not a list"),
    ],
)
def test_mistakes_are_named(how, message):
    Path("e.jsonl").write_text(json.dumps({"user": 1, "item": [1, 2], "time": 3}))
    with pytest.raises(InputError, match=message):
        read_corpus("e.jsonl", **COLUMNS | how)


def test_a_table_with_no_rows_is_refused():
    with pytest.raises(InputError, match="no events"):
        read_corpus(write([]), **COLUMNS)
