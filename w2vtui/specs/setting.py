"""The declaration of one setting, from which its flag, its help and its range check are made."""

import math
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Generic, Literal, Self, TypeVar, cast, get_args, get_origin, overload

from w2vtui.errors import InputError

T = TypeVar("T")
_YES_NO = {"yes": True, "no": False}


def byte_count(text: str) -> int:
    """2GB, 1.5g, 512MiB or a number of bytes."""
    match = re.fullmatch(r"(\d{1,30}(?:\.\d+)?) *(?:([kmgt])(i)?)?b?", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a size, such as 500MB or 4GB.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def as_text(value: object) -> str:
    """A value as it would be typed into a form."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(value) if isinstance(value, list) else "" if value is None else str(value)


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

    @property
    def choices(self) -> tuple[str, ...]:
        """As they are typed. A number has none."""
        return get_args(self.kind) if get_origin(self.kind) is Literal else (*_YES_NO,) if self.kind is bool else ()

    def parse(self, text: str) -> Any:
        """The checked value that a user has typed."""
        name = self.flag.removeprefix("--")
        if self.choices:
            self._check_choice(text, name)
            return _YES_NO[text] if self.kind is bool else text
        value = byte_count(text) if self.is_size else text
        try:
            value = self.kind(value)
        except ValueError:
            raise InputError(f"{name} must be a {'whole ' if self.kind is int else ''}number, not {text!r}.") from None
        self.check(value, name)
        return value

    def check(self, value: object, spelled: str) -> None:
        """`spelled` is the setting's name as the user wrote it."""
        if get_origin(self.kind) is Literal:
            self._check_choice(value, spelled)
        elif not (isinstance(value, Real) and self.low <= cast(float, value) <= self.high):
            wanted = f"at least {self.low}" if self.high == math.inf else f"from {self.low:,} to {self.high:,.0f}"
            raise InputError(f"{spelled} must be a number {wanted}, not {value!r}.")

    def _check_choice(self, value: object, spelled: str) -> None:
        if value not in (choices := self.choices):
            raise InputError(f"{spelled} must be {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}.")
