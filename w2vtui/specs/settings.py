"""The base of every model's spec, and the list of models."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import msgspec

from w2vtui.errors import InputError
from w2vtui.specs.rules import REPETITIVE, Choice, CorpusStatistics, Tuned, interpolate
from w2vtui.specs.setting import Setting

T = TypeVar("T")
SPECS: dict[str, type["Settings"]] = {}
"""The spec of each model that trains on plain text, by its name. The first is the command line's default."""
_ALL_SPECS: dict[str, type["Settings"]] = {}
MOST_32, MOST_31 = 2**32 - 1, 2**31 - 1


class NgramLayout(NamedTuple):
    """How FastText finds the rows of a word's character n-grams."""

    min_n: int
    max_n: int
    bucket: int


class TableSizes(NamedTuple):
    """In bytes."""

    trained: int
    """The tables that training changes, which a checkpoint holds."""
    derived: int
    """The word vectors, if they are worked out from those."""
    result: int
    """What a run saves at its end."""
    memory: int
    cure: str = "Lower --vector-size, or keep fewer words with --min-count or --max-final-vocab."


class Settings:
    """A subclass that sets `model` is that model's spec. An instance holds the settings of one run.

    The names are gensim's, and the upper limits are far above real use.
    """

    model: ClassVar[str]
    model_class: ClassVar[str]
    """As "module:Class", so that it is loaded only to train."""
    gensim_class: ClassVar[str] = ""
    """gensim's own class for the same model, if it has one."""
    title_prefix: ClassVar[str] = ""
    """What a title says before the objective."""
    needs_tags: ClassVar[bool] = False
    """Whether it trains on tagged documents, so that no step of it can be worked out from words alone."""
    on_samples: ClassVar[dict[str, Any]] = {}
    """What suits this model on a sample corpus that was tuned for another. None stands for the default."""

    vector_size = Setting[int](int, 100, "Dimensions.", 1, 100_000, from_init=True)
    window = Setting[int](int, 5, "Context words on each side.", 1, spread=3)
    epochs = Setting[int](int, 5, "Passes.", 1, MOST_31, lenient=True, spread=3)
    alpha = Setting[float](float, 0.025, "The first learning rate.", 0, 1e6, spread=3)
    min_count = Setting[int](int, 5, "Leave out rarer words.", 0, MOST_32, lenient=True)
    max_vocab_size = Setting[int | None](int, None, "Prune rare words while counting.", 1, MOST_31, lenient=True)
    max_final_vocab = Setting[int | None](int, None, "Keep at most this many words.", 1, MOST_31, lenient=True)
    sample = Setting[float | None](float, 0.001, "Thin words above this frequency.", 0, spread=10)
    seed = Setting[int](int, 1, "Decides every random number.", 0, MOST_32, lenient=True)
    workers = Setting[int](int, 3, "Threads.", 1, 4096, default_text="the usable CPUs", changes_vectors=False)

    def __init_subclass__(cls) -> None:
        if "model" in vars(cls):
            _ALL_SPECS[cls.model] = cls
            if not cls.needs_tags:
                SPECS[cls.model] = cls

    def __init__(self, **given: Any) -> None:
        if unknown := sorted(given.keys() - self.declared().keys()):
            raise TypeError(f"{self.model} has no setting {unknown[0]!r}. It has: {', '.join(self.declared())}.")
        self.given = {name: value for name, value in given.items() if value is not None}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.given == self.given

    def __hash__(self) -> int:
        return hash(self.model)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.given.items())})"

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting[Any]]:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).values())
        return {member.name: member for member in members if isinstance(member, Setting)}

    @classmethod
    def adjustable(cls) -> dict[str, Setting[Any]]:
        """The settings that the model's name does not settle."""
        return cls.declared()

    @classmethod
    def of(cls, *owners: object) -> Self:
        """The settings as a model has them, each from the first of these objects with such an attribute."""
        found: dict[str, Any] = {}
        for owner in reversed(owners):
            found |= {name: value for name, value in vars(owner).items() if name in cls.declared()}
        if found.get("sample") is None and cls.sample.default:  # gensim takes None for 0
            found["sample"] = 0
        return cls(**{name: value.item() if hasattr(value, "item") else value for name, value in found.items()})

    def values(self) -> dict[str, Any]:
        """Every setting, given or not."""
        return {name: getattr(self, name) for name in self.declared()}

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.given | changes)

    def as_json(self) -> dict[str, Any]:
        return {"model": self.model, **self.given}

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments for the model's class."""
        return dict(self.given)

    def check(self, command_line: bool = False) -> None:
        for name, value in self.given.items():
            setting = self.declared()[name]
            if command_line or not setting.lenient:
                setting.check(value, setting.flag if command_line else name)

    def decisive(self) -> dict[str, Any]:
        """The model's name, and those of the given settings that decide its vectors."""
        declared = self.declared()
        return {"model": self.model} | {name: v for name, v in self.given.items() if declared[name].changes_vectors}

    def differences(self, other: "Settings") -> dict[str, tuple[Any, Any]]:
        """The decisive settings that differ, each with its two values."""
        ours, theirs = self.decisive(), other.decisive()
        return {
            name: (ours.get(name), theirs.get(name)) for name in ours | theirs if ours.get(name) != theirs.get(name)
        }

    def for_text(self, corpus: CorpusStatistics) -> Choice:
        """What suits this model on a text, for the settings that were not given."""
        if not self.tuned:
            return {}
        choice = interpolate(self.tuned, corpus)
        if self.given.get("epochs", 0) > choice["epochs"]:  # at the full rate they would learn the text by heart
            lowered = round(choice["alpha"] * choice["epochs"] / self.epochs, 3)
            choice["alpha"] = min(choice["alpha"], max(self.alpha, lowered))
        if corpus.commonest > REPETITIVE:
            choice["alpha"] = self.alpha
        return {name: value for name, value in choice.items() if name not in self.given}

    # What each spec says about its model.

    @property
    def tuned(self) -> Sequence[Tuned]:
        """The settings that suit it on texts of rising sizes. With none, its defaults hold for any text."""
        return ()

    @property
    def objective_class(self) -> str:
        """As "module:Class"."""
        raise NotImplementedError

    @property
    def distance_weighting(self) -> str:
        """How a pair's distance counts, on average: "harmonic", "linear" or "flat"."""
        raise NotImplementedError

    def table_sizes(self, words: int) -> TableSizes:
        raise NotImplementedError

    @property
    def noise_exponent(self) -> float:
        """The power on frequencies that noise words are drawn by, or would be."""
        return 0.75

    @property
    def ngram_layout(self) -> NgramLayout | None:
        return None

    @property
    def untrained_words(self) -> str:
        """Why its word vectors mean nothing, if they do not."""
        return ""

    @property
    def cannot_record(self) -> str:
        """Why the kernel has no single updates to record, if it has none."""
        return ""


def all_settings() -> dict[str, dict[str, Setting[Any]]]:
    """For each setting of any model, its declaration in each model that has it."""
    found: dict[str, dict[str, Setting[Any]]] = {}
    for model, spec in SPECS.items():
        for name, setting in spec.declared().items():
            found.setdefault(name, {})[model] = setting
    return found


def spec_named(model: str) -> type[Settings]:
    if model not in SPECS:
        raise InputError(f"There is no model {model!r}. Choose from: {', '.join(SPECS)}.")
    return SPECS[model]


def as_flags(settings: Mapping[str, Any]) -> list[str]:
    """The command line's arguments for these settings."""
    arguments = []
    for name, value in settings.items():
        flag = ("--no-" if value is False else "--") + name.replace("_", "-")
        arguments += [flag] if isinstance(value, bool) else [flag, str(value)]
    return arguments


def parse_settings(given: dict[str, Any]) -> Settings:
    """Checked settings from the command line's values, which may be text. `model` is one of them."""
    values = {name: value for name, value in given.items() if name != "model" and value is not None}
    spec = spec_named(given["model"])
    for name, value in values.items():
        if (setting := spec.declared().get(name)) is None:
            models = all_settings()[name]
            raise InputError(
                f"{next(iter(models.values())).flag} is for --model {' or '.join(models)}, not {spec.model}."
            )
        try:
            values[name] = msgspec.convert(value, setting.kind, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{error} - at `{name}`.") from None
    settings = spec(**values)
    settings.check(command_line=True)
    return settings


def to_json(value: object) -> Any:
    """Plain data for any value that may hold Settings or NumPy's numbers."""
    return msgspec.to_builtins(
        value, enc_hook=lambda item: item.as_json() if isinstance(item, Settings) else item.item()
    )


def from_json(data: object, kind: type[T]) -> T:
    return msgspec.convert(data, kind, strict=False, dec_hook=decode_settings)


def decode_settings(kind: type, data: Any) -> Settings:
    """msgspec's hook for stored settings. Those that this release does not know are skipped."""
    if not isinstance(data, dict) or (spec := _ALL_SPECS.get(str(data.get("model")))) is None:
        raise ValueError("these are not the settings of a known model")
    return spec(**{name: value for name, value in data.items() if name in spec.declared()})
