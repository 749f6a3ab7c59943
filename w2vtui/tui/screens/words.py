"""Words: one word or sum, its neighbours, and what the model knows of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.geometry import Size

from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import parse_query, similarity
from w2vtui.analysis.words import neighbour_drift, ngram_shares
from w2vtui.errors import InputError
from w2vtui.grid import Bar, Cell, Column, Table
from w2vtui.text import compact, visible
from w2vtui.tui.page import Page, key
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.widgets.panel import Panel, Stack, View


@dataclass(frozen=True)
class Search:
    trail: tuple[str, ...] = ()
    """The queries so far. With none, the first pinned word is shown."""
    versus: tuple[str, ...] = ()

    def query(self, scene: Scene) -> str:
        if not (queries := self.trail or scene.pinned()):
            raise Empty("Press / and type a word.")
        return queries[-1 if self.trail else 0]

    def word(self, scene: Scene) -> str:
        query = self.query(scene)
        if len(parse_query(scene.vectors(), query)) > 1:
            raise Empty("This is for one word, not a sum. Press Enter on a neighbour.")
        return query


class WordsPage(Page[Search]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("slash", "search", "word", "Look up a word, or a sum such as king - man + woman"),
        key("enter", "follow", "follow", "Look up the word under the cursor", shown="enter"),
        key("b,backspace", "back", "back", "Go back to the word before"),
        key("v", "versus", "versus", "Measure the similarity to another word"),
        key("a", "pin", "pin", "Pin the word to the Train screen and the Map"),
    ]
    state = Search()

    def panels(self) -> ComposeResult:
        with Horizontal():
            with Vertical():
                yield Panel(
                    "near",
                    "neighbours",
                    "nearest words by cosine",
                    "The exact nearest words over the whole vocabulary, with how often each is in the corpus. In a "
                    "sum, each word is scaled to length one and left out of the answer.",
                )
                yield Panel(
                    "pair",
                    "similarity",
                    "v compares with another word",
                    "The cosine between the word and those you gave with v, then the pinned words.",
                    classes="fit",
                )
            with Stack(classes="rows"):
                yield Panel(
                    "drift",
                    "over training",
                    "rank among the neighbours",
                    "Where today's neighbours stood earlier in the run, then former neighbours that have left. A dot "
                    "means outside the first 99. Ranks that no longer move mean that the word has settled.",
                )
                yield Panel(
                    "contexts",
                    "contexts",
                    "predicted against observed",
                    "The words that the model expects around this one, beside those that stand there in the corpus. "
                    "Neighbours are words with like contexts; contexts are words that come together.",
                )
                yield Panel(
                    "ngrams",
                    "n-grams",
                    "each unit's part of the vector",
                    "A FastText word is the mean of its own row and its n-grams' rows. A share is a unit's length "
                    "along the word's vector; the shares add up to 100%. An unseen word has only the n-grams.",
                )

    def unused(self, scene: Scene) -> Iterable[str]:
        if scene.embedding is None or "ngrams" not in scene.embedding.tables:
            yield "ngrams"

    def view_near(self, scene: Scene, state: Search, size: Size) -> View:
        embedding, query = scene.vectors(), state.query(scene)
        found, counts = scene.neighbours(query), embedding.counts
        columns = [Column("word"), Column("cosine", True), Column()]
        columns.append(Column("count" * (counts is not None), True, "muted", optional=True))
        rows = [(w, cosine(near), Bar(near), "" if counts is None else compact(counts[row])) for w, near, row in found]
        terms = parse_query(embedding, query)
        if len(terms) > 1:
            caption = "nearest to the sum, by cosine"
        elif (row := row_of(embedding, terms[0].word)) is None:
            caption = "unseen: made from its n-grams"
        else:
            seen = "" if counts is None else f", seen {int(counts[row]):,} times"
            caption = f"word {row + 1:,} of {compact(len(embedding.words))}{seen}"
        return View(Table(columns, rows), query, caption, [word for word, _, _ in found])

    def view_pair(self, scene: Scene, state: Search, size: Size) -> View:
        embedding, query = scene.vectors(), state.query(scene)
        scene.neighbours(query)
        rows: list[tuple[Cell, ...]] = []
        for other in dict.fromkeys(state.versus + tuple(word for word in scene.pinned() if word != query)):
            name = Text(visible(other), "bold" if other in state.versus else "")
            try:
                near = similarity(embedding, query, other)
                rows.append((name, cosine(near), Bar(near, "second", signed=True)))
            except InputError:
                rows.append((name, "", Text("no such word", "warn")))
        return View(Table([Column(), Column(right=True), Column()], rows), f"to {query}")

    def view_drift(self, scene: Scene, state: Search, size: Size) -> View:
        query, moments = state.query(scene), scene.moments()
        if len(moments) < 2:
            raise Empty(
                "Earlier vectors are kept as training goes on. There are none yet."
                if scene.run
                else "Bare vectors have no history. Open a run to see how neighbours changed."
            )
        count = max(2, min(len(moments), (size.width - 12) // 5))
        moments = [moments[round(at * (len(moments) - 1) / (count - 1))] for at in range(count)]
        top = max(size.height * 5 // 6 - 1, 4)
        drifts = neighbour_drift([embedding for _, embedding in moments], query, top)[: max(size.height - 1, top)]
        columns = [Column("word"), *(Column(f"{progress:4.0%}", True) for progress, _ in moments)]
        rows = [
            (Text(visible(word), "" if number < top else "muted"), *map(_rank, ranks))
            for number, (word, ranks) in enumerate(drifts)
        ]
        return View(Table(columns, rows, gap=1 if size.width < 60 else 3), picks=[word for word, _ in drifts])

    def view_contexts(self, scene: Scene, state: Search, size: Size) -> View:
        from w2vtui.analysis.contexts import predicted_contexts

        found = predicted_contexts(scene.vectors(), state.word(scene), max(size.height - 1, 10))
        # A word often predicts itself far above all else, so the bars are scaled to the runner-up.
        top = max([*sorted(one.predicted for one in found)[-2:][:1], *(one.observed or 0 for one in found), 1e-9])
        rows: list[list[Cell]] = [[word, f"{model:.1%}", Bar(model / top)] for word, model, _ in found]
        for row, (_, _, seen) in zip(rows, found, strict=True):
            if seen is not None:
                row += [f"{seen:.1%}", Bar(seen / top, "second")]
        columns = [Column("word"), Column("model", True), Column(), Column("text", True), Column()]
        observed = any(one.observed is not None for one in found)
        caption = None if observed else "predicted; a run also shows observed"
        table = Table(columns if observed else columns[:3], rows, gap=1)
        return View(table, caption=caption, picks=[one.word for one in found])

    def view_ngrams(self, scene: Scene, state: Search, size: Size) -> View:
        units = sorted(ngram_shares(scene.vectors(), state.word(scene)), key=lambda unit: -unit.share)
        rows = [(text, f"{share:.1%}", Bar(share / units[0].share), f"{length:.2f}") for text, share, length in units]
        columns = [Column("unit"), Column("share", True), Column(), Column("length", True, "muted", optional=True)]
        return View(Table(columns, rows), f"{len(units)} units")

    def look_up(self, query: str) -> None:
        self.visit((*(self.state.trail or self.scene.pinned()[:1]), query))

    def visit(self, trail: tuple[str, ...]) -> None:
        for panel in self.query(Panel):
            panel.cursor = panel.top = 0
        self.change(trail=trail)

    def action_search(self) -> None:
        self.ask_words("word", self.look_up, "a word, or a sum such as king - man + woman")

    def action_follow(self) -> None:
        if self.panel and self.panel.picked is not None:
            self.look_up(self.panel.picked)

    def action_back(self) -> None:
        self.visit(self.state.trail[:-1])

    def action_versus(self) -> None:
        self.ask_words("versus", lambda word: self.change(versus=(word, *self.state.versus)), "a word or a sum")

    def action_pin(self) -> None:
        if self.state.trail:
            self.dashboard.pin(self.state.trail[-1])
            self.say(f"Pinned {self.state.trail[-1]}.")


def _rank(rank: int | None) -> Text:
    if rank is None:
        return Text("·", "faint")
    return Text(str(rank), "bold accent" if rank <= 3 else "accent" if rank <= 10 else "muted")
