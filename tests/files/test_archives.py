"""Compressed files, archives, and formats that are not text."""

import bz2
import gzip
import io
import lzma
import os
import sys
import tarfile
import zipfile
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.corpus.reading import read_corpus
from w2vtui.corpus.sources import find_sources
from w2vtui.errors import InputError
from w2vtui.files.archives import zstd
from w2vtui.vectors.reading import read_embedding

COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
KINDS = ["zip", "tar", *(f"tar.{ending}" for ending in COMPRESS)]
FILES = {
    "b.txt": b"elm ash",
    "a-z.txt": "\ufeffcafé\r\n".encode("utf-16-le"),
    "a/z.txt.gz": gzip.compress(b"oak yew\n"),
    "a/.DS_Store": b"\0\0\0\1Bud1",
    "__MACOSX/a/x": b"\0\5",
    ".git/config": b"hidden",
    "empty.txt": b"",
}


def packed(files, kind):
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    else:
        with tarfile.open(fileobj=data, mode="w") as archive:
            for name, content in files.items():
                entry = tarfile.TarInfo(f"./{name}")
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return COMPRESS.get(kind.partition(".")[2], bytes)(data.getvalue())


def write(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def words(name, **options):
    return list(read_corpus(name, careful=True, **options))


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_reads_like_a_folder(kind):
    for name, content in FILES.items():
        write(f"folder/{name}", content)
    shares = []
    assert words("folder") == [["oak", "yew"], ["café"], ["elm", "ash"]]
    assert words(write("no-ending", packed(FILES, kind)), progress=shares.append) == words("folder")
    assert shares == sorted(shares) and shares[-1] == 1
    write(f"shelf/texts.{kind}", packed(FILES, kind))
    assert words("shelf") == words("folder")
    assert find_sources(["shelf"])[0].name == f"shelf/texts.{kind}/a/z.txt.gz"


@pytest.mark.parametrize("ending", COMPRESS)
def test_compression_is_told_by_content_in_files_and_pipes(ending, monkeypatch):
    data = COMPRESS[ending](b"oak elm\n") + COMPRESS[ending](b"ash")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert words(write("c.txt", data)) == words("-") == [["oak", "elm"], ["ash"]]
    assert words(write(f"c.{ending}", b"BZh9 unpacked")) == [["BZh9", "unpacked"]]
    assert not sys.stdin.closed


@pytest.mark.parametrize("kind", KINDS)
def test_vectors_take_the_same_path(kind):
    name = write("v", packed({"v.vec": b"1 2\noak 0.5 2\n", "._v.vec": b"\0\5"}, kind))
    assert read_embedding(name).vectors.tolist() == [[0.5, 2]]


def test_members_can_be_read_again_and_in_any_order():
    found = find_sources([write("t.tgz", packed({"a": b"1", "b": b"2", "c": b"3"}, "tar.gz"))])
    for place in (1, 1, 2, 0, 2, 2):
        with found[place].open() as (stream, _):
            assert stream.read() == b"%d" % (place + 1)


def test_a_shuffled_tar_is_decompressed_a_fixed_number_of_times(monkeypatch):
    name = write("t.tgz", packed({f"{n:03}": b"%d " % n * 4000 for n in range(100, 0, -1)}, "tar.gz"))
    rewinds, rewind = [], gzip._GzipReader._rewind
    monkeypatch.setattr(gzip._GzipReader, "_rewind", lambda self: rewinds.append(rewind(self)))
    assert read_corpus(name).tokens == [str(n) for n in range(1, 101)]
    assert len(rewinds) <= 3


def test_many_archives_are_not_open_at_once():
    for n in range(30):
        write(f"d/{n}.zip", packed({"a": b"oak", "b": b"elm"}, "zip"))
    counts = []
    read_corpus("d", progress=lambda _: counts.append(psutil.Process().num_fds()))
    assert max(counts) - min(counts) < 5


def test_names_in_an_archive_are_never_paths_on_disk(tmp_path):
    assert words(write("in/t.zip", packed({"../up": b"oak", str(tmp_path / "top"): b"oak"}, "zip"))) == [["oak"]] * 2
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "t.zip"]


def test_links_in_a_tar_are_followed_inside_it_only():
    write("d/a.txt", b"oak")
    os.link("d/a.txt", "d/b.txt")
    Path("d/c.txt").symlink_to("a.txt")
    with tarfile.open("t.tar", "w") as archive:
        archive.add("d")
    assert words("t.tar") == words("d") == [["oak"]] * 3
    Path("d/e.txt").symlink_to(Path(write("outside", b"elm")).absolute())
    with tarfile.open("t.tar", "w") as archive:
        archive.add("d")
    with pytest.raises(InputError, match=r"link d/e\.txt"):
        words("t.tar")


TAR = packed({"a": b"oak", "b": b"elm"}, "tar")
LOCKED = packed({"a": b"oak"}, "zip").replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TAR[:1024], "cut off"),
        (TAR[:1100], "cut off"),
        (TAR[:1024] + b"x" + TAR[1025:], "damaged"),
        (packed(FILES, "zip")[:-30], "cut off"),
        (LOCKED, "password"),
        (packed({}, "zip"), "holds no files"),
        (packed({"in.tar": TAR}, "zip"), r"t/in\.tar is an archive inside another"),
        (packed({"old.txt": b"oak\ncaf\xe9 x"}, "zip"), r"t/old\.txt, line 2"),
    ],
    ids=range(8),
)
def test_a_faulty_archive_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        words(write("t", data))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.pdf", b"%PDF-1.4\n1 0 obj << /Type /Catalog >> endobj\n", "PDF.*pdftotext"),
        ("a.docx", packed({"[Content_Types].xml": b"<a/>", "word/document.xml": b"<a/>"}, "zip"), "DOCX.*pandoc"),
        ("a.xlsx", packed({"[Content_Types].xml": b"<a/>", "xl/workbook.xml": b"<a/>"}, "zip"), "XLSX.*CSV"),
        ("a.odt", packed({"content.xml": b"<a/>", "META-INF/manifest.xml": b"<a/>"}, "zip"), "OpenDocument"),
        ("a.epub", packed({"META-INF/container.xml": b"<a/>"}, "zip"), "EPUB"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "Office"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c\0\4", "7-Zip"),
    ],
    ids=range(7),
)
def test_a_document_is_named_wherever_it_is(name, data, message):
    write(f"d/{name}", data)
    for source in (write("renamed.txt", data), "d", write("d.zip", packed({name: data}, "zip"))):
        with pytest.raises(InputError, match=message):
            read_corpus(source, encoding="latin-1")
    with pytest.raises(InputError, match=rf"^renamed\.txt is .*{message}"):
        read_embedding("renamed.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("<!DOCTYPE html>\n<p>oak", "HTML"),
        ("\n<HTML lang=en>oak", "HTML"),
        ('<?xml version="1.0"?>\n<!DOCTYPE html PUBLIC "">', "HTML"),
        ("<!DOCTYPE book>", "XML"),
        ("{\\rtf1\\ansi oak}", "RTF"),
    ],
)
def test_markup_is_refused_except_as_corpus_file(text, format, encoding):
    name = write("page.txt", text.encode(encoding))
    with pytest.raises(InputError, match=rf"page\.txt is {format}"):
        words(name)
    assert read_corpus(name).words == len(text.split())


@pytest.mark.parametrize(
    "text", ['<doc id="1">', "<s> oak </s>", "<unk> <html>", "<htmlish>", "x" * 256 + "mustard on"]
)
def test_text_that_only_resembles_another_format_is_read(text):
    assert words(write("c.txt", text.encode())) == [text.split()]


@given(st.sampled_from(KINDS), st.lists(st.tuples(st.integers(0, 1200), st.binary(max_size=4)), max_size=3))
def test_a_damaged_archive_gives_words_or_one_line(kind, changes):
    data = bytearray(packed(FILES, kind))
    for at, new in changes:
        data[at % len(data) : at % len(data) + max(1, len(new))] = new
    try:
        assert all(words(write("t", data)))
    except InputError as error:
        assert str(error).isprintable()
