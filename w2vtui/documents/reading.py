"""The documents of any corpus, each with its id. Unlike a corpus's sentences, none is left out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from w2vtui.corpus.paragraphs import check_paragraphs, join_lines
from w2vtui.corpus.sources import InputFile
from w2vtui.corpus.tables import reader
from w2vtui.corpus.tables.delimited import split_lines
from w2vtui.corpus.tables.fields import sentences_in
from w2vtui.corpus.tables.reader import DelimitedTable, RecordTable
from w2vtui.errors import InputError, gathered_notices, notify
from w2vtui.files.decoding import check_encoding, universal_newlines
from w2vtui.files.foreign import refuse_non_text

ID = "id"
"""The field that holds the ids, unless another is named."""

Document = tuple[str | None, object]
"""An id, and what `encode` takes."""


@dataclass(frozen=True)
class DocumentReader:
    """A document is a table's row, or else a line, a paragraph or a whole file."""

    encoding: str = "utf-8"
    field: str | None = None
    id_field: str | None = None
    paragraphs: bool = False
    whole_files: bool = False

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        check_paragraphs(self.paragraphs, self.field)
        if self.whole_files and (self.paragraphs or self.field is not None):
            raise InputError("--whole-files takes each file as one text. Leave out --paragraphs and --field.")
        if self.id_field is not None and self.field is None:
            raise InputError("--id-field is for a table. Name the field that holds its texts with --field.")

    def read(self, files: list[InputFile]) -> Iterator[Document]:
        """A document that has no id gets its number in its file, from 1, after the file's name if there are several."""
        for file in files:
            id_field = self.id_field if self.id_field is not None else ID if self._has_ids(file) else None
            prefix = f"{file.name}:" if len(files) > 1 else ""
            with self._open(file) as content:
                if isinstance(content, DelimitedTable | RecordTable):
                    yield from self._rows(content, id_field, prefix)
                elif self.whole_files:
                    yield file.name, "".join(content)
                else:
                    lines = _without_last_blank(
                        split_lines(str(file), join_lines(content) if self.paragraphs else content)
                    )
                    texts = filter(str.strip, lines) if self.paragraphs else lines
                    yield from ((f"{prefix}{number}", text) for number, text in enumerate(texts, 1))

    @contextmanager
    def _open(self, file: InputFile) -> Iterator[DelimitedTable | RecordTable | Iterator[str]]:
        with file.open(self.encoding) as (stream, blocks):
            if not self.whole_files and (table := reader.parquet_table(file, stream)):
                yield table
                return
            refuse_non_text(file.name, start := next(blocks))
            if self.field is not None or (not self.whole_files and reader.is_table(file, start)):
                yield reader.text_table(file, chain([start], blocks))
            else:
                yield universal_newlines(chain([start], blocks))

    def _has_ids(self, file: InputFile) -> bool:
        """Whether one of the first rows has the field ID. Any fault is left for the real reading to report."""
        if not self.field:
            return False
        if file.is_stream:
            notify(f"The rows of {file} get numbers, since it can be read only once. To keep its ids, add --id-field.")
            return False
        with suppress(InputError), gathered_notices(), self._open(file) as table:
            assert isinstance(table, DelimitedTable | RecordTable)
            rows = islice(table.rows([self.field.removesuffix("[]"), ID], partial=True), 100)
            return any(values and values[1] is not None for _, values in rows)
        return False

    def _rows(self, table: DelimitedTable | RecordTable, id_field: str | None, prefix: str) -> Iterator[Document]:
        if isinstance(table, DelimitedTable):
            table = replace(table, lines=_without_last_blank(table.lines))
        path, has_texts = (self.field or "").removesuffix("[]"), (self.field or "").endswith("[]")
        fields = [field for field in (path, id_field) if field]
        for count, (number, values) in enumerate(table.rows(fields, partial=True), 1):
            place = f"{table.name}, {table.unit} {number}"
            if not values or (id_field and not path):
                raise InputError(f"{place}: this record has no fields, so it has no id.")
            text, name = values[0], values[1] if id_field else f"{prefix}{count}"
            if not isinstance(name, str | None):
                raise InputError(f"{place}: an id must be a text or a number, not a {type(name).__name__}.")
            parts = [text] if isinstance(text, str) else list(sentences_in(text, has_texts, place))
            yield name, "\n".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else parts


def _without_last_blank(lines: Iterator[str]) -> Iterator[str]:
    """The newline that ends a file begins no further line."""
    return (line for line, following in pairwise(chain(lines, [""])) if following or line != "\n")
