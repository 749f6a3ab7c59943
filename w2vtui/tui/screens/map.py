"""Map: words on a plane, with a cursor that follows them, clusters, sums as arrows, and a replay of training."""

import math
from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.geometry import Size
from textual.timer import Timer

from w2vtui.analysis.neighbours import Neighbour
from w2vtui.analysis.word_maps import spelling
from w2vtui.grid import Bar, Column, Grid
from w2vtui.text import plural, visible
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import QUERY_HINT, Page
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.views.map_content import CLUSTERS, MapState, Visit, map_content, neighbours_then, past_moment
from w2vtui.tui.views.map_drawing import MARKED, MapView, group_look, map_view
from w2vtui.tui.widgets.chrome import percent
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.word_field import next_word

TICK = 0.12
"""Seconds between two pictures of a replay."""
MOVES, RESTS = 4, 6
"""Ticks that a replay spends on the way to a moment, and then at it."""
MOST_ZOOM = 1.5**8


class MapPage(Page[MapState]):
    CSS = """
    MapPage.-wide #body #maps { layout: grid; grid-size: 2 2; grid-columns: 1fr 36; grid-rows: 1fr 14; }
    MapPage.-wide #body #maps > Panel { display: block; width: 100%; height: 100%; }
    MapPage.-wide #body #maps > #map { row-span: 2; }
    MapPage.-zoom #body #maps.-zoomed { layout: vertical; }
    """
    BINDINGS = [
        key(Verb.FIND, "search", "word", "Draw the map around a word, or a sum such as king - man + woman"),
        key(Verb.OPEN, "follow", "follow", "Draw the map around the word under the cursor"),
        key(Verb.BACK, "back", "back", "Go back to the map before"),
        key(Verb.VIEW, "view", "clusters", "Show the frequent words by cluster, or go back"),
        key(Verb.PLAY, "play", "replay", "Replay the training, or pause"),
        key(Verb.NEXT, "step(1)", "step", "Step through the moments of training"),
        key(Verb.PREVIOUS, "step(-1)"),
        key(Verb.MORE, "magnify(1)", "closer", "Zoom in or out"),
        key(Verb.LESS, "magnify(-1)"),
        key(Verb.DOWN, "walk(0, 1)", "move", "Move the cursor from word to word", shown="←↑↓→"),
        key(Verb.UP, "walk(0, -1)"),
        key(Verb.LEFT, "walk(-1, 0)"),
        key(Verb.RIGHT, "walk(1, 0)"),
        key(Verb.PIN, "pin_word", "pin", "Pin the word under the cursor"),
        key(Verb.REMOVE, "remove", "remove", "Remove the pin under the cursor, or ask for one"),
        key(Verb.DENSER, "density(2)", "more", "Show fewer words, or more"),
        key(Verb.SPARSER, "density(0.5)"),
        key(Verb.RESET, "reset", "reset", "Lay the words out afresh, as they are now"),
    ]
    state = MapState()
    _replay: Timer | None = None
    _rests = 0

    def panels(self) -> ComposeResult:
        with Stack(id="maps"):
            yield self.panel("map", self.view_map, "map", "like words lie together", MAP_HELP)
            yield self.panel("near", self.view_near, "neighbours", "exact, by cosine", NEAR_HELP)
            yield self.panel("groups", self.view_groups, "groups", "typical words, and size", GROUPS_HELP)

    def view_map(self, scene: Scene, state: MapState, size: Size) -> View:
        shown = map_content(scene, state)
        return map_view(scene, state, shown, neighbours_then(scene, state, shown.cursor), size)

    def view_near(self, scene: Scene, state: MapState, size: Size) -> View:
        shown, at = map_content(scene, state), past_moment(scene, state)
        caption = None if at is None else f"at {percent(scene.moments()[at])}, of the words kept"
        query = state.visit.query if shown.kind == "sum" and state.visit.query else shown.cursor
        return _ranking(neighbours_then(scene, state, query), query, caption)

    def view_groups(self, scene: Scene, state: MapState, size: Size) -> View:
        shown = map_content(scene, state)
        if shown.kind == "sum":
            return _ranking(neighbours_then(scene, state, shown.cursor), shown.cursor, "exact, by cosine", "neighbours")
        if not (groups := shown.map.selection.groups):
            raise Empty("There are no groups among these words.")
        rows = []
        for number, (label, count) in enumerate(groups):
            marker, style = group_look(shown, number)
            words = Text.assemble((f"{marker} {visible(label[0])} ", style), (visible(" ".join(label[1:])), "muted"))
            rows.append((words, f"{count:,}"))
        name = "pins" if shown.kind == "pins" else "clusters"
        detail, heads = plural(sum(group.size for group in groups), "word"), [group.label[0] for group in groups]
        return View(Grid([Column(width=size.width - 6), Column(right=True)], rows, 1), detail, None, heads, name)

    @property
    def drawn(self) -> MapView | None:
        """The picture on screen, unless keys have gone ahead to another map."""
        view = self.query_one("#map", Panel).view
        return view if isinstance(view, MapView) and view.query == self.state.visit.query else None

    @property
    def word(self) -> str | None:
        """The word under the cursor of the panel in hand."""
        if self.current and self.current.id != "map":
            return self.current.picked
        query, cursor = self.state.visit
        if self.drawn is None:
            return (cursor or query) if self.building else None
        return cursor if cursor in self.drawn.places else self.drawn.cursor

    def on_resize(self, event: events.Resize) -> None:
        self.change(room=event.size)

    def visit(self, visit: Visit, earlier: tuple[Visit, ...]) -> None:
        for panel in self.query(Panel):
            panel.cursor = panel.top = 0
        self.go_to(self.query_one("#map", Panel))
        self.change(visit=visit, earlier=earlier, zoom=1, centre=MapState.centre)

    def show(self, query: str) -> None:
        if query != self.state.visit.query:
            self.visit(Visit(query), (*self.state.earlier, self.state.visit))

    def action_search(self) -> None:
        self.ask_words("word", self.show, QUERY_HINT)

    def action_follow(self) -> None:
        if self.word:
            self.show(self.word)

    def action_back(self) -> None:
        if self.state.earlier:
            self.visit(self.state.earlier[-1], self.state.earlier[:-1])

    def action_view(self) -> None:
        if self.state.visit.query == CLUSTERS:
            self.action_back()
        else:
            self.show(CLUSTERS)

    def action_walk(self, right: int, down: int) -> None:
        if self.current and self.current.id != "map":
            self.action_move(down)
        elif self.drawn and self.word in self.drawn.places and self.word is not None:
            word = next_word(self.drawn.places, self.word, right, down)
            self.change(visit=self.state.visit._replace(cursor=word), centre=self.drawn.centre)

    def action_pin_word(self) -> None:
        self.pin_word(self.word)

    def action_remove(self) -> None:
        embedding, word = self.scene.embedding, self.word
        if pins := [pin for pin in self.scene.pinned() if embedding and spelling(embedding, pin) == word]:
            for pin in pins:
                self.dashboard.unpin(pin)
            self.dashboard.say(f"Removed the pin on {word}.")
        else:
            self.action_unpin()

    def action_magnify(self, steps: int) -> None:
        self.change(zoom=min(max(self.state.zoom * 1.5 if steps > 0 else self.state.zoom / 1.5, 1), MOST_ZOOM))

    def action_density(self, factor: float) -> None:
        self.change(density=min(max(self.state.density * factor, 0.25), 4))

    def action_reset(self) -> None:
        self._pause()
        self.change(fit=self.state.fit + 1, zoom=1, centre=MapState.centre, moment=None)

    def action_play(self) -> None:
        if self.state.playing:
            self._pause()
        elif self._has_history():
            self._replay, self._rests = self.set_interval(TICK, self._advance), RESTS
            self.change(playing=True, moment=past_moment(self.scene, self.state) or 0)

    def action_step(self, step: int) -> None:
        """Go to the next kept moment, or the one before. A step beyond the last ends the replay."""
        self._pause()
        if self._has_history():
            last = len(self.scene.moments()) - 1
            moment = (last if self.state.moment is None else min(self.state.moment, last)) + step
            self.change(moment=None if moment > last else max(moment, 0))

    def on_screen_suspend(self) -> None:
        self._pause()

    def _has_history(self) -> bool:
        if len(self.scene.moments()) > 1:
            return True
        why = "This run has kept no earlier vectors yet." if self.scene.run else "Only a run has a history to replay."
        self.dashboard.say(why, "warn")
        return False

    def _advance(self) -> None:
        """One tick of the replay. It waits for the picture, so that a slow machine skips no moment."""
        if self.building or not self.state.playing:
            return
        if self._rests:
            self._rests -= 1
        elif self.state.moment is None or past_moment(self.scene, self.state) is None:
            self._pause()
            self.change(moment=None)
        else:
            moment = self.state.moment + 1 / MOVES
            self._rests = 0 if moment % 1 else RESTS
            self.change(moment=moment)

    def _pause(self) -> None:
        """Stop on a moment that was measured."""
        if self._replay:
            self._replay.stop()
            self._replay = None
            self.change(playing=False, moment=math.floor(self.state.moment or 0))


def _ranking(found: Sequence[Neighbour], detail: str, caption: str | None, name: str | None = None) -> View:
    rows = [
        (Text(visible(word), "bold" if rank < MARKED else ""), cosine(near), Bar(near))
        for rank, (word, near, _) in enumerate(found)
    ]
    table = Grid([Column(width=14), Column(right=True), Column()], rows, gap=1)
    return View(table, detail, caption, [one.word for one in found], name)


MAP_HELP = """Like words lie together, by t-SNE of their cosines, spread out to make room for the labels. Only \
nearness has meaning, and a plane loses much of it: lines and ● mark the true neighbours of the word under the cursor, \
and ◆ a pinned word. A dot gets its word when you zoom in. Two-dimensional vectors are shown as they are.

While a run trains, the map stands still until its words have changed enough to matter. A replay lays out each moment \
that the run kept, which holds only the frequent words; the movement between two moments is drawn, not measured.

For a sum such as king - man + woman, an arrow goes from man to king, and the same arrow from woman to the sum. ★ is \
the word nearest to the sum in the whole space, whichever looks nearest here."""
NEAR_HELP = """The exact nearest words to the one under the map's cursor, or to a sum, over the whole vocabulary. In a \
replay, they are those of that moment, among the frequent words that it kept."""
GROUPS_HELP = """The map's groups, each with its most typical words and its size: one for each pin, or k-means \
clusters of a word's neighbours or of the 2,000 most frequent words. Beside a sum, the cursor's neighbours."""
