"""The flags that several commands share, each defined once."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

if TYPE_CHECKING:
    from w2vtui.launch.request import Job

RunName = Annotated[str, Argument(help="A run's folder, or its name as `status` lists it.")]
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
    """A flag that is None unless it is given, so that the default stays with the model or the job."""
    options.setdefault("metavar", {int: "N", float: "X"}.get(kind))
    return Annotated[kind | None, Option(*names, help=text, **options)]


_SETTINGS = {
    "model": _flag(Literal["sgns", "cbow", "fasttext", "glove", "softmax"], "What to train. Default: sgns."),
    "vector_size": _flag(int, "Dimensions. Default: 100."),
    "window": _flag(int, "Context words on each side. Default: 5; glove 10."),
    "epochs": _flag(int, "Passes. Default: 5; glove and softmax 15."),
    "alpha": _flag(float, "The first learning rate. Default: 0.025; glove 0.05; softmax 0.2."),
    "min_alpha": _flag(float, "The last learning rate. Default: 0.0001."),
    "min_count": _flag(int, "Leave out rarer words. Default: 5."),
    "max_final_vocab": _flag(int, "Keep at most this many words."),
    "max_vocab_size": _flag(int, "Prune rare words while counting, as gensim does."),
    "sample": _flag(float, "Thin words above this frequency. Default: 0.001; glove 0; softmax by corpus size."),
    "seed": _flag(int, "Default: 1."),
    "workers": _flag(int, "Threads. Default: the CPUs that this process may use."),
    "negative": _flag(int, "Noise words for each pair. Default: 5."),
    "ns_exponent": _flag(float, "The power on frequencies in the noise. Default: 0.75."),
    "hs": _flag(int, "Hierarchical softmax; add --negative 0 to use it alone.", metavar="0|1"),
    "sg": _flag(int, "fasttext: 1 for skip-gram (the default), 0 for CBOW.", metavar="0|1"),
    "cbow_mean": _flag(int, "CBOW: 1 to average the context (the default), 0 to sum it.", metavar="0|1"),
    "shrink_windows": _flag(bool, "Draw each window's width at random. Default: yes."),
    "min_n": _flag(int, "fasttext: the shortest n-gram. Default: 3."),
    "max_n": _flag(int, "fasttext: the longest n-gram. Default: 6."),
    "bucket": _flag(int, "fasttext: rows for n-grams. Default: 2000000."),
    "weighting": _flag(Literal["harmonic", "linear", "flat"], "glove, softmax: how a pair's distance counts."),
    "memory": _flag(
        int, "glove, softmax: counts above this, such as 2GB, go to disk.", metavar="SIZE", parser=byte_count
    ),
    "x_max": _flag(float, "glove: the count that gets full weight. Default: 10."),
    "power": _flag(float, "glove: the power in the weight of lower counts. Default: 0.75."),
    "method": _flag(Literal["counts", "pairs"], "softmax: from the count matrix (the default), or pair by pair."),
}
_OPTIONS = {
    "tokens": _flag(Literal["words", "whitespace"], "Lower-cased Unicode words (the default), or text as typed."),
    "encoding": _flag(str, "The encoding of files with no byte order mark. Default: utf-8.", metavar="NAME"),
    "field": _flag(str, "The column or key that holds the text, in CSV, TSV or JSON Lines.", metavar="NAME"),
    "paragraphs": _flag(bool, "Join wrapped lines: only a blank line ends a sentence.", "--paragraphs"),
    "engine": _flag(Literal["numba", "gensim"], "Our kernels (the default), or stock gensim."),
    "init": _flag(str, "Start from these vectors: a run, a model or a vector file.", metavar="SOURCE"),
    "freeze": _flag(bool, "Leave the vectors from --init as they are.", "--freeze"),
    "trace": _flag(list[str], "Record the updates that touch this word. May be repeated.", metavar="WORD"),
    "evaluate": _flag(bool, "Draw similarity and analogy scores during training.", "--eval"),
    "validation": _flag(str, "Held-out text, on which to measure the loss.", metavar="FILE"),
    "patience": _flag(int, "Stop after N epochs with no better held-out loss.", "--early-stopping", min=0),
    "checkpoint_every": _flag(float, "Default: 300.", metavar="SECONDS"),
}
_CORPUS = Annotated[list[str], Argument(help="Files, folders, - for standard input, sample:NAME or gensim:NAME.")]


@dataclass(frozen=True)
class JobFlags:
    """The corpus and model flags that were given."""

    sources: list[str]
    settings: dict[str, Any]
    options: dict[str, Any]

    def job(self, **overrides: Any) -> "Job":
        """The job, with some settings replaced. If `model` is one, settings that this model lacks are left out."""
        from w2vtui.launch.request import ONLY_FOR, Job

        settings, options = self.settings | overrides, dict(self.options)
        if model := overrides.get("model"):
            settings = {name: value for name, value in settings.items() if model in ONLY_FOR.get(name, [model])}
        if "init" in options:
            options["init"] = _vector_source(options["init"])
        return Job.make(self.sources, settings, **options)


def with_job_flags(command: Callable[..., None], corpus: str | None = None) -> Callable[..., None]:
    """Give a command every corpus and model flag as its argument `flags`; and CORPUS, unless that is fixed."""

    def wrapper(**values: Any) -> None:
        settings, options = (
            {name: value for name in table if (value := values.pop(name)) is not None}
            for table in (_SETTINGS, _OPTIONS)
        )
        command(flags=JobFlags([corpus] if corpus else values.pop("corpus"), settings, options), **values)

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
