"""All that comes between a request and its training, for the trainer and for a dry run alike."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gensim.models import KeyedVectors

from w2vtui.analysis.scoring.next_items import HeldOutItems, hold_out
from w2vtui.corpus.collocations import Collocations
from w2vtui.corpus.encoded import Corpus
from w2vtui.launch.building import Trainable, empty_model, skip_subsampling_if_tiny
from w2vtui.launch.estimate import Estimate, estimate
from w2vtui.launch.phrases import phrases_for
from w2vtui.launch.request import RunRequest
from w2vtui.models.update import Update


@dataclass
class Prepared:
    request: RunRequest
    """With the settings that it left to the corpus."""
    corpus: Corpus
    """As it is trained: with its phrases joined, and without the held-out items."""
    validation: Corpus | None
    phrases: Collocations | None
    held_out: HeldOutItems | None
    model: Trainable
    """It has no vocabulary yet."""
    start: KeyedVectors | None
    update: Update | None
    sized: Corpus
    """The corpus with an update's old words, which is what `needs` is worked out from."""
    needs: Estimate


def prepare(
    request: RunRequest,
    run: Path | None = None,
    progress: Callable[[float | None], None] | None = None,
    on_read: Callable[[Corpus], None] = lambda corpus: None,
    corpus: Corpus | None = None,
) -> Prepared:
    """`on_read` is given the corpus as its sources have it, before anything is made of it. `corpus` saves the read."""
    model, start = empty_model(request)  # first, so that a faulty --init does not wait for a long read
    validation = request.read([request.validation], progress) if request.validation else None
    on_read(corpus := request.read_corpus(progress, run or Path()) if corpus is None else corpus)
    if phrases := phrases_for(request, corpus, run):
        corpus, validation = phrases.join(corpus), validation and phrases.join(validation)
    if request.must_choose and corpus.words:
        request = request.fitted_to(corpus)
        model, start = empty_model(request)
    corpus, held_out = hold_out(corpus) if request.holds_out else (corpus, None)
    skip_subsampling_if_tiny(request, model, corpus.words)
    update = Update(request.update, request.freeze) if request.update else None
    sized = update.with_old_words(corpus, request.settings.min_count) if update else corpus
    return Prepared(request, corpus, validation, phrases, held_out, model, start, update, sized, estimate(model, sized))
