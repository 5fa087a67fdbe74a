"""Measures the CUTLASS commands. With an H100 and PyTorch, it also tunes bench/cutlass_gemm.cu and
compares the result with cuBLAS.

    python3 bench/cutlass.py [TUNE-OPTION...]
"""

import ctypes
import importlib
import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
WAVEPORT = os.environ.get("WAVEPORT", str(ROOT / "build/waveport"))
SOURCE = ROOT / "bench/cutlass_gemm.cu"
SIZES = (4096, 8192)
SWIZZLE = 8


def waveport(*argv: str) -> Any:
    command = [WAVEPORT, argv[0], "--format", "json", *argv[1:]]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def time_find() -> str:
    """Prints how long a search takes, and returns the checkout."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        found = waveport("cutlass", "find", "hopper fp8 grouped gemm")
        times.append(time.perf_counter() - start)
    print(f"find: {statistics.median(times):.2f} s")
    return str(found["cutlass"])


def burst(torch: Any, work: Callable[[], object]) -> float:
    """Microseconds for one call, in a burst that is too short for the GPU to throttle."""
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    time.sleep(0.03)
    work()
    start.record()
    for _ in range(4):
        work()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) * 1000 / 4


def compare(torch: Any, library: Path, n: int, swizzle: int = SWIZZLE, rounds: int = 15) -> None:
    """Times the library's gemm() and cuBLAS in turns, and holds both against an fp32 product."""
    gemm = ctypes.CDLL(str(library)).gemm
    a, b = (torch.randn(n, n, device="cuda", dtype=torch.half) for _ in range(2))
    ours, theirs = torch.full_like(a, float("nan")), torch.empty_like(a)
    pointers = [ctypes.c_void_p(matrix.data_ptr()) for matrix in (a, b, ours)]
    works = (lambda: gemm(*pointers, n, swizzle), lambda: torch.mm(a, b.T, out=theirs))
    samples = [[burst(torch, work) for work in works] for _ in range(rounds)]
    mine, cublas = (statistics.median(column) for column in zip(*samples, strict=True))
    exact = a.float() @ b.float().T
    errors = [float((d.float() - exact).norm() / exact.norm()) for d in (ours, theirs)]
    print(
        f"{library.stem} {n}^3: {mine:.1f} us, cuBLAS {cublas:.1f} us, {100 * cublas / mine:.1f}% "
        f"of its speed; relative error {errors[0]:.2e}, PyTorch's fp16 {errors[1]:.2e}",
        flush=True,
    )


def build(best: dict[str, Any], checkout: str, folder: Path) -> Path:
    """Writes the tuned values into the source, and builds that as a shared library."""
    tile = "_{TILE_M}, _{TILE_N}, _{TILE_K}".format(**best)
    text = SOURCE.read_text().replace("_128, _128, _64", tile)
    text = text.replace("_1, _1, _1", "_{CLUSTER_M}, _{CLUSTER_N}, _1".format(**best))
    text = text.replace("KernelTmaWarpSpecializedCooperative", best["SCHEDULE"])
    epilogue = best.get("EPILOGUE", "TmaWarpSpecializedCooperative")
    text = text.replace("::TmaWarpSpecializedCooperative", f"::{epilogue}")
    if int(best["STAGES"]):
        text = re.sub("StageCountAutoCarveout<.*>", f"StageCount<{best['STAGES']}>", text)
    source, library = folder / "tuned.cu", folder / "tuned.so"
    source.write_text(text)
    flags = "-std=c++17 --expt-relaxed-constexpr -DNDEBUG -O2 -shared -Xcompiler -fPIC".split()
    target = ["-arch=compute_90a", "-code=sm_90a", f"-I{checkout}/include"]
    subprocess.run(["nvcc", *flags, *target, source, "-o", library], check=True)
    return library


def main() -> None:
    checkout = time_find()
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    if not torch or not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
        print("tune against cuBLAS: skipped, as it needs PyTorch and a Hopper GPU")
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        header = folder / "gemm.tuned.h"
        tuned = waveport("tune", str(SOURCE), "-o", str(header), *sys.argv[1:])
        print(f"tune: {len(tuned['trials'])} candidates, {tuned['speedup']:.2f}x, {tuned['best']}")
        library = build(tuned["best"], checkout, folder)
        for n in SIZES:
            compare(torch, library, n)


if __name__ == "__main__":
    main()
