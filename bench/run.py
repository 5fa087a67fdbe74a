"""Measures what `waveport run` adds to a program: start-up, the cost of a launch, and memory."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WAVEPORT = os.environ.get("WAVEPORT", str(ROOT / "build" / "waveport"))
LAUNCHES = 20000
MEGABYTES = 512


def measure(program: Path, megabytes: int, launches: int, runs: int) -> tuple[float, float]:
    """Returns the median seconds from start to exit, and the peak resident megabytes."""
    argv = [WAVEPORT, "run", "--", str(program), str(megabytes), str(launches)]
    seconds, peak = [], 0.0
    for _ in range(runs):
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(WAVEPORT, argv, os.environ), 0)
        seconds.append(time.perf_counter() - start)
        if status != 0:
            raise SystemExit(f"{argv} failed")
        peak = max(peak, usage.ru_maxrss / 1024)
    return statistics.median(seconds), peak


def main() -> None:
    rocm = subprocess.check_output([ROOT / "scripts" / "setup", "rocm"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "overhead"
        source = ROOT / "bench" / "run_overhead.hip"
        flags = ["--offload-arch=gfx942", "-O3"]
        subprocess.run([f"{rocm}/bin/hipcc", *flags, source, "-o", program], check=True)
        start_up, _ = measure(program, 0, 1, runs=41)
        many, _ = measure(program, 0, LAUNCHES, runs=5)
        _, peak = measure(program, MEGABYTES, 1, runs=1)
    print(f"start to exit, with one launch    {start_up * 1e3:6.1f} ms")
    print(f"each further launch of one block  {(many - start_up) / LAUNCHES * 1e6:6.1f} us")
    print(f"memory beyond {MEGABYTES} MiB allocated   {peak - MEGABYTES:6.1f} MiB")


if __name__ == "__main__":
    main()
