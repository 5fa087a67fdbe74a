// nvcc lets device code write memory as one type and read it as another. Clang may reorder the two,
// unless a flag that plain hipcc lacks forbids it, or one of the types is marked.
#include "port/passes.h"
#include "port/variables.h"

#define MARK "WAVEPORT_ALIASED"

// Whether clang tells this type's accesses from others'. Bytes and vectors may alias anything, and
// amd/platform.h says the same of the fixed-width integers.
static bool is_strict(Span type) {
  if (type.begin == type.end) return false;
  if (token_in(type.end - 1, "half __half half2 __half2 nv_bfloat16 __nv_bfloat16 nv_bfloat162 "
                             "__nv_bfloat162"))
    return true;
  return type_number_kind(type) && type_size(type) > 1 &&
         !token_in(type.end - 1, "int16_t int32_t int64_t uint16_t uint32_t uint64_t");
}

static bool differ(Span a, Span b) {
  bool are_integers = type_number_kind(a) && type_number_kind(a) != NUMBER_REAL &&
                      type_number_kind(b) && type_number_kind(b) != NUMBER_REAL;
  return type_size(a) != type_size(b) ||
         (!are_integers && type_number_kind(a) != type_number_kind(b));
}

static void mark_type(PortUnit *unit, GHashTable *marked, Span type) {
  if (!type_number_kind(type) || token_is(type.begin - 2, MARK) ||
      !g_hash_table_add(marked, (void *)type.begin))
    return;
  edits_insert_before(unit->edits, type.begin, MARK "(");
  edits_insert_after(unit->edits, type.end - 1, ")");
  unit->state->needs_portable = true;
  port_record(unit, type.begin, "memory", "memory read as another type", EFFORT_MECHANICAL);
}

// The whole of `(T *)p` or `reinterpret_cast<T *>(p)`, given its star. Empty if it is no cast.
static Span cast_around(const Token *star) {
  const Token *close = star + 1, *end = token_skip(star + 2);
  const Token *open = token_is(close, ")") ? token_match(close) : token_match_angle(close);
  if (!open || (token_is(close, ">") && !token_is(open - 1, "reinterpret_cast"))) return (Span){0};
  if (token_is(star + 2, "&")) end = token_skip(end);
  while (token_is(end, "[")) end = token_skip(end);
  return (Span){open - token_is(close, ">"), end};
}

// Whether nothing but `*` or `[]` is done with the pointer.
static bool is_used_at_once(Span cast, const Token *star) {
  return token_is(cast.begin - 1, "*") || token_is(star, "&") ||
         (token_is(star + 1, ">") && token_is(cast.end - 1, "]")) ||
         (token_is(cast.begin - 1, "(") && token_is(token_skip(cast.begin - 1), "[") &&
          !token_is(cast.begin - 2, "&"));
}

static void port_cast(PortUnit *unit, GHashTable *marked, const Token *star) {
  const Token *last = star - 1 - token_is(star - 1, "const");
  Span type = type_ending_at(last), cast = cast_around(star);
  if (!cast.begin || !is_strict(type)) return;
  const Token *name = star + 2;
  while (token_in(name, "( &")) name++;
  const Variable *source = variable_at(unit, name);
  // Clang sees for itself that a local and its own address are one place.
  if (!source || !source->depth || !is_strict(source->type) || !differ(source->type, type) ||
      token_is(source->type.begin - 2, MARK) || token_is(type.begin - 1, "volatile") ||
      token_starts_with(cast.begin - 2, "atomic") || !port_is_live(unit, star) ||
      port_is_amd_only(unit, star))
    return;
  const Variable *named = token_is(cast.begin - 1, "=") ? variable_at(unit, cast.begin - 2) : NULL;
  if (named && type_number_kind(named->type))
    mark_type(unit, marked, named->type);
  else if (type_number_kind(type) &&
           (is_used_at_once(cast, star) || (named && token_is(named->type.begin, "auto"))))
    mark_type(unit, marked, type);
  else
    mark_type(unit, marked, source->type);
}

void pass_aliasing(PortUnit *unit) {
  g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);
  if (strstr(unit->source->text, MARK)) unit->state->needs_portable = true;
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    if (!function->kernel && !function->device) continue;
    for (const Token *star = function->body; star < token_match(function->body); star++)
      if (token_in(star, "* &") && token_in(star + 1, ") >") && !star->in_directive)
        port_cast(unit, marked, star);
  }
}
