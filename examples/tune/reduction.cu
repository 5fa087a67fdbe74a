// The sum of n floats, where n is a multiple of VEC * ITEMS * THREADS. Each thread has ITEMS loads
// of VEC floats in flight, and each block adds its sum to the total.
struct alignas(4 * VEC) Floats {
  float at[VEC];
};

__device__ float block_sum(float sum) {
  __shared__ float parts[THREADS];
  parts[threadIdx.x] = sum;
  __syncthreads();
  for (int stride = THREADS / 2; stride >= (SHUFFLE ? 32 : 1); stride /= 2) {
    if (threadIdx.x < stride) parts[threadIdx.x] = sum += parts[threadIdx.x + stride];
    __syncthreads();
  }
  for (int stride = 16; SHUFFLE && stride; stride /= 2) sum += __shfl_down_sync(~0u, sum, stride);
  return sum;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    reduction(const Floats *__restrict__ in, float *total, int n) {
  float sum = 0;
  for (int i = blockIdx.x * THREADS * ITEMS + threadIdx.x; i < n / VEC;
       i += BLOCKS * THREADS * ITEMS) {
    Floats values[ITEMS];
#pragma unroll
    for (int item = 0; item < ITEMS; item++) values[item] = in[i + item * THREADS];
#pragma unroll
    for (int item = 0; item < ITEMS; item++)
#pragma unroll
      for (int v = 0; v < VEC; v++) sum += values[item].at[v];
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
