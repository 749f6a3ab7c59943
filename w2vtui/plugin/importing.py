"""Acting on a module as soon as it has been imported, without importing it."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class AfterImport:
    """A finder for `sys.meta_path` that calls `act` once the submodule `name` has run."""

    def __init__(self, name: str, act: Callable[[], None]) -> None:
        self.name, self.act = name, act

    def start(self) -> None:
        if self.name in sys.modules:
            self.act()
        else:
            sys.meta_path.insert(0, self)

    def cancel(self) -> None:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]  # an import may be going through it

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != self.name or not (spec := PathFinder.find_spec(name, path, target)) or not spec.loader:
            return None
        run = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            run(module)
            if self in sys.meta_path:
                self.cancel()
                self.act()

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec
