"""The kernel of Word2Vec and FastText."""
