import os
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.corpus import encoded
from w2vtui.corpus.encoded import Builder, Corpus, load_corpus, save_corpus, spread_sample
from w2vtui.corpus.reading import read_corpus
from w2vtui.corpus.samples import SAMPLES
from w2vtui.corpus.sentences import BREAK, UNKNOWN, SentenceEncoder, look_up
from w2vtui.corpus.spill import IdWriter
from w2vtui.errors import InputError

INDEX = {"a": 1, 7: 0}
corpora = st.lists(st.lists(st.sampled_from(["a", "b c", "\n", 7, ("x", 1), None]), max_size=6), max_size=8)


@given(corpora, st.integers(1, 20))
def test_every_encoding_agrees_with_a_plain_loop(sentences, size):
    plain = [i for sentence in sentences for i in (*(INDEX.get(token, UNKNOWN) for token in sentence), BREAK)]
    known = [i for i in plain if i != UNKNOWN]
    corpus = Corpus.from_sentences(map(iter, sentences))
    batches = list(SentenceEncoder.for_vocabulary(INDEX).batches(sentences, size))
    assert list(corpus) == sentences
    assert corpus.counts.tolist() == [sum(s.count(token) for s in sentences) for token in corpus.tokens]
    assert [i for batch in batches for i in batch] == plain
    assert all(batch[-1] == BREAK and batch.dtype == np.int32 for batch in batches)
    assert spread_sample(corpus.ids, 100, look_up(corpus.tokens, INDEX)).tolist() == known


@given(
    st.lists(
        st.lists(
            st.lists(st.sampled_from("ab \n\0é\ud83d"), max_size=10).map("".join) | st.sampled_from(["a", "b c", 7]),
            max_size=4,
        ),
        max_size=30,
    ),
    st.integers(1, 12),
    st.integers(1, 20),
)
def test_the_kernel_numbers_any_tokens_as_a_dictionary_does(sentences, size, plain_tokens):
    plain = Corpus.from_sentences(sentences)
    builder = Builder()
    with mock.patch("w2vtui.corpus.sentences.PLAIN_TOKENS", plain_tokens):
        batches = list(SentenceEncoder(builder.number).batches(sentences * 2, size))
    assert [i for batch in batches for i in batch] == plain.ids.tolist() * 2
    assert list(builder.index) == plain.tokens


def test_an_iterator_may_reuse_its_list():
    def sentences(shared):
        for token in "abc":
            shared[:] = [token]
            yield shared

    assert list(Corpus.from_sentences(sentences([]))) == [["a"], ["b"], ["c"]]


def test_a_sample_is_bounded_spread_and_joins_no_strangers():
    sample = spread_sample(np.arange(1_000_000, dtype=np.int32), 20_000)
    assert 17_000 < len(sample) <= 20_000
    assert sample[0] == 0 and sample[-2:].tolist() == [999_999, BREAK]
    assert (np.diff(sample)[(sample[1:] >= 0) & (sample[:-1] >= 0)] == 1).all()


def test_a_saved_corpus_comes_back_the_same():
    corpus = read_corpus("sample:topics", tokens="words")
    save_corpus(corpus, "saved")
    loaded = load_corpus("saved")
    assert (list(loaded), loaded.mode, loaded.fingerprint) == (list(corpus), "words", corpus.fingerprint)
    assert np.array_equal(loaded.ids, corpus.ids)


def test_a_damaged_saved_corpus_is_refused():
    save_corpus(Corpus.from_sentences([["a", "b"]]), "saved")
    np.save("saved/ids.npy", np.array([0, 2, BREAK], np.int32))
    with pytest.raises(InputError, match="do not fit"):
        load_corpus("saved")
    Path("saved/ids.npy").write_bytes(b"")
    with pytest.raises(InputError, match="whole saved corpus"):
        load_corpus("saved")


def test_fingerprints_tell_words_order_and_breaks_apart():
    versions = ([["a", "b"]], [["a", "c"]], [["b", "a"]], [["a"], ["b"]])
    assert len({Corpus.from_sentences(version).fingerprint for version in versions}) == 4


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_hold_the_words_that_they_suggest(name):
    corpus = read_corpus(f"sample:{name}", tokens="words", careful=True)
    assert set(SAMPLES[name].words) <= set(corpus.tokens)
    if name == "topics":
        assert (corpus.sentences, len(corpus.tokens)) == (120, 19)
    if name == "demo":
        assert corpus.words > 450_000 and not {"nbsp", "quot", "accessdate"} & set(corpus.tokens)


def resident_peak():
    """The most bytes that this process has held since the last call."""
    status = Path("/proc/self/status").read_text()
    Path("/proc/self/clear_refs").write_text("5")
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


@pytest.mark.skipif(not os.access("/proc/self/clear_refs", os.W_OK), reason="only Linux can reset the peak")
@pytest.mark.parametrize(
    "read",
    [
        encoded.check_ids,
        lambda corpus: spread_sample(corpus.ids, 1_000_000),
        lambda corpus: encoded.sentence_ends(corpus.ids),
        lambda corpus: sum(map(len, encoded.sentence_blocks(corpus, cut=True))),
    ],
)
def test_a_pass_over_mapped_ids_keeps_few_of_them_resident(read):
    writer, part = IdWriter(), np.tile(np.append(np.zeros(999, np.int32), np.int32(BREAK)), 1000)
    for _ in range(16):
        writer.write(part)
    corpus = Corpus(["a"], np.array([999 * 16_000]), writer.finish())
    resident_peak()
    before = resident_peak()
    read(corpus)
    assert resident_peak() - before < corpus.ids.nbytes / 3


@given(corpora)
def test_sentence_ends_are_found_across_blocks(sentences):
    ids = Corpus.from_sentences(sentences).ids
    with mock.patch.object(encoded, "_BLOCK", 3):
        assert encoded.sentence_ends(ids).tolist() == np.flatnonzero(ids == BREAK).tolist()
