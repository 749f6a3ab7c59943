"""What is going wrong with a training run, in plain words, with the cure."""

import msgspec


class Alert(msgspec.Struct, frozen=True):
    kind: str
    """nan, divergence, overshoot, collapse, plateau, subsampling, overfitting or disk."""
    message: str
    cure: str

    @property
    def fatal(self) -> bool:
        """A run that ends with such an alert has failed."""
        return self.kind in ("nan", "divergence")

    def __str__(self) -> str:
        return f"{self.message} {self.cure}"
