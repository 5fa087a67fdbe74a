// A loop that needs a workspace for each request: from cudaMalloc, and from the stream's pool.
// A size is the workspace's bytes x the elements of a request.
#include <cstdint>

#include "../common/example.cuh"

constexpr int REQUESTS = 20;

// Reverses each run of 256 elements by way of the workspace, and adds it to the totals.
__global__ void serve(const float *input, float *workspace, float *totals, int n) {
  int first = blockIdx.x * 256, end = min(first + 256, n), i = first + threadIdx.x;
  if (i < n) workspace[i] = input[i];
  __syncthreads();
  if (i < n) totals[i] += workspace[end - 1 - threadIdx.x];
}

struct Work {
  const float *input;
  float *totals;
  int n, bytes, launches;
  cudaStream_t stream;
};

// Each call goes to the driver, and cudaFree also waits for the GPU.
void serve_plain(const Work &work) {
  for (int request = 0; request < REQUESTS; request++) {
    float *workspace;
    CHECK(cudaMalloc(&workspace, work.bytes));
    if (request < work.launches)
      serve<<<(work.n + 255) / 256, 256, 0, work.stream>>>(work.input, workspace, work.totals,
                                                           work.n);
    CHECK(cudaFree(workspace));
  }
}

// Both calls take their place in the stream, so the next request reuses the memory with no wait.
void serve_pooled(const Work &work) {
  for (int request = 0; request < REQUESTS; request++) {
    float *workspace;
    CHECK(cudaMallocAsync(&workspace, work.bytes, work.stream));
    if (request < work.launches)
      serve<<<(work.n + 255) / 256, 256, 0, work.stream>>>(work.input, workspace, work.totals,
                                                           work.n);
    CHECK(cudaFreeAsync(workspace, work.stream));
  }
}

// By default a pool gives its memory back at each synchronisation, and must then get it again.
void keep_pool_memory() {
  cudaMemPool_t pool;
  uint64_t everything = UINT64_MAX;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
}

struct Exact {
  Work work;
  __device__ double operator()(size_t i) const {
    size_t n = work.n, first = i / 256 * 256, end = first + 256 < n ? first + 256 : n;
    return double(work.launches) * work.input[end - 1 - i % 256];
  }
};

int main(int argc, char **argv) {
  Example example(argc, argv, {{4, 1}, {65536, 1024}, {1000003, 3001}});
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  keep_pool_memory();
  for (const auto &size : example.sizes) {
    int bytes = size[0], n = size[1];
    if (bytes / 4 < n) refuse("the workspace needs 4 bytes for each element");
    DeviceArray<float> input(n), totals(n);
    randomize(input, 1);

    // With +bare only the first request has a kernel, which leaves the cost of the two calls.
    for (std::string suffix : {"", "+bare"}) {
      Work work{input, totals, n, bytes, suffix.empty() ? REQUESTS : 1, stream};
      Trial trial{[&] { totals.clear(); }, [&] { return relative_error(totals, Exact{work}); },
                  2e-6};
      trial.stream = stream;
      example.compare(size, trial,
                      {{"plain" + suffix, [&] { serve_plain(work); }},
                       {"pooled" + suffix, [&] { serve_pooled(work); }}});
    }
  }
  CHECK(cudaStreamDestroy(stream));
  return example.status();
}
