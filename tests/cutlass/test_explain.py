"""`cutlass explain` on files that compile."""

from pathlib import Path

from cutlass.checkout import CUTLASS, needs_cutlass
from support import FolderTest, needs_nvcc, report, slow, waveport

HERE = Path(__file__).parent
BITS = {"float": 32, "half_t": 16, "float_e4m3_t": 8, "float_e5m2_t": 8}
BITS |= {"float_e2m1_t": 4, "int4b_t": 4}

# Nothing here can be read from the text: the choices come from a macro, a branch and arithmetic.
HIDDEN = """\ufeff#include <cutlass/gemm/device/gemm.h>
using namespace cutlass;
template <int N> struct Choose {
  typedef gemm::device::Gemm<half_t, layout::RowMajor, half_t, layout::ColumnMajor, float,
      layout::RowMajor, float, arch::OpClassTensorOp, arch::Sm80, gemm::GemmShape<N, 64, 64>,
      gemm::GemmShape<N / 2, 32, 64>, gemm::GemmShape<16, 8, 8>,
      epilogue::thread::LinearCombination<float, 4>,
      gemm::threadblock::GemmIdentityThreadblockSwizzle<>, N / 4, 4, 8> Deep;
};
#if 0
using Gemm = Missing<int>::Gemm;
#endif
int size = sizeof(Choose<SIDE>);
""".replace("\n", "\r\n")


def explain(path, *options, **more):
    return report("cutlass", "explain", "--cutlass", CUTLASS, path, *options, **more)


@needs_nvcc
@needs_cutlass
class Explain(FolderTest):
    def test_the_compiler_resolves_it(self):
        path = self.write("a folder/my gemm.cu", HIDDEN)
        found = explain(path, "--arch", "sm_90", "--", "-DSIDE=64", status=1)
        (kernel,) = found["kernels"]
        self.assertEqual(kernel["a"], {"type": "half_t", "layout": "RowMajor", "alignment": 4})
        keys = ["name", "line", "tile", "warp_tile", "stages", "threads", "shared_memory"]
        values = ["Deep", 4, "64x64x64", "32x32x64", 16, 128, 16 * 128 * 64 * 2]
        self.assertEqual([kernel[key] for key in keys], values)
        self.assertGreater(kernel["registers"], 32)
        self.assertEqual(kernel["occupancy"]["blocks"], 0)
        fixes = {f["rule"]: f["fix"] for f in found["findings"]}
        rules = ["older-architecture", "narrow-instruction", "narrow-alignment", "shared-memory"]
        self.assertEqual(list(fixes), rules)
        self.assertEqual(fixes["shared-memory"], "Use 14 stages.")

    def test_bad_input(self):
        plain = self.write("plain.cu", "int x;\n")
        for argv, cause in (
            ([plain], "names no CUTLASS operator"),
            ([self.folder / "absent.cu"], "absent.cu"),
            ([plain, "--arch", "gfx942"], "waveport map"),
        ):
            result = waveport("cutlass", "explain", "--cutlass", CUTLASS, *argv, status=2)
            self.assertIn(cause, result.stderr)

    @slow
    def test_hopper_kernel_on_blackwell(self):
        found = explain(HERE / "gemms/bf16_hopper.cu", "--quick", "--arch", "sm_100", status=1)
        self.assertEqual([f["rule"] for f in found["findings"]], ["wrong-architecture"])
        self.assertNotIn("block_tile", found["kernels"][0])

    def check_example(self, kernel, row):
        shapes = [kernel.get(key, "-") for key in ("tile", "instruction", "cluster", "stages")]
        got = [kernel["arch"], kernel["a"]["type"], kernel["b"]["type"], *map(str, shapes)]
        self.assertEqual(got, row[1:-1])
        self.assertIn(row[-1], kernel["mainloop"])
        self.assertGreater(kernel["registers"], 0)
        self.assertGreater(kernel["occupancy"]["blocks"], 0)
        # The stages' operands take most of the shared memory. A sparse A is stored at half size.
        m, n, k = map(int, kernel["tile"].split("x"))
        a_bits = BITS[row[2]] / (2 if "Sparse" in row[-1] else 1)
        stage = (m * a_bits + n * BITS[row[3]]) * k / 8 / kernel.get("blocks_for_each_mma", 1)
        self.assertTrue(0.4 < stage * kernel["stages"] / kernel["shared_memory"] <= 1)

    @slow
    def test_cutlass_examples(self):
        if not (CUTLASS / "4.2.0.0").exists():
            self.skipTest("the table is for the CUTLASS that scripts/setup installs")
        for line in (HERE / "examples.tsv").read_text().splitlines()[2:]:
            row = line.split("\t")
            with self.subTest(row[0]):
                (path,) = (CUTLASS / "examples").glob(row[0])
                self.check_example(explain(path)["kernels"][0], row)
