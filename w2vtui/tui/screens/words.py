"""Words: one word or sum, its neighbours, and what the model knows of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.geometry import Size

from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import parse_query, similarity
from w2vtui.analysis.words import neighbour_drift, ngram_shares
from w2vtui.errors import InputError
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.text import compact, visible
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import QUERY_HINT, Page
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.widgets.panel import Panel, Stack, View


@dataclass(frozen=True)
class WordsState:
    queries: tuple[str, ...] = ()
    """The queries so far. With none, the first pinned word is shown."""
    versus: tuple[str, ...] = ()

    def query(self, scene: Scene) -> str:
        if not (queries := self.queries or scene.pinned()[:1]):
            raise Empty("Press / and type a word.")
        return queries[-1]

    def word(self, scene: Scene) -> str:
        query = self.query(scene)
        if len(parse_query(scene.vectors(), query)) > 1:
            raise Empty("This is for one word, not a sum. Press Enter on a neighbour.")
        return query


class WordsPage(Page[WordsState]):
    BINDINGS = [
        key(Verb.FIND, "search", "word", "Look up a word, or a sum such as king - man + woman"),
        key(Verb.OPEN, "follow", "follow", "Look up the word under the cursor"),
        key(Verb.BACK, "back", "back", "Go back to the word before"),
        key(Verb.VERSUS, "versus", "versus", "Measure the similarity to another word"),
        key(Verb.PIN, "pin_query", "pin", "Pin the word to the Train screen and the Map"),
    ]
    state = WordsState()

    def panels(self) -> ComposeResult:
        with Horizontal():
            with Vertical():
                yield self.panel("near", self.view_near, "neighbours", "nearest words by cosine", NEAR_HELP)
                yield self.panel("pair", self.view_pair, "similarity", "v compares with another word", PAIR_HELP, "fit")
            with Stack(classes="rows"):
                yield self.panel("drift", self.view_drift, "over training", "rank among the neighbours", DRIFT_HELP)
                yield self.panel(
                    "contexts", self.view_contexts, "contexts", "predicted against observed", CONTEXTS_HELP
                )
                yield self.panel("ngrams", self.view_ngrams, "n-grams", "each unit's part of the vector", NGRAMS_HELP)

    def unused(self, scene: Scene) -> Iterable[str]:
        if scene.embedding is None or not scene.embedding.tables.has_ngrams:
            yield "ngrams"

    def view_near(self, scene: Scene, state: WordsState, size: Size) -> View:
        embedding, query = scene.vectors(), state.query(scene)
        found, counts = scene.neighbours(query), embedding.counts
        columns = [Column("word"), Column("cosine", True), Column()]
        columns.append(Column("" if counts is None else "count", True, "muted", optional=True))
        rows = [(w, cosine(near), Bar(near), "" if counts is None else compact(counts[row])) for w, near, row in found]
        terms = parse_query(embedding, query)
        if len(terms) > 1:
            caption = "nearest to the sum, by cosine"
        elif (row := row_of(embedding, terms[0].word)) is None:
            caption = "unseen: made from its n-grams"
        else:
            seen = "" if counts is None else f", seen {int(counts[row]):,} times"
            caption = f"word {row + 1:,} of {compact(len(embedding.words))}{seen}"
        return View(Grid(columns, rows), query, caption, [word for word, _, _ in found])

    def view_pair(self, scene: Scene, state: WordsState, size: Size) -> View:
        embedding, query = scene.vectors(), state.query(scene)
        scene.neighbours(query)  # raises if the query has no vector
        rows: list[tuple[Cell, ...]] = []
        for other in dict.fromkeys(state.versus + tuple(word for word in scene.pinned() if word != query)):
            name = Text(visible(other), "bold" if other in state.versus else "")
            try:
                near = similarity(embedding, query, other)
                rows.append((name, cosine(near), Bar(near, "second", signed=True)))
            except InputError:
                rows.append((name, "", Text("no such word", "warn")))
        return View(Grid([Column(), Column(right=True), Column()], rows), f"to {query}")

    def view_drift(self, scene: Scene, state: WordsState, size: Size) -> View:
        query, history = state.query(scene), scene.history()
        if len(history) < 2:
            raise Empty(
                "Earlier vectors are kept as training goes on. There are none yet."
                if scene.run
                else "Bare vectors have no history. Open a run to see how neighbours changed."
            )
        count = max(2, min(len(history), (size.width - 12) // 5))
        history = [history[round(at * (len(history) - 1) / (count - 1))] for at in range(count)]
        top = max(size.height * 5 // 6 - 1, 4)
        drifts = neighbour_drift([embedding for _, embedding in history], query, top)[: max(size.height - 1, top)]
        columns = [Column("word"), *(Column(f"{progress:4.0%}", True) for progress, _ in history)]
        rows = [
            (Text(visible(word), "" if number < top else "muted"), *map(_rank, ranks))
            for number, (word, ranks) in enumerate(drifts)
        ]
        return View(Grid(columns, rows, gap=1 if size.width < 60 else 3), picks=[word for word, _ in drifts])

    def view_contexts(self, scene: Scene, state: WordsState, size: Size) -> View:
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
        table = Grid(columns if observed else columns[:3], rows, gap=1)
        return View(table, caption=caption, picks=[one.word for one in found])

    def view_ngrams(self, scene: Scene, state: WordsState, size: Size) -> View:
        units = sorted(ngram_shares(scene.vectors(), state.word(scene)), key=lambda unit: -unit.share)
        rows = [(text, f"{share:.1%}", Bar(share / units[0].share), f"{length:.2f}") for text, share, length in units]
        columns = [Column("unit"), Column("share", True), Column(), Column("length", True, "muted", optional=True)]
        return View(Grid(columns, rows), f"{len(units)} units")

    def look_up(self, query: str) -> None:
        self.visit((*(self.state.queries or self.scene.pinned()[:1]), query))

    def visit(self, queries: tuple[str, ...]) -> None:
        for panel in self.query(Panel):
            panel.cursor = panel.top = 0
        self.change(queries=queries)

    def action_search(self) -> None:
        self.ask_words("word", self.look_up, QUERY_HINT)

    def action_follow(self) -> None:
        if self.current and self.current.picked is not None:
            self.look_up(self.current.picked)

    def action_back(self) -> None:
        self.visit(self.state.queries[:-1])

    def action_versus(self) -> None:
        self.ask_words("versus", lambda word: self.change(versus=(word, *self.state.versus)), "a word or a sum")

    def action_pin_query(self) -> None:
        if self.state.queries:
            self.dashboard.pin(self.state.queries[-1])
            self.dashboard.say(f"Pinned {self.state.queries[-1]}.")


def _rank(rank: int | None) -> Text:
    if rank is None:
        return Text("·", "faint")
    return Text(str(rank), "bold accent" if rank <= 3 else "accent" if rank <= 10 else "muted")


NEAR_HELP = """The exact nearest words over the whole vocabulary, with how often each is in the corpus. In a sum, each \
word is scaled to length one and left out of the answer."""
PAIR_HELP = """The cosine between the word and those you gave with v, then the pinned words."""
DRIFT_HELP = """Where today's neighbours stood earlier in the run, then former neighbours that have left. A dot means \
outside the first 99. Ranks that no longer move mean that the word has settled."""
CONTEXTS_HELP = """The words that the model expects around this one, beside those that stand there in the corpus. \
Neighbours are words with like contexts; contexts are words that come together."""
NGRAMS_HELP = """A FastText word is the mean of its own row and its n-grams' rows. A share is a unit's length along \
the word's vector; the shares add up to 100%. An unseen word has only the n-grams."""
