"""From text to a vector file, as a whole process, beside the C and C++ trainers.

    python benchmarks/peers.py CORPUS FOLDER [--models sgns cbow hs fasttext] [--workers 2] [--rounds 3]

FOLDER holds the programs pSGNScc, word2vec and fasttext, built by you for this processor.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from command import measure
from gensim.models import KeyedVectors
from harness import Result, eight_lanes, interleave, scores
from window_models import MODELS

OURS = """
import sys, w2vtui
corpus, out, workers, seed = sys.argv[1:]
model = w2vtui.{name}(corpus_file=corpus, workers=int(workers), seed=int(seed), **{mode})
model.wv.save_word2vec_format(out, binary=True)
"""
WORD2VEC = (
    "-train {corpus} -output {out}.bin -binary 1 -threads {workers} "
    "-size 100 -iter 5 -alpha 0.025 -sample 1e-3 -window 5 -min-count 5"
)
FASTTEXT = "-input {corpus} -output {out} -thread {workers} -dim 100 -epoch 5 -lr 0.025 -t 1e-3 -ws 5 -minCount 5"
PEERS = {
    "sgns": f"pSGNScc {WORD2VEC} -negative 5 -batch-size 11 -C 8 -T 500000",
    "cbow": f"word2vec {WORD2VEC} -cbow 1 -negative 5",
    "hs": f"word2vec {WORD2VEC} -cbow 0 -hs 1 -negative 0",
    "fasttext": f"fasttext skipgram {FASTTEXT} -neg 5 -verbose 0",
}
"""Each with gensim's default settings."""


def ours(model: str, corpus: Path, workers: int, out: Path, variables: dict[str, str], seed: int) -> Result:
    script = OURS.format(name=MODELS[model][0], mode=MODELS[model][1])
    result = measure([sys.executable, "-P", "-c", script, str(corpus), str(out), str(workers), str(seed)], **variables)
    result.scores = scores(KeyedVectors.load_word2vec_format(out, binary=True))
    return result


def peer(model: str, corpus: Path, workers: int, out: Path, folder: Path, _seed: int) -> Result:
    program, *flags = (word.format(corpus=corpus, out=out, workers=workers) for word in PEERS[model].split())
    result, binary = measure([str(folder / program), *flags]), program != "fasttext"
    result.scores = scores(KeyedVectors.load_word2vec_format(f"{out}.{'bin' if binary else 'vec'}", binary=binary))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tiny, out = Path(scratch, "tiny.txt"), Path(scratch, "out")
        tiny.write_text("a b c\n" * 9)
        for model in args.models:
            sides = {}
            for name, variables in ("w2vtui", {}), ("8 lanes", eight_lanes()):
                ours(model, tiny, args.workers, out, variables, 1)  # fills the kernel cache
                sides[name] = partial(ours, model, args.corpus, args.workers, out, variables)
            sides[PEERS[model].split()[0]] = partial(peer, model, args.corpus, args.workers, out, args.folder.resolve())
            interleave(f"{model}: text to a vector file", sides, args.rounds)


if __name__ == "__main__":
    main()
