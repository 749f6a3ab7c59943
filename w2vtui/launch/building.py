"""From a request to its model."""

from pkgutil import resolve_name
from typing import Any, TypeAlias

from gensim.models import KeyedVectors, Word2Vec

from w2vtui.errors import notify
from w2vtui.launch.request import RunRequest
from w2vtui.models.counts.model import CountModel
from w2vtui.runs.sources import load_vectors
from w2vtui.specs.rules import TINY_CORPUS
from w2vtui.specs.settings import Settings
from w2vtui.vectors.adapters import window_settings

Trainable: TypeAlias = Word2Vec | CountModel[Any]


def empty_model(request: RunRequest) -> tuple[Trainable, KeyedVectors | None]:
    """The model before it has a vocabulary, and the vectors to start it from, if any. Their shape is the default."""
    settings, start = request.settings, load_vectors(request.init) if request.init else None
    inherited = {name: getattr(start, name, 0) for name, setting in settings.declared().items() if setting.from_init}
    kind = resolve_name(settings.gensim_class if request.engine == "gensim" else settings.model_class)
    return kind(**{name: value for name, value in inherited.items() if value} | settings.arguments()), start


def skip_subsampling_if_tiny(request: RunRequest, model: Trainable, words: int) -> None:
    """The default subsampling would leave a tiny corpus nothing to train on."""
    if "sample" not in request.settings.given and model.sample and 0 < words < TINY_CORPUS:
        model.sample = 0
        notify(f"The corpus has only {words} words, so it is not subsampled.")


def settings_of(model: Trainable) -> Settings:
    return model._settings if isinstance(model, CountModel) else window_settings(model)
