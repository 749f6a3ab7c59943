"""What a sweep ranks by."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui import Corpus, Word2Vec
from w2vtui.analysis.scoring.judgements import Judgements, standard
from w2vtui.models.suggestion import vocabulary_of
from w2vtui.sweeps.folder import read_plan
from w2vtui.sweeps.measures import halves
from w2vtui.sweeps.thesaurus import thesaurus

SENTENCES = st.lists(st.lists(st.integers(0, 12), max_size=8), min_size=1, max_size=40)


def topical(topics=12, words=10):
    """Each sentence keeps to one topic, which its words' first letter names."""
    random = np.random.default_rng(0)
    letters = [chr(ord("a") + topic) for topic in random.integers(topics, size=3000)]
    return [[f"{letter}{word}" for word in random.integers(words, size=8)] for letter in letters]


def test_the_thesaurus_puts_words_of_a_topic_together():
    corpus = Corpus.from_sentences(topical())
    pairs = thesaurus(corpus, vocabulary_of(corpus.counts, 5, None))
    together, ranks = np.array([a[0] == b[0] for a, b in pairs.items]), -np.array(pairs.similarities)
    assert together[ranks == 1].mean() > 0.95 and not together[ranks > 9].any()


@given(SENTENCES)
def test_the_thesaurus_of_any_corpus_has_distinct_pairs_of_its_vocabulary(sentences):
    corpus = Corpus.from_sentences([*sentences, [0, 0]])
    pairs = thesaurus(corpus, vocabulary := vocabulary_of(corpus.counts, 2, None)).items
    assert {word for pair in pairs for word in pair} <= {str(corpus.tokens[token]) for token in vocabulary}
    assert len({frozenset(pair) for pair in pairs if pair[0] != pair[1]}) == len(pairs)


@given(SENTENCES, st.integers(1, 4), st.none() | st.integers(1, 14))
def test_the_vocabulary_is_the_models_own(sentences, min_count, most):
    corpus, model = Corpus.from_sentences(sentences), Word2Vec(vector_size=2, min_count=min_count, max_final_vocab=most)
    model.scan_vocab(corpus)
    report = model.prepare_vocab(dry_run=True)
    assert corpus.counts[vocabulary_of(corpus.counts, min_count, most)].sum() == report["retain_total"]


@given(st.lists(st.tuples(*[st.text("abAB\ud800", max_size=2)] * 2)))
def test_the_halves_share_no_pair_in_any_order_or_case_and_lose_none(items):
    seen, unseen = halves(Judgements("set", "pairs", items, list(range(len(items))), []))
    assert not {frozenset(map(str.lower, pair)) for pair in seen.items} & {
        frozenset(map(str.lower, pair)) for pair in unseen.items
    }
    assert sorted(seen.similarities + unseen.similarities) == list(range(len(items)))
    assert all([items[at] for at in half.similarities] == half.items for half in (seen, unseen))


def test_the_halves_are_about_equal():
    assert len(halves(standard("simlex999"))[0].items) == pytest.approx(500, abs=50)


def test_a_sweep_without_labels_ranks_any_model_by_the_thesaurus(command):
    Path("c.txt").write_text("\n".join(map(" ".join, topical())))
    flags = "--set model=sgns,cbow --set alpha=0.05,1e-9 --vector-size 8 --workers 1 --parallel 1 --run s --json"
    result = command(f"sweep c.txt {flags}")
    board = json.loads(result.stdout)
    assert "0 of the pairs of wordsim353" in result.stderr
    assert [row["settings"]["alpha"] for row in board["leaderboard"]] == [0.05, 0.05, 1e-9, 1e-9]
    assert board["score"] == "thesaurus" and board["leaderboard"][1]["scores"]["thesaurus"]["mean"] > 0.5


@pytest.mark.parametrize(
    ("pairs", "flags", "score"),
    [(353, "--budget 1m", "wordsim353"), (99, "", "wordsim353"), (99, "--budget 1m", "thesaurus")],
)
def test_wordsim_is_the_default_where_enough_of_it_is_covered(command, monkeypatch, pairs, flags, score):
    monkeypatch.setattr("w2vtui.cli.leaderboard.start_and_follow", lambda *_, **__: None)
    Path("c.txt").write_text("\n".join(map(" ".join, standard("wordsim353").items[:pairs])))
    command(f"sweep c.txt --min-count 1 --run s {flags}")
    assert read_plan(Path("s")).set_names[0] == read_plan(Path("s")).score == score


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("oak elm ash\n", "--score simlex999", "too little of simlex999"),
        ("oak elm ash\n", "--pairs pairs.txt", "Try --score thesaurus"),
        ("oak\nelm\nash\n", "", "too little of thesaurus"),
        ("oak elm ash\n", "--min-count 99", "Lower --min-count"),
    ],
)
def test_a_sweep_that_can_rank_nothing_says_so_before_it_trains(sweep, command, text, flags, message):
    Path("c.txt").write_text(text * 9)
    assert message in command(f"sweep c.txt --run s {flags}", 1).stderr
    assert not list(Path("s").glob("*seed*"))
