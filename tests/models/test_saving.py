"""A save is all or nothing, and a load runs no code."""

import collections
import datetime
import errno
import fcntl
import itertools
import os
import pickle
import shutil
import threading
import time
import tracemalloc
import uuid
import zlib
from pathlib import Path

import gensim.models
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from numpy.testing import assert_array_equal

import w2vtui
from w2vtui.errors import InputError, Notice
from w2vtui.export import export_source
from w2vtui.files import atomic as files
from w2vtui.files import sets as file_sets

LINES = [["red", "fox", "runs"], ["grey", "fox", "sleeps", "late"]] * 20
SMALL = {"vector_size": 8, "workers": 1, "epochs": 1, "sample": 0}
KINDS = [w2vtui.Word2Vec, w2vtui.FastText, w2vtui.GloVe, w2vtui.SoftmaxSkipGram]
FORMAT_1 = Path(__file__).with_name("format1")


class Logger(CallbackAny2Vec):
    def __init__(self):
        self.began, self.table, self.lock = time.gmtime(), np.zeros(2, "f4,i4"), collections.ChainMap({"a": [len]})


class Mine(w2vtui.GloVe):
    pass


class Theirs(gensim.models.Word2Vec):
    def greet(self):
        return "hello"


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def numbered(number):
    """A model in which every file tells which save it is from."""
    model = w2vtui.Word2Vec(vector_size=4, min_count=1)
    model.build_vocab_from_freq({f"{number}-{row}": 5 for row in range(20)})
    model.wv.vectors[:] = model.syn1neg[:] = number
    return model


def number_of(model):
    numbers = {int(model.wv.index_to_key[0].split("-")[0]), model.wv.vectors[0, 0], model.syn1neg[0, 0]}
    assert len(numbers) == 1
    return numbers.pop()


def save_and_die(model, step):
    """Save in a child that is killed before its n-th rename or removal. Returns whether it got to the end."""
    if not (child := os.fork()):
        steps = itertools.count()

        def dying(function):
            return lambda *args, **kwargs: os._exit(9) if next(steps) == step else function(*args, **kwargs)

        for name in ("rename", "replace", "unlink"):
            setattr(Path, name, dying(getattr(Path, name)))
        model.save("m", sep_limit=10)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


@pytest.fixture(params=["locks", "no locks"])
def file_system(request, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    if request.param == "no locks":
        monkeypatch.setattr(fcntl, "flock", refuse)
    return request.param


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("opener", [lambda: w2vtui.Word2Vec.load("m", mmap="r"), lambda: numbered(3).save("m")])
def test_a_save_killed_at_any_step_leaves_the_old_model_or_the_new(opener, file_system, monkeypatch):
    monkeypatch.setattr(file_sets, "RENAMES_TAKE", 0.01)
    found = []
    for step in itertools.count():
        numbered(1).save("m", sep_limit=10)
        ended = save_and_die(numbered(2), step)
        if Path("m").exists():
            assert number_of(gensim.models.Word2Vec.load("m")) in (1, 2)
        opener()
        assert w2vtui.load_vectors("m").vectors[0, 0] == number_of(gensim.models.Word2Vec.load("m"))
        found.append(number_of(w2vtui.Word2Vec.load("m")))
        if ended:
            break
    assert len(found) > 5 and set(found) in ({1, 2}, {3})


def test_savers_and_a_reader_at_once_never_mix_two_models(file_system):
    def save_often(number):
        model = numbered(number)
        for _ in range(15):
            model.save("m", sep_limit=10)

    numbered(1).save("m", sep_limit=10)
    savers = [threading.Thread(target=save_often, args=[number]) for number in (2, 3)]
    for saver in savers:
        saver.start()
    while any(saver.is_alive() for saver in savers):
        assert number_of(w2vtui.Word2Vec.load("m")) in (1, 2, 3)
    assert not list(Path().glob(".*"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_what_a_killed_writer_left_is_cleared_and_a_live_writers_is_not():
    save_and_die(numbered(1), 0)
    dead = set(Path().glob(f"{files.PARTIAL}*"))
    old, other_host = Path(f"{files.PARTIAL}0-old"), Path(f"{files.PARTIAL}0-new")
    for path in old, other_host:
        path.write_text("half")
    os.utime(old, (0, 0))
    with files.atomic("live") as live:
        live.write_text("half")
        numbered(2).save("m")
        assert dead and set(Path().glob(f"{files.PARTIAL}*")) == {Path(live.name), other_host}


def test_a_save_through_a_link_opens_by_both_names():
    Path("store").mkdir()
    numbered(1).save("store/v1", sep_limit=10)
    Path("latest").symlink_to("store/v1")
    numbered(2).save("latest", sep_limit=10)
    assert [number_of(gensim.models.Word2Vec.load(name)) for name in ("latest", "store/v1")] == [2, 2]


@pytest.mark.parametrize("sep_limit", [10, 10**9])
@pytest.mark.parametrize("kind", KINDS)
def test_a_save_copies_no_table(kind, sep_limit):
    model = kind(vector_size=20_000, min_count=1, **({"bucket": 200} if kind is w2vtui.FastText else {}))
    model.build_vocab([[f"w{i}" for i in range(200)]])
    tracemalloc.start()
    model.save("m", sep_limit=sep_limit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.wv.vectors.nbytes / 4


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_runs_code_only_if_it_is_trusted(kind):
    model = kind(LINES, **SMALL, **({"bucket": 50} if kind is w2vtui.FastText else {}))
    model.comment = {"deep": [(MakesFolder(),)]}
    model.save("m")
    with pytest.raises(InputError, match=r"m: refused to load '\w+\.mkdir'.*trusted=True"):
        kind.load("m")
    assert not Path("ran").exists()
    assert type(kind.load("m", trusted=True)) is kind and Path("ran").exists()


def test_a_function_of_the_users_needs_trust_and_ordinary_values_do_not():
    w2vtui.Word2Vec(LINES, hashfxn=zlib.crc32, **SMALL).save("m")
    with pytest.raises(InputError, match="crc32"):
        w2vtui.Word2Vec.load("m")
    assert w2vtui.Word2Vec.load("m", trusted=True).hashfxn is zlib.crc32
    keys = [(1, "a"), np.int64(7), np.str_("x"), np.str_(""), b"y", datetime.date(2020, 1, 2), uuid.UUID(int=5)]
    stock = gensim.models.Word2Vec(comment=[Path("c.txt"), np.datetime64("2020-01-02"), {1}], min_count=1, **SMALL)
    stock.build_vocab_from_freq(collections.Counter(keys), keep_raw_vocab=True)
    stock.random.random()
    stock.save("m")
    model = w2vtui.Word2Vec.load("m")
    assert (model.wv.index_to_key, model.comment) == (stock.wv.index_to_key, stock.comment)
    assert model.random.random() == stock.random.random()


def test_a_stored_callback_is_dropped_with_a_notice():
    stock = gensim.models.FastText(LINES, bucket=50, callbacks=[Logger()], **SMALL)
    stock.save("m")
    with pytest.warns(Notice, match="callback.*Logger"):
        model = w2vtui.FastText.load("m")
    assert model.callbacks == ()
    assert_array_equal(pickle.loads(pickle.dumps(model)).wv["foxes"], stock.wv["foxes"])
    with pytest.warns(Notice, match="callback"):
        export_source("m", "again.model")


def test_a_loaded_model_keeps_its_kind_and_its_methods():
    gensim.models.FastText(LINES, bucket=50, **SMALL).save("fasttext")
    gensim.models.Word2Vec(LINES, **SMALL).save("word2vec")
    gensim.models.Doc2Vec([TaggedDocument(line, [0]) for line in LINES], **SMALL).save("doc2vec")
    for kind in w2vtui.Word2Vec, w2vtui.FastText:
        found = [type(kind.load(name)) for name in ("fasttext", "word2vec", "doc2vec")]
        assert found == [w2vtui.FastText, w2vtui.Word2Vec, w2vtui.Doc2Vec]
    Theirs(LINES, **SMALL).save("theirs")
    assert w2vtui.Word2Vec.load("theirs", trusted=True).greet() == "hello"
    Mine(LINES, **SMALL).save("mine")
    assert type(Mine.load("mine")) is Mine


def test_a_missing_file_is_the_usual_error():
    with pytest.raises(FileNotFoundError):
        w2vtui.Word2Vec.load("absent")
    with pytest.raises(FileNotFoundError, match="absent/m'"):
        numbered(1).save("absent/m")


@pytest.mark.parametrize("name", ["sgns", "cbow", "fasttext", "glove", "softmax"])
def test_models_saved_in_format_1_open_whole_and_train_on(name):
    """Each was warm-started with "fox" frozen, and has its vectors beside it as text."""
    shutil.copytree(FORMAT_1, "saved")
    kind = {"fasttext": w2vtui.FastText, "glove": w2vtui.GloVe, "softmax": w2vtui.SoftmaxSkipGram}
    model, expected = kind.get(name, w2vtui.Word2Vec).load(f"saved/{name}"), w2vtui.load_vectors(f"saved/{name}.txt")
    assert_array_equal(model.wv[expected.index_to_key], expected.vectors)
    model.train(LINES, total_examples=len(LINES), epochs=2)
    moved = {word for word in expected.index_to_key if not np.array_equal(model.wv[word], expected[word])}
    assert moved == set(expected.index_to_key) - {"fox"}
