"""The line on which the user answers a question, with completions above it.

The app hands it keys directly. Textual's Input gets them through a queue, so that on a slow link, where keys come in
bursts, the letters of a word could be taken for commands.
"""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.strip import Strip

from w2vtui.text import visible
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


def starting_with(choices: Iterable[str]) -> Callable[[str], list[str]]:
    """A completer over fixed choices."""
    return lambda typed: [choice for choice in choices if choice.startswith(typed)]


class Prompt(LineWidget):
    question: Question | None = None
    before = after = ""
    """The text on each side of the cursor."""
    words: Sequence[str] = ()
    chosen: int | None = None
    _earlier_words = ""
    _last_word = ""

    def open(self, question: Question, text: str = "") -> None:
        self.question, self.before, self.after = question, text, ""
        self.display = True
        self._edited()

    def press(self, key: str, typed: str = "") -> None:
        """`typed` is the key's character, or pasted text."""
        question = self.question
        if question is None:
            return
        if question.confirm or key in ("enter", "escape"):
            self.question, self.display = None, False
            answer = (self.before + self.after).strip()
            if typed.lower() == "y" if question.confirm else key == "enter" and answer:
                question.then(answer)
        elif key in ("tab", "down", "shift+tab", "up"):
            self._choose(question, 1 if key in ("tab", "down") else -1)
        else:
            self._edit(key, typed)
            self._edited()

    def _edit(self, key: str, typed: str) -> None:
        before, after = self.before, self.after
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
        self._last_word = self.before.rpartition(" ")[2]
        self._earlier_words = self.before.removesuffix(self._last_word)
        if self.question and self.question.complete:
            threading.Thread(target=self._complete, args=(self.question.complete, self._last_word), daemon=True).start()
        self.redraw()

    def _choose(self, question: Question, step: int) -> None:
        if not self.words and question.complete:
            self.words = question.complete(self._last_word)
        if self.words:
            self.chosen = (min(step, 0) if self.chosen is None else self.chosen + step) % len(self.words)
            self.before = self._earlier_words + visible(self.words[self.chosen])
            self.redraw()

    def _complete(self, complete: Callable[[str], Sequence[str]], typed: str) -> None:
        self.call_later(self._offer, typed, complete(typed))

    def _offer(self, typed: str, words: Sequence[str]) -> None:
        if typed == self._last_word and self.chosen is None:
            self.words = words
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        question = self.question or Question("", str)
        words = [Text(visible(w), "reverse accent" if n == self.chosen else "") for n, w in enumerate(self.words)]
        if self.chosen and sum(word.cell_len + 2 for word in words[: self.chosen + 1]) > width - 6:
            words = words[self.chosen :]
        above = Text.assemble((" tab ", "accent"), fitting(words, width - 6)) if words else Text()
        label = Text(f" {question.label} ", "bold warn" if question.confirm else "bold accent")
        if question.confirm:
            line = Text.assemble(label, key_hint("y", "yes"), "  ", key_hint("n", "no"))
        else:
            before, after = Text(visible(self.before)), visible(self.after)
            while before and label.cell_len + before.cell_len + 4 > width:
                before = before[1:]
            line = Text.assemble(label, ("› ", "accent"), before, (after[:1] or " ", "reverse"), after[1:])
            if above and not self.before and not self.after:
                line.append(question.hint, "muted")
        lines = (above or Text(f" {visible(question.hint)}", "muted"), line)
        return [paint_line(line, width, self.app.theme, "overlay") for line in lines]
