"""Checking the place of a command's output before any work is done."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from w2vtui.errors import InputError
from w2vtui.text import visible


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path], may_replace: bool) -> None:
    """Refuse to write without a folder, over an input by any of its names, or over other files unless that is asked."""
    if not outputs[0].parent.is_dir():
        raise InputError(f"There is no folder {visible(outputs[0].parent)}. Make it first.")
    existing = [path for path in outputs if path.exists()]
    inputs = [path for path in inputs if path.exists()] if existing else []
    for path in existing:
        if not path.is_file():
            raise InputError(f"{visible(path)} is a folder or a device. Name a file.")
        if any(map(path.samefile, inputs)):
            raise InputError(
                f"{visible(path)} is an input of this command, and is never replaced. Choose another name."
            )
    if existing and not may_replace:
        raise InputError(f"{visible(existing[0])} exists. Choose another name, or replace it with --force.")
