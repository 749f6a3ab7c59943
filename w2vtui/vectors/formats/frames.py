"""Vectors saved as a data frame by pandas, R or a spreadsheet: a row of column names, and keys quoted as in CSV."""

import re
from dataclasses import dataclass

from w2vtui.vectors.formats.lines import is_number

_QUOTED = re.compile(rb'"((?:[^"]++|"")*+)"')
_NAME = re.compile(rb"[A-Za-z_\x80-\xff]")


@dataclass(frozen=True)
class DataFrameLayout:
    """The layout of a data frame's rows."""

    separator: bytes
    size: int
    certain: bool
    """False if the column names could as well be a word and its vector, as in `up 0 1`."""

    def split(self, line: bytes) -> list[bytes]:
        """A row's key, and its numbers with spaces between them."""
        key, numbers = _first_cell(line, self.separator)
        return [key, numbers.replace(self.separator, b" ")]


def find_layout(first: list[bytes]) -> DataFrameLayout | None:
    """The layout, if the first of a file's first lines names the columns."""
    if len(first) < 2:
        return None
    header, *rows = first
    separator = next((mark for mark in (b"\t", b",", b";") if mark in header and mark in rows[0]), b" ")
    values = [_cells(_first_cell(row, separator)[1], separator) for row in rows]
    names, size = _cells(header, separator), len(values[0])
    if not size or len(names) not in (size, size + 1) or not any(is_number(row[-1]) for row in values if row):
        return None
    columns = [name.strip(b'"') for name in names[-size:]]
    unnamed_index = len(names) == size or names[0] in (b"", b'""')
    from_zero, from_one = (all(name == b"%d" % n for n, name in enumerate(columns, start)) for start in (0, 1))
    if len(set(columns)) == size and all(_NAME.match(name) and not is_number(name) for name in columns):
        return DataFrameLayout(separator, size, certain=True)
    if unnamed_index and (from_zero or from_one):
        return DataFrameLayout(separator, size, certain=True)
    if from_zero:
        has_fractions = any(b"." in value for row in values for value in row)
        return DataFrameLayout(separator, size, certain=separator in b",;" or (size > 2 and has_fractions))
    return None


def _first_cell(line: bytes, separator: bytes) -> tuple[bytes, bytes]:
    if (quoted := _QUOTED.match(line)) and line.startswith(separator, quoted.end()):
        return quoted[1].replace(b'""', b'"'), line[quoted.end() + 1 :]
    cell, _, rest = line.partition(separator)
    return cell, rest


def _cells(line: bytes, separator: bytes) -> list[bytes]:
    return line.split() if separator == b" " else [cell.strip() for cell in line.rstrip(separator).split(separator)]
