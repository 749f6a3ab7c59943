"""One step of training, explained."""
