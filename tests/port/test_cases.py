"""Ports the programs in tests/cases, and runs them on the virtual GPU. NAME.expected is what an
H100 or H200 printed. Each program is run in both --names styles and compared with its original
under nvcc. Each is compiled for one of the other targets, in turn, or for all with
WAVEPORT_SLOW_TESTS.
"""

import os
import re
import tempfile
import unittest
from pathlib import Path

from support import ROOT, class_folder, needs_nvcc, report, run, waveport
from support.rocm import hipcc

CASES = ROOT / "tests/cases"
PROGRAMS = sorted(path.relative_to(CASES) for path in CASES.glob("*/*.cu"))
STYLES = ["hip", "cuda"]
OTHER_TARGETS = ["gfx1100", "gfx90a", "gfx1201", "gfx950"]
EVERYTHING = bool(os.environ.get("WAVEPORT_SLOW_TESTS"))


def ptx(source):
    """Names that nvcc derives from a file's path are made alike."""
    with tempfile.NamedTemporaryFile("r") as output:
        run("nvcc", "-arch=sm_90", "-std=c++17", "--extended-lambda", "-ptx", source.name,
            "-o", output.name, cwd=source.parent)  # fmt: skip
        return re.sub(r"_INTERNAL_\w+|_GLOBAL__N__\w+", "INTERNAL", output.read())


class Cases(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        for style in STYLES:
            found = report("port", CASES, "--names", style, "-o", cls.folder / style, status=1)
        cls.errors = [f for f in found["findings"] if f["severity"] == "error"]
        refused = {Path(f["file"]).relative_to(CASES) for f in cls.errors}
        cls.portable = [program for program in PROGRAMS if program not in refused]

    def test_only_too_much_shared_memory_is_refused(self):
        self.assertEqual(
            {(Path(f["file"]).name, f["line"]) for f in self.errors},
            {("dynamic_shared_96k.cu", 26), ("dynamic_shared_96k.cu", 28)},
        )

    def test_ports_print_what_an_h100_printed_with_no_checker_finding(self):
        binary = self.folder / "program"
        for program in self.portable:
            for style in STYLES:
                with self.subTest(program=str(program), style=style):
                    hipcc("-gline-tables-only", self.folder / style / program, "-o", binary)
                    checks = ["--check", "all"] if style == "hip" else []
                    output = waveport("run", *checks, "--", binary, timeout=600).stdout
                    self.assertEqual(output, (CASES / program).with_suffix(".expected").read_text())

    def test_ports_compile_for_the_other_targets(self):
        for turn, program in enumerate(self.portable):
            for target in OTHER_TARGETS if EVERYTHING else [OTHER_TARGETS[turn % 4]]:
                with self.subTest(program=str(program), target=target):
                    source = self.folder / "hip" / program
                    hipcc("-O2", "--cuda-device-only", "-c", source, "-o", os.devnull, arch=target)

    @needs_nvcc
    def test_nvcc_gives_the_original_ptx(self):
        for turn, program in enumerate(PROGRAMS):
            original = ptx(CASES / program)
            for style in STYLES if EVERYTHING else [STYLES[turn % 2]]:
                with self.subTest(program=str(program), style=style):
                    self.assertTrue(ptx(self.folder / style / program) == original)

    def test_porting_a_port_changes_nothing(self):
        for style in STYLES:
            again = report("port", self.folder / style, "--names", style, "--diff", status=1)
            self.assertEqual(again["diff"], "")
