import bz2
import gzip
import io
import lzma
import mmap
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from gensim.models.word2vec import LineSentence
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.corpus import encoder, sources, spill, splitting
from w2vtui.corpus.encoded import spread_sample
from w2vtui.corpus.reading import read_corpus
from w2vtui.corpus.sentences import look_up
from w2vtui.corpus.tokens import _words, normalise
from w2vtui.errors import InputError, Notice

TEXT = "Café au lait\nthe oak, the elm\n"
WORDS = [["café", "au", "lait"], ["the", "oak", "the", "elm"]]
texts = st.lists(
    st.sampled_from(
        [" ", " ", "\n", "\r\n", "\t", "\xa0", "\x1c", "\u2028", "\0", "a", "B", "é", "\u0301", "Σ", "-", "'"]
    )
    | st.sampled_from(["eightlet", "sixteen_letters_"])
    | st.characters(exclude_categories=["Cs"], exclude_characters="\ufeff"),
    max_size=80,
).map("".join)


def split(text, mode):
    return text.split() if mode == "whitespace" else _words(normalise(text, mode))


def write(data, name="corpus.txt"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def words(*args, **options):
    return list(read_corpus(*args, tokens="words", careful=True, **options))


def read_in_blocks(size, *args, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BLOCK", size)
        patch.setattr(encoder, "BLOCK", size)
        return read_corpus(*args, **options)


@given(texts, st.sampled_from([1, 7, 1000]), st.integers(1, 2))
def test_defaults_give_line_sentences_words_wherever_blocks_end(text, block, workers):
    expected = list(LineSentence(write(text, "any.csv")))
    corpus = read_in_blocks(block, "any.csv", workers=workers)
    counts = Counter(word for sentence in expected for word in sentence)
    assert list(corpus) == expected
    assert list(zip(corpus.tokens, corpus.counts, strict=True)) == list(counts.items())
    assert (corpus.words, corpus.sentences) == (counts.total(), len(expected))


@given(texts, st.sampled_from([1, 7, 1000]))
def test_tokenising_pieces_equals_tokenising_lines(text, block):
    corpus = read_in_blocks(block, write(text), tokens="words")
    assert list(corpus) == [found for line in text.split("\n") if (found := split(line, "words"))]
    assert all(normalise(token, "words") == token for token in corpus.tokens)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t re-use 'snake_case' in 1984--ever!", "don't re-use snake_case in 1984 ever"),
        ("_edge_ -dash- (x)", "edge dash x"),
        ("हिन्दी भाषा। ΟΔΟΣ Москва", "हिन्दी भाषा οδος москва"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("Cafe\u0301 hy\xadphen", "café hyphen"),
    ],
)
def test_words_of_any_script(text, expected):
    assert words(write(text)) == [expected.split()]


def test_the_table_of_pieces_grows(monkeypatch):
    monkeypatch.setattr(splitting, "_STEP", 4)
    tokens = [f"{'long-prefix' * (n % 3)}{n}" for n in np.random.default_rng(0).integers(0, 3000, 9000)]
    corpus = read_in_blocks(5000, write(" ".join(tokens)), workers=2)
    assert list(corpus) == [tokens]
    assert corpus.tokens == list(dict.fromkeys(tokens))


@pytest.mark.parametrize(
    ("name", "data", "encoding"),
    [
        ("c.txt", "\ufeff" + TEXT.replace("\n", "\r\n\r\n"), "utf-8"),
        ("c.txt", TEXT.replace("\n", "\r"), "utf-8"),
        ("c.txt", TEXT.replace(" ", "\xa0").rstrip(), "utf-8"),
        ("c.txt", unicodedata.normalize("NFD", TEXT.upper()), "utf-8"),
        ("c.txt", TEXT.encode("latin-1"), "latin-1"),
        ("c.txt", TEXT.encode("utf-16"), "utf-16"),
        ("c.txt.gz", gzip.compress(TEXT.encode(), mtime=0), "utf-8"),
        ("c.bz2", bz2.compress(TEXT.encode()), "utf-8"),
        ("c.xz", lzma.compress(TEXT.encode()), "utf-8"),
    ],
    ids=range(9),
)
def test_a_file_saved_another_way_gives_the_same_words(name, data, encoding):
    assert words(Path(write(data, name)), encoding=encoding) == WORDS


@pytest.mark.parametrize("named", ["utf-8", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_decides_the_encoding(saved, named):
    name = write(f"\ufeff{TEXT}".encode(saved))
    assert words(name, encoding=named) == list(read_in_blocks(5, name, encoding=named, tokens="words")) == WORDS


def test_bad_bytes_after_a_mark_are_not_blamed_on_the_flag():
    with pytest.raises(InputError, match=r"line 3: this is not utf-16le text\. Its byte order mark"):
        words(write(f"\ufeff{TEXT}\udc00 x".encode("utf-16-le", "surrogatepass")))


@pytest.mark.parametrize("block", [3, 1000])
def test_wrong_encoding_names_file_line_and_cure(block):
    with pytest.raises(InputError, match=r"corpus\.txt, line 7: .*--encoding"):
        read_in_blocks(block, write(("plain\n" * 6 + TEXT).encode("latin-1")))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("c.gz", gzip.compress(TEXT.encode(), mtime=0)[:-9], "c.gz: .*cut off"),
        ("c.xz", lzma.compress(TEXT.encode())[:30] + bytes(50), "c.xz: .*damaged"),
        ("c.txt", "no mark".encode("utf-16-le"), "not plain text.*utf-16"),
        ("c.txt", "cut é".encode()[:-1], "line 1"),
    ],
    ids=range(4),
)
def test_damaged_files_are_refused(name, data, message):
    with pytest.raises(InputError, match=message):
        words(write(data, name))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("absent.txt", {}, "absent.txt: No such file"),
        ("", {}, "No such file"),
        (".", {}, "holds no files"),
        ("sample:dog", {}, "sample:cat"),
        ("gensim:../x", {}, "not a name"),
        ("sample:cat", {"encoding": "rot13"}, "not a text encoding"),
        ("sample:cat", {"tokens": "letters"}, "'words' or 'whitespace'"),
    ],
)
def test_mistakes_are_named(source, options, message):
    with pytest.raises(InputError, match=message):
        read_corpus(source, **options)


def test_text_with_no_white_space_is_refused_past_the_limit(monkeypatch):
    monkeypatch.setattr(encoder, "LONGEST_PIECE", 100)
    with pytest.raises(InputError, match="no space"):
        read_in_blocks(10, write("x" * 200))


def test_folders_are_read_in_order_and_files_do_not_run_together():
    for name in ("d/b.txt", "d/a/z.txt", "d/.hidden", "d/.git/x"):
        write(Path(name).stem, name)
    Path("d/a/loop").symlink_to("..")
    shares = []
    assert words(["d", "sample:cat"])[:2] == words("d", progress=shares.append) == [["z"], ["b"]]
    assert shares == sorted(shares) and shares[-1] == 1


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert words("-") == WORDS


def test_gensim_names_come_from_the_cache_and_run_nothing(monkeypatch, tmp_path):
    write(gzip.compress(TEXT.encode()), "cache/text8/text8.gz")
    write("raise SystemExit" + " " * 1000, "cache/text8/__init__.py")
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path / "cache"))
    assert words("gensim:text8") == WORDS


def test_a_large_one_line_corpus_is_mapped_and_loses_no_word(monkeypatch, tmp_path):
    monkeypatch.setattr(spill, "IN_MEMORY", 1000)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    tokens = [str(n % 7) for n in range(300_001)]
    corpus = read_in_blocks(1500, write(" ".join(tokens)))
    assert isinstance(corpus.ids.base, mmap.mmap) and type(corpus.ids) is np.ndarray
    assert corpus.sentences == 1
    assert list(corpus) == list(LineSentence("corpus.txt"))
    assert spread_sample(corpus.ids, 10**6, look_up(corpus.tokens, {"3": 0})).tolist() == [0] * tokens.count("3") + [-1]


@pytest.mark.parametrize("text", ["今天的天气非常好，我们一起去公园散步吧。", "วันนี้อากาศดีมากพวกเราไปเดินเล่นที่สวนกันเถอะ"])
def test_unsegmented_text_gets_a_hint(text):
    with pytest.warns(Notice, match="Segment it first"):
        words(write(text))


@pytest.mark.filterwarnings("error")
def test_segmented_text_gets_no_hint():
    assert len(words(write("今天 的 天气 非常 好"))[0]) == 5


def test_releasing_mapped_ids_loses_none(monkeypatch):
    monkeypatch.setattr(spill, "IN_MEMORY", 1000)
    writer, ids = spill.IdWriter(), np.arange(50_000, dtype=np.int32)
    writer.write(ids)
    mapped = writer.finish()
    for part in mapped, mapped[1234:40_001], mapped[-1:], mapped[:0], ids:
        spill.release(part)
    assert mapped.tolist() == ids.tolist() == list(range(50_000))
