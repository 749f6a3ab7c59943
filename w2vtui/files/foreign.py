"""Formats that are not text. Each is refused by name, with a way to get text from it."""

import re
from collections.abc import Collection
from pathlib import PurePath

from w2vtui.errors import InputError
from w2vtui.text import visible

START = 512
"""How many of a file's first bytes tell its format."""
ARCHIVE = re.compile(rb"PK\x03\x04|PK\x05\x06|.{257}ustar(?:\0|  \0)", re.DOTALL)

_PANDOC = "Convert it to text first, as with `pandoc FILE -t plain --wrap=none -o FILE.txt`."
_SAVE_AS = "Save it as plain text, or a sheet as CSV, from its own program or from LibreOffice."
_EXCEL = "an Excel workbook (XLSX). Save the sheet as CSV."
_IWORK = "a Pages, Numbers or Keynote file. Export it as plain text or CSV."

# Documents that are zip files: a member that gives each away, and the endings of their names.
_ZIPPED = [
    ("word/document.xml", (".docx", ".docm"), f"a Word document (DOCX). {_PANDOC}"),
    ("xl/workbook.xml", (".xlsx", ".xlsm"), _EXCEL),
    ("xl/workbook.bin", (".xlsb",), _EXCEL),
    ("ppt/presentation.xml", (".pptx",), "a PowerPoint presentation (PPTX). Save its outline as text."),
    ("META-INF/container.xml", (".epub",), f"an EPUB book. {_PANDOC}"),
    ("META-INF/manifest.xml", (".odt", ".ods", ".odp"), f"an OpenDocument file (ODT, ODS or ODP). {_SAVE_AS}"),
    ("Index/Document.iwa", (".pages", ".numbers", ".key"), _IWORK),
    ("[Content_Types].xml", (), f"a Microsoft Office file. {_SAVE_AS}"),
]
_BINARY = {
    rb"%PDF-\d\.\d": "a PDF. Take its text out first, as with `pdftotext FILE`.",
    rb"%!PS-Adobe-": "a PostScript file. Take its text out first, as with `ps2ascii FILE`.",
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": f"a Microsoft Office file (DOC, XLS or PPT). {_SAVE_AS}",
    rb".{60}BOOKMOBI": "a Kindle book. Convert it to text first, as with `ebook-convert FILE FILE.txt`.",
    rb"7z\xbc\xaf\x27\x1c": "a 7-Zip archive. Unpack it first, as with `7z x FILE`.",
    rb"Rar!\x1a\x07": "a RAR archive. Unpack it first, as with `unrar x FILE`.",
    rb"\x04\x22\x4d\x18": "compressed with LZ4. Unpack it first, as with `unlz4 FILE`.",
    rb"\x1f\x8b\x08": "compressed twice. Unpack it once first, as with `gunzip FILE`.",
    rb"SQLite format 3\0": "an SQLite database. Export the table as CSV.",
    rb"PAR1\x15": "a Parquet table. A corpus needs --field to name its column; save vectors as CSV.",
    rb"ARROW1\0\0": "an Arrow or Feather table. Save it as Parquet or CSV.",
    rb"\x89HDF\r\n": "an HDF5 file. Export its content as text or CSV.",
    rb"\x93NUMPY": "a NumPy array. Write its content out as text.",
    rb"\x80[\x04\x05]\x95": "a Python pickle. Write its content out as text.",
    rb"\x89PNG\r\n|\xff\xd8\xff[\xdb\xe0-\xef]|GIF8[79]a.{0,7}\0|II\*\0|MM\0\*": (
        "an image. Move it away, or take its text out first, as with `tesseract FILE OUT`."
    ),
    ARCHIVE.pattern: "an archive inside another, on a pipe, or in a folder under another ending. Name it as a source.",
}
_ANY_BINARY = re.compile(b"|".join(b"(%b)" % mark for mark in _BINARY), re.DOTALL)
# XHTML puts its XML declaration before the doctype. Another doctype is that of some other XML.
_MARKUP = {
    r"(?:<\?xml[^>]*>\s*)?(?:<!doctype\s+html|<html)(?![\w-])": (
        f"HTML, and its tags would be learnt as words. {_PANDOC}"
    ),
    r"(?:<\?xml[^>]*>\s*)?<!doctype\s": "XML, and its tags would be learnt as words. Take its text out first.",
    r"\{\\rtf": f"RTF, and its control words would be learnt as words. {_PANDOC}",
}


class ForeignFormatError(InputError):
    """A file in a format that is not read. The message names the file."""


def refuse_binary(name: str, start: bytes) -> None:
    """Refuse a file whose first bytes are those of a format that is not text."""
    if not (match := _ANY_BINARY.match(start)):
        return
    ending = PurePath(name).suffix.lower()
    documents = [advice for _, endings, advice in _ZIPPED if start.startswith(b"PK") and ending in endings]
    marked = [advice for advice, found in zip(_BINARY.values(), match.groups(), strict=True) if found]
    raise ForeignFormatError(f"{visible(name)} is {(documents or marked)[0]}")


def refuse_zipped_document(name: object, members: Collection[str]) -> None:
    """Refuse a zip file that is really a document."""
    for member, _, advice in _ZIPPED:
        if member in members:
            raise ForeignFormatError(f"{visible(name)} is {advice}")


def refuse_non_text(name: str, start: str) -> None:
    """Refuse NUL bytes, and text that declares itself HTML or RTF. Tags alone prove nothing: corpora have <unk>."""
    start = start[:4096].lstrip()
    if "\0" in start:
        cure = "If it is UTF-16, add --encoding utf-16-le."
        raise InputError(f"{visible(name)} is not plain text: it holds NUL bytes. {cure}")
    for mark, advice in _MARKUP.items():
        if re.match(mark, start, re.IGNORECASE):
            raise ForeignFormatError(f"{visible(name)} is {advice}")
