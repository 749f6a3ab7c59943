from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from gensim.utils import SaveLoad

def pseudorandom_weak_vector(size: int, seed_string: str, hashfxn: Callable[[str], int]) -> np.ndarray: ...

class KeyedVectors(SaveLoad):
    vector_size: int
    index_to_key: list[Any]
    key_to_index: dict[Any, int]
    next_index: int
    vectors: np.ndarray
    vectors_lockf: np.ndarray
    norms: np.ndarray | None
    expandos: dict[str, np.ndarray]
    def __init__(self, vector_size: int) -> None: ...
    def __len__(self) -> int: ...
    def get_index(self, key: Any) -> int: ...
    def allocate_vecattrs(self, attrs: Iterable[str] = ..., types: Iterable[type] = ...) -> None: ...
    def sort_by_descending_frequency(self) -> None: ...
