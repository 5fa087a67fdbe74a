"""`waveport review` and --fix from the command line."""

import csv
import re
import shutil
from pathlib import Path

from support import ROOT, FolderTest, needs_nvcc, report, slow, waveport

FIXTURES = Path(__file__).parent / "fixtures"

STRIDED = """__global__ void strided(float *a) {
  a[(blockIdx.x * blockDim.x + threadIdx.x) * STEP] = 0;
}
"""

# The two pointers are the same, so keeping y[i] in a register changes the result.
ALIASED = """#include <cstdio>
#include <hip/hip_runtime.h>
__global__ void grow(const float *x, float *y, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 1;
  for (int k = 0; k < steps; k++) y[i] += x[i] / 8;
}
int main() {
  float *a;
  if (hipMallocManaged(&a, 4 << 18) || hipMemset(a, 0, 4 << 18)) return 1;
  float *both[] = {a, a};
  grow<<<1024, 256>>>(both[0], both[1], 32);
  if (hipDeviceSynchronize()) return 1;
  printf("%g\\n", a[5]);
}
"""


def truth():
    lines = (FIXTURES / "truth.tsv").read_text().splitlines()
    return list(csv.DictReader([line for line in lines if line[0] != "#"], delimiter="\t"))


def expected(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    return {(n, found[1]) for n, line in lines if (found := re.search(r"// expect (\S+)", line))}


def reported(result, *impacts):
    return {(f["line"], f["rule"]) for f in result["findings"] if f.get("impact") in impacts}


def outcomes(result):
    return {fix["rule"]: fix["result"] for fix in result["fixes"]}


class RuleTest(FolderTest):
    def check_expectations(self, path, result):
        self.assertLessEqual(expected(path), reported(result, "high", "medium", "low"))
        self.assertLessEqual(reported(result, "high", "medium"), expected(path))

    @needs_nvcc
    def test_main_fault_is_first_and_is_fixed(self):
        for row in truth():
            with self.subTest(row["program"]):
                path = FIXTURES / f"{row['program']}.cu"
                if row["fault"] == "none":
                    self.assertEqual(reported(report("review", path), "high", "medium"), set())
                    continue
                result = report("review", "--fix=unsafe", "--no-run", path)
                first = result["findings"][0]
                self.assertEqual(first["rule"], row["fault"])
                self.assertIn(str(first["line"]), row["fault_line"].split(","))
                self.assertEqual(outcomes(result)[row["fault"]], "applied")

    @needs_nvcc
    @slow
    def test_fixed_programs_print_the_same(self):
        for row in truth():
            if row["fault"] != "none":
                with self.subTest(row["program"]):
                    path = FIXTURES / f"{row['program']}.cu"
                    fix = report("review", "--fix=unsafe", "--timeout=600", path)["fixes"][0]
                    self.assertRegex(fix["check"], "^same output")

    @needs_nvcc
    def test_other_rules(self):
        path = FIXTURES / "kernels.cu"
        self.check_expectations(path, report("review", path, status=1))

    def test_hip_is_reviewed_and_fixed_on_the_virtual_gpu(self):
        path = FIXTURES / "waves.hip"
        result = report("review", "--fix=unsafe", "-o", self.folder, path)
        self.check_expectations(path, result)
        applied = [fix["kernel"] for fix in result["fixes"] if fix["result"] == "applied"]
        self.assertEqual(sorted(applied), ["peaks", "running", "total", "turn"])
        self.assertEqual(
            {fix["check"] for fix in result["fixes"]}, {"same output on the virtual GPU"}
        )
        self.assertIn("tile[64][64 + 1]", (self.folder / "waves.hip").read_text())

    def test_cuda_is_ported_for_amd_and_keeps_its_lines(self):
        path = self.write("a.cu", "#define STEP 64\n" + STRIDED)
        first = report("review", "--arch", "gfx942", path)["findings"][0]
        self.assertEqual(
            (first["file"], first["line"], first["sectors_per_request"]), (str(path), 3, 64)
        )


class FixTest(FolderTest):
    def test_a_fix_that_changes_the_output_is_dropped(self):
        path = self.write("in/a.hip", ALIASED)
        result = report("review", "--fix=unsafe", "-o", self.folder / "out", path)
        self.assertEqual(outcomes(result), {"global-accumulation": "dropped"})
        self.assertIn("overlaps no other pointer", result["fixes"][0]["assumes"])
        self.assertEqual((self.folder / "out/a.hip").read_text(), ALIASED)

    @needs_nvcc
    def test_rounding_changes_only_with_unsafe(self):
        result = report("review", "--fix", FIXTURES / "overtones.cu")
        self.assertEqual(outcomes(result), {"double-precision": "withheld"})

    @needs_nvcc
    def test_line_endings_tabs_and_latin_1_survive(self):
        text = (FIXTURES / "flat_transpose.cu").read_bytes().replace(b"\n", b"\r\n")
        path = self.write("a b/t.cu", b"// caf\xe9\r\n" + text)
        shutil.copy(FIXTURES / "support.h", path.parent)
        waveport("review", "--no-run", "-o", self.folder / "out", "--fix", path)
        fixed = (self.folder / "out/t.cu").read_bytes()
        self.assertTrue(fixed.startswith(b"// caf\xe9\r\n"))
        self.assertIn(b"\r\n\tconst size_t threads", fixed)
        self.assertEqual(fixed.count(b"\n"), fixed.count(b"\r\n"))
        self.assertTrue((self.folder / "out/support.h").exists())


class CommandTest(FolderTest):
    @needs_nvcc
    def test_kernels_alone_with_a_block_and_a_macro(self):
        result = report(
            "review",
            "--block",
            "64x2",
            "-DSTEP=32",
            "--arch",
            "sm_80,sm_120",
            self.write("a.cu", STRIDED),
        )
        self.assertEqual([k["block"] for k in result["kernels"]], ["64x2x1", "64x2x1"])
        (finding,) = result["findings"]
        self.assertEqual(set(finding["arch"].split(", ")), {"sm_80", "sm_120"})

    @needs_nvcc
    def test_a_bad_file_does_not_stop_a_tree(self):
        self.write("include/step.h", "#define STEP 32\n")
        self.write("src/good.cu", '#include "step.h"\n' + STRIDED)
        self.write("src/bad.cu", STRIDED)
        result = report("review", self.folder, status=1)
        found = [(Path(f["file"]).name, f["rule"]) for f in result["findings"]]
        self.assertEqual(found, [("bad.cu", "not-reviewed"), ("good.cu", "uncoalesced-access")])

    def test_bad_usage(self):
        path = self.write("a.cu", STRIDED)
        for argv, message in [
            (["--block", "0", path], "--block"),
            (["--block", "64x64", path], "1024"),
            (["--fix=maybe", path], "safe or unsafe"),
            (["-o", "out", path], "--fix"),
            (["--fix", "-o", self.folder, path], "overwritten"),
            ([self.folder / "missing.cu"], "missing.cu"),
            ([self.write("empty/notes.txt", "").parent], "no CUDA or HIP file"),
        ]:
            with self.subTest(argv):
                self.assertIn(message, waveport("review", *argv, status=2).stderr)

    def test_every_rule_is_documented(self):
        names = re.findall(r"RULE\((\w+)\)", (ROOT / "src/review/rules/list.inc").read_text())
        manual = (ROOT / "docs/review-rules.md").read_text()
        self.assertEqual([n for n in names if f"### {n.replace('_', '-')}\n" not in manual], [])
