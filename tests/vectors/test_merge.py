"""merge, and export onto an earlier set."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group
from typer import Typer
from typer.testing import CliRunner

from w2vtui import FastText, InputError, Notice, load_vectors
from w2vtui.analysis import merging
from w2vtui.analysis.merging import merge
from w2vtui.analysis.neighbours import unit_rows
from w2vtui.cli.merge import merge as merge_command
from w2vtui.export import export_source, merge_sources
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.to_gensim import keyed_vectors

TRUTH = unit_rows(np.random.default_rng(0).standard_normal((300, 6), np.float32))


def view(rows=range(300), size=6, noise=0.0, seed=0):
    """Some words of the truth, as a model with its own axes, scale and errors has them."""
    vectors = TRUTH[rows] + noise * np.random.default_rng(seed + 1).standard_normal((len(rows), 6))
    turned = (1 + seed) * np.pad(vectors, ((0, 0), (0, size - 6))) @ ortho_group.rvs(size, random_state=seed)
    return Embedding([f"w{row}" for row in rows], turned.astype(np.float32))


def error(embedding):
    ours, true = unit_rows(embedding.vectors), TRUTH[[int(word[1:]) for word in embedding.words]]
    return np.abs(ours @ ours.T - true @ true.T).mean()


def stored(name, embedding):
    keyed_vectors(embedding).save(name)
    return name


def test_a_merge_holds_little_besides_its_table_and_its_result(monkeypatch):
    monkeypatch.setattr(merging, "ROWS_AT_ONCE", 100)
    monkeypatch.setattr("w2vtui.analysis.alignment.ANCHORS", 100)
    vectors = np.random.default_rng(0).standard_normal((4000, 100), np.float32)
    sources = [Embedding([f"w{row}" for row in range(first, first + 4000)], vectors) for first in (0, 1000)]
    tracemalloc.start()
    result = merge(sources, "ab").embedding.vectors
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 4 * result.nbytes  # the table is twice as wide


@given(st.lists(st.permutations(range(12)), min_size=2, max_size=3), st.integers(1, 5))
def test_words_come_by_their_earliest_row_in_parts_of_any_size(orders, rows_at_once):
    sources = [view(order[:10], seed=seed) for seed, order in enumerate(orders)]
    whole = merge(sources, "abc"[: len(sources)]).embedding
    assert whole.words == list(dict.fromkeys(source.words[row] for row in range(10) for source in sources))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "ROWS_AT_ONCE", rows_at_once)
        parts = merge(sources, "abc"[: len(sources)]).embedding
    assert parts.vectors @ parts.vectors.T == pytest.approx(whole.vectors @ whole.vectors.T, abs=1e-4)


def test_three_seeds_merged_beat_each():
    seeds = [view(noise=0.15, seed=seed) for seed in range(3)]
    assert error(merge(seeds, "abc").embedding) < 0.7 * min(map(error, seeds))


@given(st.permutations([range(120), range(100, 220), range(200, 300)]), st.tuples(*[st.integers(6, 12)] * 3))
def test_any_vocabularies_and_sizes_merge_into_one_space(parts, sizes):
    sources = [view(rows, size, seed=seed) for seed, (rows, size) in enumerate(zip(parts, sizes, strict=True))]
    merged = merge(sources, "abc").embedding
    assert merged.vectors.shape == (300, max(sizes))
    assert error(merged) < 0.02


def test_a_broken_vector_gives_way_and_keys_keep_their_type():
    a, b = view(), view(seed=1)
    a.vectors[0], a.vectors[1], b.vectors[1] = np.nan, 0, np.inf
    merged = merge([a, b], "ab").embedding
    assert merged.words == [word for word in a.words if word != "w1"]
    assert error(merged) < 0.02
    items = [Embedding(list("0123456789"), TRUTH[:10], np.arange(10) * n, keys=list(range(10))) for n in (1, 2)]
    merged = merge(items, "ab").embedding
    assert (merged.keys, merged.counts[0]) == (list(range(10))[::-1], 18)


def test_the_command_writes_any_format():
    app = Typer()
    app.command()(merge_command)
    names = [stored("a.kv", view(range(200))), stored("b.kv", view(range(100, 300), 9, seed=1))]
    result = CliRunner().invoke(app, [*names, "--out", "m.npy", "--vector-size", "7"], catch_exceptions=False)
    assert result.stdout == "m.npy\nm.vocab.txt\n"
    assert "300 words in 7 dimensions. Median cosine after alignment: b.kv 1.00." in result.stderr
    assert load_vectors("m.npy").vectors.shape == (300, 7)


def test_sources_that_do_not_fit_are_refused():
    a, b, wide = stored("a.kv", view(range(50))), stored("b.kv", view(range(47, 99))), stored("w.kv", view(size=9))
    for action, message in [
        (lambda: merge_sources([a, b], Path("m.kv")), "b.kv and a.kv have 3 words in common, .* at least 6"),
        (lambda: merge_sources([a], Path("m.kv")), "two or more"),
        (lambda: merge_sources([a, wide], Path("m.model")), "not a model"),
        (lambda: merge_sources([a, wide], Path("m.kv"), size=16), "only 15 dimensions"),
        (lambda: export_source(a, "m.kv", align_to=b), "3 words in common"),
        (lambda: export_source(wide, "m.kv", align_to=a), "a.kv has 6 dimensions"),
        (lambda: export_source(a, "m.model", align_to=wide), "--align-to"),
    ]:
        with pytest.raises(InputError, match=message):
            action()
    assert not list(Path().glob("m.*"))


def test_no_input_is_replaced_by_any_name_even_by_force():
    a, b = stored("a.kv", view()), stored("b.kv", view(seed=1))
    export_source(a, "c.npy")
    Path("link.kv").symlink_to(b)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for action in (
        lambda: merge_sources([a, b], Path("link.kv"), replace=True),
        lambda: merge_sources([a, "c.npy"], Path("c.vocab.txt"), replace=True),
        lambda: export_source(a, b, replace=True, align_to=b),
        lambda: export_source(a, a, top=3, replace=True),
    ):
        with pytest.raises(InputError, match="is an input"):
            action()
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("size", [6, 9])
def test_an_export_is_rotated_onto_an_earlier_set(size):
    earlier = view(range(100, 300), size)
    with pytest.warns(Notice, match="on 100 words, whose median cosine to it is 1.00"):
        export_source(stored("a.kv", view(range(200), seed=2)), "out.txt", top=3, align_to=stored("b.kv", earlier))
    np.testing.assert_allclose(load_vectors("out.txt").vectors, 3 * view(range(3), size).vectors, atol=1e-5)


@pytest.mark.parametrize("format", ["kv", "fasttext"])
def test_ngrams_turn_with_their_words(format):
    model = FastText([[f"word{n}" for n in range(30)]] * 9, vector_size=8, bucket=99, sample=0)
    model.save("ft")
    turn = ortho_group.rvs(8, random_state=0).astype(np.float32)
    with pytest.warns(Notice):
        export_source(
            "ft", "out", format, align_to=stored("b.kv", Embedding(model.wv.index_to_key, model.wv.vectors @ turn))
        )
    np.testing.assert_allclose(load_vectors("out")["unseen"], model.wv["unseen"] @ turn, atol=1e-4)
