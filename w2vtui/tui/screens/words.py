"""Words: one word or sum, its neighbours, and what the model knows of it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.geometry import Size

from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import parse_query, similarity
from w2vtui.analysis.words import neighbour_drift
from w2vtui.errors import InputError
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.text import compact, visible
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import QUERY_HINT, Page
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.views import subwords, why
from w2vtui.tui.widgets.panel import Panel, Stack, View


@dataclass(frozen=True)
class WordsState:
    queries: tuple[str, ...] = ()
    """The queries so far. With none, the first pinned word is shown."""
    versus: tuple[str, ...] = ()
    why: tuple[str, str] | None = None
    """Two words whose shared contexts take the place of the other panels."""
    context: int = 0
    """The place of the cursor among those contexts."""
    documents: bool = False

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
    CSS = """
    #body #why-lines { width: 6fr; height: 4fr; }
    #body #why-lines > Panel { display: block; }
    #body #why-lines > .-message { height: 4; }
    .-slim #why { layout: vertical; }
    #why, .-why #word { display: none; }
    .-why #why { display: block; }
    """
    SCOPED_CSS = False
    BINDINGS = [
        key(Verb.FIND, "search", "word", "Look up a word, or a sum such as king - man + woman"),
        key(Verb.OPEN, "follow", "follow", "Look up the word under the cursor"),
        key(Verb.WHY, "why", "why", "Show why the word under the cursor is close: shared contexts, and sentences"),
        key(Verb.BACK, "back", "back", "Go back to the word before"),
        key(Verb.DOCUMENTS, "documents", "docs", "Switch between the words and the documents"),
        key(Verb.VERSUS, "versus", "versus", "Measure the similarity to other words"),
        key(Verb.PIN, "pin_query", "pin", "Pin the word to the Train screen and the Map"),
    ]
    state = WordsState()
    _asked_from: Panel
    """Where the cursor goes back to from the shared contexts."""

    @property
    def scene(self) -> Scene:
        """With `documents`, a scene in which they stand for the words."""
        scene = super().scene
        if not (self.state.documents and scene.embedding and (documents := scene.embedding.documents)):
            return scene
        memos, source_memos = (memo("documents", dict[Hashable, object]) for memo in (scene.memo, scene.source_memo))
        return replace(scene, embedding=documents, frames=(), pins=None, memos=memos, source_memos=source_memos)

    def panels(self) -> ComposeResult:
        with Horizontal(id="word"):
            with Vertical():
                yield self.panel("near", self.view_near, "neighbours", "nearest words by cosine", NEAR_HELP)
                yield self.panel("pair", self.view_pair, "similarity", "v compares with other words", PAIR_HELP, "fit")
            with Stack(classes="rows"):
                yield self.panel("drift", self.view_drift, "over training", "rank among the neighbours", DRIFT_HELP)
                yield self.panel(
                    "contexts", self.view_contexts, "contexts", "predicted against observed", CONTEXTS_HELP
                )
                yield self.panel("ngrams", self.view_ngrams, "n-grams", "each unit's part of the vector", subwords.HELP)
        with Horizontal(id="why"):
            yield self.panel("shared", self.view_shared, "shared contexts", "b goes back", why.SHARED_HELP)
            with Stack(id="why-lines"):
                for which, name in enumerate(("first", "second")):
                    yield self.panel(name, partial(self.view_sentences, which), "sentences", "", why.SENTENCES_HELP)

    def unused(self, scene: Scene) -> Iterable[str]:
        embedding = scene.embedding
        yield from ("near", "pair", "drift", "contexts", "ngrams") if self.state.why else ("shared", "first", "second")
        if embedding is None or embedding.text is None:
            yield from ("first", "second")
        if embedding is None or not embedding.tables.has_ngrams:
            yield "ngrams"
        if embedding is not self.dashboard.scene.embedding:
            yield from ("drift", "contexts")

    def view_shared(self, scene: Scene, state: WordsState, size: Size) -> View:
        return why.view_shared(scene, state.why, size) if state.why else View("")

    def view_sentences(self, which: int, scene: Scene, state: WordsState, size: Size) -> View:
        return why.view_sentences(scene, state.why, which, state.context, size) if state.why else View("")

    def view_near(self, scene: Scene, state: WordsState, size: Size) -> View:
        embedding, query = scene.vectors(), state.query(scene)
        found, counts = scene.neighbours(query), embedding.counts
        noun = "document" if state.documents else "word"
        columns = [Column(noun), Column("cosine", True), Column()]
        columns.append(Column("" if counts is None else "count", True, "muted", optional=True))
        both_ways = any(one.similarity < 0 for one in found[: size.height - 1])
        rows: list[Sequence[Cell] | Text] = [
            (word, cosine(near), Bar(near, signed=both_ways), "" if counts is None else compact(counts[row]))
            for word, near, row in found
        ]
        terms = parse_query(embedding, query)
        if len(terms) > 1:
            caption = "nearest to the sum, by cosine"
        elif (row := row_of(embedding, terms[0].word)) is None:
            caption = "unseen: made from its n-grams"
        else:
            seen = "" if counts is None or state.documents else f", seen {int(counts[row]):,} times"
            caption = f"{noun} {row + 1:,} of {compact(len(embedding.words))}{seen}"
        return View(
            Group(*subwords.unseen(scene, query), Grid(columns, rows)), query, caption, [word for word, _, _ in found]
        )

    def view_pair(self, scene: Scene, state: WordsState, size: Size) -> View:
        embedding, query = scene.vectors(), state.query(scene)
        scene.neighbours(query)  # raises if the query has no vector
        rows: list[tuple[Cell, ...]] = []
        others = list(dict.fromkeys(state.versus + tuple(word for word in scene.pinned() if word != query)))
        for other in others:
            name = Text(visible(other), "bold" if other in state.versus else "")
            try:
                near = similarity(embedding, query, other)
                unseen = any(row_of(embedding, word) is None for _, word in parse_query(embedding, other))
                rows.append((name + Text(" unseen" if unseen else "", "warn"), cosine(near), Bar(near, "second", True)))
            except InputError:
                rows.append((name, "", Text("no such word", "warn")))
        return View(Grid([Column(), Column(right=True), Column()], rows), f"to {query}", picks=others)

    def view_drift(self, scene: Scene, state: WordsState, size: Size) -> View:
        query, moments = state.query(scene), scene.moments()
        scene.vectors()  # raises if there are none
        if len(moments) < 2:
            raise Empty(
                "Earlier vectors are kept as training goes on. There are none yet."
                if scene.run
                else "Bare vectors have no history. Open a run to see how neighbours changed."
            )
        count = max(2, min(len(moments), (size.width - 12) // 5))
        shown = [round(at * (len(moments) - 1) / (count - 1)) for at in range(count)]
        top = max(size.height * 5 // 6 - 1, 4)
        drifts = neighbour_drift(list(map(scene.vectors_at, shown)), query, top)[: max(size.height - 1, top)]
        columns = [Column("word"), *(Column(f"{moments[at]:4.0%}", True) for at in shown)]
        rows = [
            (Text(visible(word), "" if number < top else "muted"), *map(_rank, ranks))
            for number, (word, ranks) in enumerate(drifts)
        ]
        return View(Grid(columns, rows, gap=1 if size.width < 60 else 3), picks=[word for word, _ in drifts])

    def view_contexts(self, scene: Scene, state: WordsState, size: Size) -> View:
        from w2vtui.analysis.contexts import predicted_contexts

        found = predicted_contexts(scene.vectors(), state.word(scene), max(size.height - 1, 10), itself=False)
        top = max([*(one.predicted for one in found), *(one.observed or 0 for one in found), 1e-9])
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
        return subwords.view_ngrams(scene, state.word(scene), size)

    def change(self, **fields: object) -> None:
        self.set_class(bool(fields.get("why", self.state.why)), "-why")
        super().change(**fields)

    def rebuild(self) -> None:
        """The sentences follow the cursor among the shared contexts. A word that has none gives up its room."""
        for panel in self.query("#why-lines > Panel").results(Panel):
            panel.set_class(bool(panel.body) and panel.view.name is None, "-message")
        if self.state.why and (cursor := self.query_one("#shared", Panel).cursor) != self.state.context:
            self._rewind("#why-lines")
            self.change(context=cursor)
        else:
            super().rebuild()

    def action_move(self, lines: int) -> None:
        super().action_move(lines)
        if self.state.why:
            self.rebuild()

    def on_mouse_scroll_down(self) -> None:
        self.rebuild()

    on_mouse_scroll_up = on_mouse_scroll_down

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        embedding = self.dashboard.scene.embedding
        if action == "documents":
            return bool(embedding and embedding.documents and embedding.documents.words)
        return action != "pin_query" or not self.state.documents

    def look_up(self, query: str) -> None:
        if self.state.documents:
            self.action_documents()
        self._open([query])

    def _open(self, queries: Sequence[str]) -> None:
        """Of a list, the first is shown and the others are compared with it."""
        self._rewind("#word")
        earlier = self.state.queries or self.scene.pinned()[:1]
        self.change(queries=(*earlier, queries[0]), versus=(*queries[1:], *self.state.versus), why=None)
        if self.current and self.current.id == "pair":
            self.go_to(self.query_one("#near", Panel))

    def _rewind(self, container: str) -> None:
        for panel in self.query_one(container).query(Panel):
            panel.cursor = panel.top = 0

    def action_search(self) -> None:
        self.ask_queries("document" if self.state.documents else "word", self._open, QUERY_HINT)

    def action_follow(self) -> None:
        if self.current and self.current.picked is not None:
            self._open([self.current.picked])

    def action_why(self) -> None:
        panel, scene = self.current, self.scene
        other = panel.picked if panel else None
        if panel and panel.id == "pair" and not panel.cursor and self.state.versus:  # v may not be on screen yet
            other = self.state.versus[0]
        if self.state.why:
            self.action_back()
        elif panel and other is not None and (self.state.queries or scene.pinned()):
            self._rewind("#why")
            self._asked_from = panel
            self.change(why=(self.state.query(scene), other), context=0)
        else:
            self.dashboard.say("Put the cursor on a word first, or give one with v.", "warn")

    def action_back(self) -> None:
        if self.state.why:
            self.change(why=None)
            self.go_to(self._asked_from)
        else:
            self._rewind("#word")
            self.change(queries=self.state.queries[:-1])

    def action_documents(self) -> None:
        self._rewind("#word")
        self.change(documents=not self.state.documents, queries=(), versus=(), why=None)

    def action_versus(self) -> None:
        self.ask_queries("versus", self._compare, "words or sums; each gets a row")

    def _compare(self, queries: Sequence[str]) -> None:
        """The cursor goes to the first of them, so that w explains it."""
        self.change(versus=(*queries, *self.state.versus), why=None)
        (panel := self.query_one("#pair", Panel)).cursor = 0
        self.go_to(panel)

    def action_pin_query(self) -> None:
        self.pin_word(self.state.queries[-1] if self.state.queries else None)


def _rank(rank: int | None) -> Text:
    if rank is None:
        return Text("·", "faint")
    return Text(str(rank), "bold accent" if rank <= 3 else "accent" if rank <= 10 else "muted")


NEAR_HELP = """The exact nearest words over the whole vocabulary, with how often each is in the corpus. In a sum, each \
word is scaled to length one and left out of the answer."""
PAIR_HELP = """The cosine between the word and those you gave with v, then the pinned words. w shows why the \
one under the cursor is close."""
DRIFT_HELP = """Where today's neighbours stood earlier in the run, then former neighbours that have left. A dot means \
outside the first 99. Ranks that no longer move mean that the word has settled."""
CONTEXTS_HELP = """The other words that the model expects around this one, beside those that stand there in the \
corpus. The bars share one scale. Neighbours are words with like contexts; contexts are words that come together."""
