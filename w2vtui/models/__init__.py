"""The model classes, and the one loop that trains them all."""
