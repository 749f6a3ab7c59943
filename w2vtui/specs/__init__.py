"""What each model is: its name, class, objective and settings. This loads neither gensim nor Numba."""

from w2vtui.specs import window  # noqa: I001 (`--help` lists the models in this order)
from w2vtui.specs import doc2vec, glove, softmax

__all__ = ["doc2vec", "glove", "softmax", "window"]
