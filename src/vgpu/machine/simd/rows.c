// Operations that are not a function of one lane's values: broadcasts, selects by a lane mask,
// moves between lanes and between registers, and the f16 conversions that the host has in hardware.
#include "vgpu/machine/simd/lanewise.h"

INLINE void merge(uint32_t *to, const uint32_t *from, uint64_t lanes) {
  FOR_EACH_CHUNK(at)
    chunk_store(to + at,
                chunk_select(chunk_bits_of(lanes, at), chunk_load(from + at), chunk_load(to + at)));
}

const Op *SIMD_NAME(merge_row)(Wave *wave, const Op *op, uint64_t lanes) {
  merge(op_result(wave, op), wave->unmasked[0], lanes);
  return op_next(wave, op);
}

const Op *SIMD_NAME(merge_two_rows)(Wave *wave, const Op *op, uint64_t lanes) {
  Row *result = op_result(wave, op);
  merge(result[0], wave->unmasked[0], lanes);
  merge(result[1], wave->unmasked[1], lanes);
  return op_next(wave, op);
}

INLINE const Op *broadcast(Wave *wave, const Op *op, int rows) {
  const uint32_t *words = op_source(wave, op, 0);
  Row *result = op_result(wave, op);
  uint64_t lanes = op_lanes(wave, op);
  for (int row = 0; row < rows; row++) {
    Chunk value = chunk_splat(words[row]);
    ROW_WRITE(result[row], lanes, at, value);
  }
  return op_next(wave, op);
}

static const Op *broadcast_b32(Wave *wave, const Op *op) { return broadcast(wave, op, 1); }
static const Op *broadcast_b64(Wave *wave, const Op *op) { return broadcast(wave, op, 2); }

// `a` is the first source, and the expression gives the chunk of the result at lane `at`.
#define CHUNKWISE(name, setup, chunk)                                                              \
  static const Op *name(Wave *wave, const Op *op) {                                                \
    const uint32_t *a = op_source(wave, op, 0);                                                    \
    setup;                                                                                         \
    uint32_t *result = op_result(wave, op);                                                        \
    uint64_t lanes = op_lanes(wave, op);                                                           \
    ROW_WRITE(result, lanes, at, chunk);                                                           \
    return op_next(wave, op);                                                                      \
  }

CHUNKWISE(widen_f16, , chunk_widen(chunk_load(a + at)))
CHUNKWISE(widen_high_f16, , chunk_widen(chunk_load(a + at) >> 16))
CHUNKWISE(narrow_f16, , chunk_narrow(chunk_load(a + at)))
CHUNKWISE(cndmask_b32, const uint32_t *b = op_source(wave, op, 1);
          uint64_t mask = load_u64(op_source(wave, op, 2)),
          chunk_select(chunk_bits_of(mask, at), chunk_load(b + at), chunk_load(a + at)))

// Copies a row, with zeros outside `lanes`.
INLINE void keep_lanes(uint32_t *to, const uint32_t *from, uint64_t lanes) {
  FOR_EACH_CHUNK(at)
    chunk_store(to + at, chunk_select(chunk_bits_of(lanes, at), chunk_load(from + at), (Chunk){0}));
}

// The lanes that have a source in the table, which is active.
INLINE uint64_t lanes_with_source(const uint32_t *table, uint64_t exec) {
  uint64_t lanes = ~row_signs(table);
  if (exec == ALL_LANES) return lanes;
  uint64_t active = 0;
  FOR_EACH_CHUNK(at) {
    Chunk source = chunk_load(table + at);
    Chunk word = chunk_select(chunk_signs(source << 26), chunk_splat((uint32_t)(exec >> 32)),
                              chunk_splat((uint32_t)exec));
    active |= (uint64_t)chunk_signs(word << (~source & 31)) << at;
  }
  return lanes & active;
}

// The sources are the value, the table of source lanes, and the lanes that the masks enable.
INLINE const Op *dpp(Wave *wave, const Op *op, bool zero_fill) {
  alignas(64) Row value;
  memcpy(value, op_source(wave, op, 0), sizeof value);
  const uint32_t *table = op_source(wave, op, 1);
  uint64_t exec = wave_exec(wave), valid = lanes_with_source(table, exec);
  wave->dpp_lanes = exec & load_u64(op_source(wave, op, 2)) & (zero_fill ? ALL_LANES : valid);
  uint32_t *result = op_result(wave, op);
  uint64_t lanes = op_lanes(wave, op);
  ROW_WRITE(result, lanes, at,
            chunk_select(chunk_bits_of(valid, at), chunk_permute(value, chunk_load(table + at)),
                         (Chunk){0}));
  return op_next(wave, op);
}

static const Op *dpp_or_zero(Wave *wave, const Op *op) { return dpp(wave, op, true); }
static const Op *dpp_or_skip(Wave *wave, const Op *op) { return dpp(wave, op, false); }

// An inactive lane gives 0.
CHUNKWISE(bpermute, alignas(64) Row value; uint32_t offset = op->immediate;
          keep_lanes(value, op_source(wave, op, 1), wave_exec(wave)),
          chunk_permute(value, (chunk_load(a + at) + offset) >> 2))

// Of several lanes that send to one, the highest wins.
static const Op *permute(Wave *wave, const Op *op) {
  const uint32_t *address = op_source(wave, op, 0), *value = op_source(wave, op, 1);
  uint64_t lanes = op_lanes(wave, op);
  memset(wave->unmasked[0], 0, sizeof(Row));
  FOR_EACH_LANE(lane, lanes)
    wave->unmasked[0][(address[lane] + op->immediate) / 4 % MACHINE_LANES] = value[lane];
  return SIMD_NAME(merge_row)(wave, op, lanes);
}

INLINE unsigned selected_lane(const Wave *wave, const Op *op) {
  return *(const uint32_t *)op_source(wave, op, 1) % MACHINE_LANES;
}

static const Op *readlane(Wave *wave, const Op *op) {
  *(uint32_t *)op_result(wave, op) = read_U32(op_source(wave, op, 0), selected_lane(wave, op));
  return op_next(wave, op);
}

static const Op *readfirstlane(Wave *wave, const Op *op) {
  *(uint32_t *)op_result(wave, op) = read_U32(op_source(wave, op, 0), first_lane(wave_exec(wave)));
  return op_next(wave, op);
}

static const Op *writelane(Wave *wave, const Op *op) {
  uint32_t *result = op_result(wave, op);
  result[selected_lane(wave, op)] = *(const uint32_t *)op_source(wave, op, 0);
  return op_next(wave, op);
}

// The register that the immediate names, plus the index in M0. Returns NULL if it is out of range,
// where the hardware reads v0 and writes nothing.
INLINE Row *indexed_rows(Wave *wave, const Op *op) {
  unsigned index = op->immediate + (wave->sgpr[ISA_M0] & 0xff);
  return index + op->bytes / 4 <= ISA_VGPRS ? &wave->vgpr[index] : NULL;
}

static const Op *read_indexed(Wave *wave, const Op *op) {
  Row *source = indexed_rows(wave, op), *result = op_result(wave, op);
  for (int row = 0; row < op->bytes / 4; row++)
    merge(result[row], source ? source[row] : wave->vgpr[0], op_lanes(wave, op));
  return op_next(wave, op);
}

static const Op *write_indexed(Wave *wave, const Op *op) {
  const Row *source = op_source(wave, op, 0);
  Row *result = indexed_rows(wave, op);
  for (int row = 0; result && row < op->bytes / 4; row++)
    merge(result[row], source[row], op_lanes(wave, op));
  return op_next(wave, op);
}

const NamedHandler SIMD_NAME(row_handlers)[] = {
    {"broadcast_b32", broadcast_b32}, {"broadcast_b64", broadcast_b64},
    {"widen_f16", widen_f16},         {"widen_high_f16", widen_high_f16},
    {"narrow_f16", narrow_f16},       {"cndmask_b32", cndmask_b32},
    {"dpp_or_zero", dpp_or_zero},     {"dpp_or_skip", dpp_or_skip},
    {"bpermute", bpermute},           {"permute", permute},
    {"readlane", readlane},           {"readfirstlane", readfirstlane},
    {"writelane", writelane},         {"read_indexed", read_indexed},
    {"write_indexed", write_indexed}, {0},
};
