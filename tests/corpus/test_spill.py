"""Arrays that are built piece by piece, and giving memory back."""

import platform
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui import Word2Vec
from w2vtui.corpus.spill import ArrayWriter, on_disk
from w2vtui.models.window import job


@given(st.lists(st.lists(st.integers(0, 99), max_size=5), max_size=5), st.integers(1, 20))
def test_pieces_come_back_in_order_and_go_to_disk_only_past_the_room(pieces, room):
    writer, whole = ArrayWriter(np.int32, room, "numbers"), [item for piece in pieces for item in piece]
    for piece in pieces:
        writer.write(np.array(piece, np.int32))
    array = writer.finish()
    assert (array.tolist(), on_disk(array)) == (whole, len(whole) > room)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps what is freed")
def test_freed_arrays_are_given_back():
    code = """
import psutil
from w2vtui.corpus.spill import release_freed
kept = [b"x" * 100_000 for _ in range(300)][::30]
before = psutil.Process().memory_info().rss
release_freed()
print(before - psutil.Process().memory_info().rss)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) > 20e6


@pytest.mark.parametrize(("sentences", "releases"), [(10, 0), (100, 1)])
def test_training_gives_memory_back_once_and_only_after_a_large_read(sentences, releases, monkeypatch):
    calls = []
    monkeypatch.setattr(job, "LARGE_WORDS", 100)
    monkeypatch.setattr(job, "release_freed", lambda: calls.append(1))
    Word2Vec([["a", "b", "c"]] * sentences, vector_size=20, sample=0, workers=1)
    assert len(calls) == releases
