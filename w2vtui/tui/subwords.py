"""FastText's n-grams on the Words screen: what each adds to a word, and how much of an unseen word was trained."""

from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.words import Unit, ngram_shares
from w2vtui.grid import Bar, Column, Grid
from w2vtui.shortening import shortened
from w2vtui.text import signed
from w2vtui.tui.scene import Scene
from w2vtui.tui.widgets.panel import View


def _units(scene: Scene, word: str) -> list[Unit]:
    return scene.memo(("units", word), lambda: ngram_shares(scene.vectors(), word))


def unseen(scene: Scene, word: str) -> Text:
    units = _units(scene, word)
    shares = [unit.share for unit in units if unit.origin == "trained"]
    trained = f"{len(shares)} of {len(units)} n-grams are trained, {min(max(sum(shares), 0), 1):.0%} of its vector"
    return Text(f"{shortened(word, 20)} is unseen: {trained}.", "warn")


def view_ngrams(scene: Scene, word: str, size: Size) -> View:
    units = sorted(_units(scene, word), key=lambda unit: -unit.share)
    top, both_ways = max([abs(unit.share) for unit in units], default=0) or 1, any(u.share < -0.005 for u in units)
    rows = [
        (
            text,
            f"{signed(100 * share, 1)}%",
            Bar(share / top, "accent" if origin == "trained" else "warn", both_ways),
            "" if origin == "trained" else Text(origin, "warn"),
            f"{length:.2f}",
        )
        for text, share, length, origin in units
    ]
    columns = [Column("unit"), Column("share", True), Column(), Column(right=True)]
    columns.append(Column("length", True, "muted", optional=True))
    trained = sum(unit.origin == "trained" for unit in units)
    return View(Grid(columns, rows, gap=1 if size.width < 60 else 2), f"{trained} of {len(units)} trained")


HELP = """A FastText word is the mean of its own row and its n-grams' rows. A share is a unit's length along \
the word's vector; the shares add up to 100%. An unseen word has only the n-grams, and one that is in no known word \
was never trained: its row is untouched, or by a collision of hashes belongs to some other n-gram."""
