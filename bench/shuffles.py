"""Counts the wave instructions of warp reductions and scans on the port's shuffles and on HIP's."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WAVEPORT = os.environ.get("WAVEPORT", str(ROOT / "build" / "waveport"))


def count_instructions(folder: str) -> dict[tuple[str, str], int]:
    """Returns the count for each kernel and set of shuffles."""
    rocm = subprocess.check_output([ROOT / "scripts" / "setup", "rocm"], text=True).strip()
    program = Path(folder) / "shuffles"
    flags = ["-O3", "--offload-arch=gfx942", f"-I{ROOT}/include/waveport"]
    source = ROOT / "bench" / "shuffles.hip"
    subprocess.run([f"{rocm}/bin/hipcc", *flags, source, "-o", program], check=True)
    log = subprocess.run(
        [WAVEPORT, "run", "--", program],
        env={**os.environ, "WAVEPORT_COUNT": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    launches = re.findall(r"::(\w+)(?:<.*::(\w+)>)?\(int\*\): (\d+) wave instructions", log)
    return {(kernel, shuffles): int(count) for kernel, shuffles, count in launches}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        counts = count_instructions(folder)
    frame = counts["frame", ""]
    print(f"{'wave instructions':18}{'port':>6}{'__shfl_*_sync':>18}{'__shfl_*':>18}")
    for kernel in ("butterfly_sum", "downward_sum", "scan"):
        ported = counts[kernel, "Ported"] - frame
        peers = [counts[kernel, shuffles] - frame for shuffles in ("Masked", "Unmasked")]
        columns = "".join(f"{f'{peer} ({ported / peer:.2f})':>18}" for peer in peers)
        print(f"{kernel:18}{ported:6}{columns}")


if __name__ == "__main__":
    main()
