// Loads and stores on whole rows. A handler turns the lanes' addresses into 32-bit offsets from one
// host pointer and checks them all at once. A mover then takes a chunk at a time, with short cuts
// for lanes that share an address or have consecutive ones. See access.c for the ops' operands.
#include "vgpu/machine/memory.h"
#include "vgpu/machine/simd/lanewise.h"

#define FOR_EACH_DWORD(i, dwords) _Pragma("GCC unroll 4") for (int i = 0; i < (dwords); i++)

// A lane's data is at origin + (int32_t)(offsets[lane] + bias).
typedef void Move(Row *data, char *origin, const uint32_t *offsets, uint32_t bias, uint64_t lanes);

// Other threads may be looking, and programs count on 8 and 16 bytes moving at once.
INLINE void read_whole(uint32_t *to, const char *from, int dwords) {
  typedef uint64_t Unaligned __attribute__((aligned(1)));
  if (dwords == 2)
    store_u64(to, *(const volatile Unaligned *)from);
  else if (dwords == 4)
    _mm_storeu_si128((__m128i_u *)to, *(const volatile __m128i_u *)from);
  else
    memcpy(to, from, 4 * dwords);
}

// From the lanes' elements, one after another, to a chunk for each dword of an element.
INLINE void unzip(Chunk *out, const void *elements, int dwords) {
  Chunk in[4] = {0};
  FOR_EACH_DWORD(i, dwords) in[i] = chunk_load((const char *)elements + i * sizeof(Chunk));
  if (dwords == 3) {
    FOR_EACH_DWORD(i, 3) out[i] = chunk_permute((U32 *)in, 3 * chunk_lane_numbers() + i);
  } else if (dwords == 4) {
    Chunk even[2] = {chunk_evens(in[0], in[1]), chunk_evens(in[2], in[3])};
    Chunk odd[2] = {chunk_odds(in[0], in[1]), chunk_odds(in[2], in[3])};
    out[0] = chunk_evens(even[0], even[1]);
    out[1] = chunk_evens(odd[0], odd[1]);
    out[2] = chunk_odds(even[0], even[1]);
    out[3] = chunk_odds(odd[0], odd[1]);
  } else {
    out[0] = chunk_evens(in[0], in[1]);
    out[1] = chunk_odds(in[0], in[1]);
  }
}

// The reverse of unzip, for the chunk at lane `at`.
INLINE void zip(void *elements, const Row *data, int at, int dwords) {
  Chunk out[4], first = chunk_load(data[0] + at), second = chunk_load(data[1] + at);
  if (dwords == 3) {
    Chunk in[4] = {first, second, chunk_load(data[2] + at)};
    FOR_EACH_DWORD(i, 3) {
      Chunk place = chunk_lane_numbers() + i * CHUNK_LANES;
      out[i] = chunk_permute((U32 *)in, place % 3 * CHUNK_LANES + place / 3);
    }
  } else if (dwords == 4) {
    Chunk third = chunk_load(data[2] + at), fourth = chunk_load(data[3] + at);
    Chunk even[2] = {chunk_zip_low(first, third), chunk_zip_high(first, third)};
    Chunk odd[2] = {chunk_zip_low(second, fourth), chunk_zip_high(second, fourth)};
    for (int i = 0; i < 2; i++) {
      out[2 * i] = chunk_zip_low(even[i], odd[i]);
      out[2 * i + 1] = chunk_zip_high(even[i], odd[i]);
    }
  } else {
    out[0] = chunk_zip_low(first, second);
    out[1] = chunk_zip_high(first, second);
  }
  FOR_EACH_DWORD(i, dwords) chunk_store((char *)elements + i * sizeof(Chunk), out[i]);
}

// Whether the offsets of the lanes of `bits` are start + stride * lane.
INLINE bool steps_by(Chunk offsets, unsigned bits, uint32_t start, uint32_t stride) {
  return !(bits & ~chunk_equal(offsets, chunk_lane_numbers() * stride + start));
}

// Whether all lanes are active, and their offsets go up by `stride`.
INLINE bool is_dense(const uint32_t *offsets, uint64_t lanes, uint32_t stride) {
  if (lanes != ALL_LANES || offsets[1] - offsets[0] != stride) return false;
  Chunk expected = chunk_lane_numbers() * stride + offsets[0], differences = {0};
  FOR_EACH_CHUNK(at) differences |= chunk_load(offsets + at) ^ (expected + at * stride);
  return chunk_equal(differences, (Chunk){0}) == CHUNK_FULL;
}

INLINE void load_chunk(Chunk *out, const char *origin, const uint32_t *offsets, uint32_t bias,
                       unsigned bits, int dwords) {
  int lane = first_lane(bits), bytes = 4 * dwords;
  Chunk chunk = chunk_load(offsets);
  uint32_t first = offsets[lane];
  const char *address = origin + (int32_t)(first + bias);
  alignas(64) uint32_t elements[4 * CHUNK_LANES];
  if (steps_by(chunk, bits, first, 0)) {
    read_whole(elements, address, dwords);
    FOR_EACH_DWORD(i, dwords) out[i] = chunk_splat(elements[i]);
  } else if (steps_by(chunk, bits, first - 4 * lane, 4)) {
    // Wider elements overlap here, as when a stencil's neighbours are read at once.
    FOR_EACH_DWORD(i, dwords)
      out[i] = bits == CHUNK_FULL ? chunk_load(address + 4 * i)
                                  : chunk_load_some(bits, address + 4 * (i - lane));
  } else if (dwords == 1) {
    out[0] = chunk_gather(bits, origin, chunk + bias);
  } else if (bits == CHUNK_FULL && steps_by(chunk, bits, first, bytes)) {
    unzip(out, address, dwords);
  } else {
    FOR_EACH_LANE(i, bits)
      read_whole(elements + dwords * i, origin + (int32_t)(offsets[i] + bias), dwords);
    unzip(out, elements, dwords);
  }
}

INLINE void store_chunk(const Row *data, int at, char *origin, const uint32_t *offsets,
                        uint32_t bias, unsigned bits, int dwords) {
  int lane = first_lane(bits), bytes = 4 * dwords;
  char *address = origin + (int32_t)(offsets[lane] + bias);
  bool consecutive = steps_by(chunk_load(offsets), bits, offsets[lane] - bytes * lane, bytes);
  if (dwords == 1 && consecutive && bits == CHUNK_FULL) {
    chunk_store(address, chunk_load(data[0] + at));
  } else if (dwords == 1 && consecutive) {
    chunk_store_some(bits, address - 4 * lane, chunk_load(data[0] + at));
  } else if (dwords == 1) {
    FOR_EACH_LANE(i, bits) memcpy(origin + (int32_t)(offsets[i] + bias), &data[0][at + i], 4);
  } else if (bits == CHUNK_FULL && consecutive) {
    zip(address, data, at, dwords);
  } else {
    alignas(64) uint32_t elements[4 * CHUNK_LANES];
    zip(elements, data, at, dwords);
    FOR_EACH_LANE(i, bits)
      memcpy(origin + (int32_t)(offsets[i] + bias), elements + dwords * i, bytes);
  }
}

INLINE void load_dwords(Row *data, const char *origin, const uint32_t *offsets, uint32_t bias,
                        uint64_t lanes, int dwords) {
  if (dwords == 1 && is_dense(offsets, lanes, 4)) {
    const char *from = origin + (int32_t)(offsets[0] + bias);
    FOR_EACH_CHUNK(at) chunk_store(data[0] + at, chunk_load(from + 4 * at));
    return;
  }
  for (int at = 0; at < MACHINE_LANES; at += CHUNK_LANES) {
    unsigned bits = chunk_bits_of(lanes, at);
    Chunk loaded[4];
    if (bits == CHUNK_FULL) {
      load_chunk(loaded, origin, offsets + at, bias, CHUNK_FULL, dwords);
      FOR_EACH_DWORD(i, dwords) chunk_store(data[i] + at, loaded[i]);
    } else if (bits) {
      load_chunk(loaded, origin, offsets + at, bias, bits, dwords);
      FOR_EACH_DWORD(i, dwords) chunk_merge(bits, data[i] + at, loaded[i]);
    }
  }
}

INLINE void store_dwords(const Row *data, char *origin, const uint32_t *offsets, uint32_t bias,
                         uint64_t lanes, int dwords) {
  if (dwords == 1 && is_dense(offsets, lanes, 4)) {
    char *to = origin + (int32_t)(offsets[0] + bias);
    FOR_EACH_CHUNK(at) chunk_store(to + 4 * at, chunk_load(data[0] + at));
    return;
  }
  for (int at = 0; at < MACHINE_LANES; at += CHUNK_LANES)
    if (chunk_bits_of(lanes, at))
      store_chunk(data, at, origin, offsets + at, bias, chunk_bits_of(lanes, at), dwords);
}

#define DEFINE_DWORD_MOVER(name, move, dwords)                                                     \
  static void name(Row *data, char *origin, const uint32_t *offsets, uint32_t bias,                \
                   uint64_t lanes) {                                                               \
    move(data, origin, offsets, bias, lanes, dwords);                                              \
  }

DEFINE_DWORD_MOVER(load_b32, load_dwords, 1)
DEFINE_DWORD_MOVER(load_b64, load_dwords, 2)
DEFINE_DWORD_MOVER(load_b96, load_dwords, 3)
DEFINE_DWORD_MOVER(load_b128, load_dwords, 4)
DEFINE_DWORD_MOVER(store_b32, store_dwords, 1)
DEFINE_DWORD_MOVER(store_b64, store_dwords, 2)
DEFINE_DWORD_MOVER(store_b96, store_dwords, 3)
DEFINE_DWORD_MOVER(store_b128, store_dwords, 4)

// `move` is a statement that copies between `*memory` and `*lane_data`.
#define DEFINE_NARROW_MOVER(name, Type, move)                                                      \
  static void name(Row *data, char *origin, const uint32_t *offsets, uint32_t bias,                \
                   uint64_t lanes) {                                                               \
    typedef Type Unaligned __attribute__((aligned(1)));                                            \
    if (is_dense(offsets, lanes, sizeof(Type))) {                                                  \
      Unaligned *memory = (Unaligned *)(origin + (int32_t)(offsets[0] + bias));                    \
      uint32_t *lane_data = data[0];                                                               \
      INDEPENDENT for (int i = 0; i < MACHINE_LANES; i++, memory++, lane_data++) move;             \
      return;                                                                                      \
    }                                                                                              \
    FOR_EACH_LANE(lane, lanes) {                                                                   \
      Unaligned *memory = (Unaligned *)(origin + (int32_t)(offsets[lane] + bias));                 \
      uint32_t *lane_data = &data[0][lane];                                                        \
      move;                                                                                        \
    }                                                                                              \
  }

DEFINE_NARROW_MOVER(load_u8, uint8_t, *lane_data = *memory)
DEFINE_NARROW_MOVER(load_i8, int8_t, *lane_data = (uint32_t)*memory)
DEFINE_NARROW_MOVER(load_u16, uint16_t, *lane_data = *memory)
DEFINE_NARROW_MOVER(load_i16, int16_t, *lane_data = *memory)
DEFINE_NARROW_MOVER(store_b8, uint8_t, *memory = *lane_data)
DEFINE_NARROW_MOVER(store_b16, uint16_t, *memory = *lane_data)

static Move *const MOVES[2 * MOVE_STORES] = {
    load_u8,  load_i8,  load_u16,  load_i16,  load_b32,  load_b64,  load_b96,  load_b128,
    store_b8, store_b8, store_b16, store_b16, store_b32, store_b64, store_b96, store_b128,
};

INLINE bool stores(const Op *op) { return op->variant >= MOVE_STORES; }

// What a load gives the lanes that a range check turned away.
static void clear_lanes(Wave *wave, const Op *op, uint64_t lanes) {
  Row *data = op_result(wave, op);
  for (int row = 0; !stores(op) && row < (op->bytes + 3) / 4; row++)
    ROW_WRITE(data[row], lanes, at, (Chunk){0});
}

// A wave's few loads are too far apart in the host's instruction stream to overlap, so each would
// wait for memory alone. This fetches what the instruction will want in a few turns if it keeps its
// stride, or else what the next workgroup probably will.
INLINE void prefetch(Slot *slot, uint64_t address, const uint32_t *offsets, uint32_t first,
                     int bytes) {
  enum { CACHED_BYTES = 256 * 1024, TURNS = 4, NEARBY = 256 };
  if (slot->known.range.end - slot->known.range.start <= CACHED_BYTES) return;
  uint64_t stride = address - slot->address;
  uint64_t ahead =
      address + (stride == slot->stride && stride > NEARBY / TURNS ? TURNS * stride : NEARBY);
  slot->address = address;
  slot->stride = stride;
  int lanes_in_line = bytes <= 4 ? 16 : bytes <= 8 ? 8 : 4;
  for (int lane = 0; lane < MACHINE_LANES; lane += lanes_in_line)
    __builtin_prefetch((const void *)(ahead + (int32_t)(offsets[lane] - first)));
}

// `address` is that of the first of `lanes`, and the others differ from it as their offsets do.
// Returns those that can move with it: none unless it lies in the quiet part of a range.
INLINE uint64_t lanes_in_range(Core *core, const Op *op, uint64_t address, const uint32_t *offsets,
                               uint64_t lanes) {
  const uint32_t reach = 1u << 30;
  const KnownRange *known = memory_quiet_range(core, op->slot, address, op->bytes);
  if (!known || (stores(op) && (known->range.read_only || core->watch_stores))) return 0;
  uint32_t first = offsets[first_lane(lanes)];
  uint32_t below = (uint32_t)MIN(address - known->quiet.start, MIN(first, reach));
  uint32_t above = (uint32_t)MIN(known->quiet.end - op->bytes - address, MIN(~first, reach));
  return lanes_within(lanes, offsets, first - below, below + above);
}

// Returns false, having done nothing, unless all lanes are in one range.
INLINE bool move_global(Wave *wave, const Op *op, uint64_t address, const uint32_t *offsets,
                        uint64_t lanes) {
  Core *core = wave->core;
  if (lanes != lanes_in_range(core, op, address, offsets, lanes)) return false;
  uint32_t first = offsets[first_lane(lanes)];
  if (stores(op)) core->activity.changes++;
  prefetch(&core->slots[op->slot], address, offsets, first, op->bytes);
  MOVES[op->variant](op_result(wave, op), (char *)address, offsets, -first, lanes);
  return true;
}

// The same for pointers into a few ranges, as when the compiler merges the two sides of an `if`.
// A load that replaces its pointers does so only in the lanes that it is done with.
static bool move_in_parts(Wave *wave, const Op *op, const Row *pointers, uint64_t lanes) {
  enum { MOST_PARTS = 4 };
  uint64_t parts[MOST_PARTS];
  int count = 0;
  for (; lanes; lanes &= ~parts[count++]) {
    Pair first = read_Pair(pointers, first_lane(lanes));
    if (count == MOST_PARTS) return false;
    parts[count] = lanes_in_range(wave->core, op, pair_value(first) + op->immediate, pointers[0],
                                  lanes_within(lanes, pointers[1], first.high, 0));
    if (!parts[count]) return false;
  }
  if (stores(op)) wave->core->activity.changes++;
  for (int i = 0; i < count; i++) {
    Pair first = read_Pair(pointers, first_lane(parts[i]));
    MOVES[op->variant](op_result(wave, op), (char *)(pair_value(first) + op->immediate),
                       pointers[0], -first.low, parts[i]);
  }
  return true;
}

INLINE uint64_t lanes_in_lds(const Op *op, const uint32_t *offsets, uint64_t lanes, uint32_t size) {
  return size >= op->bytes ? lanes_within(lanes, offsets, -op->immediate, size - op->bytes) : 0;
}

static void move_lds_with_strays(Wave *wave, const Op *op, const uint32_t *offsets,
                                 uint64_t lanes) {
  if (wave->core->reports_strays) observe_lds_access(wave, op, offsets, lanes);
  uint64_t inside = lanes_in_lds(op, offsets, lanes, wave->lds_bytes);
  MOVES[op->variant](op_result(wave, op), wave->lds, offsets, op->immediate, inside);
  clear_lanes(wave, op, lanes & ~inside);
}

INLINE void move_lds(Wave *wave, const Op *op, const uint32_t *offsets, uint64_t lanes) {
  if (lanes == lanes_in_lds(op, offsets, lanes, wave->quiet_lds_bytes))
    MOVES[op->variant](op_result(wave, op), wave->lds, offsets, op->immediate, lanes);
  else
    move_lds_with_strays(wave, op, offsets, lanes);
}

// Returns false, having done nothing, if a lane is out of range or crosses a dword unaligned.
static bool move_scratch(Wave *wave, const Op *op, const uint32_t *offsets, uint32_t bias,
                         uint64_t lanes) {
  if (wave->scratch_bytes < op->bytes ||
      lanes != lanes_within(lanes, offsets, -bias, wave->scratch_bytes - op->bytes))
    return false;
  alignas(64) Row interleaved;
  uint32_t alignment = MIN(op->bytes, 4) - 1;
  uint64_t aligned = 0;
  FOR_EACH_CHUNK(at) {
    Chunk offset = chunk_load(offsets + at) + bias;
    aligned |= (uint64_t)chunk_equal(offset & alignment, (Chunk){0}) << at;
    chunk_store(interleaved + at,
                (offset & ~3u) * MACHINE_LANES + (offset & 3) + (chunk_lane_numbers() + at) * 4);
  }
  if (lanes & ~aligned) return false;
  Move *move = MOVES[op->bytes <= 4 ? op->variant : MOVE_B32 + (stores(op) ? MOVE_STORES : 0)];
  Row *data = op_result(wave, op);
  for (int row = 0; row < (op->bytes + 3) / 4; row++)
    move(&data[row], (char *)wave->scratch[row], interleaved, 0, lanes);
  return true;
}

INLINE const Op *finish(Wave *wave, const Op *op, bool moved) {
  return moved ? op_next(wave, op) : memory_by_lanes(wave, op);
}

INLINE uint32_t scalar_operand(const Wave *wave, const Op *op, int index) {
  return *(const uint32_t *)op_source(wave, op, index);
}

static const Op *lds_access(Wave *wave, const Op *op) {
  move_lds(wave, op, op_source(wave, op, 0), wave_exec(wave));
  return op_next(wave, op);
}

static const Op *based_access(Wave *wave, const Op *op) {
  const uint32_t *offsets = op_source(wave, op, 0);
  uint64_t lanes = wave_exec(wave);
  uint64_t address = load_u64(op_source(wave, op, 1)) + offsets[first_lane(lanes)] + op->immediate;
  return finish(wave, op, !lanes || move_global(wave, op, address, offsets, lanes));
}

INLINE bool move_by_pointers(Wave *wave, const Op *op, bool flat) {
  const Row *pointers = op_source(wave, op, 0);
  uint64_t lanes = wave_exec(wave);
  if (!lanes) return true;
  Pair first = read_Pair(pointers, first_lane(lanes));
  if (lanes != lanes_within(lanes, pointers[1], first.high, 0))
    return move_in_parts(wave, op, pointers, lanes);
  if (flat && first.high == PRIVATE_APERTURE)
    return move_scratch(wave, op, pointers[0], op->immediate, lanes);
  if (flat && first.high == SHARED_APERTURE) {
    move_lds(wave, op, pointers[0], lanes);
    return true;
  }
  return move_global(wave, op, pair_value(first) + op->immediate, pointers[0], lanes) ||
         move_in_parts(wave, op, pointers, lanes);
}

static const Op *global_access(Wave *wave, const Op *op) {
  return finish(wave, op, move_by_pointers(wave, op, false));
}

static const Op *flat_access(Wave *wave, const Op *op) {
  return finish(wave, op, move_by_pointers(wave, op, true));
}

static const Op *scratch_access(Wave *wave, const Op *op) {
  uint32_t bias = scalar_operand(wave, op, 1) + op->immediate;
  return finish(wave, op, move_scratch(wave, op, op_source(wave, op, 0), bias, wave_exec(wave)));
}

// All lanes have one offset, as spills do, so whole dwords are rows of scratch.
static const Op *stack_access(Wave *wave, const Op *op) {
  uint64_t offset = (uint32_t)(scalar_operand(wave, op, 1) + op->immediate);
  if ((offset | op->bytes) % 4 || offset + op->bytes > wave->scratch_bytes)
    return scratch_access(wave, op);
  Row *data = op_result(wave, op), *stack = &wave->scratch[offset / 4];
  Row *to = stores(op) ? stack : data, *from = stores(op) ? data : stack;
  uint64_t lanes = wave_exec(wave);
  for (int row = 0; row < op->bytes / 4; row++)
    ROW_WRITE(to[row], lanes, at, chunk_load(from[row] + at));
  return op_next(wave, op);
}

// A raw buffer, in which each lane is wholly inside or wholly outside.
static bool move_buffer(Wave *wave, const Op *op) {
  const uint32_t *resource = op_source(wave, op, 1), *vector = op_source(wave, op, 0);
  uint32_t records = resource[2];
  bool swizzled = resource[1] >> 31, adds_lane = resource[3] >> 23 & 1;
  if (swizzled || adds_lane || records < op->bytes) return false;
  alignas(64) Row offsets;
  FOR_EACH_CHUNK(at) chunk_store(offsets + at, chunk_load(vector + at) + (uint32_t)op->immediate);
  uint64_t lanes = wave_exec(wave), inside = lanes_within(lanes, offsets, 0, records - op->bytes);
  if (inside != lanes && inside != lanes_within(lanes, offsets, 0, records - 1)) return false;
  uint64_t address = (load_u64(resource) & 0xffffffffffff) + scalar_operand(wave, op, 2) +
                     offsets[first_lane(inside)];
  if (inside && !move_global(wave, op, address, offsets, inside)) return false;
  if (inside != lanes) clear_lanes(wave, op, lanes & ~inside);
  return true;
}

static const Op *buffer_access(Wave *wave, const Op *op) {
  return finish(wave, op, move_buffer(wave, op));
}

// The sources are the base and the offset.
static const Op *scalar_load(Wave *wave, const Op *op) {
  uint64_t address =
      (load_u64(op_source(wave, op, 0)) + scalar_operand(wave, op, 1) + op->immediate) & ~3ull;
  if (!memory_quiet_range(wave->core, op->slot, address, op->bytes))
    return memory_by_lanes(wave, op);
  void *to = op_result(wave, op);
  const void *from = (const void *)address;
  switch (op->bytes) {
  case 4: memcpy(to, from, 4); break;
  case 8: memcpy(to, from, 8); break;
  case 16: memcpy(to, from, 16); break;
  case 32: memcpy(to, from, 32); break;
  default: memcpy(to, from, 64);
  }
  return op_next(wave, op);
}

const NamedHandler SIMD_NAME(access_handlers)[] = {
    {"lds_access", lds_access},
    {"based_access", based_access},
    {"global_access", global_access},
    {"flat_access", flat_access},
    {"scratch_access", scratch_access},
    {"stack_access", stack_access},
    {"buffer_access", buffer_access},
    {"scalar_load", scalar_load},
    {0},
};
