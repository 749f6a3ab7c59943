"""gensim's private methods that our loop never calls. A subclass that overrides one is trained by gensim's loop."""

import gensim.models

SCANNING = ("_scan_vocab",)
TRAINING = (
    "_do_train_job",
    "_do_train_epoch",
    "_train_epoch",
    "_train_epoch_corpusfile",
    "_worker_loop",
    "_worker_loop_corpusfile",
    "_job_producer",
    "_get_next_alpha",
    "_get_thread_working_mem",
    "_raw_word_count",
    "_log_progress",
    "_log_epoch_progress",
)
_STOCK = {
    name: {getattr(stock, name) for stock in (gensim.models.Word2Vec, gensim.models.FastText, gensim.models.Doc2Vec)}
    for name in SCANNING + TRAINING
}


def overridden(model: object, names: tuple[str, ...]) -> list[str]:
    """Those that are not gensim's own, whether they were replaced on a class or on the model itself."""
    methods = {name: getattr(model, name) for name in names if hasattr(model, name)}
    return [name for name, method in methods.items() if getattr(method, "__func__", None) not in _STOCK[name]]
