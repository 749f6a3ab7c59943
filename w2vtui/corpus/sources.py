"""Where text comes from: files, folders, archives, standard input, samples and gensim's downloads."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from w2vtui.corpus import samples
from w2vtui.errors import InputError
from w2vtui.files import downloads
from w2vtui.files.archives import ARCHIVES, Archive, decompressed, is_archive, is_hidden, read_errors, uncompressed
from w2vtui.files.decoding import NotTextError, decode
from w2vtui.files.foreign import START, refuse_binary
from w2vtui.text import visible

STDIN = "-"
BLOCK = 1 << 20
Named = str | os.PathLike[str]


@dataclass
class InputFile:
    """A file, a member of an archive, or a stream."""

    name: str
    stored: Callable[[], AbstractContextManager[IO[bytes]]]
    """Opens the bytes as they are stored, which may be compressed."""
    size: int | None = None
    is_stream: bool = False
    """It is a pipe or the like, which no other process could read again."""
    position: int = 0
    """How many of its `size` bytes have been read."""

    def __str__(self) -> str:
        return visible(self.name)

    @property
    def suffix(self) -> str:
        """The ending of its name in lower case, without that of any compression."""
        return uncompressed(Path(self.name.lower())).suffix

    @contextmanager
    def open(self, encoding: str | None = None) -> Iterator[tuple[io.BufferedReader, Iterator[str]]]:
        """The decompressed bytes, and the same as one or more blocks of text. Read only one of the two.

        `encoding` is the user's choice for text with no byte order mark, or None where they have no choice.
        """
        with read_errors(self.name), self.stored() as raw, decompressed(raw) as stream:
            try:
                yield stream, decode(self._blocks(raw, stream), encoding or "utf-8")
            except NotTextError as error:
                if encoding is None:
                    cure = "Save the file as UTF-8."
                elif error.marked:
                    cure = "Its byte order mark says that it is, so the file is damaged or mixes encodings."
                else:
                    cure = "Name its encoding with --encoding, such as cp1252 or latin-1."
                raise InputError(f"{self}, {error} {cure}") from error

    def _blocks(self, raw: IO[bytes], stream: IO[bytes]) -> Iterator[bytes]:
        data = stream.read(BLOCK)
        refuse_binary(self.name, data[:START])
        while data:
            self.position = raw.tell() if self.size else 0
            yield data
            data = stream.read(BLOCK)


def total_size(files: list[InputFile]) -> int:
    """Their bytes as stored, or 0 if the size of one is not known."""
    return 0 if any(file.size is None for file in files) else sum(file.size or 0 for file in files)


def is_path(name: Named) -> bool:
    """Whether the name stands for a file or folder. One that exists wins over a sample or download."""
    special = isinstance(name, str) and (name == STDIN or name.startswith((samples.PREFIX, downloads.PREFIX)))
    return not special or (name != STDIN and os.path.lexists(name))


def find_sources(names: Iterable[Named], *, unpack: bool = True) -> list[InputFile]:
    """What the names stand for, in order. A folder or archive gives every file in it that is not hidden, by name.

    Without `unpack` an archive is one source, and no file is read.
    """
    found: list[InputFile] = []
    for name in names:
        if is_path(name):
            for path in files_under(name):
                # Looking into every file of a folder would take as long as reading the small ones.
                may_be_archive = path == Path(name) or path.name.lower().endswith(ARCHIVES)
                found += _members(path) if unpack and may_be_archive else [_file(path)]
        elif name == STDIN:
            found.append(InputFile("standard input", lambda: nullcontext(sys.stdin.buffer), is_stream=True))
        elif str(name).startswith(downloads.PREFIX):
            found += find_sources([downloads.gensim_file(str(name))], unpack=unpack)
        else:
            found.append(_sample(str(name)))
    return found


def _members(path: Path) -> list[InputFile]:
    """The files of an archive. Any other file is its own only member."""
    whole = _file(path)
    if whole.is_stream or not is_archive(path):
        return [whole]
    archive = Archive(path)
    return [InputFile(f"{path}/{each.name}", partial(archive.open, each), each.size) for each in archive.members]


def _sample(name: str) -> InputFile:
    sample = samples.find(name)
    return InputFile(name, lambda: io.BytesIO(sample.text().encode("utf-8-sig")))  # the mark overrides --encoding


def _file(path: Path) -> InputFile:
    size = path.stat().st_size if path.is_file() else None
    is_stream = size is None or str(path).startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    return InputFile(str(path), lambda: path.open("rb"), size, is_stream=is_stream)


def files_under(name: Named) -> list[Path]:
    """The file itself, or all the files in a folder and its subfolders."""
    path = Path(name)
    try:
        os.stat(name)  # noqa: PTH116  # Path("") would be the current folder
        files = list(_walk(path, frozenset())) if path.is_dir() else [path]
    except OSError as error:
        raise InputError(f"Cannot read {visible(error.filename) or repr('')}: {error.strerror}.") from error
    if not files:
        raise InputError(f"The folder {visible(path)} holds no files.")
    return files


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, except back into a folder that holds them."""
    real = folder.resolve()
    if real in above:
        return
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name):
            continue
        mode = path.stat().st_mode  # a broken link is an error, not a file to pass over
        if stat.S_ISDIR(mode):
            yield from _walk(path, above | {real})
        elif stat.S_ISREG(mode):
            yield path
