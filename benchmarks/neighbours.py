"""Every word's ten nearest neighbours, against the bare matrix product, gensim, and faiss's flat index.

Usage: python benchmarks/neighbours.py [SOURCE] [--faiss PYTHON] [--threads N]

Without a SOURCE it takes 80,000 random vectors of 100 dimensions. gensim is timed on 2,000 words, and scaled up.
faiss runs under PYTHON, so that it can have an environment of its own, and is left out if that cannot import it.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from harness import Result, interleave, timed
from threadpoolctl import threadpool_limits

from w2vtui import all_neighbours, load_vectors
from w2vtui.machine import usable_cpus

FAISS = """
import sys, time, faiss, numpy
vectors = numpy.load(sys.argv[1])
faiss.omp_set_num_threads(int(sys.argv[2]))
start, index = time.perf_counter(), faiss.IndexFlatIP(vectors.shape[1])
index.add(vectors)
index.search(vectors, 11)
print(time.perf_counter() - start)
"""


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("source", nargs="?")
    parser.add_argument("--faiss", default=sys.executable)
    parser.add_argument("--threads", type=int, default=usable_cpus())
    given = parser.parse_args()
    if given.source:
        wv = load_vectors(given.source)
    else:
        wv = KeyedVectors(100)
        wv.add_vectors(list(map(str, range(80_000))), np.random.default_rng(1).standard_normal((80_000, 100), "f4"))
    unit = wv.get_normed_vectors()

    def ours(_: int) -> Result:
        with timed() as result:
            all_neighbours(wv, workers=given.threads, progress=False)
        return Result(result.seconds)

    def product(_: int) -> Result:
        room = np.empty((1024, len(unit)), np.float32)
        with timed() as result:
            for start in range(0, len(unit), len(room)):
                np.matmul(block := unit[start : start + len(room)], unit.T, out=room[: len(block)])
        return Result(result.seconds)

    def gensim(_: int) -> Result:
        with timed() as result:
            for word in (words := wv.index_to_key[:2000]):
                wv.most_similar(word)
        return Result(result.seconds * len(wv) / len(words))

    def faiss(_: int) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "unit.npy"), unit)
            return Result(float(subprocess.check_output([given.faiss, "-c", FAISS, path, str(given.threads)])))

    sides = {"w2vtui": ours, "product": product, "gensim": gensim}
    if not subprocess.run([given.faiss, "-c", "import faiss"], capture_output=True).returncode:
        sides["faiss"] = faiss
    small = KeyedVectors(2)
    small.add_vectors(["a", "b"], np.eye(2))
    all_neighbours(small)  # compiles the kernel
    with threadpool_limits(given.threads):
        interleave(f"Neighbours of {len(wv):,} words, {given.threads} thread(s)", sides, 1)


if __name__ == "__main__":
    main()
