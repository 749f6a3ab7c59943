"""The form in which training kernels record real updates."""

import numpy as np

TERMS = 12
PER_CHUNK = 8
"""The most records that one kernel call writes."""

RECORD = np.dtype(
    [
        ("centre", np.int32),  # the word whose u moved
        ("context", np.int32),  # the word that it was asked to predict
        ("rate", np.float32),
        ("loss", np.float32),  # of this pair, before the step
        ("centre_gradient", np.float32),  # the norm of the gradient for the centre's u
        ("context_gradient", np.float32),  # and for the context's v, or the first node on its Huffman path
        ("terms", np.int32),  # how many of the next three are filled
        ("outputs", np.int32, TERMS),  # words; Huffman node n is -1 - n
        ("targets", np.float32, TERMS),  # the label, or GloVe's log count
        ("scores", np.float32, TERMS),
    ]
)
