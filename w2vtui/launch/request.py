"""A training run as plain data: enough to start it, and to start it again."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from w2vtui.corpus import samples
from w2vtui.corpus.paragraphs import check_paragraphs
from w2vtui.corpus.sources import is_path
from w2vtui.errors import InputError
from w2vtui.files.decoding import check_encoding
from w2vtui.machine import usable_cpus
from w2vtui.models.limits import COMMAND_RANGES, check_settings
from w2vtui.specs.settings import Settings

if TYPE_CHECKING:
    from w2vtui.corpus.encoded import Corpus

WINDOW_MODELS = ("sgns", "cbow", "fasttext")
COUNT_MODELS = ("glove", "softmax")
ONLY_FOR = {
    **dict.fromkeys(("sg", "hs", "negative", "ns_exponent", "cbow_mean", "shrink_windows"), WINDOW_MODELS),
    **dict.fromkeys(("min_n", "max_n", "bucket"), ("fasttext",)),
    **dict.fromkeys(("weighting", "memory"), COUNT_MODELS),
    **dict.fromkeys(("x_max", "power"), ("glove",)),
    "min_alpha": (*WINDOW_MODELS, "softmax"),
    "method": ("softmax",),
}
"""The settings that some models lack, and the models that have them."""


class Job(msgspec.Struct, frozen=True, kw_only=True):
    sources: list[str]
    settings: Settings
    engine: Literal["numba", "gensim"] = "numba"
    tokens: Literal["words", "whitespace"] = "words"
    encoding: str = "utf-8"
    field: str | None = None
    paragraphs: bool = False
    saved_corpus: str | None = None
    """The folder of a saved Corpus to use in place of the sources. A relative path starts at the run's folder."""
    init: str | None = None
    freeze: bool = False
    trace: list[str] = []
    evaluate: bool = False
    validation: str | None = None
    patience: int = 0
    checkpoint_every: float = 300.0

    @classmethod
    def make(cls, sources: Sequence[str], settings: dict[str, Any] | None = None, **options: Any) -> Self:
        """A checked job that works from any directory. Settings that are not given are the sample's, if it is one."""
        given = {name: value for name, value in (settings or {}).items() if value is not None}
        if "model" not in given and given.get("sg") == 0:
            given["model"] = "cbow"
        suited: dict[str, Any] = {"model": "sgns"}
        if len(sources) == 1 and not is_path(sources[0]) and sources[0].startswith(samples.PREFIX):
            suited = msgspec.to_builtins(samples.find(sources[0]).settings_for(given.get("model")))
            if options.get("init"):
                suited.pop("vector_size", None)
            if "alpha" in given and "min_alpha" in suited:  # a sample's constant rate stays constant
                suited["min_alpha"] = given["alpha"]
        if options.get("validation"):
            options["validation"] = _anchored(options["validation"])
        whole = {"sources": list(map(_anchored, sources)), "settings": {"workers": usable_cpus()} | suited | given}
        try:
            job = msgspec.convert(whole | options, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{error}.".replace("$.settings.", "").replace("$.", "")) from None
        job.check()
        return job

    @property
    def name(self) -> str:
        """The corpus, in a few words."""
        first = "stdin" if self.sources[0] == "-" else Path(self.sources[0]).name
        return first + (f" and {len(self.sources) - 1} more" if len(self.sources) > 1 else "")

    def with_sources(self, sources: Sequence[str]) -> Self:
        return msgspec.structs.replace(self, sources=list(map(_anchored, sources)))

    def check(self) -> None:
        settings, model = self.settings, self.settings.model
        check_settings(settings)
        check_settings(settings, COMMAND_RANGES, _flag)
        check_encoding(self.encoding)
        check_paragraphs(self.paragraphs, self.field)
        for name, models in ONLY_FOR.items():
            if getattr(settings, name) is not None and model not in models:
                raise InputError(f"{_flag(name)} is for --model {' or '.join(models)}, not {model}.")
        faults = {
            f"--sg {settings.sg} contradicts --model {model}. Leave out --sg.": (
                model in ("sgns", "cbow") and settings.sg == (model == "cbow")
            ),
            "--negative 0 leaves nothing to train. Add --hs 1.": settings.negative == 0 and not settings.hs,
            f"gensim has no {model} model. Leave out --engine.": self.engine == "gensim" and model in COUNT_MODELS,
            "--trace records inside our kernels. Leave out --engine.": self.engine == "gensim" and self.trace,
            "Full softmax has updates to --trace only under --method pairs.": (
                self.trace and model == "softmax" and settings.method != "pairs"
            ),
            "--freeze needs vectors to freeze. Name them with --init.": self.freeze and not self.init,
            "--early-stopping needs a held-out loss. Name a file with --validation.": (
                self.patience and not self.validation
            ),
            "--checkpoint-every must be a number of seconds above 0.": not self.checkpoint_every > 0,
        }
        for message, holds in faults.items():
            if holds:
                raise InputError(message)

    def read_corpus(self, progress: Callable[[float | None], None] | None = None, run: Path = Path()) -> "Corpus":
        from w2vtui.corpus.encoded import Corpus

        return Corpus.load(run / self.saved_corpus) if self.saved_corpus else self.read(self.sources, progress)

    def read(self, sources: Sequence[str], progress: Callable[[float | None], None] | None = None) -> "Corpus":
        """Read any text as this job reads its corpus."""
        from w2vtui.corpus.reading import read_corpus

        how: dict[str, Any] = {name: getattr(self, name) for name in ("tokens", "encoding", "field", "paragraphs")}
        return read_corpus(sources, workers=usable_cpus(), progress=progress, careful=True, **how)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _anchored(source: str) -> str:
    return str(Path(os.path.expanduser(source)).absolute()) if source and is_path(source) else source  # noqa: PTH111
