"""Ported intrinsics give what an H100 gave. fixtures/harness.cuh describes the programs' output."""

import itertools
import math
import re
import sys
import unittest
from pathlib import Path

from support import ROOT, class_folder, slow, waveport
from support.rocm import hipcc, run_on_vgpu

FIXTURES = Path(__file__).parent / "fixtures"
PROGRAMS = ("scalars", "functions", "narrow", "warps", "cub", "libraries")
LARGEST = sys.float_info.max


def close(got, expected, relative, absolute):
    if math.isnan(got) or math.isnan(expected):
        return math.isnan(got) and math.isnan(expected)
    # Infinity is one rounding error away from the largest number.
    got, expected = (max(-LARGEST, min(x, LARGEST)) for x in (got, expected))
    return abs(got - expected) <= absolute + relative * abs(expected)


def agrees(got, expected):
    """Compares a line of output with the H100's."""
    name, approximate, numbers = expected.partition(" ~ ")
    if not approximate or not got.startswith(name + approximate):
        return got == expected
    relative, absolute, *wanted = map(float, numbers.split())
    results = map(float, got.partition(" ~ ")[2].split()[2:])
    return all(close(a, b, relative, absolute) for a, b in zip(results, wanted, strict=True))


class PortedIntrinsics(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        for names in ("hip", "cuda"):
            waveport("port", FIXTURES, "--names", names, "-o", cls.folder / names)

    def check(self, program, names="hip", level="-O2"):
        source = self.folder / names / f"{program}.cu"
        binary = source.with_suffix("")
        hipcc(source, level, "-o", binary)
        got = run_on_vgpu(binary).stdout.replace("wp_warpSize", "warpSize").splitlines()
        expected = (FIXTURES / f"{program}.expected").read_text().splitlines()
        wrong = [pair for pair in zip(got, expected, strict=True) if not agrees(*pair)]
        self.assertEqual(wrong, [])

    def test_results(self):
        for program in PROGRAMS:
            with self.subTest(program):
                self.check(program)

    def test_results_under_cuda_names(self):
        for program in ("narrow", "warps"):
            with self.subTest(program):
                self.check(program, names="cuda", level="-O1")

    def test_shuffles_that_are_not_optimised(self):
        self.check("warps", level="-O0")

    def check_targets(self, programs, targets):
        flags = ["-O1", "--cuda-device-only", "-c", "-o", self.folder / "object"]
        for program, target in itertools.product(programs, targets):
            with self.subTest(program, target=target):
                source = self.folder / "hip" / f"{program}.cu"
                log = hipcc(source, "-Wall", "-Wextra", *flags, arch=target)
                self.assertNotRegex(log.stderr, r"waveport/.*warning:")

    def test_wave32_compiles_without_warnings(self):
        self.check_targets(("scalars", "warps"), ["gfx1100"])

    @slow
    def test_every_target_compiles_without_warnings(self):
        self.check_targets(PROGRAMS, ["gfx90a", "gfx950", "gfx1100", "gfx1201"])

    def test_constant_shuffles_need_no_addresses(self):
        source = ROOT / "bench" / "shuffles.hip"
        flags = ["-O2", f"-I{ROOT}/include/waveport", "--cuda-device-only", "-S", "-o", "-"]
        for target in ("gfx942", "gfx1201"):
            assembly = hipcc(source, *flags, arch=target).stdout
            kernels = re.findall(r"^\w+Ported\w+:.*?s_endpgm", assembly, re.DOTALL | re.MULTILINE)
            self.assertEqual(len(kernels), 3)
            for kernel in kernels:
                self.assertNotRegex(kernel, "ds_bpermute|v_mbcnt|s_cbranch")


class Comparison(unittest.TestCase):
    def test_only_results_within_tolerance_agree(self):
        expected = "f(a) ~ 0.01 0 100 nan inf"
        self.assertTrue(agrees("f(a) ~ 0.01 0 100.5 nan inf", expected))
        for numbers in ("102 nan inf", "nan nan inf", "100 1 inf", "100 nan -inf"):
            self.assertFalse(agrees(f"f(a) ~ 0.01 0 {numbers}", expected))
        self.assertFalse(agrees("g(a) = 01", "g(a) = 02"))
