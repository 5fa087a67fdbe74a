// What each atomic operation makes of the old value m and the operands a and b. LDS belongs to one
// host thread, so its atomics are plain loops.
#include "vgpu/machine/memory.h"
#include "vgpu/machine/simd/float_lanes.h"

typedef uint64_t U64;
typedef int64_t I64;

static U32 add_f16_pairs(U32 a, U32 b) {
  return float_to_f16(f16_to_float(a) + f16_to_float(b)) |
         float_to_f16(f16_to_float(a >> 16) + f16_to_float(b >> 16)) << 16;
}

static U32 add_bf16_pairs(U32 a, U32 b) {
  return float_to_bf16(bf16_to_float(a) + bf16_to_float(b)) |
         float_to_bf16(bf16_to_float(a >> 16) + bf16_to_float(b >> 16)) << 16;
}

// Each dword of `data` that has its top bit set is stored, without that bit.
static U64 exchange_marked(U64 old, U64 data) {
  U64 marked = (data >> 31 & 0x100000001) * UINT32_MAX;
  return (old & ~marked) | (data & marked & 0x7fffffff7fffffff);
}

// clang-format off
#define OF_BOTH_WIDTHS(X, bits) \
  X(swap_b##bits, U##bits, a) \
  X(cmpswap_b##bits, U##bits, m == b ? a : m) \
  X(add_u##bits, U##bits, m + a) \
  X(sub_u##bits, U##bits, m - a) \
  X(rsub_u##bits, U##bits, a - m) \
  X(inc_u##bits, U##bits, m >= a ? 0 : m + 1) \
  X(dec_u##bits, U##bits, m == 0 || m > a ? a : m - 1) \
  X(min_i##bits, I##bits, MIN(m, a)) \
  X(max_i##bits, I##bits, MAX(m, a)) \
  X(min_u##bits, U##bits, MIN(m, a)) \
  X(max_u##bits, U##bits, MAX(m, a)) \
  X(and_b##bits, U##bits, m & a) \
  X(or_b##bits, U##bits, m | a) \
  X(xor_b##bits, U##bits, m ^ a) \
  X(mskor_b##bits, U##bits, (m & ~a) | b) \
  X(cmpswap_f##bits, F##bits, m == b ? a : m) \
  X(add_f##bits, F##bits, m + a) \
  X(min_f##bits, F##bits, minimum_f##bits(m, a)) \
  X(max_f##bits, F##bits, maximum_f##bits(m, a))

#define OPERATIONS(X) \
  OF_BOTH_WIDTHS(X, 32) \
  OF_BOTH_WIDTHS(X, 64) \
  X(pk_add_f16, U32, add_f16_pairs(m, a)) \
  X(pk_add_bf16, U32, add_bf16_pairs(m, a)) \
  X(wrap_b32, U32, m >= a ? m - a : m + b) \
  X(condxchg_b64, U64, exchange_marked(m, a))
// clang-format on

INLINE U64 read_lane(const Row *rows, unsigned lane, size_t bytes) {
  return bytes == 8 ? pair_value(read_Pair(rows, lane)) : rows[0][lane];
}

// Returns whether any lane changed anything. `result` may be NULL.
INLINE bool update_lanes(Wave *wave, const Op *op, Row *result, size_t bytes,
                         U64 (*apply)(U64, U64, U64)) {
  const uint32_t *address = op_source(wave, op, 0);
  const Row *data = op_source(wave, op, 1), *data2 = op_source(wave, op, 2);
  char *lds = wave->lds;
  uint32_t offset = op->immediate;
  int64_t last = (int64_t)wave->lds_bytes - (int64_t)bytes;
  U64 changes = 0;
  FOR_EACH_LANE(lane, wave_exec(wave)) {
    uint32_t at = address[lane] + offset;
    U64 old = 0;
    if (__builtin_expect(at <= last, true)) {
      memcpy(&old, lds + at, bytes);
      U64 new = apply(old, read_lane(data, lane, bytes), read_lane(data2, lane, bytes));
      memcpy(lds + at, &new, bytes);
      changes |= old ^ new;
    }
    for (size_t row = 0; result && row < bytes / 4; row++) result[row][lane] = old >> 32 * row;
  }
  return changes;
}

static void report_strays(Wave *wave, const Op *op) {
  const uint32_t *address = op_source(wave, op, 0);
  uint32_t highest = 0;
  if (wave_exec(wave) == ALL_LANES)
    for (int lane = 0; lane < MACHINE_LANES; lane++)
      highest = MAX(highest, address[lane] + op->immediate);
  else
    FOR_EACH_LANE(lane, wave_exec(wave)) highest = MAX(highest, address[lane] + op->immediate);
  if (wave_exec(wave) && (uint64_t)highest + op->bytes > wave->quiet_lds_bytes)
    observe_lds_access(wave, op, address, wave_exec(wave));
}

INLINE const Op *update_lds(Wave *wave, const Op *op, size_t bytes, U64 (*apply)(U64, U64, U64)) {
  if (wave->core->reports_strays) report_strays(wave, op);
  if (!op->dst)
    update_lanes(wave, op, NULL, bytes, apply);
  else if (!update_lanes(wave, op, op_result(wave, op), bytes, apply))
    wave_wait(wave, op->pc, &wave->core->activity.naps);
  return op_next(wave, op);
}

#define DEFINE(name, Type, expression)                                                             \
  static U64 name(U64 old, U64 data, U64 data2) {                                                  \
    Type m, a, b;                                                                                  \
    memcpy(&m, &old, sizeof m);                                                                    \
    memcpy(&a, &data, sizeof a);                                                                   \
    memcpy(&b, &data2, sizeof b);                                                                  \
    U64 result = 0;                                                                                \
    memcpy(&result, &(Type){expression}, sizeof m);                                                \
    return result;                                                                                 \
  }                                                                                                \
  static const Op *name##_in_lds(Wave *wave, const Op *op) {                                       \
    return update_lds(wave, op, sizeof(Type), name);                                               \
  }

OPERATIONS(DEFINE)

#define ENTRY(name, ...) {#name, name, name##_in_lds},
const AtomicOperation atomic_operations[] = {OPERATIONS(ENTRY)};

int atomic_find(const char *name) {
  for (size_t i = 0; i < sizeof atomic_operations / sizeof *atomic_operations; i++)
    if (!strcmp(atomic_operations[i].name, name)) return (int)i;
  return -1;
}
