"""Ports programs that call NVIDIA's libraries, and runs them on the stand-ins for ROCm's.

Each program checks the library against naive loops.
"""

import functools
import unittest
from pathlib import Path

from support import FolderTest, class_folder, report, run, waveport
from support.rocm import rocm_path, run_on_vgpu

PROGRAMS = Path(__file__).parent / "fixtures/libraries"
LIBRARIES = ["hipblas", "hipfft", "hiprand", "hipsolver", "hipsparse", "rccl", "amdhip64"]


class StandInTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        waveport("port", PROGRAMS, "-o", cls.folder / "port")

    @classmethod
    @functools.cache
    def build(cls, name):
        """None of them has a kernel, so the host's compiler will do."""
        sdk, program = rocm_path(), cls.folder / Path(name).stem
        compiler = ["cc", "-std=c11"] if name.endswith(".c") else ["c++", "-std=c++17"]
        flags = ["-Wall", "-Werror", "-D__HIP_PLATFORM_AMD__", f"-isystem{sdk}/include"]
        linking = [f"-L{sdk}/lib", "-Wl,-z,now", *(f"-l{library}" for library in LIBRARIES)]
        run(*compiler, *flags, cls.folder / "port" / name, "-o", program, *linking)
        return program

    def check(self, name):
        result = run_on_vgpu(self.build(name))
        self.assertEqual(result.stdout, "done\n")
        self.assertEqual(result.stderr.count("[stand-in]"), 1)

    def test_blas(self):
        self.check("blas.cpp")

    def test_blas_with_no_handles(self):
        self.check("legacy.c")

    def test_collectives(self):
        self.check("collectives.cpp")

    def test_fft(self):
        self.check("fft.cpp")

    def test_random(self):
        self.check("random.cpp")

    def test_solver(self):
        self.check("solver.cpp")

    def test_sparse(self):
        self.check("sparse.cpp")

    def test_mistakes_that_end_the_program(self):
        for mistake, message in {
            "missing": r"hipsparseCreateColorInfo has no stand-in.*limit.*\[not-implemented\]",
            "index": r"hipsparseXcoo2csr met an index .* outside .*\[memory-fault\]",
            "short": r"hipfftExecC2C reads 128 bytes .* past the end",
        }.items():
            with self.subTest(mistake):
                result = run_on_vgpu(self.build("mistakes.c"), mistake, status=1)
                self.assertRegex(result.stderr, message)
                self.assertEqual(result.stdout, "")

    def test_cudas_number_for_an_enum_is_explained(self):
        result = run_on_vgpu(self.build("mistakes.c"), "number")
        self.assertRegex(result.stderr, r"warning: hipblasSgemv does nothing.*\[library-argument\]")
        self.assertEqual(result.stdout, "went on\n")


class PortTest(FolderTest):
    def test_a_verdict_names_the_missing_function(self):
        self.write("app/Makefile", "app: a.c\n\tnvcc a.c -o app -lcusparse\n")
        self.write(
            "app/a.c",
            "#include <cusparse.h>\n"
            "int main(void) { return cusparseCreateColorInfo(&(cusparseColorInfo_t){0}); }\n",
        )
        result = report("verify", self.folder / "app", status=1)
        self.assertRegex(result["evidence"], "hipsparseCreateColorInfo.*limit of the virtual GPU")

    def test_a_projects_own_header_with_a_librarys_prefix_stays(self):
        self.write("in/utils/cusolver_utils.h", "#include <cusolverDn.h>\n")
        self.write("in/utils/curand_utils.h", "#include <curand.h>\n")
        includes = '#include "cusolver_utils.h"\n#include "curand_utils.h"\n'
        self.write("in/a/main.cpp", includes)
        waveport("port", self.folder / "in", "-o", self.folder / "out")
        self.assertIn(includes, (self.folder / "out/a/main.cpp").read_text())

    def test_calls_that_rocm_does_differently_are_reported(self):
        source = self.write(
            "a.cu",
            "#include <cusolverDn.h>\nvoid f() {\n  cusparseCreateBlockedEll(a);\n"
            "  cusolverDnDDgesv(b);\n  cusolverDnDgetrf(c);\n}\n",
        )
        findings = report("audit", source, status=1)["findings"]
        found = [(f["line"], f["severity"]) for f in findings if f["severity"] != "note"]
        self.assertEqual(sorted(found), [(3, "error"), (4, "warning")])
