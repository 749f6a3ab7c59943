"""What trains the models that are fitted to co-occurrence counts: GloVe and full softmax."""
