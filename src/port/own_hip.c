// A project that already has some HIP may take a warp for 64 lanes there. The rest of it is ported
// for 32, and the two must not be mixed. So its branches for AMD are switched off, in all the files
// that are compiled together, and AMD builds take the port of its CUDA.
#include "port/passes.h"

static const char rule[] = "wave-size";

bool own_hip_is_switch(const Token *name) {
  return token_in(name, "__HIP__ __HIPCC__ __HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__ "
                        "__HIP_DEVICE_COMPILE__ __GFX9__ USE_ROCM USE_HIP") ||
         token_starts_with(name, "__AMDGCN") || token_starts_with(name, "__gfx");
}

// With no width, HIP's own functions span the wave.
static bool spans_wave(const Token *name) {
  if (name->kind != TOKEN_NAME || token_in(name - 1, ". -> define")) return false;
  if (token_is(name, "warpSize")) return true;
  if (!token_is(name + 1, "(") || !token_starts_with(name, "__")) return false;
  unsigned count = token_arguments(name + 1, NULL, 0);
  return token_in(name, "__ballot __ballot_sync __any __any_sync __all __all_sync __activemask "
                        "__lane_id __match_any __match_any_sync") ||
         (token_in(name, "__shfl __shfl_up __shfl_down") && count == 2) ||
         (token_in(name, "__shfl_sync __shfl_up_sync __shfl_down_sync") && count == 3);
}

// What stands under the port's own switch was written for it.
static bool is_the_ports_switch(Span directive) { return span_find(directive, "WAVEPORT_HIP"); }

// The first token after `from` that only AMD compiles, and that counts on 64 lanes. Or NULL.
static const Token *find_wide_code(const Source *source, const uint8_t *reach, const Token *from) {
  for (const Token *token = from + 1; token < source->tokens.end; token++)
    if (reach[token->branch] && !(reach[token->branch] & REACH_NVIDIA) &&
        (spans_wave(token) || constant_for_wave_size(source, token)) &&
        !source_branch_tests(source, token->branch, is_the_ports_switch))
      return token;
  return NULL;
}

static bool has_amd_branch(const Source *source, const uint8_t *reach) {
  for (unsigned i = 1; i < source->branches->len; i++)
    if (reach[i] && !(reach[i] & REACH_NVIDIA)) return source_kind(source->path) != SOURCE_HIP;
  return false;
}

// `hip##call` goes past the wrappers that keep CUDA's meaning, such as the warp size in a query.
static bool pastes_hip_names(const Source *source, const uint8_t *reach) {
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++)
    if (token_is(token, "hip") && token_is(token + 1, "##") && reach[token->branch] &&
        !(reach[token->branch] & REACH_NVIDIA))
      return true;
  return false;
}

void own_hip_note(TreeFile *file, const Source *source, const uint8_t *reach) {
  file->has_wide_code =
      has_amd_branch(source, reach) &&
      (find_wide_code(source, reach, source->tokens.begin - 1) || pastes_hip_names(source, reach));
}

static void switch_off(GPtrArray *files, TreeFile *file) {
  if (file->own_hip_is_off || !file->is_source || source_kind(file->shown) == SOURCE_HIP) return;
  file->own_hip_is_off = true;
  g_ptr_array_add(files, file);
}

GPtrArray *own_hip_settle(Tree *tree) {
  GPtrArray *files = g_ptr_array_new();
  // In a port, such a branch may have been written on purpose since.
  g_autofree char *mark = file_tree_path(tree->listing, SUPPORT_FOLDER "/names.h");
  for (unsigned i = g_file_test(mark, G_FILE_TEST_EXISTS) ? 0 : tree->files->len; i-- > 0;)
    if (((TreeFile *)tree->files->pdata[i])->has_wide_code)
      switch_off(files, tree->files->pdata[i]);
  for (unsigned i = 0; i < files->len; i++) {
    const TreeFile *file = files->pdata[i];
    for (unsigned k = 0; k < file->included->len; k++) switch_off(files, file->included->pdata[k]);
    for (unsigned k = 0; k < file->includers->len; k++)
      switch_off(files, file->includers->pdata[k]);
  }
  return files;
}

static void rename_switches(PortUnit *unit) {
  const Source *source = unit->source;
  const Token *first = NULL;
  for (unsigned i = 1; i < source->branches->len; i++) {
    Span test = token_directive_span(g_array_index(source->branches, Branch, i).directive);
    for (const Token *name = test.begin; name < test.end; name++) {
      if (!own_hip_is_switch(name)) continue;
      edits_insert_before(unit->edits, name, OWN_HIP_OFF);
      if (!first) first = name;
    }
  }
  if (!first || !unit->state->file->has_wide_code) return;
  port_record(unit, first, "warp", "wave size", EFFORT_MECHANICAL);
  port_report(unit, first, SEVERITY_NOTE, rule,
              "this file's own code for AMD counts on 64 lanes or goes past the port's wrappers, "
              "so the project's branches for AMD "
              "are switched off, and the port of its CUDA is used");
}

// Under a switch of the project's own, which may or may not be on.
static void narrow_constants(PortUnit *unit) {
  for (const Token *number = unit->source->tokens.begin; number < unit->source->tokens.end;
       number++) {
    const Token *name =
        number->kind == TOKEN_NUMBER ? constant_for_wave_size(unit->source, number) : NULL;
    if (!name || !port_is_live(unit, number) || port_is_amd_only(unit, number)) continue;
    edits_replace(unit->edits, (Span){number, number + 1}, "32");
    port_report(unit, number, SEVERITY_NOTE, rule,
                "%.*s becomes 32, since a port keeps warps of 32 lanes on every GPU",
                (int)name->length, name->text);
  }
}

void pass_own_hip(PortUnit *unit) {
  const Source *source = unit->source;
  if (source->branches->len < 2 || source_kind(source->path) == SOURCE_HIP) return;
  narrow_constants(unit);
  if (unit->state->file->own_hip_is_off) rename_switches(unit);
  if (!has_amd_branch(source, unit->state->reach)) return;
  unsigned reported = 0; // The branch.
  for (const Token *token = source->tokens.begin - 1;
       (token = find_wide_code(source, unit->state->reach, token));) {
    if (token->branch == reported) continue;
    reported = token->branch;
    port_report(unit, token, SEVERITY_WARNING, rule,
                "this branch for AMD counts on 64 lanes, and the ported code around it on 32")
        ->fix = g_strdup("Remove the branch, or put it under #if WAVEPORT_HIP if that is meant.");
  }
}
