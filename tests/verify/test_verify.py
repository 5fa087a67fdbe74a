"""`waveport verify` from end to end. Its comparisons have their own tests in test_compare.c."""

import os
import shutil
from pathlib import Path

from support import ROOT, FolderTest, report, run, waveport
from support.rocm import rocm_path

FIXTURES = Path(__file__).parent / "fixtures"
CASES = ROOT / "tests" / "cases" / "port"

SUM = """\
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include "../common/lanes.cuh"

__global__ void sum(int *out, int stride) {
  out[threadIdx.x * stride] += warp_sum(threadIdx.x);
}

int main(int argc, char **argv) {
  int *out, last;
  cudaMalloc(&out, 64 * sizeof(int));
  if (argc < 3) cudaMemset(out, 0, 64 * sizeof(int));
  sum<<<1, 64>>>(out, argc > 1 ? atoi(argv[1]) : 1);
  cudaMemcpy(&last, out + 63, sizeof last, cudaMemcpyDeviceToHost);
  printf("sum %d\\n", last);
  return last != 1520;
}
"""

LANES = """\
__device__ int warp_sum(int value) {
  for (int step = warpSize / 2; step; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}
"""

RACE = """\
__global__ void pass_on(int *out) {
  __shared__ volatile int words[128];
  words[threadIdx.x] = 1;
  if (threadIdx.x == 0) *out = words[127];
}

int main() {
  int *out;
  cudaMallocManaged(&out, sizeof *out);
  pass_on<<<1, 128>>>(out);
  return cudaDeviceSynchronize() || *out != 1;
}
"""

MAKEFILE = "sum: sum.cu\n\tnvcc -O2 -arch=sm_80 -o $@ $<\n"

CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(sum LANGUAGES CXX CUDA)
add_executable(sum sum.cu)
target_compile_options(sum PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
enable_testing()
add_test(NAME sum COMMAND sum)
"""


def finding(result, rule):
    return next(found for found in result["findings"] if found["rule"] == rule)


class VerifyTest(FolderTest):
    def verify(self, *argv, status=0, **options):
        return report("verify", "--no-gpu", *argv, status=status, cwd=self.folder, **options)

    def project(self, build_file, text):
        self.write("common/lanes.cuh", LANES)
        self.write(f"my app/{build_file}", text)
        return self.write("my app/sum.cu", SUM)

    def host_project(self, name, body):
        """A project with no device code, which builds in an instant."""
        self.write(f"{name}/main.c", f"#include <stdio.h>\nint main(void) {{ {body} }}\n")
        self.write(f"{name}/Makefile", "main: main.c\n\tcc -o main main.c\n")


class Projects(VerifyTest):
    def test_make_project_matches_and_is_left_untouched(self):
        self.project("Makefile", MAKEFILE)
        self.write("expected", "sum 1520\r\n")
        before = sorted(self.folder.rglob("*"))
        result = self.verify("my app", "--expect", "expected")
        self.assertEqual(result["verdict"], "matched")
        self.assertIn("1 line of output", result["evidence"])
        self.assertEqual(sorted(self.folder.rglob("*")), before)

    def test_cmake_project_passes_its_tests(self):
        self.project("CMakeLists.txt", CMAKE)
        result = self.verify("my app")
        self.assertEqual(result["verdict"], "passed")
        self.assertIn("100% tests passed", result["evidence"])

    def test_several_paths_each_get_a_verdict_and_a_time_limit(self):
        self.host_project("quiet", 'puts("42");')
        self.host_project("good", 'puts("PASS");')
        self.host_project("bad", 'puts("Test FAILED");')
        self.host_project("slow", "for (;;) continue;")
        self.host_project("broken", "return undeclared;")
        paths = ["quiet", "good", "bad", "slow", "broken"]
        result = self.verify(*paths, "--timeout=8", "--jobs=2", status=1)
        verdicts = [row["verdict"] for row in result["results"]]
        self.assertEqual(verdicts, ["ran", "passed", "failed", "timed out", "not built"])
        error = finding(result, "compile")
        self.assertEqual((error["file"], error["line"]), ("broken/main.c", 2))

    def test_a_library_with_no_stand_in_is_named(self):
        self.host_project("app", 'fputs("libx.so.0 is for linking only", stderr); return 127;')
        self.assertIn("implements libx.so.0", self.verify("app", status=1)["evidence"])

    def test_mismatch_names_the_first_value(self):
        self.host_project("app", 'puts("a 1.0000001\\nb 7\\nc 9");')
        self.write("app.expected", "a 1.0\nb 8\nc 10\n".encode("utf-16"))
        result = self.verify("app", "--expect", ".", status=1)
        self.assertRegex(result["evidence"], 'line 2 .*"8" was expected and "7" printed')

    def test_small_differences_name_the_tolerance_that_accepts_them(self):
        self.host_project("app", 'puts("energy 1.000300");')
        self.write("app.expected", "energy 1.000000\n")
        result = self.verify("app", "--expect", ".", status=1)
        self.assertIn("--tolerance 0.001 accepts", result["evidence"])
        self.verify("app", "--expect", ".", "--tolerance=0.001")


class Files(VerifyTest):
    def test_fault_is_at_the_line_of_the_original(self):
        self.project("README", "")
        result = self.verify("my app/sum.cu", "--", "1000000", status=1)
        fault = finding(result, "memory-fault")
        self.assertEqual((result["verdict"], fault["file"]), ("fault", "my app/sum.cu"))
        self.assertEqual(fault["line"], 7)

    def test_a_lambdas_return_is_not_the_programs_check(self):
        self.write(
            "a.cu",
            "int main() {\n  cudaDeviceSynchronize();\n"
            "  auto twice = [](int x) -> int { return 2 * x; };\n  twice(1);\n}\n",
        )
        self.assertEqual(self.verify("a.cu")["verdict"], "ran")

    def test_reliance_on_zeroed_memory_is_named(self):
        self.project("README", "")
        result = self.verify("my app/sum.cu", "--", "1", "dirty", status=1)
        self.assertIn("never wrote", finding(result, "unwritten-memory")["message"])
        self.assertEqual(finding(result, "uninitialised")["line"], 7)

    def test_reliance_on_zeroed_shared_memory_is_named(self):
        self.write("zeros.cu", RACE.replace("*out != 1", "*out != 0").replace("1, 128", "1, 64"))
        result = self.verify("zeros.cu", status=1)
        self.assertIn("shared", finding(result, "unwritten-memory")["message"])

    def test_the_checkers_look_for_the_cause_of_a_failure(self):
        self.write("race.cu", RACE)
        result = self.verify("race.cu", status=1)
        self.assertEqual(result["verdict"], "failed")
        cause = finding(result, "uninitialised")
        self.assertEqual((cause["file"], cause["line"]), ("race.cu", 4))
        self.assertIn(" race.cu:4,", cause["message"])

    def test_a_failure_that_needs_the_optimiser_is_told_so(self):
        text = """__global__ void wraps(int *p) { *p = *p + 1 < *p; }
int main() {
  int *p;
  cudaMallocManaged(&p, 4);
  *p = 2147483647;
  wraps<<<1, 1>>>(p);
  cudaDeviceSynchronize();
  return *p != WANTED;
}
"""
        for wanted, blamed in (("1", True), ("2", False)):
            self.write("wraps.cu", text.replace("WANTED", wanted))
            rules = [f["rule"] for f in self.verify("wraps.cu", status=1)["findings"]]
            self.assertEqual("optimiser" in rules, blamed)

    def test_port_by_hipify_is_caught(self):
        case = CASES / "report_activemask_count.cu"
        ported = run("perl", rocm_path() / "bin" / "hipify-perl", "-quiet-warnings", case).stdout
        self.write("count.hip", ported)
        result = self.verify("count.hip", "--expect", case.with_suffix(".expected"), status=1)
        self.assertEqual(result["verdict"], "mismatch")

    def test_bad_input_is_explained(self):
        self.write("notes.txt", "text")
        self.write("empty/readme", "")
        for argv, phrase in [
            (["missing.cu"], "missing.cu"),
            (["notes.txt"], "not a CUDA"),
            (["empty"], "no Makefile"),
            (["empty", "--expect", "none"], "none"),
            (["empty", "--tolerance=-1"], "--tolerance"),
        ]:
            errors = waveport("verify", "--no-gpu", *argv, status=2, cwd=self.folder).stderr
            self.assertIn(phrase, errors)


class Recordings(VerifyTest):
    def setUp(self):
        super().setUp()
        for name in "waves.cu", "waves.recording":
            shutil.copy(FIXTURES / name, self.folder)

    def test_recording_from_nvidia_replays(self):
        result = self.verify("waves.cu")
        self.assertEqual(result["verdict"], "matched")
        self.assertRegex(result["evidence"], "2 copies to the host.*1 copy that varies")

    def test_wrong_value_that_is_never_printed_is_found_with_its_launch(self):
        source = (FIXTURES / "waves.cu").read_text()
        self.write("waves.cu", source.replace("i % 3 == 0", "i % 3 == 0 && i != 99"))
        message = finding(self.verify("waves.cu", status=1), "copy-mismatch")["message"]
        self.assertIn("int 96 should be 11 and is 10, after a launch of sample(", message)

    def test_unusable_recordings_are_refused(self):
        whole = (FIXTURES / "waves.recording").read_bytes()
        for content, arguments, phrase in [
            (whole.replace(b"recording 1", b"recording 2"), [], "version 2"),
            (whole[:-9], [], "cut short"),
            (whole[:40], [], "damaged header"),
            (whole, ["--", "64"], 'other arguments: "128"'),
        ]:
            self.write("old", content)
            argv = ["verify", "waves.cu", "--expect=old", *arguments]
            self.assertIn(phrase, waveport(*argv, status=2, cwd=self.folder).stderr)

    def test_recording_with_a_mock_of_cuda(self):
        """nvcc, nvidia-smi and libcudart are mocks here. The recorder and the rest are real."""
        runtime = """
            #include <string.h>
            int cudaMemcpy(void *to, const void *from, size_t n) { memcpy(to, from, n); return 0; }
            int cudaPointerGetAttributes(int *type, int *p) { *type = 2*(p[1] == 77); return 0; }
            int cudaStreamIsCapturing(void) { return 0; }
            int cudaStreamSynchronize(void) { return 0; }
        """
        library = self.write("cuda/lib/libcudart.so", "")
        run("cc", "-shared", "-fPIC", self.write("runtime.c", runtime), "-o", library)
        tools = {
            "nvidia-smi": "echo '9.0, Mock GPU'",
            "nvcc": f'cc "$@" -L{library.parent} -lcudart',
        }
        for name, script in tools.items():
            self.write(f"cuda/bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
        body = """
            int cudaMemcpy(void *, const void *, size_t, int), getpid(void), host[2] = {0};
            cudaMemcpy(host, (int[]){5, 77}, 4, 2);
            cudaMemcpy(host, (int[]){getpid(), 77}, 4, 2);
        """
        self.host_project("app", body)
        self.write("app/Makefile", "main: main.c\n\tnvcc -o main main.c\n")
        cuda = self.folder / "cuda"
        env = {"CUDA_PATH": str(cuda), "PATH": f"{cuda}/bin:{os.environ['PATH']}"}
        result = self.verify("--record", "app", env=env)
        self.assertRegex(
            result["evidence"], r"app/waveport.recording .*1 of 2 copies.*\(1 varied\)"
        )
