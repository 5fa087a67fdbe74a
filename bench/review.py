"""Scores `review` on programs with known faults, and times it beside compiling them.

    bench/review.py [FOLDER...]

Each folder has NAME.cu files and a truth.tsv with the columns program, fault and fault_line. Where
it also has Nsight Compute's figures for each kernel, they are compared with review's. With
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
TOLERANCE = 0.1
PROFILED = {
    "global_ld_sectors_per_req": "global_load",
    "global_st_sectors_per_req": "global_store",
    "shared_ld_wavefronts_per_req": "shared_load",
    "shared_st_wavefronts_per_req": "shared_store",
    "theoretical_occupancy_pct": "occupancy",
}


def run(*argv: str | Path) -> tuple[str, float]:
    """Returns what the command printed, and the CPU seconds that it and its children took."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(argv, capture_output=True, text=True, check=False).stdout
    return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def is_right(row: dict[str, str], findings: list[dict[str, Any]]) -> bool:
    if row["fault"] == "none":
        return all(finding.get("impact") == "low" for finding in findings)
    return bool(findings) and str(findings[0]["line"]) in row["fault_line"].split(",")


def errors_against_profile(rows: list[dict[str, str]], result: dict[str, Any]) -> list[float]:
    """Review's relative error in each figure that the rows of one program have."""
    errors = []
    for row in rows:
        ours = {
            column: value
            for kernel in result["kernels"] + result["requests"]
            if kernel["kernel"].split("<")[0] == row.get("kernel")
            for column, value in kernel.items()
        }
        for theirs, column in PROFILED.items():
            if ours and row.get(theirs, "-") != "-":
                errors.append(abs(ours[column] / float(row[theirs]) - 1))
                if errors[-1] > TOLERANCE:
                    print(f"  {row['program']}: {column} is {ours[column]}, not {row[theirs]}")
    return errors


def speed_up(path: Path) -> float:
    output, _ = run(WAVEPORT, "review", "--fix=unsafe", "--format", "json", path)
    checks = [fix["check"] for fix in json.loads(output)["fixes"] if fix["result"] == "applied"]
    return math.prod(float(x) for x in re.findall(r"([\d.]+) times as fast", " ".join(checks)))


def score(folder: Path) -> None:
    lines = [line for line in (folder / "truth.tsv").read_text().splitlines() if line[:1] != "#"]
    table = list(csv.DictReader(lines, delimiter="\t"))
    rows = {row["program"]: row for row in table}
    right, ratios, gains, errors = 0, [], [], []
    for name, row in rows.items():
        path = folder / f"{name}.cu"
        output, reviewing = run(WAVEPORT, "review", "--format", "json", path)
        _, compiling = run("nvcc", "-O3", "-arch=sm_90", "-c", path, "-o", os.devnull)
        ratios.append(reviewing / compiling)
        result = json.loads(output)
        errors += errors_against_profile([own for own in table if own["program"] == name], result)
        if is_right(row, result["findings"]):
            right += 1
        else:
            print(f"  {name} is judged wrongly")
        if row["fault"] != "none" and shutil.which("nvidia-smi"):
            gains.append(speed_up(path))
            print(f"  {name}: {gains[-1]:.2f} times as fast")
    print(f"{folder}: {right} of {len(rows)} programs are judged rightly")
    if errors:
        close = sum(error <= TOLERANCE for error in errors)
        print(f"{close} of {len(errors)} figures are within 10% of Nsight Compute's")
    median, most = statistics.median(ratios), max(ratios)
    print(f"review over nvcc -c, in CPU time: median {median:.2f}, most {most:.2f}")
    print(
        f"geometric-mean speed-up: {statistics.geometric_mean(gains):.2f}"
        if gains
        else "no GPU, so no speed-ups"
    )


if __name__ == "__main__":
    if not shutil.which("nvcc"):
        print("skipped: nvcc is not installed")
        sys.exit(0)
    for argument in sys.argv[1:] or [str(ROOT / "bench/fixtures/review")]:
        score(Path(argument))
