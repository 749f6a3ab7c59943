"""What trains the models that slide a window over text: Word2Vec and FastText."""
