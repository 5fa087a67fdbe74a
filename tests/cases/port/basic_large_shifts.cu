// Shifts whose counts reach the operand's width or pass it, in plain code that no idiom gives away.
#include <cstdint>
#include <cstdio>

#define EVERYWHERE __host__ __device__ inline
#define BIT(n) (1u << (n))

EVERYWHERE uint32_t top_bit_from(int leading) { return 0x80000000u >> leading; }

template <class Work> __global__ void each(Work work) { work(threadIdx.x); }

__global__ void shift(const uint32_t *words, const int *counts, uint64_t *out) {
  const int i = threadIdx.x;
  uint32_t window = words[i];
  window <<= counts[i];
  out[6 * i] = window;
  out[6 * i + 1] = top_bit_from(__clz(words[i]));
  out[6 * i + 2] = BIT(counts[i]);
  out[6 * i + 3] = static_cast<int>(words[i]) >> counts[i];
  out[6 * i + 4] = static_cast<uint64_t>(words[i]) << (2 * counts[i]);
}

int main() {
  constexpr int count = 6;
  const uint32_t given_words[count] = {0, 1, 0xf000000fu, 0x12345678u, 0x80000001u, 77};
  const int given_counts[count] = {0, 31, 32, 33, 64, 5};
  uint32_t *words;
  int *counts;
  uint64_t *out;
  cudaMallocManaged(&words, sizeof given_words);
  cudaMallocManaged(&counts, sizeof given_counts);
  cudaMallocManaged(&out, 6 * count * sizeof *out);
  cudaMemcpy(words, given_words, sizeof given_words, cudaMemcpyDefault);
  cudaMemcpy(counts, given_counts, sizeof given_counts, cudaMemcpyDefault);
  shift<<<1, count>>>(words, counts, out);
  each<<<1, count>>>([=] __device__(int i) { out[6 * i + 5] = words[i] >> counts[i]; });
  cudaDeviceSynchronize();
  for (int i = 0; i < 6 * count; i++)
    printf("%llx%c", static_cast<unsigned long long>(out[i]), i % 6 == 5 ? '\n' : ' ');
  cudaFree(words), cudaFree(counts), cudaFree(out);
}
