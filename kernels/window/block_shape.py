"""How much of a window goes in one block. It loads no Numba, so that a trace can follow the kernel's steps without."""

OUTPUTS = 6
MOST_INPUTS = 64


def inputs_per_block(count: int, rate: float, on_path: bool) -> int:
    """How many of a window's `count` inputs go in one block.

    An output row takes their summed pull, and past 0.25 it overshoots and can reach NaN. A window strong enough to
    settle its outputs all by itself keeps gensim's quality only with smaller steps. So does a Huffman path, where every
    node pulls at full strength.
    """
    pull = 0.1 if on_path or count * rate > 0.75 else 0.25
    return max(1, int(pull / max(rate, pull / MOST_INPUTS)))
