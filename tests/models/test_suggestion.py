"""Settings chosen from a corpus."""

import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vtui
from w2vtui.analysis.health import subsampling_alert
from w2vtui.corpus.samples import find
from w2vtui.models.suggestion import choose
from w2vtui.specs.rules import CHOSEN
from w2vtui.specs.settings import SPECS
from w2vtui.vectors.distributions import keep_chances

SKIP_GRAM = SPECS["sgns"]


def zipf(words, distinct=20_000, power=1.0):
    shares = 1 / np.arange(1, distinct + 1) ** power
    return np.ceil(words * shares / shares.sum()).astype(np.int64)


@given(st.sampled_from(list(SPECS)), st.floats(0, 11), st.integers(1, 5000), st.floats(0, 2))
def test_any_corpus_gets_valid_settings_that_leave_enough_to_train_on(model, magnitude, distinct, power):
    counts, spec = zipf(10**magnitude, distinct, power), SPECS[model]
    chosen = choose(spec(min_count=1), counts)
    spec(**chosen).check(command_line=True)
    sample = chosen.get("sample")
    assert not subsampling_alert(counts @ keep_chances(counts, sample) / counts.sum(), sample)


@given(st.sampled_from(list(SPECS)), st.sets(st.sampled_from(CHOSEN)), st.floats(3, 9))
def test_a_given_setting_is_never_chosen(model, names, magnitude):
    chosen = choose(SPECS[model](**dict.fromkeys(names, 1)), zipf(10**magnitude))
    assert chosen.keys() <= set(CHOSEN) - names


@pytest.mark.parametrize("model", ["sgns", "cbow", "fasttext"])
def test_more_text_gets_less_training_until_it_settles_at_the_defaults(model):
    choices = [choose(SPECS[model](), zipf(10**magnitude)) for magnitude in range(5, 12)]
    training = [choice["alpha"] * choice["epochs"] for choice in choices]
    assert training == sorted(training, reverse=True) and training[0] > 4 * training[-1]
    assert choices[-1] == choices[-2] and (choices[-1]["alpha"], choices[-1]["epochs"]) == (0.025, 5)


def test_more_epochs_than_suit_the_corpus_lower_the_rate_as_far_as_the_default():
    usual = choose(SKIP_GRAM(), counts := zipf(1e6))
    rates = [choose(SKIP_GRAM(epochs=epochs), counts)["alpha"] for epochs in (1, 2 * usual["epochs"], 10_000)]
    assert rates == pytest.approx([usual["alpha"], usual["alpha"] / 2, 0.025], abs=0.001)


def test_only_the_vocabulary_counts():
    counts = np.r_[zipf(1e5, 500), np.ones(10**6, int)]
    assert choose(SKIP_GRAM(), counts) == choose(SKIP_GRAM(), counts[:500]) != choose(SKIP_GRAM(min_count=1), counts)


@pytest.mark.parametrize("model", SPECS)
def test_every_form_of_a_corpus_gives_the_same_arguments_and_the_class_takes_them(model):
    Path("c.txt").write_text(text := find("topics").text())
    sentences = [line.split() for line in text.splitlines()]
    arguments = w2vtui.suggest(sentences, model=model, vector_size=8)
    for corpus in ("c.txt", Path("c.txt"), w2vtui.read_corpus("c.txt")):
        assert w2vtui.suggest(corpus, model=model, vector_size=8) == arguments
    built = resolve_name(SPECS[model].model_class)(**arguments)
    assert {name: getattr(built, name) for name in arguments} == arguments


def test_the_model_is_skip_gram_unless_sg_says_otherwise_and_the_classes_keep_gensims_defaults():
    assert w2vtui.suggest("sample:topics")["sg"] == 1
    assert w2vtui.suggest("sample:topics", sg=0) == w2vtui.suggest("sample:topics", model="cbow")
    model = w2vtui.Word2Vec(w2vtui.read_corpus("sample:topics"), vector_size=8)
    assert (model.alpha, model.epochs, model.sample, model.window) == (0.025, 5, 0.001, 5)


@pytest.mark.parametrize(
    ("corpus", "arguments", "message"),
    [
        (iter([["oak"]]), {}, "used up"),
        (["a.txt", "b.txt"], {}, "not a list of words"),
        ([["oak"]], {"model": "bert"}, "no model 'bert'"),
        ([["oak"]], {"windows": 2}, "no setting 'windows'"),
    ],
)
def test_a_mistake_is_named(corpus, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        w2vtui.suggest(corpus, **arguments)


def test_choosing_loads_neither_gensim_nor_numba():
    script = "import sys, w2vtui; w2vtui.suggest(w2vtui.Corpus.from_sentences([[1, 2]] * 999)); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"gensim", "numba"} & set(modules)
