// Times varied kernels beside the same algorithms in scalar C, and checks that they agree. For each
// it prints the name, the CPU seconds of both, and the kernel's wall seconds: the best of several
// runs. vgpu.py builds this with the host's vectorisers off, and reads the output.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <vector>

#define SCALAR static __attribute__((noinline))

constexpr int BLOCK = 256, TILE = 16, BINS = 256, SORT_RUN = 2 * BLOCK, MAX_ESCAPE = 256;
static int runs = 5;
static const char *only = "";

static void check(hipError_t error) {
  if (error == hipSuccess) return;
  fprintf(stderr, "%s\n", hipGetErrorString(error));
  exit(1);
}

// An array on the host, and its copy on the device.
template <class T> struct Array {
  std::vector<T> host;
  T *device = nullptr;

  // Random integers below `limit`, so that float sums are exact in any order.
  Array(size_t count, unsigned limit) : host(count) {
    static unsigned state = 1;
    for (T &value : host) value = T(((state = state * 1664525 + 1013904223) >> 8) % limit);
    check(hipMalloc(&device, count * sizeof(T)));
    check(hipMemcpy(device, host.data(), count * sizeof(T), hipMemcpyHostToDevice));
  }
  ~Array() { check(hipFree(device)); }

  bool agrees(double tolerance) const {
    std::vector<T> copy(host.size());
    check(hipMemcpy(copy.data(), device, host.size() * sizeof(T), hipMemcpyDeviceToHost));
    return std::equal(copy.begin(), copy.end(), host.begin(), [=](double a, double b) {
      return std::fabs(a - b) <= tolerance * (1 + std::fabs(b));
    });
  }
};

struct Times {
  double cpu = INFINITY, wall = INFINITY;
};

template <class Work> static Times best_times(Work work) {
  Times best;
  for (int run = 0; run < runs; run++) {
    auto start = std::chrono::steady_clock::now();
    std::clock_t cpu_start = std::clock();
    work();
    std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    best = {std::min(best.cpu, double(std::clock() - cpu_start) / CLOCKS_PER_SEC),
            std::min(best.wall, wall.count())};
  }
  return best;
}

template <class T, class Scalar, class Launch>
static void compare(const char *name, Array<T> &result, Scalar scalar, Launch launch,
                    double tolerance = 0) {
  if (!strstr(name, only)) return;
  Times on_host = best_times(scalar);
  Times on_device = best_times([&] {
    launch();
    check(hipDeviceSynchronize());
  });
  if (!result.agrees(tolerance)) {
    fprintf(stderr, "%s: the device and the host disagree\n", name);
    exit(1);
  }
  printf("%s %.6f %.6f %.6f\n", name, on_host.cpu, on_device.cpu, on_device.wall);
}

__device__ static int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void triad(float *a, const float *b, const float *c, float scale, int n) {
  int i = thread_index();
  if (i < n) a[i] = b[i] + scale * c[i];
}

SCALAR void triad_scalar(float *a, const float *b, const float *c, float scale, int n) {
  for (int i = 0; i < n; i++) a[i] = b[i] + scale * c[i];
}

static void time_streaming() {
  constexpr int n = 1 << 24;
  Array<float> a(n, 1), b(n, 100), c(n, 100);
  compare(
      "streaming", a, [&] { triad_scalar(a.host.data(), b.host.data(), c.host.data(), 3, n); },
      [&] { triad<<<n / BLOCK, BLOCK>>>(a.device, b.device, c.device, 3, n); });
}

__host__ __device__ static float smooth(const float *in, int i, int n) {
  return 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__global__ void stencil(float *out, const float *in, int n) {
  int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[y * n + x] = smooth(in, y * n + x, n);
}

SCALAR void stencil_scalar(float *out, const float *in, int n) {
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) out[y * n + x] = smooth(in, y * n + x, n);
}

static void time_stencil() {
  constexpr int n = 4096;
  Array<float> out(n * n, 1), in(n * n, 100);
  compare(
      "stencil", out, [&] { stencil_scalar(out.host.data(), in.host.data(), n); },
      [&] { stencil<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(out.device, in.device, n); });
}

__global__ void gemm(float *c, const float *a, const float *b, int n) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = thread_index();
  float sum = 0;
  for (int first = 0; first < n; first += TILE) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

template <class T> SCALAR void gemm_scalar(float *c, const T *a, const T *b, int n) {
  memset(c, 0, sizeof *c * n * n);
  for (int top = 0; top < n; top += TILE)
    for (int left = 0; left < n; left += TILE)
      for (int first = 0; first < n; first += TILE)
        for (int row = top; row < top + TILE; row++)
          for (int column = left; column < left + TILE; column++) {
            float sum = c[row * n + column];
            for (int k = first; k < first + TILE; k++) sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
          }
}

static void time_gemm() {
  constexpr int n = 512;
  Array<float> c(n * n, 1), a(n * n, 8), b(n * n, 8);
  compare(
      "tiled-gemm", c, [&] { gemm_scalar(c.host.data(), a.host.data(), b.host.data(), n); },
      [&] {
        gemm<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(c.device, a.device, b.device, n);
      });
}

__device__ static float wave_sum(float value) {
  for (int offset = warpSize / 2; offset; offset /= 2) value += __shfl_down(value, offset);
  return value;
}

// A workgroup sums each row.
__global__ void row_sums(float *sums, const float *in, int width) {
  __shared__ float partial[BLOCK / 64];
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += BLOCK) sum += in[blockIdx.x * width + i];
  sum = wave_sum(sum);
  if (threadIdx.x % 64 == 0) partial[threadIdx.x / 64] = sum;
  __syncthreads();
  if (threadIdx.x >= 64) return;
  sum = wave_sum(threadIdx.x < BLOCK / 64 ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

SCALAR void row_sums_scalar(float *sums, const float *in, int rows, int width) {
  for (int row = 0; row < rows; row++) {
    float sum = 0;
    for (int i = 0; i < width; i++) sum += in[row * width + i];
    sums[row] = sum;
  }
}

static void time_reduction() {
  constexpr int rows = 1 << 14, width = 1024;
  Array<float> sums(rows, 1), in(rows * width, 100);
  compare(
      "shuffle-reduction", sums,
      [&] { row_sums_scalar(sums.host.data(), in.host.data(), rows, width); },
      [&] { row_sums<<<rows, BLOCK>>>(sums.device, in.device, width); });
}

__global__ void histogram(unsigned *bins, const unsigned char *in, int n) {
  __shared__ unsigned local[BINS];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * BLOCK) atomicAdd(&local[in[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

SCALAR void histogram_scalar(unsigned *bins, const unsigned char *in, int n) {
  for (int i = 0; i < n; i++) bins[in[i]]++;
}

static void time_histogram() {
  constexpr int n = 1 << 24;
  Array<unsigned> bins(BINS, 1);
  Array<unsigned char> in(n, BINS);
  compare(
      "histogram", bins, [&] { histogram_scalar(bins.host.data(), in.host.data(), n); },
      [&] { histogram<<<512, BINS>>>(bins.device, in.device, n); });
}

// Comparator `i` of a stage of the bitonic network.
__host__ __device__ static void compare_and_swap(unsigned *keys, int i, int size, int stride) {
  int first = 2 * i - (i & (stride - 1));
  unsigned a = keys[first], b = keys[first + stride], low = a < b ? a : b, high = a < b ? b : a;
  bool ascending = (first & size) == 0;
  keys[first] = ascending ? low : high;
  keys[first + stride] = ascending ? high : low;
}

__global__ void sort_runs(unsigned *out, const unsigned *in) {
  __shared__ unsigned keys[SORT_RUN];
  for (int i = threadIdx.x; i < SORT_RUN; i += BLOCK) keys[i] = in[blockIdx.x * SORT_RUN + i];
  for (int size = 2; size <= SORT_RUN; size *= 2)
    for (int stride = size / 2; stride; stride /= 2) {
      __syncthreads();
      compare_and_swap(keys, threadIdx.x, size, stride);
    }
  __syncthreads();
  for (int i = threadIdx.x; i < SORT_RUN; i += BLOCK) out[blockIdx.x * SORT_RUN + i] = keys[i];
}

SCALAR void sort_runs_scalar(unsigned *out, const unsigned *in, int n) {
  memcpy(out, in, n * sizeof *in);
  for (unsigned *keys = out; keys < out + n; keys += SORT_RUN)
    for (int size = 2; size <= SORT_RUN; size *= 2)
      for (int stride = size / 2; stride; stride /= 2)
        for (int i = 0; i < SORT_RUN / 2; i++) compare_and_swap(keys, i, size, stride);
}

static void time_sort() {
  constexpr int n = 1 << 20;
  Array<unsigned> out(n, 1), in(n, 1 << 24);
  compare(
      "bitonic-sort", out, [&] { sort_runs_scalar(out.host.data(), in.host.data(), n); },
      [&] { sort_runs<<<n / SORT_RUN, BLOCK>>>(out.device, in.device); });
}

// A body is four floats: its position and its mass.
__host__ __device__ static void attract(float *force, const float *bodies, int i, int n) {
  float sum[3] = {0, 0, 0};
  for (int j = 0; j < n; j++) {
    float dx = bodies[4 * j] - bodies[4 * i], dy = bodies[4 * j + 1] - bodies[4 * i + 1];
    float dz = bodies[4 * j + 2] - bodies[4 * i + 2];
    float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1);
    float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
    sum[0] += dx * pull;
    sum[1] += dy * pull;
    sum[2] += dz * pull;
  }
  for (int axis = 0; axis < 3; axis++) force[3 * i + axis] = sum[axis];
}

__global__ void nbody(float *force, const float *bodies, int n) {
  attract(force, bodies, thread_index(), n);
}

SCALAR void nbody_scalar(float *force, const float *bodies, int n) {
  for (int i = 0; i < n; i++) attract(force, bodies, i, n);
}

static void time_nbody() {
  constexpr int n = 4096;
  Array<float> force(3 * n, 1), bodies(4 * n, 100);
  compare(
      "n-body", force, [&] { nbody_scalar(force.host.data(), bodies.host.data(), n); },
      [&] { nbody<<<n / BLOCK, BLOCK>>>(force.device, bodies.device, n); }, 1e-3);
}

__host__ __device__ static int escape_time(int i, int n) {
#pragma clang fp contract(off)
  int row = i / n, column = i % n;
  float step = 3 / float(n), real = float(column) * step - 2, imaginary = float(row) * step - 1.5f;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < MAX_ESCAPE && x * x + y * y < 4; steps++) {
    float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return steps;
}

__global__ void mandelbrot(int *steps, int n) {
  steps[thread_index()] = escape_time(thread_index(), n);
}

SCALAR void mandelbrot_scalar(int *steps, int n) {
  for (int i = 0; i < n * n; i++) steps[i] = escape_time(i, n);
}

static void time_divergence() {
  constexpr int n = 1024;
  Array<int> steps(n * n, 1);
  compare(
      "divergent-loops", steps, [&] { mandelbrot_scalar(steps.host.data(), n); },
      [&] { mandelbrot<<<n * n / BLOCK, BLOCK>>>(steps.device, n); });
}

// Each row of the sparse matrix has `width` entries.
__host__ __device__ static double row_product(const double *values, const int *columns,
                                              const double *x, int row, int width) {
  double sum = 0;
  for (int i = row * width; i < (row + 1) * width; i++) sum += values[i] * x[columns[i]];
  return sum;
}

__global__ void spmv(double *y, const double *values, const int *columns, const double *x,
                     int width) {
  y[thread_index()] = row_product(values, columns, x, thread_index(), width);
}

SCALAR void spmv_scalar(double *y, const double *values, const int *columns, const double *x,
                        int rows, int width) {
  for (int row = 0; row < rows; row++) y[row] = row_product(values, columns, x, row, width);
}

static void time_gathers() {
  constexpr int rows = 1 << 18, width = 24;
  Array<double> y(rows, 1), values(rows * width, 100), x(rows, 100);
  Array<int> columns(rows * width, rows);
  compare(
      "sparse-f64", y,
      [&] {
        spmv_scalar(y.host.data(), values.host.data(), columns.host.data(), x.host.data(), rows,
                    width);
      },
      [&] {
        spmv<<<rows / BLOCK, BLOCK>>>(y.device, values.device, columns.device, x.device, width);
      });
}

// A wave makes a 32 x 32 tile of C = A B, from A by rows and B by columns.
__global__ void mfma_gemm(float *c, const _Float16 *a, const _Float16 *b_columns, int n) {
  using Halves = _Float16 __attribute__((ext_vector_type(4)));
  using Floats = float __attribute__((ext_vector_type(16)));
  int top = blockIdx.y * 32, left = blockIdx.x * 32, column = threadIdx.x % 32,
      half = threadIdx.x / 32;
  Floats sum = 0;
  for (int k = 4 * half; k < n; k += 8)
    sum = __builtin_amdgcn_mfma_f32_32x32x8f16(*(const Halves *)&a[(top + column) * n + k],
                                               *(const Halves *)&b_columns[(left + column) * n + k],
                                               sum, 0, 0, 0);
  for (int i = 0; i < 16; i++) c[(top + i / 4 * 8 + 4 * half + i % 4) * n + left + column] = sum[i];
}

static void time_mfma() {
  constexpr int n = 512;
  Array<float> c(n * n, 1);
  Array<_Float16> a(n * n, 8), b_columns(n * n, 8);
  std::vector<float> wide_a(a.host.begin(), a.host.end()), wide_b(n * n);
  for (int i = 0; i < n * n; i++) wide_b[i] = b_columns.host[i % n * n + i / n];
  compare(
      "mfma-512", c, [&] { gemm_scalar(c.host.data(), wide_a.data(), wide_b.data(), n); },
      [&] { mfma_gemm<<<dim3(n / 32, n / 32), 64>>>(c.device, a.device, b_columns.device, n); });
}

__global__ void nothing() {}

// The arguments are the number of runs, and part of the names of the kernels to time. With 0 runs,
// the program only starts the device.
int main(int argc, char **argv) {
  if (argc > 1) runs = int(strtol(argv[1], nullptr, 10));
  if (argc > 2) only = argv[2];
  if (runs == 0) {
    nothing<<<1, 1>>>();
    check(hipDeviceSynchronize());
    return 0;
  }
  for (auto time : {time_streaming, time_stencil, time_gemm, time_reduction, time_histogram,
                    time_sort, time_nbody, time_divergence, time_gathers, time_mfma})
    time();
}
