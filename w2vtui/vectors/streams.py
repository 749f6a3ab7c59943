"""Opening a file that may be compressed, and reading from it no more than it really holds."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from w2vtui.errors import InputError
from w2vtui.text import visible

BLOCK = 1 << 22
# bzip2's "BZh" could begin a word, so its block mark is matched too.
_OPENERS: dict[tuple[bytes, ...], Callable[..., Any]] = {
    (b"\x1f\x8b\x08",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
}


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked if they are gzip, bzip2, xz or a zip of one file. Errors name the file."""
    try:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(path.open("rb"))
            if not stream.seekable():
                raise InputError("this is a pipe. Save its content to a file first.")
            start = peek(stream, 10)
            for marks, opener in _OPENERS.items():
                if start.startswith(marks):
                    stream = stack.enter_context(opener(stream))
            if start.startswith(b"PK\x03\x04"):
                stream = _only_member(stack.enter_context(zipfile.ZipFile(stream))) or stream
            stream.seek(0)
            yield stack.enter_context(stream)
    except InputError as error:
        raise InputError(f"{visible(path)}: {error}") from None
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(f"{visible(path)}: the file looks cut off or damaged ({visible(error)}).") from None
    except OSError as error:
        raise InputError(f"Cannot read {visible(path)}: {error.strerror or error}.") from None


def peek(stream: IO[bytes], count: int) -> bytes:
    """The first bytes of the stream, which is left at its start."""
    start = stream.read(count)
    stream.seek(0)
    return start


def read_exactly(stream: IO[bytes], count: int, what: str) -> bytearray:
    """Memory grows with what arrives, so a header that claims terabytes costs nothing."""
    data = bytearray()
    while len(data) < count:
        if not (block := stream.read(min(BLOCK, count - len(data)))):
            raise InputError(f"the file looks cut off: {what} should take {count:,} bytes, and {len(data):,} are left.")
        data += block
    return data


def _only_member(archive: zipfile.ZipFile) -> IO[bytes] | None:
    """None for NumPy's .npz, which is read as a whole."""
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if all(name.endswith(".npy") for name in names):
        return None
    if len(names) > 1:
        listed = ", ".join(map(visible, names[:6]))
        raise InputError(f"the archive holds {len(names)} files ({listed}). Unpack it and name one of them.")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise InputError(f"cannot unpack it: {visible(error)}.") from None
