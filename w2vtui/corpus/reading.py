"""Read text once, into a Corpus."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby

from w2vtui.corpus.encoded import Builder, Corpus
from w2vtui.corpus.paragraphs import check_paragraphs, join_lines, note_wrapping
from w2vtui.corpus.sources import BLOCK, Named, Source, find_sources
from w2vtui.corpus.splitting import Pieces, Speller, Splitter
from w2vtui.corpus.tables import fields
from w2vtui.corpus.tables import reader as tables
from w2vtui.corpus.tokens import check_mode, segmenting_hint
from w2vtui.errors import InputError, Notice
from w2vtui.files.decoding import check_encoding
from w2vtui.files.foreign import refuse_markup
from w2vtui.threads import in_order

LONGEST_PIECE = 1 << 28


def read_corpus(
    sources: Named | Iterable[Named],
    *,
    tokens: str = "whitespace",
    encoding: str = "utf-8",
    field: str | None = None,
    paragraphs: bool = False,
    workers: int = 1,
    progress: Callable[[float | None], None] | None = None,
    careful: bool = False,
) -> Corpus:
    """Read files, folders, `-`, `sample:NAME` or `gensim:NAME`. A line is a sentence, however long.

    With `paragraphs` a sentence ends only at a blank line, for text that is wrapped at a fixed width.

    By default the words are those of gensim's LineSentence, less a byte order mark. `careful` is how the command line
    reads: it refuses a table without `field` and a file that is not text, ends a line at a lone carriage return, and
    gives a notice for text without spaces. `progress` is called often, with the share read if that is known.

    `sources` may instead be a pandas Series or an Arrow array, of texts or of lists of tokens.
    """
    check_mode(tokens)
    check_encoding(encoding)
    check_paragraphs(paragraphs, field)
    is_column = fields.is_column(sources)
    found = [] if is_column else find_sources([sources] if isinstance(sources, str | os.PathLike) else sources)
    total = 0 if any(source.size is None for source in found) else sum(source.size or 0 for source in found)

    def contents() -> Iterator[str | list[str]]:
        for item in fields.from_column(sources, field) if is_column else ():
            yield item
            if progress:
                progress(None)
        done, largest = 0, max(found, key=lambda source: source.size or 0, default=None)
        for source in found:
            for item in _contents(source, encoding, field, careful, paragraphs, source is largest):
                yield item
                if progress:
                    progress(min(1.0, (done + source.position) / total) if total else None)
            done += source.size or 0

    builder, splitter = Builder(), Splitter()
    speller = Speller(builder, tokens)
    for is_text, items in groupby(contents(), lambda item: isinstance(item, str)):
        if is_text:
            for pieces in _split_ahead(splitter, _whole_pieces(map(str, items)), workers):
                speller.add(pieces)
            speller.end_line()
        else:
            builder.add_sentences(items)
    corpus = builder.finish(tokens if splitter.known or not builder.index else "whitespace")
    if careful and (hint := segmenting_hint(corpus.tokens, corpus.counts)):
        warnings.warn(hint, Notice, stacklevel=2)
    return corpus


def _contents(
    source: Source, encoding: str, field: str | None, careful: bool, paragraphs: bool, largest: bool
) -> Iterator[str | list[str]]:
    """Stretches of text, and sentences that are already lists of tokens."""
    if field is None and not (careful and tables.is_parquet_name(source)):
        yield from _text_contents(source, encoding, field, careful, paragraphs, largest)
        return
    with tables.parquet_or_text(source) as content:
        if isinstance(content, Source):
            yield from _text_contents(content, encoding, field, careful, paragraphs, largest)
        else:
            yield from fields.from_table(content, field)


def _text_contents(
    source: Source, encoding: str, field: str | None, careful: bool, paragraphs: bool, largest: bool
) -> Iterator[str | list[str]]:
    blocks = source.blocks(encoding)
    start = next(blocks)
    blocks = chain([start], blocks)
    if careful and "\0" in start[:4096]:
        raise InputError(f"{source} is not plain text: it holds NUL bytes. If it is UTF-16, add --encoding utf-16-le.")
    if careful:
        refuse_markup(source.name, start)
    if field is not None or (careful and tables.is_table(source, start)):
        yield from fields.from_table(tables.text_table(source, blocks), field)
    else:
        if paragraphs:
            blocks = join_lines(blocks)
        elif careful and largest:
            note_wrapping(source.name, start)
        yield from (block.replace("\r", "\n") for block in blocks) if careful else blocks
        yield "\n"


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


def _split_ahead(splitter: Splitter, blocks: Iterable[bytes], workers: int) -> Iterator[Pieces]:
    """Split blocks on a second thread, while this one reads the next and spells out the last."""
    blocks = iter(blocks)
    yield splitter.split(next(blocks))  # any compiling happens on the caller's thread
    yield from in_order(splitter.split, blocks, 1, ahead=4) if workers > 1 else map(splitter.split, blocks)
