// Translates the vector ALU's instructions. Handlers know only whole rows of 32-bit and 64-bit
// values, so each modifier becomes an ordinary operation before or after the main one: a negation
// is an xor, a byte select is a bit-field extract, and 16-bit arithmetic is done in 32 bits. Every
// step writes a temporary, and the last one is then aimed at the destination instead.
#include "vgpu/machine/translate.h"

#include <stdio.h>

static const struct {
  uint8_t shift, width;
} PARTS[] = {
    [ISA_WHOLE] = {0, 32}, [ISA_BYTE0] = {0, 8},  [ISA_BYTE1] = {8, 8},   [ISA_BYTE2] = {16, 8},
    [ISA_BYTE3] = {24, 8}, [ISA_HALF0] = {0, 16}, [ISA_HALF1] = {16, 16},
};

static uint32_t part_mask(IsaPart part) { return UINT32_MAX >> (32 - PARTS[part].width); }

Place row_constant(Translator *translator, uint64_t value) {
  return (Place)code_constant_rows(translator->code, value);
}

static Op *emit_rows(Translator *translator, const char *name, unsigned rows, Place a, Place b,
                     Place c) {
  Op *op = emit_named(translator, name);
  op->src[0] = a;
  op->src[1] = b;
  op->src[2] = c;
  translator->unsupported |= translator->temporaries + rows > WAVE_TEMPORARIES;
  op->dst = WAVE_PLACE(temporary) + sizeof(Row) * translator->temporaries;
  translator->temporaries += rows;
  return op;
}

Place emit_row(Translator *translator, const char *name, Place a, Place b, Place c) {
  return emit_rows(translator, name, 1, a, b, c)->dst;
}

static Place with_constant(Translator *translator, const char *name, unsigned rows, Place value,
                           uint64_t constant) {
  return emit_rows(translator, name, rows, value, row_constant(translator, constant), 0)->dst;
}

Place row_source(Translator *translator, const IsaOperand *operand) {
  if (operand->file == ISA_VGPR) return vgpr_place(operand->index);
  if (operand->file != ISA_SGPR) return row_constant(translator, operand->value);
  return emit_rows(translator, operand->count == 2 ? "broadcast_b64" : "broadcast_b32",
                   operand->count, scalar_source(translator, operand), 0, 0)
      ->dst;
}

static Place extract(Translator *translator, Place value, IsaPart part, bool sign_extend) {
  if (part == ISA_WHOLE) return value;
  if (!sign_extend && PARTS[part].shift == 0)
    return with_constant(translator, "and_b32", 1, value, part_mask(part));
  return emit_row(translator, sign_extend ? "bfe_i32" : "bfe_u32", value,
                  row_constant(translator, PARTS[part].shift),
                  row_constant(translator, PARTS[part].width));
}

static bool has_raw_halves(const Translator *translator) {
  return translator->instruction.opcode->flags & ISA_RAW_HALVES;
}

// Takes the operand's part, and makes a 16-bit value a 32-bit one.
static Place widen(Translator *translator, Place value, const IsaOperand *operand) {
  IsaPart part = operand->part;
  if (isa_type_bytes(operand->type) != 2)
    return extract(translator, value, part, operand->sign_extend);
  if (PARTS[part].width == 8) value = extract(translator, value, part, operand->sign_extend);
  if (operand->type == ISA_F16 && !has_raw_halves(translator))
    return emit_row(translator, part == ISA_HALF1 ? "widen_high_f16" : "widen_f16", value, 0, 0);
  return extract(translator, value, part == ISA_HALF1 ? ISA_HALF1 : ISA_HALF0,
                 operand->type == ISA_I16);
}

static Place apply_signs(Translator *translator, Place value, const IsaOperand *operand) {
  bool wide = operand->count == 2;
  uint64_t sign = wide ? 1ull << 63 : 1u << 31, flips = operand->neg ? sign : 0;
  if (operand->type == ISA_F16 && has_raw_halves(translator)) sign >>= 16, flips >>= 16;
  if (operand->type == ISA_F16X2) flips = flips >> 16 | (operand->neg_high ? sign : 0);
  if (operand->abs)
    value = with_constant(translator, wide ? "and_b64" : "and_b32", operand->count, value, ~sign);
  if (flips)
    value = with_constant(translator, wide ? "xor_b64" : "xor_b32", operand->count, value, flips);
  return value;
}

// A row of lane numbers, which a permutation reads.
static Place lane_table(Translator *translator, int (*source)(unsigned, int), unsigned control,
                        int scale) {
  Row table;
  for (int lane = 0; lane < MACHINE_LANES; lane++) table[lane] = source(control, lane) * scale;
  return (Place)code_keep(translator->code, table, sizeof table);
}

static Place apply_dpp(Translator *translator, Place value, unsigned rows) {
  const IsaDpp *dpp = &translator->instruction.dpp;
  Place table = lane_table(translator, isa_dpp_source, dpp->control, 1);
  Place enabled = scalar_constant(translator, isa_dpp_enabled(dpp));
  Place result = 0;
  for (unsigned row = 0; row < rows; row++) {
    Place moved = emit_row(translator, dpp->zero_fill ? "dpp_or_zero" : "dpp_or_skip",
                           value + row * sizeof(Row), table, enabled);
    if (row == 0) result = moved;
  }
  return result;
}

static Place prepare_source(Translator *translator, const IsaOperand *operand, int position) {
  if (operand->file == ISA_ABSENT) return 0;
  if (operand->type == ISA_MASK) return scalar_source(translator, operand);
  Place value = row_source(translator, operand);
  if (operand->file == ISA_VGPR && translator->indexed >> position & 1) {
    Op *op = emit_rows(translator, "read_indexed", operand->count, 0, 0, 0);
    op->immediate = operand->index;
    op->bytes = 4 * operand->count;
    value = op->dst;
  }
  if (position == 0 && translator->instruction.dpp.present)
    value = apply_dpp(translator, value, operand->count);
  return apply_signs(translator, widen(translator, value, operand), operand);
}

static Place active_lanes(const Translator *translator) {
  return translator->instruction.dpp.present ? WAVE_PLACE(dpp_lanes) : sgpr_place(ISA_EXEC);
}

// On a float, and on an integer made from one, clamp is not saturation.
static bool saturates(const IsaInstruction *instruction) {
  return instruction->clamp && instruction->dst.file != ISA_ABSENT &&
         !isa_type_is_float(instruction->dst.type) && !isa_type_is_float(instruction->src[0].type);
}

static Place emit_operation(Translator *translator, const Place source[3], unsigned rows) {
  const IsaInstruction *instruction = &translator->instruction;
  const IsaOpcode *opcode = instruction->opcode;
  if (!strcmp(opcode->operation, "mov_b32")) return source[0];
  // gfx942 has no other 64-bit addition, so most addresses are made by this with a shift of 0.
  bool only_adds =
      !strcmp(opcode->operation, "lshl_add_u64") && source[1] == row_constant(translator, 0);
  char name[sizeof(IsaName)];
  snprintf(name, sizeof name, "%s%s", only_adds ? "add_u64" : opcode->operation,
           saturates(instruction) ? "_sat" : "");
  bool reversed = opcode->flags & ISA_REVERSED;
  Op *op = emit_rows(translator, name, rows, source[reversed], source[!reversed], source[2]);
  if (instruction->mask_dst.file != ISA_ABSENT) {
    op->mask_dst = sgpr_place(instruction->mask_dst.index);
    op->lanes = active_lanes(translator);
    op->immediate = opcode->flags & ISA_NEGATED ? -1 : 0;
  }
  return op->dst;
}

// Applies the output modifiers, and gives a 16-bit result its own format.
static Place finish(Translator *translator, Place value) {
  static const uint32_t F32_FACTORS[] = {0, 0x40000000, 0x40800000, 0x3f000000};
  static const uint64_t F64_FACTORS[] = {0, 0x4000ull << 48, 0x4010ull << 48, 0x3fe0ull << 48};
  const IsaInstruction *instruction = &translator->instruction;
  IsaType type = instruction->dst.type;
  if (type == ISA_U16 && saturates(instruction))
    return with_constant(translator, "min_u32", 1, value, UINT16_MAX);
  if (type == ISA_I16 && saturates(instruction))
    return emit_row(translator, "med3_i32", value, row_constant(translator, (uint32_t)INT16_MIN),
                    row_constant(translator, INT16_MAX));
  if (!isa_type_is_float(type)) return value;
  bool wide = type == ISA_F64;
  if (instruction->omod)
    value = with_constant(translator, wide ? "mul_f64" : "mul_f32", 1 + wide, value,
                          wide ? F64_FACTORS[instruction->omod] : F32_FACTORS[instruction->omod]);
  if (instruction->clamp)
    value = emit_rows(translator, wide ? "clamp_f64" : "clamp_f32", 1 + wide, value, 0, 0)->dst;
  return type == ISA_F16 ? emit_row(translator, "narrow_f16", value, 0, 0) : value;
}

// Puts the value in the destination's part.
static Place insert(Translator *translator, Place value) {
  const IsaInstruction *instruction = &translator->instruction;
  IsaPart part = instruction->dst.part;
  if (part == ISA_WHOLE) return value;
  IsaPart lowest = PARTS[part].width == 8 ? ISA_BYTE0 : ISA_HALF0;
  bool already_narrow = instruction->dst.type == ISA_F16 && lowest == ISA_HALF0;
  if (instruction->rest == ISA_REST_SIGN || (instruction->rest == ISA_REST_ZERO && !already_narrow))
    value = extract(translator, value, lowest, instruction->rest == ISA_REST_SIGN);
  if (PARTS[part].shift) value = with_constant(translator, "lshl_b32", 1, value, PARTS[part].shift);
  if (instruction->rest != ISA_REST_KEPT) return value;
  return emit_row(translator, "bfi_b32",
                  row_constant(translator, part_mask(part) << PARTS[part].shift), value,
                  vgpr_place(instruction->dst.index));
}

static void store(Translator *translator, Place value, unsigned vgpr, unsigned rows) {
  Op *op = translator->temporaries ? &translator->ops[translator->count - 1] : NULL;
  if (translator->indexed & INDEXED_RESULT) {
    op = emit_rows(translator, "write_indexed", 0, value, 0, 0);
    op->immediate = (int32_t)vgpr;
    op->bytes = 4 * rows;
  } else if (!op || op->dst != value || value >= WAVE_PLACE(vgpr)) {
    op = emit_rows(translator, rows == 2 ? "mov_b64" : "mov_b32", 0, value, 0, 0);
  }
  op->dst = vgpr_place(vgpr);
  op->lanes = active_lanes(translator);
}

static void choose_float_class(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  IsaType type = instruction->dst.type;
  if (!isa_type_is_float(type)) type = instruction->src[0].type;
  if (isa_type_is_float(type))
    emit_float_class(translator, type == ISA_F32 ? FLOAT_SINGLE : FLOAT_DOUBLE_OR_HALF);
}

static void translate_swap(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  unsigned first = instruction->dst.index, second = instruction->src[0].index;
  Place saved = emit_row(translator, "mov_b32", vgpr_place(first), 0, 0);
  store(translator, vgpr_place(second), first, 1);
  store(translator, saved, second, 1);
}

void translate_vector(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  if (!strcmp(instruction->opcode->operation, "swap_b32")) {
    translate_swap(translator);
    return;
  }
  choose_float_class(translator);
  Place source[3];
  for (int i = 0; i < 3; i++) source[i] = prepare_source(translator, &instruction->src[i], i);
  Place value = emit_operation(translator, source, instruction->dst.count);
  if (instruction->dst.file != ISA_ABSENT)
    store(translator, insert(translator, finish(translator, value)), instruction->dst.index,
          instruction->dst.count);
  if (instruction->opcode->flags & ISA_WRITES_EXEC)
    emit_scalar_move(translator, sgpr_place(ISA_EXEC), sgpr_place(instruction->mask_dst.index), 2);
}

// A packed operand as the plain operand that one half of the result is made from.
static IsaOperand half_of(IsaOperand operand, bool high) {
  if (high) {
    operand.part = operand.part_high;
    operand.neg = operand.neg_high;
  }
  if (operand.count == 2) {
    if (operand.part == ISA_HALF1) {
      operand.index++;
      operand.value >>= 32;
    }
    operand.count = 1;
    operand.part = ISA_WHOLE;
  }
  return operand;
}

void translate_packed(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  choose_float_class(translator);
  unsigned vgpr = instruction->dst.index;
  Place low[3], high[3];
  bool low_result_is_read = false;
  for (int i = 0; i < 3; i++) {
    const IsaOperand *operand = &instruction->src[i];
    IsaOperand low_half = half_of(*operand, false), high_half = half_of(*operand, true);
    bool same = operand->part == operand->part_high && operand->neg == operand->neg_high;
    low[i] = prepare_source(translator, &low_half, i);
    high[i] = same ? low[i] : prepare_source(translator, &high_half, i);
    low_result_is_read |= high[i] == vgpr_place(vgpr);
  }
  bool pair = instruction->dst.count == 2;
  Place low_result = finish(translator, emit_operation(translator, low, 1));
  if (pair && !low_result_is_read) store(translator, low_result, vgpr, 1);
  Place high_result = finish(translator, emit_operation(translator, high, 1));
  if (pair)
    store(translator, high_result, vgpr + 1, 1);
  else
    store(translator, emit_row(translator, "pack_b16", low_result, high_result, 0), vgpr, 1);
  if (pair && low_result_is_read) store(translator, low_result, vgpr, 1);
}

void translate_cross_lane(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  const char *operation = instruction->opcode->operation;
  const IsaOperand *src = instruction->src;
  int32_t offset = instruction->immediate;
  Place a, b;
  if (!strcmp(operation, "swizzle")) {
    operation = "bpermute";
    a = lane_table(translator, isa_swizzle_source, offset, 4);
    b = row_source(translator, &src[0]);
    offset = 0;
  } else {
    a = strcmp(operation, "writelane") ? row_source(translator, &src[0])
                                       : scalar_source(translator, &src[0]);
    b = src[1].file == ISA_VGPR ? vgpr_place(src[1].index) : scalar_source(translator, &src[1]);
  }
  Op *op = emit_rows(translator, operation, 0, a, b, 0);
  op->immediate = offset;
  op->lanes = sgpr_place(ISA_EXEC);
  op->dst = instruction->dst.file == ISA_SGPR ? sgpr_place(instruction->dst.index)
                                              : vgpr_place(instruction->dst.index);
}
