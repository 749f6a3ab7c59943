"""Carry out a run's request, from its last checkpoint if it has one: `python -m w2vtui.launch.trainer RUN [RATE]`."""

import gc
import math
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from w2vtui.corpus.tokens import normalise, segmenting_hint
from w2vtui.errors import TrainingError, notify
from w2vtui.launch.process import on_stop_signal, serve
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import MODEL, read_request, write_request
from w2vtui.monitor.callback import Monitor
from w2vtui.runs.folder import VECTORS
from w2vtui.runs.reader import Run
from w2vtui.specs.settings import as_flags
from w2vtui.text import plural

if TYPE_CHECKING:
    from gensim.utils import SaveLoad

    from w2vtui.launch.preparation import Prepared

LIVE_GROUPS = 2000
"""Of the groups whose last items are held out, so many are scored during training."""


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
    from w2vtui.launch.preparation import prepare
    from w2vtui.models.update import Updatable
    from w2vtui.models.warm import warm_start
    from w2vtui_kernels.jit import on_compile

    def progress(share: float | None) -> None:
        monitor.phase("reading", detail="" if share is None else f"{share:.0%}")

    with on_compile(lambda busy: monitor.on_phase("compiling" if busy else "reading")):
        ready = prepare(
            request, run, progress, lambda read: monitor.describe(request.name, read.mode, read.fingerprint)
        )
    _record(ready, run, monitor, chose=ready.request is not request)
    request, corpus, model, update = ready.request, ready.corpus, ready.model, ready.update
    ready.needs.check_memory()
    ready.needs.check_disk(run, keeps_best=bool(request.early_stopping))
    if update:
        update.prepare(cast(Updatable, model), corpus)  # a request with gensim's engine has no update
    else:
        model.build_vocab(corpus)
    if ready.start is not None:
        found, ready.start = warm_start(model, ready.start, request.freeze), None
        notify(f"{found:,} of {len(model.wv):,} words start from {request.init}.")
    callbacks = [update, monitor] if update else [monitor]
    model.train(corpus, total_words=corpus.words, epochs=request.settings.epochs, callbacks=callbacks)
    if (losses := getattr(model, "losses", ())) and all(map(math.isnan, losses)) and not monitor.stopped:
        raise TrainingError(
            "Nothing was trained: no group kept two items. Check --group-by."
            if request.group_by
            else "Nothing was trained: no line kept two words. Put each sentence on one line, or set --sample 0."
        )
    if update:
        notify(update.report)
    monitor.phase("saving")
    # `export` can put gensim's models together from the run.
    return ({} if request.settings.gensim_class else {MODEL: model}) | {VECTORS: model.wv}


def _record(ready: "Prepared", run: Path, monitor: Monitor, *, chose: bool) -> None:
    """Tell the run, its monitor and the user what has been settled."""
    from w2vtui.launch.held_out import write_held_out
    from w2vtui.launch.phrases import summary

    request, corpus = ready.request, ready.corpus
    monitor.validation, monitor.trace = ready.validation, [normalise(word, corpus.mode) for word in request.trace]
    if ready.phrases:
        notify(f"Joining {summary(ready.phrases)}.")
    if not request.group_by and (hint := segmenting_hint(corpus.tokens, corpus.counts)):
        monitor.notice(hint)
    if chose:
        write_request(run, request)
        if request.chosen:
            size = plural(corpus.words, "event" if request.group_by else "word")
            notify(f"Chosen for {size}: {' '.join(as_flags(request.chosen))}")
    if ready.held_out:
        write_held_out(run, ready.held_out)
        monitor.scorer = partial(ready.held_out.scores, part=slice(LIVE_GROUPS))
        notify(f"The last items of {plural(len(ready.held_out.groups), 'group')} are scored, and not trained on.")
        if earlier := request.init or request.update:
            monitor.notice(f"If {earlier} was trained on the held-out events, the scores are too high.")


def _save(results: "dict[str, SaveLoad]", monitor: Monitor) -> None:
    """Each result is one file, which is whole when it is copied alone."""
    from w2vtui.models.saving import ONE_FILE, save
    from w2vtui.vectors.formats.names import side_files

    gc.collect(1)
    for name, result in results.items():
        monitor.save(name, partial(save, result, monitor.path / name, sep_limit=ONE_FILE))
        for side_file in side_files(monitor.path / name):  # of a stop in format 1
            side_file.unlink()


if __name__ == "__main__":
    serve(lambda run: run_request(run, rate_factor=float(sys.argv[2]) if sys.argv[2:] else None, obey_signals=True))
