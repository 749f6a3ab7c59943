"""Co-occurrence counting, GloVe and full softmax."""
