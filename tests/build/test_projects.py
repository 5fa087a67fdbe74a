"""Ported Make and CMake projects build for AMD and run, and still build for NVIDIA."""

import shutil
from pathlib import Path

from support import FolderTest, needs_nvcc, report, run, waveport

FIXTURES = Path(__file__).parent / "fixtures"


class ProjectTest(FolderTest):
    def port(self, kind, name="the port"):
        self.original = self.folder / "original"
        shutil.copytree(FIXTURES / "sources", self.original)
        shutil.copytree(FIXTURES / kind, self.original, dirs_exist_ok=True)
        port = self.folder / name
        waveport("port", self.original, "-o", port)
        self.assertEqual(waveport("port", port, "--diff").stdout.count("\n+++ "), 0)
        return port

    def assert_runs(self, program):
        self.assertEqual(waveport("run", "--", program).stdout, "1 42\n")

    def build_with_cmake(self, port, *options):
        build = self.folder / "build"
        run("cmake", "-S", port, "-B", build, *options)
        run("cmake", "--build", build)
        return build / "program"

    def test_make(self):
        port = self.port("make", "port")
        run("make", "-C", port, "HIP=1", "HIP_ARCH=gfx942", env={"MAKEFLAGS": ""})
        self.assert_runs(port / "program")

    def test_cmake(self):
        port = self.port("cmake")
        options = ["-DUSE_HIP=ON", "-DCMAKE_HIP_ARCHITECTURES=gfx942"]
        self.assert_runs(self.build_with_cmake(port, *options))

    def test_find_cuda(self):
        port = self.port("legacy")
        options = ["-DUSE_HIP=ON", "-DCMAKE_HIP_ARCHITECTURES=gfx942"]
        self.assert_runs(self.build_with_cmake(port, *options))

    def test_check_takes_flags_from_cmake(self):
        result = report("check", self.port("cmake"))
        self.assertEqual(result["failed"], 0)
        self.assertEqual([row["flags_from"] for row in result["projects"]], ["CMake"])

    @needs_nvcc
    def test_make_runs_the_same_commands_for_nvidia(self):
        port = self.port("make", "port")
        before, after = (
            run("make", "-n", cwd=folder, env={"MAKEFLAGS": "s"}).stdout
            for folder in (self.original, port)
        )
        self.assertIn("nvcc", before)
        self.assertEqual(before, after)

    @needs_nvcc
    def test_cmake_still_builds_for_nvidia(self):
        program = self.build_with_cmake(self.port("cmake"), "-DCMAKE_CUDA_ARCHITECTURES=80")
        self.assertIn(b".nv_fatbin", program.read_bytes())
