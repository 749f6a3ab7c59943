"""Large inputs: 200 million words, a vocabulary of two million, and ten times the usual size for the other commands.

python benchmarks/large.py FOLDER [--corpus FILE] [--groups NAME ...] [--only-ours] [--workers 2]

Each side is a whole process. The peer is a gensim script or, where that takes minutes, our own command at the usual
size. Inputs are made once, and kept in FOLDER, which needs 10 GB. They are copies of the corpus with made-up words
mixed in, so that there are new words and pairs to the end. Without a corpus, words are drawn by Zipf's law.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count, islice
from pathlib import Path

import numpy as np
from command import GENSIM_LOAD, W2VTUI, measure
from harness import Result, interleave

from w2vtui import read_corpus
from w2vtui.analysis.scoring.judgements import standard_sets
from w2vtui.files.atomic import atomic

MILLION = 1_000_000
VOCABULARY = 2 * MILLION
TRAIN = """
import sys
from {} import Word2Vec
text, workers, min_count, *out = sys.argv[1:]
model = Word2Vec(corpus_file=text, epochs=1, min_count=int(min_count), workers=int(workers))
"""
SAVE = """
import time
began = time.perf_counter()
model.save(out[0])
open(out[1], "w").write(str(time.perf_counter() - began))
"""
LOAD = "import sys; from {} import Word2Vec; Word2Vec.load(sys.argv[1])"
MEANS = """
import numpy
numpy.save(sys.argv[3], [wv.get_mean_vector(line.split() or [""]) for line in open(sys.argv[2])])
"""
DOC2VEC = """
import sys
from gensim.models.doc2vec import TaggedDocument
from {} import Doc2Vec
documents = [TaggedDocument(line.split(), [number]) for number, line in enumerate(open(sys.argv[1]))]
Doc2Vec(documents, dm=0, epochs=1, workers=int(sys.argv[2]))
"""
SCRIPT = """
import sys
from gensim.models import Word2Vec
model = Word2Vec([line.split() for line in open(sys.argv[1])], epochs=3, workers=int(sys.argv[2]))
model.wv.most_similar(model.wv.index_to_key[100])
"""
PACKAGES = {"w2vtui": "w2vtui", "gensim": "gensim.models"}


def zipf(rng: np.random.Generator, kinds: int, size: int | tuple[int, int]) -> np.ndarray:
    return (kinds ** rng.random(size)).astype(np.int32) - 1


def w2vtui(*words: object) -> list[str]:
    return [*W2VTUI, *map(str, words)]


def python(source: str, *words: object) -> list[str]:
    return [sys.executable, "-c", source, *map(str, words)]


class Inputs:
    def __init__(self, folder: Path, corpus: Path | None) -> None:
        self.folder, self.corpus = folder, corpus

    def _kept(self, name: str, parts: Callable[[np.random.Generator], Iterable[bytes]]) -> Path:
        if not (path := self.folder / name).exists():
            with atomic(path) as staged, staged.open("wb") as file:
                file.writelines(parts(np.random.default_rng(list(name.encode()))))
        return path

    @cached_property
    def _base(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Ids with -1 after each line, their spellings, and the first id of a made-up word."""
        if self.corpus:
            corpus = read_corpus(self.corpus)
            ids, tokens = np.array(corpus.ids[: 10 * MILLION]), corpus.tokens[: VOCABULARY // 2]
            ids[ids >= len(tokens)] = 0
        else:
            scored = sorted({word.lower() for each in standard_sets() for item in each.items for word in item})
            tokens = [*scored, *(f"w{n}" for n in range(50_000))]
            ids = zipf(np.random.default_rng(0), len(tokens), 10 * MILLION)
            ids[22::23] = -1
        made_up = (f"x{n}" for n in range(VOCABULARY - len(tokens)))
        return ids, np.array([*(f"{word} " for word in (*tokens, *made_up)), "\n"], object), len(tokens)

    def text(self, millions: int, every_word: bool = False) -> Path:
        """One word in fifty is made up. With `every_word` it is one in ten, and all of them take turns."""

        def parts(rng: np.random.Generator) -> Iterator[bytes]:
            (base, spellings, first), left, turns = self._base, millions * MILLION, count()
            while left:
                places = np.flatnonzero(base >= 0)[:left]
                ids, mixed = base[: places[-1] + 1].copy(), places[rng.integers(10) :: 10 if every_word else 50]
                drawn = np.fromiter(islice(turns, len(mixed)), int) if every_word else zipf(rng, VOCABULARY, len(mixed))
                ids[mixed], left = first + drawn % (VOCABULARY - first), left - len(places)
                yield "".join(spellings[ids].tolist()).encode() + b"\n"

        return self._kept(f"{millions}m{'-wide' * every_word}.txt", parts)

    def events(self, rows: int) -> Path:
        """Ten events a user, in no order."""

        def parts(rng: np.random.Generator) -> Iterator[bytes]:
            columns = rng.integers(rows // 10, size=rows), zipf(rng, rows // 30, rows), rng.integers(10**9, size=rows)
            yield b"user,item,time\n"
            yield from (b"%d,%d,%d\n" % row for row in zip(*(column.tolist() for column in columns), strict=True))

        return self._kept(f"{rows}-events.csv", parts)

    def histories(self, lines: int) -> Path:
        def parts(rng: np.random.Generator) -> Iterator[bytes]:
            return (" ".join(map(str, items)).encode() + b"\n" for items in zipf(rng, 3000, (lines, 8)).tolist())

        return self._kept(f"{lines}-histories.txt", parts)

    def vectors(self, words: int, seed: int = 0) -> Path:
        """Random ones. Those of two seeds share nine words in ten."""

        def parts(rng: np.random.Generator) -> Iterator[bytes]:
            yield b"%d 100\n" % words
            for word, row in enumerate(rng.standard_normal((words, 100), np.float32), seed * words // 10):
                yield b"w%d %b\n" % (word, row.tobytes())

        return self._kept(f"{words}-vectors-{seed}.bin", parts)


class Bench:
    def __init__(self, inputs: Inputs, workers: int, only_ours: bool) -> None:
        self.inputs, self.workers, self.only_ours = inputs, workers, only_ours
        self.out, self._runs = inputs.folder / "out", count()

    def compare(self, title: str, sides: dict[str, list[str]]) -> dict[str, list[Result]]:
        wanted = {name: command for name, command in sides.items() if not (self.only_ours and name == "gensim")}
        return interleave(title, {name: lambda _, run=command: measure(run) for name, command in wanted.items()}, 1)

    def tenfold(self, title: str, command: Callable[[int], list[str]], usual: int) -> None:
        self.compare(title, {"usual": command(usual), "tenfold": command(10 * usual)})

    def train(self, source: Path, *flags: object, run: Path | None = None) -> list[str]:
        """One epoch of CBOW, unless the flags say otherwise, so that what is not training shows."""
        where = "--run", run or self.out / f"run-{next(self._runs)}", "--workers", self.workers, "--plain"
        return w2vtui("train", source, *where, *(flags or ONE_EPOCH))

    def trained(self, name: str, source: Path, *flags: object) -> Path:
        if not (run := self.inputs.folder / name).exists():
            measure(self.train(source, *flags, run=self.out / name))
            (self.out / name).rename(run)
        return run

    def corpus(self) -> None:
        text = self.inputs.text(200)
        ours, theirs = (python(TRAIN.format(package), text, self.workers, 5) for package in PACKAGES.values())
        self.compare("CBOW on 200 million words", {"w2vtui": ours, "command": self.train(text), "gensim": theirs})

    def vocabulary(self) -> None:
        text, run, title = self.inputs.text(20, every_word=True), self.out / "run", "Two million words"
        ours, theirs = (
            python(TRAIN.format(package) + SAVE, text, self.workers, 1, self.out / "model", self.out / f"{side}.time")
            for side, package in PACKAGES.items()
        )
        command = self.train(text, *ONE_EPOCH, "--min-count", 1, run=run)
        self.compare(f"{title}: train and save", {"w2vtui": ours, "command": command, "gensim": theirs})
        saves = {side: self.out / f"{side}.time" for side in PACKAGES}
        seconds = {side: Result(float(path.read_text())) for side, path in saves.items() if path.exists()}
        interleave(f"{title}: of that, save", {side: lambda _, took=took: took for side, took in seconds.items()}, 1)
        loads = {side: python(LOAD.format(package), self.out / "model") for side, package in PACKAGES.items()}
        self.compare(f"{title}: load", loads)
        for path in self.out.glob("model*"):
            path.unlink()
        for words, script in [
            (["similar", run, "x7"], "wv.most_similar('x7')"),
            (["export", run, self.out / "out.bin"], "wv.save_word2vec_format(sys.argv[2], binary=True)"),
        ]:
            peer = python(GENSIM_LOAD + script, run / "vectors.kv", self.out / "out.bin")
            self.compare(f"{title}: {words[0]}", {"w2vtui": w2vtui(*words), "gensim": peer})
        usual = self.trained("words", self.inputs.text(9))
        self.compare(f"{title}: eval", {"usual": w2vtui("eval", usual), "w2vtui": w2vtui("eval", run)})

    def embed(self) -> None:
        run, text = self.trained("words", self.inputs.text(9)), self.inputs.text(20)
        peer = python(GENSIM_LOAD + MEANS, run / "vectors.kv", text, self.out / "theirs.npy")
        ours = w2vtui("embed", run, text, self.out / "ours.npy")
        self.compare("embed, 20 million words", {"w2vtui": ours, "gensim": peer})

    def predict(self) -> None:
        run, histories = self.trained("items", self.inputs.events(300_000), *BY_USER), self.inputs.histories
        self.tenfold(
            "predict, 100,000 histories", lambda n: w2vtui("predict", run, "--histories", histories(n)), 10_000
        )

    def events(self) -> None:
        flags = *BY_USER, "--epochs", 1
        self.tenfold("train --group-by, 3 million events", lambda n: self.train(self.inputs.events(n), *flags), 300_000)

    def phrases(self) -> None:
        flags = *ONE_EPOCH, "--phrases"
        self.tenfold("train --phrases, 90 million words", lambda n: self.train(self.inputs.text(n), *flags), 9)

    def update(self) -> None:
        flags = "--update", self.trained("words", self.inputs.text(9)), "--epochs", 1
        self.tenfold("train --update, 20 million new words", lambda n: self.train(self.inputs.text(n), *flags), 2)

    def merge(self) -> None:
        def command(words: int) -> list[str]:
            sources = (self.inputs.vectors(words, seed) for seed in range(3))
            return w2vtui("merge", *sources, "--out", self.out / f"{words}.kv")

        self.tenfold("merge, three sources of 800,000 words", command, 80_000)

    def neighbours(self) -> None:
        def command(words: int) -> list[str]:
            return w2vtui("similar", self.inputs.vectors(words), "--all", "--out", self.out / f"{words}.csv")

        self.tenfold("similar --all, 200,000 words, which is a hundred times the pairs", command, 20_000)

    def doc2vec(self) -> None:
        text = self.inputs.text(9)
        sides = {side: python(DOC2VEC.format(package), text, self.workers) for side, package in PACKAGES.items()}
        self.compare("DBOW on 9 million words", sides)

    def script(self) -> None:
        (script := self.out / "script.py").write_text(SCRIPT)
        words = list(map(str, (script, self.inputs.text(9), self.workers)))
        sides = {"w2vtui": w2vtui("python", *words), "gensim": [sys.executable, *words]}
        self.compare("w2vtui python, CBOW on lists of 9 million words", sides)


ONE_EPOCH = "--model", "cbow", "--preset", "gensim", "--epochs", 1
BY_USER = "--field", "item", "--group-by", "user", "--order-by", "time"
GROUPS = "corpus vocabulary embed predict events phrases update merge neighbours doc2vec script".split()  # noqa: SIM905


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", type=Path, help="a sentence a line")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--only-ours", action="store_true")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    bench = Bench(Inputs(given.folder, given.corpus), given.workers, given.only_ours)
    os.environ["W2VTUI_HOME"] = str(bench.out / "home")
    for group in given.groups:
        bench.out.mkdir(parents=True)
        try:
            getattr(bench, group)()
        finally:
            shutil.rmtree(bench.out)


if __name__ == "__main__":
    main()
