"""The palettes. Views name a style, such as "accent" or "bold warn", and never a colour."""

import io
from functools import cache

from rich.console import Console
from rich.theme import Theme as Styles
from textual.theme import Theme

THEMES = ("dark", "light", "dark-16", "light-16")
"""The last two are for 16-colour terminals, where the pale colours of the others would all turn grey."""
_ROLES = {
    "ground": ("#12151c", "#fbfaf7", "#000000", "#ffffff"),
    "raised": ("#232937", "#e9e8e4", "#000000", "#ffffff"),
    "faint": ("#4d566b", "#a9adb8", "#555555", "#aaaaaa"),
    "muted": ("#8b94a8", "#666d7d", "#aaaaaa", "#555555"),
    "text": ("#d9deea", "#22262f", "#ffffff", "#000000"),
    "accent": ("#5ccfe6", "#007c99", "#55ffff", "#0000aa"),
    "second": ("#c79bf2", "#8540bf", "#ff55ff", "#aa00aa"),
    "third": ("#6f9bff", "#2a52d1", "#5555ff", "#00aaaa"),
    "good": ("#7fd88f", "#1d8239", "#55ff55", "#00aa00"),
    "warn": ("#f2c05c", "#a86500", "#ffff55", "#aa5500"),
    "bad": ("#f76f7a", "#c9263a", "#ff5555", "#aa0000"),
}
COLOURS = {name: {role: colours[at] for role, colours in _ROLES.items()} for at, name in enumerate(THEMES)}
SERIES = ("accent", "second", "warn", "good", "third", "bad")
"""Styles for things that only need telling apart."""


def series(number: int) -> str:
    return SERIES[number % len(SERIES)]


def theme(name: str) -> Theme:
    colours = COLOURS[name]
    return Theme(
        name,
        primary=colours["accent"],
        secondary=colours["second"],
        accent=colours["accent"],
        warning=colours["warn"],
        error=colours["bad"],
        success=colours["good"],
        foreground=colours["text"],
        background=colours["ground"],
        surface=colours["raised"],
        panel=colours["raised"],
        dark=name.startswith("dark"),
    )


@cache
def console(name: str) -> Console:
    """A console that knows the palette's styles and takes every string as plain text."""
    colours = COLOURS[name]
    styles = {
        f"{weight}{role}": f"{weight}{colour}"
        for role, colour in colours.items()
        for weight in ("", "bold ", "reverse ")
    }
    styles["base"] = f"{colours['text']} on {colours['ground']}"
    styles["overlay"] = f"{colours['text']} on {colours['raised']}"
    styles["picked"] = f"bold on {colours['raised']}"
    return Console(
        file=io.StringIO(), theme=Styles(styles), markup=False, emoji=False, highlight=False, legacy_windows=False
    )
