"""Right kernels get no finding, and the same kernels with one planted fault do. racecheck.txt lists
those in which compute-sanitizer's racecheck reported an error on an H100."""

import json
import re
import unittest
from pathlib import Path

from support import class_folder, waveport
from support.rocm import hipcc

FIXTURES = Path(__file__).parent / "fixtures"


class Mutants(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        waveport("port", FIXTURES / "mutants.cu", "-o", cls.folder)
        hipcc("-std=c++20", "-gline-tables-only", "mutants.cu", "-o", "mutants", cwd=cls.folder)

    def kernels(self, checks, mode, status):
        """Returns the kernels that ran, and those with a finding."""
        result = waveport("run", "--check", checks, "--format=json", "-o", "report.json", "--",
                          "./mutants", mode, status=status, cwd=self.folder)  # fmt: skip
        findings = json.loads((self.folder / "report.json").read_text())["findings"]
        found = {re.search(r"kernel void (\w+<\d+>)", f["message"])[1] for f in findings}
        return set(re.findall(r"(\S+) ran", result.stdout)), found

    def test_right_kernels_have_no_finding(self):
        ran, found = self.kernels("all", "right", status=0)
        self.assertEqual((len(ran), found), (24, set()))

    def test_every_off_by_one_is_found(self):
        ran, found = self.kernels("memory", "bounds", status=1)
        self.assertEqual((len(ran), found), (25, ran))

    def test_every_missing_barrier_that_racecheck_calls_an_error_is_found(self):
        errors = set((FIXTURES / "racecheck.txt").read_text().split())
        ran, found = self.kernels("race", "barriers", status=1)
        self.assertEqual((len(ran), len(errors), errors - found), (48, 42, set()))
