"""A port's plain C and C++ files see CUDA's types, with the layout that its HIP files see."""

from support import FolderTest, run, waveport
from support.rocm import rocm_path

VECTORS = """\
#include <stdio.h>
#include <cuda_runtime.h>
struct Particle { char tag; struct float4 position; double4 extent; };
int main(void) {
  const float4 v = make_float4(1, 2, 3, 4), first = {7};
  printf("%zu %g %g\\n", sizeof(struct Particle), v.w, first.x + first.y);
}
"""

NARROW = """\
#include <cstdio>
#include <cublas_v2.h>
#include <cuda_bf16.h>
auto *multiply_halves(cublasHandle_t handle, __half *m) {
  return sizeof(cublasHgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, m, m, 1, m, 1, m, m, 1)) + m;
}
int main() {
  const __nv_bfloat16 tie = __float2bfloat16(257), sum = tie + __nv_bfloat16(3.0f);
  printf("%g %g %g\\n", __bfloat162float(tie), float(sum), __half2float(__float2half(2049)));
}
"""


class HostCompilers(FolderTest):
    def output(self, compiler, name, text):
        self.write(f"cuda/{name}", text)
        waveport("port", self.folder / "cuda", "-o", self.folder / "hip")
        flags = ["-D__HIP_PLATFORM_AMD__", "-isystem", rocm_path() / "include"]
        run(
            compiler,
            *flags,
            "-Wall",
            "-Werror",
            self.folder / "hip" / name,
            "-o",
            self.folder / "a",
        )
        return run(self.folder / "a").stdout

    def test_vectors_in_c(self):
        self.assertEqual(self.output("cc", "main.c", VECTORS), "64 4 7\n")

    def test_vectors_in_cpp(self):
        self.assertEqual(self.output("c++", "main.cpp", VECTORS), "64 4 7\n")

    def test_half_and_bfloat16_round_to_even(self):
        self.assertEqual(self.output("c++", "main.cpp", NARROW), "256 260 2048\n")
