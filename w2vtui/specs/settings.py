"""What a model was asked to do, as plain data."""

from typing import Any, Literal, Self

import msgspec

Kind = Literal["sgns", "cbow", "fasttext", "glove", "softmax"]


class Settings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A model's arguments, under gensim's names. One that the model does not have, or was not given, is None."""

    model: Kind
    vector_size: int | None = None
    window: int | None = None
    epochs: int | None = None
    alpha: float | None = None
    min_alpha: float | None = None
    min_count: int | None = None
    max_vocab_size: int | None = None
    max_final_vocab: int | None = None
    sample: float | None = None
    seed: int | None = None
    workers: int | None = None
    sg: int | None = None
    hs: int | None = None
    negative: int | None = None
    ns_exponent: float | None = None
    cbow_mean: int | None = None
    shrink_windows: bool | None = None
    min_n: int | None = None
    max_n: int | None = None
    bucket: int | None = None
    weighting: Literal["harmonic", "linear", "flat"] | None = None
    x_max: float | None = None
    power: float | None = None
    method: Literal["counts", "pairs"] | None = None
    memory: int | None = None

    @classmethod
    def of(cls, model: Any) -> Self:
        """Read the settings off one of our models, or off gensim's own Word2Vec or FastText."""
        names = cls.__struct_fields__
        found: dict[str, Any] = {name: getattr(model, name, getattr(model.wv, name, None)) for name in names}
        found = {name: value.item() if hasattr(value, "item") else value for name, value in found.items()}
        window_kind = "fasttext" if hasattr(model.wv, "bucket") else "sgns" if found["sg"] else "cbow"
        found["model"] = getattr(model, "kind", window_kind)
        return cls(**found)

    def arguments(self) -> dict[str, Any]:
        """The settings that are given, as keyword arguments for the model's class."""
        given = {name: value for name, value in msgspec.structs.asdict(self).items() if value is not None}
        kind = given.pop("model")
        return given if kind in ("glove", "softmax") else {"sg": int(kind != "cbow")} | given

    @property
    def objective(self) -> str:
        """What the loss measures. Two losses can be compared only if this is the same."""
        if self.model == "glove":
            return f"GloVe, x_max {self.x_max:g}, power {self.power:g}"
        if self.model == "softmax":
            return "full softmax"
        terms = ["hierarchical softmax"] * bool(self.hs) + [f"{self.negative} negatives"] * bool(self.negative)
        return f"{'skip-gram' if self.sg else 'CBOW'}, {' and '.join(terms)}"

    @property
    def title(self) -> str:
        return "FastText " * (self.model == "fasttext") + self.objective
