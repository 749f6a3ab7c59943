"""Opening gensim's files, which are pickles, without running code from them.

A pickle can call whatever it can name, so it may name only what is listed here. It gets stand-ins even for those:
a model's constructor would read a corpus and train, and NumPy's own unpickling takes raw bytes for pointers if told to.
"""

import collections
import glob
import pickle
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

from w2vtui.archives import COMPRESSED
from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.arrays import MARKS

CLASSES = {
    "gensim.models.callbacks": "CallbackAny2Vec",
    "gensim.models.doc2vec": "Doc2Vec Doc2VecTrainables Doc2VecVocab",
    "gensim.models.fasttext": "FastText FastTextKeyedVectors FastTextTrainables FastTextVocab",
    "gensim.models.keyedvectors": "CompatVocab Doc2VecKeyedVectors EuclideanKeyedVectors FastTextKeyedVectors "
    "KeyedVectors Vocab Word2VecKeyedVectors",
    "gensim.models.poincare": "NegativesBuffer PoincareKeyedVectors PoincareModel",
    "gensim.models.word2vec": "Vocab Word2Vec Word2VecTrainables Word2VecVocab",
    "w2vtui.models.fasttext": "FastText",
    "w2vtui.models.glove": "GloVe",
    "w2vtui.models.softmax": "SoftmaxSkipGram",
    "w2vtui.models.word2vec": "Word2Vec",
}
"""A file may make blank instances of these, and set their attributes."""


class _Type:
    """Stands in for a dtype. Only its code and byte order are taken from the file."""

    def __init__(self, code: str, *_: Any) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biufSUO":
            raise InputError(f"refused an array of type '{visible(code)}', which vectors do not need.")

    def __setstate__(self, state: tuple) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray):
    """An array while it is being unpickled."""

    def __setstate__(self, state: Any) -> None:
        *_, shape, kind, fortran, data = state
        if kind.dtype.hasobject and (type(data) is not list or len(data) != np.prod(shape, dtype=object)):
            raise pickle.UnpicklingError("an array has the wrong number of items")
        super().__setstate__((1, shape, kind.dtype, fortran, data))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)


class _Unused:
    """Stands in for what looking at vectors does not need, such as the state of a random generator."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


def _bytes(data: str | bytes, encoding: str = "latin1") -> bytes:
    return data.encode("latin1") if isinstance(data, str) else data


_STAND_INS: dict[str, Callable[..., Any]] = {
    "_codecs.encode": _bytes,
    "builtins.bytes": lambda: b"",
    "copy_reg._reconstructor": lambda blank, *_: blank(),
    "gensim.utils.call_on_class_only": _Unused,
    "numpy.dtype": _Type,
    "numpy.ndarray": _Unused,
    "numpy._core.multiarray._reconstruct": lambda *_: _Array(0),
    "numpy._core.multiarray.scalar": lambda kind, data: np.frombuffer(_bytes(data), kind.dtype)[0],
    "numpy._core.numeric._frombuffer": lambda data, kind, shape, order: (
        np.frombuffer(bytearray(memoryview(data)), kind.dtype).reshape(shape, order=order).view(_Array)
    ),
    **dict.fromkeys(
        (
            f"numpy.random.{name}"
            for name in (
                "__RandomState_ctor",
                "_mt19937.MT19937",
                "_pcg64.PCG64",
                "_pickle.__bit_generator_ctor",
                "_pickle.__generator_ctor",
                "_pickle.__randomstate_ctor",
                "bit_generator.SeedSequence",
                "bit_generator.__pyx_unpickle_SeedSequence",
            )
        ),
        _Unused,
    ),
}
_IMMUTABLE: dict[str, Any] = {
    **{f"builtins.{item.__name__}": item for item in (dict, float, frozenset, hash, int, list, object, set)},
    "builtins.long": int,
    "collections.OrderedDict": collections.OrderedDict,
    "collections.defaultdict": collections.defaultdict,
    "numpy.float32": np.float32,
    "numpy.float64": np.float64,
}


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, encoding="latin1")  # Python 2 stored arrays as str
        self.instances: list[Any] = []

    def find_class(self, module: str, name: str) -> Any:
        today = f"{module}.{name}".replace("__builtin__.", "builtins.").replace("numpy.core.", "numpy._core.")
        if today in _IMMUTABLE:
            return _IMMUTABLE[today]
        if today in _STAND_INS:  # wrapped afresh, since a pickle can set attributes on what it is given
            return lambda *args: _STAND_INS[today](*args)
        if name not in CLASSES.get(module, "").split():
            old = module.startswith("gensim.models.") and ("wrappers" in module or name == "DocvecsArray")
            raise InputError(
                f"refused to load '{visible(module)}.{visible(name)}' from this pickle, "
                + (_TOO_OLD if old else "since that could run code. If you trust the file, load it with gensim and ")
                + "save its .wv."
            )
        import_module(module)
        kind = super().find_class(module, name)

        def blank(_: type) -> Any:
            self.instances.append(object.__new__(kind))
            return self.instances[-1]

        return type(name, (), {"__new__": blank})


_TOO_OLD = "which gensim 4 no longer has. Load the file with gensim 3.8.3 and "


def read_pickle(stream: IO[bytes], path: Path) -> Any:
    """A gensim model or KeyedVectors, with the arrays of its side files, as gensim's own `load` would give it."""
    unpickler = _Unpickler(stream)
    try:
        loaded = unpickler.load()
        if not hasattr(loaded, "_load_specials"):
            raise InputError(f"this pickle holds a {type(loaded).__name__}, not a gensim model or KeyedVectors.")
        for instance in unpickler.instances:
            _tidy(vars(instance))
        base, ending = _side_files(path)
        loaded._load_specials(str(base), None, ending == "npz", partial(_side_file, base, ending))
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"its side file {visible(error.filename)} is missing. Keep the two together.") from None
    except (AttributeError, TypeError) as error:
        raise InputError(f"the file is damaged, or too old for gensim 4 ({visible(error)[:200]}).") from None
    except Exception as error:  # unpickling a damaged file can raise nearly anything
        cause = visible(error)[:200] or type(error).__name__
        raise InputError(f"the file, or a side file, looks cut off or damaged ({cause}).") from None
    return loaded


def _side_files(path: Path) -> tuple[Path, str]:
    """How their names begin and end. Those of a file that was compressed after saving still bear its old name."""
    if path.suffix not in (*COMPRESSED, ".zip"):
        return path, "npy"
    beside = next(path.parent.glob(f"{glob.escape(path.name)}.*.np[yz]"), None)
    return (path, beside.suffix[1:]) if beside else (path.with_suffix(""), "npy")


def _side_file(base: Path, ending: str, *parts: str) -> str:
    """gensim opens no side file but by this name. It would unpickle some, and no pickle begins as NumPy's files do."""
    path = Path(".".join((*parts, ending)))
    if path.parent != base.parent:
        raise InputError(f"refused the side file {visible(path)}, which is not beside it.")
    with path.open("rb") as file:
        if not file.read(8).startswith(MARKS):
            raise InputError(f"refused the side file {visible(path)}, which is not a plain NumPy array.")
    return str(path)


def _tidy(attributes: dict[str, Any]) -> None:
    """Replace the stand-ins."""
    for name in ("load", "buckets_word"):  # a stand-in; and row numbers, which gensim works out again
        attributes.pop(name, None)
    for name, value in attributes.items():
        if isinstance(value, _Unused):
            attributes[name] = np.random.RandomState(attributes.get("seed"))
        elif isinstance(value, _Array):
            attributes[name] = np.asarray(value)
    for name, value in attributes.get("expandos", {}).items():
        attributes["expandos"][name] = value = np.asarray(value)
        for row, item in enumerate(value if value.dtype.hasobject else ()):
            value[row] = np.asarray(item) if isinstance(item, _Array) else item
