// Finds handlers by name. The files in simd/ are compiled once for each host instruction set, and
// the choice among them is made here, once.
#include "vgpu/machine/op.h"

#include <pthread.h>
#include <stdlib.h>

#define DECLARE_TABLES(isa)                                                                        \
  extern const NamedHandler integer_handlers_##isa[], float_handlers_##isa[],                      \
      row_handlers_##isa[], access_handlers_##isa[], matrix_handlers_##isa[]
#define TABLES(isa)                                                                                \
  integer_handlers_##isa, float_handlers_##isa, row_handlers_##isa, access_handlers_##isa,         \
      matrix_handlers_##isa

DECLARE_TABLES(avx512);
DECLARE_TABLES(avx2);
DECLARE_TABLES(baseline);
extern const NamedHandler rare_handlers[], scalar_handlers[];

enum { AVX512, AVX2, BASELINE, SIMD_TABLES = 5, BUCKETS = 2048 };

static const struct {
  const char *name;
  const NamedHandler *tables[SIMD_TABLES];
} VARIANTS[] = {
    [AVX512] = {"avx512", {TABLES(avx512)}},
    [AVX2] = {"avx2", {TABLES(avx2)}},
    [BASELINE] = {"baseline", {TABLES(baseline)}},
};

static const NamedHandler *buckets[BUCKETS];

static int choose_variant(void) {
  __builtin_cpu_init();
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
              __builtin_cpu_supports("bmi2");
  bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  int best = avx512 ? AVX512 : avx2 ? AVX2 : BASELINE;
  const char *cap = getenv("WAVEPORT_SIMD");
  for (int variant = best; cap && variant <= BASELINE; variant++)
    if (!strcmp(cap, VARIANTS[variant].name)) return variant;
  return best;
}

static const NamedHandler **bucket_of(const char *name) {
  uint32_t hash = 0;
  for (const char *c = name; *c; c++) hash = hash * 101 + (unsigned char)*c;
  while (buckets[hash % BUCKETS] && strcmp(buckets[hash % BUCKETS]->name, name) != 0) hash++;
  return &buckets[hash % BUCKETS];
}

static void add_table(const NamedHandler *table) {
  for (; table->name; table++) *bucket_of(table->name) = table;
}

static void add_tables(void) {
  int variant = choose_variant();
  for (int i = 0; i < SIMD_TABLES; i++) add_table(VARIANTS[variant].tables[i]);
  add_table(rare_handlers);
  add_table(scalar_handlers);
}

Handler *handler_find(const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, add_tables);
  const NamedHandler *found = *bucket_of(name);
  return found ? found->run : NULL;
}
