"""The two palettes. Views name a style, such as "accent" or "bold warn", and never a colour."""

import io
from functools import cache

from rich.console import Console
from rich.theme import Theme as Styles
from textual.theme import Theme

COLOURS = {
    "dark": {
        "ground": "#12151c",
        "raised": "#232937",
        "faint": "#4d566b",
        "muted": "#8b94a8",
        "text": "#d9deea",
        "accent": "#5ccfe6",
        "second": "#c79bf2",
        "good": "#7fd88f",
        "warn": "#f2c05c",
        "bad": "#f76f7a",
        "third": "#6f9bff",
    },
    "light": {
        "ground": "#fbfaf7",
        "raised": "#e9e8e4",
        "faint": "#a9adb8",
        "muted": "#666d7d",
        "text": "#22262f",
        "accent": "#007c99",
        "second": "#8540bf",
        "good": "#1d8239",
        "warn": "#a86500",
        "bad": "#c9263a",
        "third": "#2a52d1",
    },
}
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
        dark=name == "dark",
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
    styles |= {"base": f"{colours['text']} on {colours['ground']}", "picked": f"bold on {colours['raised']}"}
    return Console(
        file=io.StringIO(), theme=Styles(styles), markup=False, emoji=False, highlight=False, legacy_windows=False
    )
