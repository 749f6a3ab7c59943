"""Similarity and analogy scores, and the files of judgements behind them."""
