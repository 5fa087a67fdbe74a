// Lane masks and bit fields whose shift count reaches the operand's width.
#include <cstdio>
#include <initializer_list>

#define FULL_MASK 0xffffffffu

__host__ __device__ inline unsigned top_bits(unsigned word, int count) { return word >> (32 - count); }
__device__ unsigned rotate(unsigned word, int count) { return (word << count) | (word >> (32 - count)); }

__global__ void masks(unsigned *out, int lanes, int negative) {
  int lane = threadIdx.x % lanes;
  unsigned *row = out + 8 * threadIdx.x;
  row[0] = (1u << (lane + 1)) - 1;
  row[1] = FULL_MASK >> (lanes - lane);
  row[2] = ~0u << lane + 1;
  row[3] = __ballot_sync((1 << lanes) - 1, lane % 3 == 0);
  row[4] = top_bits(0xdeadbeef, lane);
  row[5] = rotate(0x12345678, lane);
  row[6] = negative >> (32 - lane);
  row[7] = ((1ull << (2 * lane + 2)) - 1) >> 40;
}

int main() {
  unsigned *out;
  cudaMallocManaged(&out, 64 * 8 * sizeof *out);
  masks<<<1, 64>>>(out, 32, -12345);
  cudaDeviceSynchronize();
  for (int thread : {0, 1, 31, 32, 47, 63})
    for (int i = 0; i < 8; i++) printf("%08x%c", out[8 * thread + i], i == 7 ? '\n' : ' ');
}
