"""Compressed files and archives, for corpora and vectors alike. In reading, the content decides and not the name."""

import bz2
import gzip
import io
import lzma
import posixpath
import re
import stat
import tarfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from backports import zstd

from w2vtui.errors import InputError
from w2vtui.files.foreign import ARCHIVE, START, refuse_zipped_document
from w2vtui.files.scratch import scratch_copy
from w2vtui.text import visible

_COMPRESSIONS = {
    ".gz": (gzip, re.compile(rb"\x1f\x8b\x08")),
    ".bz2": (bz2, re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")),  # "BZh" alone could begin a word
    ".xz": (lzma, re.compile(rb"\xfd7zXZ\0|\]\0\0")),
    ".zst": (zstd, re.compile(rb"\(\xb5/\xfd|P\*M\x18")),
}
COMPRESSED = tuple(_COMPRESSIONS)
ARCHIVES = (".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst", *(f".tar{ending}" for ending in COMPRESSED))
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError)
_BLOCK = 1 << 20


def uncompressed(path: Path) -> Path:
    """The name without the ending of its compression."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is left out of the folder or archive that holds it."""
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def compressing(path: Path, ending: str) -> IO[bytes]:
    """A new file, compressed if the ending is one of COMPRESSED."""
    if compression := _COMPRESSIONS.get(ending.lower()):
        return compression[0].open(path, "wb")
    return path.open("wb")


@contextmanager
def decompressed(raw: IO[bytes]) -> Iterator[io.BufferedReader]:
    """The stream's content, whether or not it is compressed. `raw` may be a pipe, and is left open."""
    buffered: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, raw))
    try:
        start = buffered.peek()
        if module := next((module for module, mark in _COMPRESSIONS.values() if mark.match(start)), None):
            with module.open(buffered) as stream:
                yield stream
        else:
            yield buffered
    finally:
        if not buffered.closed:
            buffered.detach()


@contextmanager
def read_errors(name: object) -> Iterator[None]:
    """Report a failure to read or unpack as an InputError that names the file."""
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.errno is not None:  # gzip and bzip2 report damage with no errno
            raise InputError(f"Cannot read {visible(name)}: {error.strerror}.") from None
        raise _damaged(name, error) from None


def _damaged(name: object, error: Exception) -> InputError:
    cause = visible(error)[:200] or type(error).__name__
    return InputError(f"{visible(name)}: the file looks cut off or damaged ({cause}).")


def is_archive(path: Path) -> bool:
    """Whether a file is a zip, or a tar file in any compression."""
    with read_errors(path), path.open("rb") as raw, decompressed(raw) as stream:
        return bool(ARCHIVE.match(stream.read(START)))


class Member(NamedTuple):
    """A file in an archive."""

    name: str
    size: int
    entry: zipfile.ZipInfo | tarfile.TarInfo


class Archive:
    """The files of a zip or tar file, as a folder would give them: sorted by name, without the hidden ones.

    The file is open from the reading of one member until that of the last, so a corpus may have any number of archives.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stack = ExitStack()
        self._reader: zipfile.ZipFile | tarfile.TarFile | None = None
        self._slow_to_rewind = False
        weakref.finalize(self, self._stack.close)
        try:
            with self._unpacking_errors():
                found = {_parts(member.name): member for member in self._list()}  # a later copy replaces an earlier
                self.members = [
                    self._resolve_link(member)._replace(name="/".join(parts))
                    for parts, member in sorted(found.items())
                    if not any(map(is_hidden, parts))
                ]
        finally:
            self._close()
        if not self.members:
            raise InputError(f"The archive {visible(path)} holds no files.")

    @contextmanager
    def open(self, member: Member) -> Iterator[IO[bytes]]:
        """A member's bytes. Only one member can be open at a time."""
        try:
            with self._unpacking_errors():
                stream = self._open_entry(member.entry)
            with stream:
                yield stream
        finally:
            if member is self.members[-1]:
                self._close()

    @contextmanager
    def _unpacking_errors(self) -> Iterator[None]:
        with read_errors(self.path):
            try:
                yield
            except InputError:
                raise
            except RuntimeError as error:  # a password, or a method that Python lacks
                cause = "it needs a password" if "password" in str(error) else visible(error)
                raise InputError(f"Cannot unpack {visible(self.path)}: {cause}. Unpack it first.") from None
            except (ValueError, OverflowError, MemoryError) as error:  # from a header's names and sizes
                raise _damaged(self.path, error) from None

    def _opened(self) -> zipfile.ZipFile | tarfile.TarFile:
        if self._reader is None:
            raw = self._stack.enter_context(self.path.open("rb"))
            self._stream = self._stack.enter_context(decompressed(raw))
            self._slow_to_rewind = not isinstance(self._stream, io.BufferedReader)
            self.is_zip = self._stream.read(4) in (b"PK\3\4", b"PK\5\6")
            self._stream.seek(0)
            self._reader = zipfile.ZipFile(self._stream) if self.is_zip else tarfile.TarFile(fileobj=self._stream)
        return self._reader

    def _close(self) -> None:
        self._reader = None
        self._stack.close()

    def _list(self) -> list[Member]:
        reader = self._opened()
        if isinstance(reader, zipfile.ZipFile):
            refuse_zipped_document(self.path, reader.namelist())
            files = [entry for entry in reader.infolist() if not entry.filename.endswith(("/", "\\"))]
            return [Member(entry.filename.replace("\\", "/"), entry.file_size, entry) for entry in files]
        entries = [entry for entry in reader if entry.isfile() or entry.islnk() or entry.issym()]
        # tarfile takes a damaged or missing header for the end, which is really two or more blocks of zeros.
        zeros = 0
        while (rest := self._stream.read(_BLOCK)) and rest.count(0) == len(rest):
            zeros += len(rest)
        if rest or not zeros:
            raise tarfile.ReadError("its list of files breaks off")
        self._files = {_parts(entry.name): entry for entry in entries if entry.isfile()}
        return [Member(entry.name, entry.size, entry) for entry in entries]

    def _resolve_link(self, member: Member) -> Member:
        """The member, or the file in a tar that it links to."""
        entry = member.entry
        if isinstance(entry, zipfile.ZipInfo):
            if not stat.S_ISLNK(entry.external_attr >> 16):
                return member
        elif entry.isfile():
            return member
        elif target := self._files.get(
            _parts(f"{entry.name}/../{entry.linkname}" if entry.issym() else entry.linkname)
        ):
            return Member(member.name, target.size, target)
        raise InputError(f"Cannot follow the link {visible(member.name)} in {visible(self.path)}. Unpack it first.")

    def _open_entry(self, entry: zipfile.ZipInfo | tarfile.TarInfo) -> IO[bytes]:
        reader = self._opened()
        if isinstance(reader, zipfile.ZipFile):
            return reader.open(cast(zipfile.ZipInfo, entry))
        assert isinstance(entry, tarfile.TarInfo)
        if self._slow_to_rewind and entry.offset_data < self._stream.tell():
            # Each step back would decompress from the start again, so decompress the whole tar once.
            self._stream.seek(0)
            copy = self._stack.enter_context(scratch_copy(self._stream, self.path))
            reader = self._reader = tarfile.TarFile(fileobj=copy)
            self._slow_to_rewind = False
        return reader.extractfile(entry) or io.BytesIO()


def _parts(name: str) -> tuple[str, ...]:
    """A member's path from the top of its archive."""
    return tuple(posixpath.normpath("/" + name.lstrip("/")).split("/")[1:])
