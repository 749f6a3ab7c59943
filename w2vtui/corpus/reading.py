"""Read text once, into a Corpus."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import TypeVar

from w2vtui.corpus.encoded import Builder, Corpus
from w2vtui.corpus.encoder import TextEncoder
from w2vtui.corpus.paragraphs import check_paragraphs, join_lines, note_wrapping
from w2vtui.corpus.sources import InputFile, Named, find_sources, total_size
from w2vtui.corpus.tables import events, fields, reader
from w2vtui.corpus.tables.fields import Contents
from w2vtui.corpus.tables.records import event_fields
from w2vtui.corpus.tokens import BASKETS, SEQUENCES, check_mode, segmenting_hint
from w2vtui.errors import notify
from w2vtui.files.decoding import check_encoding
from w2vtui.files.foreign import refuse_non_text

T = TypeVar("T")
Progress = Callable[[float | None], None]


def read_corpus(
    sources: Named | Iterable[Named],
    *,
    tokens: str = "whitespace",
    encoding: str = "utf-8",
    field: str | None = None,
    group_by: str | None = None,
    order_by: str | None = None,
    paragraphs: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
    careful: bool = False,
) -> Corpus:
    """Read files, folders, `-`, `sample:NAME` or `gensim:NAME`. A line is a sentence, however long.

    With `paragraphs` a sentence ends only at a blank line, for text that is wrapped at a fixed width.

    By default the words are those of gensim's LineSentence, less a byte order mark. `careful` is how the command line
    reads: it refuses a table without `field` and a file that is not text, ends a line at a lone carriage return, and
    gives a notice for text without spaces. `progress` is called often, with the share read if that is known.

    `sources` may instead be a pandas Series or an Arrow array, of texts or of lists of tokens.

    With `group_by` the sources are tables, or a DataFrame or Arrow table, with a row an event. `field` holds its item,
    and each group is a sentence: a sequence by the times in `order_by`, or else a basket. `tokens` plays no part.
    """
    check_mode(tokens)
    check_encoding(encoding)
    check_paragraphs(paragraphs, field)
    progress = progress or (lambda share: None)
    builder = Builder()
    if names := event_fields(field, group_by, order_by):
        if fields.is_column(sources):
            rows = fields.frame_rows(sources, names, progress)
        else:
            rows = chain.from_iterable(_read_files(sources, lambda f, _: _event_rows(f, encoding, names), progress))
        builder.add_sentences(events.grouped(rows, names))
        return builder.finish(BASKETS if order_by is None else SEQUENCES)
    if fields.is_column(sources):
        contents = fields.from_column(sources, field, progress)
    else:
        contents = _read_files(sources, _FileReader(encoding, field, paragraphs, careful).read, progress)
    encoder = TextEncoder(builder, tokens)
    for is_text, items in groupby(contents, lambda item: isinstance(item, str)):
        if is_text:
            encoder.add(map(str, items), workers)
        else:
            builder.add_sentences(items)
    only_token_lists = builder.index and not encoder.splitter.known
    corpus = builder.finish("whitespace" if only_token_lists else tokens)
    if careful and (hint := segmenting_hint(corpus.tokens, corpus.counts)):
        notify(hint)
    return corpus


def _read_files(
    sources: Named | Iterable[Named], read: Callable[[InputFile, bool], Iterator[T]], progress: Progress
) -> Iterator[T]:
    """All that `read` gives. It takes each file, and whether that is the largest."""
    files = find_sources([sources] if isinstance(sources, str | os.PathLike) else sources)
    total = total_size(files)
    done, largest = 0, max(files, key=lambda file: file.size or 0, default=None)
    for file in files:
        for item in read(file, file is largest):
            yield item
            progress(min(1.0, (done + file.position) / total) if total else None)
        done += file.size or 0


def _event_rows(file: InputFile, encoding: str, names: list[str]) -> Iterator[Iterable[events.Row]]:
    """In batches, since progress is reported after each."""
    with file.open(encoding) as (stream, blocks):
        table: reader.DelimitedTable | reader.RecordTable | None = reader.parquet_table(file, stream)
        if table is None:
            refuse_non_text(file.name, start := next(blocks))
            table = reader.text_table(file, chain([start], blocks))
        place = f"{table.name}, {table.unit}"
        rows = ((f"{place} {number}", cells) for number, cells in reader.select(table, names))
        yield from iter(lambda: list(islice(rows, events.ROWS_READ)), [])


@dataclass(frozen=True)
class _FileReader:
    """Reads a file with these options of `read_corpus`."""

    encoding: str
    field: str | None
    paragraphs: bool
    careful: bool

    def read(self, file: InputFile, is_largest: bool) -> Contents:
        with file.open(self.encoding) as (stream, blocks):
            may_be_parquet = self.field is not None or (self.careful and file.suffix == ".parquet")
            if may_be_parquet and (table := reader.parquet_table(file, stream)):
                yield from fields.from_table(table, self.field)
                return
            start = next(blocks)
            blocks = chain([start], blocks)
            if self.careful:
                refuse_non_text(file.name, start)
            if self.field is not None or (self.careful and reader.is_table(file, start)):
                yield from fields.from_table(reader.text_table(file, blocks), self.field)
                return
            if self.paragraphs:
                blocks = join_lines(blocks)
            elif self.careful:
                if is_largest:
                    note_wrapping(file.name, start)
                blocks = (block.replace("\r", "\n") for block in blocks)  # CRLF leaves an empty line, which is skipped
            yield from blocks
            yield "\n"
