"""One suite of behaviour for GloVe and both methods of full softmax."""

import copy
from functools import partial
from pathlib import Path

import gensim
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from w2vtui import GloVe, Monitor, SoftmaxSkipGram, load_vectors
from w2vtui.errors import DivergedError, InputError, TrainingError
from w2vtui.models.counts import glove_job
from w2vtui.models.warm import warm_start
from w2vtui.runs.reader import Run
from w2vtui.specs.settings import Settings

SMALL = {"vector_size": 20, "window": 2, "min_count": 1, "workers": 2}
MODELS = {
    "glove": partial(GloVe, epochs=4, **SMALL),
    "counts": partial(SoftmaxSkipGram, epochs=2, **SMALL),
    "pairs": partial(SoftmaxSkipGram, method="pairs", epochs=2, **SMALL),
}


@pytest.fixture(params=MODELS)
def make(request, monkeypatch):
    monkeypatch.setattr(glove_job, "TILE_CELLS", 30)
    monkeypatch.setattr(glove_job, "CHUNK_VALUES", 50_000)
    return MODELS[request.param]


class Hooks:
    def __init__(self, **hooks):
        vars(self).update(hooks)


def purity(wv):
    return np.mean([wv.most_similar(word, topn=1)[0][0][0] == word[0] for word in wv.index_to_key[:100]])


def test_it_learns_the_groups(make, groups):
    model = make(groups, epochs=40) if make.func is GloVe else make(groups)
    assert type(model.wv) is gensim.models.KeyedVectors
    assert model.wv.vectors.flags.c_contiguous and model.wv.vectors.dtype == np.float32
    assert purity(model.wv) > 0.9
    assert len(model.losses) == model.epochs and model.losses[-1] < model.losses[0]


def test_the_seed_alone_fixes_the_vectors(make, groups):
    one = make(groups, workers=1)
    for workers in (2, 7):
        many = make(groups, workers=workers)
        assert_array_equal(many.wv.vectors, one.wv.vectors)
        assert many.losses == one.losses
    assert not np.array_equal(make(groups, seed=2).wv.vectors, one.wv.vectors)


def test_a_quarter_of_the_memory_gives_the_same_vectors(make, groups):
    whole = make(groups)
    spilled = make(groups, memory=whole.cooccurrences.nbytes // 4)
    assert spilled.cooccurrences.spilled and not whole.cooccurrences.spilled
    assert_array_equal(spilled.wv.vectors, whole.wv.vectors)


def test_lists_files_iterators_and_separate_calls_agree(make, topics):
    Path("c.txt").write_text("".join(" ".join(sentence) + "\n" for sentence in topics))
    expected = make(topics).wv
    stepwise, once = make(), iter(topics)
    stepwise.build_vocab(once)
    assert stepwise.train(once, total_examples=stepwise.corpus_count) == (480 * stepwise.epochs,) * 2
    for model in (make(corpus_file=Path("c.txt")), make(iter(topics)), stepwise):
        assert model.wv.index_to_key == expected.index_to_key
        assert_array_equal(model.wv.vectors, expected.vectors)


@pytest.mark.parametrize("arguments", [{"min_count": 30}, {"max_final_vocab": 40}, {"sample": 0.01, "sorted_vocab": 0}])
def test_the_vocabulary_is_gensims(make, groups, arguments):
    ours, theirs = make(**arguments), gensim.models.Word2Vec(**{"min_count": 1, "sample": 0} | arguments)
    ours.build_vocab(groups)
    theirs.build_vocab(groups)
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    for name in ("count", "sample_int"):
        assert_array_equal(ours.wv.expandos[name], theirs.wv.expandos[name])


def test_subsampling_thins_the_commonest_words(make, topics):
    whole, thinned = (make(topics, sample=sample).cooccurrences.totals for sample in (0, 0.02))
    assert thinned[0] < 0.6 * whole[0]


def test_training_goes_on_with_new_words(make, topics, groups):
    model = make(topics)
    before, first = model.wv["bread"].copy(), model.losses[0]
    model.train(topics, epochs=3)
    assert len(model.losses) == 3 and model.losses[-1] < first and model.train_count == 2
    assert not np.array_equal(model.wv["bread"], before)
    before = model.wv["bread"].copy()
    model.build_vocab([*groups, ["bread"]], update=True)
    assert_array_equal(model.wv["bread"], before)
    assert model.wv.get_vecattr("bread", "count") == 1 + sum(sentence.count("bread") for sentence in topics)
    model.train(groups, epochs=40 if make.func is GloVe else 2)
    assert purity(model.wv.vectors_for_all([word for word in model.wv.index_to_key if word[-1].isdigit()])) > 0.9


def test_callbacks_see_current_vectors(make, topics):
    seen = []

    def look(model):
        assert model.wv.most_similar(positive=[model.wv["soup"]], topn=1)[0][1] == pytest.approx(1, abs=1e-5)
        assert_array_equal(model.wv.vectors, model._derived_vectors())
        seen.append(model.wv["soup"].copy())

    model = make(topics, callbacks=[Hooks(on_epoch_end=look)])
    assert len(seen) == model.epochs and not np.array_equal(seen[0], seen[1])


def test_a_checkpoint_in_mid_epoch_resumes_to_the_same_bits(make, groups):
    saved = []

    def save_and_stop(training):
        if training.epoch == 1 and 0.3 < training.done < 1 and not saved:
            saved.extend(copy.deepcopy(training.checkpoint()))
            training.stop()

    whole, stopped = make(groups), make(groups, callbacks=[Hooks(on_chunk=save_and_stop)])
    assert len(stopped.losses) == 1 and not np.array_equal(stopped.wv.vectors, whole.wv.vectors)
    resumed = make(groups, workers=1, callbacks=[Hooks(on_start=lambda training: training.restore(*saved))])
    assert_array_equal(resumed.wv.vectors, whole.wv.vectors)
    assert resumed.losses == whole.losses


def test_the_rate_factor_scales_the_rate(make, topics):
    slowed = make(topics, callbacks=[Hooks(on_start=lambda training: setattr(training, "rate_factor", 0.5))])
    halved = {name: getattr(slowed, name) / 2 for name in ("alpha", "min_alpha") if hasattr(slowed, name)}
    assert_array_equal(slowed.wv.vectors, make(topics, **halved).wv.vectors)


@pytest.mark.parametrize("name", ["glove", "pairs"])
def test_recording_changes_no_vector(name, groups, monkeypatch):
    monkeypatch.setattr(glove_job, "TILE_CELLS", 300)
    jobs = []

    def watch(training):
        training.job.watch([3, 50], len(training.model.wv))
        jobs.append(training.job)

    watched = MODELS[name](groups, callbacks=[Hooks(on_start=watch)])
    plain = MODELS[name](groups, callbacks=[Hooks(on_start=lambda training: jobs.append(training.job))])
    assert_array_equal(watched.wv.vectors, plain.wv.vectors)
    assert watched.losses == pytest.approx(plain.losses)
    records = np.concatenate(jobs[0].records)
    assert set(records["centre"]) == {3, 50} and not jobs[1].records
    assert (watched.cooccurrences.matrix()[records["centre"], records["context"]] > 0).all()


def test_frozen_words_keep_their_vectors(make, topics):
    start = gensim.models.KeyedVectors(20)
    start.add_vectors(["soup", "laptop", "absent"], np.random.default_rng(0).normal(0, 0.3, (3, 20)))
    for freeze in (True, False):
        model = make()
        model.build_vocab(topics)
        assert warm_start(model, start, freeze) == 2
        assert_array_equal(model.wv["soup"], start["soup"])
        before = model.wv["rice"].copy()
        model.train(topics)
        assert np.array_equal(model.wv[["soup", "laptop"]], start[["soup", "laptop"]]) == freeze
        assert not np.array_equal(model.wv["rice"], before)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_loaded_model_trains_on_as_the_original(make, topics, mmap):
    model = make(topics)
    model.save(Path("m"), sep_limit=10)
    loaded = type(model).load(Path("m"), mmap=mmap)
    assert loaded.cooccurrences is None and Settings.of(loaded) == Settings.of(model)
    assert_array_equal(load_vectors("m").vectors, model.wv.vectors)
    for each in (model, loaded):
        each.train(topics)
    assert_array_equal(loaded.wv.vectors, model.wv.vectors)
    with pytest.raises(InputError, match="holds a"):
        (SoftmaxSkipGram if make.func is GloVe else GloVe).load("m")


def test_a_monitor_follows_the_run_and_stays_out_of_the_save(make, groups):
    monitor = Monitor("run", quiet=True)
    model = make(groups, callbacks=[monitor])
    assert Run("run").status.state == "finished" and monitor.history[-1]["progress"] == 1
    np.testing.assert_allclose(load_vectors("run").vectors, model.wv.vectors)
    model.save("m")
    assert b"Monitor" not in Path("m").read_bytes() and b"Callback" not in Path("m").read_bytes()


def test_the_job_tells_its_text_and_time(make, topics):
    jobs = []
    model = make(topics, callbacks=[Hooks(on_start=lambda training: jobs.append(training.job))])
    assert [model.wv.index_to_key[word] for word in jobs[0].text(10_000)[:4]] == topics[0]
    assert jobs[0].text(10_000)[4] == -1 and len(jobs[0].text(100)) <= 100
    assert jobs[0].estimate > 0


def test_the_forecast_needs_only_word_counts(make):
    counts = 100_000 // np.arange(1, 20_001)
    roomy, tight = make(memory=2**40).forecast(counts), make(memory=10**6).forecast(counts)
    assert roomy.disk == 0 and tight.disk > 10**6 and roomy.seconds > 0
    assert roomy.memory > tight.memory > 2 * 4 * 20 * len(counts)


def test_divergence_stops_the_run_with_its_cause(make, groups):
    with pytest.raises(DivergedError, match=r"diverged in epoch 1.*alpha"):
        make(groups, alpha=100)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"window": 0}, "window"),
        ({"window": 10**9}, "window"),
        ({"epochs": 0}, "epochs"),
        ({"vector_size": 2.5}, "vector_size"),
        ({"alpha": float("nan")}, "alpha"),
        ({"weighting": "cubic"}, "weighting"),
        ({"memory": "2GB"}, "memory"),
        ({"sentences": "some text"}, "corpus_file"),
        ({"sentences": ["some text"]}, "Split"),
    ],
)
def test_bad_arguments_are_named(make, arguments, message):
    with pytest.raises(InputError, match=message):
        make(**arguments)


def test_training_that_cannot_start_says_why(make, topics):
    with pytest.raises(TrainingError, match="build_vocab"):
        make().train(topics)
    with pytest.raises(TrainingError, match="min_count"):
        make(topics, min_count=1000)
    with pytest.raises(TrainingError, match="no sentence has two words"):
        make([["lone"], ["words"]])
    model = make(topics)
    with pytest.raises(InputError, match="epochs"):
        model.train(topics, epochs=0)
    model.vector_size = 40
    with pytest.raises(TrainingError, match="no longer fits"):
        model.train(topics)
