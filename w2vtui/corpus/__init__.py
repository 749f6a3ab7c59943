"""Text in, word ids out."""
