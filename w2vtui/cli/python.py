"""python."""

import os
import re
import sys
from itertools import takewhile
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from w2vtui.errors import InputError


class PassThrough(TyperCommand):
    """A command whose own options come first. All that follows is left as it is, even `--help` and `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {option for parameter in self.get_params(ctx) for option in parameter.opts if option[0] == "-"}
        own = list(takewhile(options.__contains__, args))
        return super().parse_args(ctx, [*own, "--", *args[len(own) :]])


def python(
    arguments: Annotated[
        list[str] | None, Argument(metavar="SCRIPT [ARGS] | -m MODULE [ARGS]", help="Whatever python itself takes.")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Make each training call a run that the dashboard shows.")] = False,
) -> None:
    """Run an unchanged gensim program on our trainers."""
    from w2vtui.plugin.patching import patch_children

    _refuse_isolation(arguments or [])
    patch_children(watch=watch)
    os.execv(sys.executable, [sys.executable, *(arguments or [])])


def _refuse_isolation(arguments: list[str]) -> None:
    """With one of these options Python would not run the patch, and the program would train on gensim in silence."""
    rest = iter(arguments)
    for argument in rest:
        if not (option := re.match(r"-(?=\w)([^cmWX]*)(.?)(.*)", argument)):
            return
        flags, with_value, value = option.groups()
        if found := re.search("[EIS]", flags):
            raise InputError(
                f"Python's -{found[0]} keeps the patch out. Leave it off, or call w2vtui.patch() yourself."
            )
        if with_value in ("c", "m"):
            return
        if with_value and not value:
            next(rest, None)
