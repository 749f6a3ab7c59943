"""The interface of an objective."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from w2vtui.errors import InputError
from w2vtui.objectives.weights import Move, Weights
from w2vtui.specs.settings import Settings
from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:
    from scipy import sparse

    from w2vtui.objectives.forward import Forward

S = TypeVar("S", bound=Settings)
Styled = list[str | tuple[str, str]]
"""Pieces of text, each plain or with the name of a style."""
Predictor = Callable[["sparse.csr_array"], np.ndarray]
"""From rows of weights on input words to rows of log P(c | those words) for every c, each up to a constant."""


class Token(NamedTuple):
    """A word of an example's sentence. One that is "dropped" was removed by subsampling."""

    word: str
    role: Literal["middle", "window", "dropped", "outside"]


@dataclass(frozen=True)
class Example:
    """Rows of the vocabulary. The `inputs`, by their u, predict the `target`. Only CBOW has more than one input."""

    inputs: tuple[int, ...]
    target: int
    negatives: tuple[int, ...] = ()
    count: float = 0
    """The pair's co-occurrence count, for an objective that needs it."""
    sentence: tuple[Token, ...] = ()
    further: tuple["Example", ...] = ()
    """In a skip-gram window, the centre word's other pairs, each with its own target and negatives."""

    @property
    def pairs(self) -> tuple["Example", ...]:
        return self, *self.further


class Term(NamedTuple):
    """An output row, and the label that its prediction should reach."""

    table: str
    row: int
    label: float


class Outcome(NamedTuple):
    """What an objective makes of some scores. Each but `targets` has the scores' shape."""

    predictions: np.ndarray
    targets: np.ndarray
    errors: np.ndarray
    """The loss's derivative by each score."""
    losses: np.ndarray


class TermLine(NamedTuple):
    """One input against one output. A positive `pull` draws the two together, and a negative one pushes them apart."""

    input: str
    output: str
    role: str
    score: float
    prediction: float
    target: float
    loss: float
    pull: float


class Optimum(NamedTuple):
    """For some cells of the count matrix: the scores that would be best, and those that the model has."""

    ideal: np.ndarray
    fitted: np.ndarray
    ideal_name: str
    fitted_name: str


class Objective(Generic[S]):
    """The defaults are those of a loss on one pair, with one output."""

    loss_unit = "pair"
    by_pairs: ClassVar[bool] = True
    """Whether a step takes one pair of words, and not a whole window."""
    pools_window = sums_window = False
    """Whether the window's words make one input, as in CBOW, and whether that is their sum and not their mean."""
    negatives = 0
    scores_all_words: ClassVar[bool] = False
    needs_counts: ClassVar[bool] = False
    """Whether it fits a pair's co-occurrence count. Otherwise its predictions are probabilities."""
    has_known_optimum = False
    """Whether `optimum` can say what each score should be, without a sum over the vocabulary."""
    needs_whole_pass = False
    """Whether the loss differs so much across the counts that less than a pass means nothing."""
    prediction_name: ClassVar[str]

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @property
    def name(self) -> str:
        """What the loss measures. Two losses can be compared only if this is the same."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self.settings.title_prefix + self.name

    def untrained_loss(self, embedding: Embedding) -> float | None:
        """The loss while the output vectors are zero, if that is a fixed level. A model above it is worse than none."""
        return None

    def loss_detail(self, loss: float) -> str:
        """The loss in another form, if there is a usual one."""
        return ""

    # One step.

    def terms(self, embedding: Embedding, example: Example) -> list[Term]:
        return [Term("context", example.target, 1)]

    def judge(self, scores: np.ndarray, example: Example, terms: Sequence[Term]) -> Outcome:
        raise NotImplementedError

    def starting_weights(self, embedding: Embedding) -> Weights:
        return Weights(embedding.tables)

    def step(self, scored: "Forward", weights: Weights, rate: float) -> Iterator[Move]:
        """What one step of training adds to the tables. By default it is plain gradient descent."""
        return (move.times(-rate * weights.lock(move)) for move in scored.gradient(weights))

    # A step in words.

    def symbols(self, pairs: int) -> str:
        """The loss of a step on so many pairs."""
        raise NotImplementedError

    def written_out(self, lines: Sequence[TermLine], loss: float, weight: float, dot: float | None) -> list[Styled]:
        """The terms of the loss with their numbers. `dot` is u·v without the biases, where that is known."""
        raise NotImplementedError

    def gradient_formula(self, scored: "Forward") -> str:
        return f"gradient ∇{'h' if self.pools_window else 'u'} = expected − observed"

    def notes(self, embedding: Embedding, scored: "Forward", rate: float) -> list[str]:
        """What a reader should know of this step."""
        return []

    def role(self, target: float) -> str:
        """What to call a context word that has this target."""
        return "observed" if target else "other"

    def recorded(self, scores: np.ndarray, targets: np.ndarray, loss: float) -> tuple[Outcome, float]:
        """An update as a kernel recorded it, and the weight of its pair."""
        raise NotImplementedError

    # Many pairs.

    def sampled_terms(
        self, embedding: Embedding, targets: np.ndarray, random: np.random.Generator
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each output table, each target's rows and their signs: 1 to pull, -1 to push, 0 for no term.

        If there are none, held-out text is judged by -log P(c | o).
        """
        return {}

    def predicted(self, embedding: Embedding, u: np.ndarray, row: int | None, total: Callable[[], float]) -> np.ndarray:
        """P(c | word) for every c. `total` gives the word's count of pairs in the corpus, or 0 if it is not known."""
        return softmax(context_scores(embedding, u))[0]

    def predictor(self, embedding: Embedding) -> Predictor:
        """It pools the words' u into one input, as CBOW does."""
        tables = embedding.tables
        return lambda mix: (mix @ tables.centre) @ tables.context.T + tables.get("context_bias", 0)

    def optimum(
        self, embedding: Embedding, centres: np.ndarray, contexts: np.ndarray, counts: np.ndarray, shares: np.ndarray
    ) -> Optimum:
        """For these cells, which have these counts and these values of P(c | o)."""
        raise NotImplementedError


def objective_for(settings: Settings) -> Objective[Any]:
    return resolve_name(settings.objective_class)(settings)


def objective_of(embedding: Embedding, purpose: str) -> Objective[Any]:
    """The model's objective, if both of its tables are there."""
    if embedding.settings is None or not embedding.tables.centre.size:
        raise InputError(
            f"{purpose} needs the model's context vectors, and these are word vectors alone. "
            "Open a run or a saved model."
        )
    if embedding.settings.needs_tags:
        raise InputError(f"{purpose} is worked out from words alone, and Doc2Vec's steps need a document too.")
    return objective_for(embedding.settings)


def context_scores(embedding: Embedding, u: np.ndarray) -> np.ndarray:
    """u·v and the context's bias, for every word."""
    return np.asarray(embedding.tables.context @ u, np.float64) + embedding.tables.get("context_bias", 0)


def dots(embedding: Embedding, centres: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    tables = embedding.tables
    return np.einsum("ij,ij->i", tables.centre[centres], tables.context[contexts], dtype=np.float64)


def softmax(scores: np.ndarray) -> tuple[np.ndarray, float]:
    """The probabilities, and the log of the sum of exponentials."""
    shifted = np.exp(scores - scores.max())
    return shifted / shifted.sum(), float(scores.max() + np.log(shifted.sum()))
