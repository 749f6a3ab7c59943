import gzip
import json
import os
import tracemalloc
import warnings
from itertools import chain, repeat
from pathlib import Path

import pytest

from w2vtui.corpus import sources
from w2vtui.corpus.reading import read_corpus
from w2vtui.corpus.tables import delimited, json_records, reader
from w2vtui.errors import InputError, Notice


def read(name, text, field, tokens="words"):
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return read_corpus(name, tokens=tokens, field=field, careful=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'id,text\n1,"Oak, elm"\n2,tin\n'),
        ("t.csv.gz", '\ufeffid,text\r\n\r\n1, "Oak, elm"\r\n,\r\n2,tin'),
        ("t.csv", "sep=;\rid; Text \r1;Oak, elm\r2;tin\r"),
        ("t.csv", 'Trees and metals,\n\nid,text\n1,"Oak, elm"\nid,text\n2,tin,\n'),
        ("t.csv", 'text\n"Oak elm\ntin"\n'),
        ("t.tsv", 'id\ttext\n1\t"Oak" elm\n2\ttin\n'),
        ("t.tsv", 'id\ttext\n1\t"Oak elm\n2\ttin\n'),
        ("t.tsv", 'id\ttext\n1\t"Oak\telm\ntin"\n'),
        ("t.tsv", "id\tnote\ttext\n1\t\tOak elm\n2\tx\ttin\n"),
        ("t.txt", "id|text\n1|Oak elm\n2|tin\n"),
        ("t.jsonl", '{"id": 1, "text": "Oak\u2028elm"}\r\n\n{"text": null}\n{"Text": "tin"}'),
        ("t.gz", '{ "text": ["oak", "elm"]}\n{"text": "tin"}\n'),
        ("t.json", '{"text": [["oak", "elm"], ["tin"]]}'),
        ("t.csv", 'Trees\n"the\nid",text,"and,\nmore"\n1,Oak elm,x\n2,tin,y\n'),
        ("t.csv", 'text;"Price, net"\nOak elm;1\ntin;2\n'),
        ("t.json", json.dumps([{"text": "Oak elm", "n": float("inf")}, {"text": "tin"}], indent=2)),
        ("t.txt", json.dumps([{"text": "Oak elm"}, {"text": float("nan")}, {"text": "tin"}], indent=2)),
        ("t.json", json.dumps({"text": "Oak elm"}, indent=1) + json.dumps({"text": "tin"}, indent=1)),
        ("t.json", json.dumps({"count": 2, "reviews": [{"text": "Oak elm"}, {"text": "tin"}]})),
        ("t.json", json.dumps({"first": {"text": "Oak elm"}, "second": {"text": "tin"}})),
    ],
)
def test_tables_as_people_save_them(name, text):
    assert list(read(name, text, "text")) == [["oak", "elm"], ["tin"]]


def test_lists_are_tokens_as_they_stand():
    corpus = read("t.jsonl", '{"order": {"items": ["Red Wine", 17, "17", 1.50]}}', "order.items")
    assert list(corpus) == [["Red Wine", "17", "17", "1.50"]]
    assert corpus.mode == "whitespace"
    assert list(read("t.jsonl", '["a", "B"]\n["c"]', None)) == [["a", "B"], ["c"]]


def test_a_list_of_texts_is_split_on_request():
    line = json.dumps({"parts": ["Oak elm " * 50, "tin"]})
    with pytest.raises(InputError, match=r"line 1: .*\[\]"):
        read("t.jsonl", line, "parts")
    assert read("t.jsonl", line, "parts[]").tokens == ["oak", "elm", "tin"]


@pytest.mark.parametrize("field", [None, "body"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("t.csv", "id;text\n1;a"), ("T.TSV.gz", "id\ttext\n1\ta"), ("t.txt", '{"id": 1, "text": "a"}')],
)
def test_without_the_right_field_the_fields_are_listed(name, text, field):
    with pytest.raises(InputError, match="--field; its fields are: id, text"):
        read(name, text, field)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", 'id,text\n1,"a\nb"\n2,oak, elm\n', "line 4: 3 cells"),
        ("t.csv", 'id,text\n1,a\n2,"oak\n3,elm\n', "line 3: a double quote"),
        ("t.csv", "text,text\na,b\n", "2 columns"),
        ("t.jsonl", '{"text": "a"}\n{"text": "b', "line 2"),
        ("t.jsonl", '{"text": "a"}\n' * 4 + '{"text" "b"}\n', "line 5: this is not valid JSON"),
        ("t.json", '[{"text": "a"},\n{"text": "b"}', "line 2: this is not valid JSON"),
        ("t.json", '[{"text": "a"}\n{"text": "b"}]', "line 2: this is not valid JSON"),
        ("t.json", '[[1, "oak"], [2, "elm"]]', "Its records are lists"),
        ("t.jsonl", '{"text": ["a", true]}', "line 1: expected text"),
        pytest.param("t.jsonl", '{"text": ' + "[" * 5000, "Nested too deeply", id="deep"),
        ("t.jsonl", '{"text": {"en": "a"}}', r"fields of its own \(en\)"),
    ],
)
def test_ambiguous_tables_are_refused_with_the_place(name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text, "text")


@pytest.mark.parametrize(("name", "text"), [("t.csv", "id,text\n1\n2,a"), ("t.jsonl", '{"text": "a"}\n{"id": 1}')])
def test_records_without_the_field_are_reported(name, text):
    with pytest.warns(Notice, match="missing from 1 of the records, first on line 2"):
        assert list(read(name, text, "text")) == [["a"]]


def test_a_name_with_a_line_break_is_found():
    text = 'id,"Your\r\nreview"\r\n1,oak\r\n'
    assert list(read("t.csv", text, "Your\nreview")) == list(read("t.csv", text, "your review")) == [["oak"]]
    with pytest.raises(InputError, match="its fields are: id, Your review"):
        read("t.csv", text, None)


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_stray_quotes_in_a_tsv_join_no_rows(gap):
    rows = ["n\ttext\tplace", '7\t"oak elm\tx', '8\t""\ty', '9\tash 5"\tz', '10\t"fir\tyew\ntin"\tx']
    assert list(read("t.tsv", gap.join(rows), "text")) == [["oak", "elm"], ["ash", "5"], ["fir", "yew"], ["tin"]]


def test_quotes_that_may_be_stray_are_reported():
    with pytest.warns(Notice, match="quotes join lines 2 to 4"):
        read("t.tsv", 'n\ttext\tplace\n1\t"oak\tx\n2\n3\tash"\tz\n', "text")


def test_stray_quotes_do_not_have_lines_parsed_over_and_over(monkeypatch):
    parse, parsed = delimited._parse, []
    monkeypatch.setattr(delimited, "_parse", lambda lines, *how: parse((parsed.append(x) or x for x in lines), *how))
    assert len(list(delimited.split_rows("t", iter(['a"\t"b\n'] * 500), "\t", 2))) == 500
    assert len(parsed) < 1500


def test_half_of_a_surrogate_pair_is_replaced():
    lines = json.dumps({"text": "oak \ud83c"}) + "\n" + json.dumps({"text": ["elm\udc00", "\U0001f333"]})
    assert list(read("t.jsonl", lines, "text", "whitespace")) == [["oak", "\ufffd"], ["elm\ufffd", "\U0001f333"]]


@pytest.mark.parametrize("text", ["id;text\n1;café\n", '[{"text": "café"}]'])
def test_a_table_comes_through_a_pipe_in_any_encoding(text):
    out, into = os.pipe()
    os.write(into, text.encode("cp1252"))
    os.close(into)
    assert list(read_corpus(f"/dev/fd/{out}", field="text", encoding="cp1252")) == [["café"]]
    os.close(out)


def select(name, blocks, fields):
    return list(reader.select(reader.text_table(sources.InputFile(name, None), blocks), fields))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "user,x,item\r\n007,,1.50\r\n1e3,,12345678901234567890123"),
        ("t.json", '[{"user": "007", "item": 1.50},\r\n{"user": 1e3, "item": 12345678901234567890123, "x": NaN}]'),
    ],
)
def test_several_fields_are_given_as_written_wherever_the_blocks_end(name, text):
    for size in range(1, len(text) + 1):
        rows = select(name, [text[at : at + size] for at in range(0, len(text), size)], ["item", "user"])
        assert [values for _, values in rows] == [["1.50", "007"], ["12345678901234567890123", "1e3"]]


@pytest.fixture
def low_limits(monkeypatch):
    for module in (delimited, json_records):
        monkeypatch.setattr(module, "LONGEST_RECORD", 5000)
    monkeypatch.setattr(delimited, "LONGEST_HEADER", 100)


@pytest.mark.parametrize(
    ("name", "start", "endless"),
    [
        ("t.csv", "id,text\n1,", "oak "),
        ("t.csv", 'id,text\n1,"', "oak\n"),
        ("t.csv", 'id,text\n1,"', 'oak\n","'),
        ("t.tsv", 'id\ttext\n1\t"', "oak\n"),
        ("t.jsonl", '{"text": "a"}\n{"text": "', "oak "),
        ("t.jsonl", '{"text": "a"}\n{"text": [', '"oak",\n'),
        ("t.json", '[\n{"text": "', "oak "),
    ],
)
def test_a_record_without_end_is_refused_at_the_limit(name, start, endless, low_limits):
    blocks = chain([start], repeat(endless * 20, 10_000))
    with pytest.raises(InputError, match=r"line 2: this record is past the limit"):
        select(name, blocks, ["text"])
    assert len(list(blocks)) > 9_900


@pytest.mark.parametrize(
    ("name", "start", "item"),
    [
        ("t.jsonl", '{"text": [', '"ab",\n'),
        ("t.json", '[{"text": [', '["]}\\"]\\\\"],'),
        ("t.csv", "id,text\n1,", "ab," * 100 + '"\n",'),
    ],
    ids=["strings", "lists", "cells"],
)
def test_an_endless_record_of_tiny_items_is_refused_without_being_built(name, start, item, monkeypatch):
    limit = 20_000_000
    for module in (delimited, json_records):
        monkeypatch.setattr(module, "LONGEST_RECORD", limit)
    blocks = chain([start], repeat(item * (500_000 // len(item))))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="this record is past the limit"):
            select(name, blocks, ["text"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 7 * limit  # building the items would take over 10 times


@pytest.mark.parametrize("text", ['a"]}\\', "\\\\[{", 'é,"\n'])
def test_a_long_record_ends_where_the_parser_says_wherever_the_blocks_end(text, low_limits, monkeypatch):
    monkeypatch.setattr(json_records, "LONG_RECORD", 0)
    whole = (json.dumps({"text": [text] * 20}) + "\n" + json.dumps(text * 20) + "\n") * 40
    for size in (1, 2, 3, 7):
        rows = select("t.jsonl", [whole[at : at + size] for at in range(0, len(whole), size)], ["text"])
        assert [value for _, [value] in rows] == [[text] * 20, text * 20] * 40


def test_commas_in_a_quoted_cell_are_not_counted_as_cells():
    cell = ('a,""' * 1000 + "\n") * 1500
    assert select("t.csv", [f'id,text\n1,"{cell}"\n'], ["text"]) == [(2, [cell.replace('""', '"')])]


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [("t.json", "[", '{"text": "oak"},', '{"text": "elm"}]'), ("t.tsv", 'id\ttext\n1\t"elm\n', "2\toak\n", "")],
)
def test_the_limit_is_on_a_record_and_not_on_the_file(name, start, row, end, low_limits):
    with warnings.catch_warnings(action="error"):
        assert len(select(name, [start, *[row] * 3000, end], ["text"])) == 3001
