// A project that already has some HIP takes a warp for 64 lanes there. The rest of it is ported for
// 32, and the two must not be mixed.
#include "port/passes.h"

static void narrow_constant(PortUnit *unit, const Token *name, const Token *number) {
  edits_replace(unit->edits, (Span){number, number + 1}, "32");
  port_record(unit, number, "warp", "wave size", EFFORT_MECHANICAL);
  port_report(unit, number, SEVERITY_NOTE, "wave-size",
              "%.*s becomes 32, since a port keeps warps of 32 lanes on every GPU",
              (int)name->length, name->text);
}

// With no width, HIP's own functions span the wave.
static bool spans_wave(const Token *name) {
  if (token_in(name - 1, ". -> define")) return false;
  if (token_is(name, "warpSize")) return true;
  if (!token_is(name + 1, "(") || !token_starts_with(name, "__")) return false;
  unsigned count = token_arguments(name + 1, NULL, 0);
  return token_in(name, "__ballot __ballot_sync __any __any_sync __all __all_sync __activemask "
                        "__lane_id __match_any __match_any_sync") ||
         (token_in(name, "__shfl __shfl_up __shfl_down") && count == 2) ||
         (token_in(name, "__shfl_sync __shfl_up_sync __shfl_down_sync") && count == 3);
}

// What stands under the port's own switch was written for it.
static bool is_for_the_port(const Source *source, const Token *token) {
  for (unsigned index = token->branch; index;) {
    const Branch *arm = &g_array_index(source->branches, Branch, index);
    if (span_find(token_directive_span(arm->directive), "WAVEPORT_HIP")) return true;
    index = arm->previous ? arm->previous : arm->parent;
  }
  return false;
}

void pass_own_hip(PortUnit *unit) {
  const Source *source = unit->source;
  if (source->branches->len < 2 || source_kind(source->path) == SOURCE_HIP) return;
  unsigned reported = 0; // The branch.
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (!token->branch) continue;
    const Token *name = token->kind == TOKEN_NUMBER ? constant_for_wave_size(source, token) : NULL;
    if (name && !is_for_the_port(source, token)) narrow_constant(unit, name, token);
    int reach = unit->state->reach[token->branch];
    if (token->kind != TOKEN_NAME || !reach || reach & REACH_NVIDIA || token->branch == reported ||
        !spans_wave(token) || is_for_the_port(source, token))
      continue;
    reported = token->branch;
    port_report(unit, token, SEVERITY_WARNING, "wave-size",
                "%.*s spans 64 lanes in this branch for AMD, and the ported code around it takes a "
                "warp for 32",
                (int)token->length, token->text)
        ->fix = g_strdup("Remove the branch, so that AMD builds use the port of the CUDA code.");
  }
}
