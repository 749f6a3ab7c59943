"""The lesson's models, against numbers worked by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.errors import InputError
from w2vtui.tracing.tiny import OneSentence, TwoTopics, typed_vectors
from w2vtui.tracing.tracer import Tracer


@pytest.mark.parametrize(
    "typed",
    ["1 0; 2 0; 0 1; -1 0", "1,0;2,0;0,1;−1,0;", "u_o = [1,0]; v_a = [2,0], v_b = [0,1], v_c = [-1,0]"],
)
def test_vectors_are_read_as_people_write_them(typed):
    u, v = typed_vectors(typed)
    assert (u.tolist(), v.tolist()) == ([1, 0], [[2, 0], [0, 1], [-1, 0]])


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("1 0 2 0", "with a ;"),
        ("1 0; 2; 0 1", "These have 1 and 2"),
        (";;;", "with a ;"),
        ("[] [] []", "These have 0"),
        ("1 0; 2 o; 0 1", "'o' is not a number"),
        ("1; nan; 0", "not nan"),
        ("1; 1e9; 0", "from -100 to 100"),
        ("scores 1", "2 to 12"),
        ("scores" + " 1" * 13, "2 to 12"),
    ],
)
def test_bad_numbers_are_named_and_change_nothing(typed, cause):
    lesson = OneSentence()
    before = lesson.full.tracer.trace
    with pytest.raises(InputError, match=cause):
        lesson.set_numbers(typed)
    assert lesson.full.tracer.trace is before


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=12), st.integers(1, 5), st.integers(-12, 12))
def test_the_first_typed_score_is_the_observed_words_on_any_pair(scores, window, moves):
    lesson = OneSentence()
    lesson.set_window(window)
    for _ in range(abs(moves)):
        lesson.move(moves)
    lesson.set_numbers(f"scores {scores}")
    softmax, sampling = lesson.full.tracer.trace, lesson.sampling.tracer.trace
    assert softmax.loss == pytest.approx(math.log(sum(map(math.exp, scores))) - scores[0])
    assert (sampling.words, sampling.target, sampling.scores[0, 0]) == (softmax.words, softmax.target, scores[0])


def test_zero_context_vectors_give_the_known_losses_on_every_pair():
    lesson, kept = OneSentence(), set()
    lesson.set_numbers("zero")
    for _ in range(10):
        trace = lesson.sampling.tracer.trace
        kept.add(noise := sum(word != trace.target for word in trace.negatives))
        assert trace.loss == pytest.approx((1 + noise) * math.log(2))
        assert lesson.full.tracer.trace.loss == pytest.approx(math.log(5))
        lesson.move(1)
    assert len(kept) > 1


def test_undo_brings_both_models_back_to_the_steps_pair():
    lesson = OneSentence()
    lesson.full.do(Tracer.apply)
    lesson.move(1)
    lesson.undo()
    assert lesson.full.tracer.trace.target == lesson.sampling.tracer.trace.target == "the"


def test_two_topics_separate_and_too_high_a_rate_stays_higher():
    lesson = TwoTopics()
    copy, words = lesson.too_high, lesson.too_high.tracer.embedding.words
    assert [len(words), *map(len, lesson.topics.values())] == [19, 9, 9]
    copy.do(lambda tracer: tracer.run(2000, points=8))
    high, steady = (np.array(tracer.curve)[:, 2] for tracer in (copy.tracer, copy.twin))
    assert high[0] == steady[0] == pytest.approx(math.log(19), abs=0.02)
    assert 2 < steady[-3:].mean() < 2.4 < high[-3:].mean() - 0.1
    nouns = ["bread", "cheese", "rice", "soup", "laptop", "printer", "router", "server"]
    u = copy.twin.now.weights.rows("centre", np.array([words.index(noun) for noun in nouns]))
    apart = np.linalg.norm(u[:, None] - u, axis=2)
    assert max(apart[:4, :4].max(), apart[4:, 4:].max()) < apart[:4, 4:].min()
