"""Opening a file that may be compressed or in an archive, and reading from it no more than it really holds."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from w2vtui.errors import InputError
from w2vtui.files.archives import Archive, decompressed, is_archive, read_errors
from w2vtui.files.foreign import ForeignFormatError
from w2vtui.text import visible

BLOCK = 1 << 22


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes as a seekable stream, unpacked if compressed or alone in an archive. Errors name the file."""
    with read_errors(path), _stored(path) as raw, decompressed(raw) as stream:
        try:
            yield stream
        except ForeignFormatError:
            raise
        except InputError as error:
            raise InputError(f"{visible(path)}: {error}") from None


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


def _stored(path: Path) -> AbstractContextManager[IO[bytes]]:
    if path.is_fifo() or path.is_char_device():
        raise InputError(f"{visible(path)}: this is a pipe or a device. Save its content to a file first.")
    if not is_archive(path):
        return path.open("rb")
    archive = Archive(path)
    names = [member.name for member in archive.members]
    if archive.is_zip and all(name.endswith(".npy") for name in names):  # NumPy's .npz, which is read as a whole
        return path.open("rb")
    if len(names) > 1:
        listed = ", ".join(map(visible, names[:6]))
        raise InputError(f"{visible(path)}: the archive holds {len(names)} files ({listed}). Unpack it and name one.")
    return archive.open(archive.members[0])
