"""Predicted against observed contexts, ratios of counts, and the fit."""

from dataclasses import replace

import numpy as np
import pytest
from support import settings_for

from w2vtui.analysis.contexts import observed, predicted, predicted_contexts
from w2vtui.analysis.counts import count_histogram, count_ratios, fit
from w2vtui.errors import InputError
from w2vtui.models.tracing import embedding_of
from w2vtui.vectors.distributions import noise_distribution
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

WORDS = ["ice", "steam", "solid", "gas", "water", "fashion", "other", "unmet"]
PAIRS = {"ice": [80, 10, 100, 10], "steam": [10, 80, 100, 10], "other": [20, 20, 20, 3000]}


def at_optimum(**settings):
    """Sentences of two words, and a model with a dimension for each word, which fits their counts exactly."""
    text, matrix = [], np.zeros((8, 8))
    for word, counts in PAIRS.items():
        matrix[WORDS.index(word), 2:6] = counts
        text += [n for probe, count in enumerate(counts, 2) for n in (WORDS.index(word), probe, -1) * count]
    matrix += matrix.T
    counts, settings = matrix.sum(axis=1), settings_for(window=1, **{"sample": 0} | settings)
    embedding = Embedding(WORDS, np.eye(8), np.maximum(counts, 1), settings, text=np.array(text, np.int32))
    tables, logs = {"context": np.eye(8)}, np.log(matrix + 1e-30)
    if settings.model == "glove":
        bias = np.arange(8.0)
        tables |= {"centre": logs - bias[:, None] + bias, "centre_bias": bias, "context_bias": -bias}
    elif settings.model == "sgns":
        tables["centre"] = logs - np.log(embedding.counts)[:, None] - np.log(5 * noise_distribution(embedding))
    else:
        tables["centre"] = logs
    return replace(embedding, tables=Tables(**tables))


@pytest.fixture(params=[{"model": "glove"}, {"model": "sgns", "sg": 1, "negative": 5}, {"model": "softmax"}], ids=str)
def optimum(request):
    return at_optimum(**request.param)


def test_telling_probes_are_found_and_a_perfect_model_predicts_their_ratios(optimum):
    probes = count_ratios(optimum, "ice", "steam")
    ties = [(probe.word, probe.tie) for probe in probes]
    assert ties == [("solid", "first"), ("water", "both"), ("fashion", "neither"), ("gas", "second")]
    assert probes[0][1:3] == pytest.approx((0.4, 0.05))
    assert [probe.ratio for probe in probes] == pytest.approx([8, 1, 1, 1 / 8])
    assert [probe.predicted for probe in probes] == pytest.approx([8, 1, 1, 1 / 8], rel=1e-3)


def test_chosen_probes_come_first(optimum):
    probes = count_ratios(optimum, "ice", "steam", ["gas", "unmet"], limit=3)
    assert [probe.word for probe in probes] == ["gas", "unmet", "solid"]
    assert np.isnan(probes[1].ratio)
    with pytest.raises(InputError, match="'unmet' has no pairs"):
        count_ratios(optimum, "ice", "unmet")


def test_a_perfect_model_lies_on_the_line(optimum):
    cells = fit(optimum)
    assert len(cells.ideal) == 24
    np.testing.assert_allclose(cells.fitted, cells.ideal, atol=1e-3)
    assert cells.correlation == pytest.approx(1)
    assert len(fit(optimum, points=5).ideal) == 5


def test_a_perfect_model_predicts_the_observed_contexts(optimum):
    contexts = predicted_contexts(optimum, "ice", 3)
    assert [context.word for context in contexts[:2]] == ["water", "solid"]
    assert [context.observed for context in contexts] == pytest.approx([0.5, 0.4, 0.05])
    assert [context.predicted for context in contexts] == pytest.approx([0.5, 0.4, 0.05], rel=1e-3)
    assert predicted_contexts(replace(optimum, text=None), "ice", 1) == [("water", pytest.approx(0.5), None)]


def test_counts_of_a_sample_are_scaled_to_the_corpus():
    whole = at_optimum(model="glove")
    sample = replace(whole, counts=10 * whole.counts, settings=settings_for(model="glove", window=2, weighting="flat"))
    assert observed(sample).count(0, 2) == pytest.approx(800, rel=1e-3)
    middles, cells = count_histogram(sample)
    assert cells.sum() == 24 and 100 < middles[0] < middles[-1] < 30_000
    assert observed(whole).count(0, 2) == pytest.approx(80, rel=1e-3)


@pytest.mark.parametrize("name", ["sgns", "hs", "fasttext", "glove", "softmax-pairs", "softmax-counts"])
def test_training_brings_predictions_to_the_counts(make_model, sentences, name):
    embedding = embedding_of(make_model(name, trained=True, epochs=60, window=2), sentences)
    contexts = {context.word: context for context in predicted_contexts(embedding, "chef", 19)}
    for verb in ("cooks", "eats", "serves"):
        assert contexts[verb].predicted == pytest.approx(contexts[verb].observed, abs=0.12)
    assert fit(embedding).correlation > 0.6


def test_predictions_are_a_distribution(make_model, kind):
    embedding = embedding_of(make_model(kind))
    assert predicted(embedding, "chef").sum() == pytest.approx(1)
    if "fasttext" in kind:
        assert sum(context.predicted for context in predicted_contexts(embedding, "chefs", 19)) == pytest.approx(1)


def test_bare_vectors_say_what_is_needed():
    bare = Embedding(WORDS, np.eye(8))
    with pytest.raises(InputError, match="context vectors"):
        predicted_contexts(bare, "ice")
    with pytest.raises(InputError, match="needs the corpus"):
        count_ratios(bare, "ice", "steam")
