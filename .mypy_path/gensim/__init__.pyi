"""The parts of gensim that w2vtui uses, so that mypy can check them. gensim has no types of its own."""

from gensim import models as models
from gensim import utils as utils
