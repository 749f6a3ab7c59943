"""Training as a process of its own: single runs and sweeps."""
