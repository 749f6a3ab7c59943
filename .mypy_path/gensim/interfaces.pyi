from collections.abc import Iterator
from typing import Any

class TransformedCorpus:
    corpus: Any
    def __init__(self, obj: Any, corpus: Any, *args: Any, **kwargs: Any) -> None: ...
    def __iter__(self) -> Iterator[Any]: ...
