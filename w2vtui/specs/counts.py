"""What the specs of the models that are fitted to co-occurrence counts share."""

from numbers import Integral
from typing import Literal

from w2vtui.errors import InputError
from w2vtui.specs.setting import Setting
from w2vtui.specs.settings import Settings, TableSizes


class CountSettings(Settings):
    window = Settings.window.but(high=10_000)
    epochs = Settings.epochs.but(default=15, lenient=False)
    weighting = Setting[str](Literal["harmonic", "linear", "flat"], "harmonic", "How a pair's distance counts.")
    memory = Setting[int | None](
        int, None, "Counts above this many bytes, such as 2GB, go to disk.", 0, changes_vectors=False, is_size=True
    )

    def check(self, command_line: bool = False) -> None:
        super().check(command_line)
        for name in ("vector_size", "window", "epochs", "workers"):
            if not isinstance(value := getattr(self, name), Integral):
                raise InputError(f"{name} must be a whole number, not {value!r}.")

    @property
    def distance_weighting(self) -> str:
        return self.weighting

    def table_sizes(self, words: int) -> TableSizes:
        """The model's `forecast` adds the counts to the memory."""
        table = 4 * words * self.vector_size
        return TableSizes(trained=2 * table, derived=table, result=4 * table, memory=3 * table)
