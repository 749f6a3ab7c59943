"""A run as a process of its own: its request, its estimate and its start."""
