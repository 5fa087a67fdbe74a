"""Times every command on a small input, a large one, and one ten times as large.

    bench/commands.py [REGEX]      only the rows whose names match

Times are CPU seconds, with those of compilers and other children. Growth is the cost above the
small input's at ten times the size, over the same at the large size: 10 is linear.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
WAVEPORT = os.environ.get("WAVEPORT", str(ROOT / "build/waveport"))
SUSPICIOUS_GROWTH, NOISE_SECONDS = 16, 0.02
Files = dict[str, str]
# A child's peak memory starts from its parent's, so a small process does the measuring.
METER = """import os, sys
quiet = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""


def repeat(count: int, text: str) -> str:
    """Copies of the text, with each copy's number for @ and the next one's for ^."""
    return "".join(text.replace("@", str(i)).replace("^", str(i + 1)) for i in range(count))


def tree(count: int) -> Files:
    demo = {path.name: path.read_text() for path in (ROOT / "examples/demo").iterdir()}
    return {f"in/{i}/{name}": text for i in range(count) for name, text in demo.items()}


def source(before: str, each: str, after: str = "", name: str = "a.cu") -> Callable[[int], Files]:
    return lambda count: {name: before + repeat(count, each) + after}


def program(count: int) -> Files:
    kernels = repeat(count, "__global__ void k@(float *p) { p[threadIdx.x * 32] += @; }\n")
    launches = repeat(count, "  k@<<<4, 256>>>(p);\n")
    start = "int main() {\n  float *p;\n  cudaMalloc(&p, 1 << 16);\n  cudaMemset(p, 0, 1 << 16);\n"
    return {"a.cu": kernels + start + launches + "  return cudaDeviceSynchronize();\n}\n"}


def hip_program(count: int) -> Files:
    return {
        "a.hip": "#include <hip/hip_runtime.h>\n" + program(count)["a.cu"].replace("cuda", "hip")
    }


def trace(count: int) -> Files:
    heading = "Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,Grid_Size_X\n"
    rows = [f"k{i // 10}(int),{9000 * i},{9000 * i + 3000},256,65536\n" for i in range(count)]
    return {"kernel_trace.csv": heading + "".join(rows)}


def counters(count: int) -> Files:
    export = ROOT / "tests/profile/fixtures/heat_step.ncu-raw.csv"
    *heading, row = export.read_text().splitlines(keepends=True)
    rows = [re.sub(r'^"\d+"', f'"{i}"', row).replace("(", f"{i}(", 1) for i in range(count)]
    return {"counters.csv": "".join(heading + rows)}


def checkout(count: int) -> Files:
    text = "/*! \\file\n \\brief A GEMM for Hopper.\n*/\n" + repeat(
        300, "struct Tile@ { int x; };\n"
    )
    return {f"in/include/cutlass/{i or 'cutlass'}.h": text for i in range(count)}


def no_files(count: int) -> Files:
    return {}


GEMMS = source(
    "#include <cutlass/gemm/device/gemm.h>\nusing namespace cutlass;\n"
    "using L = layout::RowMajor;\n",
    "using Gemm@ = gemm::device::Gemm<float, L, float, L, float, L, float, arch::OpClassSimt,\n"
    "  arch::Sm80, gemm::GemmShape<128, 128, 8>, gemm::GemmShape<32, 64, 8>,\n"
    "  gemm::GemmShape<1, 1, 1>, epilogue::thread::LinearCombination<float, 1>,\n"
    "  gemm::threadblock::GemmIdentityThreadblockSwizzle<^>>;\n",
)
KERNEL = "__global__ void k(int *p) {\n"
SHAPES = {
    "kernels": source("", "__global__ void k@(int *p) { *p = __shfl_sync(~0u, *p, 0); }\n"),
    "calls in one line": source("void f() {", "cudaFree(p); ", "}"),
    "calls in a chain": source(KERNEL + "f0(); }\n", "__device__ void f@() { f^(); }\n"),
    "asm statements": source(KERNEL, 'asm("add.s32 %0, %0, 1;" : "+r"(*p));\n', "}"),
    "#if branches": source("#if A\n", "#elif __CUDA_ARCH__ == @\ncudaFree(p);\n", "#endif\n"),
    "Makefile rules": source("", "t@: a.cu\n\tnvcc -c $<\n", name="Makefile"),
    "CMake commands": source("project(a CUDA)\n", "add_library(t@ a.cu)\n", name="CMakeLists.txt"),
}
TUNED = {
    "a.hip": "#include <hip/hip_runtime.h>\n"
    "__global__ void k(int *p) { p[threadIdx.x] += X > 0; }\n",
    "a.tune": "source a.hip\nkernel k\ngrid 1\nblock 64\narg int[64]\n",
}


class Row(NamedTuple):
    name: str
    unit: str
    large: int
    files: Callable[[int], Files]
    words: list[str]  # {n} is the size, and {program} is bench/run_overhead.hip's.
    needs_nvcc: bool = False


def running(*options: str) -> Row:
    words = ["run", *options, "--", "{program}", "0", "{n}"]
    return Row(" ".join(["run", *options]), "launches", 2000, no_files, words)


ROWS = [
    Row("audit", "projects", 200, tree, ["audit", "in"]),
    Row("audit, as JSON", "projects", 200, tree, ["audit", "in", "--format=json"]),
    Row("port", "projects", 200, tree, ["port", "in", "-o", "out"]),
    Row("port --in-place", "projects", 200, tree, ["port", "in", "--in-place"]),
    Row("port --diff", "projects", 200, tree, ["port", "in", "--diff"]),
    Row("port, as HTML", "projects", 200, tree, ["port", "in", "-o", "out", "--format=html"]),
    *(Row("audit of a file", unit, 5000, files, ["audit", "."]) for unit, files in SHAPES.items()),
    Row("check", "kernels", 50, hip_program, ["check", "a.hip"]),
    running(),
    running("--check=all"),
    running("--profile"),
    Row("verify", "kernels", 50, program, ["verify", "a.cu"]),
    Row("review", "kernels", 200, program, ["review", "a.cu"], needs_nvcc=True),
    Row("review for AMD", "kernels", 50, program, ["review", "a.cu", "--arch=gfx942"]),
    Row("tune", "candidates", 3, lambda _: TUNED, ["tune", "a.tune", "-pX=1..{n}", "--exhaustive"]),
    Row("profile a timeline", "launches", 20000, trace, ["profile", "kernel_trace.csv"]),
    Row("profile counters", "kernels", 200, counters, ["profile", "counters.csv"]),
    Row("cutlass layout", "rows", 200, no_files, ["cutlass", "layout", "({n},32):(33,1)"]),
    Row("cutlass find", "headers", 500, checkout, ["cutlass", "find", "--cutlass=in", "gemm"]),
    Row("cutlass explain", "GEMMs", 3, GEMMS, ["cutlass", "explain", "--quick", "a.cu"], True),
    Row("map", "kernels", 50, program, ["map", "a.cu"], needs_nvcc=True),
]


def measure(words: list[str], files: Files) -> tuple[float, float]:
    """Returns the CPU seconds, and the peak megabytes of the largest process."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        argv = [sys.executable, "-IS", "-c", METER, WAVEPORT, *words]
        result = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE, stderr=log, check=True)
        status, seconds, kilobytes = map(float, result.stdout.split())
        if status != 0:
            log.seek(0)
            sys.exit(f"waveport {' '.join(words)} failed:\n{log.read()[-2000:].decode()}")
    return seconds, kilobytes / 1024


def time_row(row: Row, overhead: Path) -> None:
    (small, _), (large, _), (tenfold, megabytes) = (
        measure([word.format(n=size, program=overhead) for word in row.words], row.files(size))
        for size in (1, row.large, 10 * row.large)
    )
    growth = (tenfold - small) / max(large - small, NOISE_SECONDS, 0.1 * small)
    remark = "  grows faster than its input" if growth > SUSPICIOUS_GROWTH else ""
    print(
        f"{row.name:19} {f'{row.large} {row.unit}':23} {small:6.2f} {large:6.2f} {tenfold:7.2f}"
        f" {megabytes:6.0f} {growth:6.1f}{remark}",
        flush=True,
    )


def main() -> None:
    rows = [row for row in ROWS if re.search(sys.argv[1] if sys.argv[1:] else "", row.name)]
    rocm = subprocess.check_output([ROOT / "scripts/setup", "rocm"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        overhead = Path(folder, "overhead")
        flags = ["--offload-arch=gfx942", "-gline-tables-only", ROOT / "bench/run_overhead.hip"]
        if any(row.words[0] == "run" for row in rows):
            subprocess.run([f"{rocm}/bin/hipcc", *map(str, flags), "-o", overhead], check=True)
        print(f"{'command':19} {'the large input':23}  small  large    x 10     MB growth")
        for row in rows:
            if row.needs_nvcc and not shutil.which("nvcc"):
                print(f"{row.name:19} skipped: nvcc is not installed")
            else:
                time_row(row, overhead)
    for command in ["--version", "doctor"]:
        print(f"{command:43} {measure([command], {})[0]:6.2f}")


if __name__ == "__main__":
    main()
