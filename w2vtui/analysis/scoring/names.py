"""What the scores are called, and among how many words they are taken. It is light enough for `--help`."""

TITLES = {"wordsim353": "WordSim-353", "simlex999": "SimLex-999", "analogies": "Google analogies"}
"""The standard sets of human judgements."""
ITEM_MEASURES = ("hit_rate", "ndcg")
ITEM_BASELINES = ("popularity", "cooccurrence")
"""Their scores are named like hit_rate_popularity."""
RESTRICT_VOCAB = 300_000
"""Only so many of the first words are scored, as in gensim. Analogies are easier among fewer."""


def among(limit: int, vocabulary: int | None = None) -> str:
    """The label that stands beside a score which was taken with this limit."""
    if vocabulary is None:
        return f"among up to {limit:,} words"
    return f"among all {vocabulary:,} words" if vocabulary <= limit else f"among the first {limit:,} words"
