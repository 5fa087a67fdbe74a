// Warp reductions and a scan on 32 lanes, each written once and run on three sets of shuffles: the
// port's, HIP's masked ones, and HIP's unmasked ones. shuffles.py counts their instructions.
#include "amd/warp.h"

#include <cstdio>
#include <vector>

namespace {

constexpr int threads = 64, lanes = 32;

struct Ported {
  static __device__ int across(int v, int n) { return wp_shfl_xor_sync(~0U, v, n); }
  static __device__ int down(int v, int n) { return wp_shfl_down_sync(~0U, v, n); }
  static __device__ int up(int v, int n) { return wp_shfl_up_sync(~0U, v, n); }
};

struct Masked {
  static __device__ int across(int v, int n) { return __shfl_xor_sync(~0ULL, v, n, lanes); }
  static __device__ int down(int v, int n) { return __shfl_down_sync(~0ULL, v, n, lanes); }
  static __device__ int up(int v, int n) { return __shfl_up_sync(~0ULL, v, n, lanes); }
};

struct Unmasked {
  static __device__ int across(int v, int n) { return __shfl_xor(v, n, lanes); }
  static __device__ int down(int v, int n) { return __shfl_down(v, n, lanes); }
  static __device__ int up(int v, int n) { return __shfl_up(v, n, lanes); }
};

// The load and the store that the other kernels share.
__global__ void frame(int *data) { data[threadIdx.x] += 1; }

template <class Shuffles> __global__ void butterfly_sum(int *data) {
  int v = data[threadIdx.x];
  for (int n = lanes / 2; n > 0; n /= 2) v += Shuffles::across(v, n);
  data[threadIdx.x] = v + 1;
}

template <class Shuffles> __global__ void downward_sum(int *data) {
  int v = data[threadIdx.x];
  for (int n = lanes / 2; n > 0; n /= 2) v += Shuffles::down(v, n);
  data[threadIdx.x] = v + 1;
}

template <class Shuffles> __global__ void scan(int *data) {
  int v = data[threadIdx.x];
  for (int n = 1; n < lanes; n *= 2) {
    const int earlier = Shuffles::up(v, n);
    if (static_cast<int>(threadIdx.x % lanes) >= n) v += earlier;
  }
  data[threadIdx.x] = v + 1;
}

// Returns what one wave of `kernel` leaves, or nothing if it could not run.
std::vector<int> run(void (*kernel)(int *)) {
  std::vector<int> values(threads);
  for (int i = 0; i < threads; i++) values[i] = i * i;
  int *data = nullptr;
  const size_t bytes = threads * sizeof(int);
  if (hipMalloc(&data, bytes) != hipSuccess) return {};
  bool ran = hipMemcpy(data, values.data(), bytes, hipMemcpyHostToDevice) == hipSuccess;
  kernel<<<1, threads>>>(data);
  ran = ran && hipMemcpy(values.data(), data, bytes, hipMemcpyDeviceToHost) == hipSuccess;
  return hipFree(data) == hipSuccess && ran ? values : std::vector<int>{};
}

bool agree(void (*ported)(int *), void (*masked)(int *), void (*unmasked)(int *)) {
  const std::vector<int> result = run(ported);
  return !result.empty() && result == run(masked) && result == run(unmasked);
}

} // namespace

int main() {
  run(frame);
  if (agree(butterfly_sum<Ported>, butterfly_sum<Masked>, butterfly_sum<Unmasked>) &&
      agree(downward_sum<Ported>, downward_sum<Masked>, downward_sum<Unmasked>) &&
      agree(scan<Ported>, scan<Masked>, scan<Unmasked>))
    return 0;
  std::fputs("the shuffles disagree\n", stderr);
  return 1;
}
