// Copies are paired in order, and compared element by element in the type that the kernel's
// parameter has. Where that is a struct or not known, bytes that differ are forgiven only if both
// sides read as ordinary floats, or doubles, within the tolerance.
#include "verify/transfers.h"

#include "base/vgpu_settings.h"

#include <math.h>
#include <string.h>

// Libraries make small copies of their own, and not the same ones on both vendors. When the two
// sequences differ, only larger copies are paired, within this many places.
enum { SMALL_COPY = 64, LOOK_AHEAD = 32 };

enum { SMALL_INTEGER = 1 << 24 };

// In a recording, the origin's line marks a copy that varied.
enum { VARIES = 1 };

typedef struct {
  TransferHeader header;
  const unsigned char *bytes;
} Transfer;

typedef enum { KIND_UNKNOWN, KIND_SIGNED, KIND_UNSIGNED, KIND_REAL, KIND_HALF, KIND_BFLOAT } Kind;

typedef struct {
  const char *name;
  Kind kind;
  unsigned size;
  double precision; // Two units in the last place, where the tolerance may be finer than that.
} Element;

static const Element unknown = {"32-bit word", KIND_UNKNOWN, 4, 0};
static const Element elements[] = {
    {"float", KIND_REAL, 4, 0},
    {"double", KIND_REAL, 8, 0},
    {"__half", KIND_HALF, 2, 0x1p-9},
    {"__half2", KIND_HALF, 2, 0x1p-9},
    {"_Float16", KIND_HALF, 2, 0x1p-9},
    {"__hip_bfloat16", KIND_BFLOAT, 2, 0x1p-6},
    {"__hip_bfloat162", KIND_BFLOAT, 2, 0x1p-6},
    {"bool", KIND_UNSIGNED, 1, 0},
    {"char", KIND_SIGNED, 1, 0},
    {"signed char", KIND_SIGNED, 1, 0},
    {"unsigned char", KIND_UNSIGNED, 1, 0},
    {"short", KIND_SIGNED, 2, 0},
    {"unsigned short", KIND_UNSIGNED, 2, 0},
    {"int", KIND_SIGNED, 4, 0},
    {"unsigned int", KIND_UNSIGNED, 4, 0},
    {"uchar", KIND_UNSIGNED, 1, 0},
    {"ushort", KIND_UNSIGNED, 2, 0},
    {"uint", KIND_UNSIGNED, 4, 0},
    {"long", KIND_SIGNED, 8, 0},
    {"unsigned long", KIND_UNSIGNED, 8, 0},
    {"long long", KIND_SIGNED, 8, 0},
    {"unsigned long long", KIND_UNSIGNED, 8, 0},
};

// Vectors, and the arrays of a parameter such as `double (*)[8]`, count as their elements.
static const Element *element_named(const char *type) {
  static const char vector[] = "HIP_vector_type<";
  if (g_str_has_prefix(type, vector)) type += strlen(vector);
  for (size_t i = 0; i < G_N_ELEMENTS(elements); i++) {
    const Element *element = &elements[i];
    if (!g_str_has_prefix(type, element->name)) continue;
    const char *rest = type + strlen(element->name);
    if (!*rest || *rest == ',' || g_str_equal(rest, " (") || g_str_equal(rest, " const (") ||
        (*rest >= '1' && *rest <= '4' && !rest[1]))
      return element;
  }
  return &unknown;
}

// Returns the whole records, and sets *used to the bytes that they take up.
static GArray *read_log(GBytes *log, size_t *used) {
  GArray *transfers = g_array_new(false, false, sizeof(Transfer));
  size_t size, at = 0;
  const unsigned char *bytes = g_bytes_get_data(log, &size);
  for (Transfer transfer; size - at >= sizeof transfer.header;) {
    TransferHeader *header = memcpy(&transfer.header, bytes + at, sizeof *header);
    if (header->stored > size - at - sizeof *header || header->stored > header->size) break;
    TransferOrigin *origin = &header->origin;
    origin->kernel[sizeof origin->kernel - 1] = origin->file[sizeof origin->file - 1] = '\0';
    origin->element[sizeof origin->element - 1] = '\0';
    transfer.bytes = bytes + at + sizeof *header;
    at += sizeof *header + header->stored;
    g_array_append_val(transfers, transfer);
  }
  if (used) *used = at;
  return transfers;
}

bool transfers_are_whole(GBytes *log) {
  size_t used;
  g_array_unref(read_log(log, &used));
  return used == g_bytes_get_size(log);
}

unsigned transfers_count(GBytes *log) {
  g_autoptr(GArray) transfers = read_log(log, NULL);
  return transfers->len;
}

// Elements

static uint64_t bits_at(const Transfer *transfer, size_t at, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, transfer->bytes + at, MIN(size, transfer->header.stored - at));
  return bits;
}

static double real_value(uint64_t bits, Kind kind, unsigned size) {
  union {
    uint64_t bits;
    double wide;
    float single;
    _Float16 half;
  } value = {kind == KIND_BFLOAT ? bits << 16 : bits};
  return kind == KIND_HALF ? value.half : size == 8 ? value.wide : value.single;
}

static bool is_ordinary(double value) { return fabs(value) > 1e-20 && fabs(value) < 1e20; }

// A sum that cancels has an error in proportion to its terms, not to itself. So the absolute
// tolerance follows the typical size of the buffer's values, which an outlier must not inflate.
static Tolerance scaled(Tolerance tolerance, const Transfer *transfer, Kind kind, unsigned size) {
  double logs = 0;
  size_t count = 0, step = size * (1 + transfer->header.stored / size / 4096);
  for (size_t at = 0; at + size <= transfer->header.stored; at += step) {
    double value = real_value(bits_at(transfer, at, size), kind, size);
    if (is_ordinary(value)) logs += log(fabs(value)), count++;
  }
  if (count) tolerance.absolute = tolerance.relative * exp(logs / count);
  return tolerance;
}

typedef struct {
  const Transfer *expected, *actual;
  const Element *element;
  Tolerance tolerance, wide_tolerance; // the second for doubles, where the type is not known
  bool holds_doubles;                  // though the type is not known
} Pair;

static bool could_be_close(const Pair *pair, size_t at, unsigned size, Tolerance tolerance) {
  double a = real_value(bits_at(pair->expected, at, size), KIND_REAL, size);
  double b = real_value(bits_at(pair->actual, at, size), KIND_REAL, size);
  return (is_ordinary(a) || is_ordinary(b)) && tolerance_accepts(tolerance, a, b);
}

// An integer followed by a float reads as a double too. A double's low half looks like noise, where
// an integer is as a rule small.
static bool could_be_integers(const Pair *pair, size_t at) {
  int32_t a = bits_at(pair->expected, at, 4), b = bits_at(pair->actual, at, 4);
  return labs(a) < SMALL_INTEGER && labs(b) < SMALL_INTEGER;
}

static bool could_be_close_double(const Pair *pair, size_t at) {
  size_t start = at / 8 * 8;
  return pair->expected->header.size % 8 == 0 &&
         (pair->holds_doubles || !could_be_integers(pair, start)) &&
         could_be_close(pair, start, 8, pair->wide_tolerance);
}

// One noisy half in 128 is small by chance. Where the small ones that differ are about that rare
// among the rest, they are halves of doubles too.
static bool differs_like_doubles(const Pair *pair) {
  enum { NOISY_FOR_EACH_SMALL = 16 };
  size_t counts[2] = {0};
  for (size_t at = 0; at + 8 <= pair->expected->header.stored; at += 8)
    if (bits_at(pair->expected, at, 4) != bits_at(pair->actual, at, 4) &&
        could_be_close(pair, at, 8, pair->wide_tolerance))
      counts[could_be_integers(pair, at)]++;
  return counts[false] >= NOISY_FOR_EACH_SMALL * MAX(counts[true], 1);
}

static bool is_close(const Pair *pair, size_t at) {
  Kind kind = pair->element->kind;
  unsigned size = pair->element->size;
  if (kind == KIND_UNKNOWN)
    return could_be_close(pair, at, 4, pair->tolerance) || could_be_close_double(pair, at);
  return kind >= KIND_REAL &&
         tolerance_accepts(pair->tolerance,
                           real_value(bits_at(pair->expected, at, size), kind, size),
                           real_value(bits_at(pair->actual, at, size), kind, size));
}

// Memory that the program never wrote is poison here, and as a rule zeros on an NVIDIA GPU. Padding
// in a struct can be single bytes.
static bool is_unwritten(const Pair *pair, size_t at) {
  for (size_t i = at; i < MIN(at + pair->element->size, pair->expected->header.stored); i++) {
    unsigned char wanted = pair->expected->bytes[i], got = pair->actual->bytes[i];
    if (!(got == VGPU_POISON && wanted == 0) && !(got == wanted && pair->element == &unknown))
      return false;
  }
  return true;
}

// Returns the offset of the first element that differs from `at` on, or SIZE_MAX.
static size_t next_difference(const Pair *pair, size_t at, bool *unwritten) {
  unsigned size = pair->element->size;
  for (; at < pair->expected->header.stored; at += size) {
    if (bits_at(pair->expected, at, size) == bits_at(pair->actual, at, size) || is_close(pair, at))
      continue;
    if (!is_unwritten(pair, at)) return at;
    *unwritten = true;
  }
  return SIZE_MAX;
}

static size_t first_difference(Pair *pair, Tolerance tolerance, bool *unwritten) {
  const Transfer *expected = pair->expected;
  const Element *element = pair->element = element_named(pair->actual->header.origin.element);
  if (memcmp(expected->bytes, pair->actual->bytes, expected->header.stored) == 0) return SIZE_MAX;
  if (tolerance.relative > 0) tolerance.relative = fmax(tolerance.relative, element->precision);
  pair->tolerance = scaled(tolerance, expected, element->kind, element->size);
  pair->wide_tolerance = scaled(tolerance, expected, KIND_REAL, 8);
  pair->holds_doubles = element == &unknown && differs_like_doubles(pair);
  return next_difference(pair, 0, unwritten);
}

static int compare_bits(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

// How much of a copy differs, and in what way, tells rounding and order from a fault.
static void survey_differences(const Pair *pair, size_t first, TransferMatch *match) {
  unsigned size = pair->element->size;
  g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(uint64_t)),
                    got = g_array_new(false, false, sizeof(uint64_t));
  match->by_one = pair->element->kind == KIND_SIGNED || pair->element->kind == KIND_UNSIGNED;
  bool unwritten;
  for (size_t at = first; at != SIZE_MAX; at = next_difference(pair, at + size, &unwritten)) {
    uint64_t a = bits_at(pair->expected, at, size), b = bits_at(pair->actual, at, size);
    uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    match->by_one &= ((a - b) & mask) == 1 || ((b - a) & mask) == 1;
    g_array_append_val(wanted, a);
    g_array_append_val(got, b);
  }
  g_array_sort(wanted, compare_bits);
  g_array_sort(got, compare_bits);
  match->reordered = memcmp(wanted->data, got->data, wanted->len * sizeof(uint64_t)) == 0;
  match->differing = wanted->len;
  match->compared = (pair->expected->header.stored + size - 1) / size;
}

static char *show_element(const Transfer *transfer, const Element *element, size_t at) {
  uint64_t bits = bits_at(transfer, at, element->size), poison = 0;
  unsigned spare = 64 - 8 * element->size;
  memset(&poison, VGPU_POISON, element->size);
  if (bits == poison && element->size >= 4) return g_strdup("never written");
  switch (element->kind) {
  case KIND_SIGNED: return g_strdup_printf("%ld", (int64_t)(bits << spare) >> spare);
  case KIND_UNSIGNED: return g_strdup_printf("%lu", bits);
  case KIND_UNKNOWN:
    if (!is_ordinary(real_value(bits, KIND_REAL, 4))) return g_strdup_printf("%d", (int32_t)bits);
    return g_strdup_printf("0x%08lx (%.9g as a float)", bits, real_value(bits, KIND_REAL, 4));
  default:
    return g_strdup_printf("%.*g", element->size == 8 ? 17 : 9,
                           real_value(bits, element->kind, element->size));
  }
}

// Logs

static const Transfer *transfer_at(const GArray *transfers, unsigned index) {
  return &g_array_index(transfers, Transfer, index);
}

static bool have_same_sizes(const GArray *a, const GArray *b) {
  for (unsigned i = 0; a->len == b->len && i < a->len; i++)
    if (transfer_at(a, i)->header.size != transfer_at(b, i)->header.size) return false;
  return a->len == b->len;
}

// Finds the like of `wanted` from *next on, and moves *next past it.
static const Transfer *take_like(const Transfer *wanted, const GArray *others, bool in_step,
                                 unsigned *next) {
  if (!in_step && wanted->header.size <= SMALL_COPY) return NULL;
  for (unsigned i = *next, passed = 0; i < others->len && passed < LOOK_AHEAD; i++) {
    const Transfer *other = transfer_at(others, i);
    passed += other->header.size > SMALL_COPY;
    if (other->header.size != wanted->header.size) continue;
    *next = i + 1;
    return wanted->header.stored && other->header.stored == wanted->header.stored ? other : NULL;
  }
  return NULL;
}

GBytes *transfers_keep_repeated(GBytes *first, GBytes *second, Tolerance tolerance) {
  g_autoptr(GArray) transfers = read_log(first, NULL), repeats = read_log(second, NULL);
  bool in_step = have_same_sizes(transfers, repeats), unwritten;
  GByteArray *kept = g_byte_array_new();
  for (unsigned i = 0, next = 0; i < transfers->len; i++) {
    Pair pair = {.expected = transfer_at(transfers, i)};
    TransferHeader header = {.size = pair.expected->header.size,
                             .stored = pair.expected->header.stored};
    pair.actual = take_like(pair.expected, repeats, in_step, &next);
    if (header.stored &&
        (!pair.actual || first_difference(&pair, tolerance, &unwritten) != SIZE_MAX))
      header = (TransferHeader){.size = header.size, .origin.line = VARIES};
    g_byte_array_append(kept, (const guint8 *)&header, sizeof header);
    g_byte_array_append(kept, pair.expected->bytes, header.stored);
  }
  return g_byte_array_free_to_bytes(kept);
}

static char *describe(const Pair *pair, unsigned number, unsigned count, size_t at) {
  g_autofree char *wanted = show_element(pair->expected, pair->element, at);
  g_autofree char *got = show_element(pair->actual, pair->element, at);
  const TransferHeader *header = &pair->expected->header;
  return g_strdup_printf("in copy %u of %u to the host (%lu bytes), %s %lu should be %s and is %s",
                         number, count, header->size, pair->element->name,
                         transfer_offset(header, at) / pair->element->size, wanted, got);
}

void transfers_match(GBytes *expected, GBytes *actual, Tolerance tolerance, TransferMatch *match) {
  g_autoptr(GArray) wanted = read_log(expected, NULL), got = read_log(actual, NULL);
  bool in_step = have_same_sizes(wanted, got);
  *match = (TransferMatch){0};
  for (unsigned i = 0, next = 0; i < wanted->len; i++) {
    Pair pair = {.expected = transfer_at(wanted, i)};
    const TransferHeader *header = &pair.expected->header;
    if (!(pair.actual = take_like(pair.expected, got, in_step, &next))) {
      *(header->origin.line == VARIES ? &match->varying : &match->unpaired) += 1;
      continue;
    }
    bool unwritten = false;
    size_t at = first_difference(&pair, tolerance, &unwritten);
    if (unwritten && !match->unwritten++) match->unwritten_origin = pair.actual->header.origin;
    if (at != SIZE_MAX) {
      match->difference = describe(&pair, i + 1, wanted->len, at);
      match->origin = pair.actual->header.origin;
      survey_differences(&pair, at, match);
      return;
    }
    match->matched++;
    match->partial += header->stored < header->size;
  }
}
