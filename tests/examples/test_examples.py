"""Ports each worked example as it is, and runs it on the virtual GPU at small and ragged sizes."""

import shutil
import sys
import unittest

from support import ROOT, FolderTest, class_folder, needs_nvcc, report, run, slow, waveport

EXAMPLES = ROOT / "examples"
VERSIONS = {
    "allocation": {"plain", "pooled", "plain+bare", "pooled+bare"},
    "allreduce": {"plain", "split"},
    "fusion": {"plain", "fused", "copy"},
    "graph": {"plain", "graph"},
    "hgemm": {"plain", "WMMA", "mma.sync", "cuBLAS", "mma.sync+GELU"},
    "jacobi": {"plain", "cooperative"},
    "matmul": {"plain", "tiled", "cuBLAS"},
    "race": {"fixed", "shuffles"},
    "reduction": {"plain", "shuffles", "cg::reduce", "CUB", "shuffles+queued", "CUB+queued"},
    "sort": {"Thrust", "CUB"},
}


def passed(output):
    return {row[1] for row in map(str.split, output.splitlines()) if "PASS" in row}


class PortedTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)

    def program(self, name):
        """Verifies an example once, and returns the program that this built."""
        kept = self.folder / name
        if not kept.exists():
            self.assertEqual(report("verify", EXAMPLES / name, "--keep", kept)["verdict"], "passed")
        return next(path for path in kept.rglob(name) if path.is_file())

    def test_every_version_passes_with_all_checks_on(self):
        for name, versions in VERSIONS.items():
            with self.subTest(name):
                result = waveport("run", "--check", "all", "--", self.program(name))
                self.assertEqual(passed(result.stdout), versions)

    def test_blocks_take_several_tiles_on_a_small_gpu(self):
        for name, size in (("jacobi", "701x333x19"), ("reduction", "600001")):
            with self.subTest(name):
                result = waveport("run", "--compute-units", 2, "--", self.program(name), size)
                self.assertEqual(passed(result.stdout), VERSIONS[name])

    def test_allreduce_on_four_devices_and_on_one(self):
        for devices in (4, 1):
            result = waveport("run", "--devices", devices, "--", self.program("allreduce"))
            self.assertIn(f"ranks: {devices}\n", result.stdout)
            self.assertEqual(passed(result.stdout), VERSIONS["allreduce"])

    def test_the_missing_barrier_is_found_at_its_line(self):
        lines = self.program("race").with_name("main.cu").read_text().splitlines()
        line = next(number for number, text in enumerate(lines, 1) if "// The race." in text)
        argv = [self.program("race"), "--only", "racy"]
        result = waveport("run", "--check", "race", "--", *argv, status=1)
        self.assertRegex(result.stderr, rf"main\.cu:{line}:\d+: error: .*race")

    def test_bad_arguments_are_refused(self):
        for argv, reason in (
            (["64x64"], "a size such as 64x64x64"),
            (["0x8x8"], "from 1 to"),
            (["8x8x12"], "multiples of 8"),
            (["--only", "CUTLASS", "8x8x8"], "no version called CUTLASS"),
        ):
            result = waveport("run", "--", self.program("hgemm"), *argv, status=2)
            self.assertIn(reason, result.stderr)

    def test_the_benchmark_reads_what_a_timed_run_prints(self):
        sys.path.insert(0, str(ROOT / "bench"))
        self.addCleanup(sys.path.pop, 0)
        import examples

        self.assertEqual(set(examples.EXAMPLES), set(VERSIONS))
        output = waveport("run", "--", self.program("hgemm"), "--time", "8x8x8").stdout
        rows = examples.read_rows(output)["8x8x8"]
        self.assertEqual({row.version for row in rows}, VERSIONS["hgemm"])
        self.assertIn("| From cuBLAS |", examples.table("hgemm", {"8x8x8": rows}))


class SourceTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.copy = shutil.copytree(EXAMPLES, self.folder / "examples")

    def test_the_port_leaves_nothing_to_do(self):
        findings = report("port", self.copy, "-o", self.folder / "port")["findings"]
        self.assertEqual([each for each in findings if each["severity"] == "error"], [])
        self.assertNotIn("WAVEPORT_PORTABLE_MMA", (self.folder / "port/hgemm/main.cu").read_text())

    def test_one_unwritten_element_fails_the_check(self):
        header = self.copy / "fusion/fused.cuh"
        header.write_text(header.read_text().replace("for (; i < n;", "for (; i < n - 1;"))
        found = report("verify", self.copy / "fusion", "--check=none", "--", "100003", status=1)
        self.assertEqual(found["verdict"], "failed")

    @slow
    @needs_nvcc
    def test_nvcc_builds_every_example_for_hopper(self):
        from cutlass.checkout import CUTLASS

        for name in VERSIONS:
            with self.subTest(name):
                run("make", "-C", self.copy / name, "HOPPER=1", f"CUTLASS_DIR={CUTLASS}")
