"""gensim's data: the files that ship with it, and `gensim:NAME` for those of gensim.downloader."""

import os
import re
import socket
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

from w2vtui.errors import InputError
from w2vtui.files.paths import expand_user

PREFIX = "gensim:"
_TIMEOUT = 30


def gensim_test_data() -> Path:
    """The folder of gensim's test data, found without the second that importing gensim takes."""
    spec = find_spec("gensim")
    return Path(spec.origin if spec and spec.origin else "").parent / "test" / "test_data"


def gensim_file(name: str) -> Path:
    """The data file of NAME or gensim:NAME, downloaded if it is not in the cache. Its script is never run."""
    name = name.removeprefix(PREFIX)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"{name!r} is not a name of gensim.downloader's, such as text8 or glove-wiki-gigaword-100.")
    folder = expand_user(os.environ.get("GENSIM_DATA_DIR") or "~/gensim-data") / name
    if not folder.is_dir():  # gensim would call the network even for what it has
        return _download(name, folder)
    files = [path for path in folder.iterdir() if path.is_file() and path.suffix not in (".py", ".pyc")]
    if not files:
        raise InputError(f"{folder} holds no data. Remove it, and {PREFIX}{name} will be downloaded again.")
    return max(files, key=lambda path: (path.name == f"{name}.gz", path.stat().st_size))


def _download(name: str, folder: Path) -> Path:
    from gensim import downloader

    usual_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_TIMEOUT)  # gensim sets none
    try:
        with redirect_stdout(sys.stderr):
            return Path(downloader.load(name, return_path=True))
    except Exception as error:  # gensim raises a bare Exception for a bad checksum
        reason = str(error).partition("\n")[0]
        raise InputError(f"{PREFIX}{name} is not in {folder.parent} and could not be downloaded: {reason}") from error
    finally:
        socket.setdefaulttimeout(usual_timeout)
