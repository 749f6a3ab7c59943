import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.color import Color, ColorSystem

from w2vtui.grid import Bar, Column, Grid
from w2vtui.tui.palette import COLOURS
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.lines import paint
from w2vtui.tui.widgets.plot import Arrow, AxisMark, Dots, Histogram, Label, Level, Plot, Polyline

SPOTS = st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=1, max_size=40)


def drawn(body, width=40, height=12):
    return [strip.text for strip in paint(body, width, height, "dark")]


@given(st.lists(st.tuples(st.floats(), st.floats()), min_size=1, max_size=8), st.booleans(), st.integers(1, 60))
def test_a_plot_of_any_numbers_fills_its_room_exactly(points, log, width):
    x, y = np.array(points).T
    layers = [kind(x, y) for kind in (Polyline, Dots, Histogram, Arrow)] + [Level(y[0], "floor"), AxisMark(x[0])]
    lines = drawn(Plot([*layers, Label(x[0], y[0], "漢字")], Axis(log=log), Axis(log=log), crosshair=0.5), width)
    assert [cell_len(line) for line in lines] == [width] * 12


@given(SPOTS)
def test_labels_never_collide_and_the_first_is_always_there(spots):
    words = [f"w{number}漢z" for number in range(len(spots))]
    text = "\n".join(drawn(Plot([Label(*spot, word) for spot, word in zip(spots, words, strict=True)], axes=False)))
    shown = [piece for piece in (piece.strip("•") for piece in text.split()) if piece]
    assert set(shown) <= set(words) and len(shown) == len(set(shown))
    assert words[0] in shown


@given(st.floats(-9000, 9000), st.floats(1e-5, 100), st.integers(8, 40))
def test_ticks_are_evenly_spaced_and_tell_apart(low, span, height):
    lines = drawn(Plot([Polyline([0, 1], [low, low + span])]), height=height)
    ticks = {row: line.partition("┤")[0] for row, line in enumerate(lines) if "┤" in line}
    assert len(set(np.diff(list(ticks)))) == 1
    assert len(set(ticks.values())) == len(ticks)


def test_one_spike_among_many_points_is_drawn():
    y = np.zeros(50_000)
    y[31_234] = 1
    assert all(line.strip() for line in drawn(Plot([Polyline(np.arange(len(y)), y)], axes=False)))


@given(st.integers(14, 90))
def test_a_table_shortens_words_but_never_numbers(width):
    rows = [("東京特許許可局" * 3, "-.81", Bar(0.5)), ("oak", "1.00", Bar(float("nan")))]
    lines = drawn(Grid([Column(), Column(right=True), Column()], rows, gap=1), width)
    assert len({cell_len(re.split(r"-\.81|1\.00", line)[0]) for line in lines}) == 1
    assert "-.81" in lines[0] and "━" in lines[0]


def test_control_characters_never_reach_the_terminal():
    assert drawn("\x1b[2J[/url] :smile: \x9b")[0].strip() == r"\x1b[2J[/url] :smile: \x9b"


@pytest.mark.parametrize("theme", COLOURS)
def test_colours_stay_apart_on_a_poor_terminal(theme):
    system = ColorSystem.STANDARD if theme.endswith("-16") else ColorSystem.EIGHT_BIT
    numbers = {role: Color.parse(colour).downgrade(system).number for role, colour in COLOURS[theme].items()}
    ground, raised = numbers.pop("ground"), numbers.pop("raised")
    assert not {ground, raised} & set(numbers.values())
    assert len(set(numbers.values())) == len(numbers)


def test_a_bar_past_its_scale_ends_in_an_arrow():
    bars = [Bar(1), Bar(3), Bar(-3, signed=True), Bar(-3)]
    assert [bar.text(5).plain for bar in bars] == ["━━━━━", "━━━━▸", "◂━│  ", "     "]


@given(st.permutations("◆○‖▸■"), st.sampled_from([0, 0.5, 1]))
def test_marks_in_one_place_are_all_drawn(glyphs, at):
    axis = drawn(Plot([Polyline([0, 1], [0, 1]), *(AxisMark(at, glyph) for glyph in glyphs * 3)]))[-2]
    assert [axis.count(glyph) for glyph in glyphs] == [1] * 5


def test_curves_differ_without_colour():
    *plot, legend = drawn(Plot([Polyline([0, 1], [0, 1], name="up"), Polyline([0, 1], [1, 0.6], "warn", "down")]))
    assert legend.split() == ["●", "up", "□", "down"]
    assert ["".join(plot).count(marker) for marker in "●□"] == [2, 2]


def test_a_far_level_is_named_and_does_not_flatten_the_curve():
    lines = drawn(Plot([Polyline([0, 1], [5.1, 5.0]), Level(1, "floor 1")]))
    assert "↓ floor 1" in lines[-3]
    assert sum(bool(re.search("[\u2801-\u28ff]", line)) for line in lines) >= 7


@given(st.lists(st.integers(100, 999), min_size=2, max_size=30), st.data())
def test_the_crosshair_reads_a_real_point(values, data):
    at = data.draw(st.integers(0, len(values) - 1))
    plot = Plot([Polyline(range(len(values)), values)], Axis(name="epoch"), crosshair=at / (len(values) - 1))
    lines = drawn(plot)
    assert f" epoch {at} " in lines[0] and f" ● {values[at]} " in lines[1]
