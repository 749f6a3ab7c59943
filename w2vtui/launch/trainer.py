"""Carry out a run's request, from its last checkpoint if it has one: `python -m w2vtui.launch.trainer RUN [RATE]`."""

import gc
import math
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from w2vtui.corpus.tokens import normalise, segmenting_hint
from w2vtui.errors import TrainingError, notify
from w2vtui.launch.process import on_stop_signal, serve
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import MODEL, read_request, write_request
from w2vtui.monitor.callback import Monitor
from w2vtui.runs.folder import VECTORS
from w2vtui.runs.reader import Run
from w2vtui.specs.settings import as_flags

if TYPE_CHECKING:
    from gensim.utils import SaveLoad


def run_request(
    run: Path | str, *, rate_factor: float | None = None, obey_signals: bool = False, stop_file: Path | None = None
) -> str:
    """Train and save, on any thread. Returns "finished" or "stopped"; a failure is recorded in the run, and raised.

    It stops at once if `stop_file` exists by the time the run shows as live. So whoever makes that file and then stops
    the live runs misses none.
    """
    run = Path(run)
    request = read_request(run)
    monitor = Monitor(
        run,
        resume=True,
        quiet=True,
        rate_factor=rate_factor,
        checkpoint_every=request.checkpoint_every,
        early_stopping=request.early_stopping,
        evaluate=request.evaluate,
        wait_for_room=True,
    )
    with monitor, on_stop_signal(lambda _: monitor.request("stop")) if obey_signals else nullcontext():
        if stop_file and stop_file.exists():
            monitor.request("stop")
        _save(_train(request, run, monitor), monitor)
    return Run(run).status.state


def _train(request: RunRequest, run: Path, monitor: Monitor) -> "dict[str, SaveLoad]":
    """Returns what to save, by file name. All else is freed first, since saving makes a copy."""
    monitor.phase("reading")
    # These take a second, so they wait until the run shows that it has a trainer.
    from w2vtui.launch.building import empty_model, skip_subsampling_if_tiny
    from w2vtui.launch.estimate import estimate
    from w2vtui.models.warm import warm_start
    from w2vtui_kernels.jit import on_compile

    def progress(share: float | None) -> None:
        monitor.phase("reading", detail="" if share is None else f"{share:.0%}")

    model, start = empty_model(request)
    with on_compile(lambda busy: monitor.on_phase("compiling" if busy else "reading")):
        held_out = request.read([request.validation], progress) if request.validation else None
        corpus = request.read_corpus(progress, run)
    monitor.describe(request.name, corpus.mode, corpus.fingerprint)
    monitor.validation, monitor.trace = held_out, [normalise(word, corpus.mode) for word in request.trace]
    if hint := segmenting_hint(corpus.tokens, corpus.counts):
        monitor.notice(hint)
    if request.must_choose and corpus.words:
        write_request(run, request := request.fitted_to(corpus))
        model, start = empty_model(request)
        if request.chosen:
            notify(f"Chosen for {corpus.words:,} words: {' '.join(as_flags(request.chosen))}")
    skip_subsampling_if_tiny(request, model, corpus.words)
    needs = estimate(model, corpus)
    needs.check_memory()
    needs.check_disk(run, keeps_best=bool(request.early_stopping))
    model.build_vocab(corpus)
    if start is not None:
        found = warm_start(model, start, request.freeze)
        notify(f"{found:,} of {len(model.wv):,} words start from {request.init}.")
        del start
    model.train(corpus, total_words=corpus.words, epochs=request.settings.epochs, callbacks=[monitor])
    if (losses := getattr(model, "losses", ())) and all(map(math.isnan, losses)) and not monitor.stopped:
        raise TrainingError(
            "Nothing was trained: no line kept two words. Put each sentence on one line, or set --sample 0."
        )
    monitor.phase("saving")
    # `export` can put gensim's models together from the run.
    return ({} if request.settings.gensim_class else {MODEL: model}) | {VECTORS: model.wv}


def _save(results: "dict[str, SaveLoad]", monitor: Monitor) -> None:
    """Each result is one file, which is whole when it is copied alone."""
    from w2vtui.models.saving import ONE_FILE, save

    gc.collect(1)
    for name, result in results.items():
        monitor.save(name, partial(save, result, monitor.path / name, sep_limit=ONE_FILE))
        for side_file in monitor.path.glob(f"{name}.*.npy"):  # of a stop in format 1
            side_file.unlink()


if __name__ == "__main__":
    serve(lambda run: run_request(run, rate_factor=float(sys.argv[2]) if sys.argv[2:] else None, obey_signals=True))
