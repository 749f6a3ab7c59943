"""From a table with a row an event to a sentence for each group, in any row order and past memory."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice, pairwise

import numpy as np

from w2vtui.corpus.spill import ArrayWriter, release
from w2vtui.corpus.tables.fields import encodable
from w2vtui.corpus.tables.records import quoted
from w2vtui.corpus.tables.times import Times
from w2vtui.errors import InputError, notify

ROWS_AT_ONCE = 1 << 18
_BUCKETS = 1 << 10
_NULLS = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n"})
_EVENT = np.dtype([("group", "<u8", 2), ("date", "<i4"), ("whole", "<i8"), ("fraction", "<f8"), ("item", "<i4")])
"""A group is a 128-bit hash of its id, so that memory does not grow with the number of groups."""
_pack = struct.Struct("<16siqdi").pack

Row = tuple[str, Sequence[object]]
"""A row's place, and its item, its group and perhaps its time."""


def grouped(rows: Iterable[Row], fields: Sequence[str]) -> Iterator[list[str]]:
    """Each group's items by time, with ties as they came. Without times, its distinct items in a scrambled order.

    That order, and the order of the groups, depend on the ids alone.
    """
    items: dict[str, int] = {}
    times, stored = Times(), ArrayWriter(_EVENT, ROWS_AT_ONCE, "the events")
    records, edges = _records(rows, fields, items, times), []
    while len(batch := np.frombuffer(b"".join(islice(records, ROWS_AT_ONCE)), _EVENT)):
        buckets = (batch["group"][:, 0] // (2**64 // _BUCKETS)).astype(np.int16)
        edges.append(stored.length + np.append(0, np.bincount(buckets, minlength=_BUCKETS).cumsum()))
        stored.write(batch[np.argsort(buckets, kind="stable")])
    if not edges:
        raise InputError(f"The table has no events: it has no rows, or each one lacks {quoted(fields)}.")
    events, date_starts, names = stored.finish(), times.date_starts(), np.array(list(items), object)
    for first, last in pairwise([*range(0, _BUCKETS, max(1, _BUCKETS // len(edges))), _BUCKETS]):
        part = np.concatenate([events[batch_edges[first] : batch_edges[last]] for batch_edges in edges])
        release(events)
        part = part[np.lexsort((part["fraction"], date_starts[part["date"]] + part["whole"], *part["group"].T[::-1]))]
        starts = np.flatnonzero((part["group"][1:] != part["group"][:-1]).any(axis=1)) + 1
        tokens = names[part["item"]].tolist()
        for start, stop in pairwise([0, *starts.tolist(), len(part)] if len(part) else []):
            yield tokens[start:stop] if len(fields) > 2 else list(dict.fromkeys(tokens[start:stop]))


def _records(rows: Iterable[Row], fields: Sequence[str], items: dict[str, int], times: Times) -> Iterator[bytes]:
    """Each whole row as an _EVENT. New items are numbered in `items`."""
    skipped, first_skipped, doubtful = 0, "", ""
    for place, cells in rows:
        item, group, *time = [cell.strip() if isinstance(cell, str) else _not_text(cell, place) for cell in cells]
        if not (item and group) or (time and (not time[0] or time[0].lower() in _NULLS)):
            skipped, first_skipped = skipped + 1, first_skipped or place
            continue
        if not doubtful and (item.lower() in _NULLS or group.lower() in _NULLS):
            doubtful = item if item.lower() in _NULLS else group
            notify(f"{place}: '{doubtful}' is taken for an id. If it means that there is none, leave such cells empty.")
        if not item.isascii():
            item = encodable(item)
        key = blake2b(group.encode(errors="surrogatepass"), digest_size=16).digest()
        if time:
            when = times.read(time[0], place)
        else:
            when = 0, int.from_bytes(blake2b(key + item.encode(), digest_size=7).digest()), 0.0
        yield _pack(key, *when, items.setdefault(item, len(items)))
    if skipped:
        notify(f"{quoted(fields)} is empty in {skipped:,} of the rows, which are left out. The first: {first_skipped}.")


def _not_text(cell: object, place: str) -> str:
    if cell is not None:
        raise InputError(f"{place}: an event has one item, one group and one time, not a {type(cell).__name__}.")
    return ""
