// What nvcc takes and clang does not, or reads another way.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define BOTH __host__ __device__
#define UNROLLED #pragma unroll
#define LOW_BITS(n) ((1u << (n)) - 1)
#define NEWEST 900
#if __CUDA_ARCH__ >= NEWEST
#define HAS_OVERLAP
#endif

struct cudaGraphicsResource;
struct Surface {
  struct cudaGraphicsResource *resource;
};
struct texture {
  int width;
};

struct Pair {
  float low = 1, high = 2;
  BOTH Pair operator+(const Pair &other) const;
  __device__ Pair(const Pair &) = default;
  Pair() = default;
  friend float spread(Pair pair);
};
Pair Pair::operator+(const Pair &other) const {
  Pair sum;
  sum.low = low + other.low, sum.high = high + other.high;
  return sum;
}
BOTH float spread(Pair pair) { return pair.high - pair.low; }

template <class T> BOTH T max(T a, T b) { return a > b ? a : b; }
template <class T> __device__ T twice(T x) { return 2 * x; }
template <> int twice(int x) { return x + x + 1; }
__device__ float powif(float x, int n) { return x + n; }

template <class T> __global__ void add_neighbours(T *values) {
  __shared__ T tile[32], first;
  __device__ __shared__ int turn;
  extern __shared__ float spare[4];
  auto keep = [=](int lane) { tile[lane] = values[lane]; };
  keep(threadIdx.x);
  if (threadIdx.x == 0) first = values[0], turn = 1, spare[7] = 3;
  __syncthreads();
  values[threadIdx.x] = tile[(threadIdx.x + turn) % 32] + first;
  values[threadIdx.x].high += spare[7];
}

template <int N> __global__ void describe(const unsigned *words, int bits, long long large) {
#ifdef HAS_OVERLAP
  cudaGridDependencySynchronize();
#endif
  int sum = 0;
  UNROLLED
  for (int i = 0; i < N; i++) sum += twice(i);
  std::printf("%d %d %g\n", sum, max<short>(3, 9), powif(2, 3));
  const int rest = 32 - bits;
  unsigned word = words[1];
  word >>= 8 * sizeof word - bits;
  std::printf("%x %x %x %x\n", LOW_BITS(32 - bits), words[0] >> rest, words[1] << (32 - bits), word);
  const auto brain = static_cast<nv_bfloat16>(large);
  const auto narrow = static_cast<half>(static_cast<nv_bfloat16>(1.5f + bits));
  std::printf("%g %g\n", float(brain), float(static_cast<nv_bfloat16>(narrow)));
}

struct Steps {
  static const int count = 3;
};
template <class Base> struct Launcher : Base {
  void run(const unsigned *words) { describe<this->count><<<1, 1>>>(words, 0, 1LL << 40); }
};

__constant__ int offset;
__global__ void add_offset(unsigned *words) { words[0] += offset; }

int main() {
  Pair *pairs;
  cudaMallocManaged(&pairs, 32 * sizeof *pairs);
  for (int i = 0; i < 32; i++) pairs[i].low = i, pairs[i].high = i * i;
  add_neighbours<<<1, 32, 32>>>(pairs);
  cudaDeviceSynchronize();
  const Pair copy = pairs[5];
  std::printf("%g %g\n", copy.low, spread(copy));

  unsigned *words, host[6];
  cudaMalloc(&words, sizeof host);
  cudaMemset(words, 0x11, sizeof host);
  Launcher<Steps>().run(words);

  cudaGraph_t graph;
  cudaGraphNode_t fill;
  cudaGraphExec_t instance;
  cudaGraphCreate(&graph, 0);
  cudaMemsetParams fours = {words, 0, 7, 4, 3, 1};
  cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &fours);
  cudaGraphInstantiate(&instance, graph, 0);
  cudaGraphLaunch(instance, 0);

  const int five = 5;
  cudaMemcpyToSymbolAsync(offset, &five, sizeof five);
  cudaLaunchAttribute overlap;
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t launch = {1, 1, 0, 0, &overlap, 1};
  const cudaError_t status = cudaLaunchKernelEx(&launch, add_offset, words);
  cudaMemcpy(host, words, sizeof host, cudaMemcpyKind::cudaMemcpyDeviceToHost);
  std::printf("%d: %x %x %x %x\n", status == cudaError::cudaSuccess, host[0], host[1], host[2], host[3]);

  cudaGraphExecDestroy(instance);
  cudaGraphDestroy(graph);
  cudaFree(words);
  cudaFree(pairs);
}
