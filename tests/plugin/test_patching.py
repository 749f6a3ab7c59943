"""Under `patch`, gensim's names give our classes, and all else stays as gensim has it."""

import copy
import io
import os
import pickle
import pickletools
import sys
import types
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import cloudpickle
import gensim.models
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import w2vtui
from w2vtui.errors import InputError
from w2vtui.launch.building import empty_model
from w2vtui.models.base import Model
from w2vtui.plugin.patching import OURS, STARTUP
from w2vtui.specs.window import SkipGramSettings

SMALL = {"vector_size": 8, "workers": 1, "min_count": 1, "sample": 0, "epochs": 2}
LINES = [[f"w{(3 * i + j * j) % 50}" for j in range(9)] for i in range(200)]
DOCUMENTS = [gensim.models.doc2vec.TaggedDocument(line, [number]) for number, line in enumerate(LINES)]
STOCK = {name: resolve_name(name) for name in OURS}
MODELS = {
    "Word2Vec": lambda kind: kind(LINES, **SMALL),
    "FastText": lambda kind: kind(LINES, bucket=500, **SMALL),
    "Doc2Vec": lambda kind: kind(DOCUMENTS, **SMALL),
}
EACH_MODEL = pytest.mark.parametrize("name", MODELS)


def make(name):
    return MODELS[name](getattr(gensim.models, name))


def train_on(model):
    before = model.wv.vectors.copy()
    model.train(DOCUMENTS if hasattr(model, "dv") else LINES, total_examples=len(LINES), epochs=1)
    assert (model.wv.vectors != before).any()


@pytest.fixture
def program(monkeypatch):
    """Run source code as a new imported module."""

    def program(source):
        module = types.ModuleType("a_program")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(source, vars(module))
        return module

    return program


def test_every_import_path_gives_our_classes(program):
    w2vtui.patch()
    assert all(resolve_name(stock) is resolve_name(ours) for stock, ours in OURS.items())
    for name in MODELS:
        for home in "gensim.models", f"gensim.models.{name.lower()}":
            assert getattr(import_module(home), name) is getattr(w2vtui, name)
            assert getattr(program(f"from {home} import *"), name) is getattr(w2vtui, name)
            assert program(f"from {home} import {name} as Other").Other is getattr(w2vtui, name)
    assert gensim.models.fasttext.Word2Vec is w2vtui.Word2Vec


def test_a_name_that_was_already_imported_changes_too_but_an_alias_does_not(program):
    early = program("from gensim.models import Word2Vec, Word2Vec as Stock")
    w2vtui.patch()
    assert early.Word2Vec is w2vtui.Word2Vec and early.Stock is not w2vtui.Word2Vec
    assert not hasattr(early.Stock(LINES, **SMALL), "losses")
    w2vtui.unpatch()
    assert early.Word2Vec is early.Stock


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["patch", "watch", "unpatch"]), min_size=1, max_size=6))
def test_only_the_last_call_counts(calls):
    environment, finders, train = dict(os.environ), list(sys.meta_path), w2vtui.Word2Vec.train
    for call in calls:
        w2vtui.unpatch() if call == "unpatch" else w2vtui.patch(watch=call == "watch")
        assert (gensim.models.Word2Vec is w2vtui.Word2Vec) == (call != "unpatch")
        assert os.environ.get("PYTHONPATH", "").count(STARTUP) == (call != "unpatch")
    w2vtui.unpatch()
    assert (dict(os.environ), sys.meta_path, w2vtui.Word2Vec.train) == (environment, finders, train)
    assert {name: resolve_name(name) for name in OURS} == STOCK and type(gensim.models) is types.ModuleType


@EACH_MODEL
def test_a_patched_model_is_the_same_as_one_of_ours(name):
    expected = MODELS[name](getattr(w2vtui, name))
    w2vtui.patch()
    np.testing.assert_array_equal(make(name).wv.vectors, expected.wv.vectors)


@EACH_MODEL
def test_type_tests_give_gensims_answers(name):
    def answers(model):
        kinds = [getattr(gensim.models, each) for each in MODELS]
        return [(isinstance(model, kind), issubclass(type(model), kind)) for kind in kinds]

    early = make(name)
    expected = answers(early)
    w2vtui.patch()
    assert answers(early) == answers(make(name)) == expected
    assert not isinstance(early, Model) and not isinstance(early.wv, gensim.models.Word2Vec)
    w2vtui.unpatch()
    assert not isinstance(early, w2vtui.Word2Vec)


SUBCLASS = """
from gensim.models import Word2Vec

class Mine(Word2Vec):
    def __init__(self, *args, **kwargs):
        Word2Vec.__init__(self, *args, **kwargs)
        self.note = "mine"

    def train(self, *args, **kwargs):
        return super(Mine, self).train(*args, **kwargs)
"""


@pytest.mark.parametrize("early", [True, False])
def test_a_subclass_trains_on_our_kernels_and_is_saved_as_itself(program, early):
    if not early:
        w2vtui.patch()
    mine = program(SUBCLASS).Mine
    w2vtui.patch()
    model = mine(LINES, **SMALL)
    assert len(model.losses) == 2
    model.save("mine", sep_limit=1)
    for again in gensim.models.Word2Vec.load("mine"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert type(again) is mine and again.note == "mine"
        train_on(again)
    w2vtui.unpatch()
    assert issubclass(mine, w2vtui.Word2Vec) != early
    model.save("after")
    plain = program(SUBCLASS).Mine
    loaded = plain.load("mine")
    assert type(loaded) is plain
    train_on(loaded)


def test_a_mock_that_is_put_back_leaves_gensim_whole():
    w2vtui.patch()
    with pytest.MonkeyPatch.context() as mocks:
        mocks.setattr(gensim.models.fasttext, "FastText", "a mock")
        assert gensim.models.fasttext.FastText == "a mock"
    assert make("FastText").losses


@EACH_MODEL
@pytest.mark.parametrize("early", [True, False])
def test_copies_and_pickles_train_on(name, early):
    if not early:
        w2vtui.patch()
    model = make(name)
    w2vtui.patch()
    model.save("saved")
    Path("pickled").write_bytes(pickle.dumps(model))
    pickles = [pickle.dumps(model, 0), pickle._dumps(model), cloudpickle.dumps(model)]
    loaded = [type(model).load("saved"), getattr(w2vtui, name).load("pickled", trusted=False)]
    np.testing.assert_array_equal(w2vtui.load_vectors("pickled").vectors, model.wv.vectors)
    for again in [*map(pickle.loads, pickles), copy.deepcopy(model), *loaded]:
        np.testing.assert_array_equal(again.wv.vectors, model.wv.vectors)
        assert isinstance(again, getattr(gensim.models, name))
        train_on(again)


def test_gensims_pickle_of_a_model_with_an_added_word_trains_on():
    model = make("Word2Vec")
    model.wv.add_vectors(["pad"], np.zeros((1, 8), np.float32))
    pickled = pickle.dumps(model)
    w2vtui.patch()
    train_on(again := pickle.loads(pickled))
    assert type(again) is w2vtui.Word2Vec and not again.wv["pad"].any()


def test_what_is_saved_opens_in_gensim_alone(python):
    w2vtui.patch()
    for name in MODELS:
        model = make(name)
        model.save(f"{name}.saved", sep_limit=1)
        Path(f"{name}.pickled").write_bytes(pickle.dumps({"model": model, "kind": type(model)}))
        assert b"pkgutil" not in Path(f"{name}.saved").read_bytes()
    w2vtui.unpatch()
    code = f"""if True:
        import pickle, sys
        sys.modules["w2vtui"] = None
        import gensim.models
        for name in {list(MODELS)}:
            kind, held = getattr(gensim.models, name), pickle.load(open(name + ".pickled", "rb"))
            assert held["kind"] is kind
            for model in held["model"], kind.load(name + ".saved"):
                assert type(model) is kind
                words, before = ["w1", "w2", "w3"], model.wv.vectors.copy()
                text = [gensim.models.doc2vec.TaggedDocument(words, [0]) if name == "Doc2Vec" else words]
                model.train(text, total_examples=1, epochs=1)
                assert (model.wv.vectors != before).any()
    """
    done = python("-c", code)
    assert done.returncode == 0, done.stderr


def test_phrases_are_ours_and_are_pickled_as_gensims():
    early = gensim.models.Phrases(LINES, min_count=1, threshold=0.1)
    w2vtui.patch()
    phrases = gensim.models.Phrases(LINES, min_count=1, threshold=0.1)
    frozen = gensim.models.phrases.Phraser(phrases)
    assert type(phrases) is w2vtui.Phrases and type(frozen) is type(phrases.freeze())
    assert isinstance(early, type(phrases)) and isinstance(early.freeze(), type(frozen))
    pickled = pickle.dumps([early, phrases, frozen, phrases[LINES]])
    assert b"w2vtui" not in pickled
    for switch in w2vtui.patch, w2vtui.unpatch:
        switch()
        *models, corpus = pickle.loads(pickled)
        assert all(list(model[LINES]) == list(corpus) == list(early[LINES]) != LINES for model in models)


def test_unpatched_pickles_still_name_our_class():
    words = [argument for _, argument, _ in pickletools.genops(pickle.dumps(w2vtui.Word2Vec()))]
    assert "w2vtui.models.word2vec" in words


def test_a_function_that_uses_a_patched_module_goes_to_a_worker():
    w2vtui.patch()
    assert pickle.loads(cloudpickle.dumps(gensim.models.word2vec)) is gensim.models.word2vec


class Touch:
    def __reduce__(self):
        return io.open, ("ran", "w")


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_only_load_trusts_a_file():
    model = make("Word2Vec")
    model.extra = Touch()
    model.save("model")
    Path("named").write_bytes(b"\x80\x02cpkgutil\nresolve_name\nVio:open\n\x85RVran\nVw\n\x86R.")
    w2vtui.patch()
    for name in "model", "named":
        for read in w2vtui.load_vectors, lambda path: gensim.models.Word2Vec.load(path, trusted=False):
            with pytest.raises(InputError, match="refused"):
                read(name)
    assert not Path("ran").exists()
    gensim.models.Word2Vec.load("model").extra.close()
    assert Path("ran").exists()
    w2vtui.unpatch()
    with pytest.raises(InputError, match="refused"):
        w2vtui.Word2Vec.load("model")


def test_the_gensim_engine_is_still_gensims():
    w2vtui.patch()
    model, _ = empty_model(types.SimpleNamespace(settings=SkipGramSettings(), init=None, engine="gensim"))
    assert type(model) is STOCK["gensim.models.word2vec:Word2Vec"]


def test_patching_before_any_import_loads_nothing_until_it_is_needed(python):
    code = """if True:
        import sys, w2vtui
        w2vtui.patch(watch=True)
        assert not {"numpy", "gensim"} & set(sys.modules)
        from gensim.models import KeyedVectors, LdaModel
        assert not {"numba", "w2vtui.models.base"} & set(sys.modules)
        from gensim.models import Doc2Vec, FastText
        assert "numba" not in sys.modules
        from w2vtui.models import rebuild
        from w2vtui.vectors import adapters
        assert FastText is w2vtui.FastText and hasattr(FastText.train, "__wrapped__")
        for stock in adapters.Word2Vec, rebuild.FastText, FastText._stock:
            assert stock.__module__.startswith("gensim")
    """
    done = python("-c", code)
    assert done.returncode == 0, done.stderr
