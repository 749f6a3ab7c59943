"""The records of JSON Lines, JSON arrays and pandas' JSON. Python's `json` parses each one."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from w2vtui.corpus.tables.records import LONG_RECORD, LONGEST_RECORD, Value, matching, no_field, no_memory, too_long
from w2vtui.corpus.tables.scanning import JsonEndScanner
from w2vtui.errors import InputError

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[\[{]")
_MARGIN = 16
"""A fault this near the end of the text at hand may be a token that is cut in two."""


def records(name: str, blocks: Iterator[str], fields: Sequence[str]) -> Iterator[tuple[int, Value]]:
    """Each record, with the number of its first line. `fields` tell a wrapped table from one nested record."""
    text, first = _Text(name, blocks), True
    while mark := text.peek():
        if mark == "[" and text.starts_with(_ARRAY_OF_RECORDS):
            for line, value in text.elements():
                if fields and isinstance(value, list):
                    advice = " Its records are lists. Leave out --field to read each one as tokens."
                    raise no_field(name, fields, ["none"], advice)
                yield line, value
        else:
            line, value = text.value()
            if first and isinstance(value, dict) and not text.peek():
                yield from ((line, record) for record in _unwrap(name, value, fields))
            else:
                yield line, value
        first = False
        yield from text.object_lines()


def _unwrap(name: str, whole: dict[str, Any], fields: Sequence[str]) -> list[Value]:
    """The records of a file that is one object: a frame in any `orient` of pandas', or a list under some key."""
    values = list(whole.values())
    named = any(matching(name, whole, field) for field in fields)
    if values and all(isinstance(value, dict) for value in values):
        labels = values[0].keys()
        alike = all(value.keys() == labels for value in values)
        if alike and (all(map(str.isdigit, labels)) or (named and len(values) > 1)):  # orient="columns"
            return [{column: cells[label] for column, cells in whole.items()} for label in labels]
        if not named and any(matching(name, labels, field) for field in fields):  # orient="index"
            return values
    if named or any(matching(name, whole, field.partition(".")[0]) for field in fields):
        return [whole]
    if values and all(map(str.isdigit, whole)):
        return values
    match whole:
        case {"columns": [*columns], "data": [*rows]} if all(isinstance(row, list) for row in rows):  # orient="split"
            return [dict(zip(map(str, columns), row, strict=False)) for row in rows]
        case {"schema": _, "data": [*rows]}:  # orient="table"
            return rows
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    return lists[0] if len(lists) == 1 else [whole]


class _Text:
    """JSON text, of which only the value being parsed is held."""

    def __init__(self, name: str, blocks: Iterator[str]) -> None:
        self.name, self.blocks = name, blocks
        self.text, self.at, self.line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self.text, self.at)):
            self._move(len(self.text))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found[0]

    def starts_with(self, pattern: re.Pattern[str]) -> bool:
        """Whether the pattern matches the next two characters that are not white space."""
        while not _NOT_SPACE.search(self.text, self.at + 1) and self._read_more():
            pass
        return bool(pattern.match(self.text, self.at))

    def object_lines(self) -> Iterator[tuple[int, Value]]:
        """A quicker way through the objects that each fill a line of the text at hand."""
        text, at, line, decode = self.text, self.at, self.line, DECODER.raw_decode
        with suppress(ValueError, RecursionError):  # `value` reports it
            while text.startswith("\n{", at) and (stop := text.find("\n", at + 1)) > 0 and text[stop - 1] == "}":
                value, end = decode(text, at + 1)
                if end != stop:
                    break
                at, line = stop, line + 1
                yield line, value
        self.at, self.line = at, line

    def elements(self) -> Iterator[tuple[int, Value]]:
        mark = ","
        while mark == ",":
            self.at += 1
            self.peek()
            yield self.value()
            mark = self.peek()
        if mark != "]":
            raise self._fault("Expecting ',' or ']'", self.at)
        self.at += 1

    def value(self) -> tuple[int, Value]:
        while True:
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut_off = error.pos + _MARGIN > len(self.text) or error.msg.startswith("Unterminated")
                if not (cut_off and self._read_more()):
                    raise self._fault(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos) from None
            except MemoryError:
                raise no_memory(self.name, self.line) from None
            except RecursionError:
                raise self._fault("Nested too deeply", self.at) from None
            else:
                if end + _MARGIN <= len(self.text) or not self.text[end - 1].isdigit() or not self._read_more():
                    line = self.line
                    self._move(end)
                    return line, value

    def _move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def _read_more(self) -> bool:
        """Take three times as much as is held, so that a value is parsed only a few times. False at the end.

        A long value is taken up to its end, so that one with no end is refused before it is parsed again.
        """
        parts = [self.text[self.at :]]
        held = size = len(parts[0])
        scanner = JsonEndScanner() if held > LONG_RECORD and parts[0][0] in '"[{' else None
        if scanner and scanner.ends_in(parts[0]):  # it is faulty, and the parser will say where
            scanner = None
        for block in self.blocks:
            if size > LONGEST_RECORD:
                raise too_long(self.name, self.line)
            parts.append(block)
            size += len(block)
            if scanner.ends_in(block) if scanner else size > min(4 * held, LONGEST_RECORD):
                break
        if size == held:
            return False
        self.text, self.at = "".join(parts), 0
        return True

    def _fault(self, cause: str, at: int) -> InputError:
        line = self.line + self.text.count("\n", self.at, min(at, len(self.text.rstrip())))
        return InputError(f"{self.name}, line {line}: this is not valid JSON ({cause}).")
