"""Predicting the next item, and scoring that on held-out ones."""

from collections import Counter
from dataclasses import replace
from functools import cache

import gensim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vtui
from w2vtui import Corpus, InputError, Notice, predict
from w2vtui.analysis import prediction
from w2vtui.analysis.contexts import predicted
from w2vtui.analysis.scoring import next_items
from w2vtui.analysis.scoring.next_items import hold_out
from w2vtui.models.tracing import embedding_of

RANDOM = np.random.default_rng(0)
GROUPS = [(100 * (1 + shelf) + RANDOM.permutation(8)[:4]).tolist() for shelf in RANDOM.integers(0, 6, 600)]
"""Each takes four items from one of six shelves: 100 to 107, 200 to 207, and so on."""
MODELS = {
    "sgns": (w2vtui.Word2Vec, {"sg": 1}),
    "cbow": (w2vtui.Word2Vec, {}),
    "cbow-sum": (w2vtui.Word2Vec, {"cbow_mean": 0}),
    "hs": (w2vtui.Word2Vec, {"sg": 1, "hs": 1, "negative": 0}),
    "fasttext": (w2vtui.FastText, {"bucket": 500}),
    "glove": (w2vtui.GloVe, {}),
    "softmax": (w2vtui.SoftmaxSkipGram, {}),
    "gensim": (gensim.models.Word2Vec, {"sg": 1}),
}


@cache
def trained(name, key=str):
    kind, settings = MODELS[name]
    groups = [list(map(key, group)) for group in GROUPS]
    return kind(groups, vector_size=16, sample=0, epochs=10, workers=1, **settings)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "glove"])  # GloVe learns nothing from a zero
def test_models_offer_the_rest_of_the_shelf(name):
    [found] = predict(trained(name), [[300, "301"]], 6)
    assert sorted(key for key, _ in found) == [str(item) for item in range(302, 308)]
    assert [share for _, share in found] == sorted((share for _, share in found), reverse=True)


@pytest.mark.parametrize("name", ["cbow", "cbow-sum", "hs", "fasttext", "glove", "softmax"])
def test_one_item_gives_the_models_own_probabilities(name):
    embedding = embedding_of(trained(name))
    [found] = predict(embedding, [["300"]], 1000, exclude_seen=False)
    assert dict(found) == pytest.approx(dict(zip(embedding.words, predicted(embedding, "300"), strict=True)), rel=1e-3)


def test_skip_gram_at_its_optimum_gives_the_counted_probabilities():
    pairs = RANDOM.integers(1, 50, (48, 48)) * np.arange(1.0, 49)
    pairs += pairs.T
    counts, model = pairs.sum(axis=1), embedding_of(trained("sgns"))
    best = np.log(pairs / counts[:, None] / (5 * counts**0.75 / np.sum(counts**0.75)))
    tables = replace(model.tables, centre=best, context=np.eye(48))
    [found] = predict(replace(model, counts=counts, tables=tables), [model.words[:1]], 48, exclude_seen=False)
    assert [dict(found)[word] for word in model.words] == pytest.approx(pairs[0] / counts[0], rel=1e-4)


def test_recent_items_count_for_more_except_in_baskets():
    model, histories = trained("sgns"), [[100, 200], [200, 100]]
    assert [found[0][0][0] for found in predict(model, histories)] == ["2", "1"]
    one, other = predict(replace(embedding_of(model), tokens="baskets"), histories)
    assert dict(one) == pytest.approx(dict(other)) == dict(predict(model, histories, recency=0)[0])


def test_ids_are_found_however_they_are_given_and_are_never_rows():
    for key in (str, int):
        model = trained("sgns", key)
        answers = predict(model, [[300], ["300"], np.array([300]), [300.0]])
        assert all(dict(answer) == pytest.approx(dict(answers[0])) for answer in answers)
        assert type(answers[0][0][0]) is key
        with pytest.warns(Notice, match="know 2 of the items, such as '3'"):
            unknown, empty, mixed = predict(model, [[3], [], [300, "0300"]], 3)
        assert unknown == empty and [item for item, _ in empty] == model.wv.index_to_key[:3]
        assert dict(mixed) == pytest.approx(dict(answers[0][:3]))


@given(
    st.lists(st.lists(st.sampled_from(sorted({item for group in GROUPS for item in group})), max_size=60), max_size=40)
)
def test_a_batch_gives_what_its_histories_give_alone(histories):
    model = embedding_of(trained("sgns"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prediction, "SCORES_AT_ONCE", 1)
        together = predict(model, iter(histories), 100)
    for history, found in zip(histories, together, strict=True):
        assert set(dict(found)) == set(model.words) - set(map(str, history))
        assert dict(found) == pytest.approx(dict(predict(model, [history], 100)[0]), rel=1e-3)


def test_mistakes_are_named():
    model = embedding_of(trained("sgns"))
    assert predict(model, [model.words]) == [[]]
    with pytest.raises(InputError, match="Each history is a list"):
        predict(model, ["300", "301"])
    with pytest.raises(InputError, match="context vectors"):
        predict(trained("sgns").wv, [[300]])
    with pytest.raises(InputError, match="not finite"):
        predict(replace(model, tables=replace(model.tables, centre=model.vectors * np.nan)), [[300]])


@given(st.lists(st.lists(st.sampled_from("abcdefghijklmnop"), min_size=1, max_size=6), max_size=30))
def test_held_out_items_are_all_that_training_lacks(groups):
    groups = [["x", "y"], *groups]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(next_items, "_HEAD", 40)
        rest, held = hold_out(Corpus.from_sentences(groups), most=5)
    shortened = [group for group, left in zip(groups, rest, strict=True) if left != group]
    assert shortened == held.groups and all(group[-1] not in group[:-1] for group in shortened)
    assert all(left in (group, group[:-1]) for group, left in zip(groups, rest, strict=True))
    assert dict(zip(rest.tokens, rest.counts, strict=True)) == Counter(item for group in rest for item in group)


def test_scores_are_those_of_what_predict_lists():
    groups = [["100", "seen only here"], *([str(item) for item in group] for group in GROUPS)]
    rest, held = hold_out(Corpus.from_sentences(groups))
    model = w2vtui.Word2Vec(rest, sg=1, vector_size=16, sample=0, epochs=10, workers=1)
    scores = {score.name: score for score in held.scores(embedding_of(model))}
    assert (scores["hit_rate"].covered, scores["hit_rate"].total) == (239, 240)

    popular = [rest.tokens[row] for row in np.argsort(-rest.counts, kind="stable")]
    lists = {
        "": [list(dict(found)) for found in predict(model, [group[:-1] for group in held.groups])],
        "_popularity": [[item for item in popular if item not in group[:-1]][:10] for group in held.groups],
    }
    for suffix, listed in lists.items():
        ranks = [top.index(group[-1]) + 1 for top, group in zip(listed, held.groups, strict=True) if group[-1] in top]
        assert scores[f"hit_rate{suffix}"].value == len(ranks) / 240
        assert scores[f"ndcg{suffix}"].value == pytest.approx(sum(1 / np.log2(rank + 1) for rank in ranks) / 240)
    assert scores["hit_rate_cooccurrence"].value == 239 / 240 > 2 * scores["hit_rate_popularity"].value
