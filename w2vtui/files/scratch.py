"""Where data goes that is too large for memory."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import platformdirs

from w2vtui.errors import InputError
from w2vtui.text import visible


def spill_folder() -> Path:
    """A folder on a real disk, which /tmp often is not. TMPDIR overrides it."""
    if not os.environ.get("TMPDIR"):
        try:
            folder = platformdirs.user_cache_path("w2vtui", ensure_exists=True)
        except OSError:
            folder = Path("/var/tmp")
        if os.access(folder, os.W_OK):
            return folder
    return Path(tempfile.gettempdir())


@contextmanager
def scratch_copy(stream: IO[bytes], name: object) -> Iterator[IO[bytes]]:
    """The rest of the stream in a temporary file, for reading out of order. `name` is for the error."""
    with ExitStack() as stack:
        try:
            copy = stack.enter_context(tempfile.TemporaryFile(dir=spill_folder()))
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
        except OSError as error:
            if error.errno is None:  # the stream is damaged, and the disk is not at fault
                raise
            raise InputError(
                f"Cannot copy {visible(name)} to {visible(spill_folder())}: {error.strerror}. "
                "Set TMPDIR to a folder with room."
            ) from None
        yield copy
