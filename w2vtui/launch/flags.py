"""A request as a user words it, on the command line or in the dashboard's form: only what was given."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from w2vtui.specs.setting import Setting
from w2vtui.specs.settings import SPECS, as_flags

if TYPE_CHECKING:
    from w2vtui.launch.request import RunRequest


@dataclass(kw_only=True)
class Option(Setting[Any]):
    """A flag that is no setting of a model. Its kind may also be str or list[str]."""

    metavar: str = ""
    spelled: str = ""
    """The flag, where the name does not give it."""

    @property
    def flag(self) -> str:
        return self.spelled or super().flag

    def arguments(self, value: Any) -> list[str]:
        if isinstance(value, bool):
            return [self.flag] if value else []
        return [part for each in (value if isinstance(value, list) else [value]) for part in (self.flag, str(each))]


def named(**options: Option) -> dict[str, Option]:
    return {name: option.but(name=name) for name, option in options.items()}


SECTIONS = {
    "Model": named(
        preset=Option(
            Literal["auto", "gensim"],
            None,
            "Choose the rate, epochs, subsampling and window from the corpus, or keep their fixed defaults.",
            default_text="auto, but gensim for a sample or with --init",
        ),
        engine=Option(Literal["numba", "gensim"], "numba", "Our kernels, or stock gensim."),
    ),
    "Reading the corpus": named(
        tokens=Option(Literal["words", "whitespace"], "words", "Lower-cased Unicode words, or text as typed."),
        encoding=Option(str, "utf-8", "The encoding of files with no byte order mark.", metavar="NAME"),
        field=Option(str, None, "The column or key that holds the text or the item, in a table.", metavar="NAME"),
        group_by=Option(str, None, "In a table with a row an event, the column of the user or order.", metavar="NAME"),
        order_by=Option(str, None, "The column of the events' times. Without it, a group is a basket.", metavar="NAME"),
        paragraphs=Option(bool, False, "Join wrapped lines: only a blank line ends a sentence."),
        phrases=Option(bool, False, "Join collocations, such as new_york, before training."),
    ),
    "Starting from other vectors": named(
        init=Option(str, None, "Start from these vectors: a run, a model or a vector file.", metavar="SOURCE"),
        update=Option(str, None, "Go on from this run or model: its words stay, and new ones join.", metavar="SOURCE"),
        freeze=Option(bool, False, "Leave the vectors from --init or --update as they are."),
    ),
    "While it trains": named(
        trace=Option(list[str], None, "Record the updates that touch these words.", metavar="WORD"),
        evaluate=Option(
            bool, False, "Draw scores during training. With --group-by, hold out events for them.", spelled="--eval"
        ),
        validation=Option(str, None, "Held-out text, on which to measure the loss.", metavar="FILE"),
        early_stopping=Option(int, None, "Stop after so many epochs with no better held-out loss.", 0),
        checkpoint_every=Option(float, 300, "The seconds between checkpoints.", metavar="SECONDS"),
    ),
}
OPTIONS = {name: option for section in SECTIONS.values() for name, option in section.items()}
"""The fields of a RunRequest that a user can give."""
MODEL = Option(Literal[tuple(SPECS)], next(iter(SPECS)), "What to train.", name="model")


@dataclass(frozen=True)
class RequestFlags:
    """The corpus and model flags that were given."""

    sources: list[str]
    settings: dict[str, Any]
    options: dict[str, Any]

    @classmethod
    def of(cls, request: "RunRequest") -> Self:
        """The flags that repeat a request, with the settings that were chosen for it."""
        from w2vtui.launch.request import usual_preset

        options = {
            field.name: value
            for field in msgspec.structs.fields(request)
            if field.name in OPTIONS.keys() - {"preset"} and (value := getattr(request, field.name))
            if value != field.default or (field.name == "tokens" and request.update)
        }
        if request.preset != usual_preset(request.sources, options):
            options["preset"] = request.preset
        return cls(request.sources, request.settings.as_json(), options)

    def request(self, **overrides: Any) -> "RunRequest":
        """The request, with some settings replaced. If `model` is one, settings that this model lacks are left out."""
        from w2vtui.launch.request import RunRequest
        from w2vtui.launch.run_files import with_columns_of

        settings, options = self.settings | overrides, dict(self.options)
        if spec := SPECS.get(overrides.get("model", "")):
            settings = {name: value for name, value in settings.items() if name in (*spec.declared(), "model")}
        for name in options.keys() & {"init", "update"}:
            options[name] = _vector_source(options[name])
        if "update" in options:
            options = with_columns_of(options["update"], options)
        return RunRequest.make(self.sources, settings, **options)

    def command(self, verb: str = "train", *more: str) -> str:
        """What to type in a shell."""
        sources = [f"./{source}" if source.startswith("-") and source != "-" else source for source in self.sources]
        options = [part for name, value in self.options.items() for part in OPTIONS[name].arguments(value)]
        return shlex.join(["w2vtui", verb, *sources, *as_flags(self.settings), *options, *more])


def _vector_source(source: str) -> str:
    """The same source from any directory. One that is missing is an error now, before a run is made."""
    from w2vtui.files.downloads import PREFIX
    from w2vtui.runs.home import lookup_run

    if source.startswith(PREFIX) and not os.path.lexists(source):
        return source
    return str(lookup_run(source) or Path(source).expanduser().resolve(strict=True))
