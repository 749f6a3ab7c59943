"""Which phrases a request joins in its corpus."""

from pathlib import Path

from w2vtui.corpus.collocations import Collocations, find_collocations
from w2vtui.corpus.encoded import Corpus
from w2vtui.launch.request import RunRequest
from w2vtui.runs.home import lookup_run
from w2vtui.runs.phrases import read_phrases, write_phrases
from w2vtui.text import plural, visible


def phrases_for(request: RunRequest, corpus: Corpus, run: Path | None = None) -> Collocations | None:
    """Those of the run that is updated, or else with `--phrases` the corpus's own. A run keeps them, for a resume."""
    if run and (kept := read_phrases(run)):
        return kept
    phrases = read_phrases(source) if request.update and (source := lookup_run(request.update)) else None
    if phrases is None and request.phrases:
        phrases = find_collocations(corpus, request.settings.min_count)
    if run and phrases:
        write_phrases(run, phrases)
    return phrases


def summary(phrases: Collocations) -> str:
    examples = ", ".join(map(visible, phrases.phrases[:5]))
    return plural(len(phrases.phrases), "phrase") + (f", such as {examples}" if examples else "")
