#include "cutlass/type_name.h"

#include <string.h>

const char *phrase(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return g_intern_string(text);
}

static char *take_until(const char **at, const char *stops) {
  size_t length = strcspn(*at, stops);
  *at += length;
  return g_strndup(*at - length, length);
}

static TypeName *parse(const char **at, unsigned depth) {
  enum { MOST_DEPTH = 32 };
  TypeName *type = g_new(TypeName, 1);
  type->name = g_strstrip(take_until(at, depth < MOST_DEPTH ? "<,>" : ""));
  if (g_str_has_prefix(type->name, "signed ") && !g_str_has_suffix(type->name, "char"))
    memmove(type->name, type->name + strlen("signed "), strlen(type->name) - strlen("signed"));
  type->arguments = g_ptr_array_new_with_free_func((GDestroyNotify)type_free);
  if (**at == '<') {
    do {
      ++*at;
      g_ptr_array_add(type->arguments, parse(at, depth + 1));
    } while (**at == ',');
    *at += **at == '>';
  }
  type->suffix = g_strchomp(take_until(at, ",>"));
  return type;
}

TypeName *type_parse(const char *text) { return parse(&text, 0); }

void type_free(TypeName *type) {
  g_free(type->name);
  g_ptr_array_unref(type->arguments);
  g_free(type->suffix);
  g_free(type);
}

const TypeName *type_argument(const TypeName *type, unsigned index) {
  return type && index < type->arguments->len ? type->arguments->pdata[index] : NULL;
}

const char *type_head(const TypeName *type) {
  if (!type) return "";
  const char *colon = strrchr(type->name, ':');
  return colon ? colon + 1 : type->name;
}

bool type_is(const TypeName *type, const char *head) { return g_str_equal(type_head(type), head); }

bool type_head_matches(const TypeName *type, const char *pattern) {
  return type && g_regex_match_simple(pattern, type_head(type), G_REGEX_RAW, 0);
}

gint64 type_number(const TypeName *type) {
  const char *head = type_head(type);
  if (type_is(type, "tuple")) {
    guint64 product = 1;
    for (unsigned i = 0; i < type->arguments->len; i++)
      product *= type_number(type_argument(type, i));
    return (gint64)product;
  }
  if (type_argument(type, 0)) return type_number(type_argument(type, 0));
  return g_ascii_strtoll(head + (g_str_has_prefix(head, "Sm") ? 2 : 0), NULL, 10);
}

unsigned type_bits(const TypeName *element) {
  static const struct {
    const char *pattern;
    unsigned bits;
  } widths[] = {{"^(double|(unsigned )?long)$", 64},
                {"^(float|tfloat32_t|(unsigned )?int)$", 32},
                {"^(half_t|bfloat16_t|__half|__nv_bfloat16)$", 16},
                {"^(float_u?e(4m3|5m2|8m0)_t|(un)?signed char)$", 8},
                {"^float_e(3m2|2m3)_", 6},
                {"^float_e2m1_", 4}};
  if (type_is(element, "integer_subbyte")) return type_number(element);
  if (type_is(element, "complex")) return 2 * type_bits(type_argument(element, 0));
  for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
    if (type_head_matches(element, widths[i].pattern)) return widths[i].bits;
  return 0;
}

static void print(GString *out, const TypeName *type, bool brief) {
  if (brief && type_is(type, "integer_subbyte")) {
    g_string_append_printf(out, "%sint%db_t", type_is(type_argument(type, 1), "true") ? "" : "u",
                           (int)type_number(type));
    return;
  }
  const char *name = brief ? type_head(type) : type->name;
  if (brief && g_str_has_suffix(name, "signed char")) name = *name == 'u' ? "uint8_t" : "int8_t";
  g_string_append(out, name);
  for (unsigned i = 0; i < type->arguments->len; i++)
    print(g_string_append(out, i ? ", " : "<"), type->arguments->pdata[i], brief);
  g_string_append_printf(out, "%s%s", type->arguments->len ? ">" : "", type->suffix);
}

static const char *text_of(const TypeName *type, bool brief) {
  if (!type) return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  print(text, type, brief);
  return g_intern_string(text->str);
}

const char *type_text(const TypeName *type) { return text_of(type, false); }

const char *type_short_text(const TypeName *type) { return text_of(type, true); }

const char *type_shape_text(const TypeName *shape) {
  if (!type_argument(shape, 0)) return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  for (unsigned i = 0; i < shape->arguments->len; i++) {
    gint64 extent = type_number(type_argument(shape, i));
    g_string_append_printf(text, "%s%s", i ? "x" : "", extent ? phrase("%d", (int)extent) : "?");
  }
  return g_intern_string(text->str);
}
