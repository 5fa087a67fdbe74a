"""`run --check` and `run --profile`, on programs whose faults and counts are known."""

import json
import re
import unittest
from pathlib import Path

from support import class_folder, report, waveport
from support.rocm import hipcc

FIXTURES = Path(__file__).parent / "fixtures"
SOURCE = FIXTURES / "faults.hip"
MARKS = {
    (match[1], match[2]): number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (match := re.search(r"; // (\w+) ([\w-]+)$", line))
}
CHECKS = {
    "out-of-bounds": "memory",
    "use-after-free": "memory",
    "race": "race",
    "uninitialised": "init",
    "divergent-barrier": "sync",
    "inactive-lane": "sync",
    "partial-mfma": "sync",
}


class Checkers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        hipcc("-O2", "-gline-tables-only", SOURCE, "-o", cls.folder / "faults")

    def observe(self, options, *arguments, status):
        output = self.folder / "report.json"
        waveport("run", *options.split(), "--format=json", "-o", output, "--",
                 self.folder / "faults", *arguments, status=status)  # fmt: skip
        return json.loads(output.read_text())

    def test_each_fault_is_found_at_its_line(self):
        faults = {key: line for key, line in MARKS.items() if key[1] in CHECKS}
        self.assertEqual(len(faults), 15)
        for (kernel, rule), line in faults.items():
            with self.subTest(kernel=kernel):
                found = self.observe(f"--check {CHECKS[rule]}", kernel, status=1)["findings"]
                self.assertEqual([f["rule"] for f in found], [rule])
                # A race has two lines, and either may come first.
                other = re.findall(r"faults.hip:(\d+)", found[0]["message"]) * (rule == "race")
                self.assertIn(line, [found[0]["line"], *map(int, other)])
                self.assertRegex(
                    found[0]["message"], rf"kernel {kernel}.*block \(.*lane \d+ \(\d+ time"
                )

    def test_the_memory_check_finds_the_same_alone_as_among_the_others(self):
        """Alone, it runs the plain code and sees only the accesses that stray."""
        for kernel in [kernel for kernel, rule in MARKS if CHECKS.get(rule) == "memory"]:
            with self.subTest(kernel=kernel):
                alone = self.observe("--check memory", kernel, status=1)
                both = self.observe("--check memory,sync", kernel, status=1)
                self.assertEqual(alone["findings"], both["findings"])
        self.assertEqual(self.observe("--check memory", "clean", status=0)["findings"], [])

    def test_right_code_has_no_finding(self):
        self.assertEqual(self.observe("--check all", "clean", status=0)["findings"], [])

    def test_a_leak_is_found(self):
        (leak,) = self.observe("--check memory", "leak", status=1)["findings"]
        self.assertIn("8192 bytes of device memory in 1 allocation", leak["message"])

    def test_counts_equal_those_worked_out_by_hand(self):
        # A wave's load touches 64-byte sectors, and its LDS read runs as two halves over 32 banks.
        for stride, sectors, passes in [
            (1, 4, 2),
            (2, 8, 4),
            (3, 12, 2),
            (16, 64, 32),
            (32, 64, 64),
        ]:
            with self.subTest(stride=stride):
                (kernel,) = self.observe("--profile", "strided", stride, status=0)["kernels"]
                lines = {line["line"]: line for line in kernel["lines"]}
                load, read = lines[MARKS["strided", "load"]], lines[MARKS["strided", "read"]]
                self.assertEqual(
                    (load["requests"], load["bytes_used"], load["bytes_moved"]),
                    (3, 3 * 256, 3 * 64 * sectors),
                )
                self.assertEqual(
                    (read["lds_passes"], read["lds_conflicts"]), (3 * passes, 3 * (passes - 2))
                )
                self.assertEqual((kernel["waves"], kernel["lds_bytes"]), (3, 8192))
                self.assertEqual(kernel["active_lanes"], kernel["lane_slots"])

    def test_profile_diagnoses_the_counts(self):
        self.observe("--profile", "strided", 32, status=0)
        found = report("profile", self.folder / "report.json")["findings"]
        places = {f["rule"]: f["line"] for f in found}
        self.assertEqual(places["uncoalesced-access"], MARKS["strided", "load"])
        self.assertEqual(places["bank-conflict"], MARKS["strided", "read"])
        self.observe("--profile", "strided", 1, status=0)
        found = report("profile", self.folder / "report.json")["findings"]
        self.assertEqual([f["rule"] for f in found], ["low-occupancy"])

    def test_a_missing_barrier_is_found_on_racechecks_line(self):
        racy = FIXTURES / "block_sum.cu"
        (race,) = report("verify", "--check", "race", racy, status=1)["findings"]
        self.assertEqual((race["rule"], race["line"]), ("race", 18))
        self.assertIn(f"at {racy}:18,", race["message"])
        fixed = self.folder / "fixed.cu"
        fixed.write_text(
            racy.read_text().replace("part[tid + s];", "part[tid + s]; __syncthreads();")
        )
        self.assertEqual(report("verify", "--check", "all", fixed)["findings"], [])

    def test_libraries_are_trusted_and_their_faults_are_the_callers(self):
        source = FIXTURES / "collectives.cu"
        found = report("verify", "--check", "all", source, status=1)["findings"]
        errors = [(f["rule"], f["file"], f["line"]) for f in found if f["severity"] == "error"]
        self.assertEqual(
            errors, [("out-of-bounds", str(source), 21), ("divergent-barrier", str(source), 30)]
        )
