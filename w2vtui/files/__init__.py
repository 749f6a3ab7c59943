"""Bytes on disk: atomic writes, archives, encodings and downloads."""
