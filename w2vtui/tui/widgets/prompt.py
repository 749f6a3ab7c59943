"""The line on which the user answers a question, with completions above it.

The app hands it keys directly. Textual's Input gets them through a queue, so that on a slow link, where keys come in
bursts, the letters of a word could be taken for commands.
"""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text
from textual.strip import Strip

from w2vtui.text import visible
from w2vtui.tui.paths import last_part
from w2vtui.tui.widgets.lines import LineWidget, fitting, key_hint, paint_line

LONGEST_ANSWER = 1000


@dataclass(frozen=True)
class Question:
    label: str
    then: Callable[[str], object]
    hint: str = ""
    complete: Callable[[str], Sequence[str]] | None = None
    """Gives the ways to finish the last word typed. It is called on a thread."""
    confirm: bool = False
    """One key answers it, and only `y` is a yes."""
    path: bool = False
    """The answer is one path, so `complete` gets all of it, spaces too."""


@dataclass(frozen=True)
class Line:
    """A prompt's text on each side of the cursor and its completions, as they stood at one moment."""

    before: str
    after: str = ""
    selected: bool = False
    offers: Sequence[str] = ()
    chosen: int | None = None

    def tail(self, width: int, style: str = "") -> Text:
        """As much of the text before the cursor as fits."""
        text = visible(self.before)
        if cell_len(text) > width:
            text = "…" + text[-max(width, 1) :]
            while len(text) > 1 and cell_len(text) > width:
                text = "…" + text[2:]
        return Text(text, style)

    def shown(self, width: int) -> Text:
        if self.selected:
            return self.tail(width, "reverse")
        after = visible(self.after)
        return Text.assemble(self.tail(width - 2), (after[:1] or " ", "reverse"), after[1:])

    def offered(self, width: int) -> Text:
        """The completions that fit, among them the chosen one."""
        first = self.chosen or 0
        if sum(cell_len(visible(word)) + 2 for word in self.offers[: first + 1]) <= width - 4:
            first = 0
        on_show = enumerate(self.offers[first : first + width // 3], first)
        words = [Text(visible(word), "reverse accent" if n == self.chosen else "") for n, word in on_show]
        return Text.assemble(("tab ", "accent"), fitting(words, width - 4)) if words else Text()


def starting_with(choices: Iterable[str]) -> Callable[[str], list[str]]:
    """A completer over fixed choices."""
    return lambda typed: [choice for choice in choices if choice.startswith(typed)]


class Prompt(LineWidget):
    question: Question | None = None
    before = after = ""
    """The text on each side of the cursor."""
    words: Sequence[str] = ()
    chosen: int | None = None
    selected = False
    """Whether typing replaces the text."""
    _earlier_words = ""
    _last_word = ""

    @property
    def line(self) -> Line:
        offers = list(map(last_part, self.words)) if self.question and self.question.path else self.words
        return Line(self.before, self.after, self.selected, offers, self.chosen)

    def open(self, question: Question, text: str = "", *, selected: bool = False) -> None:
        self.question, self.before, self.after, self.selected = question, text, "", selected and bool(text)
        self.display = True
        self._edited()

    def close(self) -> None:
        self.question, self.display = None, False

    def press(self, key: str, typed: str = "") -> None:
        """`typed` is the key's character, or pasted text."""
        question = self.question
        if question is None:
            return
        if question.confirm or key in ("enter", "escape"):
            self.close()
            answer = (self.before + self.after).strip()
            if typed.lower() == "y" if question.confirm else key == "enter" and answer:
                question.then(answer)
        elif key in ("tab", "down", "shift+tab", "up"):
            self._choose(question, 1 if key in ("tab", "down") else -1)
        else:
            self._edit(key, typed)
            self._edited()

    def _edit(self, key: str, typed: str) -> None:
        replaces = self.selected and typed and not typed.startswith(",")  # a comma adds to a list
        before, after, self.selected = "" if replaces else self.before, self.after, False
        self.before, self.after = {
            "backspace": (before[:-1], after),
            "delete": (before, after[1:]),
            "left": (before[:-1], before[-1:] + after),
            "right": (before + after[:1], after[1:]),
            "home": ("", before + after),
            "ctrl+a": ("", before + after),
            "end": (before + after, ""),
            "ctrl+e": (before + after, ""),
            "ctrl+u": ("", after),
            "ctrl+k": (before, ""),
            "ctrl+w": (re.sub(r"\S*\s*$", "", before, count=1), after),
        }.get(key, ((before + re.sub(r"[\t\r\n]+", " ", typed))[:LONGEST_ANSWER], after))

    def _edited(self) -> None:
        self.words, self.chosen = (), None
        self._last_word = self.before if self.question and self.question.path else self.before.rpartition(" ")[2]
        self._earlier_words = self.before.removesuffix(self._last_word)
        if self.question and self.question.complete:
            threading.Thread(target=self._complete, args=(self.question, self._last_word), daemon=True).start()
        self.redraw()

    def _choose(self, question: Question, step: int) -> None:
        if not self.words and question.complete:
            self.words = question.complete(self._last_word)
        if self.words:
            self.chosen = (min(step, 0) if self.chosen is None else self.chosen + step) % len(self.words)
            word = self.words[self.chosen]
            self.before = word if question.path else self._earlier_words + visible(word)
            if question.path and len(self.words) == 1:  # the next Tab goes into a folder
                self._edited()
            self.redraw()

    def _complete(self, question: Question, typed: str) -> None:
        if question.complete:
            self.call_later(self._offer, question, typed, question.complete(typed))

    def _offer(self, question: Question, typed: str, words: Sequence[str]) -> None:
        if question is self.question and typed == self._last_word and self.chosen is None:
            self.words = () if question.path and list(words) == [typed] else words
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        question, offers = self.question or Question("", str), self.line.offered(width - 2)
        label = Text(f" {question.label} ", "bold warn" if question.confirm else "bold accent")
        if question.confirm:
            line = Text.assemble(label, key_hint("y", "yes"), "  ", key_hint("n", "no"))
        else:
            line = Text.assemble(label, ("› ", "accent"), self.line.shown(width - label.cell_len - 2))
            if offers and not self.before and not self.after:
                line.append(question.hint, "muted")
        lines = (Text.assemble(" ", offers or (visible(question.hint), "muted")), line)
        return [paint_line(line, width, self.app.theme, "overlay") for line in lines]
