// The stand-in for hipRAND's host API. Every pseudo-random generator is the same counter-based one
// (SplitMix64), so seeds and offsets repeat as they should and the distributions are right, but the
// numbers are not rocRAND's. Nor are rocRAND's the same as cuRAND's.
#include "base/vgpu_stand_in.h"
#include "standin/numbers.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

typedef enum {
  RAND_SUCCESS = 0,
  RAND_NOT_INITIALIZED = 101,
  RAND_ALLOCATION_FAILED = 102,
  RAND_TYPE_ERROR = 103,
  RAND_LAUNCH_FAILURE = 201,
  RAND_NOT_IMPLEMENTED = 1000,
} RandStatus;

enum { FIRST_PSEUDO = 400, LAST_PSEUDO = 405, FIRST_QUASI = 500, LAST_QUASI = 504 };

typedef struct {
  uint64_t seed, position;
  void *stream;
  bool on_host;
} Generator;

typedef enum { BITS, UNIFORM, NORMAL, LOG_NORMAL } Distribution;

static uint64_t mix(uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

// In (0, 1], in steps that the type can hold, so that rounding never gives 0.
static double unit(uint64_t bits, NumberType type) {
  int digits = type == NUMBER_F16 ? 11 : type == NUMBER_F32 ? 24 : 53;
  return ldexp((bits >> (64 - digits)) + 1, -digits);
}

static long double draw(uint64_t bits, Distribution distribution, NumberType type, double mean,
                        double deviation) {
  if (distribution == BITS) return bits;
  if (distribution == UNIFORM) return unit(bits, type);
  double radius = sqrt(-2 * log(unit(bits, NUMBER_F64)));
  double normal = mean + deviation * radius * cos(2 * M_PI * unit(mix(bits), NUMBER_F64));
  return distribution == NORMAL ? normal : exp(normal);
}

static RandStatus generate(const char *call, Generator *generator, void *out, size_t count,
                           Distribution distribution, NumberType type, double mean,
                           double deviation) {
  if (!generator) return RAND_NOT_INITIALIZED;
  waveport_stand_in_announce("hipRAND's host calls drew from a stand-in, whose numbers are neither "
                             "rocRAND's nor cuRAND's");
  if (!generator->on_host) {
    if (!waveport_stand_in_begin(call, generator->stream)) return RAND_LAUNCH_FAILURE;
    waveport_stand_in_touch(call, out, count * number_size(type), true);
  }
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = mix(mix(generator->seed) + ++generator->position * 0x9e3779b97f4a7c15);
    number_store(type, out, i, draw(bits, distribution, type, mean, deviation));
  }
  return RAND_SUCCESS;
}

static RandStatus create(Generator **generator, int kind, bool on_host) {
  if (kind >= FIRST_QUASI && kind <= LAST_QUASI) {
    waveport_stand_in_refuse("quasi-random generators");
    return RAND_NOT_IMPLEMENTED;
  }
  if (!generator || kind < FIRST_PSEUDO || kind > LAST_PSEUDO) return RAND_TYPE_ERROR;
  if (!(*generator = calloc(1, sizeof **generator))) return RAND_ALLOCATION_FAILED;
  (*generator)->on_host = on_host;
  return RAND_SUCCESS;
}

static RandStatus check(const Generator *generator) {
  return generator ? RAND_SUCCESS : RAND_NOT_INITIALIZED;
}

RandStatus hiprandCreateGenerator(Generator **generator, int kind) {
  return create(generator, kind, false);
}
RandStatus hiprandCreateGeneratorHost(Generator **generator, int kind) {
  return create(generator, kind, true);
}

RandStatus hiprandDestroyGenerator(Generator *generator) {
  RandStatus status = check(generator);
  free(generator);
  return status;
}

RandStatus hiprandSetPseudoRandomGeneratorSeed(Generator *generator, unsigned long long seed) {
  if (generator) generator->seed = seed, generator->position = 0;
  return check(generator);
}

RandStatus hiprandSetGeneratorOffset(Generator *generator, unsigned long long offset) {
  if (generator) generator->position = offset;
  return check(generator);
}

RandStatus hiprandSetStream(Generator *generator, void *stream) {
  if (generator) generator->stream = stream;
  return check(generator);
}

// There is one ordering, and no state to set up.
RandStatus hiprandSetGeneratorOrdering(const Generator *generator) { return check(generator); }
RandStatus hiprandGenerateSeeds(const Generator *generator) { return check(generator); }

#define PLAIN(Name, distribution, type)                                                            \
  RandStatus hiprandGenerate##Name(Generator *generator, void *out, size_t count) {                \
    return generate(__func__, generator, out, count, distribution, type, 0, 0);                    \
  }

#define SHAPED(Name, distribution, type, Real)                                                     \
  RandStatus hiprandGenerate##Name(Generator *generator, void *out, size_t count, Real mean,       \
                                   Real deviation) {                                               \
    return generate(__func__, generator, out, count, distribution, type, mean, deviation);         \
  }

PLAIN(, BITS, NUMBER_U32)
PLAIN(Char, BITS, NUMBER_U8)
PLAIN(LongLong, BITS, NUMBER_U64)
PLAIN(Uniform, UNIFORM, NUMBER_F32)
PLAIN(UniformDouble, UNIFORM, NUMBER_F64)
PLAIN(UniformHalf, UNIFORM, NUMBER_F16)
SHAPED(Normal, NORMAL, NUMBER_F32, float)
SHAPED(NormalDouble, NORMAL, NUMBER_F64, double)
SHAPED(LogNormal, LOG_NORMAL, NUMBER_F32, float)
SHAPED(LogNormalDouble, LOG_NORMAL, NUMBER_F64, double)
