"""Splitting text, and FastText's n-grams."""
