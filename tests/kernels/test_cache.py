"""The cache of compiled kernels, shared by real processes."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import os, sys, time
from pathlib import Path
from numba.types import IntegerLiteral
from w2vtui_kernels import jit

@jit.kernel
def double(size):
    return 2 * size

size, together = map(int, sys.argv[1:])

def replace_with_the_others(*paths, replace=os.replace):
    Path(f"ready-{size}").touch()
    while len(list(Path().glob("ready-*"))) < together:
        time.sleep(0.001)
    replace(*paths)

os.replace = replace_with_the_others
print(double.compile((IntegerLiteral(size),))(size), "cached" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def double(monkeypatch, tmp_path):
    """Run a tiny kernel in a process for each size. None saves its kernel until all are about to."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    Path("tiny.py").write_text(SCRIPT)

    def double(*sizes):
        lines = [[sys.executable, "tiny.py", str(size), str(len(sizes))] for size in sizes]
        processes = [subprocess.Popen(line, stdout=subprocess.PIPE, text=True) for line in lines]
        return [process.communicate()[0].strip() for process in processes]

    return double


def test_sizes_that_are_compiled_at_once_are_all_kept_apart(double):
    assert double(1, 2, 3) == ["2 compiled", "4 compiled", "6 compiled"]
    assert double(1, 2, 3) == ["2 cached", "4 cached", "6 cached"]


def test_another_signature_or_a_cut_off_file_is_a_miss(double):
    double(1, 2)
    first, second = Path("cache").rglob("*.nbc")
    second.write_bytes(first.read_bytes())
    first.write_bytes(first.read_bytes()[:100])
    assert double(1, 2) == ["2 compiled", "4 compiled"]
    assert double(1, 2) == ["2 cached", "4 cached"]
