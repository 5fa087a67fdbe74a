// Turns named constants of the source into a Space's parameters, and proposes which.
#pragma once

#include "tune/space.h"

// A definition whose value a macro has to replace, because a -D flag would not override it.
typedef struct {
  const Source *source;
  Span value;
  unsigned parameter;
  bool less_one;              // It is one less than the parameter, as in (n + 255) / 256.
  const char *before, *after; // Text around the macro, or NULL.
} KnobSite;

// What to write in its place. The caller frees it.
char *knob_site_text(const KnobSite *site, const Space *space);

// `files` holds Source, whose constants the space already has. Sites are added to `sites`.

// Adds a parameter that the user gave as "NAME=VALUES".
bool knobs_add(Space *space, const GPtrArray *files, const char *text, GArray *sites,
               GError **error);

// Adds the constants whose names or uses show them to be choices of implementation. With
// `flags_only`, just those that a -D flag overrides.
bool knobs_propose(Space *space, const GPtrArray *files, bool flags_only, GArray *sites,
                   GError **error);

// cutlass_knobs.c: adds a CUTLASS GEMM's tile, cluster, warp shape, stages and schedules, if the
// files have one. If `chosen` has any "NAME=VALUES", only those vary.
bool knobs_add_cutlass(Space *space, const GPtrArray *files, const GPtrArray *chosen, GArray *sites,
                       GError **error);
// Whether "NAME=VALUES" names one of those, and no constant of the source.
bool knobs_is_cutlass_choice(const Space *space, const char *text);
