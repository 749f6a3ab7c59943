"""Which columns of a file of judgements hold the words, the score and the section."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from w2vtui.corpus.tables.records import listed
from w2vtui.errors import InputError

_WORD = re.compile(r"(?:word|term|item|concept|w) ?([1-4a-d])")
_ANSWER = ("target", "answer", "expected")
_SECTION = ("section", "type", "category", "relation")
_LABEL = re.compile(rf"pos ?[12ab]?|{'|'.join(_SECTION)}")
_INDEX = re.compile(r"|id|index|no|nr|row|pair(?: id)?|unnamed \d+|index level \d+")
_MEAN = {"mean", "average", "avg", "gold", "goldstandard"}
_SCORE = _MEAN | {"score", "similarity", "sim", "simlex", "relatedness", "rating", "human", "standard", "value"}


class JudgementRow(NamedTuple):
    """A row of a file of judgements."""

    line: int
    """Its line number, or 0 for the row that holds the field names of JSON or Parquet."""
    cells: list[str]
    is_comment: bool = False


class ColumnLayout(NamedTuple):
    start: int
    """Where among the rows the judgements begin."""
    columns: list[int]
    """Those of the words, and then of the score or the section."""
    width: int
    """How many cells a row is expected to have."""
    header: list[str]
    remark: str = ""
    """What was assumed, for the user to check."""

    def select(self, rows: Iterable[JudgementRow]) -> Iterator[tuple[int, list[str], list[str]]]:
        """For each row of data: its line number, all its cells, and those in `columns`."""
        for line, cells, is_comment in islice(rows, self.start, None):
            if not is_comment and cells != self.header:
                yield line, cells, [cells[at] if at < len(cells) else "" for at in self.columns]


def find_pairs(place: str, rows: list[JudgementRow], delimiter: str) -> ColumnLayout:
    """From the first rows of a file. A title or header above the pairs is passed over."""
    first = next((at for at in range(len(rows)) if _starts_pairs(rows, at)), None)
    if first is None:
        raise InputError(f"{place} has no row of two words and a number, such as: tiger cat 7.35")
    data = [row.cells for row in rows[first:] if not row.is_comment]
    width, remarks = max(map(len, data)), []
    above = [at for at in range(first) if not rows[at].is_comment or len(_names(rows[at].cells, data)) == width]
    known = _narrow([at for at in above if _has_known_name(rows[at].cells)], 1, lambda at: _names_words(rows[at].cells))
    headings = known or [at for at in above if not rows[at].is_comment]
    line, header, _ = rows[headings[-1]] if headings else JudgementRow(0, [])
    if line and not known and not _is_numbering(header):  # it could as well be a pair whose number is mistyped
        remarks.append(f"the pairs begin at line {rows[first].line}. What is above was taken for a heading.")
    start, names = known[-1] + 1 if known else first, _names(header, data)
    if delimiter == " ":  # a title is split into cells too, and so is a name with a space in it
        lined_up = len(names) == width and _names_words(header)
    else:
        lined_up = len(names) == width or (bool(known) and len(names) > 2)
    if lined_up and not _is_numbering(header) and (known or width > 3):
        return ColumnLayout(start, _named_pair(place, header, names, data), len(names), header, " ".join(remarks))
    columns = list(guess_pair(data[0]) or ())
    if width > 3:
        word, other, score = (column + 1 for column in columns)
        remarks.append(
            f"{'The' if remarks else 'the'} words are read from columns {word} and {other}, the score from {score}."
        )
    return ColumnLayout(start, columns, min(map(len, data)), header, " ".join(remarks))


def find_analogies(place: str, rows: list[JudgementRow]) -> ColumnLayout:
    """From the first rows of a file. Without a header that names the words, a row is four words."""
    for at, (line, header, is_comment) in enumerate(rows):
        data = [row.cells for row in rows[at + 1 : at + 10] if not row.is_comment]
        names = _names(header, data)
        order = [_word_number(name, letters=len(names) > 4 or not line) for name in names]  # `a b c d` is a question
        if 4 not in order:
            order = [4 if name in _ANSWER else nth for name, nth in zip(names, order, strict=True)]
        named = sorted(filter(None, order))
        if is_comment and (named != [1, 2, 3, 4] or len(names) not in map(len, data)):
            continue
        next_row_is_alike = data and any(_word_number(_plain(cell)) for cell in data[0])
        if len(named) < 3 or (len(header) == 4 and line and next_row_is_alike):
            if line and len(header) == 4 and all(header):
                break  # the questions have begun
            continue
        if named != [1, 2, 3, 4]:
            raise _unnamed_words(place, header)
        sections = [names.index(name) for name in _SECTION if name in names]
        return ColumnLayout(at + 1, [*map(order.index, (1, 2, 3, 4)), *sections[:1]], len(names), header)
    if rows and not rows[0].line:
        raise _unnamed_words(place, rows[0].cells)
    return ColumnLayout(0, [0, 1, 2, 3], 4, [])


def guess_pair(row: list[str]) -> tuple[int, int, int] | None:
    """Where the two words and the score are, if the row could be a pair."""
    numeric = [number(cell) is not None for cell in row[:100]]
    if len(row) < 3:
        return None
    word = int(len(row) > 3 and (not row[0] or row[0].isdigit()) and not numeric[2])  # past a column of row numbers
    if all(row[word : word + 2]) and True in numeric[word + 2 :]:
        return word, word + 1, numeric.index(True, word + 2)
    if len(row) == 3 and numeric[0] and all(row):
        return 1, 2, 0
    words = [at for at, cell in enumerate(row[:100]) if cell and not numeric[at]]
    if len(words) >= 2 and True in numeric:
        return words[0], words[1], max(at for at, is_number in enumerate(numeric) if is_number)
    return None


def number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _unnamed_words(place: str, header: list[str]) -> InputError:
    return InputError(f"{place}: four columns must be named word1 to word4. They are: {listed(filter(None, header))}.")


def _starts_pairs(rows: list[JudgementRow], at: int) -> bool:
    """Whether the row is a pair. A header can look like one, as where its raters are numbered."""
    line, cells, is_comment = rows[at]
    if not line or is_comment or not guess_pair(cells):
        return False
    below = [row.cells for row in rows[at + 1 : at + 20] if not row.is_comment]
    if not (scores := {columns[2] for columns in map(guess_pair, below) if columns}):
        return True
    has_text_for_score = all(score < len(cells) and number(cells[score]) is None for score in scores)
    names_words = _names_words(cells) and not any(_word_number(_plain(cell)) for cell in below[0])
    return not (_is_numbering(cells) or (len(cells) > 3 and (has_text_for_score or names_words)))


def _named_pair(place: str, header: list[str], names: list[str], data: list[list[str]]) -> list[int]:
    def is_numeric(at: int) -> bool:
        return any(at < len(row) and number(row[at]) is not None for row in data)

    def is_word(at: int) -> bool:
        return _word_number(names[at], letters=True) in (1, 2)

    def is_score(at: int) -> bool:
        parts = set(re.findall(r"[^\W\d]+", names[at]))
        return bool(parts) and parts <= _SCORE

    def is_mean(at: int) -> bool:
        return is_score(at) and not _MEAN.isdisjoint(names[at].split())

    def is_unlabelled_text(at: int) -> bool:
        return not _LABEL.fullmatch(names[at]) and not is_numeric(at)

    free = _narrow(range(len(names)), 3, lambda at: not _INDEX.fullmatch(names[at]))
    # A title can pass for a header, unless that names the words too.
    tests = (is_score, is_mean, is_numeric) if _names_words(header) else (is_numeric, is_score, is_mean)
    scores = _narrow(free, 1, lambda at: not is_word(at), *tests)
    rest = [at for at in free if at != scores[0]]
    words = _narrow(rest, 2, is_word, is_unlabelled_text, lambda at: at < scores[0])
    if len(scores) != 1 or len(words) != 2:
        doubt = "column holds the score" if len(scores) != 1 else "columns hold the words"
        raise InputError(
            f"{place}: it is unclear which {doubt}. Name just three of them word1, word2 and score. "
            f"They are: {listed(filter(None, header))}."
        )
    return [*words, *scores]


def _narrow(columns: Iterable[int], count: int, *tests: Callable[[int], bool]) -> list[int]:
    """The columns that pass each test in turn. A test that fewer than `count` would pass is left out."""
    columns = list(columns)
    for test in tests:
        if len(passed := list(filter(test, columns))) >= count:
            columns = passed
    return columns


def _names(header: list[str], data: list[list[str]]) -> list[str]:
    """The header's names in lower case and without punctuation, each above its column."""
    names = [_plain(cell) for cell in header]
    if header[:1] == ["#"] and all(len(row) < len(header) for row in data):  # it marks a comment
        return names[1:]
    numbered = (len(row) == len(header) + 1 and row[0].isdigit() and not row[1].isdigit() for row in data)
    if header and data and all(numbered):
        return ["", *names]  # R gives no name to its row numbers
    return names


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name[:200].lower()))


def _word_number(name: str, letters: bool = False) -> int:
    """Which of a judgement's words the name stands for, from 1, or 0 for none."""
    mark = found[1] if (found := _WORD.fullmatch(name)) else name if letters and name in tuple("abcd") else None
    return "1234abcd".index(mark) % 4 + 1 if mark else 0


def _names_words(row: list[str]) -> bool:
    return {1, 2} <= {_word_number(_plain(cell)) for cell in row}


def _has_known_name(row: list[str]) -> bool:
    return any(_word_number(name) or _SCORE.intersection(name.split()) for name in map(_plain, row))


def _is_numbering(row: list[str]) -> bool:
    """Whether it is the header that pandas writes for columns with no names."""
    names = row[1:] if row[:1] == [""] else row
    return len(names) > 2 and names == [str(at) for at in range(len(names))]
