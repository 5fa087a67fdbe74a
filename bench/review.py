"""Scores `review` on programs with known faults, and times it beside compiling them.

    bench/review.py [FOLDER...]

Each folder has NAME.cu files and a truth.tsv with the columns program, fault and fault_line. With
an NVIDIA GPU, it also reports the speed-ups that --fix=unsafe measures there.
"""

import csv
import json
import math
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
WAVEPORT = os.environ.get("WAVEPORT", str(ROOT / "build/waveport"))


def run(*argv: str | Path) -> tuple[str, float]:
    """Returns what the command printed, and the CPU seconds that it and its children took."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(argv, capture_output=True, text=True, check=False).stdout
    return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def is_right(row: dict[str, str], findings: list[dict[str, Any]]) -> bool:
    if row["fault"] == "none":
        return all(finding.get("impact") == "low" for finding in findings)
    return bool(findings) and str(findings[0]["line"]) in row["fault_line"].split(",")


def speed_up(path: Path) -> float:
    output, _ = run(WAVEPORT, "review", "--fix=unsafe", "--format", "json", path)
    checks = [fix["check"] for fix in json.loads(output)["fixes"] if fix["result"] == "applied"]
    return math.prod(float(x) for x in re.findall(r"([\d.]+) times as fast", " ".join(checks)))


def score(folder: Path) -> None:
    lines = [line for line in (folder / "truth.tsv").read_text().splitlines() if line[:1] != "#"]
    rows = {row["program"]: row for row in csv.DictReader(lines, delimiter="\t")}
    right, ratios, gains = 0, [], []
    for name, row in rows.items():
        path = folder / f"{name}.cu"
        output, reviewing = run(WAVEPORT, "review", "--format", "json", path)
        _, compiling = run("nvcc", "-O3", "-arch=sm_90", "-c", path, "-o", os.devnull)
        ratios.append(reviewing / compiling)
        if is_right(row, json.loads(output)["findings"]):
            right += 1
        else:
            print(f"  {name} is judged wrongly")
        if row["fault"] != "none" and shutil.which("nvidia-smi"):
            gains.append(speed_up(path))
            print(f"  {name}: {gains[-1]:.2f} times as fast")
    print(f"{folder}: {right} of {len(rows)} programs are judged rightly")
    print(
        f"review over nvcc -c, in CPU time: median {statistics.median(ratios):.2f}, most {max(ratios):.2f}"
    )
    print(
        f"geometric-mean speed-up: {statistics.geometric_mean(gains):.2f}"
        if gains
        else "no GPU, so no speed-ups"
    )


if __name__ == "__main__":
    if not shutil.which("nvcc"):
        print("skipped: nvcc is not installed")
        sys.exit(0)
    for argument in sys.argv[1:] or [str(ROOT / "tests/review/fixtures")]:
        score(Path(argument))
