"""`map`: hand-written kernels, refusals, and CUTLASS GEMMs against what an H100 computed."""

import re

from cutlass.checkout import CUTLASS, needs_cutlass
from support import ROOT, FolderTest, needs_nvcc, report, run, slow, waveport
from support.rocm import hipcc, rocm_path, run_on_vgpu

GEMMS = ROOT / "tests/cutlass/gemms"
KERNELS = r"""
#include "helpers.cuh"
constexpr int BM = 64;
template <class T, int STAGES> __global__ void tiled(const float4 *in, T *out) {
  __shared__ T a[STAGES][BM][32 + 1], b[BM][32];
  float sums[8][4];
  COPY(a, in);
  __syncthreads();
  out[0] = total(b[threadIdx.x][threadIdx.y ^ threadIdx.x]);
}
__global__ void plain(float *out) { out[threadIdx.x] = 0; }
__global__ void hopper() {
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {}, a, b, 1, 1, 1, 0, 0;");
}
__global__ void roomy() { extern __shared__ float all[]; }
void launch() {
  dim3 block(32, BM / 8);
  tiled<float, 3><<<1, block>>>(nullptr, nullptr);
  roomy<<<1, 32, 96 * 1024>>>();
}
"""
HELPERS = r"""
#define COPY(to, from) __pipeline_memcpy_async(to, from, 16)
__device__ float total(float x) { return x + __shfl_xor_sync(~0u, x, 1); }
"""


class HandWritten(FolderTest):
    def kernels(self, *options):
        self.write("helpers.cuh", HELPERS)
        found = report("map", self.write("kernels.cu", KERNELS), *options)["kernels"]
        return {kernel["name"]: kernel for kernel in found}

    def test_mechanisms(self):
        tiled = self.kernels()["tiled"]
        self.assertCountEqual(
            [(m["area"], m["line"], m["cuda"]) for m in tiled["mechanisms"]],
            [
                ("tiles", 18, "blocks of 256 threads"),
                ("tiles", 6, "float sums[8][4] in each thread"),
                ("shared", 5, "float a[3][64][33], padded, 25344 bytes"),
                ("shared", 5, "float b[64][32], XOR-swizzled, 8192 bytes"),
                ("stages", 5, "3 buffers of a"),
                ("stages", 0, "asynchronous copies to shared memory: __pipeline_memcpy_async"),
                ("barriers", 8, "block barriers: __syncthreads"),
                ("collectives", 0, "warp shuffles: __shfl_xor_sync"),
                ("vectors", 4, "16-byte vectors: float4"),
                ("tensor", 0, "no tensor cores"),
            ],
        )
        self.assertEqual([p["now"] for p in tiled["parameters"]], ["4 of 64 lanes"])

    def test_status(self):
        kernels = self.kernels()
        self.assertRegex(kernels["plain"]["correctness"], "^its file does not port")
        self.assertRegex(kernels["hopper"]["correctness"], "^it does not port as it is: line 13")
        self.assertIn("needs 98304 bytes of LDS", kernels["roomy"]["correctness"])
        (clean,) = report("map", self.write("clean.cu", "__global__ void k() {}"))["kernels"]
        self.assertIn("finds nothing against it", clean["correctness"])

    def test_target_decides_the_equivalent(self):
        for arch, word in (("gfx942", "XDL"), ("gfx1100", "WMMA")):
            (kernel,) = self.kernels("--arch", arch, "-k", "hopper").values()
            self.assertIn(word, kernel["mechanisms"][0]["amd"])

    def test_no_code_for_them(self):
        path = self.write("plain.cu", "__global__ void plain() {}")
        found = report("map", path, "-o", self.folder / "out", status=1)["findings"]
        self.assertEqual([f["rule"] for f in found], ["cannot-map"])
        self.assertFalse((self.folder / "out").exists())

    def test_port_points_here(self):
        for header in ("cutlass/gemm/device/gemm.h", "cute/tensor.hpp"):
            path = self.write("gemm.cu", f"#include <{header}>\n")
            self.assertIn("waveport map", waveport("port", path, "--diff", status=1).stderr)


REFUSED = """
#include <cutlass/epilogue/thread/linear_combination_leaky_relu.h>
#include <cutlass/gemm/device/gemm.h>
using namespace cutlass;
using R = layout::RowMajor;
template <int... N> using S = gemm::GemmShape<N...>;
using Plain = epilogue::thread::LinearCombination<float, 1>;
using Doubles = gemm::device::Gemm<double, R, double, R, double, R>;
using Leaky = gemm::device::Gemm<float, R, float, R, float, R, float, arch::OpClassSimt, arch::Sm80,
    S<64, 64, 8>, S<32, 64, 8>, S<1, 1, 1>, epilogue::thread::LinearCombinationLeakyRelu<float, 1>>;
using Gathers = gemm::device::Gemm<float, R, float, R, float, R, float, arch::OpClassSimt,
    arch::Sm80, S<64, 64, 8>, S<32, 64, 8>, S<1, 1, 1>, Plain,
    gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 2, 1, 1, false, arch::OpMultiplyAdd, true>;
using Floats = gemm::device::Gemm<float, R, float, R, float, R>;
"""


@needs_nvcc
@needs_cutlass
class Gemms(FolderTest):
    def map(self, path, *options, **more):
        out = self.folder / "out"
        return report("map", "--cutlass", CUTLASS, path, "-o", out, *options, **more)

    def test_refusals(self):
        found = self.map(self.write("others.cu", REFUSED), "--arch", "gfx1100", status=1)
        causes = ["A is double", "LinearCombinationLeakyRelu", "gathers", "take no fp32"]
        for finding, cause in zip(found["findings"], causes, strict=True):
            self.assertIn(cause, finding["message"])
        self.assertFalse((self.folder / "out").exists())

    def compile(self, folder, arch, instruction):
        """Builds gemm.o, whose kernels must have the matrix instruction and no spills."""
        hipcc("-std=c++17", "-c", "gemm.hip", "-save-temps", arch=arch, cwd=folder)
        assembly = next(folder.glob(f"*{arch}.s")).read_text()
        self.assertIn(instruction, assembly)
        sizes = re.findall(
            r"\.(?:[sv]gpr_spill_count|private_segment_fixed_size): *(\d+)", assembly
        )
        self.assertEqual(set(sizes), {"0"})

    def check(self, name, rdna=False, own_test=True):
        source = GEMMS / f"{name}.cu"
        kernels = self.map(source, "--arch", "gfx942,gfx1100" if rdna else "gfx942")["kernels"]
        folder = self.folder / kernels[0]["folder"]
        self.compile(folder, "gfx942", "v_mfma")
        defines = [f"-D{macro}" for macro in re.findall(r"#define (\w+)", source.read_text())]
        driver = ["-x", "hip", GEMMS / "driver.h", "-x", "none", "gemm.o", "-o", "driver"]
        hipcc("-std=c++17", "-O1", "-I.", *defines, *driver, cwd=folder)
        result = run_on_vgpu(folder / "driver")
        self.assertNotIn("fallback", result.stderr)
        self.compare(result.stdout, source.with_suffix(".expected").read_text(), "gelu" in name)
        if own_test:
            (folder / "gemm.o").touch()
            run("make", "-C", folder, "test_gemm", f"ROCM_PATH={rocm_path()}")
            self.assertIn("on the fallback", run_on_vgpu(folder / "test_gemm").stdout)
        if rdna:
            self.compile(self.folder / kernels[1]["folder"], "gfx1100", "v_wmma")

    def compare(self, got, expected, approximate):
        """Results match bit for bit, unless they pass through each vendor's own erf."""
        if not approximate:
            self.assertEqual(got, expected)
        for ours, theirs in zip(got.splitlines(), expected.splitlines(), strict=True):
            self.assertAlmostEqual(float(ours.split()[-1]) / float(theirs.split()[-1]), 1, places=6)

    def test_f16_relu(self):
        self.check("f16_relu", own_test=False)

    @slow
    def test_every_gemm(self):
        for source in sorted(GEMMS.glob("*.cu")):
            with self.subTest(source.stem):
                self.setUp()
                self.check(source.stem, rdna=source.stem.startswith("f16"))

    @slow
    def test_verify_then_tune_and_keep_edits(self):
        (kernel,) = self.map(GEMMS / "f16_tn.cu", "--verify")["kernels"]
        self.assertEqual(kernel["correctness"], "its test passes on the virtual GPU")
        self.assertIn(" 0 spilled", kernel["performance"])
        others = ["TILE_M=64 TILE_N=64 PIPELINE=2 INTERWAVE=1", "WAVES_M=4 WAVES_N=1 PIPELINE=1"]
        only = [word for candidate in others for word in ("--only", candidate)]
        argv = ["gemm.tune", "--arch", "gfx942", "-j1", *only, "--", 256, 128, 320]
        trials = report("tune", *argv, cwd=self.folder / "out")["trials"]
        self.assertEqual([trial["status"] for trial in trials], ["good"] * 3)
        edited = self.write("out/gemm.hip", "// mine\n")
        argv = ["--cutlass", CUTLASS, GEMMS / "f16_tn.cu", "-o", edited.parent]
        self.assertIn("exists and differs", waveport("map", *argv, status=2).stderr)
        self.assertEqual(edited.read_text(), "// mine\n")
