"""The declaration of one setting, from which its flag, its help and its range check are made."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Generic, Self, TypeVar, get_args, overload

from w2vtui.errors import InputError

T = TypeVar("T")


@dataclass
class Setting(Generic[T]):
    """As an attribute of a `Settings` class, it reads as the value that was given, or else as its default."""

    kind: Any
    """int, float, bool, or a Literal of the choices."""
    default: T
    help: str
    low: float = -math.inf
    high: float = math.inf
    _: KW_ONLY
    choose: Callable[[Any], T] | None = None
    """Works out the default from the model's other settings."""
    default_text: str = ""
    """The default in words, where a value would not say it."""
    lenient: bool = False
    """The Python classes take any value, as gensim does. Only the command line checks the range."""
    changes_vectors: bool = True
    """False for one that may differ when a run is resumed."""
    from_init: bool = False
    """It defaults to that of the vectors that a run starts from."""
    is_size: bool = False
    """A number of bytes, which the command line takes as 2GB and the like."""
    spread: float = 1
    """A search tries values from this many times lower than its start to this many times higher."""
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, settings: None, owner: type) -> Self: ...

    @overload
    def __get__(self, settings: object, owner: type) -> T: ...

    def __get__(self, settings: Any, owner: type) -> Self | T:
        if settings is None:
            return self
        if self.name in settings.given:
            return settings.given[self.name]
        return self.choose(settings) if self.choose else self.default

    def but(self, **changes: Any) -> Self:
        """The same setting with another default or range, for a model that needs one."""
        return replace(self, **changes)

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    def scaled(self, value: float, factor: float) -> float:
        """The product, as a whole number or in two digits, and within the setting's range."""
        product = max(1, round(value * factor)) if self.kind is int else float(f"{value * factor:.2g}")
        return min(max(product, self.low), self.high)

    def check(self, value: object, spelled: str) -> None:
        """`spelled` is the setting's name as the user wrote it."""
        if choices := get_args(self.kind):
            if value not in choices:
                raise InputError(f"{spelled} must be {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}.")
        elif not (isinstance(value, Real) and self.low <= float(value) <= self.high):
            wanted = f"at least {self.low}" if self.high == math.inf else f"from {self.low:,} to {self.high:,.0f}"
            raise InputError(f"{spelled} must be a number {wanted}, not {value!r}.")
