"""Sampling: what training draws from, in theory and as the kernels really draw it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.geometry import Size

from w2vtui.analysis import sampling
from w2vtui.analysis.counts import count_histogram
from w2vtui.analysis.lookup import find_word
from w2vtui.analysis.neighbours import highest
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.objectives.base import objective_for
from w2vtui.objectives.glove import WeightedLeastSquares
from w2vtui.specs.window import WindowSettings
from w2vtui.text import compact, visible
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.scene import Scene
from w2vtui.tui.widgets.axis import Axis, fine_percent, short_number
from w2vtui.tui.widgets.panel import Stack, View
from w2vtui.tui.widgets.plot import AxisMark, Dots, Histogram, Layer, Plot, Polyline
from w2vtui.vectors.distributions import noise_exponent, sample_of
from w2vtui.vectors.embedding import Embedding

SAMPLES = (1e-7, 3e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1)
EXPONENTS = tuple(np.arange(-1, 2.25, 0.25).tolist())
LISTED = 60


@dataclass(frozen=True)
class SamplingState:
    """The settings being previewed, where None means the model's own, and the words to list first."""

    exponent: float | None = None
    sample: float | None = None
    words: tuple[str, ...] = ()

    def exponent_for(self, embedding: Embedding) -> float:
        return noise_exponent(embedding) if self.exponent is None else self.exponent

    def sample_for(self, embedding: Embedding) -> float:
        return sample_of(embedding) if self.sample is None else self.sample


class SamplingPage(Page[SamplingState]):
    state = SamplingState()
    BINDINGS = [
        key(Verb.FIND, "words", "words", "Put some words at the top of the list"),
        key(Verb.NEXT, "exponent(1)", "exponent", "Preview another exponent for the noise"),
        key(Verb.PREVIOUS, "exponent(-1)"),
        key(Verb.MORE, "sample(1)", "sample", "Preview another value of sample"),
        key(Verb.LESS, "sample(-1)"),
        key(Verb.RESET, "reset", "reset", "Go back to the model's own settings, and the commonest words"),
    ]

    def panels(self) -> ComposeResult:
        yield self.panel("shares", self.view_shares, "words", "theory, and what the kernel's sampler drew", SHARES_HELP)
        with Horizontal(id="sampling-plots"):
            yield self.panel("ranks", self.view_ranks, "by rank", "log-log", RANKS_HELP)
            with Stack(classes="narrow rows"):
                yield self.panel("weight", self.view_weight, "GloVe's f(x)", "over the cells' counts", WEIGHT_HELP)
                yield self.panel("window", self.view_window, "window", "weight by distance", WINDOW_HELP)

    def unused(self, scene: Scene) -> Iterable[str]:
        embedding = scene.embedding
        if embedding is None or embedding.counts is None:
            return "ranks", "weight", "window"
        if embedding.settings is None:
            return "weight", "window"
        return () if isinstance(objective_for(embedding.settings), WeightedLeastSquares) else ("weight",)

    def view_shares(self, scene: Scene, state: SamplingState, size: Size) -> View:
        embedding, found, noisy = scene.vectors(), _survey(scene, state), _shows_noise(scene, state)
        chosen = [find_word(embedding, word) for word in state.words if word in embedding.index]
        words = list(dict.fromkeys([*chosen, *highest(found.frequency, LISTED).tolist()]))
        top, draws = max(found.frequency.max(), found.noise[words].max() if noisy else 0), found.noise_drawn.sum()
        columns = [Column("word"), Column("count", True, "muted", optional=True), Column("corpus", True), Column()]
        if noisy:
            columns += [Column("noise", True), Column("drawn", True, "muted"), Column()]
        columns += [Column("keep", True), Column("kept", True, "muted"), Column()]
        rows: list[list[Cell]] = []
        for row in words:
            frequency, noise, seen = found.frequency[row], found.noise[row], found.windows.seen[row]
            word = Text(visible(embedding.words[row]), "bold warn" if row in chosen else "")
            count = compact(np.asarray(embedding.counts)[row])
            cells: list[Cell] = [word, count, fine_percent(frequency), Bar(frequency / top, "third")]
            if noisy:
                cells += [fine_percent(noise), fine_percent(found.noise_drawn[row] / draws), Bar(noise / top, "second")]
            kept = fine_percent(found.windows.kept[row] / seen if seen else np.nan)
            rows.append([*cells, fine_percent(found.keep[row]), kept, Bar(found.keep[row], "good")])
        return View(Grid(columns, rows, gap=2 if size.width > 100 else 1), _summary(scene, state, found))

    def view_ranks(self, scene: Scene, state: SamplingState, size: Size) -> View:
        found, noisy = _survey(scene, state), _shows_noise(scene, state)
        drawn, draws = found.noise_drawn / found.noise_drawn.sum(), compact(found.noise_drawn.sum()).replace(".0", "")
        ranks, frequency, keep, noise, drawn = sampling.by_rank(
            scene.vectors(), found.frequency, found.keep, found.noise, drawn
        )
        layers: list[Layer] = [Polyline(ranks, frequency, "third", "corpus"), Polyline(ranks, keep, "good", "keep")]
        caption = None
        if noisy:
            spaced = np.geomspace(ranks[0], ranks[-1], size.width // 4)
            some = np.unique(np.searchsorted(ranks, spaced).clip(0, len(ranks) - 1))
            layers += [Polyline(ranks, noise, "second", "noise"), Dots(ranks[some], drawn[some], "warn", "drawn")]
            caption = f"{draws} draws against theory: χ² p = {sampling.chi_square(found.noise_drawn, found.noise):.2f}"
        return View(Plot(layers, Axis(log=True, name="rank"), Axis(log=True)), caption=caption)

    def view_window(self, scene: Scene, state: SamplingState, size: Size) -> View:
        settings = scene.vectors().settings
        assert settings is not None
        weights, shrinks = sampling.window_weights(settings), isinstance(settings, WindowSettings)
        drawn = [f"{share:.2f}" for share in _survey(scene, state).windows.weights] if shrinks else [""] * len(weights)
        columns = [
            Column("±", True),
            Column("weight", True),
            Column("drawn" if shrinks else "", True, "muted"),
            Column(),
        ]
        rows: list[list[Cell]] = [[str(n + 1), f"{w:.2f}", drawn[n], Bar(w)] for n, w in enumerate(weights[:200])]
        return View(Grid(columns, rows, gap=1), settings.distance_weighting)

    def view_weight(self, scene: Scene, state: SamplingState, size: Size) -> View:
        embedding = scene.vectors()
        assert embedding.settings is not None
        objective = objective_for(embedding.settings)
        assert isinstance(objective, WeightedLeastSquares)
        x_max = objective.settings.x_max
        layers: list[Layer] = []
        ends = [x_max / 100, x_max * 10]
        if embedding.text is not None:
            middles, cells = scene.source_memo(
                ("histogram", len(embedding.text)), lambda: count_histogram(embedding, 24)
            )
            layers.append(Histogram(middles, np.log1p(cells) / np.log1p(cells.max()), "faint", "log cells"))
            ends = [middles[0], max(middles[-1], 2 * x_max)]
        counts = np.geomspace(ends[0], ends[1], 100)
        layers += [Polyline(counts, objective.weight(counts), "accent", "f(x)"), AxisMark(x_max)]
        return View(Plot(layers, Axis(log=True, name="x"), Axis(0, 1)), f"x_max {x_max:g}")

    def action_words(self) -> None:
        self.ask_known_words("words", lambda words: self.change(words=tuple(dict.fromkeys(words + self.state.words))))

    def action_exponent(self, step: int) -> None:
        if embedding := self.scene.embedding:
            self.change(exponent=_next_choice(self.state.exponent_for(embedding), step, EXPONENTS))

    def action_sample(self, step: int) -> None:
        """Past the mildest value comes 0, which turns subsampling off."""
        if embedding := self.scene.embedding:
            chosen = _next_choice(self.state.sample_for(embedding) or np.inf, step, (*SAMPLES, np.inf))
            self.change(sample=chosen if chosen < np.inf else 0.0)

    def action_reset(self) -> None:
        self.change(exponent=None, sample=None, words=())


def _next_choice(value: float, step: int, choices: tuple[float, ...]) -> float:
    return next((choice for choice in choices[::step] if (choice > value if step > 0 else choice < value)), value)


def _survey(scene: Scene, state: SamplingState) -> sampling.Survey:
    """The sampler's draws for these settings. The latest are cached across snapshots, since counts do not change."""
    embedding, latest = scene.vectors(), scene.source_memo("survey", dict[tuple, sampling.Survey])
    wanted = state.exponent, state.sample, len(embedding.words)
    if wanted not in latest:
        latest.clear()
        latest[wanted] = sampling.survey(embedding, state.exponent, state.sample)
    return latest[wanted]


def _shows_noise(scene: Scene, state: SamplingState) -> bool:
    """Whether to show the noise: a model that draws none has it only as a preview."""
    settings = scene.vectors().settings
    return settings is None or bool(objective_for(settings).negatives) or state.exponent is not None


def _summary(scene: Scene, state: SamplingState, found: sampling.Survey) -> str:
    embedding = scene.vectors()
    own = noise_exponent(embedding), sample_of(embedding)
    exponent, sample = state.exponent_for(embedding), state.sample_for(embedding)
    preview = "preview: " if (exponent, sample) != own or embedding.settings is None else ""
    noise = f"exponent {exponent:g}, " if _shows_noise(scene, state) else ""
    trained = fine_percent(float(found.frequency @ found.keep))
    return f"{preview}{noise}sample {short_number(sample) if sample else 'off'}, {trained} of the corpus is trained"


SHARES_HELP = """corpus is the word's share of the text. noise is its chance of being drawn as a negative, in \
proportion to count^exponent, and drawn is its share of a million real draws from the kernel's sampler. keep is its \
chance of surviving subsampling, and kept is what the kernel's subsampler did with a million words. The keys only \
preview other settings: the run never changes."""
RANKS_HELP = """The same for the whole vocabulary, from the commonest word to the rarest. An exponent under 1 flattens \
the noise, so that rare words are drawn more often than they occur. p is the chi-square test of the draws against the \
theory: only a value near zero would speak against the sampler."""
WINDOW_HELP = """What a pair counts for at each distance. Word2Vec and FastText shrink each window at random, which \
weighs distances linearly on average; drawn is the share of the kernel's own windows that reached so far."""
WEIGHT_HELP = """GloVe weighs a cell with count x by f(x) = min(1, (x / x_max)^power). Behind it is how many cells \
have each count, on a log scale: most are rare, and count for little. ▲ marks x_max."""
