"""`Monitor`, which writes a run folder while any model trains."""
