"""From a job to its model."""

from typing import Any

import gensim.models

import w2vtui
from w2vtui.jobs.job import Job
from w2vtui.runs.sources import load_vectors

_CLASSES = {
    "sgns": "Word2Vec",
    "cbow": "Word2Vec",
    "fasttext": "FastText",
    "glove": "GloVe",
    "softmax": "SoftmaxSkipGram",
}


def empty_model(job: Job) -> tuple[Any, Any]:
    """The model before it has a vocabulary, and the vectors to start it from, if any. Their size is the default."""
    start = load_vectors(job.init) if job.init else None
    arguments = ({} if start is None else {"vector_size": start.vector_size}) | job.settings.arguments()
    return getattr(gensim.models if job.engine == "gensim" else w2vtui, _CLASSES[job.settings.model])(
        **arguments
    ), start
