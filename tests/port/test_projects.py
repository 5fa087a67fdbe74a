"""What real projects do across files, and with the parts of CUDA that ROCm lacks."""

from support import ROOT, FolderTest, report, run, waveport
from support.rocm import run_on_vgpu

LAUNCHER = ROOT / "data/build/hip-launcher"

RELAY = """__global__ void relay(volatile int *flag) {
  if (threadIdx.x == 0) { while (*flag == 0) {} flag[1] = 7; }
  if (threadIdx.x == 32) *flag = 1;
}
"""


class Projects(FolderTest):
    def port(self, files, status=0):
        for name, text in files.items():
            self.write(f"in/{name}", text)
        self.out = self.folder / "out"
        found = report("port", self.folder / "in", "-o", self.out, status=status)["findings"]
        self.assertEqual(report("port", self.out, "--diff", status=status)["diff"], "")
        return [(f["rule"], f["line"]) for f in found if f["severity"] != "note"]

    def compile(self, *words):
        return run("bash", LAUNCHER, *words, cwd=self.out)

    def output(self, *words):
        self.compile("nvcc", *words, "-o", "program")
        return run_on_vgpu(self.out / "program", cwd=self.out).stdout

    def test_warps_that_wait_for_each_other_can_be_launched_from_another_file(self):
        main = """#include <cstdio>
__global__ void relay(volatile int *flag);
int main() {
  int *flag;
  cudaMallocManaged(&flag, 8);
  *flag = 0;
  relay<<<1, 64>>>(flag);
  cudaDeviceSynchronize();
  printf("%d", flag[1]);
}
"""
        self.assertEqual(self.port({"relay.cu": RELAY, "main.cu": main}), [])
        self.assertEqual(self.output("main.cu", "relay.cu"), "7")
        self.assertEqual(self.port({"other/relay.cu": RELAY}, status=1), [("warp-per-wave", 1)] * 2)

    def test_a_volatile_pointer_that_is_handed_on_is_not_polled(self):
        text = """__device__ bool next(volatile int *done, int &left) {
  for (int i = 0; i < 2; i++) done[i] += 1;
  return --left;
}
__global__ void work(volatile int *done, int left) {
  while (true) if (!next(done, left)) break;
}
"""
        self.assertEqual(self.port({"a.cu": text}), [])

    def test_macros_that_follow_the_capability(self):
        header = "#define HOPPER 900\n#if __CUDA_ARCH__ >= HOPPER\n#define HAS_CLUSTERS\n#endif\n"
        text = """#include "arch.h"
__device__ void either() {
#ifdef HAS_CLUSTERS
  asm("barrier.cluster.arrive;");
#else
  __syncthreads();
#endif
}
__global__ void only_new(int *out) {
#ifdef HAS_CLUSTERS
  *out = 1;
#endif
}
"""
        self.assertEqual(
            self.port({"arch.h": header, "a.cu": text}, status=1), [("arch-guard", 10)]
        )

    def test_the_first_launch_calls_and_nvml_from_a_host_file(self):
        main = """#ifdef OTHER_VENDOR
#include "other.h"
#endif
#include "/opt/cuda-12/include/cuda.h"
#include <cstdio>
#include <cuda_fp8.h>
#include <nvml.h>
struct cublasContext;
typedef struct cublasContext *cublasHandle_t;
int main() {
  CUmodule module;
  CUfunction function;
  CUdeviceptr memory;
  cuInit(0);
  cuModuleLoad(&module, "fill.ptx");
  cuModuleGetFunction(&function, module, "fill");
  cuMemAlloc(&memory, 24);
  cuParamSetv(function, 0, &memory, 8), cuParamSeti(function, 8, 40), cuParamSetSize(function, 12);
  cuFuncSetBlockShape(function, 3, 1, 1);
  cuLaunchGrid(function, 2, 1);
  int last;
  cuMemcpyDtoH(&last, memory + 20, 4);
  nvmlDevice_t device;
  nvmlMemory_t sizes;
  unsigned count, watts;
  nvmlInit(), nvmlDeviceGetCount(&count), nvmlDeviceGetHandleByIndex(1, &device);
  nvmlDeviceGetMemoryInfo(device, &sizes);
  printf("%d %u %d %s, %x", last, count, sizes.free > 0,
         nvmlErrorString(nvmlDeviceGetPowerUsage(device, &watts)), __nv_fp8_e4m3(1.5f).__x);
}
"""
        fill = 'extern "C" __global__ void fill(int *p, int x) { int i = blockIdx.x * 3 + threadIdx.x; p[i] = x + i; }\n'  # noqa: E501
        files = {"main.cpp": main, "fill.cu": fill, "other.h": "#define cuInit muInit\n"}
        self.assertEqual(self.port(files), [("differs", 15), ("differs", 29)])
        self.compile("nvcc", "-ptx", "fill.cu")
        self.assertEqual(self.output("main.cpp"), "45 2 1 Not Supported, 3c")

    def test_thrust_in_a_host_file(self):
        text = """#include <thrust/host_vector.h>
#ifdef __CUDACC__
#error This is no CUDA file.
#endif
int size() { return thrust::host_vector<int>(3).size(); }
"""
        self.port({"a.cpp": text})
        self.compile("g++", "-c", "a.cpp")
        self.assertTrue((self.out / "a.o").exists())

    def test_what_compiles_only_at_a_second_attempt(self):
        old = "#include <vector>\nusing namespace std;\nint size;\nint get() { return size; }\n"
        unused = "template <class T> __device__ int never() { return no_such_name; }\n"
        self.port({"old.cu": old, "unused.cu": unused})
        flags = ["nvcc", "-c", "--cuda-host-only", "-fsyntax-only"]
        self.assertIn("as C++14", self.compile(*flags, "-std=c++11", "old.cu").stderr)
        self.assertIn("only where they are used", self.compile(*flags, "unused.cu").stderr)

    def test_specifiers_that_only_the_device_pass_has(self):
        text = """#ifdef __CUDA_ARCH__
#define BOTH __host__ __device__
#else
#define BOTH
#endif
BOTH int half_of(int x) { return x / 2; }
__global__ void k(int x) { printf("%d", half_of(x)); }
int main() { k<<<1, 1>>>(half_of(12)); cudaDeviceSynchronize(); }
"""
        self.port({"a.cu": text})
        self.assertEqual(self.output("a.cu"), "3")

    def test_a_helper_with_no_port_stops_only_its_callers(self):
        text = """__device__ inline void meet() { asm volatile("barrier.cluster.arrive;"); }
__global__ void k() { if (CALLS) meet(); }
"""
        self.assertEqual(self.port({"a.cu": text}, status=1), [("unsupported-ptx", 1)])
        self.compile("nvcc", "-c", "-DCALLS=0", "a.cu")
        failed = report("check", self.out, "--", "-DCALLS=1", status=1)["findings"]
        self.assertEqual(
            [f["line"] for f in failed if "barrier.cluster" in f["message"]], [2], failed
        )

    def test_looking_back_at_other_blocks_in_a_loop_is_no_hazard(self):
        text = """__global__ void chain(volatile int *sums, int chunks) {
  for (int chunk = blockIdx.x; chunk < chunks; chunk += gridDim.x) {
    if (threadIdx.x == 255) sums[chunk] = 1;
    if (threadIdx.x >= 224) {
      const int earlier = max(chunk - 1 - int(threadIdx.x % 32), 0);
      while (sums[earlier] == 0) {}
    }
    __syncthreads();
  }
}
"""
        self.assertEqual(self.port({"a.cu": text}), [])

    def test_a_projects_own_branches_for_64_lanes(self):
        header = """#ifdef __HIP_PLATFORM_AMD__
#define __ballot_sync(mask, vote) __ballot(vote)
#endif
#if MY_ROCM_BUILD
#define WARP_SIZE 64
#else
#define WARP_SIZE 32
#endif
"""
        text = """#include "gpu.h"
#if defined(__HIPCC__)
#define ALL 0xffffffffffffffffull
#else
#define ALL 0xffffffffu
#endif
__global__ void k() {
  const bool all = __ballot_sync(ALL, threadIdx.x >= WARP_SIZE) == ALL;
  if (threadIdx.x % WARP_SIZE == 0) printf("%d", all);
}
int main() { k<<<1, 64>>>(); cudaDeviceSynchronize(); }
"""
        self.assertEqual(self.port({"gpu.h": header, "a.cu": text}), [])
        self.assertEqual(sorted(self.output("-DMY_ROCM_BUILD", "a.cu")), ["0", "1"])
        self.write("out/later.cuh", header)
        found = report("audit", self.out)["findings"]
        self.assertIn(("warning", 2), [(f["severity"], f["line"]) for f in found])

    def test_sources_that_the_build_writes(self):
        script = """print("#include <cuda_runtime.h>")
print("__global__ void k() { int x = __shfl_sync(~0u, threadIdx.x, 1);")
print('if (threadIdx.x == 63) printf("%d", x); }')
print("int main() { k<<<1, 64>>>(); WAIT(); }")
# warpSize
"""
        makefile = """program: write.py
\tpython3 $< > made.cu
\tnvcc -DWAIT=cudaDeviceSynchronize made.cu -o $@
"""
        found = self.port({"write.py": script, "Makefile": makefile})
        self.assertEqual(found, [("generated-source", 5)])
        run("make", "HIP=1", cwd=self.out)
        self.assertEqual(run_on_vgpu(self.out / "program").stdout, "33")

    def test_extensions_that_python_loads(self):
        text = """from torch.utils.cpp_extension import load, load_inline
weights = torch.load("w.pt")
ops = load(name="ops", sources=["ops.cu"])
more = load_inline(name="more", cuda_sources=TEXT)
"""
        self.assertEqual(self.port({"run.py": text}), [("build-unported", 4)])
        self.assertIn(
            text.replace("= load(", "= with_hip(load)("), (self.out / "run.py").read_text()
        )

    def test_a_build_script_runs_with_the_launchers_compilers(self):
        script = "nvcc -arch=sm_80 -c a.cu -o a.o\ng++ a.o -L$CUDA_HOME/lib64 -lcudart -o program\n"
        source = '#include <cstdio>\n__global__ void k() { printf("ran"); }\nint main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }\n'  # noqa: E501
        files = {"build.sh": script, "a.cu": source}
        self.assertEqual(self.port(files), [("build-unported", 1)])
        run("bash", "waveport/hip-launcher", "--with", "sh", "build.sh", cwd=self.out)
        self.assertEqual(waveport("run", "--", self.out / "program").stdout, "ran")

    def test_cmake_probes_find_their_stand_ins(self):
        lists = """cmake_minimum_required(VERSION 3.18)
project(probes LANGUAGES CXX CUDA)
include(FindCUDA/select_compute_arch)
cuda_detect_installed_gpus(found)
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                OUTPUT_VARIABLE asked OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(Thrust REQUIRED CONFIG)
thrust_create_target(Thrust)
try_compile(builds ${CMAKE_BINARY_DIR}/probe ${CMAKE_SOURCE_DIR}/probe.cu)
message(STATUS "${found} ${asked} ${CMAKE_CUDA_ARCHITECTURES} ${builds}")
"""
        self.port({"CMakeLists.txt": lists, "probe.cu": "int main() {}\n"})
        configured = run("cmake", "-S", self.out, "-B", self.folder / "build", "-DUSE_HIP=ON")
        self.assertIn("8.0 8.0 80 TRUE", configured.stdout)

    def test_a_makefile_finds_nvcc_and_a_capability(self):
        makefile = """NVCC = /no/such/nvcc
ifeq ($(wildcard $(NVCC)),)
$(error no nvcc)
endif
all:
\t@echo $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader)
"""
        self.assertEqual(self.port({"Makefile": makefile}), [])
        self.assertEqual(run("make", "-s", "HIP=1", cwd=self.out).stdout, "8.0\n")
        self.assertIn("no nvcc", run("make", cwd=self.out, status=2).stderr)

    def test_only_locals_that_are_updated_before_they_are_set_start_at_zero(self):
        text = """#include <cstdio>
struct Tally { int n = 5; __device__ void operator+=(int more) { n += more; } };
template <class T> __device__ T total(const int *values) {
  T sum;
  for (int i = 0; i < values[0]; i++) sum += values[i];
  return sum;
}
__global__ void count(int *values) {
  unsigned int first, bits[2], last = 1;
  if (threadIdx.x == 0) first = values[1];
  for (int i = 0; i < values[0]; i++) bits[i] |= values[i];
  values[2] = total<int>(values) + total<Tally>(values).n + bits[0] + bits[1] + first + last;
}
int main() {
  int *values;
  cudaMallocManaged(&values, 12);
  values[0] = 2, values[1] = 10;
  count<<<1, 1>>>(values);
  cudaDeviceSynchronize();
  printf("%d", values[2]);
}
"""
        self.assertEqual(self.port({"a.cu": text}), [("unset-local", 11)])
        self.assertNotIn("WAVEPORT_ZERO(first)", (self.out / "a.cu").read_text())
        self.assertEqual(self.output("a.cu"), "52")

    def test_a_build_can_ask_nvcc_for_the_host_compilers_version(self):
        self.port({"a.cu": "__global__ void nothing() {}\n"})
        asked = self.compile("nvcc", ".c", "-Xcompiler", "-dumpfullversion -dumpversion")
        self.assertEqual(asked.stdout, run("c++", "-dumpfullversion").stdout)

    def test_a_projects_own_hip_gives_way_if_it_pastes_names(self):
        text = """#ifdef __HIPCC__
#define GPU(call) hip##call
#else
#define GPU(call) cuda##call
#endif
__global__ void set(int *p) { *p = 4; }
int main() {
  int *host, *device;
  GPU(MallocHost(&host, 4));
  GPU(HostGetDevicePointer(&device, host, 0));
  set<<<1, 1>>>(device);
  GPU(DeviceSynchronize());
  printf("%d", *host);
}
"""
        self.assertEqual(self.port({"a.cu": "#include <cstdio>\n" + text}), [])
        self.assertEqual(self.output("a.cu"), "4")

    def test_a_module_that_is_cut_short_as_text_is_told_so(self):
        main = """#include <cuda.h>
#include <fstream>
#include <sstream>
int main() {
  std::stringstream file;
  file << std::ifstream("k.ptx").rdbuf();
  std::string text = file.str().c_str();
  text.resize(4096, 0);
  CUmodule module;
  return cuModuleLoadData(&module, text.c_str()) == CUDA_SUCCESS;
}
"""
        self.port({"main.cu": main, "k.cu": "__global__ void nothing() {}\n"})
        self.compile("nvcc", "-ptx", "k.cu")
        self.compile("nvcc", "main.cu", "-o", "program")
        self.assertIn("as a C string", run_on_vgpu(self.out / "program", cwd=self.out).stderr)

    def test_types_that_only_other_builds_declare_are_ported(self):
        text = """#include <cstdio>
#if defined(MY_ROCM)
typedef hipStream_t cudaStream_t;
#elif defined(NO_GPU)
using cudaStream_t = int;
#endif
int main() {
  cudaStream_t stream;
#ifdef __HIPCC__
  cudaEvent_t unused;
#endif
  printf("%d", cudaStreamCreate(&stream));
}
"""
        self.assertEqual(self.port({"a.cu": text}), [])
        self.assertEqual(self.output("a.cu"), "0")
        self.assertEqual(self.output("a.cu", "-DMY_ROCM"), "0")

    def test_a_pasted_name_with_no_equivalent_stops_only_its_own_file(self):
        start = '#include "call.h"\nint main() {\n'
        files = {
            "call.h": "#include <cuda_runtime.h>\n#define CALL(name) cuda##name\n",
            "good.cu": start + '#include "body.h"\n}\n',
            "body.h": "return CALL(DeviceSynchronize());\n",
            "bad.cu": start + "  return CALL(FuncGetName(0, 0));\n}\n",
        }
        self.assertEqual(self.port(files, status=1), [("no-equivalent", 3)])
        self.assertEqual(self.output("good.cu"), "")
        failure = run("bash", LAUNCHER, "nvcc", "-c", "bad.cu", cwd=self.out, status=1)
        self.assertIn("cudaFuncGetName", failure.stderr)

    def test_what_gcc_and_nvcc_let_pass(self):
        text = """#include <cstdio>
#include <vector>
struct Pool { void *base; int used; };
struct List {
  std::vector<int> items;
  __host__ __device__ List();
  __host__ __device__ int count() const;
};
__host__ __device__ List::List() : items(3) {}
__host__ __device__ int List::count() const { return items.size(); }
struct Scale { static const float half = 0.5f; };
__device__ float first(const float2 *pair) { return pair->x; }
__global__ void put(void *bytes, unsigned step) {
  *static_cast<int *>(bytes + 2 * step - step) = first(&make_float2(14, 0)) * Scale::half;
}
int main(int count, char **) {
  Pool pool{nullptr, 4};
  cudaMallocManaged(&pool.base, 16);
  put<<<1, 1>>>(pool.base + pool.used, 4);
  cudaDeviceSynchronize();
  const void *end = pool.base;
  end += pool.used + 4;
  int zeros[count + 1] = {0};
  printf("%d %d %d ", *(const int *)end, int(end - pool.base), ((int *)pool.base + 2)[0]);
  printf("%d %d %d", zeros[1], List().count(), 0 < count <= 0);
}
"""
        self.assertEqual(self.port({"a.cu": text}), [])
        self.assertEqual(self.output("a.cu"), "7 8 7 0 3 0")

    def test_a_guess_at_cubs_storage_gets_a_warning(self):
        text = """#include <cub/cub.cuh>
void guessed(void *storage, int *data) {
  size_t size = 256;
  cub::DeviceScan::ExclusiveSum(storage, size, data, data, 9);
}
void asked(void *storage, int *data) {
  size_t size = 1;
  cub::DeviceScan::ExclusiveSum(nullptr, size, data, data, 9);
  cub::DeviceScan::ExclusiveSum(storage, size, data, data, 9);
}
"""
        self.assertEqual(self.port({"a.cu": text}), [("differs", 4)])

    def test_a_projects_warning_flags_pass_over_the_support_headers(self):
        self.port({"a.cpp": "#include <cublas_v2.h>\n#include <cuda.h>\n"})
        flags = ["-Wall", "-Wextra", "-Wcast-qual", "-Wold-style-cast", "-Wconversion", "-Werror"]
        self.assertEqual(self.compile("c++", *flags, "-fsyntax-only", "a.cpp").stderr, "")
