"""The folder that `patch` puts on PYTHONPATH, so that each new Python process finds its `sitecustomize`."""
