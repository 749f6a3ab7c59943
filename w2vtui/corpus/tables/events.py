"""From a table with a row an event to a sentence for each group, in any row order and past memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import compress, count, islice, pairwise

import numpy as np

from w2vtui.corpus.spill import ArrayWriter, release
from w2vtui.corpus.tables.fields import encodable
from w2vtui.corpus.tables.records import quoted
from w2vtui.corpus.tables.times import Times
from w2vtui.errors import InputError, notify

ROWS_AT_ONCE = 1 << 18
ROWS_READ = 128
"""So many rows are taken through each step together. More would keep waking the garbage collector."""
_BUCKETS = 1 << 10
_NULLS = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n"})
_EVENT = np.dtype([("group", "<u8", 2), ("date", "<i4"), ("whole", "<i8"), ("fraction", "<f8"), ("item", "<i4")])
"""A group is a 128-bit hash of its id, so that memory does not grow with the number of groups."""

Row = tuple[str, Sequence[object]]
"""A row's place, and its item, its group and perhaps its time."""


def grouped(rows: Iterable[Row], fields: Sequence[str]) -> Iterator[list[str]]:
    """Each group's items by time, with ties as they came. Without times, its distinct items in a scrambled order.

    That order, and the order of the groups, depend on the ids alone.
    """
    items, step = defaultdict[str, int](count().__next__), min(ROWS_READ, ROWS_AT_ONCE)
    times, stored = Times(), ArrayWriter(_EVENT, ROWS_AT_ONCE, "the events")
    parts, edges = (_events(*columns, items=items, times=times) for columns in _whole_rows(rows, fields, step)), []
    while len(batch := np.frombuffer(b"".join(islice(parts, ROWS_AT_ONCE // step)), _EVENT)):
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


def _whole_rows(rows: Iterable[Row], fields: Sequence[str], step: int) -> Iterator[list[Sequence[str]]]:
    """The rows that lack no cell, up to `step` at a time, as columns: their places, and then each field."""
    rows, skipped, first_skipped, doubtful = iter(rows), 0, "", ""
    while batch := list(islice(rows, step)):
        places, cells = zip(*batch, strict=True)
        columns = [places, *(_texts(column, places) for column in zip(*cells, strict=True))]
        if len(fields) > 2 and _has_null(columns[3]):
            columns[3] = ["" if time.lower() in _NULLS else time for time in columns[3]]
        if not all(map(all, columns[1:])):
            whole = list(map(all, zip(*columns[1:], strict=True)))
            skipped, first_skipped = skipped + whole.count(False), first_skipped or places[whole.index(False)]
            columns = [list(compress(column, whole)) for column in columns]
        if not doubtful and any(map(_has_null, columns[1:3])):
            ids = ((place, name) for place, *names in zip(*columns[:3], strict=True) for name in names)
            place, doubtful = next(found for found in ids if found[1].lower() in _NULLS)
            notify(f"{place}: '{doubtful}' is taken for an id. If it means that there is none, leave such cells empty.")
        if columns[0]:
            yield columns
    if skipped:
        notify(f"{quoted(fields)} is empty in {skipped:,} of the rows, which are left out. The first: {first_skipped}.")


def _events(*columns: Sequence[str], items: defaultdict[str, int], times: Times) -> bytes:
    """What `_whole_rows` gave, as _EVENTs. New items are numbered in `items`."""
    places, names, groups, *when = columns
    if not "".join(names).isascii():
        names = list(map(encodable, names))
    keys = [blake2b(group.encode(errors="surrogatepass"), digest_size=16).digest() for group in groups]
    events = np.zeros(len(keys), _EVENT)
    events["group"] = np.frombuffer(b"".join(keys), "<u8").reshape(-1, 2)
    events["item"] = list(map(items.__getitem__, names))
    if when:
        events["date"], events["whole"], events["fraction"] = times.read_all(when[0], places)
    else:
        hashes = (blake2b(key + name.encode(), digest_size=7) for key, name in zip(keys, names, strict=True))
        events["whole"] = [int.from_bytes(each.digest()) for each in hashes]
    return events.tobytes()


def _has_null(texts: Sequence[str]) -> bool:
    return not _NULLS.isdisjoint(map(str.lower, texts))


def _texts(cells: Sequence[object], places: Sequence[str]) -> list[str]:
    return [cell.strip() if isinstance(cell, str) else _not_text(cell, places[at]) for at, cell in enumerate(cells)]


def _not_text(cell: object, place: str) -> str:
    if cell is not None:
        raise InputError(f"{place}: an event has one item, one group and one time, not a {type(cell).__name__}.")
    return ""
