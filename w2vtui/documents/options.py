"""The choices for documents' vectors. This module is light enough for `--help`."""

from typing import Literal

Weighting = Literal["sif", "mean"]
