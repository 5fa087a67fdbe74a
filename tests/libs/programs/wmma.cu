// Every WMMA shape and type, with both orders of each operand. Inputs are small integers, so that
// the order of additions cannot show. Of a block's three warps, two share a wave and take a second
// product one at a time, and the third has a wave to itself.
#include "harness.cuh"
#include <mma.h>

using namespace nvcuda::wmma;
namespace narrow = experimental::precision;

constexpr int stride = 128, cells = 32 * stride, warps = 3;

template <int M, int N, int K, class T, class In, class Sum, class OrderA, class OrderB>
__global__ void product(const In *in, Sum *out, layout_t order) {
  const int warp = threadIdx.x / 32;
  fragment<matrix_a, M, N, K, T, OrderA> a;
  fragment<matrix_b, M, N, K, T, OrderB> b;
  fragment<accumulator, M, N, K, Sum> c;
  load_matrix_sync(a, in + warp * cells, stride);
  load_matrix_sync(b, in + warp * cells + 64, stride);
  load_matrix_sync(c, out + warp * cells + 32, stride, order);
  mma_sync(c, a, b, c);
  if (warp == blockDim.x / 32 - 2) mma_sync(c, a, b, c);
  store_matrix_sync(out + warp * cells, c, stride, order);
}

template <class T> T *matrices(int low, int high) {
  T *data = buffer<T>(warps * cells);
  for (int i = 0; i < warps * cells; i++) data[i] = T(float(low + int(mix(i) % (high - low + 1))));
  return data;
}

template <int M, int N, int K, class T, class In, class Sum, class OrderA, class OrderB>
void test(const char *label, int low, int high) {
  const In *in = matrices<In>(low, high);
  Sum *out = matrices<Sum>(-9, 9);
  const auto kernel = product<M, N, K, T, In, Sum, OrderA, OrderB>;
  kernel<<<1, 32 * warps>>>(in, out, mem_row_major);
  kernel<<<1, 32>>>(in, out + 64, mem_col_major);
  printf("%dx%dx%d ", M, N, K);
  report(label, out, warps * cells);
}

template <int M, int N> void test_shape() {
  test<M, N, 16, half, half, float, row_major, col_major>("f16", -9, 9);
  test<M, N, 16, half, half, half, col_major, row_major>("f16 sums", -3, 3);
  test<M, N, 16, __nv_bfloat16, __nv_bfloat16, float, row_major, row_major>("bf16", -99, 99);
  test<M, N, 16, signed char, signed char, int, row_major, col_major>("s8", -128, 127);
  test<M, N, 16, unsigned char, unsigned char, int, col_major, row_major>("u8", 0, 255);
}

template <class T, int K> __global__ void sub_byte(const unsigned char *in, int *out) {
  fragment<matrix_a, 8, 8, K, T, row_major> a;
  fragment<matrix_b, 8, 8, K, T, col_major> b;
  fragment<accumulator, 8, 8, K, int> c;
  load_matrix_sync(a, in, 256);
  load_matrix_sync(b, in + 1024, 256);
  fill_fragment(c, 5);
  if constexpr (K == 128) {
    bmma_sync(c, a, b, c, experimental::bmmaBitOpAND);
    bmma_sync(c, a, b, c);
  } else {
    mma_sync(c, a, b, c);
    fill_fragment(a, 3);
    mma_sync(c, a, b, c);
  }
  store_matrix_sync(out, c, 8, mem_row_major);
}

__global__ void saturate(const signed char *in, int *out) {
  fragment<matrix_a, 16, 16, 16, signed char, row_major> a;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> b;
  fragment<accumulator, 16, 16, 16, int> c;
  load_matrix_sync(a, in, 16);
  load_matrix_sync(b, in + 256, 16);
  fill_fragment(c, threadIdx.x < 32 ? 0x7ffff000 : -0x7ffff000);
  mma_sync(c, a, b, c, true);
  store_matrix_sync(out + threadIdx.x / 32 * 256, c, 16, mem_row_major);
}

// A product with the identity shows what the tensor cores keep of a float.
__global__ void tf32_bits(float *data) {
  __shared__ __align__(32) float identity[8 * 16];
  for (int i = threadIdx.x; i < 8 * 16; i += 32) identity[i] = i / 16 == i % 16;
  __syncwarp();
  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> a;
  fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> b;
  fragment<accumulator, 16, 16, 8, float> c;
  load_matrix_sync(a, data, 8);
  load_matrix_sync(b, identity, 16);
  fill_fragment(c, 1);
  mma_sync(c, a, b, c);
  for (int i = 0; i < a.num_elements; i++) a.x[i] = __float_to_tf32(a.x[i]);
  mma_sync(c, a, b, c);
  store_matrix_sync(data + 256, c, 16, mem_row_major);
}

int main() {
  test_shape<16, 16>();
  test_shape<32, 8>();
  test_shape<8, 32>();
  test<16, 16, 8, precision::tf32, float, float, row_major, col_major>("tf32", -99, 99);
  test<16, 16, 8, precision::tf32, float, float, col_major, row_major>("tf32 transposed", -99, 99);
  test<8, 8, 4, double, double, double, row_major, row_major>("f64", -99999, 99999);

  const unsigned char *bytes = matrices<unsigned char>(0, 255);
  int *sums = buffer<int>(512);
  sub_byte<narrow::s4, 32><<<1, 32>>>(bytes, sums);
  report("s4", sums, 64);
  sub_byte<narrow::u4, 32><<<1, 32>>>(bytes, sums);
  report("u4", sums, 64);
  sub_byte<narrow::b1, 128><<<1, 32>>>(bytes, sums);
  report("b1", sums, 64);
  saturate<<<1, 64>>>(reinterpret_cast<const signed char *>(bytes), sums);
  report("saturate", sums, 512);

  float *floats = buffer<float>(512);
  for (int i = 0; i < 128; i++) floats[i] = 1 + mix(i) % 8192 / 8192.0f;
  tf32_bits<<<1, 32>>>(floats);
  report("tf32 bits", floats, 512);
}
