"""What every format of table shares: how fields are named and found, and the limit on a record."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TypeAlias

from w2vtui.corpus.tokens import normalise
from w2vtui.errors import InputError
from w2vtui.text import visible

LONGEST_RECORD = 1 << 27
LONG_RECORD = 1 << 20
"""Past this many characters, a record is scanned before more of it is parsed."""

Value: TypeAlias = "str | bool | list[Value] | dict[str, Value] | None"
"""A number is the text that spells it, so that an id stays as it was written."""


def matching(place: str, names: Iterable[str], field: str) -> list[str]:
    """The name that is the field, or else the one that differs from it only in case and spacing, if there is one."""
    names = list(names)
    loose = normalise(field, "words").split()
    found = [name for name in names if name == field] or [n for n in names if normalise(n, "words").split() == loose]
    if len(found) > 1:
        raise InputError(f"{place}: {len(found)} columns are named '{visible(field)}'. Rename one.")
    return found


def pick(place: str, record: Value, field: str) -> Value:
    """The field's value, or a KeyError. `a.b` is a field inside another."""
    if not isinstance(record, dict):
        raise KeyError(field)
    if field in record:
        return record[field]
    if found := matching(place, record, field):
        return record[found[0]]
    outer, dot, inner = field.partition(".")
    if not dot:
        raise KeyError(field)
    return pick(place, pick(place, record, outer), inner)


def event_fields(field: str | None, group_by: str | None, order_by: str | None) -> list[str]:
    """The columns of the item, the group and any time; or none, if the source is not a table of events."""
    if group_by is None:
        if order_by is not None:
            raise InputError("--order-by orders the events of each group. Name the groups' column with --group-by.")
        return []
    if field is None:
        raise InputError("--group-by needs the column that holds the items. Name it with --field.")
    names = [field, group_by] if order_by is None else [field, group_by, order_by]
    if len(set(names)) < len(names) or not all(names):
        raise InputError("--field, --group-by and --order-by must name different columns.")
    return names


def listed(names: Iterable[str]) -> str:
    return ", ".join(visible(" ".join(name[:200].split())[:40]) for name in islice(names, 30))


def no_field(name: str, fields: Sequence[str], names: Iterable[str], advice: str = "") -> InputError:
    if len(fields) > 1:
        names = list(names)
        absent = [field for field in fields if not matching(name, names, field)] or fields
        return InputError(f"{name} has no field {quoted(absent)}. Its fields are: {listed(names)}.")
    cause = f"has no field {quoted(fields)}" if fields else "is a table"
    return InputError(f"{name} {cause}. Choose the text with --field; its fields are: {listed(names)}.{advice}")


def quoted(fields: Sequence[str]) -> str:
    return " or ".join(f"'{visible(field)}'" for field in fields)


def too_long(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: this record is past the limit of 134 million characters, 4 million lines "
        "or a million cells. Look for a quote or bracket that is never closed, or save the table in shorter records."
    )


def no_memory(name: str, line: int) -> InputError:
    return InputError(f"{name}, line {line}: this record is too large for the memory that is left.")
