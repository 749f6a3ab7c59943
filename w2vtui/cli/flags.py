"""The flags that several commands share, each defined once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from w2vtui.errors import InputError
from w2vtui.launch import flags
from w2vtui.launch.flags import RequestFlags
from w2vtui.specs.rules import CHOSEN
from w2vtui.specs.setting import Setting, byte_count
from w2vtui.specs.settings import SPECS, all_settings

RunName = Annotated[str, Argument(help="A run's folder, or its name as `status` lists it.")]
Source = Annotated[str, Argument(help="A run, a gensim model, a vector file or gensim:NAME.")]
RunFolder = Annotated[
    Path | None, Option("--run", metavar="DIR", help="A new folder for the run. Default: one under W2VTUI_HOME.")
]
Plain = Annotated[bool, Option("--plain", help="Print progress lines and wait, in place of the dashboard.")]
Detach = Annotated[bool, Option("--detach", help="Start, print the run's folder, and return.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist, but never an input.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def as_parser(parse: Callable[[str], float]) -> Callable[[str], float]:
    """The function as a flag's parser. Typer would drop the message of any error but its own."""

    def parser(text: str) -> float:
        try:
            return parse(text)
        except InputError as error:
            raise BadParameter(str(error)) from None

    return parser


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
    return _flag(first.kind, text, **({"metavar": "SIZE", "parser": as_parser(byte_count)} if first.is_size else {}))


def _option_flag(option: flags.Option) -> Any:
    default = option.default_text or option.default
    text = option.help + (f" Default: {default}." if default else "")
    text += " May be repeated." if option.kind == list[str] else ""
    more: dict[str, Any] = {"metavar": option.metavar} if option.metavar else {}
    return _flag(option.kind, text, option.flag, **more, min=option.low if option.kind is int else None)


_SETTINGS = {"model": _option_flag(flags.MODEL)}
_SETTINGS |= {name: _setting_flag(by_model) for name, by_model in all_settings().items()}
_OPTIONS = {name: _option_flag(option) for name, option in flags.OPTIONS.items()}
_CORPUS = Annotated[list[str], Argument(help="Files, folders, - for standard input, sample:NAME or gensim:NAME.")]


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
