import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import w2vtui


@pytest.fixture(autouse=True)
def unpatched_afterwards():
    yield
    w2vtui.unpatch()


@pytest.fixture
def python():
    """Run Python, or with `patched` the command `w2vtui python`, after writing the given files."""

    def python(*arguments, patched=False, files=None, env=None, **options):
        for name, text in (files or {}).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(textwrap.dedent(text))
        command = [sys.executable, *(["-m", "w2vtui", "python"] if patched else []), *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), **options)

    return python
