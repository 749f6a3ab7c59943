"""The numbers that shape a tile. This loads no Numba, so that a trace can follow the kernel's steps without."""

TOP = 8
"""So many nodes at the top of the Huffman tree are scored once for an input, however many of its paths cross them."""
BATCH = 96
"""Groups of outputs are scored until there are so many terms, and then they all move."""
HASH = 4095
"""Small tables are indexed by these bits of a row's number."""
USUAL_RATE = 0.025
HIGHEST_RATE = 0.25
MOST_PULL = 0.5
MOST_NODE_PULL = 0.1


def tile_positions(skip_gram: bool, words: float, alpha: float) -> int:
    """For a run of so many words.

    A tile's inputs learn nothing from each other, so a short run or a high rate gets small tiles.
    """
    most = (32 if skip_gram else 64) / max(1, alpha / (2 * USUAL_RATE))
    return max(1, int(min(most, words / 1000)))


def noise_shape(skip_gram: bool, negative: int, pairs: float, positions: int, alpha: float) -> tuple[int, int]:
    """How many draws of noise an input with so many pairs is scored against, and how many such sets a tile has.

    Skip-gram's inputs share one set. Fewer draws than their pairs would have, each with more weight, save time, but
    under four fifths they cost quality, and sooner at a high rate. CBOW's neighbouring windows have words in common,
    so they take turns with several sets, each of which serves about five. Inputs with one pair come from
    different documents, and can share more widely.
    """
    if skip_gram:
        share = min(1, 0.8 * max(1, alpha / USUAL_RATE))
        return max(negative, min(2 * round(negative * pairs * share / 2), 512)), 1
    return negative, min(positions, 12 if pairs > 1 else 4)


def pull_limits(rate: float) -> tuple[float, float]:
    """The most that the sizes of a row's errors, times the rate, may add up to in a tile: for a word, and for a node.

    Every score in a tile is taken before any row moves, so a row that many terms pull at once would overshoot. Past
    its limit, its step is scaled down. Past the highest sound rate the limits give way quickly: held down, such a run
    would end with useless vectors and a loss that raises no alarm.
    """
    slack = min(max(1, rate / HIGHEST_RATE), 1000) ** 3
    return MOST_PULL * slack, max(MOST_NODE_PULL, rate) * slack
