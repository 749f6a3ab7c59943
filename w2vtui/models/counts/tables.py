"""The two tables of GloVe and full softmax, and how they follow what a user does to `wv`."""

import operator
from typing import Any, ClassVar, Generic

import numpy as np

from w2vtui.corpus.cooccurrence import Counts
from w2vtui.errors import TrainingError
from w2vtui.models.base import Model
from w2vtui.models.counts.job import Counted, S
from w2vtui.models.layout import NEW, Layout
from w2vtui.vectors.adapters import ModelAdapter, locks
from w2vtui.vectors.tables import Tables
from w2vtui_kernels.rng import seed_for
from w2vtui_kernels.simd import LINE, aligned


class CountTables(Model, Generic[S]):
    """`centre_rows` and `context_rows` have a row a word: its vector, what else its kernel keeps, and then zeros."""

    _spec: type[S]
    _extras: ClassVar[int]
    """How many values follow the vector in a row."""
    _derives_vectors = True
    _unsaved = (*Model._unsaved, "_counted", "_held")
    _counted: Counted | None = None
    _held: tuple[np.ndarray, ...] = ()
    """The tables that kernels are working on."""
    vector_size: int
    centre_rows: np.ndarray
    context_rows: np.ndarray
    free: np.ndarray
    """The factor on each word's updates, as the kernels take it. It follows `wv.vectors_lockf`."""
    trained: bool
    warm: bool
    """Whether training has begun on these tables, and whether they hold vectors from elsewhere."""

    @property
    def _settings(self) -> S:
        """As the attributes are now, since a user may set them."""
        return self._spec.of(self)

    @property
    def _width(self) -> int:
        return -(-(self.vector_size + self._extras) // LINE) * LINE

    @property
    def centre_vectors(self) -> np.ndarray:
        """u, a row for each word of `wv`. It is a view of the live table."""
        return self._columns("centre_rows", slice(self.vector_size))

    @property
    def context_vectors(self) -> np.ndarray:
        """v, a row for each word of `wv`. It is a view of the live table."""
        return self._columns("context_rows", slice(self.vector_size))

    @property
    def cooccurrences(self) -> Counts | None:
        """What the model was last trained on. It is not saved, so a loaded model has None."""
        self._follow_order()
        return self._counted.counts if self._counted else None

    def _tables(self) -> Tables:
        """Views of the live tables."""
        factors = self._locks()
        return Tables(self.centre_vectors, self.context_vectors, locks=None if (factors == 1).all() else factors)

    def _adapter(self) -> "CountAdapter":
        self._follow_wv()
        return CountAdapter(self)

    def _fill(self, centre: np.ndarray, context: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> None:
        """Give first values to `centre` and `context`, which are zero and will be the rows of these words."""
        raise NotImplementedError

    def _derived_vectors(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        first, *others = (table[rows, : self.vector_size] for table in self._summed_tables())
        with np.errstate(all="ignore"):
            return first + others[0] if others else first.copy()

    def _summed_tables(self) -> list[np.ndarray]:
        """Those whose sum is `wv.vectors`."""
        return [self.centre_rows, self.context_rows]

    def _put(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """The tables that add up to a word's vector share it evenly."""
        self._check_tables()
        for table in (tables := self._summed_tables()):
            table[rows, : self.vector_size] = vectors / len(tables)
        self.warm |= bool(len(rows))

    def _grow(self, kept: int) -> None:
        """Make a row for each word, keeping the first `kept` rows."""
        wv, centre, context = self.wv, aligned(len(self.wv), self._width), aligned(len(self.wv), self._width)
        factors = np.ones(len(wv), np.float32)
        if kept:
            centre[:kept], context[:kept] = self.centre_rows, self.context_rows
            factors[:kept] = np.resize(locks(wv)[0], kept)
        else:
            self.trained = self.warm = False
        self._fill(centre[kept:], context[kept:], np.arange(kept, len(wv)), self._random(kept))
        self.centre_rows, self.context_rows, wv.vectors_lockf, self._counted = centre, context, factors, None
        self._check_tables()
        self._publish()

    def _random(self, kept: int) -> np.random.Generator:
        return np.random.default_rng(seed_for(self._settings.seed, kept))

    def _word_tables(self) -> dict[str, tuple[object, float]]:
        return {"centre_rows": (self, 0), "context_rows": (self, 0), "vectors_lockf": (self.wv, 1)}

    def _rearrange(self, origins: np.ndarray) -> None:
        self._counted, new = None, np.flatnonzero(origins == NEW)
        self.wv.allocate_vecattrs(["count"], [int])
        self._check_tables()
        centre, context = aligned(len(new), self._width), aligned(len(new), self._width)
        self._fill(centre, context, new, self._random(len(origins) - len(new)))
        self.centre_rows[new], self.context_rows[new] = centre, context

    def _follow_order(self) -> None:
        """For members that may be read often: sorting replaces the list of words, and adding lengthens it."""
        layout, words = self._layout, self.wv.index_to_key
        if layout and (words is not layout.listed or len(words) != len(layout.keys)):
            self._follow_wv()

    def _columns(self, table: str, columns: slice | int) -> np.ndarray:
        self._follow_order()
        return getattr(self, table)[:, columns]

    def _locks(self) -> np.ndarray:
        """A word that was added by hand, and so has no count, is not trained."""
        counted = self.wv.expandos.get("count", np.ones(len(self.wv))) > 0
        return np.resize(locks(self.wv)[0], len(counted)) * counted

    def _check_tables(self) -> None:
        """Kernels need aligned memory that they may write. A loaded model has no such tables."""
        shape = (len(self.wv), self._width)
        if self.wv.vector_size != self.vector_size or not self.centre_rows.shape == self.context_rows.shape == shape:
            raise TrainingError("vector_size or a table was changed, and no longer fits wv. Call build_vocab.")
        if self._trainings and any(map(operator.is_not, self._held, (self.centre_rows, self.context_rows))):
            raise TrainingError("A table was replaced during training. Change its numbers in place.")
        for name in ("centre_rows", "context_rows"):
            table = getattr(self, name)
            plain = type(table) is np.ndarray and table.dtype == np.float32 and table.flags.carray
            if not plain or table.ctypes.data % (4 * LINE):
                setattr(self, name, aligned(*shape))
                getattr(self, name)[:] = table
        if self._trainings:
            self.free[:] = self._locks()
        else:
            self.free, self._held = self._locks(), ()

    def _load_specials(self, *args: Any, **kwargs: Any) -> None:
        super()._load_specials(*args, **kwargs)
        self._migrate()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._migrate()

    def _migrate(self) -> None:
        """In format 1 the locks are only in `free`, as bytes, and changes to `wv` have not reached the tables."""
        if hasattr(self, "free") and self.free.dtype == np.uint8 and self._layout:
            self.wv.vectors_lockf = np.asarray(self.free, np.float32)
            self._layout = Layout(self.wv.index_to_key[: len(self.free)], {}, None)


def scatter(rows: np.ndarray, columns: int, spread: float, random: np.random.Generator) -> None:
    """Fill the first columns evenly from a range of this width around zero, and the rest with zeros."""
    random.random(dtype=np.float32, out=rows)
    rows -= 0.5
    rows *= spread
    rows[:, columns:] = 0


class CountAdapter(ModelAdapter):
    def __init__(self, model: CountTables[Any]) -> None:
        super().__init__(model.wv)
        self.model, self.settings = model, model._settings

    def vectors(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.model._derived_vectors(rows)

    def centres(self, rows: np.ndarray) -> np.ndarray:
        return self.model.centre_vectors[rows]

    def fixed_tables(self) -> Tables:
        return self.model._tables()
