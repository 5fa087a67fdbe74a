"""Well-formed inputs for each fuzz target to start from."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from support import ROOT, run
from support.rocm import hipcc

TESTS = ROOT / "tests"
FIXTURES = TESTS / "fuzz/fixtures"
LARGEST = 8 << 10
TIMELINE = """
PRAGMA page_size = 512;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE TARGET_INFO_GPU (id, name, smCount, computeMajor, computeMinor);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, streamId, demangledName, registersPerThread,
  gridX, gridY, gridZ, blockX, blockY, blockZ, deviceId, staticSharedMemory, dynamicSharedMemory);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, srcKind, dstKind);
INSERT INTO StringIds VALUES (0, 'step(float *)');
INSERT INTO TARGET_INFO_GPU VALUES (0, 'NVIDIA H100', 132, 9, 0);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100, 900, 7, 0, 32, 64, 1, 1, 256, 1, 1, 0, 0, 0);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1000, 5000, 0, 8, 0, 2);
"""


def copy(folder, *patterns):
    found = sorted(path for pattern in patterns for path in TESTS.glob(pattern) if path.is_file())
    for index, path in enumerate(found):
        if path.stat().st_size <= LARGEST:
            shutil.copy(path, folder / f"{index}-{path.name}")


def compile_kernel(output, *flags):
    source = FIXTURES / "gpu/kernel.hip"
    hipcc("-nogpuinc", "-nogpulib", "-O2", "-gline-tables-only", "-c", *flags, source, "-o", output)


def sources(folder):
    copy(folder, "cases/*/*.cu", "libs/fixtures/hazards/*.cu", "asm/fixtures/*.cu")


def ptx(folder):
    copy(folder, "fuzz/fixtures/ptx/*")


def build(folder):
    names = ["Makefile", "*.mk", "CMakeLists.txt", "*.cmake"]
    copy(folder, "fuzz/fixtures/build/*", *(f"build/fixtures/**/{name}" for name in names))


def codeobj(folder):
    compile_kernel(folder / "host")
    compile_kernel(folder / "compressed", "--cuda-device-only", "--offload-compress")
    compile_kernel(folder / "bare", "--cuda-device-only", "--no-gpu-bundle-output")


def decoder(folder):
    code = folder / "code"
    compile_kernel(code, "--cuda-device-only", "--no-gpu-bundle-output")
    run("llvm-objcopy-22", "-O", "binary", "--only-section=.text", code)


def layout(folder):
    for index, text in enumerate((FIXTURES / "layouts.txt").read_text().splitlines()):
        (folder / str(index)).write_text(text.replace(" | ", "\n"))


def profile(folder):
    copy(folder, "fuzz/fixtures/profile/*", "profile/fixtures/[c-h]*-raw.csv")
    details = (TESTS / "profile/fixtures/fir_filter.ncu-details.csv").read_text()
    (folder / "details.csv").write_text(details[: details.rindex("\n", 0, LARGEST) + 1])
    (folder / "timeline.sqlite").unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "timeline.sqlite")) as database:
        database.executescript(TIMELINE)


TARGETS = {
    "lexer": sources,
    "ptx": ptx,
    "build": build,
    "codeobj": codeobj,
    "decoder": decoder,
    "layout": layout,
    "profile": profile,
    "porter": sources,
}


def write(target: str, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    TARGETS[target](folder)
    return sorted(folder.iterdir())
