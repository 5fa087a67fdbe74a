"""`cutlass explain` on configurations that do not compile. The compiler must reject each, the
finding must name the cause, and the compiler must then take what the finding suggests."""

from cutlass.checkout import CUTLASS, needs_cutlass
from support import FolderTest, needs_nvcc, report, slow

NAMES = """
using namespace cutlass; using namespace cutlass::arch; using namespace cutlass::layout;
using namespace cutlass::gemm; using namespace cutlass::epilogue::thread;
"""
DEVICE_HEAD = "#include <cutlass/gemm/device/gemm.h>" + NAMES
DEVICE = (
    "cutlass::gemm::device::Gemm<{a}, {a_layout}, {a}, ColumnMajor, {c}, RowMajor, {sum}, {kind}, "
    "{arch}, GemmShape<{tile}>, GemmShape<{warp}>, GemmShape<{mma}>, "
    "LinearCombination<{c}, {width}, {sum}, {sum}>, "
    "gemm::threadblock::GemmIdentityThreadblockSwizzle<>, {stages}, {align}, {align}>"
)
AMPERE = {"a": "half_t", "a_layout": "RowMajor", "c": "float", "sum": "float", "arch": "Sm80"}
AMPERE |= {"kind": "OpClassTensorOp", "tile": "64, 64, 32", "warp": "32, 32, 32", "width": 4}
AMPERE |= {"mma": "16, 8, 16", "stages": 3, "align": 8}
INT4 = {"a": "int4b_t", "c": "int", "sum": "int", "tile": "64, 64, 128", "warp": "32, 32, 128"}
INT4 |= {"mma": "16, 8, 64", "align": 32}
SIMT = {"a": "float", "kind": "OpClassSimt", "tile": "64, 64, 8", "warp": "32, 64, 8", "align": 1}
SIMT |= {"mma": "1, 1, 1", "width": 1, "stages": 2}
DEVICE_MISTAKES = [
    ("instruction-shape", {"mma": "16, 16, 16"}),
    ("warp-shape", {"warp": "128, 32, 32"}),
    ("alignment", {"align": 1}),
    ("operand-layout", INT4 | {"a_layout": "ColumnMajor"}),
    ("architecture", {"arch": "Sm75", "mma": "16, 8, 8"}),
    ("alignment", {"align": 16}),
    ("accumulator", {"a": "bfloat16_t", "sum": "half_t"}),
    ("warp-shape", {"tile": "64, 64, 16", "warp": "32, 32, 16"}),
    ("epilogue-width", SIMT | {"width": 4}),
    ("instruction-shape", SIMT | {"mma": "16, 8, 8"}),
]

BUILDER_HEAD = (
    """#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>"""
    + NAMES
    + """
template <int... N> using S = cute::Shape<cute::Int<N>...>;
template <int N> using Fixed = gemm::collective::StageCount<N>;
using Auto = gemm::collective::StageCountAutoCarveout<34000>;
template <class Loop> using End = typename epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, typename Loop::TileShape, S<1, 1, 1>,
    epilogue::collective::EpilogueTileAuto, float, float, void, RowMajor, 4, float, RowMajor, 4,
    epilogue::NoSmemWarpSpecialized>::CollectiveOp;
template <class Loop>
using HopperGemm = gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Loop, End<Loop>>;
"""
)
MAINLOOP = (
    "cutlass::gemm::collective::CollectiveBuilder<{arch}, OpClassTensorOp, {a}, {a_layout}, "
    "{align}, {a}, ColumnMajor, {align}, {sum}, S<{tile}>, S<{cluster}>, {stages}, {schedule}>"
)
HOPPER = {"arch": "Sm90", "a": "half_t", "a_layout": "RowMajor", "align": 8, "sum": "float"}
HOPPER |= {"tile": "128, 128, 64", "cluster": "1, 1, 1", "stages": "Auto"}
HOPPER |= {"schedule": "KernelTmaWarpSpecializedCooperative"}
FP8 = {"a": "float_e4m3_t", "align": 16, "tile": "128, 128, 128"}
FAST = {"schedule": "KernelTmaWarpSpecializedCooperativeFP8FastAccum"}
ONE_SM = {"arch": "Sm100", "schedule": "KernelTmaWarpSpecialized1SmSm100"}
TWO_SM = {"arch": "Sm100", "schedule": "KernelTmaWarpSpecialized2SmSm100"}
GEFORCE = FP8 | {"arch": "Sm120", "tile": "128, 64, 128"}
MAINLOOP_MISTAKES = [
    ("alignment", {"align": 4}),
    ("alignment", {"align": 1, "schedule": "KernelCpAsyncWarpSpecialized"}),
    ("tile-shape", {"tile": "64, 128, 64"}),
    ("tile-shape", {"tile": "96, 128, 64", "schedule": "KernelTmaWarpSpecializedPingpong"}),
    ("tile-shape", {"tile": "128, 100, 64"}),
    ("tile-shape", {"tile": "128, 128, 24"}),
    ("stages", {"tile": "256, 128, 256"}),
    ("stages", {"stages": "Fixed<1>"}),
    ("schedule", FAST),
    ("operand-layout", FP8 | FAST | {"a_layout": "ColumnMajor"}),
    ("accumulator", {"a": "bfloat16_t", "sum": "half_t"}),
    ("tile-shape", ONE_SM | {"tile": "256, 128, 64"}),
    ("tile-shape", ONE_SM | {"tile": "128, 512, 64"}),
    ("cluster-shape", TWO_SM | {"tile": "256, 128, 64"}),
    ("cluster-shape", GEFORCE | {"cluster": "2, 1, 1"}),
    ("operand-layout", GEFORCE | {"a_layout": "ColumnMajor"}),
]
EPILOGUE = (
    "cutlass::epilogue::collective::CollectiveBuilder<Sm90, OpClassTensorOp, S<128, 128, 64>, "
    "S<1, 1, 1>, epilogue::collective::EpilogueTileAuto, float, float, half_t, RowMajor, {align}, "
    "half_t, RowMajor, {align}, epilogue::{schedule}, epilogue::fusion::{fusion}>"
)
PLAIN = {"align": 8, "schedule": "TmaWarpSpecialized", "fusion": "LinearCombination<half_t, float>"}
RELU = {"fusion": "LinCombEltAct<ReLu, half_t, float>"}
EPILOGUE_MISTAKES = [
    ("alignment", {"align": 2}),
    ("schedule", RELU | {"schedule": "collective::EpilogueScheduleAuto"}),
]


def declare(i, type_name):
    if "Builder" not in type_name:
        return f"using Gemm{i} = {type_name};"
    hopper_loop = "gemm::collective::CollectiveBuilder" in type_name and "Sm90" in type_name
    use = f"using Gemm{i} = HopperGemm<Part{i}>;" if hopper_loop else f"int n{i} = sizeof(Part{i});"
    return f"using Part{i} = {type_name}::CollectiveOp; {use}"


@needs_nvcc
@needs_cutlass
class Mistakes(FolderTest):
    def explain(self, head, types, *options, status):
        path = self.write("gemm.cu", head + "\n".join(declare(*row) for row in enumerate(types)))
        return report("cutlass", "explain", "--cutlass", CUTLASS, path, *options, status=status)

    def check(self, head, cases, *options):
        findings = self.explain(head, [text for _, text in cases], *options, status=1)["findings"]
        first = head.count("\n") + 1
        expected = [(i, rule) for i, (rule, _) in enumerate(cases)]
        self.assertEqual([(f["line"] - first, f["rule"]) for f in findings], expected)
        # One error can hide a later one, so a case that drew none is tried on its own.
        for finding, (_, text) in zip(findings, cases, strict=True):
            if not finding["compiler"]:
                (alone,) = self.explain(head, [text], *options, status=1)["findings"]
                self.assertTrue(alone["compiler"], text)
        mended = self.explain(head, [f["suggestion"] for f in findings], *options, status=None)
        self.assertTrue(mended.get("kernels"), mended["findings"])

    def check_device(self, mistakes):
        self.check(DEVICE_HEAD, [(rule, DEVICE.format(**AMPERE | c)) for rule, c in mistakes])

    def test_one_device_mistake(self):
        self.check_device(DEVICE_MISTAKES[:1])

    @slow
    def test_other_device_mistakes(self):
        self.check_device(DEVICE_MISTAKES[1:])

    @slow
    def test_builder_mistakes(self):
        cases = [(rule, MAINLOOP.format(**HOPPER | c)) for rule, c in MAINLOOP_MISTAKES]
        cases += [(rule, EPILOGUE.format(**PLAIN | c)) for rule, c in EPILOGUE_MISTAKES]
        self.check(BUILDER_HEAD, cases, "--arch", "sm_90", "--", "-fdevice-syntax-only")

    @slow
    def test_a_type_that_cannot_even_be_named(self):
        found = self.explain(DEVICE_HEAD, [DEVICE.format(**AMPERE | {"arch": "Sm90"})], status=1)
        self.assertEqual([f["rule"] for f in found["findings"]], ["architecture"])

    def test_other_errors_are_passed_on(self):
        path = self.write("plain.cu", "\nint x = missing;\n")
        found = report("cutlass", "explain", "--cutlass", CUTLASS, path, status=1)["findings"]
        self.assertEqual([(f["rule"], f["line"]) for f in found], [("compile", 2)])
