"""Vector files as they are found in the wild."""

import bz2
import gzip
import lzma
import re
import struct
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from gensim.utils import SaveLoad

from w2vtui.analysis.neighbours import neighbours
from w2vtui.errors import InputError, Notice
from w2vtui.vectors.formats import lines
from w2vtui.vectors.reading import read_embedding, read_keyed_vectors

pytestmark = pytest.mark.filterwarnings("error::w2vtui.errors.Notice")

WORDS = ["fig", "yew", "zinc"]
VECTORS = np.array([[1, 0, 0], [0.75, 0.25, 0], [0, 0, -2]], np.float32)
BODY = b"fig 1 0 0\nyew 0.75 0.25 0\nzinc 0 0 -2\n"
TEXT = b"3 3\n" + BODY


def binary(keys=(b"fig", b"yew", b"zinc"), count=3, end=b"", vectors=VECTORS):
    rows = (key + b" " + row.tobytes() + end for key, row in zip(keys, vectors, strict=True))
    return b"%d 3\n" % count + b"".join(rows)


def read(content, name="vectors.txt"):
    Path(name).write_bytes(content)
    return read_embedding(name)


def assert_is_the_sample(embedding, words=WORDS):
    assert embedding.words == words
    np.testing.assert_array_equal(embedding.vectors, VECTORS, strict=True)


SAME = {
    "text": TEXT,
    "no header": BODY + b"\n",
    "BOM, tabs and CRLF": b"\xef\xbb\xbf" + TEXT.replace(b" ", b"\t").replace(b"\n", b"\r\n"),
    "BOM and no header": b"\xef\xbb\xbf" + BODY,
    "UTF-16": TEXT.decode().encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + BODY.decode()).encode("utf-16-be"),
    "mixed line ends": b"3 3\rfig 1 0 0\r\r\nyew 0.75 0.25 0 \r\rzinc 0 0 -2\n",
    "a tab after the key": b"fig\t1 0 0\nyew \t0.75 0.25 0\nzinc\t0 0 -2\n",
    "R's write.table": b'"V1" "V2" "V3"\n"fig" 1 0 0\n"yew" 0.75 0.25 0\n"zinc" 0 0 -2\n',
    "R's write.csv": b'"","1","2","3"\n"fig",1,0,0\n"yew",0.75,0.25,0\n"zinc",0,0,-2\n',
    "a spreadsheet's CSV": b"word,x,y,z,\rfig,1,0,0,\r,,,,\ryew,0.75,0.25,0,\rzinc,0,0,-2,\r,,,,",
    "a printed data frame": b"         0     1  2\n" + BODY,
    "CR": TEXT.replace(b"\n", b"\r"),
    "blank lines": b"\n" + TEXT.replace(b"\n", b"\n \n"),
    "padding": TEXT.replace(b" ", b"   ").replace(b"\n", b" \n "),
    "no last line break": TEXT.rstrip(),
    "other spellings of numbers": b"3 3\nfig +1. 0e0 -0\nyew .75 2.5E-1 0.000\nzinc 0 0 -2\n",
    "binary": binary(),
    "binary with line breaks": binary(end=b"\n"),
}


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin", "vectors.gz"])
@pytest.mark.parametrize("form", SAME)
def test_content_decides_and_not_the_name(form, name):
    assert_is_the_sample(read(SAME[form], name))


def test_text_whose_rows_are_as_long_as_binary_ones_is_still_text():
    assert read(b"2 3\nfig 1.0 0.0 0.5\nyew 0.9 0.1 0.0\n", "v.bin").vectors[0].tolist() == [1, 0, 0.5]


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
@pytest.mark.parametrize("form", ["text", "no header", "binary"])
def test_compressed(module, form):
    packed = module.compress(SAME[form])
    assert_is_the_sample(read(packed))
    with pytest.raises(InputError, match=r"vectors\.txt.*cut off"):
        read(packed[:-9])


def test_a_zip_of_one_file_opens_and_one_of_several_lists_them():
    with zipfile.ZipFile("v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.vec", TEXT)
    assert_is_the_sample(read_embedding("v.zip"))
    with zipfile.ZipFile("v.zip", "a") as archive:
        archive.writestr("b.vec", TEXT)
    with pytest.raises(InputError, match=r"a\.vec, b\.vec"):
        read_embedding("v.zip")


@pytest.mark.parametrize("header", [b"3 3\n", b""])
@pytest.mark.parametrize("row", [0, 1])
@pytest.mark.parametrize("key", ["old yew", ". . .", "to infinity"])
def test_a_key_may_hold_spaces(key, row, header):
    with pytest.warns(Notice, match="hold a space"):
        embedding = read(header + BODY.replace(WORDS[row].encode(), key.encode()))
    assert_is_the_sample(embedding, [key if place == row else word for place, word in enumerate(WORDS)])


def test_a_key_may_end_in_a_number_if_that_cannot_be_one_of_the_vector():
    with pytest.warns(Notice):
        assert read(b"2 2\nroute 66 0.5 0.25\nform 1.5\t1\t2\n").words == ["route 66", "form 1.5"]


@pytest.mark.parametrize("key", ["\x85", "\xa0", "\u2028", "#", '"', "2010", "nan", "", "[/url]", "\x1b[2Jyew"])
def test_odd_keys_are_kept(key):
    assert_is_the_sample(read(TEXT.replace(b"yew", key.encode())), ["fig", key, "zinc"])


@pytest.mark.parametrize("header", [b"3 3\n", b""])
@pytest.mark.parametrize("key", ["yew\r", "\r", "7\r", "y\rew", "\ryew", "yew\t", "\t", "y\tew", "\x0cyew\x0b"])
def test_a_key_keeps_white_space_that_does_not_separate_the_fields(key, header):
    assert_is_the_sample(read(header + BODY.replace(b"yew", key.encode())), ["fig", key, "zinc"])


@pytest.mark.parametrize("ending", [b"\r", b"\r\n", b"\n"])
@pytest.mark.parametrize("block", [1, 2, 5])
def test_lines_are_counted_wherever_blocks_end(block, ending, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", block)
    assert_is_the_sample(read(TEXT.replace(b"\n", ending * 2)))
    with pytest.raises(InputError, match="line 7 has 'x'"):
        read(TEXT.replace(b"-2", b"x").replace(b"\n", ending * 2))


def test_a_first_row_that_could_name_the_columns_is_kept_with_a_notice():
    with pytest.warns(Notice, match="line 1 was read as the vector of 'up'"):
        assert read(b"up 0 1\naslant 0.6 0.8\n").words == ["up", "aslant"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_vocabulary_saved_another_way(encoding, ending):
    np.save("v.npy", VECTORS)
    Path("v.vocab.txt").write_bytes(f"fig{ending}café{ending}zinc{ending}".encode(encoding))
    assert_is_the_sample(read_embedding("v.npy"), ["fig", "café", "zinc"])


def test_a_word_of_a_vocabulary_may_end_in_a_carriage_return():
    np.save("v.npy", VECTORS)
    Path("v.vocab.txt").write_bytes(b"fig\nfig\r\nzinc\n")
    assert_is_the_sample(read_embedding("v.npy"), ["fig", "fig\r", "zinc"])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"words": np.array(WORDS, object)}, "dtype=str"),
        ({"words": np.array("fig")}, "list of strings"),
        ({"word_bytes": np.zeros(4, np.uint8), "word_offsets": np.array([0, 3, 1, 4])}, "damaged"),
        ({}, "needs the arrays"),
    ],
)
def test_an_npz_with_unusable_words_is_refused(arrays, message):
    np.savez("v.npz", vectors=VECTORS, **arrays)
    with pytest.raises(InputError, match=message):
        read_embedding("v.npz")


def test_the_first_of_a_repeated_key_is_kept():
    with pytest.warns(Notice, match="repeat.*'fig'"):
        embedding = read(TEXT.replace(b"yew", b"fig"))
    assert embedding.words == ["fig", "zinc"]
    np.testing.assert_array_equal(embedding.vectors, VECTORS[[0, 2]])


@pytest.mark.parametrize("content", [b"2 3\n" + BODY, binary(count=2)])
def test_rows_past_the_header_are_read(content):
    with pytest.warns(Notice, match="says 2 rows, but there are 3"):
        assert_is_the_sample(read(content))


def test_rows_with_no_direction_load_and_are_never_neighbours():
    with pytest.warns(Notice, match="2 vector.*'ash', 'box'"):
        embedding = read(b"5 3\n" + BODY + b"ash nan 0 0\nbox 0 0 0\n")
    assert len(embedding.words) == 5
    assert [neighbour.word for neighbour in neighbours(embedding, "fig")] == ["yew", "zinc"]


def test_keys_that_are_not_utf8_stay_distinct():
    with pytest.warns(Notice, match="not valid UTF-8"):
        assert_is_the_sample(read(binary([b"caf\xc3", b"caf", b"caf\xe9"])), ["caf\ufffd", "caf", "caf\\xe9"])


FAULTS = {
    "line 3 has 1 of 3 numbers": TEXT.replace(b"0.75 0.25 0", b"0.75"),
    "line 2 has 2 of 3 numbers": TEXT.replace(b"1 0 0", b"1 0"),
    "line 1 has 2 of 3 numbers": BODY.replace(b"1 0 0", b"1 0"),
    "line 3 has more than 3 numbers": TEXT.replace(b"0.25 0", b"0.25 0 0"),
    "line 2 has more than 2 numbers": b"3 2\n" + BODY,
    "line 4 has 'x' where a number": TEXT.replace(b"-2", b"x"),
    "cut off: it has 3 of 5 rows": b"5 3\n" + BODY,
    "cut off: it has 2 of 3 rows": binary()[:-1],
    "cut off: it has 0 of 3 rows": b"3 3\n",
    "line 3.*decimal point": TEXT.replace(b".", b","),
    "line 1.*semicolons": TEXT.replace(b" ", b";"),
    "line 2.*commas": b"3 3\n" + BODY.replace(b" ", b","),
    "line 4: this is not utf-16le": TEXT.decode().encode("utf-16")[:-1],
    "line 3 has 2 of 3 numbers": b",0,1,2\nfig,1,0,0\nyew,1,,0\n",
    "line 3 has more than 2": b"\ta\tb\nfig\t1\t0\nyew\t1\t0.5\t0.5\n",
    "hold numbers but no words": b"x,y\n0.5,0.25\n0.125,1.5\n",
    "numbers but no words": b"0.5\t0.25\n0.125\t1.5\n",
    "row 2 seems to hold a space \\('old yew'\\)": binary([b"fig", b"old yew", b"zinc"]),
    "row 3 seems to hold a space \\('pure zinc'\\)": binary([b"fig", b"yew", b"pure zinc"]),
    "is empty": b"\n",
    "no vectors": b"0 3\n",
    "Is this a vector file": b"the cat sat on the mat\n",
    "line 1 is over": b"x" * 4_000_000,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_place(message):
    with pytest.raises(InputError, match=rf"vectors\.txt: .*{message}"):
        read(FAULTS[message])


def test_a_cut_in_the_very_last_number_is_noticed():
    with pytest.warns(Notice, match="line 2 .* cut off"):
        read(b"fig 0.125 0.375\nyew 0.625 -0.8")


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"absent\.kv: No such file"):
        read_embedding("absent.kv")


def test_rows_are_read_across_blocks():
    wv = KeyedVectors(300)
    wv.add_vectors([f"wörd{n}" for n in range(4000)], np.random.default_rng(0).standard_normal((4000, 300)).round(1))
    for as_binary in (True, False):
        wv.save_word2vec_format("big", binary=as_binary)
        embedding = read_embedding("big")
        assert embedding.words == wv.index_to_key
        np.testing.assert_array_equal(embedding.vectors, wv.vectors)


def test_huge_claims_fail_clearly_in_little_memory():
    model = bytearray(Path(datapath("toy-model.bin")).read_bytes())
    files = {
        "rows.txt": b"9000000000 3\n" + BODY,
        "rows.bin": binary(count=9_000_000_000),
        "wide.txt": b"3 9000000000\n" + BODY,
        "line.gz": gzip.compress(b"x" * (1 << 24)) * 200,
        "key.gz": gzip.compress(binary()) + gzip.compress(bytes(1 << 24)) * 200,
        "columns.gz": gzip.compress(b"oak" + b" 10" * 1_000_000 + b"\n") * 200,
        "words.bin": model[:64] + struct.pack("<2i", 2**31 - 1, 2**31 - 1) + model[72:],
        "buckets.bin": model[:40] + struct.pack("<i", 2**31 - 1) + model[44:],
        "bytes.kv": b"\x80\x04\x8e" + struct.pack("<q", 2**45) + b"abc",
        "rows.npy": b"\x93NUMPY\1\0\x76\0"
        + b"{'descr': '<f4', 'fortran_order': False, 'shape': (9000000000, 3)}".ljust(118),
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    script = """
import resource, sys, psutil
from w2vtui.errors import InputError
from w2vtui.vectors.reading import read_embedding
cap = psutil.Process().memory_info().vms + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name in sys.argv[1:]:
    try:
        read_embedding(name)
    except InputError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", script, *files], text=True).splitlines()
    assert [line.partition(":")[0] for line in lines] == list(files)
    assert all(any(cause in line for cause in ("cut off", "damaged", "claims", "is over", "at most")) for line in lines)


@pytest.mark.parametrize("name", ["toy-model.bin", "non_ascii_fasttext.bin", "word2vec_old", "poincare_vectors.bin"])
def test_a_file_cut_anywhere_is_refused(name):
    whole = Path(datapath(name)).read_bytes()
    for length in np.geomspace(1, len(whole) - 2, 40).astype(int):
        with pytest.raises(InputError):
            read(whole[:length])


def word2vec(**how):
    return lambda path: KeyedVectors.load_word2vec_format(path, unicode_errors="replace", **how)


def pickled(path):
    model = SaveLoad.load(path)
    return getattr(model, "wv", getattr(model, "kv", model))


GENSIM_DATA = {
    word2vec(): "*.1-10.cbow*.txt crime*.vec lee*.vec pang*.vec toy*.vec high_precision.kv.txt *.modeldata "
    "word2vec_pre_kv_c",
    word2vec(binary=True): "euclidean_vectors.bin poincare_vectors.bin high_precision.kv.bin",
    word2vec(no_header=True): "test_glove.txt",
    load_facebook_vectors: "*fasttext*.bin crime*.bin toy*.bin",
    pickled: "compatible-hash-true.model *.w2v old_keyedvectors_320.dat poincare_test_3.4.0 word2vec_3.3 word2vec_old "
    "word2vec_old_sep old_w2v_models/w2v_[123]*",
}


@pytest.mark.parametrize(
    ("path", "load"),
    [
        pytest.param(path, load, id=path.name)
        for load, patterns in GENSIM_DATA.items()
        for pattern in patterns.split()
        for path in sorted(Path(datapath("")).glob(pattern))
        if path.name != "pang_lee_polarity_fasttext.bin"  # supervised, which gensim refuses
    ],
)
def test_gensims_own_files_give_what_gensim_gives(path, load):
    theirs = load(str(path))
    with warnings.catch_warnings(action="ignore", category=Notice):
        ours, embedding = read_keyed_vectors(path), read_embedding(path)
    assert type(ours).__module__.startswith("gensim.")
    assert ours.index_to_key == embedding.words == theirs.index_to_key
    assert ours.key_to_index == theirs.key_to_index
    # In a fastText model gensim gives these words the wrong n-grams.
    rows = [
        row for row, word in enumerate(embedding.words) if path.suffix != ".bin" or not re.search(r"</s>|\\x", word)
    ]
    for vectors in (ours.vectors, embedding.vectors):
        np.testing.assert_allclose(
            vectors[rows], theirs.vectors[rows], rtol=1e-7, atol=1e-6 if hasattr(theirs, "bucket") else 0
        )
    if path.suffix == ".bin" and getattr(theirs, "bucket", 0):
        np.testing.assert_array_equal(ours["unheard-of"], theirs["unheard-of"])


def test_a_supervised_fasttext_model_gives_the_vectors_that_fasttext_wrote_beside_it():
    with warnings.catch_warnings(action="ignore", category=Notice):
        model, text = (read_embedding(datapath(f"pang_lee_polarity_fasttext.{ending}")) for ending in ("bin", "vec"))
    np.testing.assert_allclose(model.vectors, text.vectors, rtol=1e-4)


def test_a_downloader_name_is_found_in_its_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path))
    (tmp_path / "trees-3").mkdir()
    (tmp_path / "trees-3" / "trees-3.gz").write_bytes(gzip.compress(TEXT))
    (tmp_path / "trees-3" / "__init__.py").write_text("raise SystemExit('this must not run')")
    assert_is_the_sample(read_embedding("gensim:trees-3"))
