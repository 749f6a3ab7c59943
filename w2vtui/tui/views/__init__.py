"""What the panels show, as functions of a scene. They run on a thread, and touch no widget."""
