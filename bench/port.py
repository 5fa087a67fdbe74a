"""Times `port` and `audit` beside hipify-perl, on one file and on trees.

    bench/port.py [TREE...]

With no tree it uses copies of tests/cases. hipify-perl gets every source in one call, with
-quiet-warnings, and waveport writes the whole ported tree with all findings on.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WAVEPORT = os.environ.get("WAVEPORT", str(ROOT / "build/waveport"))
SUFFIXES = {".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".hpp"}


def measure(argv: list[str | Path], before: Callable[[], object], runs: int) -> tuple[float, float]:
    """Returns the median seconds and the peak megabytes."""
    results = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        child = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{argv[0]} failed")
        results.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return sorted(results)[runs // 2]


def compare(name: str, tree: Path, hipify: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy, out = Path(scratch, "copy"), Path(scratch, "out")
        shutil.copytree(tree, copy, symlinks=True)
        sources = [p for p in copy.rglob("*") if p.suffix in SUFFIXES and p.is_file()]
        lines = sum(path.read_bytes().count(b"\n") for path in sources)
        port, memory = measure(
            [WAVEPORT, "port", tree, "-o", out], lambda: shutil.rmtree(out, ignore_errors=True), 5
        )
        audit, _ = measure([WAVEPORT, "audit", tree], os.sync, 5)
        peer, _ = measure([hipify, "-quiet-warnings", "-inplace", *sources], os.sync, 1)
    print(
        f"{name:24} {lines:8} {port:8.3f} {memory:6.0f} {audit:8.3f}",
        f"{peer:9.2f} {peer / port:6.0f}",
        flush=True,
    )


def main() -> None:
    rocm = subprocess.check_output([ROOT / "scripts/setup", "rocm"], text=True).strip()
    hipify = Path(rocm, "bin/hipify-perl")
    print(f"{'input':24}    lines   port s     MB  audit s  hipify s  ratio")
    for tree in sys.argv[1:]:
        compare(Path(tree).name, Path(tree), hipify)
    if sys.argv[1:]:
        return
    compare("examples/demo", ROOT / "examples/demo", hipify)
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as tree:
            for number in range(copies):
                shutil.copytree(ROOT / "tests/cases", Path(tree, str(number)))
            compare(f"tests/cases x {copies}", Path(tree), hipify)


if __name__ == "__main__":
    main()
