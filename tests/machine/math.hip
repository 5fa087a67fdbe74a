// The device's math library against the host's, which computes in long double. The limits, in ulps,
// are OpenCL's or tighter, which ROCm's library is written to meet. Division, square roots and the
// rounding modes must be exact.
#include "harness.h"

#include <cfenv>
#include <limits>

constexpr int COUNT = 8192;

template <class T, class Function> __global__ void apply(T *out, const T *in, Function function) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = function(in[i], in[COUNT + i], in[2 * COUNT + i]);
}

template <class T> static const T *inputs() {
  static T *in = nullptr;
  if (in) return in;
  in = shared_array<T>(3 * COUNT);
  for (int i = 0; i < 3 * COUNT; i++) in[i] = T(random_real());
  return in;
}

template <class T> static long double error_in_ulps(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) == std::isnan(actual) ? 0 : INFINITY;
  if (actual == T(exact)) return 0;
  int exponent =
      exact == 0 ? Limits::min_exponent : std::max(std::ilogb(exact) + 1, Limits::min_exponent);
  return std::fabs(actual - exact) / std::ldexp(1.0L, exponent - Limits::digits);
}

template <class T, class Device, class Host>
static void compare(const char *name, double limit, Device device, Host host) {
  static T *out = shared_array<T>(COUNT);
  const T *in = inputs<T>();
  apply<<<COUNT / 256, 256>>>(out, in, device);
  finish_kernels();
  for (int i = 0; i < COUNT; i++) {
    long double exact = host(in[i], in[COUNT + i], in[2 * COUNT + i]);
    if (tally.fails(name, error_in_ulps(out[i], exact) <= limit))
      printf("%s in %zu bytes of %a, %a is %a, not %La\n", name, sizeof(T), f64(in[i]),
             f64(in[COUNT + i]), f64(out[i]), exact);
  }
}

#define ARGUMENTS(T) (T x [[maybe_unused]], T y [[maybe_unused]], T z [[maybe_unused]])
#define COMPARE(T, HostType, limit, device, host)                                                  \
  compare<T>(                                                                                      \
      #device, limit, [] __device__ ARGUMENTS(T) { return T(device); },                            \
      [] ARGUMENTS(HostType) { return host; })
#define NEAR(limit, expression)                                                                    \
  COMPARE(f32, long double, limit, expression, std::expression);                                   \
  COMPARE(f64, long double, limit, expression, std::expression)
#define EXACT(expression)                                                                          \
  COMPARE(f32, f32, 0, expression, expression);                                                    \
  COMPARE(f64, f64, 0, expression, expression)

static void check_library() {
  NEAR(2, exp(x));
  NEAR(2, exp2(x));
  NEAR(2, expm1(x));
  NEAR(3, log(x));
  NEAR(2, log2(x));
  NEAR(3, log10(x));
  NEAR(2, log1p(x));
  NEAR(2, pow(x, y));
  NEAR(2, cbrt(x));
  NEAR(2, hypot(x, y));
  NEAR(2, sin(x));
  NEAR(2, cos(x));
  NEAR(3, tan(x));
  NEAR(3, asin(x));
  NEAR(3, acos(x));
  NEAR(3, atan(x));
  NEAR(4, atan2(x, y));
  NEAR(2, sinh(x));
  NEAR(2, cosh(x));
  NEAR(2, tanh(x));
  NEAR(2, asinh(x));
  NEAR(2, acosh(x));
  NEAR(4, atanh(x));
  NEAR(4, erf(x));
  NEAR(8, erfc(x));
  NEAR(16, tgamma(std::fabs(x)));
  COMPARE(f32, long double, 2, rsqrtf(x), 1 / std::sqrt(x));
  COMPARE(f64, long double, 2, rsqrt(x), 1 / std::sqrt(x));
  EXACT(x / y);
  EXACT(std::sqrt(x));
  EXACT(std::fma(x, y, z));
  EXACT(std::fmod(x, y));
  EXACT(std::remainder(x, y));
  EXACT(std::nextafter(x, y));
  EXACT(std::logb(x));
  EXACT(std::rint(x));
}

// The instructions behind the fast functions, within the 1 ulp that the manual promises.
static void check_approximations() {
  COMPARE(f32, long double, 1, __builtin_amdgcn_exp2f(fmaxf(x, -126)),
          std::exp2(std::fmax(x, -126)));
  COMPARE(f32, long double, 1, __builtin_amdgcn_logf(fabsf(x) + 0x1p-126f),
          std::log2((long double)(fabsf(f32(x)) + 0x1p-126f)));
  COMPARE(f32, long double, 1, __builtin_amdgcn_rsqf(fabsf(x) + 0x1p-126f),
          1 / std::sqrt((long double)(fabsf(f32(x)) + 0x1p-126f)));
  COMPARE(f32, long double, 1, 2 + __builtin_amdgcn_sinf(x),
          2 + std::sin(2 * M_PIl * std::fmod(x, 1)));
  COMPARE(f32, long double, 1, 2 + __builtin_amdgcn_cosf(x),
          2 + std::cos(2 * M_PIl * std::fmod(x, 1)));
}

__device__ static f32 round_to_f16(f32 x) { return f16(x); }

// The host's own conversion may ignore the rounding mode.
__host__ inline f32 round_to_f16(f32 x) {
  int last_place = std::max(std::ilogb(x), -14) - 10;
  return f32(std::ldexp(std::nearbyint(std::ldexp(f64(x), -last_place)), last_place));
}

template <class T>
__attribute__((noinline)) __host__ __device__ T calculate(int which, T x, T y, T z) {
  switch (which) {
  case 0: return x + y;
  case 1: return x * y;
  case 2: return std::fma(x, y, z);
  default: return round_to_f16(fminf(fmaxf(f32(x), -65504), 65504));
  }
}

// Sets the mode for f32 alone, or for f64 and f16 alone, or for all.
template <class T, int MODE> static void check_rounding(int host_mode, int which) {
  auto device = [=] __device__(T x, T y, T z) {
    __builtin_amdgcn_s_setreg(1 | 3 << 11, MODE);
    return calculate(which, x, y, z);
  };
  compare<T>("a rounding mode", 0, device, [=](T x, T y, T z) {
    fesetround(host_mode);
    volatile T result = calculate(which, x, y, z);
    fesetround(FE_TONEAREST);
    return result;
  });
}

template <int MODE> static void check_rounding(int host_mode) {
  for (int which = 0; which < 3; which++) {
    check_rounding<f32, MODE>(host_mode, which);
    check_rounding<f64, MODE>(FE_TONEAREST, which);
    check_rounding<f32, 4 * MODE>(FE_TONEAREST, which);
    check_rounding<f64, 4 * MODE>(host_mode, which);
  }
  check_rounding<f32, 4 * MODE>(host_mode, 3);
}

static f32 flushed(f32 x) { return std::fpclassify(x) == FP_SUBNORMAL ? 0 : x; }

static void check_flushing() {
  compare<f32>(
      "f32 with denormals flushed", 0,
      [] __device__(f32 x, f32 y, f32 z) {
        __builtin_amdgcn_s_setreg(1 | 4 << 6 | 1 << 11, 0);
        return calculate(1, x, y, z);
      },
      [](f32 x, f32 y, f32) { return flushed(flushed(x) * flushed(y)); });
  compare<f64>(
      "f64 beside flushed f32", 0,
      [] __device__(f64 x, f64 y, f64 z) {
        __builtin_amdgcn_s_setreg(1 | 4 << 6 | 1 << 11, 0);
        return calculate(1, x, y, z);
      },
      [](f64 x, f64 y, f64) { return x * y; });
}

int main() {
  check_library();
  check_approximations();
  check_rounding<1>(FE_UPWARD);
  check_rounding<2>(FE_DOWNWARD);
  check_rounding<3>(FE_TOWARDZERO);
  check_flushing();
  return tally.status();
}
