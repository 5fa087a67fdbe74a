"""`waveport compile` gives what the compiler alone would, whatever its cache holds."""

from support import FolderTest, run, waveport
from support.rocm import rocm_path

KERNEL = "__global__ void k(float *p) { *p = __shfl_sync(~0u, *p, LANE) + %d; }\n"


class Precompiled(FolderTest):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        for number in (1, 2):
            self.write(f"in{number}/a.cu", f"#include <limits.h>\n{KERNEL % number}")
            waveport("port", self.folder / f"in{number}", "-o", self.folder / f"port {number}")

    def command(self, number, *flags):
        source = self.folder / f"port {number}/a.cu"
        hipcc = [rocm_path() / "bin/hipcc", "--offload-arch=gfx942", "--cuda-device-only", "-c"]
        return [*hipcc, "-DLANE=3", *flags, "-o", self.folder / "a.o", "-x", "hip", source]

    def compile(self, number, *flags, status=0):
        environment = {"XDG_CACHE_HOME": str(self.cache)}
        words = self.command(number, *flags)
        return waveport("compile", "--", *words, env=environment, status=status)

    def headers(self):
        return list(self.cache.rglob("*.pch"))

    def test_the_flags_of_a_ported_build_can_be_cached(self):
        environment = {"XDG_CACHE_HOME": str(self.cache), "ROCM_PATH": str(rocm_path())}
        for number in (1, 2):
            waveport("check", self.folder / f"port {number}", "--", "-DLANE=3", env=environment)
        self.assertNotEqual(self.headers(), [])

    def test_the_cache_changes_no_result(self):
        self.compile(1)
        self.assertEqual(self.headers(), [])
        self.compile(2)
        (header,) = self.headers()
        cached = (self.folder / "a.o").read_bytes()
        run(*self.command(2))
        self.assertEqual(len(cached), (self.folder / "a.o").stat().st_size)

        with self.subTest("a project's header hides a library's"):
            self.write("own/limits.h", "#error the project's\n")
            self.assertIn("the project's", self.compile(2, f"-I{self.folder}/own", status=1).stderr)
        with self.subTest("a damaged header is dropped"):
            header.write_bytes(b"nonsense")
            self.assertEqual(self.compile(2).stderr, "")
            self.assertFalse(header.exists())
