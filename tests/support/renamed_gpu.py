"""A launcher for `tune` behind which the virtual GPU has another name, and so is timed."""

import shlex

from support import WAVEPORT

LIBRARIES = f"{WAVEPORT.parent}/tests/tune:{WAVEPORT.parent}/lib"

# In a sanitized build, the libraries bring the sanitizer into programs that were built without it.
SANITIZER = "verify_asan_link_order=0:detect_leaks=0:alloc_dealloc_mismatch=0"

LAUNCHER = shlex.join(["env", f"LD_LIBRARY_PATH={LIBRARIES}", f"ASAN_OPTIONS={SANITIZER}"])
