"""Tuning whole programs."""

from support import ROOT, FolderTest, report, waveport
from support.renamed_gpu import LAUNCHER

FIXTURES = ROOT / "tests" / "tune" / "fixtures"

# Stands for a build system. The "program" that it makes prints its time as 100 / TILE.
BUILD = r"""#!/bin/sh
tile=${2#-DTILE=}
case $tile in
  10) body='echo result 41; echo time 0.1' ;;
  20) body='exec sleep 60' ;;
  25) body='exit 3' ;;
  *) body="echo result 42; echo time $((100 / tile))" ;;
esac
printf '#!/bin/sh\n%s\n' "$body" >"$1" && chmod +x "$1"
"""

SQUARE = r"""#include <stdio.h>
__global__ void square(int *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = i * i;
}
int main() {
  int *x, n = 1000;
  cudaMallocManaged(&x, n * sizeof(int));
  square<<<(n + 31) / 32, 32>>>(x, n);
  cudaDeviceSynchronize();
  printf("%d\n", x[n - 1]);
}
"""


class ProgramTest(FolderTest):
    def test_a_constant_in_a_header_is_tuned_on_the_virtual_gpu(self):
        header = self.folder / "out put" / "sum.h"
        options = ["-p", "ITEMS=8,24", "-o", header, "--", "4096"]
        result = report("tune", FIXTURES / "sum.hip", "--arch", "gfx950", *options)
        self.assertEqual(
            sorted((trial["candidate"], trial["status"]) for trial in result["trials"]),
            [("ITEMS=1", "good"), ("ITEMS=24", "wrong"), ("ITEMS=8", "good")],
        )
        self.assertEqual(result["best"], {"ITEMS": "8"})
        self.assertIn("TUNED_FOR_GFX950", header.read_text())
        self.assertIn("#define TUNED_ITEMS 8", header.read_text())
        (edit,) = [f for f in result["findings"] if f["rule"] == "use-tuned-value"]
        self.assertEqual((edit["file"], edit["line"]), (str(FIXTURES / "sum_sizes.h"), 3))
        self.assertNotIn("weak-check", [finding["rule"] for finding in result["findings"]])

    def test_a_cuda_programs_literal_block_size_is_proposed_and_ported(self):
        self.write("square.cu", SQUARE)
        name = "TUNED_SQUARE_9_BLOCK_X"
        options = ["--arch", "gfx942", "--only", f"{name}=128"]
        result = report("tune", "square.cu", *options, cwd=self.folder)
        self.assertEqual(result["best"], {name: "128"})
        fixes = [finding["fix"] for finding in result["findings"]]
        self.assertIn(f"Include the header, and write {name} - 1 for 31.", fixes)
        self.assertEqual((self.folder / "square.cu").read_text(), SQUARE)

    def test_the_probe_times_a_programs_kernels(self):
        options = ["-p", "ITEMS=1", "-o", self.folder / "sum.h", "--launcher", LAUNCHER]
        result = report("tune", FIXTURES / "sum.hip", *options, "--warm-cache", "--", "4096")
        (original,) = result["finalists"]
        self.assertGreater(original["median_us"], 0)
        self.assertEqual(sorted(p.name for p in self.folder.iterdir()), ["sum.h", "sum.jsonl"])

    def scripted(self, *options, **settings):
        self.write("build.sh", BUILD).chmod(0o755)
        self.write("app.hip", "#ifndef TILE\n#define TILE 2\n#endif\nint tile = TILE;\n")
        build = ["--build", "./build.sh {output} {defines}", "--time", r"time (\S+)"]
        rest = ["--ignore", "^time", "--launcher", LAUNCHER, "--timeout", "1", *options]
        return report("tune", "app.hip", *build, *rest, cwd=self.folder, **settings)

    def test_a_users_own_build_and_clock(self):
        result = self.scripted("-p", "TILE=4,5,10,20,25")
        statuses = {trial["candidate"]: trial["status"] for trial in result["trials"]}
        self.assertEqual(
            [statuses[f"TILE={n}"] for n in (10, 20, 25)], ["wrong", "hung", "crashed"]
        )
        self.assertEqual(result["best"], {"TILE": "5"})
        self.assertAlmostEqual(result["speedup"], 2.5)
        self.assertAlmostEqual(result["finalists"][0]["median_us"], 20000)

    def test_a_check_that_sees_no_results_is_called_weak(self):
        result = self.scripted("-p", "TILE=4", "--ignore", ".")
        self.assertIn("weak-check", [finding["rule"] for finding in result["findings"]])

    def test_each_architecture_keeps_its_choice(self):
        self.write("app.hip", "int tile = TILE;\n")
        self.write("build.sh", BUILD).chmod(0o755)
        build = ["--build", "./build.sh {output} {defines}", "-p", "TILE=2"]
        result = report("tune", "app.hip", "--arch", "gfx942,gfx90a", *build, cwd=self.folder)
        self.assertEqual(
            [result[arch]["arch"] for arch in ("gfx942", "gfx90a")], ["gfx942", "gfx90a"]
        )
        header = (self.folder / "app.tuned.h").read_text()
        self.assertRegex(
            header, r"(?s)#if defined\(TUNED_FOR_GFX942.*#elif defined\(TUNED_FOR_GFX90A"
        )

    def test_limits_end_the_search(self):
        result = self.scripted("-p", "TILE=3..9", "--trials", "3")
        self.assertEqual(len(result["trials"]), 3)
        result = self.scripted("-p", "TILE=3..9", "--budget", "0.001", "--fresh")
        self.assertIn("time budget", result["summary"][0])
        self.assertEqual(result["best"], {"TILE": "2"})

    def test_a_given_reference_overrules_the_original(self):
        self.write("expected", "result 43\n")
        result = self.scripted("--expect", "expected", status=1)
        self.assertIn("'result 42', not 'result 43'", result["findings"][0]["message"])

    def test_other_files_are_not_overwritten(self):
        source = self.write("app.hip", "#define TILE 2\nint tile = TILE;\n")
        self.assertIn("not written by", waveport("tune", source, "-o", source, status=2).stderr)
        newer = self.write("new.jsonl", '{"format": "waveport-tune", "version": 2}\n')
        for results, message in (source, "not a file of tuning results"), (newer, "version 2"):
            result = waveport("tune", source, "--results", results, status=2)
            self.assertIn(message, result.stderr)
        self.assertEqual(source.read_text(), "#define TILE 2\nint tile = TILE;\n")
