"""A vector for each document: the `embed` command and the scikit-learn transformer."""
