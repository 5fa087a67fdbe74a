"""`waveport review` and --fix from the command line."""

import csv
import re
import shutil
from pathlib import Path

from support import ROOT, FolderTest, needs_nvcc, report, slow, waveport

FIXTURES = Path(__file__).parent / "fixtures"
CORPUS = ROOT / "bench/fixtures/review"

# Programs in which the obvious fix would change the results, and what is applied instead.
TRAPS = {
    "dependent_rows": None,
    "flat_fill": None,
    "guard_in_loop": "float *__restrict__ y",
    "helper_fields": "note(tally_part, tally_part2, range_part3, range_part4, tally,",
    "helper_reads_back": None,
    "kept_middle": "t[i] = t_i;",
    "negative_peak": "top_part = -2147483647 - 1;",
    "returned_threads": None,
    "running_sum": None,
    "shifted_chain": None,
    "three_buffers": "replayed += 48;",
    "two_widths": None,
    "unguarded_tail": "place.x >= extent.x",
    "upsweep": None,
}

# One program for each fix that the fixtures above do not reach, and a line that it writes.
SPELLINGS = {
    "volume_blend": "const dim3 blockIdx(place.x, place.y, place.z);",
    "split_dynamic": "float gap(Padded_smem<float> a",
    "block_totals": "add_for_warp(&total",
    "colour_grade": "fused_expose_column_bias_quantise<<<grid, block>>>",
    "per_row_launch": "scale_row_all<<<",
    "cast_records": "rearrange_samples(samples, n, true);",
    "untimed/clamp_counts": "clamp_all<T><<<4096, 256>>>",
}

SCAN = """__global__ void running(int *a) {
  __shared__ int totals[32];
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  int v = a[blockIdx.x * 256 + threadIdx.x];
  for (int d = 1; d < 32; d *= 2) {
    int below = __shfl_up_sync(0xffffffff, v, d);
    if (lane >= d) v += below;
  }
  if (lane == 31) totals[warp] = v;
  __syncthreads();
  for (int w = 0; w < warp; w++) v += totals[w];
  a[blockIdx.x * 256 + threadIdx.x] = v;
}
int main() { running<<<4, 256>>>(nullptr); }
"""

LOCK = """__global__ void count(int *lock, int *n) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  *n += 1;
  __threadfence();
  atomicExch(lock, 0);
}
"""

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


def truth(folder=FIXTURES):
    lines = (folder / "truth.tsv").read_text().splitlines()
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
    @slow
    def test_main_fault_is_first_in_the_whole_corpus(self):
        for row in {row["program"]: row for row in truth(CORPUS)}.values():
            with self.subTest(row["program"]):
                result = report("review", CORPUS / f"{row['program']}.cu")
                if row["fault"] == "none":
                    self.assertEqual(reported(result, "high", "medium"), set())
                else:
                    self.assertIn(str(result["findings"][0]["line"]), row["fault_line"].split(","))

    @needs_nvcc
    def test_other_rules(self):
        path = FIXTURES / "kernels.cu"
        result = report("review", path, status=1)
        self.check_expectations(path, result)
        advice = {finding["rule"]: finding["fix"] for finding in result["findings"]}
        self.assertRegex(advice["missing-barrier"], r"\n\+ +__syncthreads\(\);")
        self.assertIn("cudaMallocAsync(&scratch", advice["allocation-in-loop"])

    @needs_nvcc
    def test_hip_is_reviewed_for_nvidia(self):
        launch = (
            "void run(float *a) { hipLaunchKernelGGL(strided, 4096, 256, 0, 0, a); hipFree(a); }"
        )
        path = self.write("a.hip", f"#include <hip/hip_runtime.h>\n{STRIDED}{launch}")
        first = report("review", "-DSTEP=32", "--arch", "sm_90", path)["findings"][0]
        self.assertEqual((first["line"], first["sectors_per_request"]), (3, 32))

    def test_hotspots_of_a_port_are_findings(self):
        result = report("review", "--arch", "gfx942", self.write("a.cu", LOCK))
        self.assertIn((2, "port-hotspot"), reported(result, "high", "medium", "low"))

    def fix_waves(self, *options):
        path = FIXTURES / "waves.hip"
        result = report("review", "--fix=unsafe", "-o", self.folder, *options, path)
        self.check_expectations(path, result)
        applied = [fix["kernel"] for fix in result["fixes"] if fix["result"] == "applied"]
        self.assertEqual(sorted(applied), ["peaks", "running", "total", "turn"])
        return {fix["check"] for fix in result["fixes"]}

    def test_hip_is_reviewed_and_fixed(self):
        self.fix_waves("--no-run")
        self.assertIn("tile[64][64 + 1]", (self.folder / "waves.hip").read_text())

    @slow
    def test_fixed_hip_prints_the_same_on_the_virtual_gpu(self):
        self.assertEqual(self.fix_waves(), {"same output on the virtual GPU"})

    def test_cuda_is_ported_for_amd_and_keeps_its_lines(self):
        path = self.write("a.cu", "#define STEP 64\n" + STRIDED)
        first = report("review", "--arch", "gfx942", path)["findings"][0]
        self.assertEqual(
            (first["file"], first["line"], first["sectors_per_request"]), (str(path), 3, 64)
        )


class FixTest(FolderTest):
    def fixed(self, path, *options):
        out = self.folder / path.stem
        result = report("review", "--fix=unsafe", "-I", CORPUS, "-o", out, *options, path)
        return result, (out / path.name).read_text()

    @needs_nvcc
    def test_traps(self):
        for name, line in TRAPS.items():
            with self.subTest(name):
                path = FIXTURES / f"traps/{name}.cu"
                _, text = self.fixed(path, "--no-run")
                self.assertIn(line or path.read_text(), text)

    @needs_nvcc
    @slow
    def test_fixed_traps_print_the_same(self):
        for name in (name for name, line in TRAPS.items() if line):
            with self.subTest(name):
                result, _ = self.fixed(FIXTURES / f"traps/{name}.cu", "--timeout=600")
                self.assertRegex(result["fixes"][0]["check"], "^same output")

    @needs_nvcc
    def test_other_spellings(self):
        for name, line in SPELLINGS.items():
            with self.subTest(name):
                self.assertIn(line, self.fixed(CORPUS / f"{name}.cu", "--no-run")[1])

    @needs_nvcc
    def test_a_constant_subscript_is_not_blamed_for_a_local_array(self):
        first = report("review", CORPUS / "untimed/top_scores.cu")["findings"][0]
        self.assertEqual((first["rule"], first["line"]), ("local-array", 12))

    def test_a_ported_scan_is_widened_for_amd_alone(self):
        waveport("port", self.write("in/a.cu", SCAN), "-o", self.folder / "port")
        result, text = self.fixed(self.folder / "port/a.cu", "--no-run", "--arch", "gfx942")
        self.assertEqual(outcomes(result), {"half-wave": "applied"})
        self.assertIn("if (lane == (WAVE_LANES - 1))", text)
        self.assertIn("#else\n#define WAVE_LANES 32\n", text)

    @needs_nvcc
    def test_a_kernel_in_a_header_of_a_tree(self):
        kernel, main = (CORPUS / "tone_curve.cu").read_text().split("int main")
        self.write("in/include/curve.cuh", kernel)
        self.write("in/src/main.cu", f'#include "curve.cuh"\nint main{main}')
        out = self.folder / "out"
        result = report(
            "review", "--fix=unsafe", "--no-run", "-I", CORPUS, "-o", out, self.folder / "in"
        )
        self.assertIn("no other file launches", result["fixes"][0]["assumes"])
        self.assertIn("const dim3 extent", (out / "include/curve.cuh").read_text())
        self.assertIn("dim3(64, 4)>>>", (out / "src/main.cu").read_text())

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
        self.assertIn(b"\r\n\t\tconst dim3 place", fixed)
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
