"""Opening gensim's files, which are pickles, without running code from them.

A pickle can call whatever it can name, so it gets real objects only for what is listed here, and an inert stand-in for
anything else. Even the listed names are wrapped: a model's constructor would read a corpus and train, and NumPy's own
unpickling takes raw bytes for pointers if told to.
"""

import collections
import datetime
import decimal
import fractions
import glob
import pathlib
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

from w2vtui.errors import InputError, notify
from w2vtui.files.archives import COMPRESSED
from w2vtui.text import visible
from w2vtui.vectors.formats.npy import MARKS
from w2vtui.vectors.to_gensim import make_cum_table

CLASSES = {
    "argparse": "Namespace",
    "uuid": "UUID",
    "gensim.models.callbacks": "CallbackAny2Vec",
    "gensim.models.doc2vec": "Doc2Vec Doc2VecTrainables Doc2VecVocab",
    "gensim.models.fasttext": "FastText FastTextKeyedVectors FastTextTrainables FastTextVocab",
    "gensim.models.keyedvectors": "CompatVocab Doc2VecKeyedVectors EuclideanKeyedVectors FastTextKeyedVectors "
    "KeyedVectors Vocab Word2VecKeyedVectors",
    "gensim.models.phrases": "FrozenPhrases Phraser Phrases",
    "gensim.models.poincare": "NegativesBuffer PoincareKeyedVectors PoincareModel",
    "gensim.models.word2vec": "Vocab Word2Vec Word2VecTrainables Word2VecVocab",
    "w2vtui.models.fasttext": "FastText",
    "w2vtui.models.glove": "GloVe",
    "w2vtui.models.phrases": "FrozenPhrases Phrases",
    "w2vtui.models.softmax": "SoftmaxSkipGram",
    "w2vtui.models.word2vec": "Word2Vec",
}
"""A file may make blank instances of these, and set their attributes."""
DROPPED = ("callbacks", "_train_epoch", "_train_epoch_corpusfile", "_do_train_job")
"""Attributes that only serve one call of `train`: its callbacks, and what a Monitor had put on a stock model."""


class _Refused:
    """Stands in for a class or function that is not listed, and for whatever is made with it. It does nothing."""

    name = ""

    def __init__(self, *_: Any, **__: Any) -> None: ...

    def _ignore(self, *_: Any) -> None: ...

    __setstate__ = __setitem__ = append = extend = add = _ignore

    def __call__(self, *_: Any) -> "_Refused":
        return self


def _refused(name: str) -> type[_Refused]:
    return type("Refused", (_Refused,), {"name": name})


class _Dtype:
    """Stands in for a dtype. Only its code and byte order are taken from the file."""

    def __init__(self, code: str, *_: Any) -> None:
        self.dtype = np.dtype(str(code))

    def __setstate__(self, state: tuple) -> None:
        unit = state[-1][1] if self.dtype.kind in "mM" else None
        if unit and unit[0] != b"generic":
            self.dtype = np.dtype(f"{self.dtype.kind}8[{int(unit[1])}{unit[0].decode()}]")
        self.dtype = self.dtype.newbyteorder(state[1])


def _dtype(code: str, *_: Any) -> "_Dtype | _Refused":
    return _Dtype(code) if np.dtype(str(code)).kind in "biufcmMSUO" else _refused(f"numpy.dtype({code})")()


class _Array(np.ndarray):
    """An array while it is being unpickled."""

    def __setstate__(self, state: Any) -> None:
        *_, shape, kind, fortran, data = state
        if isinstance(kind, _Refused):
            shape, kind, data = (1,), _Dtype("O"), [kind]
        if kind.dtype.hasobject and (type(data) is not list or len(data) != np.prod(shape, dtype=object)):
            raise pickle.UnpicklingError("an array has the wrong number of items")
        super().__setstate__((1, shape, kind.dtype, fortran, data))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)


def _scalar(kind: Any, data: Any) -> Any:
    if isinstance(kind, _Refused):
        return kind
    return np.frombuffer(_bytes(data), kind.dtype)[0] if kind.dtype.itemsize else kind.dtype.type()


def _from_buffer(data: Any, kind: Any, shape: tuple, order: Any, axes: tuple | None = None) -> Any:
    if isinstance(kind, _Refused):
        return kind
    items = np.frombuffer(data if type(data) is bytearray else bytearray(memoryview(data)), kind.dtype)
    return items.reshape(shape, order=order) if axes is None else items.reshape(shape).transpose(axes)


class _Random:
    """Stands in for a random generator or a part of one."""

    state: Any = None

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def restored(self, seed: Any) -> np.random.RandomState:
        random = np.random.RandomState(seed)
        is_twister = isinstance(self.state, dict) and self.state.get("bit_generator") == "MT19937"
        if is_twister and 0 <= self.state["state"]["pos"] <= 624:  # NumPy would index by it unchecked
            random.set_state(self.state)
        return random


def _bytes(data: str | bytes, encoding: str = "latin1") -> bytes:
    return data.encode("latin1") if isinstance(data, str) else data


_STAND_INS: dict[str, Callable[..., Any]] = {
    "_codecs.encode": _bytes,
    "builtins.bytearray": lambda data=b"": bytearray(memoryview(data)),
    "builtins.bytes": lambda: b"",
    "collections.Counter": collections.Counter,
    "copy_reg._reconstructor": lambda blank, *_: blank(),
    "copyreg._reconstructor": lambda blank, *_: blank(),
    "fractions.Fraction": fractions.Fraction,
    "numpy.dtype": _dtype,
    "numpy._core.multiarray._reconstruct": lambda *_: _Array(0),
    "numpy._core.multiarray.scalar": _scalar,
    "numpy._core.numeric._frombuffer": _from_buffer,
    "pathlib.PosixPath": pathlib.Path,
    "pathlib._local.PosixPath": pathlib.Path,
    "pathlib.WindowsPath": pathlib.PureWindowsPath,
    "numpy.random.__RandomState_ctor": _Random,
    "numpy.random._mt19937.MT19937": _Random,
    "numpy.random._pcg64.PCG64": _Random,
    "numpy.random._pickle.__bit_generator_ctor": _Random,
    "numpy.random._pickle.__generator_ctor": _Random,
    "numpy.random._pickle.__randomstate_ctor": _Random,
    "numpy.random.bit_generator.SeedSequence": _Random,
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence": _Random,
}
_IMMUTABLE: dict[str, Any] = {
    **{f"builtins.{kind.__name__}": kind for kind in (complex, dict, float, frozenset, hash, int, list, object, set)},
    **{f"datetime.{name}": getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta", "timezone")},
    **{f"collections.{name}": getattr(collections, name) for name in ("OrderedDict", "defaultdict", "deque")},
    **{f"numpy.{name}": getattr(np, name) for name in ("float16", "float32", "float64")},
    "builtins.long": int,
    "decimal.Decimal": decimal.Decimal,
}
_FUNCTIONS = (
    "gensim.models.phrases.npmi_scorer",
    "gensim.models.phrases.original_scorer",
    "gensim.utils.call_on_class_only",
)
"""An attribute may be one of these. It is put in once the file has been read, so that the file cannot call it."""


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], also: type | None) -> None:
        super().__init__(stream, encoding="latin1")  # Python 2 stored arrays as str
        self.also = also
        self.instances: list[Any] = []
        self.refused: list[str] = []

    def find_class(self, module: str, name: str) -> Any:
        full_name = f"{module}.{name}".replace("__builtin__.", "builtins.").replace("numpy.core.", "numpy._core.")
        if full_name in _IMMUTABLE:
            return _IMMUTABLE[full_name]
        if full_name in _STAND_INS:  # wrapped afresh, since a pickle can set attributes on what it is given
            return lambda *args: _STAND_INS[full_name](*args)
        if full_name == "pkgutil.resolve_name":  # how a patched program's pickles name gensim's classes
            return lambda named: self.find_class(*named.split(":"))
        if self.also and (module, name) == (self.also.__module__, self.also.__qualname__):
            kind = self.also
        elif name in CLASSES.get(module, "").split():
            kind = getattr(import_module(module), name)
        else:
            if full_name not in ("numpy.ndarray", *_FUNCTIONS):  # models name these, and nothing calls them
                self.refused.append(full_name)
            return _refused(full_name)

        def blank(_: type) -> Any:
            self.instances.append(object.__new__(kind))
            return self.instances[-1]

        return type(name, (), {"__new__": blank})


def read_pickle(stream: IO[bytes], path: Path, mmap: str | None = None, also: type | None = None) -> Any:
    """A gensim model or KeyedVectors, with the arrays of its side files, as gensim's own `load` would give it.

    `also` is one more class that the file may hold. Errors do not name the file.
    """
    unpickler = _Unpickler(stream, also)
    try:
        loaded = unpickler.load()
        if isinstance(loaded, _Refused):
            raise _refusal(loaded.name, whole_file=True)
        if not hasattr(loaded, "_load_specials"):
            raise InputError(f"this pickle holds a {type(loaded).__name__}, not a gensim model or KeyedVectors.")
        for instance in unpickler.instances:
            _replace_stand_ins(getattr(instance, "__dict__", {}))
        if unpickler.refused:
            _drop_or_refuse(loaded, path)
        base, ending = _side_files(path)
        if mmap and ending == "npz" and any(getattr(each, "__numpys", ()) for each in unpickler.instances):
            raise MappingError("its side files are compressed, so they cannot be mapped. Load it with mmap=None.")
        load_specials(loaded, str(base), mmap, ending == "npz", partial(_side_file, base, ending))
        for instance in unpickler.instances:  # gensim passes over the `wv` of a model that pickle.dump wrote
            if getattr(instance, "buckets_word", ()) is None:
                instance.recalc_char_ngram_buckets()
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"its side file {visible(error.filename)} is missing. Keep the two together.") from None
    except MemoryError:
        raise InputError("it does not fit in memory, or the file is damaged.") from None
    except (AttributeError, TypeError) as error:
        raise OldFileError(f"the file is damaged, or too old for gensim 4 ({visible(error)[:200]}).") from None
    except Exception as error:  # unpickling a damaged file can raise nearly anything
        cause = visible(error)[:200] or type(error).__name__
        raise InputError(f"the file, or a side file, looks cut off or damaged ({cause}).") from None
    return loaded


def load_specials(loaded: Any, name: str, mmap: str | None, compressed: bool, side_file: Callable[..., str]) -> None:
    """Read the side files as gensim does, but without its noise table, which is slow and fails on an added word."""
    loaded.make_cum_table = partial(make_cum_table, loaded)
    try:
        loaded._load_specials(name, mmap, compressed, side_file)
    finally:
        del loaded.make_cum_table


class OldFileError(InputError, AttributeError):
    """gensim raises AttributeError for a file that it can no longer read."""


class MappingError(InputError, OSError):
    """gensim raises OSError for a file that it cannot map."""


def _drop_or_refuse(loaded: Any, path: Path) -> None:
    """Drop stored callbacks. Anything else that the file needs and did not get is an error."""
    for attribute in DROPPED:
        if (name := next(_refused_within(vars(loaded).get(attribute)), None)) and attribute == "callbacks":
            loaded.callbacks = ()
            message = f"{visible(path)}: its stored callback '{visible(name)}' was left out. Give callbacks to train."
            notify(message)
        elif name:
            del vars(loaded)[attribute]
    if name := next(_refused_within(loaded), None):
        raise _refusal(name)


def _refused_within(root: Any) -> Iterator[str]:
    seen, pending = set(), [root]
    while pending:
        item = pending.pop()
        if type(item) in (str, int) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, _Refused) or (isinstance(item, type) and issubclass(item, _Refused)):
            yield str(item.name)
        elif isinstance(item, dict):
            pending += [*item, *item.values(), getattr(item, "default_factory", None)]
        elif isinstance(item, list | tuple | set | frozenset | collections.deque):
            pending += item
        elif isinstance(item, np.ndarray):
            pending += list(item.flat) if item.dtype.hasobject else []
        elif not callable(item):
            pending += getattr(item, "__dict__", {}).values()


def _refusal(name: str, whole_file: bool = False) -> InputError:
    module, _, kind = visible(name).rpartition(".")
    if module.startswith("gensim.models.") and ("wrappers" in module or kind == "DocvecsArray"):
        return OldFileError(f"gensim 4 has no '{module}.{kind}'. Load the file with gensim 3.8.3 and save its .wv.")
    if whole_file and module.startswith("gensim."):
        return InputError(f"this is a gensim {kind}, not a model of word vectors or a KeyedVectors.")
    return InputError(
        f"refused to load '{module}.{kind}' from this pickle, since that could run code. If you trust the file, "
        "open it with the model's load(path, trusted=True)."
    )


def _side_files(path: Path) -> tuple[Path, str]:
    """The start and ending of the side files' names. A file compressed after saving has them under its old name."""
    if path.suffix not in (*COMPRESSED, ".zip"):
        return path, "npy"
    beside = next(path.parent.glob(f"{glob.escape(path.name)}.*.np[yz]"), None)
    return (path, beside.suffix[1:]) if beside else (path.with_suffix(""), "npy")


def _side_file(base: Path, ending: str, *parts: str) -> str:
    """The path for gensim to open. gensim would unpickle a side file that is not NumPy's, so such a file is refused."""
    path = Path(".".join((*parts, ending)))
    if path.parent != base.parent:
        raise InputError(f"refused the side file {visible(path)}, which is not beside it.")
    with path.open("rb") as file:
        if not file.read(8).startswith(MARKS):
            raise InputError(f"refused the side file {visible(path)}, which is not a plain NumPy array.")
    return str(path)


def _replace_stand_ins(attributes: dict[str, Any]) -> None:
    """Put real objects in the place of the stand-ins among an instance's attributes."""
    from pkgutil import resolve_name

    if "buckets_word" in attributes:
        attributes["buckets_word"] = None  # row numbers, which are worked out again
    for name, value in attributes.items():
        if isinstance(value, _Random):
            attributes[name] = value.restored(attributes.get("seed"))
        elif isinstance(value, _Array):
            attributes[name] = np.asarray(value)
        elif isinstance(value, type) and issubclass(value, _Refused) and (function := value.name) in _FUNCTIONS:
            attributes[name] = resolve_name(function)
    for name, value in attributes.get("expandos", {}).items():
        attributes["expandos"][name] = value = np.asarray(value)
        for row, item in enumerate(value if value.dtype.hasobject else ()):
            value[row] = np.asarray(item) if isinstance(item, _Array) else item
