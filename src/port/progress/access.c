#include "port/progress/access.h"

static const struct {
  const char *functions, *methods, *ptx[3];
  AccessKind kind;
} spellings[] = {
    {"atomicCAS", "compare_exchange_weak compare_exchange_strong", {".cas."}, ACCESS_COMPARE},
    {"atomicExch atomicOr", "exchange fetch_or test_and_set try_acquire", {".exch."}, ACCESS_SET},
    {"atomicAdd atomicSub atomicInc atomicDec atomicAnd atomicXor atomicMin atomicMax",
     "fetch_add fetch_sub fetch_and fetch_xor fetch_min fetch_max",
     {"atom.", "red."},
     ACCESS_UPDATE},
    {"__stcg __stwt __nv_atomic_store_n", "store clear release", {"st."}, ACCESS_WRITE},
    {"__ldcg __ldcv __nv_atomic_load_n",
     "load test",
     {"ld.volatile", "ld.acquire", "ld.relaxed"},
     ACCESS_READ},
};

Span operand_before(const Token *end) {
  const Token *first = end;
  for (;;) {
    while (first[-1].to_match < 0 && !token_is(first - 1, "}")) {
      const Token *open = token_match(first - 1);
      if (token_in(open - 1, "if for while")) break;
      first = open;
    }
    if (token_is(first - 1, ">") && token_is(first, "(") && token_match_angle(first - 1))
      first = token_match_angle(first - 1);
    if (first[-1].kind == TOKEN_NAME && !token_in(first - 1, "else do return")) first--;
    if (!token_in(first - 1, ". ->")) return (Span){first, end};
    first--;
  }
}

// Whether the name is one of the functions, with or without a scope's suffix.
static bool is_function_of(const Token *name, const char *functions) {
  Token bare = *name;
  const char *suffix =
      token_starts_with(name, "atomic") ? memchr(name->text, '_', name->length) : NULL;
  if (suffix) bare.length = suffix - name->text;
  return token_in(&bare, functions);
}

static Access call_access(AccessKind kind, const Token *name, bool is_method) {
  Span all[4] = {0}, *arguments = all + 1;
  token_arguments(name + 1, is_method ? arguments : all, 3);
  Access access = {kind, is_method ? operand_before(name - 1) : all[0], .operand = arguments[0]};
  if (kind == ACCESS_COMPARE) {
    access.expected = arguments[0];
    access.operand = arguments[1];
  }
  if (token_in(name, "test_and_set clear release")) access.operand = (Span){0};
  return access;
}

// The address is the statement's first 64-bit input, and what is compared follows it.
static Access asm_access(AccessKind kind, const Token *text) {
  const Token *open = token_parent(text);
  const Token *address = open ? span_find(token_inside(open), "\"l\"") : NULL;
  if (!address) return (Access){.kind = ACCESS_NONE};
  const Token *next = token_skip(address + 1);
  Access access = {.kind = kind, .place = token_inside(address + 1)};
  if (kind == ACCESS_COMPARE && token_is(next, ",")) access.expected = token_inside(next + 2);
  return access;
}

bool access_is_volatile(Frame *frame, const Token *name) {
  const Assignment *local = frame_assignments(frame, name);
  if (local && local->declares && !token_in(name - 1, ". ->")) {
    Span declaration = {token_statement_begin(local->name), local->name};
    return span_find_in(declaration, "volatile atomic atomic_ref") ||
           (span_find(declaration, "auto") && span_find(local->value, "volatile"));
  }
  return g_hash_table_contains(frame->program->volatile_names, name);
}

// The place that a cast to volatile applies to, as in `*(volatile int *)&x` or
// `const_cast<...>(p)`.
static Span cast_operand(const Token *word) {
  const Token *end = word;
  while (end->kind != TOKEN_END && !token_in(end, ") > ; =")) end++;
  if (!token_in(end, ") >") || !token_in(end - 1, "* &")) return (Span){0};
  Span place = {end + 1, end + 1};
  while (place.end->kind == TOKEN_NAME || place.end->to_match > 0 || token_in(place.end, ". ->") ||
         (place.end == place.begin && token_is(place.end, "&")))
    place.end = token_skip(place.end);
  // ((volatile int *)flags)[i]
  if (token_is(place.end, ")") && token_is(place.end + 1, "["))
    return (Span){token_match(place.end), token_skip(place.end + 1)};
  return place;
}

// A pointer that is handed on to a function of the project's is read there, if at all.
static bool is_handed_on(const Frame *frame, const Token *name) {
  const Token *open = token_parent(name);
  return token_in(name - 1, "( ,") && token_in(name + 1, ", )") && open &&
         program_functions_named(frame->program, token_match_angle(open - 1)
                                                     ? token_match_angle(open - 1) - 1
                                                     : open - 1) &&
         span_find_equal(token_inside(frame->function->parameters), name);
}

static Access plain_access(Frame *frame, const Token *token) {
  if (token->kind == TOKEN_PUNCTUATOR && token_in(token, "= += -= |= &= ^= ++ --")) {
    Span place = operand_before(token);
    Span operand = {token + 1, token_is(token, "=") ? token_statement_last(token) : token + 1};
    if (place.begin == token) {
      place.end = ++place.begin;
      while (place.end->kind == TOKEN_NAME || place.end->to_match > 0 ||
             token_in(place.end, ". -> *"))
        place.end = token_skip(place.end);
    }
    // Changing a local is no access to memory, unless it stands for some.
    Assignment assignment;
    if (place.end == place.begin + 1 && assignment_at(place.begin, &assignment)) {
      const Assignment *local = frame_assignments(frame, place.begin);
      if (assignment.declares ||
          (local->declares && !frame_object(frame, place).in_shared_memory &&
           !token_is(local->name - 1, "&") && !access_is_volatile(frame, place.begin)))
        return (Access){.kind = ACCESS_NONE};
    }
    return (Access){ACCESS_WRITE, place, .operand = operand};
  }
  Span place = token_is(token, "volatile") ? cast_operand(token) : (Span){0};
  if (token->kind == TOKEN_NAME && !place.begin && !token_is(token + 1, "(") &&
      access_is_volatile(frame, token) && !is_handed_on(frame, token)) {
    const Token *end = token + 1;
    while (token_is(end, "[")) end = token_skip(end);
    if (token_in(end, ". ->") && end[1].kind == TOKEN_NAME) {
      if (token_is(end + 2, "(")) return (Access){.kind = ACCESS_NONE};
      end += 2;
    }
    place = operand_before(end);
  }
  return (Access){.kind = place.begin ? ACCESS_READ : ACCESS_NONE, .place = place};
}

static Access spelled_access(Frame *frame, const Token *token) {
  bool is_call = token->kind == TOKEN_NAME && token_is(token + 1, "(");
  bool is_method = is_call && token_in(token - 1, ". ->");
  for (unsigned i = 0; i < G_N_ELEMENTS(spellings) && (is_call || token->kind == TOKEN_STRING);
       i++) {
    if (is_method ? token_in(token, spellings[i].methods) &&
                        !program_functions_named(frame->program, token)
                  : is_call && is_function_of(token, spellings[i].functions))
      return call_access(spellings[i].kind, token, is_method);
    for (unsigned j = 0; token->kind == TOKEN_STRING && j < 3 && spellings[i].ptx[j]; j++)
      if (token_contains(token, spellings[i].ptx[j])) return asm_access(spellings[i].kind, token);
  }
  return plain_access(frame, token);
}

Access access_at(Frame *frame, const Token *token) {
  Access access = spelled_access(frame, token);
  if (access.kind < ACCESS_SET || !access.operand.begin) return access;
  // Adding 0, or swapping a value for itself, is a way to read.
  Constant operand = frame_evaluate(frame, access.operand);
  Constant neutral = {token_contains(token, "dd") || token_in(token, "atomicOr fetch_or atomicMax"),
                      0};
  if (access.kind == ACCESS_COMPARE) neutral = frame_evaluate(frame, access.expected);
  if (operand.known && neutral.known && operand.number == neutral.number) access.kind = ACCESS_READ;
  // Doing one of these twice with a constant is the same as doing it once.
  if (access.kind == ACCESS_UPDATE && operand.known &&
      token_in(token, "atomicAnd atomicMax atomicMin"))
    return (Access){.kind = ACCESS_SET, .place = access.place};
  return access;
}
