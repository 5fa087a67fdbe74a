"""Ports the programs in fixtures/programs/ and runs them on the virtual GPU.

Each NAME.expected is what the original printed on an NVIDIA H200, whose chip is the H100's.
"""

import re
import unittest
from pathlib import Path

from support import class_folder, needs_nvcc, run, slow, waveport
from support.rocm import hipcc, rocm_path, run_on_vgpu

PROGRAMS = Path(__file__).parent / "fixtures/programs"
NAMES = sorted(path.stem for path in PROGRAMS.glob("*.expected"))
FLAGS = ["-O2", "-std=c++17", "-Wall", "-Wextra", "-Wno-sign-compare", "-Werror"]


class ProgramTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        for style in ("hip", "cuda"):
            waveport("port", PROGRAMS, "--names", style, "-o", cls.folder / style)

    def output(self, name, *flags, style="hip", **options):
        hipcc(*FLAGS, *flags, self.folder / style / f"{name}.cu", "-o", self.folder / name)
        return run_on_vgpu(self.folder / name, **options)

    def check(self, name, *flags, style="hip"):
        expected = (PROGRAMS / f"{name}.expected").read_text()
        self.assertEqual(self.output(name, *flags, style=style).stdout, expected)

    def test_wmma_on_mfma(self):
        self.check("wmma")

    def test_wmma_on_the_portable_path(self):
        self.check("wmma", "-DWAVEPORT_PORTABLE_MMA", style="cuda")

    def test_code_that_knows_the_fragment_layout(self):
        self.check("wmma_layout")

    def test_mfma_takes_at_most_a_fifth_of_the_instructions(self):
        counts = []
        for flags in ([], ["-DWAVEPORT_PORTABLE_MMA"]):
            result = self.output("wmma_gemm", *flags, env={"WAVEPORT_COUNT": "1"})
            self.assertEqual(result.stdout, "0 wrong\n")
            counts.append(int(re.search(r"(\d+) wave instructions", result.stderr)[1]))
        self.assertLessEqual(5 * counts[0], counts[1])

    def test_cooperative_groups(self):
        self.check("groups")

    def test_libcudacxx(self):
        self.check("cudacxx", style="cuda")

    def test_textures(self):
        self.check("textures", style="cuda")

    def test_locks(self):
        self.check("locks")

    def test_rarer_locks(self):
        self.assertEqual(self.output("more_locks").stdout, "160\n" * 10)

    def test_warps_that_wait_for_each_other(self):
        self.check("warp_roles")

    def test_host_calls_whose_arguments_differ(self):
        self.assertEqual(self.output("host_api", "-lhipblas", "-lhipblaslt").stdout, "done\n")

    def test_arrays_from_plain_c(self):
        sdk, program = rocm_path(), self.folder / "array_copies"
        source = self.folder / "hip/array_copies.c"
        flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-D__HIP_PLATFORM_AMD__"]
        run(
            "cc",
            *flags,
            "-isystem",
            sdk / "include",
            source,
            "-o",
            program,
            f"-L{sdk}/lib",
            "-lamdhip64",
        )
        self.assertEqual(run_on_vgpu(program).stdout, "")

    def test_porting_a_port_changes_nothing(self):
        self.assertEqual(waveport("port", self.folder / "hip", "--diff").stdout, "")

    def test_a_wave32_target_compiles(self):
        for name in ("wmma_gemm", "warp_roles"):
            source = self.folder / "hip" / f"{name}.cu"
            hipcc(*FLAGS, "--cuda-device-only", "-S", source, "-o", "-", arch="gfx1201")

    @slow
    def test_every_program_compiles_for_every_target(self):
        for name in NAMES:
            source = self.folder / "hip" / f"{name}.cu"
            for arch in ("gfx90a", "gfx950", "gfx1100", "gfx1201"):
                with self.subTest(name=name, arch=arch):
                    hipcc(*FLAGS, "--cuda-device-only", "-S", source, "-o", "-", arch=arch)

    @needs_nvcc
    def test_the_marks_leave_the_ptx_alone(self):
        def ptx(source):
            text = run("nvcc", "-w", "-std=c++17", "-arch=sm_90", "-ptx", source, "-o", "-").stdout
            return re.sub(r"_[0-9a-f]{8}_", "_", text)  # Private names hold a hash of the path.

        for name in ("locks.cu", "warp_roles.cu"):
            with self.subTest(name):
                self.assertEqual(ptx(self.folder / "hip" / name), ptx(PROGRAMS / name))
