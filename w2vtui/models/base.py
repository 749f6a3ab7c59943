"""What every model promises: its tables follow `wv`, are checked before any kernel runs, and are saved one way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, ClassVar, Self

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from w2vtui.errors import InputError, TrainingError
from w2vtui.models import saving
from w2vtui.models.inputs import Reader
from w2vtui.models.layout import Layout, checksums
from w2vtui.models.stand_in import REPLACED, StandIn
from w2vtui.notebook import card, chart
from w2vtui.vectors.adapters import Adaptable


class WrongModelError(InputError, AttributeError):
    """The file holds another kind of object. gensim raises AttributeError for that."""


class Model(SaveLoad, Adaptable, metaclass=StandIn):
    """`wv` belongs to the user, who may sort it, add to it, and set or lock its rows between calls.

    A model keeps other tables beside it. `_check` brings those into line, and is called before any kernel runs.
    """

    wv: KeyedVectors
    losses: Sequence[float]
    _derives_vectors: ClassVar[bool] = False
    """Whether `wv.vectors` is worked out from the tables, and is not itself the table that is trained."""
    _unsaved: ClassVar[tuple[str, ...]] = ("_reader", "_layout", "_trainings")
    _layout: Layout | None = None
    _trainings = 0
    """Calls of `train` that are in progress."""

    def save(self, fname_or_handle: saving.Place | IO[bytes], *args: Any, **kwargs: Any) -> None:
        """Save with gensim's arguments, all or nothing. The corpus and the callbacks are left out."""
        own_subclass = REPLACED and not type(self).__module__.startswith("w2vtui.")  # a gensim program expects it back
        saving.save(self if own_subclass else self._to_save(), fname_or_handle, *args, **kwargs)

    @classmethod
    def load(
        cls, fname: saving.Place, mmap: str | None = None, *, trusted: bool | None = None, rethrow: bool = False
    ) -> Self:
        """Open a saved model. Only a `trusted` file may name classes and functions of its own, and so run any code.

        Under `patch` a file is trusted unless the call says otherwise, as in gensim.
        """
        loaded = saving.load(fname, mmap, trusted, cls)
        if (model := cls._from_saved(loaded)) is None:
            raise WrongModelError(f"{fname} holds a {type(loaded).__name__}, not a {cls.__name__}.")
        return model

    def __getstate__(self) -> dict[str, Any]:
        self._follow_wv()
        return {name: value for name, value in vars(self).items() if name not in self._unsaved}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._restored()

    def _save_specials(self, *args: Any, **kwargs: Any) -> Any:
        self._follow_wv()  # while the arrays are still in place
        return super()._save_specials(*args, **kwargs)

    def _load_specials(self, *args: Any, **kwargs: Any) -> None:
        super()._load_specials(*args, **kwargs)
        self._restored()

    def _restored(self) -> None:
        """Under `patch`, what gensim pickled arrives in our classes. Its `cum_table` is the last table to be loaded."""
        if "losses" not in vars(self) and hasattr(self, "cum_table") and hasattr(self.wv, "index_to_key"):
            self._adopt()
        self._note_layout()

    def _adopt(self) -> None:
        """Bring tables that gensim's own class has made into line."""

    def _repr_html_(self) -> str:
        if not len(self.wv):
            return card(type(self).__name__, [("words", "none yet")])
        settings, first = self._adapter().settings, ", ".join(str(word)[:30] for word in self.wv.index_to_key[:10])
        given = {name: value for name, value in settings.given.items() if value != settings.declared()[name].default}
        facts = [
            ("model", f"{settings.model}, {self.wv.vector_size} dimensions"),
            ("words", f"{len(self.wv):,}: {first}{', …' if len(self.wv) > 10 else ''}"),
            ("settings", ", ".join(f"{name}={value}" for name, value in given.items())),
            ("loss", f"{self.losses[-1]:.4g}" if self.losses else ""),
        ]
        curve = np.arange(1, len(self.losses) + 1), np.array(self.losses)
        return card(type(self).__name__, facts, picture=chart({"training loss": curve}, "epoch"))

    def _to_save(self) -> SaveLoad:
        return self

    @classmethod
    def _from_saved(cls, loaded: object) -> Self | None:
        return loaded if isinstance(loaded, cls) else None

    @cached_property
    def _reader(self) -> Reader:
        return Reader()

    # What each model says about its own tables.

    def _word_tables(self) -> dict[str, tuple[object, float]]:
        """The tables with a row a word, besides `wv.vectors`: each one's name, its owner and a new row's value."""
        raise NotImplementedError

    def _rearrange(self, origins: np.ndarray) -> None:
        """Mend whatever else depends on the order of words, after the word tables have followed it."""

    def _check_tables(self) -> None:
        """Refuse tables that a kernel could not take, and copy those that are only in the wrong form."""
        raise NotImplementedError

    def _derived_vectors(self) -> np.ndarray:
        """What `wv.vectors` should be, by the tables."""
        return self.wv.vectors

    def _put(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """Change the tables so that these words have these vectors."""
        self.wv.vectors[rows] = vectors

    # Keeping the two in step.

    def _check(self) -> None:
        """Kernels check no bounds, so this comes before any of them runs, and again after each callback."""
        wv = self.wv
        if self._trainings and self._words_changed():
            raise _vocabulary_in_use()
        if np.shape(wv.vectors) != (len(wv), wv.vector_size):
            raise TrainingError(
                f"wv has {len(wv):,} words of {wv.vector_size} dimensions, but wv.vectors is {np.shape(wv.vectors)}. "
                "Add words with build_vocab(update=True) or wv.add_vectors."
            )
        self._follow_wv()
        wv.allocate_vecattrs()
        if "count" not in wv.expandos:
            raise TrainingError("The model's words have no counts: call build_vocab before train.")
        self._check_tables()

    def _follow_wv(self) -> None:
        """Move each table's rows to where their words are now, and take in the vectors that were set."""
        layout, wv = self._layout, self.wv
        if layout is None or np.shape(getattr(wv, "vectors", ())) != (len(wv), wv.vector_size):
            return
        if not self._words_changed():
            if not self._derives_vectors:
                return
            if layout.checksums is None or len(layout.checksums) != len(wv):
                suspects = np.arange(len(wv))
            elif not len(suspects := np.flatnonzero(checksums(wv.vectors) != layout.checksums)):
                return
        elif self._trainings:  # the next check will refuse it
            return
        else:
            origins, suspects = layout.origins(wv.index_to_key), np.arange(len(wv))
            for name, (owner, fresh) in self._word_tables().items():
                if isinstance(table := getattr(owner, name, None), np.ndarray):
                    setattr(owner, name, layout.follow(name, table, origins, fresh))
            wv.allocate_vecattrs()
            wv.norms = None
            self._rearrange(origins)
        if self._derives_vectors:
            rows = suspects[(self._derived_vectors()[suspects] != wv.vectors[suspects]).any(axis=1)]
            self._put(rows, np.asarray(wv.vectors[rows], np.float32))
        self._note_layout()

    def _follow_rows(self, rows: np.ndarray) -> None:
        """As `_follow_wv`, for a call that changes no table and needs only these words to be in their places."""
        if not (self._layout and self._layout.has_rows(self.wv.index_to_key, rows[rows >= 0].tolist())):
            self._follow_wv()

    def _publish(self) -> None:
        """Bring `wv` up to date with the tables."""
        if self._trainings and self._words_changed():
            return
        self.wv.vectors, self.wv.norms = self._derived_vectors(), None
        self._note_layout()

    def _note_layout(self) -> None:
        wv = getattr(self, "wv", None)
        if wv is None or not hasattr(wv, "index_to_key"):
            return
        found = {name: getattr(owner, name, None) for name, (owner, _) in self._word_tables().items()}
        tables = {name: table for name, table in found.items() if isinstance(table, np.ndarray)}
        derived = getattr(wv, "vectors", None) if self._derives_vectors else None
        self._layout = Layout(wv.index_to_key, tables, derived, self._layout)

    def _words_changed(self) -> bool:
        return self._layout is not None and not self._layout.has_words(self.wv.index_to_key)

    @contextmanager
    def _training(self) -> Iterator[None]:
        """The vocabulary is fixed for this long."""
        self._note_layout()
        self._trainings += 1
        try:
            yield
        finally:
            self._trainings -= 1

    def _require_idle(self) -> None:
        if self._trainings:
            raise _vocabulary_in_use()


def _vocabulary_in_use() -> TrainingError:
    return TrainingError("The vocabulary cannot change during training. Change it between calls of train.")
