"""Files of human judgements: word pairs with a similarity, and analogy questions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from w2vtui.analysis.scoring import columns
from w2vtui.analysis.scoring.columns import JudgementRow
from w2vtui.corpus.sources import find_sources
from w2vtui.corpus.tables import reader
from w2vtui.corpus.tables.delimited import split_rows
from w2vtui.corpus.tables.records import Value
from w2vtui.errors import InputError, notify
from w2vtui.files.downloads import gensim_test_data
from w2vtui.text import visible

STANDARD = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt", "analogies": "questions-words.txt"}
MOST_CHARACTERS = 1 << 28
MOST_ROWS = 5_000_000
DELIMITERS = "\t;,| :"
_SAMPLE = 100
_MOST_SAMPLED = 2000


@dataclass(frozen=True)
class Judgements:
    name: str
    kind: Literal["pairs", "analogies"]
    items: Sequence[tuple[str, ...]]
    """Two or four words, as the file spells them."""
    similarities: list[float]
    """Of each pair."""
    sections: list[str]
    """Of each analogy."""


@cache
def standard(name: str) -> Judgements:
    """One of the sets that ship with gensim."""
    path = gensim_test_data() / STANDARD[name]
    return (read_analogies if name == "analogies" else read_pairs)(path, name)


def standard_sets() -> list[Judgements]:
    return [standard(name) for name in STANDARD]


def own_sets(pairs: Iterable[Path], analogies: Iterable[Path]) -> list[Judgements]:
    return [*map(read_pairs, pairs), *map(read_analogies, analogies)]


def read_pairs(path: Path, name: str = "") -> Judgements:
    """Rows of two words and a number, in the columns that a header names or else in that order."""
    place = visible(path)
    delimiter, rows = _read(path, "pairs")
    opening = _opening(rows)
    layout = columns.find_pairs(place, opening, delimiter)
    items, similarities = [], []
    for number, row, (first, second, score) in layout.select(chain(opening, rows)):
        if not (first and second) or (value := columns.number(score)) is None:
            raise InputError(f"{place}: line {number} is not two words and a number: {visible(' '.join(row)[:60])}")
        if delimiter == "," and len(row) == layout.width + 1 == layout.columns[2] + 2 and (score + row[-1]).isdigit():
            raise InputError(f"{place}: line {number} may have a decimal comma. Write {score}.{row[-1]} if it has.")
        items.append((first, second))
        similarities.append(value)
    if layout.remark:
        notify(f"{place}: {layout.remark}")
    return Judgements(name or str(path), "pairs", items, similarities, [])


def read_analogies(path: Path, name: str = "") -> Judgements:
    """Rows `a b c d`, for "a is to b as c is to d". A line `: name` begins a section, or a column names it."""
    place = visible(path)
    _, rows = _read(path, "analogies")
    opening = _opening(rows)
    layout = columns.find_analogies(place, opening)
    items, sections, section = [], [], ""
    for number, row, cells in layout.select(chain(opening, rows)):
        if row[0] == ":" or (row[0].startswith(":") and len(row) == 1):
            section = " ".join(row).lstrip(": ")
            continue
        if len(row) > layout.width or not all(cells[:4]):
            count = sum(map(bool, row if len(row) > layout.width else cells[:4]))
            advice = " Among other columns, a header must name them word1 to word4." if count > 4 else ""
            raise InputError(f"{place}: line {number} has {count} words, and an analogy has four.{advice}")
        items.append(tuple(cells[:4]))
        sections.append(cells[4] if len(cells) > 4 else section)
    if not items:
        raise InputError(f"{place} has no row of four words, such as: man king woman queen")
    return Judgements(name or str(path), "analogies", items, [], sections)


def _read(path: Path, kind: str) -> tuple[str, Iterator[JudgementRow]]:
    """The file's delimiter, and its rows without padding, empty cells at their ends, or empty rows."""
    if len(found := find_sources([path])) > 1:
        raise InputError(f"{visible(path)} holds {len(found)} files. Give each set of judgements by itself.")
    [file] = found
    with file.open() as (stream, blocks):
        table = reader.parquet_table(file, stream) or reader.text_table(file, _whole_text(str(file), blocks))
        if isinstance(table, reader.RecordTable):
            return "", _tidy(_record_rows(table), has_comments=False)
    sample = list(islice(table.lines, _MOST_SAMPLED))

    def rows(lines: Iterable[str], delimiter: str) -> Iterator[JudgementRow]:
        if delimiter == " ":
            lines = (" ".join(line.split()) + "\n" for line in lines)
        return _tidy(split_rows(table.name, iter(lines), delimiter), has_comments=True)

    def fit(delimiter: str) -> int:
        """How many rows of the sample are judgements of one layout."""
        data = [row.cells for row in _opening(rows(sample, delimiter)) if not row.is_comment]
        if kind == "pairs":
            return max(Counter(filter(None, map(columns.guess_pair, data))).values(), default=0)
        return sum(len(row) >= 4 for row in data)

    fits = {delimiter: fit(delimiter) for delimiter in DELIMITERS}
    delimiter = next(delimiter for delimiter in DELIMITERS if 2 * fits[delimiter] >= max(fits.values()))
    return delimiter, rows(chain(sample, table.lines), delimiter)


def _opening(rows: Iterator[JudgementRow]) -> list[JudgementRow]:
    """The first rows, and a fair number of comments among them."""
    opening: list[JudgementRow] = []
    count = 0
    while count < _SAMPLE and len(opening) < _MOST_SAMPLED and (row := next(rows, None)):
        opening.append(row)
        count += not row.is_comment
    return opening


def _whole_text(name: str, blocks: Iterable[str]) -> list[str]:
    text, size, lines = [], 0, 0
    for block in blocks:
        text.append(block)
        size, lines = size + len(block), lines + block.count("\n")
        _check_size(name, size, lines)
    return text


def _check_size(name: str, characters: int, rows: int) -> None:
    if characters > MOST_CHARACTERS or rows > MOST_ROWS:
        raise InputError(f"{name}: a set may have at most {MOST_ROWS:,} rows and {MOST_CHARACTERS >> 20} MiB.")


def _record_rows(table: reader.RecordTable) -> list[tuple[int, list[str]]]:
    """JSON or Parquet as the rows of a text file. The names, if there are any, are row 0."""
    names: dict[str, None] = {}
    rows, size = [], 0
    for number, record in table.records(None):
        cells: list[Value] = record if isinstance(record, list) else [record]
        if isinstance(record, dict):
            names |= dict.fromkeys(record)
            cells = [record.get(name) for name in names]
        rows.append((number, [cell if isinstance(cell, str) else "" for cell in cells]))
        size += len(cells) + sum(map(len, rows[-1][1]))
        _check_size(table.name, size, len(rows))
    return [(0, list(names)), *rows]


def _tidy(rows: Iterable[tuple[int, list[str]]], has_comments: bool) -> Iterator[JudgementRow]:
    for number, row in rows:
        cells = [_unquoted(cell.strip()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield JudgementRow(number, cells, has_comments and cells[0].startswith("#"))


def _unquoted(cell: str) -> str:
    """A quote that is followed by padding is not CSV's, so it is still there."""
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell
