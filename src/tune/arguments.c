#include "tune/arguments.h"

#include "tune/worker.h"

#include <math.h>
#include <string.h>

typedef struct {
  const char *names; // Each between bars.
  const char *kind;  // As data/tune/helpers.cu takes it.
  int size;
  double tolerance; // Room for the same sum to be taken in another order.
} ElementType;

static const ElementType types[] = {
    {"|float|", "f", 4, 1e-4},
    {"|double|", "f", 8, 1e-10},
    {"|half|__half|", "f", 2, 1e-2},
    {"|bfloat16|__nv_bfloat16|", "b", 2, 3e-2},
    {"|char|int8_t|", "i", 1, 0},
    {"|unsigned char|uint8_t|bool|", "u", 1, 0},
    {"|short|int16_t|", "i", 2, 0},
    {"|unsigned short|uint16_t|", "u", 2, 0},
    {"|int|int32_t|", "i", 4, 0},
    {"|unsigned|unsigned int|uint32_t|", "u", 4, 0},
    {"|long|long long|int64_t|", "i", 8, 0},
    {"|unsigned long|unsigned long long|size_t|uint64_t|", "u", 8, 0},
};

enum { MOST_ARGUMENTS = 128 };

typedef struct {
  Expression *value; // Of an integer. Otherwise `bits` holds the scalar.
  guint64 bits;
} Scalar;

struct Arguments {
  json_t *buffers;
  Scalar scalars[MOST_ARGUMENTS];
};

// Takes the longest name that the text starts with.
static const ElementType *take_type(const char **text) {
  const ElementType *found = NULL;
  const char *start = *text;
  for (const char *end = start; end[0]; end++) {
    if (end[1] && !strchr(" [", end[1])) continue;
    g_autofree char *name = g_strdup_printf("|%.*s|", (int)(end + 1 - start), start);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
      if (!strstr(types[i].names, name)) continue;
      found = &types[i];
      *text = end + 1 + strspn(end + 1, " ");
    }
  }
  return found;
}

static bool parse_real(const Space *space, const char *text, double *value, GError **error) {
  char *end;
  gint64 whole;
  *value = g_ascii_strtod(text, &end);
  if (end > text && isfinite(*value) && (!*end || g_str_equal(end, "f"))) return true;
  if (!space_constant(space, text, &whole, error)) return false;
  *value = whole;
  return true;
}

static bool parse_scalar(const Space *space, const ElementType *type, const char *text,
                         Scalar *scalar, GError **error) {
  if (!type->tolerance) return (scalar->value = space_expression(space, text, error));
  if (type->size < 4) return fail(error, "pass a 16-bit float's bits as a uint16_t");
  double value;
  if (!parse_real(space, text, &value, error)) return false;
  if (type->size == 4) memcpy(&scalar->bits, &(float){value}, sizeof(float));
  if (type->size == 8) memcpy(&scalar->bits, &value, sizeof value);
  return true;
}

static bool set_fill(const Space *space, const char *text, json_t *buffer, GError **error) {
  g_auto(GStrv) ends = g_strsplit(text, "..", 2);
  double low, high;
  if (!parse_real(space, *ends ? ends[0] : "", &low, error) ||
      !parse_real(space, ends[1] ? ends[1] : ends[0], &high, error))
    return false;
  json_object_set_new(buffer, "low", json_real(low));
  json_object_set_new(buffer, "high", json_real(high));
  return true;
}

static bool set_file(const char *key, const char *path, json_t *buffer, GError **error) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
  if (!file) return false;
  size_t size = g_mapped_file_get_length(file);
  if (size != message_number(buffer, "bytes"))
    return fail(error, "%s has %zu bytes, and the buffer has %.0f", path, size,
                message_number(buffer, "bytes"));
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  json_object_set_new(buffer, key, json_string_nocheck(absolute));
  return true;
}

static bool parse_property(const Space *space, const char *word, json_t *buffer, GError **error) {
  const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : "";
  if (g_str_equal(word, "scratch")) return !json_object_set_new(buffer, "scratch", json_true());
  if (g_str_has_prefix(word, "fill=")) return set_fill(space, value, buffer, error);
  if (g_str_has_prefix(word, "file=")) return set_file("file", value, buffer, error);
  if (g_str_has_prefix(word, "expect=")) return set_file("expect", value, buffer, error);
  return fail(error, "'%s' is not fill=VALUE, fill=LOW..HIGH, file=PATH, expect=PATH or scratch",
              word);
}

static bool parse_buffer(const Space *space, const ElementType *type, const char *text,
                         double tolerance, json_t *buffer, GError **error) {
  const char *close = strchr(text, ']');
  if (!close) return fail(error, "it lacks a ]");
  g_autofree char *size = g_strndup(text + 1, close - text - 1);
  gint64 count;
  if (!space_constant(space, size, &count, error)) return false;
  if (count < 1 || count > G_MAXUINT32 - (1 << 20))
    return fail(error, "a buffer has from 1 to about 2^32 elements, not %" G_GINT64_FORMAT, count);
  json_object_update_new(
      buffer, json_pack("{sI ss sf si si}", "bytes", (json_int_t)count * type->size, "kind",
                        type->kind, "tolerance", isnan(tolerance) ? type->tolerance : tolerance,
                        "low", 0, "high", type->tolerance ? 1 : 100));
  g_auto(GStrv) words = NULL;
  if (close[1 + strspn(close + 1, " \t")] && !g_shell_parse_argv(close + 1, NULL, &words, error))
    return false;
  for (char **word = words; word && *word; word++)
    if (!parse_property(space, *word, buffer, error)) return false;
  return true;
}

static bool parse_argument(Arguments *arguments, const char *text, const Space *space,
                           double tolerance, GError **error) {
  size_t index = json_array_size(arguments->buffers);
  if (index == MOST_ARGUMENTS) return fail(error, "a kernel can have %d here", MOST_ARGUMENTS);
  json_t *buffer = json_object();
  json_array_append_new(arguments->buffers, buffer);
  const ElementType *type = take_type(&text);
  if (!type)
    return fail(error,
                "expected a type such as float, half, int or uint8_t, then [COUNT] or a value");
  json_object_set_new(buffer, "size", json_integer(type->size));
  return *text == '[' ? parse_buffer(space, type, text, tolerance, buffer, error)
                      : parse_scalar(space, type, text, &arguments->scalars[index], error);
}

Arguments *arguments_parse(const GPtrArray *texts, const Space *space, double tolerance,
                           GError **error) {
  Arguments *arguments = g_new0(Arguments, 1);
  arguments->buffers = json_array();
  for (unsigned i = 0; i < texts->len; i++) {
    if (parse_argument(arguments, texts->pdata[i], space, tolerance, error)) continue;
    g_prefix_error(error, "argument %u, '%s': ", i + 1, (char *)texts->pdata[i]);
    arguments_free(arguments);
    return NULL;
  }
  return arguments;
}

void arguments_free(Arguments *arguments) {
  if (!arguments) return;
  for (size_t i = 0; i < MOST_ARGUMENTS; i++) expression_free(arguments->scalars[i].value);
  json_decref(arguments->buffers);
  g_free(arguments);
}

json_t *arguments_buffers(const Arguments *arguments) { return json_incref(arguments->buffers); }

json_t *arguments_scalars(const Arguments *arguments, const Space *space, Point point) {
  g_autoptr(json_t) scalars = json_array();
  for (size_t i = 0; i < json_array_size(arguments->buffers); i++) {
    const Scalar *scalar = &arguments->scalars[i];
    gint64 values[EXPRESSION_PARTS] = {scalar->bits};
    if (scalar->value && !space_evaluate(space, scalar->value, point, values)) return NULL;
    json_array_append_new(scalars, json_integer(values[0]));
  }
  return g_steal_pointer(&scalars);
}
