"""Unpickling without running code from the file.

A pickle can call whatever it can name, so it gets real objects only for what is listed here, and an inert stand-in for
anything else. Even the listed names are wrapped: a model's constructor would read a corpus and train, and NumPy's own
unpickling takes raw bytes for pointers if told to.
"""

import collections
import datetime
import decimal
import fractions
import pathlib
import pickle
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import IO, Any

import numpy as np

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


class Refused:
    """Stands in for a class or function that is not listed, and for whatever is made with it. It does nothing."""

    name = ""

    def __init__(self, *_: Any, **__: Any) -> None: ...

    def _ignore(self, *_: Any) -> None: ...

    __setstate__ = __setitem__ = append = extend = add = _ignore

    def __call__(self, *_: Any) -> "Refused":
        return self


def _refused(name: str) -> type[Refused]:
    return type("Refused", (Refused,), {"name": name})


class _Dtype:
    """Stands in for a dtype. Only its code and byte order are taken from the file."""

    def __init__(self, code: str, *_: Any) -> None:
        self.dtype = np.dtype(str(code))

    def __setstate__(self, state: tuple) -> None:
        unit = state[-1][1] if self.dtype.kind in "mM" else None
        if unit and unit[0] != b"generic":
            self.dtype = np.dtype(f"{self.dtype.kind}8[{int(unit[1])}{unit[0].decode()}]")
        self.dtype = self.dtype.newbyteorder(state[1])


def _dtype(code: str, *_: Any) -> "_Dtype | Refused":
    return _Dtype(code) if np.dtype(str(code)).kind in "biufcmMSUO" else _refused(f"numpy.dtype({code})")()


class _Array(np.ndarray):
    """An array while it is being unpickled."""

    def __setstate__(self, state: Any) -> None:
        *_, shape, kind, fortran, data = state
        if isinstance(kind, Refused):
            shape, kind, data = (1,), _Dtype("O"), [kind]
        if kind.dtype.hasobject and (type(data) is not list or len(data) != np.prod(shape, dtype=object)):
            raise pickle.UnpicklingError("an array has the wrong number of items")
        super().__setstate__((1, shape, kind.dtype, fortran, data))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)


def _scalar(kind: Any, data: Any) -> Any:
    if isinstance(kind, Refused):
        return kind
    return np.frombuffer(_bytes(data), kind.dtype)[0] if kind.dtype.itemsize else kind.dtype.type()


def _from_buffer(data: Any, kind: Any, shape: tuple, order: Any, axes: tuple | None = None) -> Any:
    if isinstance(kind, Refused):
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


class Unpickler(pickle.Unpickler):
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


def refused_within(root: Any) -> Iterator[str]:
    """The names of what was refused, anywhere inside an unpickled object."""
    seen, pending = set(), [root]
    while pending:
        item = pending.pop()
        if type(item) in (str, int) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, Refused) or (isinstance(item, type) and issubclass(item, Refused)):
            yield str(item.name)
        elif isinstance(item, dict):
            pending += [*item, *item.values(), getattr(item, "default_factory", None)]
        elif isinstance(item, list | tuple | set | frozenset | collections.deque):
            pending += item
        elif isinstance(item, np.ndarray):
            pending += list(item.flat) if item.dtype.hasobject else []
        elif not callable(item):
            pending += getattr(item, "__dict__", {}).values()


def replace_stand_ins(attributes: dict[str, Any]) -> None:
    """Put real objects in the place of the stand-ins among an instance's attributes."""
    from pkgutil import resolve_name

    if "buckets_word" in attributes:
        attributes["buckets_word"] = None  # row numbers, which are worked out again
    for name, value in attributes.items():
        if isinstance(value, _Random):
            attributes[name] = value.restored(attributes.get("seed"))
        elif isinstance(value, _Array):
            attributes[name] = np.asarray(value)
        elif isinstance(value, type) and issubclass(value, Refused) and (function := value.name) in _FUNCTIONS:
            attributes[name] = resolve_name(function)
    for name, value in attributes.get("expandos", {}).items():
        attributes["expandos"][name] = value = np.asarray(value)
        for row, item in enumerate(value if value.dtype.hasobject else ()):
            value[row] = np.asarray(item) if isinstance(item, _Array) else item
