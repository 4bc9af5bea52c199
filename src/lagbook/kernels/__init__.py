"""Compiled loops.

Each file holds a whole call graph, `lanes` aside, since numba's cache misses changes elsewhere.
"""

import os
import sys
from pathlib import Path

from lagbook.cache import cache_folder, is_writable

# numba refuses to compile a cached function if it can write neither here nor in the user's home.
_usual = os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).with_name("__pycache__")
if not is_writable(Path(_usual)):
    os.environ["NUMBA_CACHE_DIR"] = str(cache_folder() / "numba")
    if "numba" in sys.modules:
        sys.modules["numba"].config.reload_config()
