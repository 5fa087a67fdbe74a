// Reports what tests of the compute capability decide on AMD, on the device and on the host, so
// that no branch is dropped silently.
#include "port/passes.h"

static const Branch *arm_at(const PortUnit *unit, unsigned index) {
  return &g_array_index(unit->source->branches, Branch, index);
}

// The lowest capability above 8.0 that the arm's condition names, 1 for any other test of the
// capability's value, and 0 when it tests none.
static int64_t capability_tested(PortUnit *unit, const Branch *arm) {
  Span directive = token_directive_span(arm->directive);
  int64_t found = 0;
  for (const Token *token = directive.begin; token < directive.end; token++) {
    if (token_starts_with(token, "__CUDA_ARCH_") &&
        !token_in(token, "__CUDA_ARCH__ __CUDA_ARCH_LIST__"))
      return 900;
    if (token->kind == TOKEN_NAME && branches_lack_macro(unit, token)) return 900;
    if (!token_in(token, "__CUDA_ARCH__ WAVEPORT_CUDA_ARCH")) continue;
    const Token *after = token + 1 + token_is(token + 1, ")");
    if (!token_in(after, "< > <= >= == !=")) continue;
    int64_t number = after[1].kind == TOKEN_NAME
                         ? port_evaluate(unit, (Span){after + 1, after + 2}).number
                         : g_ascii_strtoll(after[1].text, NULL, 10);
    number += token_is(after, ">");
    found = number > 800 ? number : MAX(found, 1);
  }
  return found;
}

// Whether the conditional is all that a function's body does.
static bool fills_body(const Function *function, const Branch *first, const Branch *last) {
  if (!function || first->directive < function->body) return false;
  return token_next(function->body) > first->directive &&
         token_previous(token_match(function->body)) < last->end;
}

// Whether the code only lets a dependent launch start early, which on AMD it never does.
static bool only_overlaps_launches(const Branch *first, const Branch *last) {
  for (const Token *token = first->directive; token < last->end; token = token_skip(token)) {
    if (token->in_directive || token_in(token, "; asm __asm__ volatile __volatile__ "
                                               "cudaGridDependencySynchronize "
                                               "cudaTriggerProgrammaticLaunchCompletion"))
      continue;
    if (!token_is(token, "(") ||
        !(token_is(token + 1, ")") || token_starts_with(token + 1, "\"griddepcontrol")))
      return false;
  }
  return true;
}

static void report_dropped(PortUnit *unit, const Branch *first, const Branch *last,
                           bool has_guard) {
  const Function *function = function_at(unit->functions, first->directive);
  if (!fills_body(function, first, last)) {
    port_report(unit, first->directive, function ? SEVERITY_WARNING : SEVERITY_NOTE, "arch-guard",
                "AMD builds leave this code out: it needs more than compute capability 8.0, which "
                "they present, and has no #else")
        ->fix = g_strdup(
        "If the results depend on it, add an #else that does the same without those features.");
    return;
  }
  port_report(unit, first->directive, SEVERITY_ERROR, "arch-guard",
              "%.*s would be empty on AMD: its whole body needs more than compute capability 8.0",
              (int)function->name->length, function->name->text)
      ->fix =
      g_strdup("Write the AMD version in the #elif that the port adds, which traps until then.");
  unit->state->needs_portable = true;
  if (has_guard || token_is(last->directive + 1, "else")) return;
  edits_splice(unit->edits, source_line_start(unit->source, last->end->text), 0,
               "#elif WAVEPORT_HIP && defined(WAVEPORT_CUDA_ARCH)\n"
               "  __builtin_trap(); // TODO(waveport): write this for AMD.\n");
}

static void check_conditional(PortUnit *unit, unsigned index) {
  const Branch *first = arm_at(unit, index), *last = first, *taken = NULL;
  const uint8_t *reach = unit->state->reach;
  int64_t needed = 0;
  bool has_guard = false;
  if (!(reach[first->parent] & REACH_DEVICE)) return;
  for (; index; index = last->next) {
    last = arm_at(unit, index);
    needed = MAX(needed, capability_tested(unit, last));
    const Token *content = token_directive_span(last->directive).end;
    if (token_is(content, "__builtin_trap") && !(reach[index] & REACH_NVIDIA))
      has_guard = true;
    else if (!taken && reach[index] & REACH_DEVICE && content < last->end)
      taken = last;
  }
  if (!needed) return;
  if (taken)
    port_report(unit, first->directive, SEVERITY_NOTE, "arch-guard",
                "AMD builds present compute capability 8.0, and take the branch on line %u",
                taken->directive->line);
  else if (needed > 1 && !only_overlaps_launches(first, last))
    report_dropped(unit, first, last, has_guard);
  else
    port_report(unit, first->directive, SEVERITY_NOTE, "arch-guard",
                "AMD builds present compute capability 8.0, and leave this branch out");
}

static void check_host_test(PortUnit *unit, const Token *major) {
  if (!token_in(major - 1, ". ->") || !token_in(major + 1, "< > <= >= == != *") ||
      !port_is_live(unit, major))
    return;
  port_record(unit, major, "guard", "capability test", EFFORT_MECHANICAL);
  port_report(unit, major, SEVERITY_NOTE, "capability-test",
              "AMD devices report compute capability 8.0 here, in step with device code");
}

void pass_guards(PortUnit *unit) {
  for (unsigned i = 1; i < unit->source->branches->len; i++)
    if (!arm_at(unit, i)->previous) check_conditional(unit, i);
  if (!span_find(unit->source->tokens, "cudaDeviceProp")) return;
  for (const Token *token = unit->source->tokens.begin; token < unit->source->tokens.end; token++)
    if (token_is(token, "major")) check_host_test(unit, token);
}
