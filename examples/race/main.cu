// A reduction that lacks a barrier, the same with the barrier, and one with no tree to guard. The
// broken one runs only with `--only racy`. A size is the number of elements.
#include "../common/exact_sum.cuh"
#include "../reduction/single_pass.cuh"

constexpr int THREADS = 256;

__device__ float own_sum(const float *values, int n) {
  float sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
    sum += values[i];
  return sum;
}

// A warp may read its partner's element before the partner has finished the step before.
__global__ void sum_racy(const float *values, float *sums, int n) {
  __shared__ float tree[THREADS];
  tree[threadIdx.x] = own_sum(values, n);
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) tree[threadIdx.x] += tree[threadIdx.x + half]; // The race.
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = tree[0];
}

__global__ void sum_fixed(const float *values, float *sums, int n) {
  __shared__ float tree[THREADS];
  tree[threadIdx.x] = own_sum(values, n);
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) tree[threadIdx.x] += tree[threadIdx.x + half];
    __syncthreads(); // Outside the `if`, because every thread must reach it.
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = tree[0];
}

int main(int argc, char **argv) {
  Example example(argc, argv, {{1}, {256}, {20011}});
  const int units = multiprocessors();
  DeviceArray<SumScratch> scratch(1);
  scratch.clear();
  for (const auto &size : example.sizes) {
    int n = size[0], blocks = std::min((n + THREADS - 1) / THREADS, 8 * units);
    DeviceArray<float> values(n), sums(blocks), sum(1);
    randomize(values, 1, 0.5f, 1.5f);
    double exact = exact_sum(values);

    auto racy = [&] {
      sum_racy<<<blocks, THREADS>>>(values, sums, n);
      sum_racy<<<1, THREADS>>>(sums, sum, blocks);
    };
    auto fixed = [&] {
      sum_fixed<<<blocks, THREADS>>>(values, sums, n);
      sum_fixed<<<1, THREADS>>>(sums, sum, blocks);
    };
    std::vector<Version> versions{
        {"fixed", fixed},
        {"shuffles", [&] { launch_sum<ByShuffles>(values, n, scratch, sum, units); }}};
    if (example.only == "racy") versions.push_back({"racy", racy});
    Trial trial{[&] { sum.poison(); }, [&] { return sum_error(sum, exact); }, 2e-6, 4e-3 * n,
                "GB/s"};
    example.compare(size, trial, versions);
  }
  return example.status();
}
