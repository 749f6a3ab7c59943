"""What a request would do, without making a run."""

from collections.abc import Iterator

import psutil
from gensim.models import Word2Vec

from w2vtui.launch.estimate import timed_trial
from w2vtui.launch.phrases import summary
from w2vtui.launch.preparation import prepare
from w2vtui.launch.request import RunRequest
from w2vtui.machine import free_memory
from w2vtui.specs.settings import as_flags
from w2vtui.text import duration, plural, size


def report(request: RunRequest) -> Iterator[str]:
    """Lines of text. After the figures, it is an error if the model would not fit in memory."""
    ready = prepare(request)
    request, corpus, model, sized, needs = ready.request, ready.corpus, ready.model, ready.sized, ready.needs
    if ready.phrases:
        yield f"joined      {summary(ready.phrases)}"
    if ready.held_out:
        yield f"held out    the last items of {plural(len(ready.held_out.groups), 'group')}"
    settings, held = request.settings, psutil.Process().memory_info().rss
    rare = f"min_count {settings.min_count}" + (" and the vocabulary cap" if settings.max_final_vocab else "")
    yield f"words       {corpus.words:,} in {corpus.sentences:,} sentences"
    yield f"vocabulary  {needs.vocabulary:,} of {len(sized.tokens):,} distinct words"
    if request.chosen:
        yield f"chosen      {' '.join(as_flags(request.chosen))}"
    yield f"dropped     {needs.dropped:.1%} of words by {rare}, {needs.subsampled:.1%} by subsampling"
    yield f"memory      about {size(held + needs.memory)}, of {size(held + free_memory())} free"
    yield f"disk        up to {size(needs.disk + needs.spill)}"
    needs.check_memory()
    seconds = timed_trial(model, sized, needs.vocabulary) if isinstance(model, Word2Vec) else needs.seconds or 0
    yield f"time        about {duration(max(1, seconds))} of training, with --workers {settings.workers}"
