"""From a job to its model."""

import warnings
from typing import Any

import gensim.models

import w2vtui
from w2vtui.errors import Notice
from w2vtui.launch.request import Job
from w2vtui.runs.sources import load_vectors

TINY = 200
_CLASSES = {
    "sgns": "Word2Vec",
    "cbow": "Word2Vec",
    "fasttext": "FastText",
    "glove": "GloVe",
    "softmax": "SoftmaxSkipGram",
}


def empty_model(job: Job) -> tuple[Any, Any]:
    """The model before it has a vocabulary, and the vectors to start it from, if any. Their shape is the default."""
    start = load_vectors(job.init) if job.init else None
    taken = ("vector_size", "bucket", "min_n", "max_n") if job.settings.model == "fasttext" else ("vector_size",)
    arguments = {name: value for name in taken if (value := getattr(start, name, 0))} | job.settings.arguments()
    package = gensim.models if job.engine == "gensim" else w2vtui
    return getattr(package, _CLASSES[job.settings.model])(**arguments), start


def spare_a_tiny_corpus(job: Job, model: Any, words: int) -> None:
    """The default subsampling would leave it nothing to train on."""
    if job.settings.sample is None and model.sample and 0 < words < TINY:
        model.sample = 0
        warnings.warn(f"The corpus has only {words} words, so it is not subsampled.", Notice, stacklevel=1)
