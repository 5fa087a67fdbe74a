"""What instructions compute, against oracles that share nothing with the machine.

Each program checks its own results, and runs on all three builds of the interpreter.
"""

from pathlib import Path

from machine import random_functions
from support import FolderTest, slow, waveport
from support.rocm import hipcc, run_on_vgpu

HERE = Path(__file__).parent
EXACT = ["-ffp-contract=off", "-fwrapv", "-Xarch_host", "-ffloat16-excess-precision=none"]


class SemanticsTest(FolderTest):
    def check(self, source, *flags, variants=("avx512", "avx2", "baseline")):
        program = self.folder / "program"
        hipcc("-std=c++17", "-w", "-I", HERE, *flags, HERE / source, "-o", program)
        for simd in variants:
            with self.subTest(flags=flags, simd=simd):
                output = run_on_vgpu(program, env={"WAVEPORT_SIMD": simd}).stdout
                self.assertRegex(output, r"^[1-9]\d+ values checked, 0 wrong")

    def check_random(self, seed, count):
        source = self.write(f"random{seed}.hip", random_functions.program(seed, count))
        self.check(source, f"-O{seed % 4}", "-Xarch_host", "-O0", *EXACT)

    def test_random_functions_against_the_host(self):
        for seed in range(4):
            self.check_random(seed, 200 if seed else 80)

    @slow
    def test_many_more_random_functions(self):
        for seed in range(4, 28):
            self.check_random(seed, 400 if seed % 4 else 200)

    def test_math_library_and_rounding_modes(self):
        self.check("math.hip", "-O2", *EXACT)

    def test_rare_instructions_and_lane_moves(self):
        self.check("builtins.hip", "-O2", *EXACT)

    def test_matrix_instructions(self):
        self.check("matrix.hip", "-O2")

    def test_memory_instructions(self):
        self.check("memory.hip", "-O2", "-Xarch_host", "-O0")

    def test_rocprim_and_hipcub(self):
        self.check(
            "fixtures/primitives.hip",
            "-O2",
            "-gline-tables-only",
            "-Xarch_host",
            "-O0",
            variants=["avx512"],
        )
        checked = waveport("run", "--check", "memory,race,init", "--", self.folder / "program")
        self.assertIn(": 0 findings", checked.stderr)

    def test_composable_kernel_gemm(self):
        self.check("fixtures/ck_gemm.hip", "-O2", "-Xarch_host", "-O0")

    @slow
    def test_unoptimised_libraries(self):
        for source in ["math.hip", "memory.hip", "matrix.hip", "fixtures/primitives.hip"]:
            self.check(source, "-O0", *EXACT, variants=["avx512"])
