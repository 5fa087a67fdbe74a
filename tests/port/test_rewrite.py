"""What the porter does to source text, and what it reports."""

from support import FolderTest, needs_nvcc, report, run, waveport
from support.rocm import hipcc, rocm_path, run_on_vgpu

PORTABLE = '#include "waveport/portable.h"\n'


class Rewrite(FolderTest):
    def port(self, text, *options, status=0, name="a.cu"):
        self.write(f"in/{name}", text)
        self.out = self.folder / "out"
        self.found = report("port", self.folder / "in", "-o", self.out, *options, status=status)
        again = report("port", self.out, "--diff", *options, status=status)
        self.assertEqual(again["diff"], "", "porting a port must change nothing")
        return (self.out / name).read_bytes().decode("latin-1")

    def findings(self, *severities):
        return [
            (f["rule"], f["line"]) for f in self.found["findings"] if f["severity"] in severities
        ]

    def output(self):
        hipcc("-O1", "-Wall", "-Werror", self.out / "a.cu", "-o", self.folder / "a")
        return run_on_vgpu(self.folder / "a").stdout

    def test_comments_strings_and_bytes_survive(self):
        text = (
            b"\xef\xbb\xbf// caf\xe9 cudaMalloc\r\n#include <cstdio>\r\n"
            b'auto s = R"x(cudaFree )" )x"; /* cudaFree */\r\n'
            b'int f() {\treturn cudaFree("cudaFree\\"") + 1\'000; }'
        )
        expected = text.replace(b"#include", PORTABLE.encode()[:-1] + b"\r\n#include")
        expected = expected.replace(b"return cudaFree", b"return hipFree")
        self.assertEqual(self.port(text), expected.decode("latin-1"))

    def test_cuda_names_keep_their_spelling(self):
        text = "__global__ void k(int *p) { *p = __shfl_sync(~0u, *p, 1); }\nauto f = cudaFree;\n"
        self.assertEqual(self.port(text, "--names", "cuda"), PORTABLE + text)
        self.assertIn("#define cudaFree hipFree", (self.out / "waveport/names.h").read_text())

    def test_include_goes_inside_the_guard_and_above_leading_comments(self):
        text = "// Licence\n#ifndef A_H\n#define A_H\n\n// Frees.\nauto f = cudaFree;\n#endif\n"
        ported = self.port(text, name="a.h")
        self.assertIn("#define A_H\n" + PORTABLE + "\n// Frees.\n", ported)

    def test_a_file_in_hip_is_left_alone_by_a_second_port_too(self):
        text = "#include <hip/hip_runtime.h>\n#define gpuFree hipFree\n"
        self.write("in/amd.h", text)
        self.port("auto f = cudaMalloc;\n")
        self.assertEqual((self.out / "amd.h").read_text(), text)

    def test_the_projects_own_names_are_not_api(self):
        self.write("in/own.h", "#define cudaMalloc(p, n) my_malloc(p, n)\nint cudaFuncGetName();\n")
        body = (
            "struct S { int warpSize; int get() { return warpSize; } };\n"
            "int f(S s, int *p) { cudaMalloc(&p, 4); return s.warpSize + cudaFuncGetName(); }\n"
            "int g(int warpSize) { return warpSize; }\n"
        )
        ported = self.port(f'#include "own.h"\n{body}__device__ int h() {{ return warpSize; }}\n')
        self.assertIn(body, ported)
        self.assertIn("h() { return wp_warpSize; }", ported)
        self.assertEqual(self.findings("error", "warning"), [])

    def test_names_that_share_a_hip_name_map_back_to_their_own(self):
        ported = self.port("void f() { cudaEventQuery(0); cuEventQuery(0); cuInit(0); }\n")
        self.assertIn("hipEventQuery(0); cuEventQuery(0); hipInit(0);", ported)
        names = (self.out / "waveport/names.h").read_text()
        for line in [
            "cuEventQuery hipEventQuery",
            "hipEventQuery cudaEventQuery",
            "hipInit cuInit",
        ]:
            self.assertIn(f"#define {line}\n", names)

    def test_a_qualified_mask_shifts_out(self):
        ported = self.port(
            "struct Warp { static constexpr unsigned All = 0xffffffffu, One = 1; };\n"
            "__device__ unsigned f(int N) { return (Warp::All << N) ^ (Warp::One << N); }\n"
        )
        self.assertIn("(Warp::All << WAVEPORT_SHIFTS_OUT(N)) ^ (Warp::One << N)", ported)

    def test_counts_that_stay_small_are_left_alone(self):
        body = """{
  const int bits = 4, lane = threadIdx.x & 31;
  for (int i = 0; i < 4; i++) x ^= x >> (8 * i);
  return x << bits ^ x << lane ^ x >> (n % 32) ^ x << WIDTH ^ x << sizeof(x);
}
"""
        stream = "__host__ __device__ void show(std::ostream &out, int n) { out << n; }\n"
        ported = self.port(f"__device__ int f(int x, int n) {body}{stream}")
        self.assertNotIn("SHIFTS_OUT", ported)

    def test_pasted_names_are_followed_into_other_files(self):
        self.write("in/rt.h", "#define RT(call) cuda##call\n")
        self.port('#include "rt.h"\nint main() { return RT(DeviceSynchronize)(); }\n')
        self.assertEqual(self.output(), "")

    def test_no_equivalent_is_an_error_with_a_guard(self):
        text = "#define TAIL cudaStreamTailLaunch\nvoid f() {\n  cudaFuncGetName(0, 0, 0);\n}\n"
        self.port(text, status=1)
        self.assertEqual(self.findings("error"), [("no-equivalent", 1), ("no-equivalent", 3)])
        self.assertTrue(all(f["fix"] for f in self.found["findings"]))
        failure = hipcc("-fsyntax-only", "--cuda-host-only", self.out / "a.cu", status=1)
        self.assertIn("a.cu:4:3: error: cudaFuncGetName has no HIP equivalent", failure.stderr)

    def test_branches_that_amd_never_compiles_are_quiet(self):
        self.port(
            "#if CUDART_VERSION < 9000\nauto a = cudaFuncGetName;\n#endif\n"
            "#ifndef __HIP_PLATFORM_AMD__\nauto b = cudaFuncGetName;\n#endif\n"
            "#if 0\nit's cudaFuncGetName\n#endif\n"
        )
        self.assertEqual(self.found["findings"], [])

    def test_a_kernel_that_would_be_empty_traps(self):
        self.port(
            "__global__ void k(int *p) {\n#if __CUDA_ARCH__ >= 900\n  *p = 1;\n#endif\n}\n"
            "__global__ void j(int *p) {\n  *p = 0;\n"
            "#if __CUDA_ARCH__ >= 900\n  ++*p;\n#endif\n}\n",
            status=1,
        )
        self.assertEqual(self.findings("error"), [("arch-guard", 2)])
        self.assertEqual(self.findings("warning"), [("arch-guard", 8)])
        self.assertEqual((self.out / "a.cu").read_text().count("__builtin_trap"), 1)

    def test_what_clang_reads_differently(self):
        ported = self.port(
            "__device__ void f(half2 *p) { half2 sum; int n; sum = {}; n = {}; *p = sum; }\n"
            "float2 a = make_float2(rand() % 3, (float)rand());\n"
            "float2 b = {rand(), rand()}, c = make_float2(rand() + 1, 0);\n"
            "#define larger(a, b) ((a) > (b) ? (a) : (b))\nint d = larger(rand(), rand());\n"
        )
        self.assertIn("sum = half2{}; n = {};", ported)
        self.assertEqual(ported.count("WAVEPORT_LAST_FIRST"), 1)
        self.assertEqual(self.findings("warning"), [("argument-order", 5)])

    def test_code_with_defined_results_gets_no_mark(self):
        text = """__device__ int sign(int x) { if (x < 0) return -1; else return x > 0; }
__device__ int pick(int x) { switch (x) { case 0: return 1; default: return 2; } }
__device__ int search(int *p) { for (;;) if (*p++) return 1; }
int traced(int x) { TRACE(x) return x; }
__global__ void k(float *f, unsigned seed, long wide, int n) {
  float far = 1e10, *same = (float *)f;
  long fits = 1e10;
  { int seed = 0; n += seed; }
  ((char *)f)[0] = seed * 1103515245 + n * 1024 + (wide >> 32) + __float_as_int(far);
}
"""
        self.assertEqual(self.port(text), PORTABLE + text)

    def test_products_of_generators_and_hashes_wrap(self):
        self.port("""#define MULTIPLIER 1103515245
__global__ void k(int count) {
  int seed = threadIdx.x + 1, hash = 17, sum = 0, negative = 0;
  for (int i = 0; i < count; i++) {
    seed = (MULTIPLIER * seed + 12345) & 0x7fffffff;
    hash = hash * 31 + i;
    sum += seed % 100, negative += hash < 0;
  }
  printf("%d %d\\n", sum, negative);
}
int main() { k<<<1, 1>>>(40); return cudaDeviceSynchronize(); }
""")
        seed, hashed, total, negative = 1, 17, 0, 0
        for i in range(40):
            seed, hashed = (1103515245 * seed + 12345) % 2**31, (hashed * 31 + i) % 2**32
            total, negative = total + seed % 100, negative + (hashed >> 31)
        self.assertEqual(self.output(), f"{total} {negative}\n")

    def test_overflow_is_followed_through_typedefs_and_members(self):
        self.write("in/types.h", "typedef int cost;\nusing distance = cost;\nusing real = float;\n")
        ported = self.port("""#include "types.h"
struct Best { distance value; __device__ Best() : value(INFINITY) {} };
struct Generator { int state; };
__global__ void k(int count) {
  distance least = 1e30;
  real far = INFINITY;
  Generator g{int(threadIdx.x) + 1};
  int sum = 0;
  for (int i = 0; i < count; i++) {
    g.state = (g.state * 1103515245 + 12345) & 0x7fffffff;
    sum += g.state % 100;
  }
  printf("%d %d %g %d\\n", Best().value, least, far, sum);
}
int main() { k<<<1, 1>>>(40); return cudaDeviceSynchronize(); }
""")
        self.assertIn("real far = INFINITY;", ported)
        state, total = 1, 0
        for _ in range(40):
            state = (state * 1103515245 + 12345) % 2**31
            total += state % 100
        self.assertEqual(self.output(), f"2147483647 2147483647 inf {total}\n")

    def test_counts_that_visibly_pass_the_width_shift_out(self):
        self.port("""#pragma clang diagnostic ignored "-Wshift-count-overflow"
#define ALL_LANES ((1u << 32) - 1)
constexpr int LANES = 32;
__global__ void k(unsigned word, int place) {
  int ones = 0;
#pragma unroll 1
  for (int bit = 0; bit < 64; bit++) ones += word >> bit & 1;
  printf("%x %x %d ", ALL_LANES, (1u << LANES) - 1, ones);
  printf("%x %x\\n", 1u << (place & 63), word >> place % 48);
}
int main() { k<<<1, 1>>>(0xf0f0f0f0, 40); return cudaDeviceSynchronize(); }
""")
        self.assertEqual(self.output(), "ffffffff ffffffff 16 0 0\n")

    def test_a_header_that_nvcc_never_reads_gets_no_mark(self):
        header = "inline int f() { g(rand(), rand()); }\n"
        self.write("in/a.cpp", '#include "a.h"\n')
        self.assertEqual(self.port(header, name="a.h"), header)

    def test_a_mark_stays_apart_from_the_name_before_it(self):
        ported = self.port("__device__ int f() { return-INFINITY; }\n")
        self.assertIn("return WAVEPORT_CLAMPED(-INFINITY);", ported)

    def test_rules_that_nvcc_relaxes_in_device_code(self):
        self.port("""#include <array>
template <class T> struct Scale { template <int N> __device__ static T by(T x) { return N * x; } };
template <class T, int N> __device__ T scaled(T x) { return Scale<T>::by<N>(x); }
__global__ void k(int n, int *p) {
  switch (n) {
  case 0: int a = n + 5; printf("%d\\n", a); break;
  case 1: const int b = scaled<int, 7>(n); printf("%d\\n", b);
  default: printf("%d %d\\n", p > 0, std::array<int, 2>{3, 4}.at(n));
  }
}
int main() { k<<<1, 1>>>(1, nullptr); return cudaDeviceSynchronize(); }
""")
        self.assertEqual(self.output(), "7\n0 4\n")

    def test_a_copy_of_cub_in_the_project_is_for_nvidia_only(self):
        self.write("in/cub/util_ptx.cuh", "auto f = cudaFree;\n")
        self.write("in/cub/cub.cuh", "")
        self.assertEqual(
            self.port('#include "cub/cub.cuh"\n'),
            PORTABLE + '#if WAVEPORT_HIP\n#include "waveport/cub/cub.cuh"\n'
            '#else\n#include "cub/cub.cuh"\n#endif\n',
        )
        self.assertEqual((self.out / "cub/util_ptx.cuh").read_text(), "auto f = cudaFree;\n")

    def test_a_projects_own_mapping_to_hip_does_not_hide_the_api(self):
        mapping = "#ifdef ON_AMD\n#define cudaFree hipFree\n#endif\n"
        self.assertIn(mapping + "auto f = hipFree;", self.port(mapping + "auto f = cudaFree;"))

    def test_what_is_loaded_at_run_time(self):
        text = 'void f() { dlopen("libcuda.so.1", 0);\ncuModuleLoad(0, "k.ptx"); }\n'
        self.port(text, status=1)
        self.assertEqual(self.findings("error", "warning"), [("loads-cuda", 1), ("differs", 2)])
        self.write("in/Makefile", "k.ptx: k.cu\n\tnvcc -ptx $<\n")
        self.port(text, status=1)
        self.assertEqual(self.findings("error", "warning"), [("loads-cuda", 1)])

    def test_rules_in_an_included_file_with_no_extension(self):
        self.write("in/make_rules", "%.o: %.cpp\n\t$(CXX) -c $<\n")
        self.assertIn("hip.mk", self.port("CXX = nvcc\ninclude make_rules\n", name="Makefile"))
        self.assertIn("$(HIP_LAUNCHER) $(CXX)", (self.out / "make_rules").read_text())

    def test_a_sum_that_every_lane_stores_is_an_error(self):
        kernel = (
            "__global__ void k{0}(float *y, float v) {{ int m = blockIdx.x + threadIdx.{0};\n"
            "  for (int i = 16; i; i /= 2) {{ v += __shfl_down_sync(~0u, v, i); }}\n"
            "  y[m] = v; }}\n"
        )
        self.port(kernel.format("x") + kernel.format("y"), status=1)
        self.assertEqual(self.findings("error"), [("lane-race", 6)])

    def test_the_hpc_compilers_are_reported(self):
        self.port("CC = nvc++\na.o: a.cu\n\t$(CC) -c $<\n", status=1, name="Makefile")
        self.assertEqual([rule for rule, _ in self.findings("error")], ["build-compiler"])

    def test_cubs_warp_names_are_qualified_where_all_of_it_is_in_scope(self):
        self.write("in/all.h", "using namespace cub;\n")
        code = (
            "typedef {0}WarpScan<int> WarpScan; int a = WarpScan(t).f({0}LaneId()), b = s.WarpId();"
        )
        ported = self.port('#include "all.h"\n' + code.format(""))
        self.assertIn(code.format("cub::"), ported)

    def test_what_only_nvcc_accepts_is_made_to_compile(self):
        self.write(
            "in/box.h",
            "template <class T> struct Box {\n  __host__ __device__ T get(int, T fill = 0) const;\n"
            "  T get(int index, T fill);\n  __device__ Box();\n};\nint twice(int);\n",
        )
        ported = self.port(
            "#define T float\n#define N 4\n#define Real double\n"
            "#include <cuda_fp16.h>\nT values[N];\n"
            '#undef T\n#include "box.h"\n'
            "template <class T> T Box<T>::get(int index, T fill) const { return index + fill; }\n"
            "template <class T> T Box<T>::get(int index, T fill) { return rand(); }\n"
            "template <class T> Box<T>::Box() {}\n"
            "__device__ int twice(int n) { return 2 * n; }\n"
            "__global__ void k(half2 *out, half h) {\n#pragma unroll\n  out[0] = {h, h};\n"
            "  const Box<int> box;\n#pragma unroll\n  while (twice(box.get(1))) {}\n}\n"
            "void f() { k<<<{1, 2}, 3>>>(nullptr, half()); }\n"
        )
        self.assertEqual(
            (ported.count("WAVEPORT_ON_AMD"), ported.count("#if !WAVEPORT_HIP")), (2, 1)
        )
        hipcc("-fsyntax-only", "--cuda-device-only", self.out / "a.cu")

    def test_device_side_launches_are_refused(self):
        self.port("__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }\n", status=1)
        self.assertEqual(self.findings("error"), [("dynamic-parallelism", 2)])

    PROGRAM = """#include <cstdio>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
template <class T> struct Box { static constexpr int one = 1; };
template <int N> __global__ void __launch_bounds__(64, 2) k(int *p) {
#if defined(CUDART_VERSION) && CUDART_VERSION >= 9000 && __CUDA_ARCH__ >= 700
  *p += N;
#else
  *p = -1;
#endif
}
int main() {
  int *p, lanes;
  static_assert(sizeof(abs(1.5f)) == 4 && sizeof(sqrt(2.f)) == 4 && sizeof(isfinite(1.f)), "");
  nvtxRangePushA("all");
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 0);
  cudaMallocManaged(&p, 4);
  *p = 0;
  k<1> < < <1, Box<Box<int>>::one> > >(p);
  k<2><<<1,
         1>>>(p);
  void *arguments[] = {&p};
  cudaLaunchKernel(k<4>, 1, 1, arguments);
  cudaDeviceSynchronize();
  nvtxRangePop();
  printf("%d %d %d %d\\n", *p, lanes, properties.warpSize, properties.major);
}
"""

    def test_launches_guards_and_queries_run(self):
        self.port(self.PROGRAM)
        self.assertEqual(self.output(), "7 32 32 8\n")

    @needs_nvcc
    def test_the_port_still_builds_with_nvcc(self):
        self.port(self.PROGRAM)
        run("nvcc", "-arch=sm_80", "-c", self.out / "a.cu", "-o", self.folder / "a.o")

    def test_host_files_build_with_a_c_compiler(self):
        self.port(
            "#include <cuda_runtime.h>\nint lanes(void) {\n  struct cudaDeviceProp p;\n"
            "  cudaProfilerStart();\n  cudaGetDeviceProperties(&p, 0);\n  return p.warpSize;\n}\n",
            name="a.c",
        )
        run("cc", "-fsyntax-only", "-Werror", "-D__HIP_PLATFORM_AMD__", "-isystem",
            rocm_path() / "include", self.out / "a.c")  # fmt: skip

    def test_audit_orders_constructs_and_judges_kernels(self):
        self.write("in/deep.cuh", "__device__ void deep() { cudaGetCurrentGraphExec(); }\n")
        self.write(
            "in/a.cu",
            '#include "deep.cuh"\n#include <cublas_v2.h>\n__device__ void mid() { deep(); }\n'
            "__global__ void hard() { mid(); }\n"
            "__global__ void easy(int *p) { *p = __ballot_sync(~0u, warpSize); }\n"
            "__global__ void odd(int *p) { *p = 0;\n#if __CUDA_ARCH__ > 800\n++*p;\n#endif\n}\n"
            "int main() { easy<<<1, 1>>>(0); cudaFree(0); }\n",
        )
        found = report("audit", self.folder / "in", status=1)
        verdicts = {k["kernel"]: k["verdict"] for k in found["kernels"]}
        self.assertEqual(verdicts, {"hard": "rewrite", "odd": "needs review", "easy": "mechanical"})
        steps = [c["step"] for c in found["constructs"]]
        self.assertEqual((steps, found["constructs"][-1]["name"]), (sorted(steps), "cublas_v2.h"))
        self.assertIn(("changes-meaning", 5), [(f["rule"], f["line"]) for f in found["findings"]])

    def test_audit_fits_one_screen(self):
        kernel = "__global__ void k{0}() {{ k0<<<1, 1>>>(); cudaFree(0); __syncwarp(); }}\n"
        self.write("in/a.cu", "#include <cufft.h>\n" + "".join(map(kernel.format, range(200))))
        self.assertLessEqual(
            len(waveport("audit", self.folder / "in", status=1).stdout.splitlines()), 24
        )

    def test_files_for_nvrtc_are_left_alone(self):
        kernel = "__global__ void k(int *p) {\n  *p = __ballot_sync(~0u, 1);\n}\n"
        self.write("in/main.cpp", 'void f() { nvrtcCreateProgram(0, read("a.cuh"), 0, 0, 0, 0); }')
        self.assertEqual(self.port(kernel, status=1, name="a.cuh"), kernel)
        self.assertEqual(self.findings("error"), [("run-time-source", 2)])
