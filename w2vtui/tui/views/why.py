"""Why two words are close, on the Words screen: the contexts that they share, and sentences for each."""

import math
from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.console import Group
from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.concordance import Line, concordance, sampled_share
from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import parse_query, similarity
from w2vtui.analysis.shared_contexts import Reasons, counted_reasons, predicted_reasons
from w2vtui.grid import Bar, Column, Grid
from w2vtui.shortening import shortened
from w2vtui.text import plural, visible
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.widgets.panel import View

GAP = Text("…", "faint")
MARKED = "reverse second"


def _reasons(scene: Scene, pair: tuple[str, str]) -> Reasons:
    """Counts are kept for as long as the text stays the same, and predictions only until the next vectors."""
    embedding = scene.vectors()
    if any(len(parse_query(embedding, query)) > 1 for query in pair):
        raise Empty("This is for two words, not a sum. Press b to go back.")
    length = None if embedding.text is None else len(embedding.text)
    counted = scene.source_memo(("reasons", pair, length), lambda: counted_reasons(embedding, *pair))
    return counted or scene.memo(("reasons", pair), lambda: predicted_reasons(embedding, *pair))


def _text_name(scene: Scene) -> str:
    share = scene.memo("sampled share", lambda: sampled_share(scene.vectors()))
    return "the text" if share == 1 else f"a {min(share, 0.99) * 100:.2g}% sample of the text"


def view_shared(scene: Scene, pair: tuple[str, str], size: Size) -> View:
    embedding, (basis, shared) = scene.vectors(), _reasons(scene, pair)
    near = cosine(similarity(embedding, *pair))
    spell: Callable[[float], str]
    if basis == "text":
        spell, caption = "{:,}".format, f"uses with the context, in {_text_name(scene)}"
    elif basis == "model":
        why = "no text is kept" if embedding.text is None else "the kept text shows none"
        spell, caption = "{:.2%}".format, f"as the model predicts: {why}"
    else:
        spell, caption = cosine, "no contexts are known: these are near both"
    if not shared:
        raise Empty(f"Nothing ties {pair[0]} to {pair[1]} more than chance would. Their cosine is {near}.")
    columns = [
        Column("word" if basis == "vectors" else "context"),
        *(Column(shortened(word, max(size.width // 4, 10)), True) for word in pair),
        Column("tie"),
    ]
    rows = [
        (word, spell(first), spell(second), Bar(tie / shared[0].tie, "second")) for word, tie, first, second in shared
    ]
    name = "shared neighbours" if basis == "vectors" else "shared contexts"
    return View(Grid(columns, rows), f"cosine {near}", caption, [one.word for one in shared], name)


def view_sentences(scene: Scene, pair: tuple[str, str], which: int, cursor: int, size: Size) -> View:
    """The uses of one of the pair, with the context that is under the cursor."""
    embedding, shared = scene.vectors(), _reasons(scene, pair).shared
    context = shared[min(cursor, len(shared) - 1)].word if shared else None
    if (row := row_of(embedding, pair[which])) is None:
        raise Empty(f"'{pair[which]}' is not in the vocabulary, so none of its sentences were kept.")
    word, context_row = embedding.words[row], None if context is None else embedding.index[context]
    lines, uses, with_context = concordance(embedding, row, context_row, 2 * size.height)
    if not lines:
        raise Empty(f"'{word}' is not in what the run keeps, which is {_text_name(scene)}.")
    detail = plural(uses, "use") + ("" if context is None else f", {with_context:,} with {context}")
    gaps = "rare words are left out, unmarked" if embedding.gaps is None else "… marks words left out"
    drawn = (_centred(word, line, context, size.width) for line in lines)
    body = Group(*{line.plain: line for line in drawn}.values())  # a text often repeats itself
    return View(body, detail, f"from {_text_name(scene)}; {gaps}", name=shortened(word, 30))


def _centred(word: str, line: Line, context: str | None, width: int) -> Text:
    middle = Text(f" {shortened(word, max(width // 3, 10))} ", "bold accent")
    room, marked = max((width - middle.cell_len) // 2, 1), context if line.has_context else None
    sides = line.before[::-1], line.after
    nearer = min(sides, key=lambda side: side.index(marked) if marked in side else math.inf)
    left, right = (_side(side, marked, room, side is nearer) for side in sides)
    before, after = Text(" ").join(left[::-1]), Text(" ").join(right)
    style = "" if line.has_context or context is None else "muted"
    return Text.assemble(" " * (room - before.cell_len), before, middle, after, style=style, no_wrap=True)


def _side(words: Sequence[str | None], context: str | None, room: int, elide: bool) -> list[Text]:
    """The words that fit, from the middle outwards. With `elide`, some give way to keep the context in sight."""
    words = list(words)

    def fits(count: int) -> bool:
        return sum(1 + (1 if word is None else cell_len(visible(word))) for word in words[:count]) <= room + 1

    if elide and context is not None and context in words:
        while not fits((at := words.index(context)) + 1) and any(words[:at]):
            last = max(place for place in range(at) if words[place])
            words[last - (last > 0 and words[last - 1] is None) : at] = [None]
    count = next((count for count in range(len(words)) if not fits(count + 1)), len(words))
    return [GAP if w is None else Text(visible(w), MARKED if w == context else "") for w in words[:count]]


SHARED_HELP = """Two words get like vectors when the same words stand around them. These contexts are more common \
within the window of both than elsewhere. The tie is the geometric mean of the two smoothed PMIs, so words that are \
common everywhere do not count; the bars are scaled to the strongest. If the run's sample of the text shows none, \
the model's predictions stand in. Vectors without their model can only give the words that are near both."""
SENTENCES_HELP = """The word in the text, as training saw it. First come its uses with the context that is under the \
cursor, and then others, dimmed. A run keeps at most two million words of its text, in stretches that may begin or \
end within a sentence, and none of the words that were too rare for the vocabulary."""
