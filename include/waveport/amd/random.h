// cuRAND's XORWOW and Philox device generators, giving CUDA's numbers for the same seed. rocRAND
// has the same engines, but seeds XORWOW with other constants and turns bits into floats another
// way. So these are states of our own around its engines, with overloads of hipRAND's functions.
// Integers and uniform values are exact. Normal values differ only by the rounding of the math
// functions.
#pragma once

#include <stdio.h> // Which hipRAND leaves out.

#include <hiprand/hiprand_kernel.h>

#define WAVEPORT_RANDOM __host__ __device__ inline

namespace waveport {

struct Xorwow : rocrand_device::xorwow_engine {
  Xorwow() = default;
  WAVEPORT_RANDOM Xorwow(unsigned long long seed, unsigned long long sequence,
                         unsigned long long offset) {
    const unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49u);
    const unsigned high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefddu);
    m_state = {
        {},
        {},
        6615241u + high + low,
        {123456789u + low, 362436069u ^ low, 521288629u + high, 88675123u ^ high, 5783321u + low}};
    discard_subsequence(sequence);
    discard(offset);
  }
};
using Philox = rocrand_device::philox4x32_10_engine;

// Normal values come in pairs, and the second waits for the next call of the same kind.
enum class Spare : unsigned char { none, normal, log_normal };

// It has no constructor, as CUDA's has none, so that it can live in shared memory.
template <class Engine> struct RandomState {
  alignas(Engine) unsigned char storage[sizeof(Engine)];
  double spare_double;
  float spare_float;
  Spare double_kind, float_kind;

  WAVEPORT_RANDOM Engine &engine() { return *reinterpret_cast<Engine *>(storage); }
  WAVEPORT_RANDOM unsigned next() { return engine().next(); }
  WAVEPORT_RANDOM float uniform() { return float(next()) * 0x1p-32f + 0x1p-33f; }

  WAVEPORT_RANDOM double uniform53() {
    const unsigned long long low = next(), high = next();
    return double(low ^ high << 21) * 0x1p-53 + 0x1p-54;
  }

  WAVEPORT_RANDOM float2 normal_pair(float) {
    const float radius = sqrtf(-2 * logf(uniform())), angle = uniform() * 6.2831855f;
    return {sinf(angle) * radius, cosf(angle) * radius};
  }

  WAVEPORT_RANDOM double2 normal_pair(double) {
    const double radius = sqrt(-2 * log(uniform53())), angle = uniform53() * 6.283185307179586;
    return {sin(angle) * radius, cos(angle) * radius};
  }

  template <class Real> WAVEPORT_RANDOM Real normal(Spare kind, Spare &held, Real &spare) {
    if (held == kind) return held = Spare::none, spare;
    const auto pair = normal_pair(Real());
    return held = kind, spare = pair.y, pair.x;
  }
};

} // namespace waveport

using wp_curandStateXORWOW = waveport::RandomState<waveport::Xorwow>;
using wp_curandStateXORWOW_t = wp_curandStateXORWOW;
using wp_curandState = wp_curandStateXORWOW;
using wp_curandState_t = wp_curandStateXORWOW;
using wp_curandStatePhilox4_32_10 = waveport::RandomState<waveport::Philox>;
using wp_curandStatePhilox4_32_10_t = wp_curandStatePhilox4_32_10;

#define WAVEPORT_STATE waveport::RandomState<Engine> *state

template <class Engine>
WAVEPORT_RANDOM void hiprand_init(unsigned long long seed, unsigned long long sequence,
                                  unsigned long long offset, WAVEPORT_STATE) {
  *state = {};
  state->engine() = Engine(seed, sequence, offset);
}
template <class Engine> WAVEPORT_RANDOM void skipahead(unsigned long long count, WAVEPORT_STATE) {
  state->engine().discard(count);
}
template <class Engine>
WAVEPORT_RANDOM void skipahead_sequence(unsigned long long count, WAVEPORT_STATE) {
  state->engine().discard_subsequence(count);
}

template <class Engine> WAVEPORT_RANDOM unsigned hiprand(WAVEPORT_STATE) { return state->next(); }
template <class Engine> WAVEPORT_RANDOM uint4 hiprand4(WAVEPORT_STATE) {
  return {state->next(), state->next(), state->next(), state->next()};
}

template <class Engine> WAVEPORT_RANDOM float hiprand_uniform(WAVEPORT_STATE) {
  return state->uniform();
}
template <class Engine> WAVEPORT_RANDOM float4 hiprand_uniform4(WAVEPORT_STATE) {
  return {state->uniform(), state->uniform(), state->uniform(), state->uniform()};
}
WAVEPORT_RANDOM double hiprand_uniform_double(wp_curandStateXORWOW *state) {
  return state->uniform53();
}
WAVEPORT_RANDOM double hiprand_uniform_double(wp_curandStatePhilox4_32_10 *state) {
  return state->next() * 0x1p-32 + 0x1p-32;
}
template <class Engine> WAVEPORT_RANDOM double2 hiprand_uniform2_double(WAVEPORT_STATE) {
  return {state->uniform53(), state->uniform53()};
}
template <class Engine> WAVEPORT_RANDOM double4 hiprand_uniform4_double(WAVEPORT_STATE) {
  return {state->uniform53(), state->uniform53(), state->uniform53(), state->uniform53()};
}

// The normal and log-normal functions of one precision.
#define WAVEPORT_NORMALS(Real, suffix, exponential)                                                \
  template <class Engine> WAVEPORT_RANDOM Real hiprand_normal##suffix(WAVEPORT_STATE) {            \
    return state->normal(waveport::Spare::normal, state->Real##_kind, state->spare_##Real);        \
  }                                                                                                \
  template <class Engine> WAVEPORT_RANDOM Real##2 hiprand_normal2##suffix(WAVEPORT_STATE) {        \
    return state->normal_pair(Real());                                                             \
  }                                                                                                \
  template <class Engine> WAVEPORT_RANDOM Real##4 hiprand_normal4##suffix(WAVEPORT_STATE) {        \
    const Real##2 a = state->normal_pair(Real()), b = state->normal_pair(Real());                  \
    return {a.x, a.y, b.x, b.y};                                                                   \
  }                                                                                                \
  template <class Engine>                                                                          \
  WAVEPORT_RANDOM Real hiprand_log_normal##suffix(WAVEPORT_STATE, Real mean, Real deviation) {     \
    return exponential(mean + deviation * state->normal(waveport::Spare::log_normal,               \
                                                        state->Real##_kind, state->spare_##Real)); \
  }                                                                                                \
  template <class Engine>                                                                          \
  WAVEPORT_RANDOM Real##2 hiprand_log_normal2##suffix(WAVEPORT_STATE, Real mean, Real deviation) { \
    const Real##2 pair = state->normal_pair(Real());                                               \
    return {exponential(mean + deviation * pair.x), exponential(mean + deviation * pair.y)};       \
  }                                                                                                \
  template <class Engine>                                                                          \
  WAVEPORT_RANDOM Real##4 hiprand_log_normal4##suffix(WAVEPORT_STATE, Real mean, Real deviation) { \
    const Real##2 a = hiprand_log_normal2##suffix(state, mean, deviation),                         \
                  b = hiprand_log_normal2##suffix(state, mean, deviation);                         \
    return {a.x, a.y, b.x, b.y};                                                                   \
  }
WAVEPORT_NORMALS(float, , expf)
WAVEPORT_NORMALS(double, _double, exp)

// The discrete distributions use rocRAND's methods, and so give other numbers than CUDA's.
template <class Engine> WAVEPORT_RANDOM unsigned hiprand_poisson(WAVEPORT_STATE, double lambda) {
  return rocrand_poisson(&state->engine(), lambda);
}
template <class Engine> WAVEPORT_RANDOM uint4 hiprand_poisson4(WAVEPORT_STATE, double lambda) {
  return rocrand_poisson4(&state->engine(), lambda);
}
template <class Engine>
WAVEPORT_RANDOM unsigned hiprand_discrete(WAVEPORT_STATE, hiprandDiscreteDistribution_t table) {
  return rocrand_discrete(&state->engine(), table);
}
template <class Engine>
WAVEPORT_RANDOM uint4 hiprand_discrete4(WAVEPORT_STATE, hiprandDiscreteDistribution_t table) {
  return rocrand_discrete4(&state->engine(), table);
}

#undef WAVEPORT_NORMALS
#undef WAVEPORT_STATE
#undef WAVEPORT_RANDOM
