"""One file a screen. The screen `name` is the class `NamePage` in `name.py`."""

SCREENS = ("train", "words", "map", "sampling", "trace", "counts", "runs", "vocab")
"""In the order of their tabs and number keys."""
