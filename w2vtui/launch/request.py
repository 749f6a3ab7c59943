"""A training run as plain data: enough to start it, and to start it again."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from w2vtui.corpus import samples
from w2vtui.corpus.paragraphs import check_paragraphs
from w2vtui.corpus.sources import is_path
from w2vtui.corpus.tables.records import event_fields
from w2vtui.errors import InputError
from w2vtui.files.decoding import check_encoding
from w2vtui.files.paths import expand_user
from w2vtui.machine import usable_cpus
from w2vtui.specs.items import item_settings
from w2vtui.specs.settings import Settings, parse_settings
from w2vtui.specs.window import model_for

if TYPE_CHECKING:
    from w2vtui.corpus.encoded import Corpus

Preset = Literal["auto", "gensim"]
COLUMNS = ("field", "group_by", "order_by")
READING = ("tokens", "encoding", "paragraphs", *COLUMNS)
"""The fields that decide which words are read from the sources."""


class RunRequest(msgspec.Struct, frozen=True, kw_only=True):
    sources: list[str]
    settings: Settings
    preset: Preset = "gensim"
    """Whether the settings that were not given are chosen from the corpus. A request of format 1 names none."""
    chosen: Mapping[str, bool | int | float | str] | None = None
    """Those of `settings` that were chosen. None until the corpus has been read, and never changed afterwards."""
    engine: Literal["numba", "gensim"] = "numba"
    tokens: Literal["words", "whitespace"] = "words"
    encoding: str = "utf-8"
    field: str | None = None
    group_by: str | None = None
    order_by: str | None = None
    paragraphs: bool = False
    phrases: bool = False
    saved_corpus: str | None = None
    """The folder of a saved Corpus to use in place of the sources. A relative path starts at the run's folder."""
    init: str | None = None
    update: str | None = None
    freeze: bool = False
    trace: list[str] = []
    evaluate: bool = False
    validation: str | None = None
    early_stopping: int = msgspec.field(default=0, name="patience")
    checkpoint_every: float = 300.0

    @classmethod
    def make(cls, sources: Sequence[str], settings: dict[str, Any] | None = None, **options: Any) -> Self:
        """A checked request that works from any directory. For a sample, settings default to the sample's.

        A run from other vectors keeps the fixed defaults, since the rate that suits a new model would wipe them out.
        """
        given = {name: value for name, value in (settings or {}).items() if value is not None}
        if options.get("update"):
            from w2vtui.models.update import Update

            update = Update(options["update"])
            given = update.settings(given)
            if not options.get("group_by"):
                options["tokens"] = update.tokens(options.get("tokens"))
        if options.get("group_by"):
            options = {"tokens": "whitespace"} | options
        suited: dict[str, Any] = {"model": model_for(given.get("sg"))}
        options.setdefault("preset", usual_preset(sources, options))
        if is_sample(sources):
            named = given.get("model", suited["model"] if given.get("sg") == 0 else None)
            suited = samples.find(sources[0]).settings_for(named)
            if options.get("init"):
                suited.pop("vector_size", None)
            if "alpha" in given and "min_alpha" in suited:  # a sample's constant rate stays constant
                suited["min_alpha"] = given["alpha"]
        if options.get("validation"):
            options["validation"] = _anchored(options["validation"])
        parsed = parse_settings({"workers": usable_cpus()} | suited | given)
        request = cls(sources=list(map(_anchored, sources)), settings=parsed, **options)
        request.check()
        return request

    @property
    def name(self) -> str:
        """The corpus, in a few words."""
        first = "stdin" if self.sources[0] == "-" else Path(self.sources[0]).name
        return first + (f" and {len(self.sources) - 1} more" if len(self.sources) > 1 else "")

    def with_sources(self, sources: Sequence[str]) -> Self:
        return msgspec.structs.replace(self, sources=list(map(_anchored, sources)))

    @property
    def must_choose(self) -> bool:
        return self.preset == "auto" and self.chosen is None

    @property
    def holds_out(self) -> bool:
        """Whether some groups' last items are scored, and so left out of training."""
        return self.evaluate and bool(self.group_by)

    def fitted_to(self, corpus: "Corpus") -> Self:
        """The request with the settings that it leaves to its corpus."""
        from w2vtui.models.suggestion import choose

        if not self.must_choose:
            return self
        chosen: Mapping[str, bool | int | float | str]
        if self.group_by:
            chosen = item_settings(self.settings, corpus.words, baskets=not self.order_by, tuned=not self.init)
        else:
            chosen = choose(self.settings, corpus.counts)
        return msgspec.structs.replace(self, settings=self.settings.replace(**chosen), chosen=chosen)

    def check(self) -> None:
        check_encoding(self.encoding)
        check_paragraphs(self.paragraphs, self.field)
        event_fields(self.field, self.group_by, self.order_by)
        settings, on_gensim = self.settings, self.engine == "gensim"
        faults = {
            f"gensim has no {settings.model} model. Leave out --engine.": on_gensim and not settings.gensim_class,
            "--trace records inside our kernels. Leave out --engine.": on_gensim and self.trace,
            f"--trace has nothing to record. {settings.cannot_record}": self.trace and settings.cannot_record,
            "--freeze needs vectors to freeze. Name them with --init or --update.": (
                self.freeze and not (self.init or self.update)
            ),
            "--phrases joins words of text. Leave it out with --group-by.": self.group_by and self.phrases,
            "Ids are taken as they are. Leave out --tokens with --group-by.": self.group_by and self.tokens == "words",
            "--update starts from its own source. Leave out --init.": self.update and self.init,
            "--update runs on our kernels. Leave out --engine.": self.update and on_gensim,
            "--early-stopping needs a held-out loss. Name a file with --validation.": (
                self.early_stopping and not self.validation
            ),
            "--checkpoint-every must be a number of seconds above 0.": not self.checkpoint_every > 0,
        }
        for message, holds in faults.items():
            if holds:
                raise InputError(message)

    def read_corpus(self, progress: Callable[[float | None], None] | None = None, run: Path = Path()) -> "Corpus":
        from w2vtui.corpus.encoded import load_corpus

        return load_corpus(run / self.saved_corpus) if self.saved_corpus else self.read(self.sources, progress)

    def read(self, sources: Sequence[str], progress: Callable[[float | None], None] | None = None) -> "Corpus":
        """Read any text as this request reads its corpus."""
        from w2vtui.corpus.reading import read_corpus

        how: dict[str, Any] = {name: getattr(self, name) for name in READING}
        return read_corpus(sources, workers=usable_cpus(), progress=progress, careful=True, **how)


def is_sample(sources: Sequence[str]) -> bool:
    return len(sources) == 1 and not is_path(sources[0]) and sources[0].startswith(samples.PREFIX)


def usual_preset(sources: Sequence[str], options: Mapping[str, Any]) -> Preset:
    return "gensim" if (is_sample(sources) or options.get("init")) and not options.get("group_by") else "auto"


def _anchored(source: str) -> str:
    return str(expand_user(source).absolute()) if source and is_path(source) else source
