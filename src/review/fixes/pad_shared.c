// Moves the rows of a shared array apart, so that a column falls in different banks. Whatever
// reaches the array has to know of the gaps: its subscripts, pointers into it, and helpers.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

#include <stdlib.h>

typedef struct {
  const Analysis *analysis;
  const Kernel *kernel;
  Change *change;
  GHashTable *padded; // Variables, and the last extents of helpers' parameters.
  unsigned gap;       // In elements.
} Padding;

static Span scope_of(const Code *code, const Variable *array) {
  return span_is_empty(array->scope) ? code_source_of(code, array->token)->tokens : array->scope;
}

// atomicAdd(&a[i], ...) takes an address, but goes nowhere with it.
static bool is_element(const Token *use, unsigned dimensions) {
  return count_subscripts(use) == dimensions &&
         (!is_addressed(use) || (token_is(use - 2, "(") && token_starts_with(use - 3, "atomic")));
}

static bool is_named_in_macro(const Code *code, const Variable *array) {
  EACH(const Token, token, code_mentions(code, array->token))
  if (token->in_directive && !is_element(token, count_subscripts(array->token))) return true;
  return false;
}

// Arrays with rows

static bool pad_rows(const Padding *padding, const Variable *array);

// The array is passed whole, so the helper's parameter grows too, and all that is passed for it.
static bool pad_parameter(const Padding *padding, const Token *use, unsigned dimensions) {
  const Code *code = padding->analysis->code;
  const Token *open = token_parent(use), *name = open ? open - 1 : NULL;
  if (!open || !token_is(open, "(") || !token_in(use - 1, "( ,") || !token_in(use + 1, ", )"))
    return false;
  if (token_is(name, ">") && token_match_angle(name)) name = token_match_angle(name) - 1;
  const GPtrArray *helpers = code_functions_named(code, name);
  if (helpers->len != 1) return false;
  const Function *helper = helpers->pdata[0];
  unsigned index = 0;
  while (index < function_parameter_count(helper) && call_argument(name, index).begin != use)
    index++;
  Span parameter = call_argument(helper->name, index);
  if (span_is_empty(parameter) || !token_is(parameter.end - 1, "]")) return false;
  Span last = token_inside(token_match(parameter.end - 1));
  if (span_is_empty(last)) return false;
  if (!g_hash_table_add(padding->padded, (void *)last.begin)) return true;
  change_replace(padding->change, last, "%s + %u", operand_of(last), padding->gap);
  const Token *own = span_find(parameter, "[") - 1;
  own -= token_is(own, ")");
  EACH_TOKEN(token, function_body(helper))
  if (token_names(token, word_of(own)) && !is_element(token, dimensions)) return false;
  EACH(const Token, call, code_mentions(code, name)) {
    Span argument = call_argument(call, index);
    const Variable *other = span_is_empty(argument) ? NULL : code_variable(code, argument.begin);
    if (call != helper->name && !(other && other->parameter < 0 && pad_rows(padding, other)))
      return false;
  }
  return true;
}

// `float *row = tile[r];` is right as long as it stays within its row.
static bool is_row_pointer(const Padding *padding, const Token *use, unsigned dimensions) {
  const Code *code = padding->analysis->code;
  const Token *first = use - is_addressed(use), *end = subscripts_end(use);
  const Variable *row = token_is(first - 1, "=") ? code_declared_at(code, first - 2) : NULL;
  if (first != use && span_match((Span){end - 3, end}, "[ 0 ]", NULL)) end -= 3;
  if (!row || count_subscripts(use) != dimensions - (first == use) ||
      (first != use && end == subscripts_end(use)) || !token_is(subscripts_end(use), ";") ||
      span_match((Span){use + 1, end}, "[ 0 ]", NULL))
    return false;
  EACH_TOKEN(token, row->scope)
  if (token != row->token && code_variable(code, token) == row && !is_element(token, 1))
    return false;
  return true;
}

// tile[0][threadIdx.x] may be meant to run on into the next rows.
static bool may_leave_row(const Padding *padding, const Token *use, Span extent) {
  const unsigned *block = padding->kernel->shape.block;
  Binding last[] = {{"threadIdx", value_dimensions(block[0] - 1, block[1] - 1, block[2] - 1)},
                    {"blockDim", value_dimensions(block[0], block[1], block[2])},
                    {0}};
  const Code *code = padding->analysis->code;
  if (count_subscripts(use) < 2) return false;
  const Token *open = token_match(subscripts_end(use) - 1);
  Value column = value_with(code, token_inside(open), last);
  return span_match(token_inside(token_match(open - 1)), "0", NULL) &&
         !(value_is(column, column.parts[0]) && column.parts[0] < value_of(code, extent).parts[0]);
}

static bool pad_rows(const Padding *padding, const Variable *array) {
  const Code *code = padding->analysis->code;
  unsigned dimensions = count_subscripts(array->token);
  if (!g_hash_table_add(padding->padded, (void *)array)) return true;
  if (dimensions < 2 || span_find(array->type, "extern") || is_named_in_macro(code, array))
    return false;
  Span scope = scope_of(code, array), last = token_inside(token_match(array->extents.end - 1));
  EACH_TOKEN(token, scope)
  if (token != array->token && code_variable(code, token) == array &&
      (is_element(token, dimensions) ? may_leave_row(padding, token, last)
                                     : !is_row_pointer(padding, token, dimensions) &&
                                           !pad_parameter(padding, token, dimensions)))
    return false;
  change_replace(padding->change, last, "%s + %u",
                 span_find_any(last, "<< >> ? & |") ? operand_of(last) : text_of(last),
                 padding->gap);
  return true;
}

// Flat arrays

// The declaration of the pointer that an expression starting at `first` is given to, or NULL.
static const Variable *receiver(const Code *code, const Token *first) {
  const Token *open = token_parent(first);
  if (token_is(first - 1, "=")) return code_variable(code, first - 2);
  if (!open || !token_is(open, "(") || !token_in(first - 1, "( ,")) return NULL;
  const Token *name = token_is(open - 1, ">") && token_match_angle(open - 1)
                          ? token_match_angle(open - 1) - 1
                          : open - 1;
  EACH(const Function, helper, code_functions_named(code, name))
  for (unsigned i = 0; i < function_parameter_count(helper); i++)
    if (call_argument(name, i).begin == first) return code_parameter(code, helper, i);
  return NULL;
}

// Makes a `type` of each pointer that comes from `view`. A use that this misses does not compile.
static bool spread_view(const Padding *padding, const Variable *view, const char *type) {
  const Code *code = padding->analysis->code;
  EACH_TOKEN(token, view->scope) {
    if (token == view->token || code_variable(code, token) != view || is_element(token, 1))
      continue;
    if (token_is(token - 1, "sizeof") || token_is(token - 2, "sizeof")) return false;
    const Variable *other = receiver(code, token - is_addressed(token));
    if (is_addressed(token)) {
      if (!other || !token_is(token + 1, "[")) return false;
      change_replace(padding->change, (Span){token - 1, token + 2}, "%s + (", view->name);
      change_replace(padding->change, span_of(token_match(token + 1)), ")");
    }
    if (!other || !other->is_pointer || !g_hash_table_add(padding->padded, (void *)other)) continue;
    const Token *star = other->token;
    while (star > other->type.end && !token_is(star, "*")) star--;
    change_replace(padding->change, (Span){star, other->token + 1}, "%s", other->name);
    change_replace(padding->change, other->type, "%s", type);
    if (!token_is(star, "*") || !spread_view(padding, other, type)) return false;
  }
  EACH(const Token, token, code_mentions(code, view->token))
  if (token->in_directive && is_addressed(token) && !is_element(token, 1)) return false;
  return true;
}

static bool grow_launches(const Padding *padding, unsigned period) {
  const Kernel *kernel = padding->kernel;
  g_autoptr(GPtrArray) launches = change_launches(padding->change, padding->analysis, kernel);
  if (!launches || span_count_name(function_body(kernel->definition), "extern") != 1 ||
      kernel->resources.shared_bytes > 40 * 1024)
    return false;
  EACH(const HostLaunch, launch, launches) {
    if (span_is_empty(launch->shared_bytes)) return false;
    change_replace(padding->change, launch->shared_bytes, "%s * %u / %u + 16",
                   operand_of(launch->shared_bytes), period + padding->gap, period);
  }
  return true;
}

// Dynamic memory is often declared as bytes and cast once. That pointer then stands for the array.
static const Variable *typed_view(const Code *code, const Variable *array) {
  if (!span_find(array->type, "extern") || span_count_name(array->scope, array->name) != 2)
    return array;
  EACH_TOKEN(token, array->scope) {
    const Variable *view = code_declared_at(code, token);
    if (view && view->is_pointer && span_count_name(view->initializer, array->name) &&
        !span_find_any(view->initializer, "+ ["))
      return view;
  }
  return array;
}

static const char *view_definition(const char *name, unsigned period, unsigned gap) {
  return text_format(
      "// A pointer to shared memory with a gap after every %2$u elements, which spreads a column "
      "over\n// the banks.\ntemplate <class T> struct %1$s {\n\tT *base;\n\tunsigned at;\n"
      "\t__device__ T &operator[](unsigned i) const { return base[at + i + (at + i) / %2$u%3$s]; "
      "}\n"
      "\t__device__ T &operator*() const { return (*this)[0]; }\n"
      "\t__device__ %1$s operator+(unsigned i) const { return {base, at + i}; }\n};",
      name, period, gap > 1 ? text_format(" * %u", gap) : "");
}

// The array gets a new name, and a view of it takes over the old one.
static bool pad_flat_array(const Padding *padding, const Variable *array, const Variable *view,
                           unsigned period) {
  Change *change = padding->change;
  if (span_is_empty(array->scope) || span_find(view->type, "volatile")) return false;
  const char *name = change_fresh_name(change, (Span){0}, text_format("Padded_%s", view->name)),
             *type = text_format("%s<%s>", name, variable_type_text(view));
  const Function *first = code_function_at(change->code, array->token);
  if (view != array) {
    if (!view->is_alone) return false;
    change_replace(change, view->statement, "const %s %s = {%s, 0};", type, view->name,
                   text_of(view->initializer));
  } else {
    const char *plain =
        change_fresh_name(change, array->scope, text_format("%s_base", array->name));
    change_replace(change, span_of(array->token), "%s", plain);
    change_after(change, array->statement,
                 text_format("const %s %s = {%s, 0};", type, array->name, plain));
  }
  if (!spread_view(padding, view, type)) return false;
  EACH(const Function, function, change->code->functions)
  if (function < first && !function->kernel &&
      code_source_of(change->code, function->name) == code_source_of(change->code, first->name) &&
      code_reaches(change->code, function_body(first), word_of(function->name)))
    first = function;
  change_define(change, first, view_definition(name, period, padding->gap));
  if (span_find(array->type, "extern")) return grow_launches(padding, period);
  Span length = token_inside(array->extents.begin);
  change_replace(change, length, "%s * %u / %u", operand_of(length), period + padding->gap, period);
  return true;
}

static bool pad_structs(const Padding *padding, const Variable *array) {
  const Code *code = padding->analysis->code;
  if (!array->is_alone || span_find(array->type, "extern") || is_named_in_macro(code, array))
    return false;
  Span scope = scope_of(code, array);
  EACH_TOKEN(token, scope) {
    if (token == array->token || code_variable(code, token) != array) continue;
    if (!is_element(token, count_subscripts(array->token))) return false;
    change_replace(padding->change, span_of(subscripts_end(token) - 1), "].value");
  }
  change_replace(padding->change, array->type, "__shared__ struct { %s value; int gap; }",
                 variable_type_text(array));
  return true;
}

// The tiles are fields of a struct that has no other use.
static bool pad_fields(const Padding *padding, const Site *site, const Variable *holder) {
  const Code *code = padding->analysis->code;
  Span line = code_line(code, site->place);
  EACH_TOKEN(token, line) {
    const Variable *field =
        code_variable(code, token) == holder ? code_field(code, token + 2) : NULL;
    if (!field || count_subscripts(field->token) < 2 ||
        !g_hash_table_add(padding->padded, (void *)field))
      continue;
    Span last = token_inside(token_match(field->extents.end - 1));
    change_replace(padding->change, last, "%s + 1", operand_of(last));
  }
  EACH_TOKEN(token, holder->scope) {
    if (token == holder->token || code_variable(code, token) != holder) continue;
    const Variable *field = token_is(token + 1, ".") ? code_field(code, token + 2) : NULL;
    if (!field || is_addressed(token) ||
        count_subscripts(token + 2) != count_subscripts(field->token))
      return false;
  }
  return code_mentions(code, holder->type.end - 1)->len == 2;
}

static bool pad_array(Padding *padding, const Site *site, const Variable *array) {
  const Code *code = padding->analysis->code;
  if (span_is_empty(array->extents)) return pad_fields(padding, site, array);
  const Variable *view = typed_view(code, array);
  unsigned size = code_type_size(code, view->type);
  if (!size) size = site->width == 8 ? 8 : MIN(site->width, 4);
  unsigned row = MAX(padding->kernel->arch->banks * 4 / size, 1),
           stride = llabs(site->stride) / size;
  padding->gap = MAX(4 / size, 1);
  if (stride != 1 && count_subscripts(array->token) > 1) return pad_rows(padding, array);
  g_hash_table_add(padding->padded, (void *)array);
  if (stride == 1) return pad_structs(padding, array);
  return pad_flat_array(padding, array, view, stride > row && stride % row == 0 ? stride : row);
}

bool fix_pad_shared(const Analysis *analysis, const Fault *fault, Change *change) {
  g_autoptr(GHashTable) padded = g_hash_table_new(NULL, NULL);
  Padding padding = {analysis, fault->kernel, change, padded, 1};
  EACH_SITE(site, fault->kernel) {
    if (!site_is_access(site, IN_SHARED) || site->units < 3 * site->needed || site->units == 0)
      continue;
    const Variable *array = site_shared_array(fault->kernel, site);
    if (array && !g_hash_table_contains(padded, array) && !pad_array(&padding, site, array))
      return false;
  }
  return g_hash_table_size(padded) > 0;
}
