"""Unchanged gensim programs on our trainers."""
