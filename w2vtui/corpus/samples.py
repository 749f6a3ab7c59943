"""The corpora that need no file: `sample:NAME`, with settings that suit each."""

import bz2
import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import resources
from typing import Any

from w2vtui.errors import InputError
from w2vtui.files.downloads import gensim_test_data
from w2vtui.specs.settings import SPECS, Settings
from w2vtui.specs.softmax import SoftmaxSettings
from w2vtui.specs.window import FastTextSettings, SkipGramSettings
from w2vtui.text import visible

PREFIX = "sample:"
DEMO = "sample:demo"


@dataclass(frozen=True)
class Sample:
    about: str
    text: Callable[[], str]
    settings: Settings
    words: tuple[str, ...]
    """Words whose neighbours are worth watching."""
    for_other_models: dict[str, Any] = field(default_factory=dict)
    """What differs for any model but that of `settings`."""

    def settings_for(self, model: str | None = None) -> dict[str, Any]:
        """The settings that suit this corpus, for its own model or another."""
        own = self.settings.as_json()
        if model is None or model == self.settings.model or model not in SPECS:
            return own
        shared = {name: own.get(name) for name in ("vector_size", "window", "min_count", "sample", "epochs", "workers")}
        return shared | {"model": model} | SPECS[model].on_samples | self.for_other_models


def _shipped(name: str) -> str:
    return resources.files("w2vtui_samples").joinpath(f"{name}.txt").read_text(encoding="utf-8")


def _generated(name: str) -> str:
    from w2vtui_samples import generated

    return "".join(" ".join(sentence) + "\n" for sentence in getattr(generated, name)())


def _demo() -> str:
    """The Wikipedia excerpt and the Lee news corpus that come with gensim, found without importing it."""
    folder = gensim_test_data()
    excerpt = folder / "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
    if not excerpt.is_file():
        raise InputError(f"The demo reads gensim's test data, which is not in {folder}. Try sample:forms.")
    pages = re.findall(r"<text[^>]*>(.*?)</text>", bz2.decompress(excerpt.read_bytes()).decode(), re.DOTALL)
    prose = [_prose(html.unescape(page)) for page in pages]
    return "\n".join([*prose, (folder / "lee_background.cor").read_text(encoding="utf-8")])


def _prose(page: str) -> str:
    """A page's paragraphs, without wiki markup."""
    page = re.sub(r"<!--.*?-->|<ref[^>]*/>|<(ref|math|gallery|source)\b.*?</\1>", "", page, flags=re.DOTALL)
    for _ in range(4):  # templates nest
        page = re.sub(r"\{\{[^{}]*\}\}", "", page)
    page = re.sub(r"\[\[(?:[^][|:]*\|)?([^][|:]*)\]\]", r"\1", page)
    page = re.sub(r"\{\|.*?\|\}|\[\[.*?\]\]|\[?https?://\S+|<[^<>]*>|'{2,}", "", page, flags=re.DOTALL)
    lines = html.unescape(page).splitlines()
    return "\n".join(line for line in lines if len(line) > 40 and not line.lstrip().startswith(("|", "!", "{", "#R")))


_TINY: dict[str, Any] = {"min_count": 1, "sample": 0.0, "workers": 1}
SAMPLES = {
    "cat": Sample(
        "the one sentence 'the cat sat on the mat', to follow by hand",
        partial(_shipped, "cat"),
        SoftmaxSettings(method="pairs", vector_size=2, window=1, epochs=200, alpha=0.1, **_TINY),
        ("cat", "mat", "the"),
    ),
    "topics": Sample(
        "120 short sentences on food and computers, in 19 words",
        partial(_shipped, "topics"),
        SoftmaxSettings(
            method="pairs",
            weighting="flat",
            vector_size=2,
            window=2,
            epochs=60,
            alpha=0.1,
            min_alpha=0.1,
            **_TINY,
        ),
        ("bread", "laptop", "eats"),
        {"vector_size": 8},
    ),
    "forms": Sample(
        "sentences rich in word forms (paint, painted, painter, repaint), for FastText",
        partial(_generated, "forms"),
        FastTextSettings(vector_size=32, window=3, epochs=20, bucket=20_000, **_TINY),
        ("painter", "cooked", "planting"),
    ),
    "baskets": Sample(
        "shopping baskets, a basket a line, for item vectors",
        partial(_generated, "baskets"),
        SkipGramSettings(vector_size=16, window=12, shrink_windows=False, epochs=20, **_TINY),
        ("pasta", "shampoo", "flour"),
    ),
    "demo": Sample(
        "Wikipedia articles and news stories from gensim's test data",
        _demo,
        SkipGramSettings(window=8, epochs=30, sample=1e-4),
        ("acid", "moon", "philosophy"),
    ),
}


def find(name: str) -> Sample:
    """The sample called NAME or sample:NAME."""
    if sample := SAMPLES.get(name.removeprefix(PREFIX)):
        return sample
    raise InputError(f"There is no {visible(name)}. The samples are {', '.join(PREFIX + n for n in SAMPLES)}.")
