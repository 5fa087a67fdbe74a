// Code that knows which lane holds which element of a fragment, as hand-tuned attention kernels do.
#include "harness.cuh"
#include <mma.h>

using namespace nvcuda::wmma;

template <class Use, int M, int N, int K, class T, class Order, class In>
__global__ void dump(const In *in, float *out) {
  fragment<Use, M, N, K, T, Order> part;
  if constexpr (std::is_same<Use, accumulator>::value)
    load_matrix_sync(part, in, 32, mem_row_major);
  else
    load_matrix_sync(part, in, 32);
  for (int i = 0; i < part.num_elements; i++) out[threadIdx.x * 16 + i] = float(part.x[i]);
}

template <int M, int N, int K, class T, class In, class Sum> void test(const char *label) {
  In *in = buffer<In>(1024);
  Sum *sums = buffer<Sum>(1024);
  for (int i = 0; i < 1024; i++) in[i] = In(float(mix(i) % 128)), sums[i] = i;
  float *out = buffer<float>(3 * 1024);
  dump<matrix_a, M, N, K, T, row_major><<<1, 64>>>(in, out);
  dump<matrix_b, M, N, K, T, row_major><<<1, 64>>>(in, out + 1024);
  dump<accumulator, M, N, K, Sum, void><<<1, 64>>>(sums, out + 2048);
  printf("%dx%dx%d ", M, N, K);
  report(label, out, 3 * 1024);
}

template <int M, int N> void test_shape() {
  test<M, N, 16, half, half, float>("f16");
  test<M, N, 16, __nv_bfloat16, __nv_bfloat16, float>("bf16");
  test<M, N, 16, signed char, signed char, int>("s8");
}

int main() {
  test_shape<16, 16>();
  test_shape<32, 8>();
  test_shape<8, 32>();
  test<16, 16, 8, precision::tf32, float, float>("tf32");
  test<8, 8, 4, double, double, double>("f64");
}
