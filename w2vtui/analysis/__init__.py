"""Plain functions behind every number that the dashboard shows."""
