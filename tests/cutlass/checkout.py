"""Finds the CUTLASS that the tests read: CUTLASS_DIR, or what `scripts/setup cutlass` installed."""

import os
import unittest
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "waveport"
CUTLASS = Path(os.environ.get("CUTLASS_DIR") or CACHE / "cutlass")

needs_cutlass = unittest.skipUnless(
    (CUTLASS / "include/cute/layout.hpp").exists(),
    "CUTLASS's headers are missing: run scripts/setup cutlass, or set CUTLASS_DIR",
)
