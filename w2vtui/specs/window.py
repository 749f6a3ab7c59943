"""The models that slide a window over text: skip-gram, CBOW and FastText."""

from collections.abc import Sequence
from typing import Any, ClassVar

from w2vtui.errors import InputError
from w2vtui.specs.rules import Tuned
from w2vtui.specs.setting import Setting
from w2vtui.specs.settings import MOST_32, NgramLayout, Settings, TableSizes

MIN_ALPHA = Setting[float](float, 0.0001, "The last learning rate.", 0, 1e6)
_NGRAMS_A_WORD = 25
_AS_GENSIM = Tuned(1e9, alpha=0.025, epochs=5, window=5, kept=0.75)
_SKIP_GRAM = (
    Tuned(1e5, alpha=0.09, epochs=15, window=13, kept=0.55),
    Tuned(1e6, alpha=0.09, epochs=7, window=9, kept=0.47),
    Tuned(5e6, alpha=0.037, epochs=9, window=7, kept=0.47),
    Tuned(2.5e7, alpha=0.03, epochs=8, window=6, kept=0.47),
    _AS_GENSIM,
)
_CBOW = (
    Tuned(1e5, alpha=0.12, epochs=28, window=8, kept=0.45),
    Tuned(1e6, alpha=0.08, epochs=15, window=8, kept=0.45),
    Tuned(8e6, alpha=0.06, epochs=10, window=8, kept=0.45),
    _AS_GENSIM,
)
_FASTTEXT = (
    Tuned(1e5, alpha=0.06, epochs=25, window=8, kept=0.45),
    Tuned(1e6, alpha=0.05, epochs=9, window=8, kept=0.5),
    Tuned(8e6, alpha=0.04, epochs=6, window=7, kept=0.55),
    _AS_GENSIM._replace(words=2.5e7),
)


class WindowSettings(Settings):
    model_class = "w2vtui.models.word2vec:Word2Vec"
    gensim_class = "gensim.models:Word2Vec"
    sg_is_fixed: ClassVar[bool] = True
    """Whether the model's name already says what `sg` is."""
    tuned_skip_gram: ClassVar[Sequence[Tuned]] = _SKIP_GRAM

    min_alpha = MIN_ALPHA
    sg = Setting[int](int, 1, "1 for skip-gram, 0 for CBOW.", 0, 1, lenient=True)
    hs = Setting[int](int, 0, "Hierarchical softmax; add --negative 0 to use it alone.", 0, 1, lenient=True)
    negative = Setting[int](int, 5, "Noise words for each pair.", 0, 10_000, spread=3)
    ns_exponent = Setting[float](float, 0.75, "The power on frequencies in the noise.", -10, 10)
    cbow_mean = Setting[int](int, 1, "In CBOW, 1 to average the context and 0 to sum it.", 0, 1, lenient=True)
    shrink_windows = Setting[bool](bool, True, "Draw each window's width at random.", lenient=True)

    @classmethod
    def adjustable(cls) -> dict[str, Setting[Any]]:
        return {name: each for name, each in cls.declared().items() if not (name == "sg" and cls.sg_is_fixed)}

    def arguments(self) -> dict[str, Any]:
        return {"sg": self.sg} | self.given

    def check(self, command_line: bool = False) -> None:
        super().check(command_line)
        if command_line and self.sg_is_fixed and self.sg != type(self).sg.default:
            raise InputError(f"--sg {self.sg} contradicts --model {self.model}. Leave out --sg.")
        if command_line and not (self.negative or self.hs):
            raise InputError("--negative 0 leaves nothing to train. Add --hs 1.")

    @property
    def tuned(self) -> Sequence[Tuned]:
        if not (self.sg or self.cbow_mean):  # a summed window takes far larger steps at the same rate
            return ()
        rows = self.tuned_skip_gram if self.sg else _CBOW
        return [row._replace(alpha=max(_AS_GENSIM.alpha, row.alpha / 2)) for row in rows] if self.hs else rows

    @property
    def architecture(self) -> str:
        return "skip-gram" if self.sg else "CBOW"

    @property
    def objective_class(self) -> str:
        if self.hs:
            return "w2vtui.objectives.hierarchical:" + ("WithNegatives" if self.negative else "HierarchicalSoftmax")
        return "w2vtui.objectives.negative_sampling:NegativeSampling"

    @property
    def distance_weighting(self) -> str:
        return "linear" if self.shrink_windows else "flat"

    @property
    def noise_exponent(self) -> float:
        return self.ns_exponent

    def table_sizes(self, words: int) -> TableSizes:
        table = 4 * words * self.vector_size
        trained = table * (1 + bool(self.negative) + bool(self.hs))
        return TableSizes(trained, derived=0, result=table, memory=trained)


class SkipGramSettings(WindowSettings):
    model = "sgns"


class CBOWSettings(WindowSettings):
    model = "cbow"
    sg = WindowSettings.sg.but(default=0)


class FastTextSettings(WindowSettings):
    model = "fasttext"
    model_class = "w2vtui.models.fasttext:FastText"
    gensim_class = "gensim.models:FastText"
    title_prefix = "FastText "
    sg_is_fixed = False
    tuned_skip_gram = _FASTTEXT
    on_samples: ClassVar[dict[str, Any]] = {"bucket": 50_000}

    min_n = Setting[int](int, 3, "The shortest n-gram.", 1, 1000, lenient=True, from_init=True)
    max_n = Setting[int](int, 6, "The longest n-gram.", 0, 1000, lenient=True, from_init=True)
    bucket = Setting[int](int, 2_000_000, "Rows for n-grams.", 0, MOST_32, lenient=True, from_init=True)

    @property
    def ngram_layout(self) -> NgramLayout | None:
        return NgramLayout(self.min_n, self.max_n, self.bucket) if self.bucket and self.min_n <= self.max_n else None

    def table_sizes(self, words: int) -> TableSizes:
        plain = super().table_sizes(words)
        if self.ngram_layout is None:
            return plain
        ngrams, vectors = 4 * self.bucket * self.vector_size, plain.result
        trained = plain.trained + ngrams
        memory = trained + 2 * vectors + 4 * words * _NGRAMS_A_WORD
        cure = "Lower --bucket or --vector-size." if 2 * ngrams > trained else plain.cure
        return TableSizes(trained, vectors, vectors + ngrams, memory, cure)


def model_for(sg: object) -> str:
    """The model that the command line trains when none is named."""
    return CBOWSettings.model if sg == 0 else SkipGramSettings.model
