"""A run or a sweep while it is typed into a form: its fields, their faults, and the flags that they stand for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Any, Self

from w2vtui.corpus import samples
from w2vtui.corpus.sources import STDIN
from w2vtui.errors import InputError
from w2vtui.files.paths import expand_user
from w2vtui.launch.flags import MODEL, OPTIONS, SECTIONS, Option, RequestFlags
from w2vtui.launch.request import RunRequest, is_sample
from w2vtui.specs.setting import Setting, as_text
from w2vtui.specs.settings import SPECS, Settings, all_settings
from w2vtui.sweeps.flags import SWEEP_OPTIONS, SweepFlags, seconds

CORPUS = Option(str, None, "A file, a folder, an archive or sample:NAME.", metavar="CORPUS", name="corpus")
FOLDER = Option(str, None, "A new folder for it. Default: one under W2VTUI_HOME.", metavar="DIR", name="run")


def is_path_field(setting: Setting[Any]) -> bool:
    return isinstance(setting, Option) and setting.metavar in ("CORPUS", "SOURCE", "FILE", "DIR")


def listed(text: str) -> list[str]:
    """The values in a list, which commas or spaces part."""
    return text.replace(",", " ").split()


@dataclass(frozen=True)
class Draft:
    """A field is a Setting, and is known by its name. One that is left empty is not given."""

    sweep: bool = False
    typed: Mapping[str, str] = field(default_factory=dict)
    """The text of the fields that the user has edited."""
    original: Mapping[str, Any] = field(default_factory=dict)
    """The values of the run that it starts from. They are kept as they are, and never parsed from their text."""
    origin: str = ""
    """That run's path."""
    implied: Mapping[str, Any] = field(default_factory=dict)
    """What that run had for the settings that it does not give."""
    note: str = ""

    @classmethod
    def from_request(cls, request: RunRequest, origin: str, *, sweep: bool = False) -> Self:
        """A clone has all of the request. A sweep leaves out what the user did not set, for a search to vary."""
        flags, had = RequestFlags.of(request), request.settings.values()
        settings = flags.settings
        if sweep:
            suited = samples.find(flags.sources[0]).settings_for(settings["model"]) if is_sample(flags.sources) else {}
            free = {"workers", *(request.chosen or ()), *(name for name in had if had[name] == suited.get(name))}
            settings = {name: value for name, value in settings.items() if name not in free}
        corpora = dict(zip(_corpus_names(), flags.sources, strict=False))
        declared = request.settings.declared()
        implied = {name: value for name, value in had.items() if not (request.init and declared[name].from_init)}
        implied |= {name: getattr(request, name) for name in OPTIONS}
        return cls(sweep, {}, corpora | settings | flags.options, origin, implied)

    @classmethod
    def from_script(cls, settings: Settings | None, origin: str, *, sweep: bool = False) -> Self:
        """For a run with no request, of which only the model's settings are known."""
        if settings is None or settings.model not in SPECS:
            why = f"only Python trains {settings.model}" if settings else "it has recorded no settings"
            raise InputError(f"A script made {Path(origin).name}, and {why}. Run the script again to change it.")
        usual = type(settings)().values()
        known = {name: value for name, value in settings.given.items() if value != usual[name]}
        note = (
            f"A script made {Path(origin).name}, so only its settings are known. Name the corpus, and how to read it."
        )
        return cls(sweep, {}, {"model": settings.model, "preset": "gensim"} | known, origin, usual, note)

    def edited(self, name: str, text: str) -> Self:
        return replace(self, typed={**self.typed, name: text})

    def text(self, name: str) -> str:
        return self.typed.get(name, as_text(self.original.get(name)))

    def takes_list(self, name: str) -> bool:
        return self.sweep and (name == MODEL.name or name in all_settings())

    @cached_property
    def models(self) -> list[str]:
        """Those that are named or implied. Only an update's source knows its model, so that has none."""
        if named := [name for name in listed(self.text("model")) if name in SPECS]:
            return named
        if self.text("update").strip():
            return []
        corpus = [text for name in self._corpora if (text := self.text(name).strip())]
        sample = samples.SAMPLES.get(corpus[0].removeprefix(samples.PREFIX)) if is_sample(corpus) else None
        return [sample.settings.model if sample else MODEL.default]

    @cached_property
    def _corpora(self) -> list[str]:
        """The fields for sources. After the first, the last is always empty."""
        names = list(islice(_corpus_names(), len(self.typed) + len(self.original) + 2))
        used = max((at for at, name in enumerate(names) if self.text(name).strip()), default=0)
        return names[: used + 2]

    @cached_property
    def sections(self) -> dict[str, Sequence[Setting[Any]]]:
        """The fields under their headings. The settings are those of the chosen models' specs."""
        settings: dict[str, Setting[Any]] = {}
        for model in self.models or SPECS:
            settings |= {name: each for name, each in SPECS[model].adjustable().items() if name not in settings}
        (_, choosing), (reading, how), *others = ((title, list(each.values())) for title, each in SECTIONS.items())
        more = [CORPUS.but(name=name, help="More text, to read after the first.") for name in self._corpora[1:]]
        return {
            "": [CORPUS, MODEL],
            "Sweep": [*SWEEP_OPTIONS.values()] if self.sweep else [],
            "Settings": [*settings.values(), *choosing],
            reading: [*how, *more],
            **dict(others),
            "Result": [FOLDER],
        }

    @cached_property
    def fields(self) -> dict[str, Setting[Any]]:
        return {setting.name: setting for section in self.sections.values() for setting in section}

    def values(self, name: str) -> list[Any]:
        """An empty field has none, and there are several only for a sweep's list. A fault is an InputError."""
        setting, text = self.fields[name], self.text(name).strip()
        if name in self.original and self.text(name) == as_text(self.original[name]):
            values = [self.original[name]]
        elif not text:
            return []
        elif is_path_field(setting):
            values = [str(expand_user(text)) if text.startswith("~") else text]
        elif setting.kind in (str, list[str]):
            return [text if setting.kind is str else text.split()]
        elif name == "budget":
            return [seconds(text)]
        elif self.takes_list(name):
            return list(dict.fromkeys(map(setting.parse, listed(text))))
        elif "," in text:
            raise InputError("Give one value, with no comma. A list is for a sweep's settings.")
        else:
            return [setting.parse(text)]
        if is_path_field(setting) and values == [STDIN]:
            raise InputError("Only the command line can read standard input. Name a file.")
        return values

    @cached_property
    def faults(self) -> dict[str, str]:
        """What is wrong with single fields, by name."""
        found = {}
        for name in self.fields:
            try:
                self.values(name)
            except InputError as error:
                found[name] = str(error)
        return found

    @cached_property
    def given(self) -> dict[str, list[Any]]:
        """The values of the fields that have some and no fault."""
        return {name: values for name in self.fields if name not in self.faults and (values := self.values(name))}

    def was(self, name: str) -> Any:
        """Its value in the run that this starts from."""
        return self.original.get(name, self.implied.get(name))

    def changed(self, name: str) -> bool:
        if name not in self.given:
            return name in self.original
        return bool(self.origin) and name not in (FOLDER.name, *SWEEP_OPTIONS) and self.given[name] != [self.was(name)]

    @property
    def folder(self) -> Path | None:
        return Path(self.given[FOLDER.name][0]).absolute() if FOLDER.name in self.given else None

    @cached_property
    def flags(self) -> RequestFlags:
        """Those that have one value."""
        one = {name: values[0] for name, values in self.given.items() if len(values) == 1}
        settings = {"model": self.models[0]} if len(set(self.models)) == 1 else {}
        settings |= {name: one[name] for name in one if name in all_settings()}
        options = {name: one[name] for name in OPTIONS if one.get(name, False) is not False}
        return RequestFlags([one[name] for name in self._corpora if name in one], settings, options)

    @cached_property
    def sweep_flags(self) -> SweepFlags:
        grid = {name: [str(v).lower() for v in values] for name, values in self.given.items() if len(values) > 1}
        return SweepFlags(self.flags, grid, **{name: self.given[name][0] for name in SWEEP_OPTIONS & self.given.keys()})

    @property
    def unfinished(self) -> tuple[str, str] | None:
        """A field that keeps it from starting, and why."""
        if not self.faults and not self.flags.sources:
            return CORPUS.name, "Name a corpus. Tab completes its path, or goes through the samples."
        return next(iter(self.faults.items()), None)

    @property
    def varies_nothing(self) -> bool:
        return self.sweep and not (self.sweep_flags.grid or self.sweep_flags.budget or self.sweep_flags.seeds > 1)

    @property
    def command(self) -> str:
        """The command that does the same from this directory."""
        more = FOLDER.arguments(self.given.get(FOLDER.name, []))
        if not self.sweep:
            return self.flags.command("train", *more)
        lists = [
            part for name, values in self.sweep_flags.grid.items() for part in ("--set", f"{name}={','.join(values)}")
        ]
        own = [part for name in SWEEP_OPTIONS if name in self.given for part in (f"--{name}", self.text(name).strip())]
        return self.flags.command("sweep", *lists, *own, *more)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """What the empty fields stand for, as far as that is known without reading anything."""
        found = {name: setting.default for name, setting in self.fields.items()}
        if not self.models:
            return {}
        model, flags = self.models[0], self.flags
        options = {name: value for name, value in flags.options.items() if name in ("preset", "group_by", "init")}
        settings = {name: value for name, value in flags.settings.items() if name in SPECS[model].declared()}
        with suppress(InputError):
            request = RunRequest.make(flags.sources, settings | {"model": model}, **options)
            found |= request.settings.values() | {"preset": request.preset, "tokens": request.tokens}
        return found | {"model": model}


def _corpus_names() -> Iterator[str]:
    yield CORPUS.name
    yield from (f"{CORPUS.name} {number}" for number in count(2))
