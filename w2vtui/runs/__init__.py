"""The run folder: its format, its reader and its commands."""
