// Matrix products, laid out in registers as section 7.1.4 of AMD's CDNA3 manual says. They use all
// lanes, whatever EXEC is. The inputs are first unpacked to f32, one row for each "item", which is
// one value of a lane. Products are added in the order of k, each with one rounding. The manual
// gives no order, so the last bits may differ from the hardware's.
#include "vgpu/machine/simd/lanewise.h"

enum { MAX_ITEMS = 16, GROUP_HEIGHT = 4 };

typedef struct {
  alignas(64) Row item[MAX_ITEMS];
} Items;

// The registers of an operand, which may be a constant in all of them.
typedef struct {
  const uint32_t *first;
  size_t stride;
  alignas(64) Row constant;
} Registers;

static void open_registers(Registers *registers, const Wave *wave, const IsaOperand *operand) {
  registers->first = wave->vgpr[operand->index];
  registers->stride = MACHINE_LANES;
  if (operand->file == ISA_VGPR) return;
  FOR_EACH_CHUNK(at) chunk_store(registers->constant + at, chunk_splat((uint32_t)operand->value));
  registers->first = registers->constant;
  registers->stride = 0;
}

#define FOR_EACH_VALUE(expression)                                                                 \
  for (int lane = 0; lane < MACHINE_LANES; lane++) {                                               \
    U32 x = from[lane] >> shift;                                                                   \
    to[lane] = float_bits(expression);                                                             \
  }

static void unpack_item(uint32_t *restrict to, const uint32_t *restrict from, int shift,
                        IsaType type) {
  enum { XF32_DROPPED_BITS = 0x1fff };
  switch (type) {
  case ISA_F16:
    FOR_EACH_CHUNK(at) chunk_store(to + at, chunk_widen(chunk_load(from + at) >> shift));
    break;
  case ISA_BF16: FOR_EACH_VALUE(bf16_to_float(x)) break;
  case ISA_FP8: FOR_EACH_VALUE(f8_to_float(x, FORMAT_FP8)) break;
  case ISA_BF8: FOR_EACH_VALUE(f8_to_float(x, FORMAT_BF8)) break;
  case ISA_I8: FOR_EACH_VALUE((F32)sign_extend(x, 8)) break;
  case ISA_XF32: FOR_EACH_VALUE(float_from_bits(x & ~XF32_DROPPED_BITS)) break;
  default: memcpy(to, from, sizeof(Row));
  }
}

static void unpack(Items *items, int count, const Wave *wave, const IsaOperand *operand) {
  Registers registers;
  open_registers(&registers, wave, operand);
  int bits = 8 * (int)isa_type_bytes(operand->type);
  for (int i = 0; i < count; i++)
    unpack_item(items->item[i], registers.first + i * bits / 32 * registers.stride, i * bits % 32,
                operand->type);
}

// Each lane takes its items from lane ((lane + add) & keep) | set.
static void permute_lanes(Items *items, int count, uint32_t add, uint32_t keep, uint32_t set) {
  for (int i = 0; i < count; i++) {
    alignas(64) Row old;
    memcpy(old, items->item[i], sizeof old);
    FOR_EACH_CHUNK(at)
      chunk_store(items->item[i] + at,
                  chunk_permute(old, ((chunk_lane_numbers() + at + add) & keep) | set));
  }
}

static void apply_broadcasts(Items *a, Items *b, int count, const IsaInstruction *instruction) {
  static const struct {
    uint8_t add, keep, set;
  } B_PATTERNS[] = {{0, 63, 0}, {0, 31, 0},  {0, 31, 32}, {16, 63, 0},
                    {0, 15, 0}, {0, 15, 16}, {0, 15, 32}, {0, 15, 48}};
  // Within each group of 2^CBSZ blocks, block ABID gives its A to all.
  uint32_t size = instruction->opcode->shape.size;
  uint32_t block_bits = ((1u << instruction->cbsz) - 1) * size;
  if (block_bits) permute_lanes(a, count, 0, ~block_bits, instruction->abid * size & block_bits);
  unsigned blgp = instruction->blgp;
  if (blgp)
    permute_lanes(b, count, B_PATTERNS[blgp].add, B_PATTERNS[blgp].keep, B_PATTERNS[blgp].set);
}

// A sparse A holds two values of every four, and two bits for each that say where it goes.
static void expand_sparse(Items *a, int count, const Wave *wave,
                          const IsaInstruction *instruction) {
  alignas(64) Items packed;
  unpack(&packed, count / 2, wave, &instruction->src[0]);
  Registers indices;
  open_registers(&indices, wave, &instruction->src[2]);
  int set = instruction->cbsz & 3 ? 0 : instruction->abid % (32 / count);
  for (int i = 0; i < count; i++) {
    int first = i / 4 * 2;
    FOR_EACH_CHUNK(at) {
      Chunk places = chunk_load(indices.first + at) >> (set * count + 2 * first);
      Chunk is_first = (Chunk)((places & 3) == (uint32_t)i % 4);
      Chunk is_second = (Chunk)((places >> 2 & 3) == (uint32_t)i % 4);
      chunk_store(a->item[i] + at,
                  (chunk_load(packed.item[first] + at) & is_first) |
                      (chunk_load(packed.item[first + 1] + at) & is_second & ~is_first));
    }
  }
}

// Four consecutive rows of the result, for one chunk of its lanes. They are four registers.
typedef struct {
  FloatChunk row[GROUP_HEIGHT];
} Tile;

// The lanes from `at` of the registers from 4 * group. A chunk lies within one row of one block.
INLINE void multiply_wide(Tile *tile, const Items *a, const Items *b, IsaShape shape, int count,
                          int group, int at) {
  int rows_across_lanes = MACHINE_LANES / shape.size;
  int groups_in_block = shape.size / (GROUP_HEIGHT * rows_across_lanes);
  int block_lane = group / groups_in_block * shape.size;
  int row = GROUP_HEIGHT * (group % groups_in_block * rows_across_lanes + at / shape.size);
  for (int lane = block_lane; lane < MACHINE_LANES; lane += shape.size * shape.blocks)
    for (int i = 0; i < count; i++) {
      FloatChunk right = (FloatChunk)chunk_load(b->item[i] + lane + at % shape.size);
      for (int r = 0; r < GROUP_HEIGHT; r++)
        tile->row[r] =
            chunk_fma((FloatChunk)chunk_splat(a->item[i][lane + row + r]), right, tile->row[r]);
    }
}

// Each four lanes are a 4 x 4 block.
INLINE void multiply_quads(Tile *tile, const Items *a, const Items *b, int count, int at) {
  Chunk quad = (chunk_lane_numbers() + at) & ~3u;
  for (int i = 0; i < count; i++)
    for (int r = 0; r < GROUP_HEIGHT; r++)
      tile->row[r] = chunk_fma((FloatChunk)chunk_permute(a->item[i], quad + r),
                               (FloatChunk)chunk_load(b->item[i] + at), tile->row[r]);
}

// Sums of products of 8-bit integers are exact in f32, and then wrap as they are added to C.
INLINE void accumulate(Row *result, const Registers *c, const Items *a, const Items *b,
                       const IsaInstruction *instruction, int count, int size) {
  typedef int32_t IntChunk __attribute__((vector_size(sizeof(Chunk))));
  IsaShape shape = instruction->opcode->shape;
  shape.size = size;
  bool integers = instruction->dst.type == ISA_B32;
  for (int first = 0; first < instruction->dst.count; first += GROUP_HEIGHT)
    for (int at = 0; at < MACHINE_LANES; at += CHUNK_LANES) {
      Chunk old[GROUP_HEIGHT];
      Tile tile;
      for (int r = 0; r < GROUP_HEIGHT; r++) {
        old[r] = chunk_load(c->first + (first + r) * c->stride + at);
        tile.row[r] = (FloatChunk)(integers ? (Chunk){0} : old[r]);
      }
      if (size == 4)
        multiply_quads(&tile, a, b, count, at);
      else
        multiply_wide(&tile, a, b, shape, count, first / GROUP_HEIGHT, at);
      for (int r = 0; r < GROUP_HEIGHT; r++)
        chunk_store(result[first + r] + at,
                    integers ? old[r] + (Chunk) __builtin_convertvector(tile.row[r], IntChunk)
                             : (Chunk)tile.row[r]);
    }
}

static void read_doubles(F64 *to, const Wave *wave, const IsaOperand *operand, int item,
                         bool negate) {
  const Row *rows = &wave->vgpr[operand->index + 2 * item];
  for (int lane = 0; lane < MACHINE_LANES; lane++) {
    uint64_t bits = operand->file == ISA_VGPR ? pair_value(read_Pair(rows, lane)) : operand->value;
    to[lane] = double_from_bits(bits ^ (uint64_t)negate << 63);
  }
}

// Both shapes have k in the lane's top two bits, and BLGP negates instead of permuting.
static void multiply_doubles(Wave *wave, const IsaInstruction *instruction) {
  enum { K_STRIDE = 16 };
  F64 a[MACHINE_LANES], b[MACHINE_LANES], sum[MACHINE_LANES];
  read_doubles(a, wave, &instruction->src[0], 0, instruction->blgp & 1);
  read_doubles(b, wave, &instruction->src[1], 0, instruction->blgp & 2);
  int block_bits = K_STRIDE - instruction->opcode->shape.size;
  for (int item = 0; item < instruction->dst.count / 2; item++) {
    read_doubles(sum, wave, &instruction->src[2], item, instruction->blgp & 4);
    for (int k = 0; k < MACHINE_LANES; k += K_STRIDE)
      for (int row = 0; row < 4; row++)
        for (int column = 0; column < K_STRIDE; column++)
          sum[row * K_STRIDE + column] = fma(a[k + (column & block_bits) + 4 * item + row],
                                             b[k + column], sum[row * K_STRIDE + column]);
    for (int lane = 0; lane < MACHINE_LANES; lane++)
      write_Pair(&wave->vgpr[instruction->dst.index + 2 * item], NULL, lane,
                 pair_of(double_bits(sum[lane])));
  }
}

static void multiply(Wave *wave, const IsaInstruction *instruction) {
  IsaShape shape = instruction->opcode->shape;
  int count = shape.blocks * shape.size * shape.depth / MACHINE_LANES;
  bool sparse = instruction->opcode->flags & ISA_SPARSE;
  Items a, b;
  unpack(&b, count, wave, &instruction->src[1]);
  if (sparse) {
    expand_sparse(&a, count, wave, instruction);
  } else {
    unpack(&a, count, wave, &instruction->src[0]);
    apply_broadcasts(&a, &b, count, instruction);
  }
  Registers c;
  open_registers(&c, wave, &instruction->src[sparse ? 3 : 2]);
  Row *result = &wave->vgpr[instruction->dst.index];
  // A constant size lets the compiler simplify the layout's arithmetic.
  switch (shape.size) {
  case 4: accumulate(result, &c, &a, &b, instruction, count, 4); break;
  case 16: accumulate(result, &c, &a, &b, instruction, count, 16); break;
  default: accumulate(result, &c, &a, &b, instruction, count, 32);
  }
}

static const Op *mfma(Wave *wave, const Op *op) {
  (op->instruction->dst.type == ISA_F64 ? multiply_doubles : multiply)(wave, op->instruction);
  return op_next(wave, op);
}

const NamedHandler SIMD_NAME(matrix_handlers)[] = {{"mfma", mfma}, {0}};
