"""Text to token ids."""

from collections.abc import Iterable, Iterator

import numpy as np

from w2vtui.corpus.encoded import Builder
from w2vtui.corpus.sentences import BREAK
from w2vtui.corpus.sources import BLOCK
from w2vtui.corpus.spill import append, with_room
from w2vtui.corpus.splitting import Pieces, Splitter
from w2vtui.corpus.tokens import split_pieces
from w2vtui.errors import InputError
from w2vtui.threads import in_order
from w2vtui_kernels.text.pieces import write_tokens

LONGEST_PIECE = 1 << 28


class TextEncoder:
    """Adds text to a corpus. A piece of text between spaces is tokenised once, and looked up after that."""

    def __init__(self, builder: Builder, mode: str) -> None:
        self.builder, self.mode, self.splitter, self.mid_line = builder, mode, Splitter(), False
        self.token_of, self.lists = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.known = self.listed = 0
        self.out = np.zeros(0, np.int32)

    def add(self, texts: Iterable[str], workers: int) -> None:
        """With several workers, a second thread splits one block while this one reads the next."""
        blocks, split = _whole_pieces(texts), self.splitter.split
        self._add_pieces(split(next(blocks)))  # any compiling happens on the caller's thread
        for pieces in in_order(split, blocks, 1, ahead=4) if workers > 1 else map(split, blocks):
            self._add_pieces(pieces)
        self._end_line()

    def _add_pieces(self, pieces: Pieces) -> None:
        if pieces.new:
            self._tokenise(pieces.new.decode("utf-8", "surrogatepass"))
        if pieces.opens_line:
            self._end_line()
        self.out = with_room(self.out, pieces.size + 1)
        builder = self.builder
        written = write_tokens(pieces.numbers, self.token_of, self.lists, self.mid_line, builder.counts, self.out)
        if written:
            builder.ids.write(self.out[:written])
            self.mid_line = bool(self.out[written - 1] != BREAK)

    def _end_line(self) -> None:
        if self.mid_line:
            self.builder.ids.write(np.array([BREAK], np.int32))
        self.mid_line = False

    def _tokenise(self, text: str) -> None:
        """Tokenise new pieces, and extend the two tables that `write_tokens` reads."""
        tokens, lengths = split_pieces(text, self.mode)
        ids = self.builder.number(tokens)
        if lengths is None:
            token_of = ids
        else:
            sizes = np.array(lengths)
            ends = np.cumsum(sizes)
            lists, firsts = np.insert(ids, ends, BREAK), ends - sizes + np.arange(len(sizes))
            token_of = np.where(sizes == 1, lists[firsts], ~(self.listed + firsts))
            self.lists = append(self.lists, self.listed, lists)
            self.listed += len(lists)
        self.token_of = append(self.token_of, self.known, token_of)
        self.known += len(token_of)


def _whole_pieces(texts: Iterable[str]) -> Iterator[bytes]:
    """The text as UTF-8, in blocks of about BLOCK bytes that end at white space."""
    held: list[bytes] = []
    size = 0
    for text in texts:
        data = text.encode("utf-8", "surrogatepass")
        size += len(data)
        cut = size >= BLOCK and 1 + max(data.rfind(space) for space in (b" ", b"\n", b"\t", b"\r"))
        if cut:
            yield b"".join([*held, memoryview(data)[:cut]])
            held, size = [], len(data) - cut
        elif size > LONGEST_PIECE:
            raise InputError(f"The corpus has over {LONGEST_PIECE:,} bytes in a row with no space or line end.")
        held.append(data[cut:])
    yield b"".join(held)
