// The format comes from a kernel, so it is not trusted. Each conversion is parsed, and handed to
// the host's fprintf in a form that is known to take exactly the argument that is passed.
#include "vgpu/runtime/format.h"

#include <stdbool.h>
#include <string.h>

enum { FLAG_LIMIT = 8, FIELD_LIMIT = 1 << 20 };

typedef struct {
  const uint64_t *next, *end;
} Arguments;

typedef struct {
  char flags[FLAG_LIMIT];
  int width, precision; // a precision of -1 is none
  int bits;
  char letter;
} Conversion;

static uint64_t take_word(Arguments *arguments) {
  return arguments->next < arguments->end ? *arguments->next++ : 0;
}

static const char *take_string(Arguments *arguments) {
  const char *text = (const char *)arguments->next;
  size_t room = (arguments->end - arguments->next) * sizeof(uint64_t), length = strnlen(text, room);
  if (length == room) return "";
  arguments->next += length / sizeof(uint64_t) + 1;
  return text;
}

static int read_field(const char **format, Arguments *arguments) {
  long value = 0;
  if (**format == '*') {
    ++*format;
    value = (int32_t)take_word(arguments);
  }
  for (; **format >= '0' && **format <= '9'; ++*format)
    if (value >= 0 && value < FIELD_LIMIT) value = value * 10 + (**format - '0');
  return value > FIELD_LIMIT ? FIELD_LIMIT : value < -FIELD_LIMIT ? -FIELD_LIMIT : value;
}

// Reads what follows a '%', and leaves `format` after it.
static Conversion read_conversion(const char **format, Arguments *arguments) {
  Conversion conversion = {.precision = -1, .bits = 32};
  size_t flags = strspn(*format, "-+ #0");
  memcpy(conversion.flags, *format, flags < FLAG_LIMIT ? flags : FLAG_LIMIT - 1);
  *format += flags;
  conversion.width = read_field(format, arguments);
  if (**format == '.') {
    ++*format;
    conversion.precision = read_field(format, arguments);
  }
  for (; **format && strchr("hljztL", **format); ++*format)
    conversion.bits = **format != 'h' ? 64 : conversion.bits == 16 ? 8 : 16;
  conversion.letter = **format;
  if (**format) ++*format;
  return conversion;
}

static uint64_t narrow(uint64_t word, int bits, bool is_signed) {
  word <<= 64 - bits;
  return is_signed ? (uint64_t)((int64_t)word >> (64 - bits)) : word >> (64 - bits);
}

// Returns the bytes printed, or -1 if the conversion is not one that printf has.
static int print_conversion(FILE *out, const Conversion *conversion, Arguments *arguments) {
  char letter = conversion->letter, spec[FLAG_LIMIT + 8];
  if (!letter) return -1;
  bool is_integer = strchr("diouxX", letter) != NULL;
  snprintf(spec, sizeof spec, "%%%s*.*%s%c", conversion->flags, is_integer ? "l" : "", letter);
  int width = conversion->width, precision = conversion->precision;
  if (is_integer) {
    uint64_t value = narrow(take_word(arguments), conversion->bits, letter == 'd' || letter == 'i');
    return fprintf(out, spec, width, precision, value);
  }
  if (strchr("aAeEfFgG", letter)) {
    union {
      uint64_t word;
      double number;
    } value = {take_word(arguments)};
    return fprintf(out, spec, width, precision, value.number);
  }
  switch (letter) {
  case 'c': return fprintf(out, spec, width, precision, (int)take_word(arguments));
  case 'p': return fprintf(out, spec, width, precision, (void *)take_word(arguments));
  case 's': return fprintf(out, spec, width, precision, take_string(arguments));
  case '%': return fprintf(out, "%%");
  default: return -1;
  }
}

int format_print(FILE *out, const uint64_t *words, size_t count) {
  Arguments arguments = {words, words + count};
  int total = 0;
  for (const char *format = take_string(&arguments); *format;) {
    const char *start = format;
    int printed = -1;
    if (*format == '%') {
      format++;
      Conversion conversion = read_conversion(&format, &arguments);
      printed = print_conversion(out, &conversion, &arguments);
    } else {
      format += strcspn(format, "%");
    }
    total += printed < 0 ? (int)fwrite(start, 1, format - start, out) : printed;
  }
  return total;
}
