"""`w2vtui learn`: its app, its text and its sums."""
