"""The flags that several commands share, each defined once."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from w2vtui.specs.rules import CHOSEN
from w2vtui.specs.setting import Setting
from w2vtui.specs.settings import SPECS, all_settings

if TYPE_CHECKING:
    from w2vtui.launch.request import RunRequest

RunName = Annotated[str, Argument(help="A run's folder, or its name as `status` lists it.")]
Source = Annotated[str, Argument(help="A run, a gensim model, a vector file or gensim:NAME.")]
RunFolder = Annotated[
    Path | None, Option("--run", metavar="DIR", help="A new folder for the run. Default: one under W2VTUI_HOME.")
]
Plain = Annotated[bool, Option("--plain", help="Print progress lines and wait, in place of the dashboard.")]
Detach = Annotated[bool, Option("--detach", help="Start, print the run's folder, and return.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def byte_count(text: str) -> int:
    """2GB, 1.5g, 512MiB or a number of bytes."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])(i)?)?b?", text.strip().lower())
    if not match:
        raise BadParameter(f"{text!r} is not a size, such as 500MB or 4GB.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def _flag(kind: Any, text: str, *names: str, **options: Any) -> Any:
    """A flag that is None unless it is given, so that the default stays with the model or the request."""
    options.setdefault("metavar", {int: "N", float: "X"}.get(kind))
    return Annotated[kind | None, Option(*names, help=text, **options)]


def _setting_flag(by_model: dict[str, Setting[Any]]) -> Any:
    """The help names a model that alone lacks the setting, and each default that differs from the first."""
    first = next(iter(by_model.values()))
    defaults = {model: setting.default_text or setting.default for model, setting in by_model.items()}
    usual = next(iter(defaults.values()))
    others = [f"{model} {default}" for model, default in defaults.items() if default != usual]
    lacking = [model for model in SPECS if model not in by_model]
    text = f"{first.help} Not for {lacking[0]}." if len(lacking) == 1 else first.help
    if usual is not None:
        lead = "from the corpus, or with --preset gensim " if first.name in CHOSEN else ""
        text += f" Default: {lead}{'; '.join([str(usual), *others])}."
    return _flag(first.kind, text, **({"metavar": "SIZE", "parser": byte_count} if first.is_size else {}))


_SETTINGS = {"model": _flag(Literal[tuple(SPECS)], f"What to train. Default: {next(iter(SPECS))}.")}
_SETTINGS |= {name: _setting_flag(by_model) for name, by_model in all_settings().items()}
_OPTIONS = {
    "preset": _flag(
        Literal["auto", "gensim"],
        "Choose the rate, epochs, subsampling and window from the corpus, or keep their fixed defaults. "
        "Default: auto, but gensim for a sample or with --init.",
    ),
    "tokens": _flag(Literal["words", "whitespace"], "Lower-cased Unicode words (the default), or text as typed."),
    "encoding": _flag(str, "The encoding of files with no byte order mark. Default: utf-8.", metavar="NAME"),
    "field": _flag(str, "The column or key that holds the text or the item, in a table.", metavar="NAME"),
    "group_by": _flag(str, "In a table with a row an event, the column of the user or order.", metavar="NAME"),
    "order_by": _flag(str, "The column of the events' times. Without it, a group is a basket.", metavar="NAME"),
    "paragraphs": _flag(bool, "Join wrapped lines: only a blank line ends a sentence.", "--paragraphs"),
    "phrases": _flag(bool, "Join collocations, such as new_york, before training.", "--phrases"),
    "engine": _flag(Literal["numba", "gensim"], "Our kernels (the default), or stock gensim."),
    "init": _flag(str, "Start from these vectors: a run, a model or a vector file.", metavar="SOURCE"),
    "update": _flag(str, "Go on from this run or model: its words stay, and new ones join.", metavar="SOURCE"),
    "freeze": _flag(bool, "Leave the vectors from --init or --update as they are.", "--freeze"),
    "trace": _flag(list[str], "Record the updates that touch this word. May be repeated.", metavar="WORD"),
    "evaluate": _flag(bool, "Draw scores during training. With --group-by, hold out some events for them.", "--eval"),
    "validation": _flag(str, "Held-out text, on which to measure the loss.", metavar="FILE"),
    "early_stopping": _flag(int, "Stop after N epochs with no better held-out loss.", "--early-stopping", min=0),
    "checkpoint_every": _flag(float, "Default: 300.", metavar="SECONDS"),
}
_CORPUS = Annotated[list[str], Argument(help="Files, folders, - for standard input, sample:NAME or gensim:NAME.")]


@dataclass(frozen=True)
class RequestFlags:
    """The corpus and model flags that were given."""

    sources: list[str]
    settings: dict[str, Any]
    options: dict[str, Any]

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


def with_request_flags(command: Callable[..., None], corpus: str | None = None) -> Callable[..., None]:
    """Give a command every corpus and model flag as its argument `flags`; and CORPUS, unless that is fixed."""

    def wrapper(**values: Any) -> None:
        settings, options = (
            {name: value for name in table if (value := values.pop(name)) is not None}
            for table in (_SETTINGS, _OPTIONS)
        )
        command(flags=RequestFlags([corpus] if corpus else values.pop("corpus"), settings, options), **values)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [] if corpus else [inspect.Parameter("corpus", keyword, annotation=_CORPUS)]
    own = inspect.signature(command, eval_str=True).parameters
    parameters += [parameter.replace(kind=keyword) for name, parameter in own.items() if name != "flags"]
    parameters += [
        inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in (_SETTINGS | _OPTIONS).items()
    ]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__name__, wrapper.__doc__ = command.__name__, command.__doc__
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _vector_source(source: str) -> str:
    """The same source from any directory. One that is missing is an error now, before a run is made."""
    from w2vtui.files.downloads import PREFIX
    from w2vtui.runs.home import lookup_run

    if source.startswith(PREFIX) and not os.path.lexists(source):
        return source
    return str(lookup_run(source) or Path(source).expanduser().resolve(strict=True))
