"""Runs real HIP programs on the virtual GPU, through `waveport run`."""

import functools
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from support import ROOT, WAVEPORT, FolderTest, run, waveport
from support.rocm import hipcc, rocm_path

PROGRAMS = Path(__file__).parent / "fixtures"
LIBRARIES = WAVEPORT.parent / "lib"
BUILT = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(BUILT.cleanup)


@functools.cache
def api():
    program = Path(BUILT.name) / "api"
    flags = [f"-L{LIBRARIES}", "-O2", "-gline-tables-only", "--offload-compress"]
    hipcc(*flags, PROGRAMS / "api.hip", "-o", program)
    return program


def line_of(marker):
    lines = (PROGRAMS / "api.hip").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(marker))


class Api(unittest.TestCase):
    def test_each_area_passes_its_own_checks(self):
        areas = "memory symbols launches streams pools capture graphs modules devices processes"
        areas += " shared_events exported_memory scattered_pointers neighbours"
        for area in areas.split():
            with self.subTest(area):
                self.assertEqual(waveport("run", "--", api(), area, timeout=120).stdout, "")

    def test_printf_follows_the_host_line_before_the_wait(self):
        tail = "2.50|ab  |z 10000000000 -1   7 % a string that is too long"
        lines = waveport("run", "--", api(), "printing").stdout.splitlines()
        self.assertEqual(len(lines), 3)
        self.assertEqual(lines[0], "host first")
        self.assertTrue(lines[1].startswith(f"-3  {tail}") and lines[1].endswith("hold it all"))
        self.assertTrue(lines[2].startswith(f"4  {tail}"))

    def test_an_unimplemented_function_says_so(self):
        self.assertIn("hipLinkDestroy", waveport("run", "--", api(), "unimplemented").stderr)

    def test_a_refused_launch_says_why(self):
        errors = waveport("run", "--", api(), "launches").stderr
        self.assertRegex(errors, r"error: kernel reverse\(int\*\) was not launched.*65537 bytes")

    def test_declarations_agree_with_rocm(self):
        includes = [f"-I{ROOT / 'src'}", f"-isystem{rocm_path() / 'include'}"]
        run("cc", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", *includes, PROGRAMS / "abi.c")

    def test_symbols_have_rocms_versions_and_nothing_else_is_exported(self):
        table = run("nm", "-D", "--defined-only", LIBRARIES / "libamdhip64.so.6").stdout
        names = re.findall(r" [TW] (\S+)", table)
        for name in "hipMalloc@@hip_4.2", "hipGetDevicePropertiesR0600@@hip_6.0":
            self.assertIn(name, names)
        others = [name for name in names if not re.search(r"hip|__gnu_|waveport_stand_in", name)]
        self.assertEqual(others, [])


class Faults(unittest.TestCase):
    def fault(self, case, marker, *phrases):
        errors = waveport("run", "--", api(), case, status=1, timeout=120).stderr
        self.assertRegex(errors, rf"api\.hip:{line_of(marker)}:\d+: error: ")
        for phrase in phrases:
            self.assertIn(phrase, errors)

    def test_wild_store(self):
        self.fault("wild", "wild store", "store_at", "block (2,0,0)", "wave 1, lane 6")

    def test_host_pointer(self):
        self.fault("host_pointer", "wild store", "neither pinned nor managed")

    def test_memory_of_another_device(self):
        self.fault("foreign", "wild store", "no peer access")

    def test_assert(self):
        self.fault("assertion", "failed assert", "`value == 1' failed", "[trap]")

    def test_deadlock(self):
        self.fault("deadlock", "endless wait", "never_ends", "[deadlock]")


class Command(FolderTest):
    def test_children_input_and_status_pass_through(self):
        script = f'"{api()}" symbols && cat && exit 7'
        self.assertEqual(waveport("run", "--", "sh", "-c", script, input="x", status=7).stdout, "x")

    def test_devices_option(self):
        result = waveport("run", "--devices", "1", "--", api(), "foreign", status=1)
        self.assertIn("hipSetDevice(1)", result.stdout)

    def test_bad_usage(self):
        self.assertIn("after --", waveport("run", status=2).stderr)
        self.assertIn("from 1 to 8", waveport("run", "--devices=9", "--", "true", status=2).stderr)
        self.assertIn("cannot run", waveport("run", "--", self.folder / "none", status=2).stderr)

    def test_installed_in_a_folder_with_a_space(self):
        home = self.folder / "my tools"
        shutil.copytree(LIBRARIES, home / "lib" / "waveport", symlinks=True)
        os.mkdir(home / "bin")
        result = run(shutil.copy(WAVEPORT, home / "bin"), "run", "--", api(), "symbols")
        self.assertEqual(result.stderr, "")

    def test_code_for_another_gpu_is_refused_with_advice(self):
        source = self.write(
            "other.hip",
            "#include <hip/hip_runtime.h>\n__global__ void k() {}\n"
            "int main() { k<<<1, 1>>>(); return hipGetLastError() == hipErrorNoBinaryForGpu; }\n",
        )
        hipcc(source, f"-L{LIBRARIES}", "-o", self.folder / "other", arch="gfx1100")
        errors = waveport("run", "--", self.folder / "other", status=1).stderr
        self.assertRegex(errors, "for gfx1100.*--offload-arch=gfx942")

    def test_stand_in_libraries(self):
        program = self.folder / "libraries"
        flags = ["-D__HIP_PLATFORM_AMD__", f"-isystem{rocm_path() / 'include'}", f"-L{LIBRARIES}"]
        libraries = ["-lhipblas", "-lhiprand", "-lrccl", "-lhiprtc", "-lamdhip64", "-lm"]
        run("cc", *flags, PROGRAMS / "stand_ins.c", "-o", program, *libraries)
        result = waveport("run", "--", program)
        self.assertEqual(result.stderr.count("[stand-in]"), 4)
        errors = waveport("run", "--", program, "host-pointer", status=1).stderr
        self.assertRegex(errors, "hipblasSscal writes 4 bytes.*not device memory")
