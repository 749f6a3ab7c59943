"""The run folder, and the Monitor that writes it."""
