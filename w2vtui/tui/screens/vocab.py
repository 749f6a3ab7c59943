"""Vocab: every word in a chosen order, the clusters of the frequent ones, and an axis between two."""

from collections.abc import Sequence

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.views import browsing
from w2vtui.tui.views.browsing import CLUSTER_COUNTS, VocabState, Window
from w2vtui.tui.widgets.panel import Panel, Stack


class VocabPage(Page[VocabState]):
    BINDINGS = [
        key(Verb.FIND, "search", "find", "List the words that match a pattern such as *ing, or go to a place"),
        key(Verb.BACK, "back", "all", "List all the words again"),
        key(Verb.ORDER, "order", "order", "Order by frequency, length of vector or movement"),
        key(Verb.VERSUS, "versus", "axis", "Make an axis from two words"),
        key(Verb.OPEN, "open", "open", "Look up the word under the cursor, or list the cluster's words"),
        key(Verb.PIN, "pin_word", "pin", "Pin the word to the Train screen and the Map"),
        key(Verb.REVERSE, "reverse", "reverse", "Reverse the order"),
        key(Verb.MORE, "clusters(1)", "clusters", "Make more clusters, or fewer"),
        key(Verb.LESS, "clusters(-1)"),
        key(Verb.NEXT, "since(1)", "since", "Measure movement from a later or an earlier moment"),
        key(Verb.PREVIOUS, "since(-1)"),
    ]
    state = VocabState()
    place = 0
    """The cursor's place in the whole list. The panel holds only the rows on show."""

    def panels(self) -> ComposeResult:
        self.words = self.panel("list", browsing.view_list, "words", "/ finds words; b lists them all", LIST_HELP)
        self.axis = self.panel("axis", browsing.view_axis, "axis", "v makes an axis from two words", AXIS_HELP)
        self.clusters = self.panel("clusters", browsing.view_clusters, "clusters", "", CLUSTERS_HELP)
        with Horizontal():
            yield self.words
            with Stack(classes="rows"):
                yield self.clusters
                yield self.axis

    def rebuild(self) -> None:
        """Scroll the list to its cursor first."""
        if self.prompt.is_mounted and isinstance(view := self.words.view, Window):
            self.place, room = max(min(self.place, view.total - 1), 0), max(self.words.inside.height - 1, 1)
            top = min(max(self.state.top, self.place - room + 1), self.place, max(view.total - room, 0))
            if top != self.state.top:
                return self.change(top=top)
            self.words.move(self.place - view.top - self.words.cursor)
        super().rebuild()

    def _go_to_place(self, place: int) -> None:
        self.place = place
        self.rebuild()

    def _relist(self, **fields: object) -> None:
        self.place = 0
        self.change(top=0, **fields)

    def action_move(self, lines: int) -> None:
        if self.current is self.words:
            self._go_to_place(self.place + lines)
        else:
            super().action_move(lines)

    def on_panel_clicked(self, clicked: Panel.Clicked) -> None:
        """Textual calls Page's handler too."""
        if clicked.panel is self.words and isinstance(view := self.words.view, Window):
            self._go_to_place(view.top + self.words.cursor)

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        if self.words.region.contains_point(event.screen_offset):
            self._go_to_place(self.place + (1 if isinstance(event, events.MouseScrollDown) else -1))

    on_mouse_scroll_up = on_mouse_scroll_down

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return bool(self.state.typed) or self.state.cluster is not None
        return action != "since" or len(browsing.earlier_moments(self.scene)) > 1

    def action_search(self) -> None:
        self.ask_words("find", self._find, "patterns such as *ing or un*able, some words, or a place such as #5000")

    def _find(self, typed: str) -> None:
        number, embedding = typed[1:].replace(",", ""), self.scene.embedding
        if typed[0] == "#" and number.isdecimal() and embedding and typed not in embedding.index:
            self._go_to_place(int(number) - 1)
        else:
            self._relist(typed=typed, cluster=None)
        self.go_to(self.words)

    def action_back(self) -> None:
        self._relist(typed="", cluster=None)

    def action_order(self) -> None:
        orders = browsing.ORDERS if browsing.earlier_moments(self.scene) else browsing.ORDERS[:-1]
        self._relist(order=orders[(browsing.ORDERS.index(self.state.order) + 1) % len(orders)], reverse=False)

    def action_reverse(self) -> None:
        self._relist(reverse=not self.state.reverse)

    def action_since(self, step: int) -> None:
        moments = browsing.earlier_moments(self.scene)
        self.change(since=moments[min(max(browsing.moment(self.scene, self.state) + step, 0), len(moments) - 1)])

    def action_clusters(self, step: int) -> None:
        at = min(max(CLUSTER_COUNTS.index(self.state.clusters) + step, 0), len(CLUSTER_COUNTS) - 1)
        self.change(clusters=CLUSTER_COUNTS[at])
        self.go_to(self.clusters)

    def action_versus(self) -> None:
        self.ask_queries("axis", self._set_axis, "two words or sums, such as he she")

    def _set_axis(self, ends: Sequence[str]) -> None:
        if len(ends) != 2:
            self.dashboard.say("An axis needs two words or sums, such as: he she", "warn")
            return
        self.change(axis=(ends[0], ends[1]))
        self.go_to(self.axis)

    def action_open(self) -> None:
        if self.current and (word := self.current.picked) is not None:
            if self.current is self.clusters:
                self._relist(typed="", cluster=word)
            else:
                self.look_up(word)

    def action_pin_word(self) -> None:
        self.pin_word(self.current.picked if self.current else None)


LIST_HELP = """Each word with its place in this list, its count and the length of its vector. "Moved" is the angle \
through which the vector has turned since an earlier moment of the run; a run keeps those only for its most frequent \
words. In a pattern, * is any letters, ? is one letter, and [aeiou] is one of those. ◆ marks a pinned word."""
CLUSTERS_HELP = """Groups of like words among the most frequent, by k-means on their directions, with the size of \
each. The tightest comes first, and each is named by the words nearest to its centre. Enter lists a cluster's words, \
and places them on the axis."""
AXIS_HELP = """The listed words' cosines with the direction from one word to another; the bars are scaled to the \
longest. Of a long list it shows the two extremes among the most frequent words, and the pinned words. To place words \
of your own, type them after /."""
