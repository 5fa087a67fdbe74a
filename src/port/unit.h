// One source file on its way through the porter. A pass reads its tokens and adds edits, findings
// and audit entries. `audit` runs the same passes and throws the edits away. The names pass runs
// first, so edits_text(unit->edits, span) gives an expression as the port spells it.
//
// Every pass must leave its own output alone, and repeat its errors on it.
#pragma once

#include "arch/arch.h"
#include "source/edits.h"
#include "source/evaluate.h"
#include "source/functions.h"

typedef enum { EFFORT_MECHANICAL, EFFORT_REVIEW, EFFORT_REWRITE } Effort;

typedef struct {
  const Source *source;
  const GArray *functions; // Function
  Edits *edits;
  const Arch *target; // Of the chosen targets, the one with the least shared memory.
  struct UnitState *state;
} PortUnit;

// Whether an AMD build can compile the token. False under `#if 0`, `#if __CUDA_ARCH__ < 600`, the
// #else of `#if WAVEPORT_HIP` and the like, and inside WAVEPORT_ON_NVIDIA(...).
bool port_is_live(const PortUnit *unit, const Token *token);

// Whether only an AMD build compiles it: under `#if WAVEPORT_HIP`, `#ifdef __HIP_PLATFORM_AMD__`
// and the like, and inside WAVEPORT_ON_AMD(...). Such code is left as it is.
bool port_is_amd_only(const PortUnit *unit, const Token *token);

// Lists a construct for the audit and the closing report. `category` is one of the name table's,
// or "ptx". The effort counts towards the verdict of every kernel that reaches the token.
void port_record(PortUnit *unit, const Token *token, const char *category, const char *name,
                 Effort effort);

// Adds a finding at the token. A warning makes the kernels that reach it "needs review", and an
// error "rewrite". The caller may set `fix`. A hotspot is a note with the rule "hotspot".
Finding *port_report(PortUnit *unit, const Token *token, Severity severity, const char *rule,
                     const char *format, ...) G_GNUC_PRINTF(5, 6);

// Adds an error with `advice` as its fix, and puts WAVEPORT_TODO("message") on the token's line,
// which is empty on NVIDIA and stops an AMD compile that reaches it. It works in macro bodies too.
void port_unsupported(PortUnit *unit, const Token *token, const char *rule, const char *advice,
                      const char *format, ...) G_GNUC_PRINTF(5, 6);

// Puts the tokens inside WAVEPORT_ON_NVIDIA(...), unless there are none.
void port_keep_for_nvidia(PortUnit *unit, Span span);

// Makes a support header, such as "amd/warp.h", visible to this file on AMD. Call it whenever the
// ported text needs the header, also when that text was already there.
void port_need_header(PortUnit *unit, const char *header);

// Includes a static header of the port, such as "progress.h", on both vendors and before every
// other include of this file, unless the file already does.
void port_include_first(PortUnit *unit, const char *header);

// The project's files that this one includes, directly or not, and those that include it. Both are
// arrays of Source that the unit owns, read when first asked for: ask only when needed.
const GPtrArray *port_included(PortUnit *unit);
const GPtrArray *port_includers(PortUnit *unit);

// Evaluates an integer expression with the constants of this file and of those it includes.
Constant port_evaluate(PortUnit *unit, Span expression);

// Inserts whole lines ahead of all code, and of the includes that the port adds.
void port_insert_first(PortUnit *unit, const char *lines);
