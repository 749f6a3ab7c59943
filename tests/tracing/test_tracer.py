"""Stepping a private copy, on typed words and on real windows."""

import copy
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from w2vtui.analysis.sampling import chi_square
from w2vtui.errors import InputError
from w2vtui.models.tracing import embedding_of
from w2vtui.tracing import tracer as tracer_module
from w2vtui.tracing.tracer import Tracer
from w2vtui.vectors.distributions import noise_distribution


def changed(embedding, **settings):
    return replace(embedding, settings=embedding.settings.replace(**settings))


def test_steps_never_touch_the_model_and_can_be_undone(make_model, sentences, kind):
    embedding = embedding_of(make_model(kind), sentences)
    before, tracer = copy.deepcopy(embedding.tables), Tracer(embedding)
    first = tracer.pair("chef", "cooks")
    second = tracer.apply()
    assert second.loss == first.loss_after < first.loss
    assert tracer.run(30).loss != second.loss
    assert [tracer.steps, tracer.curve[-1].steps] == [31, 31]
    assert (tracer.undo().loss, tracer.steps) == (second.loss, 1)
    assert (tracer.undo().loss, tracer.steps, tracer.curve) == (first.loss, 0, ())
    with pytest.raises(InputError, match="No step"):
        tracer.undo()
    tracer.run(5)
    assert tracer.reset().loss == first.loss
    for name, table in before.items():
        np.testing.assert_array_equal(embedding.tables[name], table)


def test_running_on_the_corpus_learns(make_model, sentences, kind):
    tracer = Tracer(embedding_of(make_model(kind), sentences), rate=0.02 if "fasttext" in kind else 0.05)
    tracer.run(300)
    assert tracer.curve[-1].loss < 0.95 * tracer.curve[0].loss


def test_a_high_rate_overshoots_on_the_two_topics(make_model, sentences):
    model = make_model("softmax-pairs", trained=True, vector_size=2, window=2, alpha=0.1, min_alpha=0.1, epochs=20)
    tracer, ends = Tracer(embedding_of(model, sentences)), {}
    for tracer.rate in (0.1, 0.8):
        tracer.run(300)
        ends[tracer.rate] = tracer.curve[-1].loss - tracer.curve[0].loss
        tracer.undo()
    assert abs(ends[0.1]) < 0.2 < 0.4 < ends[0.8]


def test_the_cat_sentence_has_ten_pairs_in_order(make_model):
    embedding = changed(embedding_of(make_model("softmax-pairs")), window=1)
    embedding = replace(embedding, words=["the", "cat", "sat", "on", "mat", *embedding.words[5:]])
    tracer = Tracer(replace(embedding, text=np.array([0, 1, 2, 3, 0, 4, -1], np.int32)))
    traces = [tracer.trace, *(tracer.next() for _ in range(10))]
    pairs = [f"{trace.words[0]} {trace.target}" for trace in traces]
    assert ",".join(pairs) == "the cat,cat the,cat sat,sat cat,sat on,on sat,on the,the on,the mat,mat the,the cat"
    assert [tracer.previous().example for _ in range(10)] == [trace.example for trace in traces[-2::-1]]


def test_windows_skip_dropped_words_and_stay_in_their_sentence(make_model, sentences):
    tracer = Tracer(changed(embedding_of(make_model("sgns"), sentences), sample=0.01, window=1))
    across = 0
    for number in range(200):
        trace = tracer.window(number)
        tokens = trace.example.sentence
        assert [token.word for token in tokens] in sentences
        assert [token.word for token in tokens if token.role == "window"] == trace.target_words
        assert [token.word for token in tokens if token.role == "middle"] == trace.words
        roles = "".join(token.role[0] for token in tokens)
        assert roles.replace("d", "").strip("o") in ("wm", "mw", "wmw")
        across += "wdm" in roles or "mdw" in roles
    assert across


def test_negatives_follow_the_noise_distribution(make_model):
    embedding = embedding_of(make_model("sgns-many-negatives"))
    examples = Tracer(embedding).examples
    drawn = Counter(word for n in range(500) for word in examples.typed("chef", "cooks", n).negatives)
    assert chi_square(np.array([drawn[row] for row in range(19)]), noise_distribution(embedding)) > 0.001


def test_skip_grams_centre_predicts_its_context_and_cbows_context_its_centre(make_model):
    skip_gram, cbow = (Tracer(embedding_of(make_model(name))) for name in ("sgns", "cbow"))
    pair, window = skip_gram.pair("chef", "cooks"), skip_gram.pair("cooks", ["chef", "the"])
    assert (pair.words, pair.target) == (["chef"], "cooks")
    assert (window.words, window.target_words, len(window.negatives)) == (["cooks"], ["chef", "the"], 10)
    assert window.scores[0, 0] == skip_gram.pair("cooks", "chef").scores[0, 0]
    assert "cooks predicts chef, the" in str(window) and "\ncooks predicts the\n" in str(window)
    mean = cbow.pair("cooks", "chef the")
    assert (mean.words, mean.target_words) == (["chef", "the"], ["cooks"])
    np.testing.assert_allclose(mean.u[0], (pair.u[0] + skip_gram.pair("the", "chef").u[0]) / 2)
    shares = {kind: vector for kind, _, vector in mean.vectors()}
    np.testing.assert_allclose([2 * shares["exact"], shares["trained"]], mean.u_gradients[[0, 0]])
    with pytest.raises(InputError, match="one pair at a time"):
        Tracer(embedding_of(make_model("softmax-pairs"))).pair("cooks", ["chef", "the"])


def test_a_mistake_leaves_the_tracer_where_it_was(make_model):
    tracer = Tracer(embedding_of(make_model("sgns")))
    loss = tracer.pair("chef", "cooks").loss
    with pytest.raises(InputError, match="Near spellings: cooks"):
        tracer.pair("chef", "cookz")
    with pytest.raises(InputError, match="needs the corpus"):
        tracer.window()
    assert tracer.trace.loss == loss


def test_a_text_without_pairs_is_named(make_model):
    embedding = replace(embedding_of(make_model("sgns")), text=np.array([0, -1, 1, -1], np.int32))
    with pytest.raises(InputError, match="two words"):
        Tracer(embedding).window()


def test_undo_of_a_full_softmax_holds_bounded_memory(make_model, monkeypatch):
    embedding = embedding_of(make_model("softmax-pairs"))
    monkeypatch.setattr(tracer_module, "UNDO_BYTES", 2 * embedding.tables["context"].nbytes)
    tracer = Tracer(embedding)
    loss = tracer.pair("chef", "cooks").loss
    for work in [tracer.apply] * 3 + [tracer.undo] * 2:
        work()
    with pytest.raises(InputError, match="too far back"):
        tracer.undo()
    assert tracer.reset().loss == loss


def test_the_plane_keeps_the_lengths_and_angle_of_the_pair(make_model, kind):
    trace = Tracer(embedding_of(make_model(kind)), count_of=lambda *_: 2).pair("chef", "cooks")
    pair = np.array([trace.u[0], trace.v[trace.columns()[0]]])
    np.testing.assert_allclose((pair @ trace.plane) @ (pair @ trace.plane).T, pair @ pair.T, atol=1e-5)
