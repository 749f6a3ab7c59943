"""The lesson's tables and sums, written out in full. Every number is read from a trace."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from rich.text import Text
from textual.geometry import Size

from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.objectives.base import Example
from w2vtui.text import plural, signed, visible
from w2vtui.tracing import report
from w2vtui.tracing.private_copy import PrivateCopy
from w2vtui.tracing.trace import Trace
from w2vtui.tracing.tracer import Tracer
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import Label, Layer, Plot, Polyline

PLACES = 4


def figure(value: float) -> str:
    """To four places, in full up to ten million."""
    return f"{value:.{PLACES}f}".replace("-", "−") if 1 <= abs(value) < 1e7 else signed(value, PLACES)


def short(value: float) -> str:
    """The same without the zeros at its end."""
    text = figure(value)
    return text.rstrip("0").rstrip(".") if "." in text else text


def vector(values: Iterable[float]) -> str:
    return f"[{', '.join(map(short, values))}]"


def _lined_up(table: np.ndarray) -> list[str]:
    """Each row's numbers in columns, all with the fewest places that show them."""
    places = next((n for n in range(1, PLACES) if np.allclose(table, table.round(n), 0, 0.5 * 10**-PLACES)), PLACES)
    cells = [[signed(value, places) for value in row] for row in table.tolist()]
    width = max(places + 3, *(len(cell) for row in cells for cell in row))
    return [" ".join(cell.rjust(width) for cell in row) for row in cells]


def _figures(values: Iterable[float]) -> list[str]:
    return list(map(figure, values))


def _products(u: np.ndarray, v: np.ndarray) -> str:
    def factor(value: float) -> str:
        return f"({short(value)})" if value < 0 else short(value)

    return " + ".join(f"{factor(a)}×{factor(b)}" for a, b in zip(u, v, strict=True))


def _table(trace: Trace, columns: dict[Column, Sequence[Cell]], sums: Sequence[str] = ()) -> Grid:
    """A line for each word that is scored."""
    names = [Text(visible(trace.output(j)[0]), "bold second" if label else "") for j, label in enumerate(trace.targets)]
    rows: list[Sequence[Cell]] = list(zip(names, *columns.values(), strict=True))
    if sums:
        rows.append([Text(cell, "bold") for cell in ("sum", *sums)])
    return Grid([Column("word"), *columns], rows)


def title(trace: Trace) -> str:
    return report.prediction(trace.words, trace.target_words).plain


def _sum(name: str, working: str, result: str) -> Text:
    return Text.assemble((f"{name} = ", "muted"), working, (" = ", "muted"), (result, "bold"))


# The tables.


def pairs(tracer: Tracer, size: Size) -> View:
    """A line for each centre word, with its pairs, and where there is room its window in the sentence."""
    words, (_, number, chosen) = tracer.embedding.words, tracer.now.place
    windows = [tracer.examples.window(at) for at in range(tracer.examples.windows)]
    here, rows = number % len(windows), []
    for at, window in enumerate(windows):
        styles = {n: "second" for one in window for n, token in enumerate(one.sentence) if token.role == "window"}
        styles[at] = "bold accent"
        shown = (
            Text(f"[{visible(word)}]" if n == at else visible(word), styles.get(n, "faint"))
            for n, (word, _) in enumerate(window[0].sentence)
        )
        contexts = (
            Text(f"‹{word}›", "bold second") if (at, n) == (here, chosen) else Text(word)
            for n, word in enumerate(visible(words[one.target]) for one in window)
        )
        centre = Text(visible(words[window[0].inputs[0]]), "bold accent" if at == here else "")
        rows.append([centre, Text(", ", "muted").join(contexts), Text(" ").join(shown)])
    room = max(size.height - 1, 1)
    start = max(min(here - room // 2, len(rows) - room), 0)
    grid = Grid([Column("centre"), Column("context"), Column("window", optional=True)], rows[start : start + room])
    return View(grid, f"{plural(len(words), 'word')}, {plural(len(tracer.fixed), 'pair')}")


def arcs(tracer: Tracer) -> View:
    """The sentence, with an arc for each pair: above it if the context comes after the centre, and else below."""
    turn, layers = np.linspace(0, np.pi, 40), list[Layer]()

    def arc(example: Example, style: str) -> Polyline:
        centre, context = ([token.role for token in example.sentence].index(role) for role in ("middle", "window"))
        half = (context - centre) / 2
        return Polyline(centre + half * (1 - np.cos(turn)), half * np.sin(turn), style)

    chosen = tracer.trace.example
    layers += [arc(one, "faint") for at in range(tracer.examples.windows) for one in tracer.examples.window(at)]
    styles = {"middle": "bold accent", "window": "bold second"}
    words = sorted(enumerate(chosen.sentence), key=lambda item: item[1].role not in styles)
    layers += [
        arc(chosen, "second"),
        *(Label(at, 0, word, styles.get(role, "text"), "●") for at, (word, role) in words),
    ]
    reach = tracer.objective.settings.window / 2 + 0.5
    return View(Plot(layers, y=Axis(-reach, reach), axes=False))


def counts(tracer: Tracer) -> View:
    words, example = tracer.embedding.words, tracer.trace.example
    found = Counter((one.inputs[0], one.target) for one in tracer.fixed)

    def cell(pair: tuple[int, int]) -> Text:
        chosen = pair == (example.inputs[0], example.target)
        return Text(str(found[pair] or "·"), "reverse second" if chosen else "" if found[pair] else "faint")

    rows: list[list[Cell]] = [[word, *(cell((o, c)) for c in range(len(words)))] for o, word in enumerate(words)]
    return View(Grid([Column(), *map(Column, words)], rows, gap=1))


def vectors(tracer: Tracer) -> View:
    """Both tables, with the pair's own two vectors marked."""
    example, rows = tracer.trace.example, []
    u, v = (_lined_up(tracer.now.weights.rows(table, None)) for table in ("centre", "context"))
    for row, word in enumerate(tracer.embedding.words):
        centre, context = row in example.inputs, row == example.target
        name = Text(visible(word), "bold accent" if centre else "bold second" if context else "")
        rows.append(
            [name, Text(u[row], "bold accent" if centre else ""), Text(v[row], "bold second" if context else "")]
        )
    return View(Grid([Column("word"), Column("u, as centre", True), Column("v, as context", True)], rows, gap=3))


def scores(copy: PrivateCopy) -> View:
    trace = copy.tracer.trace
    largest = abs(trace.scores).max() or 1
    columns: dict[Column, Sequence[Cell]] = {
        Column("v", True): _lined_up(trace.v),
        Column("score u·v", True): _figures(trace.scores[0]),
        Column(optional=True): [Bar(score / largest, signed=True) for score in trace.scores[0]],
        Column("worked out", style="muted", optional=True): [_products(trace.u[0], v) for v in trace.v],
    }
    return View(_table(trace, columns), title(trace), f"u of {trace.words[0]} = {vector(trace.u[0])}", name="scores")


def softmax(copy: PrivateCopy) -> View:
    trace = copy.tracer.trace
    powers, shares = np.exp(trace.scores[0]), trace.predictions[0]
    columns: dict[Column, Sequence[Cell]] = {
        Column("score", True): _figures(trace.scores[0]),
        Column("exp", True): _figures(powers),
        Column("probability", True): _figures(shares),
        Column(optional=True): [Bar(share) for share in shares],
    }
    table = _table(trace, columns, ("", *_figures([powers.sum(), shares.sum()]), ""))
    return View(table, title(trace), "probability = exp(score) / sum", name="softmax")


def loss(copy: PrivateCopy) -> View:
    trace = copy.tracer.trace
    labels = trace.targets.tolist()
    columns: dict[Column, Sequence[Cell]] = {
        Column("probability", True): _figures(trace.predictions[0]),
        Column("observed"): ["yes" if label else Text("no", "muted") for label in labels],
        Column("loss", True): [text if on else "" for text, on in zip(_figures(trace.losses[0]), labels, strict=True)],
        Column(optional=True): [Bar(share) for share in trace.predictions[0]],
    }
    return View(_table(trace, columns), title(trace), "only the observed word has a loss", name="loss")


def step(copy: PrivateCopy) -> View:
    """Each word's error, and when it is shown, its gradient."""
    trace = copy.tracer.trace
    errors = [Text(figure(error), "good" if error < 0 else "bad") for error in trace.errors[0]]
    columns: dict[Column, Sequence[Cell]] = {Column("probability", True): _figures(trace.predictions[0])}
    if copy.gradient_shown:
        columns = {Column("error", True): errors, Column("gradient of v", True): _lined_up(trace.v_gradients)}
        columns[Column("v now", True, optional=True)] = _lined_up(trace.v)
        columns[Column("v after", True, optional=True)] = _lined_up(trace.after.v)
        return View(_table(trace, columns), title(trace), "gradient of v = error × u", name="gradient")
    if trace.objective.scores_all_words:
        columns |= {Column("should be", True): list(map(short, trace.targets)), Column("error", True): errors}
        return View(_table(trace, columns), title(trace), "error = probability − what it should be", name="errors")
    columns = {
        Column("pair"): ["real" if label else Text("noise", "muted") for label in trace.targets],
        Column("score", True): _figures(trace.scores[0]),
        Column("σ(score)", True): _figures(trace.predictions[0]),
        Column("loss", True): _figures(trace.losses[0]),
        Column("error", True, optional=True): errors,
    }
    return View(_table(trace, columns), title(trace), "σ(score): the chance that the pair is real", name="terms")


# The working under them.


def _pairs_working(copy: PrivateCopy) -> list[Text]:
    trace = copy.tracer.trace
    window = (f"   window: {plural(trace.objective.settings.window, 'word')} on each side", "muted")
    return [Text.assemble(report.prediction(trace.words, trace.target_words), window)]


def _vectors_working(copy: PrivateCopy) -> list[Text]:
    trace = copy.tracer.trace
    u, v = (f"u of {visible(trace.words[0])}", "bold accent"), (f"v of {visible(trace.target)}", "bold second")
    return [Text.assemble(u, f" = {vector(trace.u[0])}   ", v, f" = {vector(trace.v[trace.example.target])}")]


def _scores_working(copy: PrivateCopy) -> list[Text]:
    trace, c = copy.tracer.trace, copy.tracer.trace.example.target
    return [_sum(f"score of '{visible(trace.target)}'", _products(trace.u[0], trace.v[c]), short(trace.scores[0, c]))]


def _softmax_working(copy: PrivateCopy) -> list[Text]:
    trace, c = copy.tracer.trace, copy.tracer.trace.example.target
    power, total, share = _figures([np.exp(trace.scores[0, c]), np.exp(trace.scores).sum(), trace.predictions[0, c]])
    working = f"exp({short(trace.scores[0, c])}) / {total} = {power} / {total}"
    return [_sum(f"probability of '{visible(trace.target)}'", working, share)]


def _loss_working(copy: PrivateCopy) -> list[Text]:
    trace = copy.tracer.trace
    share, value = _figures([trace.predictions[0, trace.example.target], trace.loss])
    blind = figure(trace.objective.untrained_loss(trace.embedding) or 0)
    return [
        Text.assemble(
            _sum("loss", f"−log {share}", value), (f"   a blind guess: log {len(trace.v)} = {blind}", "muted")
        )
    ]


def _step_working(copy: PrivateCopy) -> list[Text]:
    trace = copy.tracer.trace
    u, gradient = vector(trace.u[0]), vector(trace.u_gradients[0])
    if copy.gradient_shown:
        return [
            _sum("gradient of u", f"{vector(trace.expected[0])} − {vector(trace.observed)}", gradient),
            _sum("u after", f"{u} − {trace.rate:.3g} × {gradient}", vector(trace.after.u[0])),
        ]
    if trace.objective.scores_all_words:
        return [Text.assemble((f"u of {visible(trace.words[0])} = ", "muted"), u), *_loss_working(copy)]
    terms = (Text.assemble(*term) for term in trace.objective.written_out(trace.lines(), trace.loss, 1, None))
    total = Text.assemble(("loss = ", "muted"), *terms, ("= ", "muted"), (figure(trace.loss), "bold"))
    return [Text.assemble((f"u of {visible(trace.words[0])} = ", "muted"), u), total]


TABLES: dict[str, Callable[[PrivateCopy], View]] = {
    "Scores": scores,
    "Softmax": softmax,
    "Loss": loss,
    "Step": step,
    "Negatives": step,
}
WORKING: dict[str, Callable[[PrivateCopy], list[Text]]] = {
    "Pairs": _pairs_working,
    "Vectors": _vectors_working,
    "Scores": _scores_working,
    "Softmax": _softmax_working,
    "Loss": _loss_working,
    "Step": _step_working,
    "Negatives": _step_working,
}
"""Both by the name of the chapter."""
