"""The loop that trains every model, and what a watcher may see and do."""
