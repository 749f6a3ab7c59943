"""Patch a new Python process, after running the `sitecustomize` that this one hides.

A child process may be any Python, of any version, with or without w2vtui.
"""

import os
import sys

_here = os.path.dirname(__file__)  # noqa: PTH120
sys.path[:] = [folder for folder in sys.path if folder != _here]
del sys.modules["sitecustomize"]
try:
    __import__("sitecustomize")  # if there is none, Python ignores the error
finally:
    try:
        from w2vtui.plugin.patching import patch
    except (ImportError, SyntaxError):
        pass
    else:
        patch()
