// Launches keep their <<<>>> form, which HIP shares. This pass mends the spellings that only nvcc
// takes, converts __launch_bounds__, and refuses launches from device code.
#include "port/passes.h"
#include "port/progress/far_launches.h"

static void close_up(PortUnit *unit, const Token *chevrons, const char *tight) {
  if (!chevrons || token_is(chevrons, tight)) return;
  // Line breaks between the characters stay, after them.
  g_autoptr(GString) text = g_string_new(tight);
  for (unsigned i = 0; i < chevrons->length; i++)
    if (chevrons->text[i] == '\n') g_string_append_c(text, '\n');
  edits_replace(unit->edits, (Span){chevrons, chevrons + 1}, text->str);
}

static void port_launch(PortUnit *unit, const Token *open) {
  if (!token_match(open)) return;
  close_up(unit, open, "<<<");
  close_up(unit, token_match(open), ">>>");
  unit->state->needs_portable = true;
  far_mark_launch(unit, open);
  Span shapes[2];
  for (unsigned i = MIN(token_arguments(open, shapes, 2), 2u); i-- > 0;)
    if (token_is(shapes[i].begin, "{")) edits_insert_before(unit->edits, shapes[i].begin, "dim3");
  const Function *caller = function_at(unit->functions, open);
  if (!caller || caller->host || !(caller->kernel || caller->device) || !port_is_live(unit, open)) {
    port_record(unit, open, "launch", "<<<>>>", EFFORT_MECHANICAL);
    return;
  }
  port_record(unit, open, "arch", "device-side launch", EFFORT_REWRITE);
  port_unsupported(
      unit, open, "dynamic-parallelism",
      "Launch it from the host, or have the parent queue the work for a second kernel.",
      "AMD GPUs cannot launch a kernel from device code");
}

// HIP reads the second argument as waves for each SIMD, and CUDA as blocks for each SM.
static void port_launch_bounds(PortUnit *unit, const Token *word) {
  if (token_arguments(word + 1, NULL, 0) < 2 && !span_find(token_inside(word + 1), "__VA_ARGS__"))
    return;
  port_need_header(unit, "amd/launch_bounds.h");
  if (!token_is(word, "__launch_bounds__") || token_is(word - 1, "define") ||
      port_is_amd_only(unit, word))
    return;
  edits_replace(unit->edits, (Span){word, word + 1}, "WAVEPORT_LAUNCH_BOUNDS");
  port_record(unit, word, "launch", "__launch_bounds__", EFFORT_MECHANICAL);
}

void pass_launches(PortUnit *unit) {
  for (const Token *token = unit->source->tokens.begin; token < unit->source->tokens.end; token++) {
    if (token->kind == TOKEN_LAUNCH_OPEN) port_launch(unit, token);
    if (token->kind != TOKEN_NAME) continue;
    if (token_is(token, "__launch_bounds__") || token_is(token, "WAVEPORT_LAUNCH_BOUNDS"))
      port_launch_bounds(unit, token);
    if (token_is(token, "__global__") && !token_in(token - 1, "define ifndef"))
      unit->state->needs_portable = true;
  }
}
