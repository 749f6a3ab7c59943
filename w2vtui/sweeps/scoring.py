"""Settle what a sweep ranks by, once its corpus has been read and before anything is trained."""

import msgspec

from w2vtui.analysis.scoring.judgements import STANDARD, standard
from w2vtui.analysis.scoring.names import ITEM_MEASURES
from w2vtui.corpus.encoded import Corpus
from w2vtui.errors import InputError, notify
from w2vtui.models.suggestion import vocabulary_of
from w2vtui.sweeps.measures import THESAURUS, usable
from w2vtui.sweeps.plan import Plan
from w2vtui.sweeps.thesaurus import thesaurus

LEAST_BY_DEFAULT = 50
"""Text in another language or field has a few of WordSim-353's pairs by chance."""
LEAST_SEARCHED_BY_DEFAULT = 300
"""A search would fit the chance in fewer."""
LEAST_SEARCHED = 10
"""In each half of a search's set."""


def with_score(plan: Plan, corpus: Corpus) -> Plan:
    """The plan with a score, if it has none, and with the thesaurus if that is the score."""
    if plan.of_items and plan.score in ("", *ITEM_MEASURES):
        return msgspec.structs.replace(plan, score=plan.score or ITEM_MEASURES[0])
    cutoffs = {(t.request.settings.min_count, t.request.settings.max_final_vocab) for t in plan.trials}
    vocabularies = sorted((vocabulary_of(corpus.counts, *each)[: plan.restrict_vocab] for each in cutoffs), key=len)
    if not len(vocabularies[-1]):
        raise InputError("No word of the corpus is frequent enough to be trained. Lower --min-count, or use more text.")
    words = [str(corpus.tokens[token]) for token in vocabularies[-1]]
    if not plan.score:
        covered = usable(english := standard(next(iter(STANDARD))), words)
        if too_few := covered < (LEAST_SEARCHED_BY_DEFAULT if plan.budget else LEAST_BY_DEFAULT):
            notify(f"The corpus has {covered} of the pairs of {english.name}, so its own {THESAURUS} ranks the trials.")
        plan = msgspec.structs.replace(plan, score=THESAURUS if too_few else english.name)
    if plan.score == THESAURUS and THESAURUS not in plan.set_names:
        shared = next(filter(len, vocabularies))  # so that every trial is scored on the same words
        plan = msgspec.structs.replace(plan, sets=[*plan.sets, thesaurus(corpus, shared)])
    for judgements in plan.deciding_sets:
        if (covered := usable(judgements, words)) < (LEAST_SEARCHED if plan.budget else 1):
            other = f"--score {THESAURUS}, which needs no labels"
            if plan.score == THESAURUS:
                other = "more text" if plan.budget else "more text, or --score loss"
            cause = "too few for a search" if covered else "nothing to rank the trials by"
            raise InputError(f"The corpus's words cover too little of {plan.score}: {cause}. Try {other}.")
    return plan
