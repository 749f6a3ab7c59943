"""A run for each call of `train`, in a program that knows nothing of Monitor."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping
from functools import cache, wraps
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from w2vtui.errors import EXPECTED, explain
from w2vtui.launch.reporting import say

if TYPE_CHECKING:
    from w2vtui.monitor.callback import Monitor

SMALL_CALL = 1_000_000
"""Words, over all epochs. Recording a smaller call can take longer than the call does."""
SMALL_RUNS = 10
"""Only this many small calls of a process become runs."""

_small_calls = count(1)
_say_once = cache(say)


def watched(train: Callable[..., Any]) -> Callable[..., Any]:
    """`train`, with a new Monitor among the callbacks of each call that has none."""
    signature = inspect.signature(train)

    @wraps(train)
    def watching(model: Any, *args: Any, **kwargs: Any) -> Any:
        from w2vtui.monitor.callback import Monitor

        if sys._getframe(1).f_globals.get("__name__", "").startswith("w2vtui."):  # such as a trial for an estimate
            return train(model, *args, **kwargs)
        _, *given = signature.bind(model, *args, **kwargs).arguments.items()
        arguments = dict(given)
        arguments |= arguments.pop("kwargs", {})
        callbacks = list(arguments.pop("callbacks", None) or ())
        if not any(isinstance(each, Monitor) for each in callbacks) and _deserves_run(model, arguments):
            callbacks += _new_monitor()
        return train(model, **arguments, callbacks=callbacks)

    return watching


def _deserves_run(model: Any, arguments: Mapping[str, Any]) -> bool:
    corpus = arguments.get("corpus_iterable")
    examples = len(corpus) if isinstance(corpus, list | tuple) else arguments.get("total_examples")
    length = model.corpus_total_words / model.corpus_count if model.corpus_count and model.corpus_total_words else 20
    words = examples * length if examples else arguments.get("total_words") or 0
    if words * (arguments.get("epochs") or 1) >= SMALL_CALL or next(_small_calls) <= SMALL_RUNS:
        return True
    _say_once(f"w2vtui: after {SMALL_RUNS} small calls of train, only those of {SMALL_CALL:,} words or more get a run.")
    return False


def _new_monitor() -> "list[Monitor]":
    """None, if no run can be made: the program goes on all the same."""
    from w2vtui.monitor.callback import Monitor
    from w2vtui.runs.home import new_run

    script = Path(sys.argv[0] if sys.argv else "")
    name = script.parent.name if script.stem == "__main__" else script.stem
    try:
        return [Monitor(new_run(name=name), resume=True, checkpoint_every=math.inf)]
    except EXPECTED as error:
        _say_once(f"w2vtui: {explain(error)} Training goes on unwatched.")
        return []
