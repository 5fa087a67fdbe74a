// Every matrix instruction against a plain product on the host. Elements are put in registers by
// the formulas of section 7.1.4 of AMD's CDNA3 manual. They are small integers, so that every
// format holds them and every order of summing agrees.
#include "harness.h"

#include <vector>

enum Format { F64, F32, F16, BF16, I8, I32, FP8, BF8 };

struct Lane {
  alignas(16) u8 a[8];
  alignas(16) u8 b[16];
  alignas(128) u8 c[128];
  i32 indices;
};

struct Product {
  const char *name;
  int size, depth, blocks;
  Format a, b, c;
  bool sparse;
  int cbsz, abid, blgp;
};

static int bytes_of(Format format) {
  static const int BYTES[] = {8, 4, 2, 2, 1, 4, 1, 1};
  return BYTES[format];
}

// Of an integer from -7 to 7.
static u64 f8_bits(int value, int mantissa_bits, int bias) {
  if (value == 0) return 0;
  u32 bits = bits_as<u32>(f32(abs(value)));
  return (value < 0 ? 0x80 : 0) |
         ((bits >> (23 - mantissa_bits)) - ((127 - bias) << mantissa_bits));
}

static u64 encode(int value, Format format) {
  switch (format) {
  case F64: return bits_as<u64>(f64(value));
  case F32: return bits_as<u32>(f32(value));
  case F16: return bits_as<u16>(f16(value));
  case BF16: return bits_as<u32>(f32(value)) >> 16;
  case FP8: return f8_bits(value, 3, 8);
  case BF8: return f8_bits(value, 2, 16);
  default: return u32(value);
  }
}

static int put_random(u8 *registers, int item, Format format) {
  int value = int(random_bits() % 15) - 7;
  u64 bits = encode(value, format);
  memcpy(registers + item * bytes_of(format), &bits, bytes_of(format));
  return value;
}

struct Location {
  int lane, item;
};

static Location input_location(const Product &p, int block, int outer, int k) {
  int per_lane = p.depth / (64 / (p.size * p.blocks));
  return {outer + p.size * (block + p.blocks * (k / per_lane)), k % per_lane};
}

static Location output_location(const Product &p, int block, int i, int j) {
  // AMD's matrix instruction calculator gives this one, which the manual's formula does not cover.
  if (p.c == F64 && p.size == 4) return {16 * i + 4 * block + j, 0};
  int height = p.c == F64 ? 1 : 4, block_lanes = p.size * p.size / height;
  int blocks_in_item = (64 + block_lanes - 1) / block_lanes,
      rows_in_item = 64 / blocks_in_item / p.size;
  int groups = p.size / (height * rows_in_item);
  return {j + p.size * (i / height % rows_in_item + rows_in_item * (block % blocks_in_item)),
          i % height + height * (i / (height * rows_in_item) + groups * (block / blocks_in_item))};
}

struct Values {
  int a[64][16], b[64][16], c[64][32];
};

static void fill_sparse(const Product &p, Lane &lane, int *a, int items) {
  for (int group = 0; group < items / 4; group++) {
    int first = int(random_bits() % 3), second = first + 1 + int(random_bits() % (3 - first));
    a[4 * group + first] = put_random(lane.a, 2 * group, p.a);
    a[4 * group + second] = put_random(lane.a, 2 * group + 1, p.a);
    lane.indices |= i32(u32(first | second << 2) << (p.abid * items + 4 * group));
  }
}

static Values fill(const Product &p, Lane *lanes) {
  Values values = {};
  int items = p.size * p.depth * p.blocks / 64;
  for (int lane = 0; lane < 64; lane++) {
    lanes[lane] = {};
    if (p.sparse) fill_sparse(p, lanes[lane], values.a[lane], items);
    for (int item = 0; item < items; item++) {
      if (!p.sparse) values.a[lane][item] = put_random(lanes[lane].a, item, p.a);
      values.b[lane][item] = put_random(lanes[lane].b, item, p.b);
    }
    for (int item = 0; item < p.size * p.size * p.blocks / 64; item++)
      values.c[lane][item] = put_random(lanes[lane].c, item, p.c);
  }
  return values;
}

static int expected_element(const Product &p, const Values &values, int block, int i, int j) {
  int sum = 0, a_block = p.sparse ? block : block >> p.cbsz << p.cbsz | p.abid;
  for (int k = 0; k < p.depth; k++) {
    Location a = input_location(p, a_block, i, k), b = input_location(p, block, j, k);
    int l = b.lane, patterns[] = {l,      l % 32,      l % 32 + 32, (l + 16) % 64,
                                  l % 16, l % 16 + 16, l % 16 + 32, l % 16 + 48};
    sum += values.a[a.lane][a.item] * values.b[p.c == F64 ? l : patterns[p.blgp]][b.item];
  }
  Location c = output_location(p, block, i, j);
  int negations = p.c == F64 ? p.blgp : 0;
  return (negations % 4 % 3 ? -sum : sum) + values.c[c.lane][c.item] * (negations & 4 ? -1 : 1);
}

template <class Function> __global__ void multiply(Lane *lanes, Function function) {
  function(lanes[threadIdx.x]);
}

template <class Function> static void check(const Product &p, Function function) {
  static Lane *lanes = shared_array<Lane>(64);
  Values values = fill(p, lanes);
  multiply<<<1, 64>>>(lanes, function);
  finish_kernels();
  for (int n = 0; n < p.blocks * p.size * p.size; n++) {
    int block = n / p.size / p.size, i = n / p.size % p.size, j = n % p.size;
    Location d = output_location(p, block, i, j);
    u64 actual = 0;
    memcpy(&actual, lanes[d.lane].c + d.item * bytes_of(p.c), bytes_of(p.c));
    if (actual == 1ull << 63) actual = 0;
    tally.expect(p.name, n, actual, encode(expected_element(p, values, block, i, j), p.c));
  }
}

// Matrix instructions ignore EXEC.
__global__ void multiply_in_one_lane(f32 *out) {
  Vector<f32, 4> sum = 0;
  asm volatile("s_mov_b64 exec, 1\n s_nop 4\n v_mfma_f32_16x16x4_f32 %0, %1, %1, 1.0\n s_nop 15\n"
               "s_mov_b64 exec, -1"
               : "+v"(sum)
               : "v"(2.0f));
  out[threadIdx.x] = sum.x;
}

template <int N> using Floats = Vector<f32, N>;
template <int N> using Ints = Vector<i32, N>;
template <int N> using Halves = Vector<f16, N>;
template <int N> using Shorts = Vector<i16, N>;
using Doubles = Vector<f64, 4>;

#define DENSE_WITH(cbsz, abid, blgp, name, size, depth, blocks, A, B, C, In, Out)                  \
  check({#name, size, depth, blocks, A, B, C, false, cbsz, abid, blgp}, [] __device__(Lane &l) {   \
    *(Out *)l.c =                                                                                  \
        __builtin_amdgcn_mfma_##name(*(In *)l.a, *(In *)l.b, *(Out *)l.c, cbsz, abid, blgp);       \
  })
#define DENSE(...) DENSE_WITH(0, 0, 0, __VA_ARGS__)
#define SPARSE(abid, name, size, depth, A, B, C, Left, Right, Out)                                 \
  check({#name, size, depth, 1, A, B, C, true, 0, abid, 0}, [] __device__(Lane &l) {               \
    *(Out *)l.c = __builtin_amdgcn_smfmac_##name(*(Left *)l.a, *(Right *)l.b, *(Out *)l.c,         \
                                                 l.indices, 0, abid);                              \
  })
#define EIGHT_BIT(a, b, A, B)                                                                      \
  DENSE(f32_16x16x32_##a##_##b, 16, 32, 1, A, B, F32, i64, Floats<4>);                             \
  DENSE(f32_32x32x16_##a##_##b, 32, 16, 1, A, B, F32, i64, Floats<16>);                            \
  SPARSE(0, f32_16x16x64_##a##_##b, 16, 64, A, B, F32, Ints<2>, Ints<4>, Floats<4>);               \
  SPARSE(1, f32_32x32x32_##a##_##b, 32, 32, A, B, F32, Ints<2>, Ints<4>, Floats<16>)
#define SIXTEEN_BIT(dense, sparse, A, In)                                                          \
  DENSE(f32_32x32x4##dense, 32, 4, 2, A, A, F32, In<4>, Floats<32>);                               \
  DENSE(f32_16x16x4##dense, 16, 4, 4, A, A, F32, In<4>, Floats<16>);                               \
  DENSE(f32_4x4x4##dense, 4, 4, 16, A, A, F32, In<4>, Floats<4>);                                  \
  DENSE(f32_32x32x8##dense, 32, 8, 1, A, A, F32, In<4>, Floats<16>);                               \
  DENSE(f32_16x16x16##dense, 16, 16, 1, A, A, F32, In<4>, Floats<4>);                              \
  SPARSE(0, f32_16x16x32_##sparse, 16, 32, A, A, F32, In<4>, In<8>, Floats<4>);                    \
  SPARSE(3, f32_32x32x16_##sparse, 32, 16, A, A, F32, In<4>, In<8>, Floats<16>)

static void check_shapes() {
  DENSE(f32_32x32x1f32, 32, 1, 2, F32, F32, F32, f32, Floats<32>);
  DENSE(f32_16x16x1f32, 16, 1, 4, F32, F32, F32, f32, Floats<16>);
  DENSE(f32_4x4x1f32, 4, 1, 16, F32, F32, F32, f32, Floats<4>);
  DENSE(f32_32x32x2f32, 32, 2, 1, F32, F32, F32, f32, Floats<16>);
  DENSE(f32_16x16x4f32, 16, 4, 1, F32, F32, F32, f32, Floats<4>);
  DENSE(f32_16x16x8_xf32, 16, 8, 1, F32, F32, F32, Floats<2>, Floats<4>);
  DENSE(f32_32x32x4_xf32, 32, 4, 1, F32, F32, F32, Floats<2>, Floats<16>);
  DENSE(f64_16x16x4f64, 16, 4, 1, F64, F64, F64, f64, Doubles);
  DENSE(f64_4x4x4f64, 4, 4, 4, F64, F64, F64, f64, f64);
  DENSE(i32_32x32x4i8, 32, 4, 2, I8, I8, I32, i32, Ints<32>);
  DENSE(i32_16x16x4i8, 16, 4, 4, I8, I8, I32, i32, Ints<16>);
  DENSE(i32_4x4x4i8, 4, 4, 16, I8, I8, I32, i32, Ints<4>);
  DENSE(i32_32x32x16_i8, 32, 16, 1, I8, I8, I32, i64, Ints<16>);
  DENSE(i32_16x16x32_i8, 16, 32, 1, I8, I8, I32, i64, Ints<4>);
  SPARSE(1, i32_16x16x64_i8, 16, 64, I8, I8, I32, Ints<2>, Ints<4>, Ints<4>);
  SPARSE(0, i32_32x32x32_i8, 32, 32, I8, I8, I32, Ints<2>, Ints<4>, Ints<16>);
  SIXTEEN_BIT(f16, f16, F16, Halves);
  SIXTEEN_BIT(bf16_1k, bf16, BF16, Shorts);
  EIGHT_BIT(fp8, fp8, FP8, FP8);
  EIGHT_BIT(fp8, bf8, FP8, BF8);
  EIGHT_BIT(bf8, fp8, BF8, FP8);
  EIGHT_BIT(bf8, bf8, BF8, BF8);
}

static void check_broadcasts() {
  DENSE_WITH(1, 1, 1, f32_32x32x1f32, 32, 1, 2, F32, F32, F32, f32, Floats<32>);
  DENSE_WITH(1, 0, 2, f32_16x16x4f16, 16, 4, 4, F16, F16, F32, Halves<4>, Floats<16>);
  DENSE_WITH(2, 3, 3, f32_16x16x1f32, 16, 1, 4, F32, F32, F32, f32, Floats<16>);
  DENSE_WITH(2, 1, 4, f32_4x4x4f16, 4, 4, 16, F16, F16, F32, Halves<4>, Floats<4>);
  DENSE_WITH(4, 11, 5, i32_4x4x4i8, 4, 4, 16, I8, I8, I32, i32, Ints<4>);
  DENSE_WITH(0, 0, 6, f32_16x16x4f32, 16, 4, 1, F32, F32, F32, f32, Floats<4>);
  DENSE_WITH(0, 0, 7, f32_32x32x2f32, 32, 2, 1, F32, F32, F32, f32, Floats<16>);
  DENSE_WITH(0, 0, 5, f64_16x16x4f64, 16, 4, 1, F64, F64, F64, f64, Doubles);
  DENSE_WITH(0, 0, 2, f64_4x4x4f64, 4, 4, 4, F64, F64, F64, f64, f64);
}

int main() {
  check_shapes();
  check_broadcasts();
  f32 *out = shared_array<f32>(64);
  multiply_in_one_lane<<<1, 64>>>(out);
  finish_kernels();
  for (int lane = 0; lane < 64; lane++) tally.expect("partial EXEC", lane, u64(out[lane]), 17);
  return tally.status();
}
