"""What a request would do, without making a run."""

from collections.abc import Iterator

import psutil
from gensim.models import Word2Vec

from w2vtui.launch.estimate import timed_trial
from w2vtui.launch.phrases import summary
from w2vtui.launch.preparation import Prepared, prepare
from w2vtui.launch.request import RunRequest
from w2vtui.machine import free_memory
from w2vtui.specs.settings import as_flags
from w2vtui.text import duration, plural, size


def report(request: RunRequest) -> Iterator[str]:
    return (f"{label:<12}{text}" for label, text in findings(prepare(request)))


def findings(ready: Prepared) -> Iterator[tuple[str, str]]:
    """Each with its label. Before the time, which comes last, it is an error if the model would not fit in memory."""
    request, corpus, model, sized, needs = ready.request, ready.corpus, ready.model, ready.sized, ready.needs
    if ready.phrases:
        yield "joined", summary(ready.phrases)
    if ready.held_out:
        yield "held out", f"the last items of {plural(len(ready.held_out.groups), 'group')}"
    settings, held = request.settings, psutil.Process().memory_info().rss
    rare = f"min_count {settings.min_count}" + (" and the vocabulary cap" if settings.max_final_vocab else "")
    yield "words", f"{corpus.words:,} in {corpus.sentences:,} sentences"
    yield "vocabulary", f"{needs.vocabulary:,} of {len(sized.tokens):,} distinct words"
    if request.chosen:
        yield "chosen", " ".join(as_flags(request.chosen))
    yield "dropped", f"{needs.dropped:.1%} of words by {rare}, {needs.subsampled:.1%} by subsampling"
    yield "memory", f"about {size(held + needs.memory)}, of {size(held + free_memory())} free"
    yield "disk", f"up to {size(needs.disk + needs.spill)}"
    needs.check_memory()
    seconds = timed_trial(model, sized, needs.vocabulary) if isinstance(model, Word2Vec) else needs.seconds or 0
    yield "time", f"about {duration(max(1, seconds))} of training, with --workers {settings.workers}"
