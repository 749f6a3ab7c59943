"""The command line. Each command imports what it needs when it runs, so that starting is quick."""

import io
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from w2vtui.cli import compare, control, embed, evaluate, merge, predict, python, status, sweep, train, vectors, view
from w2vtui.cli.usage import CorpusCommand, FlagsCommand, SectionedGroup
from w2vtui.errors import EXPECTED, explain
from w2vtui.launch.reporting import plain_notices, say

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": train.demo,
    "learn": view.learn,
    "train": train.train,
    "attach": view.attach,
    "status": status.status,
    "pause": control.pause,
    "continue": control.carry_on,
    "rate": control.rate,
    "checkpoint": control.checkpoint,
    "stop": control.stop,
    "resume": train.resume,
    "explore": view.explore,
    "similar": vectors.similar,
    "predict": predict.predict,
    "trace": vectors.trace,
    "eval": evaluate.evaluate,
    "export": vectors.export,
    "embed": embed.embed,
    "merge": merge.merge,
    "compare": compare.compare,
    "sweep": sweep.sweep,
    "python": python.python,
}


def _without_tracebacks(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def wrapper(**values: Any) -> None:
        try:
            with plain_notices():
                command(**values)
        except BrokenPipeError:
            raise  # Typer ends quietly
        except EXPECTED as error:
            say(f"error: {explain(error)}")
            raise typer.Exit(1) from None

    return wrapper


app = typer.Typer(
    cls=SectionedGroup,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.callback(invoke_without_command=True)(_without_tracebacks(view.home))
_PARSERS = {
    "demo": FlagsCommand,
    "train": CorpusCommand,
    "sweep": CorpusCommand,
    "python": python.PassThrough,
    "similar": vectors.SignedWords,
}
for _name, _command in COMMANDS.items():
    app.command(_name, cls=_PARSERS.get(_name))(_without_tracebacks(_command))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a word that the locale lacks is still shown
    try:
        sys.exit(app(prog_name="w2vtui", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's own errors share no public class in all its versions
            raise
        context = getattr(error, "ctx", None)
        say(f"error: {error.format_message()}\nSee: {context.command_path if context else 'w2vtui'} --help")
        sys.exit(2)
