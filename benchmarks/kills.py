"""Kill trainers at random moments, resume them, and check that the vectors are those of an unbroken run, bit for bit.

python benchmarks/kills.py [CORPUS] [--kills 50] [--models sgns,cbow,fasttext,glove,softmax] [--seed 1]

A run is killed again and again until it finishes, and then another is started. The kills aim in turn at a point of
training, a checkpoint being written, another point, the final save, and any time since the process started.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import Counter
from itertools import cycle
from pathlib import Path

from gensim.models import KeyedVectors

from w2vtui.files.atomic import PARTIAL
from w2vtui.files.scratch import spill_folder
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.launch.start import start_trainer
from w2vtui.launch.trainer import run_request
from w2vtui.runs.folder import CHECKPOINT, VECTORS
from w2vtui.runs.reader import Run

SETTINGS = {
    "sgns": {"epochs": 100},
    "cbow": {"epochs": 200},
    "fasttext": {"epochs": 60, "bucket": 20_000},
    "glove": {"epochs": 500},
    "softmax": {"epochs": 50},
}
"""About a second each on the default corpus."""


def contents(run: Path) -> tuple[list[str], bytes, bytes]:
    vectors = KeyedVectors.load(str(run / VECTORS))
    return (
        vectors.index_to_key,
        vectors.vectors.tobytes(),
        getattr(vectors, "vectors_ngrams", vectors.vectors).tobytes(),
    )


def kill_once(run: Run, aim: str, chance: random.Random) -> str | None:
    """Start a trainer and kill it. Returns what it was doing, or None if it finished first."""
    before = run.refresh()
    leftovers = set(run.path.glob(f"{PARTIAL}*"))

    def writing(name: str) -> bool:
        return bool(set(run.path.glob(f"{PARTIAL}*{name}")) - leftovers)

    child = start_trainer(run.path)
    moment, share = time.monotonic() + chance.uniform(0, 2.5), chance.uniform(before.progress, 1)
    while not child.ended.wait(0.0005):
        status = run.refresh()
        if aim == "any time":
            due = time.monotonic() > moment
        elif status.trainers == before.trainers:
            due = False
        elif aim == "final save":
            due = status.state == "saving" and writing("")
        else:
            due = status.state == "training" and (
                writing(CHECKPOINT) if aim == "checkpoint" else status.progress > share
            )
        if due:
            child.process.kill()
            child.ended.wait()
            if run.refresh().state == "finished":
                return None
            return "checkpoint" if writing(CHECKPOINT) else status.state.replace("lost", "starting")
    if run.refresh().state != "finished":
        child.relay()
        raise SystemExit(f"The trainer ended as {run.status.state}: {run.status.error}")
    return None


def check(corpus: str, model: str, kills: int, scratch: Path, chance: random.Random) -> bool:
    settings = {"model": model, "workers": 1} | (SETTINGS[model] if corpus == "sample:forms" else {})
    whole = create_run(RunRequest.make([corpus], settings), scratch / model, listed=False)
    run_request(whole)
    landed: Counter[str] = Counter()
    aims, same = cycle(("training", "checkpoint", "training", "final save", "any time")), []
    while landed.total() < kills:
        run = Run(create_run(RunRequest.make([corpus], settings, checkpoint_every=0.02), scratch / "run", listed=False))
        while landed.total() < kills and (where := kill_once(run, next(aims), chance)):
            landed[where] += 1
        if run.refresh().state != "finished":
            run_request(run.path)
        same.append(contents(run.path) == contents(whole))
        shutil.rmtree(run.path)
    places = ", ".join(f"{count} {where}" for where, count in landed.most_common())
    print(f"{model}: {sum(same)} of {len(same)} runs bit-identical after {kills} kills ({places})", flush=True)
    return all(same)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?", default="sample:forms")
    parser.add_argument("--kills", type=int, default=50, help="for each model")
    parser.add_argument("--models", default=",".join(SETTINGS))
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance = random.Random(args.seed)
    with tempfile.TemporaryDirectory(dir=spill_folder()) as scratch:
        results = [check(args.corpus, model, args.kills, Path(scratch), chance) for model in args.models.split(",")]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
