"""Measuring a long record without parsing it, since a parser makes a Python object of every item."""

import numpy as np


class QuoteScanner:
    """Finds certain ASCII characters outside double quotes, in text that is given a block at a time."""

    def __init__(self, wanted: str) -> None:
        self._unwanted = bytes(set(range(256)) - set(f'"{wanted}'.encode()))
        self._in_quotes = False

    def scan(self, text: str) -> np.ndarray:
        """The codes of the wanted characters that are not quoted, and of the closing quotes, in order."""
        codes = np.frombuffer(text.encode(errors="replace").translate(None, self._unwanted), np.uint8)
        in_quotes = np.logical_xor.accumulate(np.append(self._in_quotes, codes == ord('"')))
        self._in_quotes = in_quotes[-1]
        return codes[~in_quotes[1:]]

    def count(self, text: str) -> int:
        return int(np.count_nonzero(self.scan(text) != ord('"')))


class JsonEndScanner:
    """Finds the block in which a JSON string, array or object ends."""

    def __init__(self) -> None:
        self._brackets, self._depth, self._backslash = QuoteScanner("[]{}"), 0, ""

    def ends_in(self, text: str) -> bool:
        text = (self._backslash + text).replace("\\\\", "").replace('\\"', "")
        self._backslash = "\\" if text.endswith("\\") else ""
        codes = self._brackets.scan(text)
        opens, closes = (codes == ord("[")) | (codes == ord("{")), (codes == ord("]")) | (codes == ord("}"))
        steps = opens.view(np.int8) - closes.view(np.int8)
        depths = self._depth + np.cumsum(steps, dtype=np.int32)
        self._depth += int(steps.sum())
        return bool((depths <= 0).any())
