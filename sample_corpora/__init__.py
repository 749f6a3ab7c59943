"""Small corpora to try things on, usable as `sample:NAME`."""
