"""The files that hold vectors, a module for each format."""
