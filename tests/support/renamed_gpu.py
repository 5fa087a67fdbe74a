"""A launcher for `tune` behind which the virtual GPU has another name, and so is timed."""

import shlex

from support import WAVEPORT

LAUNCHER = shlex.join(
    ["env", f"LD_LIBRARY_PATH={WAVEPORT.parent}/tests/tune:{WAVEPORT.parent}/lib"]
)
