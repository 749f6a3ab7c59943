"""Where data goes that is too large for memory."""

import os
import tempfile
from pathlib import Path

import platformdirs


def spill_folder() -> Path:
    """A folder on a real disk, which /tmp often is not. TMPDIR overrides it."""
    if not os.environ.get("TMPDIR"):
        try:
            folder = platformdirs.user_cache_path("w2vtui", ensure_exists=True)
        except OSError:
            folder = Path("/var/tmp")
        if os.access(folder, os.W_OK):
            return folder
    return Path(tempfile.gettempdir())
