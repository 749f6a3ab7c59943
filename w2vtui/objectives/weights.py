"""A private copy of a model's tables, which holds only the rows that have changed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Move(NamedTuple):
    """Amounts to add to rows of a table. A row named twice takes both. No rows means all of them."""

    table: str
    rows: np.ndarray | None
    amounts: np.ndarray

    def times(self, factor: float) -> "Move":
        return self._replace(amounts=self.amounts * float(factor))


@dataclass(frozen=True, eq=False)
class Weights:
    """Never changed in place, and neither are the tables under it: to undo a step, keep the Weights from before it."""

    tables: Mapping[str, np.ndarray]
    changed: Mapping[str, Mapping[int, np.ndarray]] = field(default_factory=dict)

    def rows(self, table: str, rows: np.ndarray | None) -> np.ndarray:
        """Those rows as float64, or the whole table in its own type."""
        changed = self.changed.get(table, {})
        if rows is None:
            whole = np.array(self.tables[table]) if changed else np.asarray(self.tables[table])
            for row, value in changed.items():
                whole[row] = value
            return whole
        found = np.array(self.tables[table][rows], np.float64)
        for place, row in enumerate(rows.tolist() if changed else ()):
            if row in changed:
                found[place] = changed[row]
        return found

    def lock(self, move: Move) -> float:
        """The factor on a move of one word's row. A count model locks its vectors in both tables, and no bias."""
        if "locks" not in self.tables or move.rows is None or move.amounts.ndim == 1:
            return 1
        return float(self.tables["locks"][move.rows[0] % len(self.tables["locks"])])

    def moved(self, moves: Iterable[Move]) -> "Weights":
        after = self
        for table, rows, amounts in moves:
            if rows is None:
                after = Weights(
                    {**after.tables, table: after.rows(table, None) + amounts}, {**after.changed, table: {}}
                )
                continue
            fresh = dict(zip(rows.tolist(), after.rows(table, rows), strict=True))
            for row, amount in zip(rows.tolist(), amounts, strict=True):
                fresh[row] = fresh[row] + amount
            after = Weights(after.tables, {**after.changed, table: {**after.changed.get(table, {}), **fresh}})
        return after


def merged(moves: Iterable[Move]) -> dict[str, Move]:
    """One move a table, with each row once and in order."""
    by_table: dict[str, list[Move]] = {}
    for move in moves:
        by_table.setdefault(move.table, []).append(move)
    return {table: _merge(group) for table, group in by_table.items()}


def _merge(moves: list[Move]) -> Move:
    table, rows, amounts = moves[0]
    if rows is None:
        return Move(table, None, sum((move.amounts for move in moves[1:]), amounts))
    rows, places = np.unique(
        np.concatenate([move.rows for move in moves if move.rows is not None]), return_inverse=True
    )
    total = np.zeros((len(rows), *amounts.shape[1:]))
    np.add.at(total, places, np.concatenate([move.amounts for move in moves]))
    return Move(table, rows, total)
