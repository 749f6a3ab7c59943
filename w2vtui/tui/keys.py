"""The keys. A screen binds a verb and never a key, so that a key means the same wherever it works."""

from enum import Enum, unique

from textual.binding import Binding


@unique
class Verb(Enum):
    """What the user wants done. Its value lists its keys, by Textual's names."""

    UP = "up,k"
    DOWN = "down,j"
    LEFT = "left"
    RIGHT = "right"
    PAGE_UP = "pageup"
    PAGE_DOWN = "pagedown"
    FIRST = "home"
    LAST = "end"
    FAR_LEFT = "shift+left"
    FAR_RIGHT = "shift+right"
    NEXT_PANEL = "tab"
    PREVIOUS_PANEL = "shift+tab"
    ZOOM = "z"
    CANCEL = "escape"

    FIND = "slash"
    OPEN = "enter"
    BACK = "b,backspace"
    MARK = "space"
    PIN = "a"
    REMOVE = "x"
    VERSUS = "v"
    WHY = "w"
    DOCUMENTS = "D"

    VIEW = "m"
    ORDER = "o"
    REVERSE = "O"
    MORE = "plus,equals_sign"
    LESS = "minus"
    NEXT = "right_square_bracket"
    PREVIOUS = "left_square_bracket"
    DENSER = "greater_than_sign"
    SPARSER = "less_than_sign"
    LOG = "l"
    TIME = "T"
    RESET = "0"

    PLAY = "p"
    RATE = "r"
    CHECKPOINT = "c"
    STOP = "s"
    STEP = "g"
    FORWARD = "f"
    FAR_FORWARD = "F"
    UNDO = "u"
    INPUT = "i"

    NEW = "n"
    CLONE = "N"
    SWEEP = "S"
    DEMO = "d"

    COPY = "y"
    EXPORT = "e"
    THEME = "t"
    HELP = "question_mark"
    COMMANDS = "ctrl+p"
    LEAVE = "q"
    INTERRUPT = "ctrl+c"


SHOWN = {
    Verb.DOWN: "↑ ↓",
    Verb.RIGHT: "← →",
    Verb.NEXT_PANEL: "tab",
    Verb.OPEN: "enter",
    Verb.MORE: "+-",
    Verb.NEXT: "[ ]",
    Verb.DENSER: "< >",
    Verb.COMMANDS: "ctrl+p",
}
"""How a key is written. Of two opposite verbs, one is described and stands for both."""


def key(verb: Verb, action: str, short: str = "", long: str = "", *, shown: str | None = None) -> Binding:
    """A key binding. Its `short` name goes in the footer, and its `long` one in the help and the command palette."""
    display = shown or SHOWN.get(verb)
    return Binding(verb.value, action, short, show=bool(short), tooltip=long, key_display=display, priority=True)
