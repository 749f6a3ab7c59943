from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from w2vtui.shortening import told_apart

VALUES = st.lists(st.sampled_from(["1", "10", "0.001", "0.01", "1e-05", "cbow"]), min_size=1, max_size=3, unique=True)


def test_what_differs_is_kept_with_its_label():
    names = tuple(f"min_count-5_sample-{sample}_window-{window}_seed-1" for sample in (0.01, 0.1) for window in (2, 10))
    assert told_apart(names, 60) == {name: name for name in names}
    assert told_apart(names, 24)[names[1]] == "…sample-0.01_window-10…"
    assert list(told_apart(names, 10).values()) == ["…0.01…2…", "…0.01…10…", "…0.1…2…", "…0.1…10…"]


def test_a_cut_never_joins_two_settings_into_one_label():
    names = ("news", *(f"min_count-5_sample-{sample}_window-{window}" for sample in (0.01, 0.1) for window in (2, 10)))
    assert told_apart(names, 19)[names[1]] == "min…sam…0.01_win…2"


def test_one_name_keeps_its_ends_and_long_words_keep_the_letter_that_differs():
    assert list(told_apart(("wikipedia-sgns-0104-162944",), 15).values()) == ["wikiped…-162944"]
    assert list(told_apart(("a" * 30 + "x" + "b" * 30, "a" * 30 + "y" + "b" * 30), 6).values()) == ["aaa…x…", "aaa…y…"]


@given(VALUES, VALUES, VALUES, st.integers(20, 50))
def test_the_trials_of_a_grid_stay_distinct(first, second, third, width):
    names = tuple(f"alpha-{a}_min_count-{b}_sample-{c}_seed-1" for a, b, c in product(first, second, third))
    assert len(set(told_apart(names, width).values())) == len(names)


@given(st.lists(st.text("ab1.-_ 語\x1b\n[", max_size=40), max_size=6), st.integers(1, 30))
def test_any_names_fit_and_are_printable(names, width):
    short = told_apart(tuple(names), width)
    assert short.keys() == set(names)
    assert all(cell_len(text) <= width and text.isprintable() for text in short.values())
