"""`patch` and `unpatch`.

gensim's modules keep their own globals, which their methods need for calls such as `super(Word2Vec, self)`. Only the
look-up of a module's attribute changes, and our classes are not imported until a program asks for one.
"""

import copyreg
import gc
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from w2vtui.models.stand_in import REPLACED, asked_by_program, full_name, uses_stock
from w2vtui.plugin.importing import AfterImport
from w2vtui_kernels.collector import import_quickly

OURS = {
    "gensim.models.word2vec:Word2Vec": "w2vtui.models.word2vec:Word2Vec",
    "gensim.models.doc2vec:Doc2Vec": "w2vtui.models.doc2vec:Doc2Vec",
    "gensim.models.fasttext:FastText": "w2vtui.models.fasttext:FastText",
    "gensim.models.fasttext:load_facebook_model": "w2vtui.models.fasttext:load_facebook_model",
    "gensim.models.phrases:Phrases": "w2vtui.models.phrases:Phrases",
    "gensim.models.phrases:FrozenPhrases": "w2vtui.models.phrases:FrozenPhrases",
}
"""What stands in for each of gensim's names. A class here has the metaclass `StandIn`."""
STARTUP = os.path.join(os.path.dirname(__file__), "startup")  # noqa: PTH118, PTH120 (pathlib is slow to import)
WATCH = "W2VTUI_WATCH"

_undo = ExitStack()
_done: set[str] = set()
"""The parts of the patch that are in place, or are waiting for an import."""


def patch(*, watch: bool = False) -> None:
    """Make gensim's model classes ours, in this process and in the Python processes that it goes on to start.

    With `watch`, each training call becomes a run. A second call changes nothing, except that it may add `watch`.
    """
    patch_children(watch=watch)
    if "names" not in _done:
        _done.add("names")
        _after_import("gensim.models", _replace_names)
    if os.environ.get(WATCH) and "watch" not in _done:
        _done.add("watch")
        for module in {name.partition(":")[0] for name in OURS.values()}:
            _after_import(module, partial(_watch, module))


def unpatch() -> None:
    """Undo `patch`. Models, subclasses and imports that were made in the meantime stay ours."""
    _undo.close()
    _done.clear()
    os.environ.pop(WATCH, None)
    _set_python_path([])


def patch_children(*, watch: bool = False) -> None:
    """Have each Python process that inherits this environment call `patch` as it starts."""
    _set_python_path([STARTUP])
    if watch:
        os.environ[WATCH] = "1"


def _set_python_path(first: list[str]) -> None:
    listed = os.environ.pop("PYTHONPATH", "")
    if folders := first + [folder for folder in listed.split(os.pathsep) if listed and folder != STARTUP]:
        os.environ["PYTHONPATH"] = os.pathsep.join(folders)


def _after_import(module: str, act: Callable[[], None]) -> None:
    hook = AfterImport(module, act)
    _undo.callback(hook.cancel)
    hook.start()


def _ours(stock: Any) -> Any:
    module, _, name = OURS[full_name(stock)].partition(":")
    return getattr(import_quickly(module), name)


class _PatchedModule(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if full_name(value) in OURS and asked_by_program():
            return _ours(value)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        """A program that puts back what it has read, as a test does after a mock, puts back gensim's own."""
        super().__setattr__(name, REPLACED.get(full_name(value), value))

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle, which sends a function's globals to joblib's workers, knows only plain modules."""
        return import_module, (self.__name__,)


def _replace_names() -> None:
    _undo.callback(REPLACED.clear)
    for name, ours in OURS.items():
        home, _, attribute = name.partition(":")
        REPLACED[ours] = vars(sys.modules[home])[attribute]
    for name, module in list(sys.modules.items()):
        if not issubclass(type(module), ModuleType):
            continue
        namespace = object.__getattribute__(module, "__dict__")  # `vars` would load a lazy module
        if not (held := [stock for stock in REPLACED.values() if namespace.get(stock.__name__) is stock]):
            continue
        if name.startswith("gensim.models"):
            _set(module, "__class__", _PatchedModule)
        elif not uses_stock(namespace):  # it has already run `from gensim.models import ...`
            for stock in held:
                _set(module, stock.__name__, _ours(stock))
    for stock in REPLACED.values():
        if isinstance(stock, type):
            copyreg.pickle(stock, _reduce_stock_model)
            _undo.callback(copyreg.dispatch_table.pop, stock)
            for subclass in list[type](stock.__subclasses__()):
                _rebase(subclass, stock)


def _rebase(subclass: type, stock: type) -> None:
    """Put our class under a subclass that the program made before `patch`."""
    if subclass.__module__.startswith(("gensim.models.", "w2vtui.")) or (ours := _ours(stock)) in subclass.__mro__:
        return
    _undo.callback(_drop_working_state, subclass, getattr(ours, "_unsaved", ()))
    _set(subclass, "__bases__", tuple(ours if base is stock else base for base in subclass.__bases__))


def _drop_working_state(subclass: type, names: tuple[str, ...]) -> None:
    """gensim's methods would try to save what ours keep on a model between calls."""
    for model in gc.get_objects():
        if issubclass(type(model), subclass):
            for name in names:
                vars(model).pop(name, None)


def _reduce_stock_model(model: Any) -> Any:
    """A model from before `patch` is pickled as one of ours, since gensim's name leads to our class."""
    if not asked_by_program():
        return model.__reduce_ex__(4)
    return copyreg._reconstructor, (_ours(type(model)), object, None), model.__getstate__()  # type: ignore[attr-defined]


def _watch(module: str) -> None:
    from w2vtui.plugin.watching import watched

    for kind in list(vars(sys.modules[module]).values()):
        if full_name(kind) in OURS.values() and kind.__module__ == module and "train" in vars(kind):
            _set(kind, "train", watched(kind.train))


def _set(owner: object, name: str, value: object) -> None:
    _undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)
