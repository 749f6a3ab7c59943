"""Carry out a run's request, from its last checkpoint if it has one: `python -m w2vtui.launch.trainer RUN [RATE]`."""

import gc
import math
import sys
import warnings
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from w2vtui.corpus.tokens import normalise, segmenting_hint
from w2vtui.errors import Notice, TrainingError
from w2vtui.launch.process import on_stop_signal, serve
from w2vtui.launch.request import COUNT_MODELS, Job
from w2vtui.launch.run_files import MODEL, read_job
from w2vtui.monitor.callback import Monitor
from w2vtui.runs.folder import VECTORS
from w2vtui.runs.reader import Run


def run_job(
    run: Path | str, *, rate_factor: float | None = None, obey_signals: bool = False, stop_file: Path | None = None
) -> str:
    """Train and save, on any thread. Returns "finished" or "stopped"; a failure is recorded in the run, and raised.

    It stops at once if `stop_file` exists by the time the run shows as live. So whoever makes that file and then stops
    the live runs misses none.
    """
    run = Path(run)
    job = read_job(run)
    monitor = Monitor(
        run,
        resume=True,
        quiet=True,
        rate_factor=rate_factor,
        checkpoint_every=job.checkpoint_every,
        early_stopping=job.patience,
        evaluate=job.evaluate,
        wait_for_room=True,
    )
    with monitor, on_stop_signal(lambda _: monitor.request("stop")) if obey_signals else nullcontext():
        if stop_file and stop_file.exists():
            monitor.request("stop")
        _save(_train(job, run, monitor), monitor)
    return Run(run).status.state


def _train(job: Job, run: Path, monitor: Monitor) -> dict[str, Any]:
    """Returns what to save, by file name. All else is freed first, since saving makes a copy."""
    monitor.phase("reading")
    # These take a second, so they wait until the run shows that it has a trainer.
    from w2vtui.launch.building import empty_model, spare_a_tiny_corpus
    from w2vtui.launch.estimate import estimate
    from w2vtui.models.warm import warm_start
    from w2vtui_kernels.jit import on_compile

    def progress(share: float | None) -> None:
        monitor.phase("reading", detail="" if share is None else f"{share:.0%}")

    model, start = empty_model(job)
    with on_compile(lambda busy: monitor.on_phase("compiling" if busy else "reading")):
        held_out = job.read([job.validation], progress) if job.validation else None
        corpus = job.read_corpus(progress, run)
    monitor.describe(job.name, corpus.mode, corpus.fingerprint)
    monitor.validation, monitor.trace = held_out, [normalise(word, corpus.mode) for word in job.trace]
    if hint := segmenting_hint(corpus.tokens, corpus.counts):
        monitor.notice(hint)
    spare_a_tiny_corpus(job, model, corpus.words)
    needs = estimate(model, corpus)
    needs.check_memory()
    needs.check_disk(run, keeps_best=bool(job.patience))
    model.build_vocab(corpus)
    if start is not None:
        found = warm_start(model, start, job.freeze)
        warnings.warn(f"{found:,} of {len(model.wv):,} words start from {job.init}.", Notice, stacklevel=1)
        del start
    model.train(corpus, total_words=corpus.words, epochs=model.epochs, callbacks=[monitor])
    if (losses := getattr(model, "losses", ())) and all(map(math.isnan, losses)) and not monitor.stopped:
        raise TrainingError(
            "Nothing was trained: no line kept two words. Put each sentence on one line, or set --sample 0."
        )
    monitor.phase("saving")
    # `export` can put gensim's models together from the run.
    return ({MODEL: model} if job.settings.model in COUNT_MODELS else {}) | {VECTORS: model.wv}


def _save(results: dict[str, Any], monitor: Monitor) -> None:
    """Each result is one file, which is whole when it is copied alone."""
    from w2vtui.models.saving import ONE_FILE, save

    gc.collect(1)
    for name, result in results.items():
        monitor.save(name, partial(save, result, monitor.path / name, sep_limit=ONE_FILE))
        for side_file in monitor.path.glob(f"{name}.*.npy"):  # of a stop in format 1
            side_file.unlink()


if __name__ == "__main__":
    serve(lambda run: run_job(run, rate_factor=float(sys.argv[2]) if sys.argv[2:] else None, obey_signals=True))
