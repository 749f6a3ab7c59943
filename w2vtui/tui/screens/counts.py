"""Counts: what the corpus says, beside what the model has made of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.geometry import Size

from w2vtui.analysis.contexts import observed
from w2vtui.analysis.counts import Probe, count_ratios, fit, smoothed_ratio
from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import highest
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.text import compact, signed, visible
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.scene import Scene
from w2vtui.tui.widgets.axis import Axis, fine_percent, short_number
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import Dots, Label, Layer, Plot, Polyline

TIES = {"first": "accent", "second": "second", "both": "good", "neither": "muted", "chosen": "bold warn"}
WIDEST_RATIO = 100
"""A bar is full at this ratio, or at its inverse."""


@dataclass(frozen=True)
class CountsState:
    words: tuple[str, ...] = ()
    """a, b, and any probes that the user has chosen."""


class CountsPage(Page[CountsState]):
    state = CountsState()
    BINDINGS = [
        key(Verb.FIND, "words", "two words", "Compare two words; any further words are probes"),
    ]

    def panels(self) -> ComposeResult:
        with Horizontal():
            yield self.panel(
                "ratios", self.view_ratios, "ratios", "P(x|a) / P(x|b), counted and as modelled", RATIOS_HELP
            )
            yield self.panel("fit", self.view_fit, "fit", "a dot is a pair of words", FIT_HELP, "narrow")

    def unused(self, scene: Scene) -> Iterable[str]:
        return ("fit",) if scene.embedding is None or scene.embedding.text is None else ()

    def view_ratios(self, scene: Scene, state: CountsState, size: Size) -> View:
        first, second, *chosen = _words(scene, state)
        probes = count_ratios(scene.vectors(), first, second, chosen, min(max(size.height - 3, 4), 36))
        heading = Text.assemble(("a ", "muted"), (visible(first), "bold accent"), ("   b ", "muted"), no_wrap=True)
        heading.append(visible(second), "bold second")
        roomy, wide = size.width >= 60, size.width >= 84
        columns = [Column("x"), *(Column(name, True) for name in ("P(x|a)", "P(x|b)", "ratio")), Column()]
        columns += [Column("model", True), Column(), Column("tied to")]
        if not wide:
            columns = columns[:-1] if roomy else columns[:-2]
        names = {"first": first, "second": second, "chosen": ""}
        counts, index = observed(scene.vectors()), scene.vectors().index
        pairs, scale = counts.totals[index[first]] + counts.totals[index[second]], counts.scale
        rows = [_row(probe, names.get(probe.tie, probe.tie), pairs)[: len(columns)] for probe in probes]
        estimated = not all(probe.given_first and probe.given_second for probe in probes)
        caption = "· never seen together, so ≈ is an estimate" if estimated else None
        detail = f"in {fine_percent(1 / scale)} of the corpus" if scale > 1.001 else ""
        return View(Group(heading, Text(), Grid(columns, rows, gap=2 if wide else 1)), detail, caption)

    def view_fit(self, scene: Scene, state: CountsState, size: Size) -> View:
        embedding = scene.vectors()
        cells = scene.memo("fit", lambda: fit(embedding))
        drawn = slice(None, None, math.ceil(len(cells.ideal) / (size.area // 2 + 100)))
        ends = [cells.ideal.min(), cells.ideal.max()]
        layers: list[Layer] = [
            Polyline(ends, ends, "faint", "optimum"),
        ]
        layers.append(Dots(cells.ideal[drawn], cells.fitted[drawn], "third"))
        if size.width >= 50:
            for at in np.argsort(cells.ideal)[[-1, 0, -len(cells.ideal) // 10]].tolist():
                pair = f"{embedding.words[cells.centres[at]]} {embedding.words[cells.contexts[at]]}"
                layers.append(Label(cells.ideal[at], cells.fitted[at], pair))
        plot = Plot(layers, Axis(name=cells.ideal_name), height=max(size.height - 1, 4))
        correlation = f"r = {signed(cells.correlation)}" if np.isfinite(cells.correlation) else ""
        return View(Group(Text(cells.fitted_name, "muted"), plot), correlation)

    def action_words(self) -> None:
        hint = "two words, such as ice steam, and then any probes of your own"
        self.ask_known_words("a b", self._choose, hint)

    def _choose(self, words: tuple[str, ...]) -> None:
        if len(words) < 2:
            self.dashboard.say("Type two words to compare.", "bad")
        else:
            self.change(words=words)


def _words(scene: Scene, state: CountsState) -> list[str]:
    """The user's words, or else two pinned words that the stored text has, or else its two commonest."""
    embedding = scene.vectors()
    totals = observed(embedding, "A ratio of counts").totals
    if state.words and all(word in embedding.index for word in state.words):
        return list(state.words)
    rows = [row for word in scene.pinned() if (row := row_of(embedding, word)) is not None and totals[row]]
    return [embedding.words[row] for row in (list(dict.fromkeys(rows + highest(totals, 2).tolist())) * 2)[:2]]


def _row(probe: Probe, tie: str, pairs: float) -> list[Cell]:
    given, ratio, about = (probe.given_first, probe.given_second), probe.ratio, ""
    if any(given) and not all(given):
        ratio, about = smoothed_ratio(*given, pairs), "≈"
    shares = [fine_percent(share) if share else Text("·", "muted") for share in given]
    counted = Text(about + _ratio(ratio), "bold"), _bar(ratio)
    modelled = _ratio(probe.predicted), _bar(probe.predicted)
    return [Text(visible(probe.word), TIES[probe.tie]), *shares, *counted, *modelled, Text(visible(tie), "muted")]


def _ratio(ratio: float) -> str:
    if not np.isfinite(ratio):
        return "∞" if ratio > 0 else "–"
    if 0 < ratio < 0.01:
        return f"1/{_ratio(1 / ratio)}"
    return compact(ratio) if 1000 <= ratio < 1e15 else short_number(float(f"{ratio:.2g}"))


def _bar(ratio: float) -> Bar:
    """A ratio as a bar on a log scale. It points left for a word tied to a, whose column is on that side."""
    share = np.log(np.clip(ratio, 1e-300, 1e300)) / np.log(WIDEST_RATIO)
    return Bar(-float(share), "accent" if ratio > 1 else "second", signed=True)


RATIOS_HELP = """P(x|a) is the share of a's contexts that are x, counted as the model meets them: subsampled, and \
weighted by distance. The ratio is large for a word tied to a, small for one tied to b, and near 1 for one tied to \
both (green) or to neither (grey). Where x never meets one of the two, ≈ marks the ratio after one more meeting is \
shared between them. The probes are those whose ratio is both lopsided and well attested. model is the same ratio \
from the vectors."""
FIT_HELP = """At its optimum, negative sampling makes u·v equal to PMI − log K, and GloVe makes u·v plus the biases \
equal to the log count. For a softmax, the PMI that it implies goes against the real one. As training goes on the dots \
gather on the line, as far as the dimensions allow; r is their correlation."""
