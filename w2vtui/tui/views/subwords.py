"""FastText's n-grams on the Words screen: what each adds to a word, and how much of an unseen word was trained."""

from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import parse_query
from w2vtui.analysis.words import Origin, Unit, ngram_origins, ngram_shares
from w2vtui.grid import Bar, Column, Grid
from w2vtui.shortening import shortened
from w2vtui.text import signed
from w2vtui.tui.scene import Scene
from w2vtui.tui.widgets.panel import View


def _units(scene: Scene, word: str) -> list[tuple[Unit, Origin]]:
    embedding = scene.vectors()
    return scene.memo(
        ("units", word), lambda: list(zip(ngram_shares(embedding, word), ngram_origins(embedding, word), strict=True))
    )


def unseen(scene: Scene, query: str) -> list[Text]:
    """A warning for each of the query's words that only its n-grams stand for."""
    embedding = scene.vectors()
    return [_warning(scene, word) for _, word in parse_query(embedding, query) if row_of(embedding, word) is None]


def _warning(scene: Scene, word: str) -> Text:
    units = _units(scene, word)
    shares = [unit.share for unit, origin in units if origin == "trained"]
    trained = f"{len(shares)} of {len(units)} n-grams are trained, {min(max(sum(shares), 0), 1):.0%} of its vector"
    return Text(f"{shortened(word, 20)} is unseen: {trained}.", "warn")


def view_ngrams(scene: Scene, word: str, size: Size) -> View:
    units = sorted(_units(scene, word), key=lambda pair: -pair[0].share)
    shares = [unit.share for unit, _ in units]
    top, both_ways = max(map(abs, shares), default=0) or 1, min(shares, default=0) < -0.005
    rows = [
        (
            text,
            f"{signed(100 * share, 1)}%",
            Bar(share / top, "accent" if origin == "trained" else "warn", both_ways),
            "" if origin == "trained" else Text(origin, "warn"),
            f"{length:.2f}",
        )
        for (text, share, length), origin in units
    ]
    columns = [Column("unit"), Column("share", True), Column(), Column(right=True)]
    columns.append(Column("length", True, "muted", optional=True))
    trained = sum(origin == "trained" for _, origin in units)
    return View(Grid(columns, rows, gap=1 if size.width < 60 else 2), f"{trained} of {len(units)} trained")


HELP = """A FastText word is the mean of its own row and its n-grams' rows. A share is a unit's length along \
the word's vector; the shares add up to 100%. An unseen word has only the n-grams, and one that is in no known word \
was never trained: its row is untouched, or by a collision of hashes belongs to some other n-gram."""
