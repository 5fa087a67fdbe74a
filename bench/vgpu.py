"""Times the virtual GPU beside scalar C: on one core for each instruction set, then on two."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
WAVEPORT = os.environ.get("WAVEPORT", str(ROOT / "build" / "waveport"))
RUNS = 5
MFMA, MFMA_FLOPS = "mfma-512", 2 * 512**3
HOST_FLAGS = {"avx512": "avx512vl", "avx2": "avx2", "baseline": "sse2"}


class Timing(NamedTuple):
    """CPU seconds of the scalar code and of the kernel, and the kernel's wall seconds."""

    scalar: float
    device: float
    wall: float
    instructions: int


def build(program: Path) -> None:
    rocm = subprocess.check_output([ROOT / "scripts" / "setup", "rocm"], text=True).strip()
    scalar_host = ["-Xarch_host", "-fno-vectorize", "-Xarch_host", "-fno-slp-vectorize"]
    source = ROOT / "bench" / "vgpu_kernels.hip"
    argv = [
        f"{rocm}/bin/hipcc",
        "-O3",
        "-gline-tables-only",
        "--offload-arch=gfx942",
        *scalar_host,
        str(source),
    ]
    subprocess.run([*argv, "-o", program], check=True)


def measure(program: Path, simd: str, threads: int, *options: str) -> dict[str, Timing]:
    settings = {"WAVEPORT_SIMD": simd, "WAVEPORT_THREADS": str(threads), "WAVEPORT_COUNT": "1"}
    result = subprocess.run(
        [WAVEPORT, "run", *options, "--", program, str(RUNS)],
        env={**os.environ, **settings},
        capture_output=True,
        text=True,
        check=True,
    )
    counts = re.findall(r"(\d+) wave instructions", result.stderr)[::RUNS]
    rows = (line.split() for line in result.stdout.splitlines())
    return {
        name: Timing(float(scalar), float(device), float(wall), int(count))
        for (name, scalar, device, wall), count in zip(rows, counts, strict=True)
    }


def print_table(simd: str, timings: dict[str, Timing]) -> None:
    print(f"{simd + ', one core':20}{'scalar C, ms':>14}{'virtual, ms':>14}{'ratio':>8}", end="")
    print(f"{'M wave instructions/s':>24}")
    varied = {name: timing for name, timing in timings.items() if name != MFMA}
    for name, (scalar, device, _, instructions) in varied.items():
        print(f"{name:20}{scalar * 1e3:14.1f}{device * 1e3:14.1f}{device / scalar:8.2f}", end="")
        print(f"{instructions / device / 1e6:24.0f}")
    ratio = statistics.geometric_mean(t.device / t.scalar for t in varied.values())
    rate = statistics.geometric_mean(t.instructions / t.device for t in varied.values())
    print(f"{'geometric mean':48}{ratio:8.2f}{rate / 1e6:24.0f}")
    print(f"fp16 GEMM on MFMA: {MFMA_FLOPS / timings[MFMA].device / 1e9:.1f} GFLOP/s\n")


def start_up(program: Path) -> tuple[float, int]:
    """Seconds and peak KiB of a whole run that launches one empty kernel."""
    start = time.perf_counter()
    pid = os.posix_spawn(WAVEPORT, [WAVEPORT, "run", "--", str(program), "0"], os.environ)
    _, status, usage = os.wait4(pid, 0)
    if status:
        raise RuntimeError(f"{program} failed")
    return time.perf_counter() - start, usage.ru_maxrss


def main() -> None:
    cpu = Path("/proc/cpuinfo").read_text().split()
    variants = [simd for simd, flag in HOST_FLAGS.items() if flag in cpu]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "vgpu_kernels"
        build(program)
        one_core = {simd: measure(program, simd, 1) for simd in variants}
        for simd, timings in one_core.items():
            print_table(simd, timings)
        if len(os.sched_getaffinity(0)) > 1:
            one, two = one_core[variants[0]], measure(program, variants[0], 2)
            gains = [one[name].wall / two[name].wall for name in two]
            print(f"two cores against one: {statistics.geometric_mean(gains):.2f} times", end="")
            print(f" (from {min(gains):.2f} to {max(gains):.2f})")
        plain = one_core[variants[0]]
        for option in ("--check=memory", "--check=all", "--profile"):
            watched = measure(program, variants[0], 1, option)
            costs = [watched[name].device / plain[name].device for name in plain if name != MFMA]
            print(f"{option}: {statistics.geometric_mean(costs):.2f} times a plain run", end="")
            print(f" (from {min(costs):.2f} to {max(costs):.2f})")
        seconds, kib = min(start_up(program) for _ in range(RUNS))
        print(f"a program with one empty kernel: {seconds * 1e3:.1f} ms, {kib / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
