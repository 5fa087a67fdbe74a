// Conversions to and from long double.
#include "standin/numbers.h"

#include <math.h>
#include <stdint.h>

typedef union {
  uint32_t bits;
  float value;
} Float;

static const struct {
  int now, before;
  NumberType type;
} types[] = {{0, 151, NUMBER_F32}, {1, 152, NUMBER_F64},  {2, 150, NUMBER_F16},
             {3, 160, NUMBER_I8},  {4, 154, NUMBER_C32},  {5, 155, NUMBER_C64},
             {6, 153, NUMBER_C16}, {10, 162, NUMBER_I32}, {14, 168, NUMBER_BF16}};

NumberType number_type(int hip_type) {
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (hip_type == types[i].now || hip_type == types[i].before) return types[i].type;
  return NUMBER_OTHER;
}

int number_hip_type(NumberType type) {
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (type == types[i].type) return types[i].now;
  return -1;
}

NumberType number_part(NumberType type) {
  return number_is_complex(type) ? type - NUMBER_C16 + NUMBER_F16 : type;
}

size_t number_size(NumberType type) {
  static const unsigned char sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 4, 8, 16, 0};
  return sizes[type];
}

long double number_load(NumberType type, const void *array, ptrdiff_t index) {
  switch (type) {
  case NUMBER_I8: return ((const int8_t *)array)[index];
  case NUMBER_U8: return ((const uint8_t *)array)[index];
  case NUMBER_I32: return ((const int32_t *)array)[index];
  case NUMBER_U32: return ((const uint32_t *)array)[index];
  case NUMBER_I64: return ((const int64_t *)array)[index];
  case NUMBER_U64: return ((const uint64_t *)array)[index];
  case NUMBER_F16: return (float)((const _Float16 *)array)[index];
  case NUMBER_F32: return ((const float *)array)[index];
  case NUMBER_BF16: return (Float){(uint32_t)((const uint16_t *)array)[index] << 16}.value;
  default: return ((const double *)array)[index];
  }
}

static uint64_t wrap(long double value) {
  uint64_t magnitude = fmodl(fabsl(value), 0x1p64L);
  return value < 0 ? -magnitude : magnitude;
}

static uint16_t to_bfloat(float value) {
  uint32_t bits = (Float){.value = value}.bits;
  return isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

void number_store(NumberType type, void *array, ptrdiff_t index, long double value) {
  switch (type) {
  case NUMBER_I8:
  case NUMBER_U8: ((uint8_t *)array)[index] = wrap(value); break;
  case NUMBER_I32:
  case NUMBER_U32: ((uint32_t *)array)[index] = wrap(value); break;
  case NUMBER_I64:
  case NUMBER_U64: ((uint64_t *)array)[index] = wrap(value); break;
  case NUMBER_F16: ((_Float16 *)array)[index] = (float)value; break;
  case NUMBER_F32: ((float *)array)[index] = value; break;
  case NUMBER_BF16: ((uint16_t *)array)[index] = to_bfloat(value); break;
  default: ((double *)array)[index] = value;
  }
}
