import csv
import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.corpus.reading import read_corpus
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
    ],
)
def test_tables_as_people_save_them(name, text):
    assert list(read(name, text, "text")) == [["oak", "elm"], ["tin"]]


@given(st.lists(st.text(' ,;\t"\nab', max_size=12), max_size=6), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(cells, delimiter):
    with Path("t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text", "more"), *((1, c, c) for c in cells)])
    expected = [line.split() for cell in cells for line in cell.split("\n") if line.split()]
    assert list(read_corpus("t.csv", field="text")) == expected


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
        ("t.json", '[{"text": "a"}]', "one record on each line"),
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
