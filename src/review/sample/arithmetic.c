// PTX arithmetic on one thread's values. Integers are exact, since addresses and trip counts come
// from them. Floating point ignores rounding modes: it only has to steer branches.
#include "review/sample/program.h"

#include <math.h>

typedef union {
  uint64_t bits;
  float single;
  double real;
} Bits;

uint64_t value_from_real(const PtxType *type, double real) {
  Bits value = {0};
  if (type->bits == 64)
    value.real = real;
  else
    value.single = (float)real;
  return value.bits;
}

double value_to_real(const PtxType *type, uint64_t bits) {
  Bits value = {bits};
  return type->bits == 64 ? value.real : value.single;
}

uint64_t value_extend(const PtxType *type, uint64_t bits) {
  unsigned spare = type->bits < 64 ? 64 - type->bits : 0;
  return type->kind == 's' ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

uint64_t value_stand_in(const PtxType *type) {
  return type->kind == 'f' ? value_from_real(type, 0.5) : 1;
}

static bool is_less(const PtxType *type, uint64_t a, uint64_t b) {
  return type->kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t multiply(const Instruction *instruction, uint64_t a, uint64_t b) {
  if (!instruction->is_high) return a * b;
  if (instruction->type->bits < 64) return a * b >> instruction->type->bits;
  if (instruction->type->kind == 's') return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
  return (uint64_t)((unsigned __int128)a * b >> 64);
}

static uint64_t divide(const PtxType *type, uint64_t a, uint64_t b) {
  if (b == 0) return 0;
  if (type->kind != 's') return a / b;
  return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t low_bits(uint64_t count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static uint64_t shift_right(const PtxType *type, uint64_t value, uint64_t count) {
  if (type->kind == 's') return (uint64_t)((int64_t)value >> MIN(count, 63));
  return count < 64 ? value >> count : 0;
}

static uint64_t extract(const PtxType *type, uint64_t value, uint8_t position, uint8_t length) {
  if (length == 0) return 0;
  return value_extend(&(PtxType){"", type->kind, length}, shift_right(type, value, position));
}

static uint64_t reverse(uint64_t value, unsigned bits) {
  uint64_t result = 0;
  for (unsigned i = 0; i < bits; i++, value >>= 1) result = result << 1 | (value & 1);
  return result;
}

static uint64_t compute_integer(const Instruction *instruction, const uint64_t *sources) {
  const PtxType *type = instruction->type;
  uint64_t a = value_extend(type, sources[0]), b = value_extend(type, sources[1]);
  uint32_t count = sources[1];
  uint64_t leading = a ? __builtin_clzll(a) - (64U - type->bits) : type->bits;
  uint64_t field = low_bits(sources[3] & 0xff) << (sources[2] & 63);
  switch (instruction->op) {
  case OP_ADD: return a + b;
  case OP_SUB: return a - b;
  case OP_MUL: return multiply(instruction, a, b);
  case OP_MAD: return multiply(instruction, a, b) + sources[2];
  case OP_DIV: return divide(type, a, b);
  case OP_REM: return a - divide(type, a, b) * b;
  case OP_ABS: return (int64_t)a < 0 ? -a : a;
  case OP_NEG: return -a;
  case OP_MIN: return is_less(type, a, b) ? a : b;
  case OP_MAX: return is_less(type, a, b) ? b : a;
  case OP_AND: return a & b;
  case OP_OR: return a | b;
  case OP_XOR: return a ^ b;
  case OP_NOT: return ~a;
  case OP_SHL: return count < 64 ? a << count : 0;
  case OP_SHR: return shift_right(type, a, count);
  case OP_BFE: return extract(type, a, sources[1], sources[2]);
  case OP_BFI: return (b & ~field) | (a << (sources[2] & 63) & field);
  case OP_POPC: return __builtin_popcountll(a);
  case OP_CLZ: return leading;
  case OP_BFIND: return instruction->is_high ? leading : type->bits - 1 - leading;
  case OP_BREV: return reverse(a, MIN(type->bits, 64));
  default:
    return !!(instruction->compare & (a == b                ? COMPARE_EQUAL
                                      : is_less(type, a, b) ? COMPARE_LESS
                                                            : COMPARE_GREATER));
  }
}

static double compute_real(Op op, double a, double b, double c) {
  switch (op) {
  case OP_ADD: return a + b;
  case OP_SUB: return a - b;
  case OP_MUL: return a * b;
  case OP_MAD: return a * b + c;
  case OP_DIV: return a / b;
  case OP_ABS: return fabs(a);
  case OP_NEG: return -a;
  case OP_MIN: return fmin(a, b);
  case OP_MAX: return fmax(a, b);
  case OP_SQRT: return sqrt(a);
  default: return 1 / a;
  }
}

static uint64_t convert(const Instruction *instruction, uint64_t bits) {
  const PtxType *from = instruction->source_type, *to = instruction->type;
  if (from->kind != 'f' && to->kind != 'f') return value_extend(to, value_extend(from, bits));
  double real = from->kind == 'f'   ? value_to_real(from, bits)
                : from->kind == 's' ? (double)(int64_t)value_extend(from, bits)
                                    : (double)value_extend(from, bits);
  // `compare` says which way to round to a whole number.
  if (instruction->compare == COMPARE_LESS) real = floor(real);
  if (instruction->compare == COMPARE_GREATER) real = ceil(real);
  if (instruction->compare == COMPARE_EQUAL) real = rint(real);
  if (to->kind == 'f') return value_from_real(to, real);
  return fabs(real) < 0x1p63 ? value_extend(to, (int64_t)real) : 0;
}

uint64_t instruction_compute(const Instruction *instruction, const uint64_t sources[MAX_SOURCES]) {
  const PtxType *type = instruction->type;
  switch (instruction->op) {
  case OP_MOV: return sources[0] + instruction->offset;
  case OP_SELP: return sources[2] & 1 ? sources[0] : sources[1];
  case OP_CVT: return convert(instruction, sources[0]);
  case OP_PACK:
    return (sources[0] & low_bits(type->bits / 2)) | sources[1] << (type->bits / 2 & 63);
  default: break;
  }
  if (type->kind != 'f') {
    uint64_t result = compute_integer(instruction, sources);
    return instruction->is_wide ? result : result & low_bits(type->bits);
  }
  double a = value_to_real(type, sources[0]), b = value_to_real(type, sources[1]);
  if (instruction->op != OP_SETP)
    return value_from_real(type,
                           compute_real(instruction->op, a, b, value_to_real(type, sources[2])));
  return !!(instruction->compare & (a == b  ? COMPARE_EQUAL
                                    : a < b ? COMPARE_LESS
                                    : a > b ? COMPARE_GREATER
                                            : COMPARE_UNORDERED));
}
