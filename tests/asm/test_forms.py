"""Ports programs full of inline PTX, and holds their results to those of an NVIDIA GPU."""

import math
import shutil
import struct

from asm import forms
from support import FolderTest, report
from support.rocm import hipcc, run_on_vgpu

# The error allowed in an approximate result, relative to the result or to 1 if that is larger for
# the instructions whose error PTX bounds absolutely.
TOLERANCE = {"f16": 2**-9, "bf16": 2**-6, "f32": 2**-20, "f64": 2**-19}
ABSOLUTE = {"sin": 1, "cos": 1, "lg2": 1, "mma": 64}
TANH_TOLERANCE = 2**-10


def numbers(kind, word):
    """The values in a result register, which is given in hexadecimal."""
    data = int(word, 16).to_bytes(8, "little")
    count = 1 + kind.endswith("x2")
    if kind.startswith("bf16"):
        return [struct.unpack("<f", b"\0\0" + data[2 * i : 2 * i + 2])[0] for i in range(count)]
    return struct.unpack_from("<" + {"f16": "e", "f32": "f", "f64": "d"}[kind[:3]] * count, data)


def is_close(form, got, wanted):
    opcode, *modifiers = form[1:].split()[0].split(".")
    kind = modifiers[-1]
    error = max(TOLERANCE[kind.removesuffix("x2")], TANH_TOLERANCE * (opcode == "tanh"))
    smallest = 2**-24 if kind.startswith("f16") else 2**-148
    floor = error * ABSOLUTE.get(opcode, 0) or smallest
    return all(
        (math.isnan(a) and math.isnan(b)) or math.isclose(a, b, rel_tol=error, abs_tol=floor)
        for x, y in zip(got.split(), wanted.split(), strict=True)
        for a, b in zip(numbers(kind, x), numbers(kind, y), strict=True)
    )


def results(text):
    return dict(line.split("\t") for line in text.splitlines())


class FormsTest(FolderTest):
    def port(self, section):
        self.write("cuda/forms.cu", forms.program(forms.sections()[section]))
        shutil.copy(forms.FIXTURES / "harness.h", self.folder / "cuda")
        report("port", self.folder / "cuda", "-o", self.folder / "hip")
        return self.folder / "hip/forms.cu"

    def check(self, section, source, *flags):
        program = self.folder / "forms"
        hipcc("-O2", "-Wall", "-Wextra", "-Werror", *flags, source, "-o", program)
        got = results(run_on_vgpu(program).stdout)
        wanted = results((forms.FIXTURES / f"{section}.expected").read_text())
        self.assertEqual(list(got), list(wanted))
        wrong = [
            form
            for form, value in got.items()
            if value != wanted[form]
            and not (form[0] == "~" and is_close(form, value, wanted[form]))
        ]
        self.assertEqual(wrong, [])

    def test_scalar_memory_and_warp_instructions(self):
        for section in sorted(forms.sections().keys() - {"mma"}):
            with self.subTest(section):
                shutil.rmtree(self.folder / "hip", ignore_errors=True)
                self.check(section, self.port(section))

    def test_mma_compiles_for_the_targets_whose_code_differs(self):
        source = self.port("mma")
        for arch in "gfx90a", "gfx1201":
            hipcc("-O1", "--cuda-device-only", "-c", source, "-o", self.folder / "out", arch=arch)

    def test_mma_on_both_paths(self):
        source = self.port("mma")
        for flags, has_mfma in ([], True), (["-DWAVEPORT_PORTABLE_MMA"], False):
            with self.subTest(flags):
                self.check("mma", source, *flags, "-save-temps=obj")
                (assembly,) = self.folder.glob("*gfx942.s")
                self.assertEqual("v_mfma" in assembly.read_text(), has_mfma)
