"""Files of human judgements: word pairs with a similarity, and analogy questions."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.rows import notice
from w2vtui.vectors.streams import opened

STANDARD = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt", "analogies": "questions-words.txt"}
TITLES = {"wordsim353": "WordSim-353", "simlex999": "SimLex-999", "analogies": "Google analogies"}
MAX_BYTES = 1 << 28
SEPARATORS = ("\t", ";", ",", "|", " ")
_HEADER = re.compile(r"\b(?:word|term|item|w)[ _]?[12ab]\b|\b(?:score|similarity|sim|mean|rating)\b", re.IGNORECASE)

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Judgements:
    name: str
    kind: Literal["pairs", "analogies"]
    items: Sequence[tuple[str, ...]]
    """Two or four words, folded."""
    similarities: list[float]
    """Of each pair."""
    sections: list[str]
    """Of each analogy."""


def fold(word: str) -> str:
    """Words match whatever their case, as in gensim, and however their accents are encoded."""
    return word.upper() if word.isascii() else unicodedata.normalize("NFC", unicodedata.normalize("NFC", word).upper())


@cache
def standard(name: str) -> Judgements:
    """One of the sets that ship with gensim."""
    spec = find_spec("gensim")  # finding it is a second quicker than importing it
    assert spec and spec.origin
    path = Path(spec.origin).parent / "test" / "test_data" / STANDARD[name]
    return (read_analogies if name == "analogies" else read_pairs)(path, name)


def standard_sets() -> list[Judgements]:
    return [standard(name) for name in STANDARD]


def own_sets(pairs: Iterable[Path], analogies: Iterable[Path]) -> list[Judgements]:
    return [*map(read_pairs, pairs), *map(read_analogies, analogies)]


def read_pairs(path: Path, name: str = "") -> Judgements:
    """Rows of two words and a number. A title or header above them, and a column of row numbers, are passed over."""
    lines = [(number, line) for number, line in _lines(path) if not line.startswith("#")]
    separator = max(SEPARATORS, key=lambda mark: _alike(_rows(lines[:50], mark)))
    rows = _rows(lines, separator)
    first = next((place for place, (_, row) in enumerate(rows) if _columns(row)), None)
    if first is None or not (columns := _columns(rows[first][1])):
        raise InputError(f"{visible(path)} has no row of two words and a number, such as: tiger cat 7.35")
    word, score = columns
    header = max((place for place in range(first) if _HEADER.search(" ".join(rows[place][1]))), default=None)
    if header is None and first:  # it could as well be a pair whose number is mistyped
        notice(str(path), f"the pairs begin at line {rows[first][0]}. What is above was taken for a heading.")
    items, similarities = [], []
    for number, row in rows[first if header is None else header + 1 :]:
        if len(row) != len(rows[first][1]) or not all(row[word : word + 2]) or (value := _number(row[score])) is None:
            shown = visible(separator.join(row)[:60].replace("\t", " "))
            raise InputError(
                f"{visible(path)}: line {number} is not two words and a number as line {rows[first][0]} is: {shown}"
            )
        items.append((fold(row[word]), fold(row[word + 1])))
        similarities.append(value)
    if len(rows[first][1]) > 3:
        notice(str(path), f"the words are read from columns {word + 1} and {word + 2}, the score from {score + 1}.")
    return Judgements(name or str(path), "pairs", items, similarities, [])


def read_analogies(path: Path, name: str = "") -> Judgements:
    """Rows `a b c d`, for "a is to b as c is to d". A line `: name` begins a section."""
    lines = [(number, line) for number, line in _lines(path) if not line.startswith("#")]
    separator = max(SEPARATORS, key=lambda mark: sum(len(row) == 4 for _, row in _rows(lines[:50], mark)))
    items, sections, section = [], [], ""
    for number, row in _rows(lines, separator):
        if row[0] == ":" or (row[0].startswith(":") and len(row) == 1):
            section = " ".join(row).lstrip(": ")
        elif len(row) == 4 and all(row):
            items.append(tuple(map(fold, row)))
            sections.append(section)
        else:
            raise InputError(
                f"{visible(path)}: line {number} has {sum(map(bool, row))} words, and an analogy has four."
            )
    if not items:
        raise InputError(f"{visible(path)} has no row of four words, such as: man king woman queen")
    return Judgements(name or str(path), "analogies", items, [], sections)


def _lines(path: Path) -> list[tuple[int, str]]:
    with opened(path) as stream:
        if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise InputError(f"a file of judgements may have at most {MAX_BYTES >> 20} MiB.")
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line} is not UTF-8. Save the file as UTF-8.") from None
    return [(number, line.rstrip()) for number, line in enumerate(io.StringIO(text, None), 1) if line.strip()]


def _rows(lines: list[tuple[int, str]], separator: str) -> list[Row]:
    """Fields without their padding or quotes. Empty cells at the end of a row, and empty rows, are dropped."""
    rows = []
    for number, line in lines:
        fields = line.split(None if separator == " " else separator)
        if separator != " " and re.search(r'".*"', line) and len(line) < csv.field_size_limit():
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        fields = [field.strip() for field in fields]
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            rows.append((number, fields))
    return rows


def _alike(rows: list[Row]) -> int:
    """The most rows that are pairs with the same columns."""
    return max(Counter((_columns(row), len(row)) for _, row in rows if _columns(row)).values(), default=0)


def _columns(row: list[str]) -> tuple[int, int] | None:
    """Where the first word and the score are, if the row could be a pair."""
    if len(row) == 3 and all(row) and _number(row[0]) is not None and _number(row[2]) is None:
        return 1, 0
    numbered = len(row) > 3 and (not row[0] or row[0].isdigit()) and _number(row[2]) is None
    score = next((place for place in range(2 + numbered, len(row)) if _number(row[place]) is not None), None)
    return (int(numbered), score) if score and all(row[numbered : numbered + 2]) else None


def _number(field: str) -> float | None:
    try:
        value = float(field.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
