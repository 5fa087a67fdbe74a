// A port must give cuRAND's own XORWOW and Philox numbers. The expected output is from cuRAND's
// header compiled for the host, with -DON_HOST.
#ifdef ON_HOST
#define QUALIFIERS static inline __host__ __device__
#endif
#include <cstdio>
#include <curand_kernel.h>

constexpr int THREADS = 3, VALUES = 16;

template <class State> __host__ __device__ double *draw(State &state, int thread, double *out) {
  curand_init(0x123456789abcdefull + thread, thread * 1001, thread * 7, &state);
  *out++ = curand(&state);
  *out++ = curand_uniform(&state) * 4294967296.0;
  *out++ = curand_uniform_double(&state) * 9007199254740992.0;
  *out++ = curand_normal(&state);
  *out++ = curand_normal_double(&state);
  *out++ = curand_normal(&state);
  skipahead(12345ull, &state);
  skipahead_sequence(3ull, &state);
  *out++ = curand_log_normal(&state, 0.5f, 0.25f);
  return out;
}

__host__ __device__ void draw_all(int thread, double *out) {
  curandState xorwow;
  curandStatePhilox4_32_10_t philox;
  out = draw(philox, thread, draw(xorwow, thread, out));
  *out++ = curand4(&philox).w;
  *out++ = curand_normal4(&philox).z;
}

__global__ void kernel(double *out) { draw_all(threadIdx.x, out + threadIdx.x * VALUES); }

int main() {
  double values[THREADS * VALUES];
#ifdef ON_HOST
  for (int thread = 0; thread < THREADS; thread++) draw_all(thread, values + thread * VALUES);
#else
  double *device;
  if (cudaMalloc(&device, sizeof values) != cudaSuccess) return 1;
  kernel<<<1, THREADS>>>(device);
  if (cudaMemcpy(values, device, sizeof values, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
#endif
  for (int i = 0; i < THREADS * VALUES; i++) printf("%.3f%c", values[i], i % 8 == 7 ? '\n' : ' ');
}
