"""How one of our classes behaves while `patch` has it stand in for gensim's. This loads neither gensim nor Numba."""

import copyreg
import sys
from abc import ABCMeta
from collections.abc import Mapping
from types import FrameType, FunctionType
from typing import Any

REPLACED: dict[str, Any] = {}
"""gensim's class or function, by the full name of the one of ours that stands in for it. Empty unless patched."""
_GO_BETWEENS = {"copy", "importlib", "pickle", "pkgutil"}
_STOCK_USERS = {"abc", "gensim", "w2vtui"}
"""`abc` would take a stock model for an instance of each of our base classes."""
_GENSIM_PROGRAMS = {"gensim.scripts", "gensim.test"}


def full_name(value: object) -> str:
    """The name of a class or function as `pkgutil.resolve_name` takes it. Nothing else has one."""
    return f"{value.__module__}:{value.__qualname__}" if isinstance(value, type | FunctionType) else ""


def uses_stock(namespace: Mapping[str, Any]) -> bool:
    """Whether the module with these globals is gensim's or ours. To those, gensim's names keep their meaning."""
    package = _package(namespace)
    return package.partition(".")[0] in _STOCK_USERS and package not in _GENSIM_PROGRAMS


def asked_by_program() -> bool:
    """Whether the function that asks this was called by the user's program or its libraries."""
    frame: FrameType | None = sys._getframe(1).f_back
    while frame and _package(frame.f_globals) in _GO_BETWEENS:
        frame = frame.f_back
    return not (frame and uses_stock(frame.f_globals))


def _package(namespace: Mapping[str, Any]) -> str:
    return str(namespace.get("__package__") or namespace.get("__name__"))


class StandIn(ABCMeta):
    """The metaclass of a class that can stand in. While it does, it passes for gensim's in type tests and pickles."""

    def __instancecheck__(cls, instance: object) -> bool:
        return super().__instancecheck__(instance) or (_covers(cls, type(instance)) and asked_by_program())

    def __subclasscheck__(cls, subclass: type) -> bool:
        return super().__subclasscheck__(subclass) or (_covers(cls, subclass) and asked_by_program())


def _covers(ours: type, kind: type) -> bool:
    return issubclass(kind, REPLACED.get(full_name(ours), ()))


def _reduce_class(ours: type) -> Any:
    """gensim's name is looked up on loading, since pickle refuses to write a class under a name that is not its own."""
    from pkgutil import resolve_name

    stock = REPLACED.get(full_name(ours))
    return (resolve_name, (full_name(stock),)) if stock else ours.__qualname__


copyreg.pickle(StandIn, _reduce_class)
