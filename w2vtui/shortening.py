"""Cutting names to a width, so that what tells them apart is kept."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len, set_cell_size

from w2vtui.text import visible


def shortened(name: str, width: int) -> str:
    """One name, cut in the middle."""
    return _ends(visible(name), width, width // 2)


@lru_cache(64)
def told_apart(names: tuple[str, ...], width: int) -> Mapping[str, str]:
    """For each name, a visible form of at most `width` cells that keeps what tells it from the others.

    It tries to keep whole words and numbers, then letters and short numbers, and at last only the name's two ends.
    """
    short = {name: visible(name) for name in names}
    for token in (r"\d[\d.]*(?:e-\d+)?|[^\W\d_]+|.", r"\d+\.\d+|\d+e-\d+|\d{1,4}|."):
        if all(cell_len(text) <= width for text in short.values()):
            break
        alike: dict[tuple[str, ...], dict[str, list[str]]] = {}
        for name, pieces in _pieces({name: re.findall(token, visible(name)) for name in short}):
            alike.setdefault(tuple(pieces[::2]), {})[name] = pieces[1::2]
        for fillers, group in alike.items():  # these are cut in the same way, so that they line up
            if any(cell_len(short[name]) > width for name in group):
                room = width - max(cell_len("".join(keys)) for keys in group.values())
                if (cut := _cut_fillers(fillers, room)) is not None:
                    for name, keys in group.items():
                        short[name] = "".join(filler + key for filler, key in zip(cut, [*keys, ""], strict=True))
    return {name: _ends(text, width, 2 * width // 3) for name, text in short.items()}


def _pieces(tokens: Mapping[str, list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each name as filler, key, filler and so on. A key is where names that began alike part ways."""
    tree: dict[str, dict] = {}
    for parts in tokens.values():
        node = tree
        for part in (*parts, ""):
            node = node.setdefault(part, {})
    for name, parts in tokens.items():
        node, marked = tree, []
        for part in parts:
            marked.append((len(node) > 1, part))
            node = node[part]
        pieces = ["".join(part for _, part in run) for _, run in groupby(marked, key=lambda pair: pair[0])]
        pieces = ["", *pieces] if marked and marked[0][0] else pieces
        yield name, pieces if len(pieces) % 2 else [*pieces, ""]


def _cut_fillers(fillers: Sequence[str], room: int) -> list[str] | None:
    """The fillers in `room` cells, if that can be done. Each keeps its last word, which labels the key after it."""

    def cut(filler: str, most: int) -> str:
        label = re.findall(r"[^\W_]*[\W_]*$", filler)[0]
        if cell_len(filler) <= most or cell_len(label) < most:
            return re.sub("[-_ ]?[^-_ ]*…", "…", _ends(filler, most, cell_len(label)))  # no half of a word
        before = filler.removesuffix(label)
        return re.sub(r"\W…|_…", "…", _ends((before if len(before) < 2 else "…") + label, min(most, 5), 0))

    for most in range(room, 0, -1):
        # The last filler labels nothing, so it gives way first, unless it is the whole name.
        labels = [cut(filler, most) for filler in fillers[:-1]]
        left = room - cell_len("".join(labels))
        if left >= bool(fillers[-1]):
            last = _ends(fillers[-1], left, 0 if labels else left // 2)
            return [*labels, re.sub(r"[-_ ]([^-_ ]{0,2}|[\d.]+)…$", "…", last)]
    return None


def _ends(text: str, width: int, tail: int) -> str:
    """The text in `width` cells, with an ellipsis before its last `tail` cells if it is longer."""
    if cell_len(text) <= width:
        return text
    tail = min(tail, width - 1)
    return f"{set_cell_size(text, width - 1 - tail).rstrip()}…{set_cell_size(text[::-1], tail).rstrip()[::-1]}"
