"""The line on which the user answers a question, with completions above it.

The app hands it keys directly. Textual's Input gets them through a queue, so that on a slow link, where keys come in
bursts, the letters of a word could be taken for commands.
"""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.message import Message
from textual.strip import Strip

from w2vtui.text import visible
from w2vtui.tui.widgets.lines import Lines, fitting, paint_line

LONGEST = 1000


@dataclass(frozen=True)
class Question:
    label: str
    then: Callable[[str], object]
    hint: str = ""
    complete: Callable[[str], Sequence[str]] | None = None
    """Gives the ways to finish the last word typed. It is called on a thread."""
    text: str = ""
    confirm: bool = False
    """One key answers it, and only `y` is a yes."""


class Prompt(Lines):
    class Completed(Message):
        def __init__(self, typed: str, words: Sequence[str]) -> None:
            super().__init__()
            self.typed, self.words = typed, words

    question: Question | None = None
    before = after = ""
    """The text on each side of the cursor."""
    words: Sequence[str] = ()
    chosen: int | None = None
    _stem = ""
    _asked = ""

    def open(self, question: Question) -> None:
        self.question, self.before, self.after = question, question.text, ""
        self.display = True
        self._edited()

    def close(self) -> None:
        self.question = None
        self.display = False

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
        }.get(key, ((before + re.sub(r"[\t\r\n]+", " ", typed))[:LONGEST], after))

    def _edited(self) -> None:
        self.words, self.chosen = (), None
        self._asked = self.before.rpartition(" ")[2]
        self._stem = self.before.removesuffix(self._asked)
        if self.question and (complete := self.question.complete):
            typed = self._asked
            threading.Thread(
                target=lambda: self.post_message(self.Completed(typed, complete(typed))), daemon=True
            ).start()
        self.redraw()

    def _choose(self, question: Question, step: int) -> None:
        if not self.words and question.complete:
            self.words = question.complete(self._asked)
        if self.words:
            self.chosen = (min(step, 0) if self.chosen is None else self.chosen + step) % len(self.words)
            self.before = self._stem + visible(self.words[self.chosen])
            self.redraw()

    def on_prompt_completed(self, message: Completed) -> None:
        if message.typed == self._asked and self.chosen is None:
            self.words = message.words
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        question = self.question or Question("", str)
        words = [Text(visible(w), "reverse accent" if n == self.chosen else "") for n, w in enumerate(self.words)]
        if self.chosen and sum(word.cell_len + 2 for word in words[: self.chosen + 1]) > width - 6:
            words = words[self.chosen :]
        above = Text.assemble((" tab ", "accent"), fitting(words, width - 6)) if words else Text()
        label = Text(f" {question.label} ", "bold warn" if question.confirm else "bold accent")
        if question.confirm:
            line = Text.assemble(
                label, ("y", "bold accent"), (" yes  ", "muted"), ("n", "bold accent"), (" no", "muted")
            )
        else:
            before, after = Text(visible(self.before)), visible(self.after)
            while before and label.cell_len + before.cell_len + 4 > width:
                before = before[1:]
            line = Text.assemble(label, ("› ", "accent"), before, (after[:1] or " ", "reverse"), after[1:])
            if above and not self.before and not self.after:
                line.append(question.hint, "muted")
        lines = (above or Text(f" {visible(question.hint)}", "muted"), line)
        return [paint_line(line, width, self.app.theme, "overlay") for line in lines]
