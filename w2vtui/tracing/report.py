"""A trace as Rich renderables. Python and the command line print them together; the dashboard gives each a panel.

Styles have the names of the dashboard's palette, and `Report` maps those to the terminal's own colours.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.rule import Rule
from rich.text import Text
from rich.theme import Theme

from w2vtui.analysis.sampling import glove_weight
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.specs.settings import Settings
from w2vtui.text import visible
from w2vtui.tracing.examples import is_cbow
from w2vtui.tracing.trace import SHOWN, Line, Trace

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


def figure(value: float, places: int = 2) -> str:
    """A number in few characters, with a true minus sign."""
    size = abs(value)
    text = (
        f"{value:.{places}f}"
        if size < 1000 or not np.isfinite(size)
        else f"{value:.0e}".replace("e+0", "e").replace("e+", "e")
    )
    return (text.removeprefix("-") if size < 0.5 * 10**-places else text).replace("-", "−")


def sentence(trace: Trace) -> "Sentence":
    """The window in its sentence, or the typed words and the way in which they predict each other."""
    styles = {"middle": "bold second", "window": "bold accent", "outside": "muted", "dropped": "faint"}
    tokens = trace.example.sentence
    if not tokens:
        inputs, verb = " ".join(map(visible, trace.words)), " predicts " if len(trace.words) == 1 else " predict "
        return Sentence(
            [Text.assemble((inputs, "bold accent"), (verb, "muted"), (visible(trace.target), "bold second"))], 0
        )
    if trace.settings.model in ("glove", "softmax"):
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
                ("… " * (low > 0), "faint"),
                Text(" ").join(self.words[low:high]),
                (" …" * (high < len(self.words)), "faint"),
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


def formula(trace: Trace) -> RenderableType:
    """The loss in symbols, and under it the same with this example's numbers."""
    settings = trace.settings
    if settings.model != "glove":
        return recorded_formula(settings, trace.lines(1), trace.loss, len(trace.u))
    count, dot = trace.example.count, float(trace.u[0] @ trace.v[0])
    weight, biases = float(glove_weight(count, settings.x_max, settings.power)), float(trace.scores[0, 0]) - dot
    fitted = f"{figure(dot)} {'−' if biases < 0 else '+'} {figure(abs(biases))}"
    return _written_out(_symbols(settings), _glove_terms(weight, fitted, count), trace.loss)


def recorded_formula(
    settings: Settings, lines: Sequence[Line], loss: float, inputs: int = 1, weight: float = 1
) -> RenderableType:
    """The same from the terms alone, which is all that a kernel records."""
    if settings.model == "glove":
        count = float(np.exp(lines[0].target))
        terms = _glove_terms(float(glove_weight(count, settings.x_max, settings.power)), figure(lines[0].score), count)
    elif settings.model == "softmax":
        log_sum, factor = loss / weight + lines[0].score, "−" if weight == 1 else f"−{weight:.3g} × "
        total = f"{np.exp(log_sum):.5g}" if abs(log_sum) < 9 else f"exp({figure(log_sum)})"
        terms = [Text.assemble(f"{factor}log(", (f"exp({figure(lines[0].score)})", "good"), f" / {total}) ")]
        terms.append(Text(f"= {factor}log {lines[0].prediction:.4g} "))
    else:
        terms = [
            Text(f"−log σ({figure(line.score if line.target else -line.score)}) ", "good" if line.target else "bad")
            for line in lines
        ]
    return _written_out(_symbols(settings, inputs), terms, loss)


def _glove_terms(weight: float, fitted: str, count: float) -> list[Text]:
    return [Text.assemble(f"½ × {weight:.3g} × (", (fitted, "accent"), " − ", (f"log {count:.4g}", "good"), ")² ")]


def _written_out(symbols: str, terms: Sequence[Text], loss: float) -> RenderableType:
    first = Text.assemble("loss = ", (symbols, "muted"), no_wrap=True, overflow="ellipsis")
    return Group(first, Sum(terms, Text.assemble("= ", (figure(loss, 4), "bold"))))


def _symbols(settings: Settings, inputs: int = 1) -> str:
    if settings.model == "glove":
        return "½ f(X) (u·v + biases − log X)²"
    if settings.model == "softmax":
        c, k = (" + b_c", " + b_k") if settings.method == "counts" else ("", "")
        return f"−log P(c|o) = −log(exp(u·v_c{c}) / Σ exp(u·v_k{k}))"
    u = "h" if is_cbow(settings) else "u"
    parts = [f"−Σ log σ(±{u}·v_node)"] * bool(settings.hs)
    parts += [f"−log σ({u}·v_c) −Σ log σ(−{u}·v_n)"] * bool(settings.negative)
    if is_cbow(settings):
        return f"{' '.join(parts)},  h = the window's {'sum' if settings.cbow_mean == 0 else 'mean'}"
    return " ".join(parts) + f",  for each of {inputs} window words" * (inputs > 1)


def terms(trace: Trace, forces: bool = True, limit: int = SHOWN) -> Grid:
    """Each output's score and loss. With `forces`, who is pulled and who is pushed, and how hard."""
    lines, model = trace.lines(limit), trace.settings.model
    if model == "softmax" and len(trace.v) > len(lines):
        rest = max(0.0, 1 - sum(line.prediction for line in lines))
        lines.append(Line(lines[0].input, f"{len(trace.v) - len(lines):,} more", "rest", np.nan, rest, 0, 0, -rest))
    return term_table(lines, model, forces, len(trace.columns(limit)) if len(trace.u) > 1 else 0)


def term_table(lines: Sequence[Line], model: str, forces: bool = True, per_input: int = 0) -> Grid:
    """`per_input` is the number of lines that each input has, if there are several inputs."""
    strongest = max([1.0, *(abs(line.pull) for line in lines)])
    rows: list[list[Cell]] = []
    for number, line in enumerate(lines):
        style = "good" if line.pull > 0 else "bad"
        wanted = line.role in ("observed", "left")
        if per_input and number % per_input == 0:
            rows.append([Text(f"u {visible(line.input)}", "bold accent"), *[""] * 5])
        row: list[Cell] = [
            Text(
                visible(line.output),
                "bold second" if line.role == "observed" else "muted" if line.role == "rest" else "",
            ),
            "" if line.role == "rest" else figure(line.score),
            figure(line.target) if model == "glove" else figure(line.prediction, 3),
            figure(line.loss) if line.loss or wanted else "",
        ]
        if forces:
            verb = "pull" if line.pull > 0 else "push" if line.pull < 0 else "none"
            row += [Text(f"{verb} {figure(abs(line.pull))}", style), Bar(line.pull / strongest, style, signed=True)]
        elif model != "glove":
            row += [
                Text(line.role * (line.role not in ("other", "rest")), "good" if wanted else "muted"),
                Bar(line.prediction, "accent"),
            ]
        else:
            row += ["", ""]
        rows.append(row)
    columns = [
        Column("v of"),
        Column("score", right=True),
        Column({"softmax": "P", "glove": "log X"}.get(model, "σ"), right=True),
        Column("loss", right=True),
        Column("force" * forces, right=forces, optional=not forces),
        Column(optional=True),
    ]
    return Grid(columns, rows, gap=1)


def gradients(trace: Trace, limit: int = SHOWN) -> Grid:
    """The gradient vectors and their norms, after the two vectors whose difference the first one is."""
    vectors = trace.vectors(limit)
    norms = [float(np.linalg.norm(vector)) for _, _, vector in vectors]
    places = (
        2
        if max(norms) >= 0.1 * np.sqrt(trace.u.shape[1])
        else 3
        if max(norms) >= 0.01 * np.sqrt(trace.u.shape[1])
        else 4
    )
    styles = {"expected": "warn", "observed": "good", "∇v": "second"}
    rows: list[list[Cell]] = []
    for (kind, word, vector), norm in zip(vectors, norms, strict=True):
        numbers = " ".join(figure(value, places).rjust(places + 3) for value in vector[:MOST_NUMBERS].tolist())
        name = Text.assemble(
            (kind, styles.get(kind, "accent")), f" {visible(word)}" * (kind != "expected" and bool(word))
        )
        name.truncate(20, overflow="ellipsis")
        rows.append([name, figure(norm, max(places, 3)), Text(numbers + " …" * (len(vector) > MOST_NUMBERS), "muted")])
    return Grid([Column(), Column("norm", right=True), Column("vector")], rows)


def gradient_formula(trace: Trace) -> str:
    if trace.settings.model == "glove":
        with np.errstate(all="ignore"):
            expected = np.exp(trace.scores[0, 0])
        return f"∇u = {figure(trace.errors[0, 0], 3)} v: X expected {expected:.3g}, observed {trace.example.count:.3g}"
    return f"∇{'h' if is_cbow(trace.settings) else 'u'} = expected − observed"


def change(before: float, after: float, places: int = 4) -> Text:
    style, arrow = ("good", "▼") if after < before else ("muted", "=") if after == before else ("bad", "▲")
    return Text.assemble(
        figure(before, places), (" → ", "muted"), (f"{figure(after, places)} {arrow}", f"bold {style}")
    )


@dataclass(frozen=True)
class Report:
    trace: Trace

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        trace = self.trace

        def heading(text: str) -> Rule:
            return Rule(Text(text, "bold"), align="left", style="faint")

        parts = Group(
            *(heading(trace.settings.title), sentence(trace), formula(trace), Text()),
            *(terms(trace), Text(), heading(gradient_formula(trace)), gradients(trace), Text()),
            heading(f"after one step at rate {trace.rate:g}"),
            Text.assemble("loss ", change(trace.loss, trace.loss_after)),
            *(Text(note, "muted") for note in trace.notes),
        )
        with console.use_theme(STYLES):
            segments = list(console.render(parts, options))
        yield from segments
