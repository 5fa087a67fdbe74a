"""What the progress pass finds and marks. test_programs.py runs the results."""

import re
from pathlib import Path

from support import FolderTest, report

FIXTURES = Path(__file__).parent / "fixtures/hazards"
RULES = {"spin-lock", "lane-wait", "divergent-barrier", "warp-per-wave", "shared-memory", "hotspot"}

WAITS = """__global__ void relay() {
  if (threadIdx.x < 32) __syncthreads(); else __syncthreads();
}
"""
FRAGMENT = """#include <mma.h>
using namespace nvcuda::wmma;
using Sums = fragment<accumulator, 16, 16, 16, float>;
__global__ void kernel(float *data) {
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  Sums sums[2], old;
  load_matrix_sync(old, data, 16, mem_row_major);
  %s
}
"""


class ProgressTest(FolderTest):
    def port(self, path, output="out"):
        """Returns the pass's findings as (line, severity, rule)."""
        found = report("port", path, "-o", self.folder / output, status=None)["findings"]
        return sorted((f["line"], f["severity"], f["rule"]) for f in found if f["rule"] in RULES)

    def ported(self, name):
        return (self.folder / "out" / name).read_bytes().decode()

    def test_each_fixture_gets_the_findings_that_its_comments_name(self):
        for fixture in sorted(FIXTURES.glob("*.cu")):
            with self.subTest(fixture.name):
                expected = [
                    (number, *match.groups())
                    for number, line in enumerate(fixture.read_text().splitlines(), 1)
                    if (match := re.search(r"// (error|warning|note) ([a-z-]+)$", line))
                ]
                self.assertEqual(self.port(fixture, fixture.stem), expected)

    def test_code_that_is_fine_gets_no_marks(self):
        self.port(FIXTURES / "fine.cu")
        self.assertNotIn("progress.h", self.ported("fine.cu"))

    def test_errors_are_repeated_on_a_port(self):
        first = self.port(FIXTURES / "refused.cu")
        second = self.port(self.folder / "out", "again")
        self.assertEqual([f[1:] for f in second], [f[1:] for f in first])
        self.assertEqual((self.folder / "again/refused.cu").read_text(), self.ported("refused.cu"))

    def test_marks_follow_the_files_style(self):
        self.port(
            self.write(
                "lock.cu",
                b"__global__ void k(int *m) {\r\n\twhile (atomicCAS(m, 0, 1));\r\n"
                b"\tatomicExch(m, 0); // done\r\n\tf();\r\n}\r\n",
            )
        )
        self.assertIn(
            "{\r\n\tWAVEPORT_ONE_LANE_AT_A_TIME\r\n\twhile (atomicCAS(m, 0, 1));\r\n"
            "\tatomicExch(m, 0); // done\r\n\tWAVEPORT_ALL_LANES\r\n\tf();\r\n",
            self.ported("lock.cu"),
        )

    def test_one_warp_per_wave_reaches_the_headers_of_a_file(self):
        self.write(
            "tree/other.cuh", "__global__ void other() {}\nvoid f() { other<<<1, 8>>>(); }\n"
        )
        self.write("tree/relay.cuh", WAITS)
        self.write(
            "tree/main.cu",
            '#include "other.cuh"\n#include "relay.cuh"\n__global__ void elsewhere();\n'
            "int main() { relay<<<1, 64>>>(); elsewhere<<<1, 32>>>(); }\n",
        )
        self.port(self.folder / "tree")
        self.assertTrue(self.ported("main.cu").startswith("#define WAVEPORT_WARP_PER_WAVE\n"))
        self.assertIn("relay<<<1, WAVEPORT_SPREAD(64)>>>", self.ported("main.cu"))
        self.assertIn("elsewhere<<<1, 32>>>", self.ported("main.cu"))
        self.assertIn("other() { WAVEPORT_KERNEL_START}", self.ported("other.cuh"))
        self.assertIn("other<<<1, WAVEPORT_SPREAD(8)>>>", self.ported("other.cuh"))

    def test_a_kernel_that_another_file_launches_is_refused(self):
        self.assertIn((1, "error", "warp-per-wave"), self.port(self.write("kernel.cu", WAITS)))

    def test_only_code_that_relies_on_the_fragment_layout_loses_mfma(self):
        each = "for (int i = 0; i < old.num_elements; i++) "
        for number, (code, relies) in enumerate(
            [
                (each + "sums[1].x[i] = 2 * old.x[i];", False),
                (each + "data[threadIdx.x * 8 + i] = old.x[i];", True),
                (each + "a.x[i] = old.x[i];", True),
                ("data[0] = old.x[0] + old.x[1];", True),
                ("float2 *pairs = (float2 *)sums[0].x;", True),
                ("unsigned *words = reinterpret_cast<unsigned *>(&a);", True),
                ("struct Inputs { float *x; }; Inputs in{data}; data[0] = in.x[3];", False),
                ("struct Inputs { float *x; }; auto &in = old; data[0] = in.x[3];", True),
            ]
        ):
            with self.subTest(code):
                self.port(self.write(f"{number}.cu", FRAGMENT % code), f"out/{number}")
                ported = self.ported(f"{number}/{number}.cu")
                self.assertEqual("#define WAVEPORT_PORTABLE_MMA" in ported, relies)
