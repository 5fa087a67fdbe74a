// The stand-in for hipRAND's host API. Every pseudo-random generator is the same counter-based one
// (SplitMix64), so seeds and offsets repeat as they should and the distributions are right, but the
// numbers are not rocRAND's. Nor are rocRAND's the same as cuRAND's. The quasi-random generators
// give a Sobol sequence, which a scrambled one shifts by a constant for each dimension.
#include "standin/numbers.h"
#include "standin/sobol.h"
#include "standin/stand_in.h"

#include <math.h>
#include <pthread.h>

typedef enum {
  RAND_SUCCESS = 0,
  RAND_NOT_INITIALIZED = 101,
  RAND_TYPE_ERROR = 103,
  RAND_OUT_OF_RANGE = 104,
  RAND_LENGTH_NOT_MULTIPLE = 105,
  RAND_LAUNCH_FAILURE = 201,
} RandStatus;

enum { FIRST_PSEUDO = 400, LAST_PSEUDO = 405 };
enum { FIRST_QUASI = 500, SCRAMBLED_SOBOL_32 = 502, SOBOL_64, SCRAMBLED_SOBOL_64 };

typedef struct {
  int kind;
  uint64_t seed, position;
  unsigned dimensions;
  void *stream;
  bool on_host;
} Generator;

typedef enum { BITS, UNIFORM, NORMAL, LOG_NORMAL, POISSON } Distribution;

typedef struct {
  const char *call;
  void *out;
  size_t count;
  Distribution distribution;
  NumberType type;
  double mean, deviation;
  Generator generator;
} Job;

static void announce(void) {
  waveport_stand_in_announce("hipRAND's host calls drew from a stand-in, whose numbers are neither "
                             "rocRAND's nor cuRAND's");
}

static bool is_quasi(const Generator *generator) { return generator->kind >= FIRST_QUASI; }
static uint64_t scramble_constant(unsigned dimension) { return mix(dimension + 1); }

// In (0, 1], in steps that the type can hold, so that rounding never gives 0.
static double unit(uint64_t bits, NumberType type) {
  int digits = type == NUMBER_F16 ? 11 : type == NUMBER_F32 ? 24 : 53;
  return ldexp((bits >> (64 - digits)) + 1, -digits);
}

// A quasi-random number must come from one point, so this inverts the distribution, by Newton's
// method on the logarithm of its tail.
static double normal_quantile(uint64_t bits) {
  bool is_high = bits >> 63;
  double tail = ldexp(((is_high ? ~bits : bits) >> 32) + 0.5, -32), x = sqrt(-2 * log(2 * tail));
  for (int i = 0; i < 5; i++) {
    double beyond = erfc(x * M_SQRT1_2) / 2;
    x += log(beyond / tail) * beyond * sqrt(2 * M_PI) * exp(x * x / 2);
  }
  return is_high ? x : -x;
}

// Adds up the probabilities from eight deviations below the mean.
static double poisson_quantile(double share, double mean) {
  double count = fmax(0, floor(mean - 8 * sqrt(mean)));
  double chance = exp(count * log(mean) - mean - lgamma(count + 1));
  while (share > chance && (count < mean || chance > 0x1p-60))
    share -= chance, chance *= mean / ++count;
  return count;
}

static long double draw(const Job *job, uint64_t bits) {
  if (job->distribution == BITS) return bits >> (64 - 8 * number_size(job->type));
  if (job->distribution == UNIFORM) return unit(bits, job->type);
  if (job->distribution == POISSON) return poisson_quantile(unit(bits, NUMBER_F64), job->mean);
  double normal = is_quasi(&job->generator) ? normal_quantile(bits)
                                            : sqrt(-2 * log(unit(bits, NUMBER_F64))) *
                                                  cos(2 * M_PI * unit(mix(bits), NUMBER_F64));
  normal = job->mean + job->deviation * normal;
  return job->distribution == NORMAL ? normal : exp(normal);
}

// Quasi-random numbers come one dimension after another.
static void fill(void *data) {
  const Job *job = data;
  const Generator *g = &job->generator;
  if (!g->on_host)
    waveport_stand_in_touch(job->call, job->out, job->count * number_size(job->type), true);
  const SobolVectors *vectors = is_quasi(g) ? sobol_vectors(g->dimensions) : NULL;
  bool scrambles = g->kind == SCRAMBLED_SOBOL_32 || g->kind == SCRAMBLED_SOBOL_64;
  size_t points = job->count / g->dimensions;
  for (unsigned d = 0; d < g->dimensions; d++)
    for (size_t i = 0; i < points; i++) {
      uint64_t at = g->position + i;
      uint64_t bits = vectors ? sobol_point(vectors[d], at) ^ (scrambles ? scramble_constant(d) : 0)
                              : mix(mix(g->seed) + (at + 1) * 0x9e3779b97f4a7c15);
      number_store(job->type, job->out, d * points + i, draw(job, bits));
    }
}

static RandStatus generate(Generator *generator, Job job) {
  if (!generator) return RAND_NOT_INITIALIZED;
  if (job.count % generator->dimensions) {
    waveport_stand_in_reject(job.call, "the count is no multiple of the dimensions");
    return RAND_LENGTH_NOT_MULTIPLE;
  }
  if (job.distribution == POISSON && !(job.mean > 0 && job.mean < UINT32_MAX)) {
    waveport_stand_in_reject(job.call, "lambda is out of range");
    return RAND_OUT_OF_RANGE;
  }
  announce();
  job.generator = *generator;
  generator->position += job.count / generator->dimensions;
  if (generator->on_host) return fill(&job), RAND_SUCCESS;
  return stand_in_submit(generator->stream, fill, &job, sizeof job) ? RAND_SUCCESS
                                                                    : RAND_LAUNCH_FAILURE;
}

static RandStatus create(Generator **generator, int kind, bool on_host) {
  if (!generator || !((kind >= FIRST_PSEUDO && kind <= LAST_PSEUDO) ||
                      (kind >= FIRST_QUASI && kind <= SCRAMBLED_SOBOL_64)))
    return RAND_TYPE_ERROR;
  *generator = stand_in_allocate(1, sizeof **generator);
  **generator = (Generator){kind, .dimensions = 1, .on_host = on_host};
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

RandStatus hiprandSetQuasiRandomGeneratorDimensions(Generator *generator, unsigned dimensions) {
  if (!generator) return RAND_NOT_INITIALIZED;
  if (!is_quasi(generator)) return RAND_TYPE_ERROR;
  if (dimensions < 1 || dimensions > SOBOL_DIMENSION_LIMIT) return RAND_OUT_OF_RANGE;
  return generator->dimensions = dimensions, RAND_SUCCESS;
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
    return generate(generator, (Job){__func__, out, count, distribution, type, .mean = 0});        \
  }

#define SHAPED(Name, distribution, type, Real)                                                     \
  RandStatus hiprandGenerate##Name(Generator *generator, void *out, size_t count, Real mean,       \
                                   Real deviation) {                                               \
    return generate(generator,                                                                     \
                    (Job){__func__, out, count, distribution, type, mean, deviation, {0}});        \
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

RandStatus hiprandGeneratePoisson(Generator *generator, void *out, size_t count, double mean) {
  return generate(generator, (Job){__func__, out, count, POISSON, NUMBER_U32, .mean = mean});
}

// The tables that a program hands to the Sobol generators in its kernels

static struct {
  uint32_t vectors[SOBOL_DIMENSION_LIMIT][32], narrow_constants[SOBOL_DIMENSION_LIMIT];
  uint64_t constants[SOBOL_DIMENSION_LIMIT];
} tables;

static void fill_tables(void) {
  const SobolVectors *vectors = sobol_vectors(SOBOL_DIMENSION_LIMIT);
  for (unsigned d = 0; d < SOBOL_DIMENSION_LIMIT; d++) {
    for (int i = 0; i < 32; i++) tables.vectors[d][i] = vectors[d][i] >> 32;
    tables.constants[d] = scramble_constant(d);
    tables.narrow_constants[d] = tables.constants[d] >> 32;
  }
}

static RandStatus give(const void **answer, const void *table) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!answer) return RAND_OUT_OF_RANGE;
  announce();
  pthread_once(&once, fill_tables);
  return *answer = table, RAND_SUCCESS;
}

RandStatus hiprandGetDirectionVectors32(const void **answer) {
  return give(answer, tables.vectors);
}
RandStatus hiprandGetDirectionVectors64(const void **answer) {
  return give(answer, sobol_vectors(1));
}
RandStatus hiprandGetScrambleConstants32(const void **answer) {
  return give(answer, tables.narrow_constants);
}
RandStatus hiprandGetScrambleConstants64(const void **answer) {
  return give(answer, tables.constants);
}
