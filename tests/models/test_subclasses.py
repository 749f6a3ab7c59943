"""Subclasses are called as gensim would call them."""

import gensim.models
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec

import w2vtui
from w2vtui.errors import Notice, TrainingError

SMALL = {"vector_size": 8, "workers": 1, "min_count": 1, "sample": 0, "epochs": 2}
LINES = [[f"w{(3 * i + j * j) % 50}" for j in range(9)] for i in range(200)]
CLASSES = pytest.mark.parametrize(("name", "extra"), [("Word2Vec", {}), ("FastText", {"bucket": 500})])


def walker(base):
    class Walker(base):
        def _do_train_job(self, sentences, alpha, inits):
            return super()._do_train_job([sentence[::-1] for sentence in sentences], alpha, inits)

        def _scan_vocab(self, sentences, progress_per, trim_rule):
            return super()._scan_vocab([*sentences, ["extra"]], progress_per, trim_rule)

    return Walker


@CLASSES
@pytest.mark.parametrize("wrap", [list, iter])
def test_overridden_hooks_give_gensims_own_result_and_one_notice(name, extra, wrap):
    with pytest.warns(Notice, match="_scan_vocab, _do_train_job") as caught:
        ours = walker(getattr(w2vtui, name))(wrap(LINES), **SMALL, **extra)
    assert len(caught) == 1 and "extra" in ours.wv.key_to_index
    theirs = walker(getattr(gensim.models, name))(LINES, **SMALL, **extra)
    np.testing.assert_allclose(ours.wv.vectors, theirs.wv.vectors, atol=1e-6)


def test_a_hook_set_on_one_model_counts_too():
    model = w2vtui.Word2Vec(LINES, **SMALL)
    before, model._get_next_alpha = model.wv.vectors.copy(), lambda *_: 0.0
    with pytest.warns(Notice, match="_get_next_alpha"):
        model.train(LINES, total_examples=200, epochs=1)
    np.testing.assert_array_equal(model.wv.vectors, before)


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
def test_gensims_loop_gets_no_short_table_either():
    class Cut(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.syn1neg = model.syn1neg[:3].copy()

    with pytest.raises(TrainingError, match="syn1neg"):
        walker(w2vtui.Word2Vec)(LINES, callbacks=[Cut()], **SMALL)


@pytest.mark.parametrize("name", ["Word2Vec", "FastText", "GloVe", "SoftmaxSkipGram"])
def test_the_constructor_passes_arguments_by_name(name):
    class Mine(getattr(w2vtui, name)):
        def build_vocab(self, *, corpus_iterable, **options):
            super().build_vocab(corpus_iterable, **options)

        def train(self, *, corpus_iterable, **options):
            return super().train(corpus_iterable, **options)

    assert len(Mine(LINES, **SMALL, **({"bucket": 500} if name == "FastText" else {})).losses) == 2


@CLASSES
@pytest.mark.parametrize("cap", [None, 60])
def test_lifecycle_events_come_in_gensims_order(name, extra, cap):
    events = []
    for package in w2vtui, gensim.models:
        getattr(package, name)(LINES, max_final_vocab=cap, **SMALL, **extra).save("m")
        events.append([event["event"] for event in getattr(package, name).load("m").lifecycle_events])
    assert events[0] == events[1]
