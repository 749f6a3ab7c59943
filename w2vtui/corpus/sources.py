"""Where text comes from: files, folders, standard input, samples and gensim's downloads."""

import codecs
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from w2vtui import downloads
from w2vtui.corpus import samples
from w2vtui.errors import InputError
from w2vtui.text import visible

STDIN = "-"
BLOCK = 1 << 20
Named = str | os.PathLike[str]


@dataclass
class Source:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    size: int | None = None
    encoding: str | None = None
    """Set for text of our own, which the user's choice does not describe."""
    sole_chance: bool = False
    """Another process, or a later one, could not read it."""
    position: int = 0
    """How many of its `size` bytes have been read."""

    def __str__(self) -> str:
        return visible(self.name)

    def blocks(self, encoding: str) -> Iterator[str]:
        """The text, without a byte order mark, in blocks that may end anywhere."""
        from smart_open.compression import compression_wrapper

        encoding = self.encoding or encoding
        decoder, lines, first = codecs.getincrementaldecoder(encoding)(), 0, True
        try:
            with self.open() as raw:
                stream = compression_wrapper(raw, "rb", filename=self.name)
                while data := stream.read(BLOCK):
                    self.position = raw.tell() if self.size else 0
                    text = decoder.decode(data)
                    lines += text.count("\n")
                    yield text.removeprefix("\ufeff") if first else text
                    first = first and not text
                yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                lines += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise InputError(
                f"{self}, line {lines + 1}: this is not {encoding} text. "
                "Name its encoding with --encoding, such as cp1252, latin-1 or utf-16."
            ) from error
        except (OSError, EOFError, zlib.error, lzma.LZMAError, ImportError) as error:
            raise InputError(f"Cannot read {self}: {getattr(error, 'strerror', None) or error}.") from error


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not a text encoding. Some are utf-8, cp1252, latin-1 and utf-16.") from None


def is_path(name: Named) -> bool:
    """Whether the name stands for a file or folder. One that exists wins over a sample or download."""
    special = isinstance(name, str) and (name == STDIN or name.startswith((samples.PREFIX, downloads.PREFIX)))
    return not special or (name != STDIN and os.path.lexists(name))


def find_sources(names: Iterable[Named]) -> list[Source]:
    """What the names stand for, in order. A folder gives every file under it that is not hidden, sorted by name."""
    found = []
    for name in names:
        if is_path(name):
            found += [_file(path) for path in _files(name)]
        elif name == STDIN:
            found.append(Source("standard input", lambda: nullcontext(sys.stdin.buffer), sole_chance=True))
        elif str(name).startswith(downloads.PREFIX):
            found.append(_file(downloads.gensim_file(str(name))))
        else:
            found.append(_sample(str(name)))
    return found


def _sample(name: str) -> Source:
    sample = samples.find(name)
    return Source(name, lambda: io.BytesIO(sample.text().encode()), encoding="utf-8")


def _file(path: Path) -> Source:
    size = path.stat().st_size if path.is_file() else None
    sole_chance = size is None or str(path).startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    return Source(str(path), lambda: path.open("rb"), size, sole_chance=sole_chance)


def _files(name: Named) -> list[Path]:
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
        if path.name.startswith(".") or path.name in ("__MACOSX", "Thumbs.db", "desktop.ini"):
            continue
        path.stat()  # a broken link is an error, not a file to pass over
        if path.is_dir():
            yield from _walk(path, above | {real})
        elif path.is_file():
            yield path
