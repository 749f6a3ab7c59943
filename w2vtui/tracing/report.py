"""A trace as Rich renderables. Python and the command line print them together; the dashboard gives each a panel.

Styles have the names of the dashboard's palette, and `Report` maps those to the terminal's own colours.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.rule import Rule
from rich.text import Text
from rich.theme import Theme

from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.objectives.base import Objective, TermLine
from w2vtui.text import signed, visible
from w2vtui.tracing.step import SHOWN, Step

ANSI = {
    "accent": "cyan",
    "second": "magenta",
    "good": "green",
    "bad": "red",
    "warn": "yellow",
    "muted": "dim",
    "faint": "dim",
}
STYLES = Theme({f"{weight}{role}": f"{weight}{colour}" for role, colour in ANSI.items() for weight in ("", "bold ")})
MOST_NUMBERS = 24


def prediction(inputs: Sequence[str], targets: Sequence[str]) -> Text:
    """Who predicts whom."""
    return Text.assemble(
        (" ".join(map(visible, inputs)), "bold accent"),
        (" predicts " if len(inputs) == 1 else " predict ", "muted"),
        Text(", ", "muted").join(Text(visible(word), "bold second") for word in targets),
    )


def sentence(trace: Step) -> "Sentence":
    """The window in its sentence, or the typed words and the way in which they predict each other."""
    styles = {"middle": "bold accent", "window": "bold second", "outside": "muted", "dropped": "faint"}
    tokens = trace.example.sentence
    if not tokens:
        return Sentence([prediction(trace.words, trace.target_words)], 0)
    if trace.objective.pools_window:
        styles |= {"middle": styles["window"], "window": styles["middle"]}
    marks = {"middle": "[{}]", "dropped": "({})"}
    words = [Text(marks.get(role, "{}").format(visible(word)), styles[role]) for word, role in tokens]
    return Sentence(words, [token.role for token in tokens].index("middle"))


@dataclass(frozen=True)
class Sentence:
    """One line: as many words as fit on each side of the middle one."""

    words: Sequence[Text]
    middle: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        line = self.words[self.middle]
        for reach in range(1, len(self.words)):
            low, high = max(self.middle - reach, 0), self.middle + reach + 1
            wider = Text.assemble(
                ("… " if low > 0 else "", "faint"),
                Text(" ").join(self.words[low:high]),
                (" …" if high < len(self.words) else "", "faint"),
            )
            if wider.cell_len > options.max_width:
                break
            line = wider
        yield Text.assemble(line, no_wrap=True, overflow="ellipsis")


@dataclass(frozen=True)
class Sum:
    """One line: terms, of which those that do not fit give way to a count, and then what they come to."""

    terms: Sequence[Text]
    result: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for shown in range(min(len(self.terms), 20), -1, -1):
            rest = f"… {len(self.terms) - shown} more " if shown < len(self.terms) else ""
            line = Text.assemble(
                "     = ", *self.terms[:shown], (rest, "muted"), self.result, no_wrap=True, overflow="ellipsis"
            )
            if line.cell_len <= options.max_width:
                break
        yield line


def formula(trace: Step) -> RenderableType:
    """The loss in symbols, and under it the same with this example's numbers."""
    dot = float(trace.u[0] @ trace.v[0]) if len(trace.v) else None
    return loss_formula(trace.objective, trace.lines(1), trace.loss, pairs=len(trace.example.pairs), dot=dot)


def loss_formula(
    objective: Objective[Any],
    lines: Sequence[TermLine],
    loss: float,
    *,
    pairs: int = 1,
    weight: float = 1,
    dot: float | None = None,
) -> RenderableType:
    """The same from the terms alone, which is all that a kernel records."""
    symbols = Text.assemble("loss = ", (objective.symbols(pairs), "muted"), no_wrap=True, overflow="ellipsis")
    terms = [Text.assemble(*pieces) for pieces in objective.written_out(lines, loss, weight, dot)]
    return Group(symbols, Sum(terms, Text.assemble("= ", (signed(loss, 4), "bold"))))


def terms(trace: Step, forces: bool = True, limit: int = SHOWN) -> Grid:
    """Each output's score and loss. With `forces`, who is pulled and who is pushed, and how hard."""
    lines = trace.lines(limit)
    if trace.objective.scores_all_words and len(trace.v) > len(lines):
        rest = max(0.0, 1 - sum(line.prediction for line in lines))
        lines.append(TermLine(lines[0].input, f"{len(trace.v) - len(lines):,} more", "rest", np.nan, rest, 0, 0, -rest))
    headings, line = {}, 0
    for pair, target in zip(trace.example.pairs, trace.target_words, strict=True) if trace.example.further else ():
        headings[line] = prediction(trace.words, [target])
        line += len(trace.objective.terms(trace.embedding, pair))
    return term_table(lines, trace.objective, forces, headings)


def term_table(
    lines: Sequence[TermLine],
    objective: Objective[Any],
    forces: bool = True,
    headings: Mapping[int, Text] | None = None,
) -> Grid:
    """`headings` go above the lines that have their numbers."""
    strongest = max([1.0, *(abs(line.pull) for line in lines)])
    rows: list[list[Cell] | Text] = []
    for number, line in enumerate(lines):
        style = "good" if line.pull > 0 else "bad"
        wanted = line.role in ("observed", "left")
        if headings and number in headings:
            rows.append(headings[number])
        row: list[Cell] = [
            Text(
                visible(line.output),
                "bold second" if line.role == "observed" else "muted" if line.role == "rest" else "",
            ),
            "" if line.role == "rest" else signed(line.score),
            signed(line.target) if objective.needs_counts else signed(line.prediction, 3),
            signed(line.loss) if line.loss or wanted else "",
        ]
        if forces:
            verb = "pull" if line.pull > 0 else "push" if line.pull < 0 else "none"
            row += [Text(f"{verb} {signed(abs(line.pull))}", style), Bar(line.pull / strongest, style, signed=True)]
        elif not objective.needs_counts:
            row += [
                Text("" if line.role in ("other", "rest") else line.role, "good" if wanted else "muted"),
                Bar(line.prediction, "accent"),
            ]
        else:
            row += ["", ""]
        rows.append(row)
    columns = [
        Column("candidate"),
        Column("score", right=True),
        Column(objective.prediction_name, right=True),
        Column("loss", right=True),
        Column("force" if forces else "", right=forces, optional=not forces),
        Column(optional=True),
    ]
    return Grid(columns, rows, gap=1)


def gradients(trace: Step, limit: int = SHOWN) -> Grid:
    """The gradient vectors and their norms, after the two vectors whose difference the first one is."""
    vectors = trace.vectors(limit)
    norms = [float(np.linalg.norm(vector)) for _, _, vector in vectors]
    typical = max(norms) / np.sqrt(trace.u.shape[1])
    places = 2 if typical >= 0.1 else 3 if typical >= 0.01 else 4
    styles = {"expected": "warn", "observed": "good", "∇v": "second"}
    rows: list[list[Cell]] = []
    for (kind, word, vector), norm in zip(vectors, norms, strict=True):
        numbers = " ".join(signed(value, places).rjust(places + 3) for value in vector[:MOST_NUMBERS].tolist())
        name = Text.assemble(
            (kind, styles.get(kind, "accent")), f" {visible(word)}" if word and kind != "expected" else ""
        )
        name.truncate(20, overflow="ellipsis")
        rows.append(
            [
                name,
                signed(norm, max(places, 3)),
                Text(f"{numbers} …" if len(vector) > MOST_NUMBERS else numbers, "muted"),
            ]
        )
    return Grid([Column(), Column("length", right=True), Column("vector")], rows)


def change(before: float, after: float, places: int = 4) -> Text:
    style, arrow = ("good", "▼") if after < before else ("muted", "=") if after == before else ("bad", "▲")
    return Text.assemble(
        signed(before, places), (" → ", "muted"), (f"{signed(after, places)} {arrow}", f"bold {style}")
    )


@dataclass(frozen=True)
class Report:
    trace: Step

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        trace = self.trace

        def heading(text: str) -> Rule:
            return Rule(Text(text, "bold"), align="left", style="faint")

        parts = Group(
            *(heading(trace.objective.title), sentence(trace), formula(trace), Text()),
            *(terms(trace), Text(), heading(trace.objective.gradient_formula(trace)), gradients(trace), Text()),
            heading(f"after one step at rate {trace.rate:g}"),
            Text.assemble("loss ", change(trace.loss, trace.loss_after)),
            *(Text(note, "muted") for note in trace.notes),
        )
        with console.use_theme(STYLES):
            segments = list(console.render(parts, options))
        yield from segments
