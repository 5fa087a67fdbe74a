"""Builds the worked examples for this machine's NVIDIA GPU, times them beside PyTorch, and writes
the table with its set-up. docs/examples.md explains the method.
"""

import argparse
import datetime
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROW = re.compile(
    r"(?P<size>\S+) +(?P<version>\S+) +(?P<verdict>PASS|FAIL) +error (?P<error>\S+)"
    r" +(?P<time>\S+) us(?: +(?P<rate>[\d.]+) (?P<unit>\S+))?(?: +from library (?P<apart>\S+))?"
)


@dataclass(frozen=True)
class Example:
    tuned_at: str  # Parameters were chosen at these sizes, and not at the others.
    others: str
    library: str = ""
    plain: str = "plain"

    @property
    def sizes(self) -> list[str]:
        return self.tuned_at.split() + self.others.split()


EXAMPLES = {
    "matmul": Example(
        "4096x4096x4096 4095x4093x4091", "2048x2048x2048 6144x6144x6144 3000x5000x2000", "cuBLAS"
    ),
    "fusion": Example(f"{2**26}", f"50000017 {2**28}", "copy"),
    "reduction": Example(f"{2**16} {2**20} {2**28}", f"{2**18} 700001 200000033", "CUB"),
    "jacobi": Example("512x512x1000 4096x4096x1000", "701x999x333 3001x2500x250"),
    "graph": Example("", "1000 4096 50001"),
    "allocation": Example("", f"10000000x1000 {2**26}x4096 300000000x20001"),
    "hgemm": Example(
        "2048x2048x2048 4096x4096x4096 8192x8192x8192 3000x5000x2000 8192x3072x768",
        "3072x3072x3072 4096x11008x4096 5000x3600x1400",
        "cuBLAS",
    ),
    "sort": Example("", "100000000 30000001", "CUB", plain="Thrust"),
    "allreduce": Example("", f"{2**28} 100000007"),
    "race": Example("", f"{2**20} 100000007", plain="fixed"),
}


@dataclass
class Row:
    version: str
    error: float
    microseconds: float
    rate: str = ""
    right: bool = True
    from_library: str = ""


def output(*argv: str | Path) -> str:
    return subprocess.check_output(argv, text=True).strip()


def build(folder: Path, names: list[str], hopper: bool) -> list[str]:
    """Builds in a copy of examples/, and returns the names of those that compiled."""
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)

    def make(name: str) -> bool:
        argv = ["make", "-sj4", "-C", str(folder / name), f"HOPPER={int(hopper)}"]
        return subprocess.run(argv, stdout=sys.stderr).returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [name for name, built in zip(names, pool.map(make, names), strict=True) if built]


def read_rows(printed: str) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {}
    for found in filter(None, map(ROW.fullmatch, printed.splitlines())):
        rate = f"{found['rate']} {found['unit']}" if found["rate"] else ""
        row = Row(found["version"], float(found["error"]), float(found["time"]), rate)
        row.right, row.from_library = found["verdict"] == "PASS", found["apart"] or ""
        rows.setdefault(found["size"], []).append(row)
    return rows


def speed_over(row: Row, peer: str, rows: list[Row]) -> str:
    """A version such as X+GELU does other work, and is compared with PEER+GELU alone."""
    wanted = peer + "".join(row.version.partition("+")[1:])
    other = next((each for each in rows if each.version == wanted), None)
    if other is None or other is row or row.version == "copy":
        return ""
    if peer == "copy":  # It moves other bytes than the rest, so only rates compare.
        return (
            f"{float(row.rate.split()[0]) / float(other.rate.split()[0]):.2f}" if row.rate else ""
        )
    return f"{other.microseconds / row.microseconds:.2f}"


def table(name: str, results: dict[str, list[Row]]) -> str:
    example = EXAMPLES[name]
    peers = [peer for peer in (example.plain, example.library, "PyTorch") if peer]
    heads = ["Size", "Version", "Error", f"From {example.library}", "Time, µs", "Rate"]
    heads += [f"Speed over {peer}" for peer in peers]
    lines = []
    for size, rows in results.items():
        for row in rows:
            label = size + (" (tuned)" if size in example.tuned_at.split() else "")
            error = f"{row.error:.1e}" + ("" if row.right else " **WRONG**")
            lines.append(
                [label if row is rows[0] else "", row.version, error, row.from_library]
                + [f"{row.microseconds:.1f}", row.rate]
                + [speed_over(row, peer, rows) for peer in peers]
            )
    used = [i for i in range(len(heads)) if any(line[i] for line in lines)]
    text = [f"| {' | '.join(line[i] for i in used)} |" for line in [heads, *lines]]
    text.insert(1, "|---" * len(used) + "|")
    return f"## {name}\n\n" + "\n".join(text)


def set_up(hopper: bool, pytorch: str) -> str:
    query = "--query-gpu=name,driver_version,power.limit,clocks.max.sm"
    gpus = output("nvidia-smi", query, "--format=csv,noheader").splitlines()
    name, driver, power, clock = gpus[0].split(", ")
    facts = {
        "Date": datetime.date.today().isoformat(),
        "GPU": f"{len(gpus)} x {name}, up to {power} and {clock}",
        "Driver": driver,
        "nvcc": output("nvcc", "--version").split("release ")[1].splitlines()[0],
        "Build": "`make HOPPER=1`" if hopper else "`make`",
        "PyTorch": pytorch,
    }
    header = Path(os.environ.get("CUTLASS_DIR", Path.home() / ".cache/waveport/cutlass"))
    header /= "include/cutlass/version.h"
    if hopper and header.exists():
        numbers = re.findall(r"#define CUTLASS_(?:MAJOR|MINOR|PATCH) (\d+)", header.read_text())
        facts["CUTLASS"] = ".".join(numbers)
    return "| Set-up | |\n|---|---|\n" + "\n".join(f"| {k} | {v} |" for k, v in facts.items())


def report(folder: Path, names: list[str], hopper: bool) -> tuple[str, bool]:
    """Returns the page, and whether every example ran and was right."""
    try:
        import _examples_pytorch as pytorch
    except ModuleNotFoundError as missing:
        print(f"PyTorch's rows are skipped: {missing}", file=sys.stderr)
        peer, version = None, "not installed"
    else:
        peer, version = pytorch.measure, pytorch.VERSION
    parts = [
        "# Results of the examples",
        "Written by `bench/examples.py`. [The method](../docs/examples.md#method) says what is "
        "timed and what the error is.",
        set_up(hopper, version),
    ]
    all_right = True
    for name in names:
        argv = [str(folder / name / name), "--time", *EXAMPLES[name].sizes]
        result = subprocess.run(argv, stdout=subprocess.PIPE, text=True)
        print(result.stdout, end="", file=sys.stderr, flush=True)
        results, right = read_rows(result.stdout), result.returncode == 0
        for size, rows in results.items():
            if peer:
                rows += [Row(*found) for found in peer(name, size)]
        parts.append(table(name, results) + ("" if right else "\n\n**The program failed.**"))
        all_right &= right
    return "\n\n".join(parts) + "\n", all_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="EXAMPLE", help="all of them by default")
    parser.add_argument("-o", "--output", type=Path, help="write the page here, not to stdout")
    parser.add_argument(
        "--build", type=Path, help="build in this folder, and keep it for next time"
    )
    options = parser.parse_args()
    names = options.names or list(EXAMPLES)
    if unknown := set(names) - set(EXAMPLES):
        parser.error(f"no example is called {min(unknown)}; choose from {', '.join(EXAMPLES)}")
    if not (shutil.which("nvcc") and shutil.which("nvidia-smi")):
        print("skipped: the examples' timings need nvcc and an NVIDIA GPU", file=sys.stderr)
        return 0
    capabilities = output("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    hopper = set(capabilities.split()) == {"9.0"}

    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.build or Path(scratch)).resolve()
        built = build(folder, names, hopper)
        page, right = report(folder, built, hopper)
    page += "".join(f"\n**{name} did not build.**\n" for name in names if name not in built)
    if options.output:
        draft = options.output.with_name(options.output.name + ".new")
        draft.write_text(page, encoding="utf-8")
        draft.replace(options.output)
    else:
        print(page, end="")
    return 0 if right and built == names else 1


if __name__ == "__main__":
    sys.exit(main())
