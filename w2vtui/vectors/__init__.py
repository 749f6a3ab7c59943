"""Reading and writing vector formats."""
