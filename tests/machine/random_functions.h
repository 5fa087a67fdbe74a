// Runs the functions that random_functions.py writes, on the host and on the device, and compares
// the results bit for bit. The helpers below keep those functions free of undefined behaviour.
#pragma once

#include "harness.h"

#include <limits>
#include <type_traits>

#define BOTH __host__ __device__ __forceinline__
#define CALLED __host__ __device__ __attribute__((noinline))

using u16x2 = Vector<u16, 2>;
using i16x2 = Vector<i16, 2>;
using f16x2 = Vector<f16, 2>;
using f32x2 = Vector<f32, 2>;

struct Inputs {
  u64 integer[4];
  f64 f64s[4];
  f32 f32s[4];
  f16 f16s[4];
};

template <class T> using Unsigned = std::make_unsigned_t<T>;
template <class T> constexpr int WIDTH = 8 * sizeof(T);

template <class T> BOTH T divisor(T x) { return x == 0 || x == T(-1) ? T(7) : x; }
template <class T> BOTH T least(T a, T b) { return a < b ? a : b; }
template <class T> BOTH T most(T a, T b) { return a > b ? a : b; }

template <class T> BOTH T add_saturating(T a, T b) {
  T sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

template <class T> BOTH T multiply_high(T a, T b) {
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  return T(Wide(a) * b >> WIDTH<T>);
}

template <class T> BOTH T rotate(T x, int count) {
  return T(Unsigned<T>(x) << count % WIDTH<T> | Unsigned<T>(x) >> (-count & (WIDTH<T> - 1)));
}

template <class T, class Real> BOTH T to_integer(Real x) {
  constexpr f64 low = std::numeric_limits<T>::min(), high = std::numeric_limits<T>::max();
  return f64(x) > low && f64(x) < high ? T(x) : T(3);
}

// Which NaN an operation gives is not specified.
template <class T> BOTH T no_nan(T x) { return x == x ? x : T(42); }

template <class T> BOTH u64 result_bits(T x) { return u64(x); }
// LLVM narrows a product with v_fma_mixlo_f16 and an addend of +0, which loses the sign of a zero.
BOTH u64 result_bits(f16 x) { return x == 0 ? 0 : bits_as<u16>(no_nan(x)); }
BOTH u64 result_bits(f32 x) { return bits_as<u32>(no_nan(x)); }
BOTH u64 result_bits(f64 x) { return bits_as<u64>(no_nan(x)); }
template <class T> BOTH u64 result_bits(Vector<T, 2> x) {
  return result_bits(T(x.x)) << 32 ^ result_bits(T(x.y));
}

template <class T> CALLED T identity(T x) { return x; }

template <class T> CALLED T recurse(T x, T y, int depth) {
  if (depth == 0) return x;
  T below = recurse(y, x, depth - 1);
  return below < y ? T(below + x) : T(y - below);
}

// A loop whose length differs among lanes, over a local array that is indexed at run time.
template <class T> BOTH T shuffle_locally(T a, T b, T c, u32 choices) {
  T values[8] = {a, b, c, T(a + b), T(b - c), T(c + a), T(1), T(2)};
  for (; choices % 5; choices /= 8) values[choices % 8] += values[choices / 64 % 8];
  return values[choices / 8 % 8];
}

// `v` differs in each lane and `s` is the same in all of a workgroup's, so that both the vector and
// the scalar unit compute.
template <int N> BOTH u64 function(const Inputs &v, const Inputs &s);

constexpr int THREADS = 64, BLOCKS = 24, CASES = THREADS * BLOCKS;

template <int N> __global__ void evaluate(u64 *results, const Inputs *__restrict__ inputs) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (threadIdx.x % 23 != blockIdx.x) results[i] = function<N>(inputs[i], inputs[blockIdx.x]);
}

inline const Inputs *random_inputs() {
  Inputs *inputs = shared_array<Inputs>(CASES);
  for (Inputs *in = inputs; in < inputs + CASES; in++)
    for (int i = 0; i < 4; i++) {
      in->integer[i] = random_integer();
      in->f64s[i] = random_real();
      in->f32s[i] = f32(random_real());
      in->f16s[i] = f16(f32(random_real()));
    }
  return inputs;
}

inline void compare(const char *text, void (*kernel)(u64 *, const Inputs *),
                    u64 (*on_host)(const Inputs &, const Inputs &)) {
  static const Inputs *inputs = random_inputs();
  static u64 *results = shared_array<u64>(CASES);
  memset(results, 0, CASES * sizeof *results);
  kernel<<<BLOCKS, THREADS>>>(results, inputs);
  finish_kernels();
  for (int i = 0; i < CASES; i++) {
    bool active = i % THREADS % 23 != i / THREADS;
    tally.expect(text, i, results[i], active ? on_host(inputs[i], inputs[i / THREADS]) : 0);
  }
}
