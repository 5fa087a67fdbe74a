// C++ that means one thing under nvcc, and another or nothing under clang and HIP's types.
#include "port/passes.h"

#define DRIVER_RESULT "WAVEPORT_DRIVER_RESULT"

// The type in the nearest `half2 name` or `half2 *name` before the use, in the same function.
static const Token *pair_type(const PortUnit *unit, const Token *use) {
  enum { REACH = 4000 };
  static const char pairs[] = "half2 __half2 nv_bfloat162 __nv_bfloat162";
  const Function *function = function_at(unit->functions, use);
  for (const Token *name = use - 1; function && name > MAX(function->parameters, use - REACH);
       name--) {
    if (!token_equal(name, use)) continue;
    const Token *type = name - 1;
    while (token_in(type, "* & const __restrict__")) type--;
    if (token_in(type, pairs)) return type;
    if (declaration_at(name)) return NULL;
  }
  return NULL;
}

// `pair = {}` and `pairs[i] = {a, b}` fit two of HIP's assignments. Naming the type picks one.
static void port_braced_pair(PortUnit *unit, const Token *open) {
  if (!token_is(open - 1, "=") || port_is_amd_only(unit, open)) return;
  const Token *name = open - 2;
  while (token_is(name, "]") && token_match(name)) name = token_match(name) - 1;
  if (name->kind != TOKEN_NAME ||
      !token_in(token_previous(name - token_is(name - 1, "*")), "; { } ) else"))
    return;
  const Token *type = pair_type(unit, name);
  g_autofree char *text = type ? edits_text(unit->edits, (Span){type, type + 1}) : NULL;
  if (text) edits_insert_before(unit->edits, open, text);
}

// nvcc ignores a `#pragma unroll` that stands before no loop, or before another. Clang refuses it.
static void port_unroll(PortUnit *unit, const Token *hash) {
  const Token *next = token_directive_span(hash).end;
  // A name before a bracket may be a macro for a loop, as may one in capitals.
  bool may_loop =
      next->in_directive
          ? !token_is(next + 2, "unroll")
          : token_in(next, "for while do") ||
                (token_is(next + 1, "(") && !token_in(next, "if switch")) ||
                (next->kind == TOKEN_NAME && token_is_capitals(next) && !token_in(next + 1, "[ ="));
  if (may_loop || !port_is_live(unit, hash) || port_is_amd_only(unit, hash)) return;
  edits_insert_lines(unit->edits, source_line_start(unit->source, hash->text),
                     "#if !WAVEPORT_HIP\n");
  edits_insert_after(unit->edits, next - 1, "\n#endif");
  unit->state->needs_portable = true;
}

// nvcc takes `#define UNROLL #pragma unroll`.
static void port_pragma_macros(PortUnit *unit) {
  for (unsigned i = 0; i < unit->source->macros->len; i++) {
    const Macro *macro = &g_array_index(unit->source->macros, Macro, i);
    Span body = macro->body;
    if (macro->parameters || body.end - body.begin < 3 || !token_is(body.begin, "#") ||
        !token_is(body.begin + 1, "pragma"))
      continue;
    g_autofree char *words = span_text((Span){body.begin + 2, body.end});
    g_autofree char *text = g_strdup_printf("WAVEPORT_PRAGMA(%s)", words);
    edits_replace(unit->edits, body, text);
    unit->state->needs_portable = true;
  }
}

// The function that has a parameter of this type, if the token is the type of one.
static const Token *function_taking(const Token *type) {
  const Token *open = token_parent(type);
  bool is_parameter = open && token_is(open, "(") && token_in(type - 1, "( , const") &&
                      (type[1].kind == TOKEN_NAME || token_in(type + 1, "& , )"));
  return is_parameter && declaration_at(open - 1) == DECLARES_FUNCTION ? open - 1 : NULL;
}

// Overloads for the runtime's status and the driver's would become one function, defined twice.
static void keep_overloads_apart(PortUnit *unit) {
  Span tokens = unit->source->tokens;
  g_autoptr(GHashTable) for_runtime = g_hash_table_new(token_hash, token_hash_equal);
  for (const Token *type = tokens.begin; type < tokens.end; type++)
    if (token_in(type, "cudaError_t cudaError") && function_taking(type))
      g_hash_table_add(for_runtime, (void *)function_taking(type));
  for (const Token *type = tokens.begin; type < tokens.end; type++) {
    const Token *function = token_is(type, "CUresult") ? function_taking(type) : NULL;
    if (!function || !g_hash_table_contains(for_runtime, function)) continue;
    edits_replace(unit->edits, (Span){type, type + 1}, DRIVER_RESULT);
    port_need_header(unit, "amd/driver.h");
  }
}

static bool is_in_unnamed_namespace(const Token *token) {
  for (const Token *open = token_parent(token); open; open = token_parent(open))
    if (token_is(open - 1, "namespace")) return true;
  return false;
}

// With separable compilation, clang renames a file's own device variable when it first sees the
// host use it, and kernels before that point keep the old name. So the host uses it from the start.
static void expose_symbols(PortUnit *unit) {
  Span tokens = unit->source->tokens;
  g_autoptr(GHashTable) symbols = g_hash_table_new(token_hash, token_hash_equal);
  for (const Token *call = tokens.begin; call < tokens.end; call++) {
    if (!token_is(call + 1, "(") || !token_starts_with(call, "cuda") ||
        !memmem(call->text, call->length, "Symbol", strlen("Symbol")))
      continue;
    Span arguments[2];
    unsigned position = !token_starts_with(call, "cudaMemcpyTo");
    if (token_arguments(call + 1, arguments, 2) >= 2)
      g_hash_table_add(symbols, (void *)(arguments[position].end - 1));
  }
  for (const Token *word = tokens.begin; word < tokens.end && g_hash_table_size(symbols); word++) {
    if (!token_in(word, "__constant__ __device__") || word->in_directive ||
        function_at(unit->functions, word))
      continue;
    const Token *last = token_statement_last(word);
    bool is_own = span_find((Span){token_statement_begin(word), last}, "static") ||
                  is_in_unnamed_namespace(word);
    for (const Token *name = word; is_own && token_is(last, ";") && name < last;
         name = token_skip(name)) {
      if (!token_in(name + 1, "[ = , ;") || !g_hash_table_contains(symbols, name)) continue;
      g_autofree char *mark =
          g_strdup_printf(" WAVEPORT_SYMBOL(%.*s)", (int)name->length, name->text);
      if (!token_is(last + 1, "WAVEPORT_SYMBOL")) edits_insert_after(unit->edits, last, mark);
    }
    word = last;
  }
}

static bool sees_all_of_cub(const TreeFile *file) {
  bool opens = file->opens_cub;
  for (int upwards = 0; upwards <= 1 && !opens; upwards++) {
    g_autoptr(GPtrArray) related = tree_closure(file, upwards);
    for (unsigned i = 0; i < related->len; i++) opens |= ((TreeFile *)related->pdata[i])->opens_cub;
  }
  return opens;
}

// The names that amd/cub.h declares again, most for warps of 32 lanes, as they are used.
static bool is_narrowed_cub_name(const Token *name) {
  static const char classes[] = "WarpReduce WarpScan WarpLoad WarpStore WarpExchange WarpMergeSort "
                                "BlockLoad BlockStore BlockExchange";
  static const char functions[] =
      "LaneId WarpId LaneMaskLt LaneMaskLe LaneMaskGt LaneMaskGe WARP_SYNC WARP_BALLOT WARP_ANY "
      "WARP_ALL MatchAny WarpMask ShuffleUp ShuffleDown ShuffleIndex LoadDirectWarpStriped "
      "StoreDirectWarpStriped";
  if (token_is(name, "DeviceReduce")) return token_is(name + 1, "::") && !token_is(name - 1, "::");
  return name->kind == TOKEN_NAME && g_ascii_isupper(*name->text) && token_in(name + 1, "< (") &&
         !token_in(name - 1, ":: . ->") &&
         (token_in(name, functions) || (token_is(name + 1, "<") && token_in(name, classes)));
}

// After `using namespace cub`, such a name finds hipCUB's as well, and is ambiguous.
static void qualify_cub_names(PortUnit *unit) {
  Span tokens = unit->source->tokens;
  g_autoptr(GHashTable) own = g_hash_table_new(token_hash, token_hash_equal);
  for (const Token *name = tokens.begin; name < tokens.end; name++) {
    if (!is_narrowed_cub_name(name) || g_hash_table_contains(own, name)) continue;
    if (declaration_at(name))
      g_hash_table_add(own, (void *)name);
    else if (!port_is_amd_only(unit, name))
      edits_insert_before(unit->edits, name, "cub::");
  }
}

static bool needs_constant(const Token *token) {
  enum { REACH = 64 };
  if (token_is(token - 1, "case")) return true;
  for (const Token *angle = token - 1;
       angle > token - REACH && angle->kind != TOKEN_END && !token_in(angle, "; { } ( && ||");
       angle--) {
    const Token *close = token_is(angle, "<") ? token_match_angle(angle) : NULL;
    if (close > token) return true;
  }
  return false;
}

// For nvcc a static member is a constant through `this` too. Clang needs the class's name.
static void port_this_constants(PortUnit *unit) {
  Span rest = unit->source->tokens;
  for (const Token *word; (word = span_find(rest, "this")); rest.begin = word + 1) {
    if (!token_is(word + 1, "->") || word[2].kind != TOKEN_NAME ||
        token_in(word + 3, "( [ . -> <") || !needs_constant(word) || !port_is_live(unit, word) ||
        port_is_amd_only(unit, word))
      continue;
    edits_replace(unit->edits, (Span){word, word + 2}, "WAVEPORT_THIS_CLASS ");
    unit->state->needs_portable = true;
  }
}

void pass_dialect(PortUnit *unit) {
  port_pragma_macros(unit);
  if (source_kind(unit->source->path) != SOURCE_HOST && strstr(unit->source->text, "this->"))
    port_this_constants(unit);
  if (sees_all_of_cub(unit->state->file)) qualify_cub_names(unit);
  const Source *source = unit->source;
  if (strstr(source->text, DRIVER_RESULT)) port_need_header(unit, "amd/driver.h");
  if (strstr(source->text, "CUresult")) keep_overloads_apart(unit);
  if (strstr(source->text, "Symbol")) expose_symbols(unit);
  bool has_pairs = strstr(source->text, "half2") || strstr(source->text, "bfloat162");
  bool unrolls = strstr(source->text, "unroll");
  if (!has_pairs && !unrolls) return;
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token_directive(token) == token - 1 && token_is(token, "pragma") &&
        token_is(token + 1, "unroll"))
      port_unroll(unit, token - 1);
    if (has_pairs && token_is(token, "{")) port_braced_pair(unit, token);
  }
}
