// What a rule is, and what it has to work with. Each rule is one file under rules/, and one line
// of rules/list.inc.
#pragma once

#include "review/cost.h"
#include "review/host/launch.h"

// A kernel as one architecture runs one of its launches.
typedef struct {
  const char *name;  // Without namespaces or template arguments. Interned.
  const char *title; // With them.
  GStrv template_arguments;
  const Arch *arch;
  const Function *definition; // NULL if it was not found, as when a macro makes it.
  const HostLaunch *launch;   // NULL if the source has none.
  const Code *code;
  Place place; // Of the definition.
  Shape shape;
  KernelResources resources;
  unsigned spill_bytes;
  bool has_launch_bounds;
  bool has_assumed_sizes; // Some integer argument is not known.
  Occupancy occupancy;
  Sample *sample;
  Demand demand;
} Kernel;

typedef struct Rule Rule;
typedef struct Change Change;

typedef struct {
  const Rule *rule;
  const Kernel *kernel;   // May be NULL for a fault in host code.
  const Site *site;       // The instruction at fault, if there is one.
  const Token *statement; // The start of the loop or the chain at fault, if it is one.
  Place place;
  Severity severity;
  Impact impact;
  double gain;         // The model's time before a fix, over its time after.
  double saving;       // The model's cycles, over all launches. It orders faults of equal impact.
  const char *message; // Interned.
} Fault;

// One source file, with its headers, on one architecture.
typedef struct {
  Code *code;
  const Arch *arch;
  GPtrArray *launches;  // HostLaunch, in the order of the source.
  GPtrArray *kernels;   // Kernel
  GPtrArray *faults;    // Fault
  unsigned added_flags; // See compiled_added_flags().
} Analysis;

// Adds the edits that cure the fault. Returns false, perhaps after some edits, if the code is not
// in a form that it understands.
typedef bool Fix(const Analysis *analysis, const Fault *fault, Change *change);
enum { MAX_FIXES = 4 };

struct Rule {
  const char *name;
  const char *advice; // Shown where there is no change to show.
  void (*check_kernel)(Analysis *analysis, const Kernel *kernel);
  void (*check_host)(Analysis *analysis);
  Fix *fixes[MAX_FIXES]; // Best first. The next is tried where one does not apply, or is dropped.
  Fix *sketch;           // Shown where there is no fix, and never applied. May be NULL.
  bool is_beyond_model;  // The cost model does not see what its fixes gain.
  bool is_fixed_at_low_impact; // Otherwise --fix leaves what it would barely speed up.
};

#define RULE(name) extern const Rule rule_##name;
#include "review/rules/list.inc"
#undef RULE

#define EACH_SITE(site, kernel) EACH(const Site, site, (kernel)->sample->sites)

// Adds a fault, unless it has no impact, or the same rule already has one on that line.
void analysis_add(Analysis *analysis, Fault fault, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool analysis_has_fault(const Analysis *analysis, const Kernel *kernel, const Rule *rule);

// A fault whose cure makes `cycles` of work `gain` times as fast. The gain gives its impact.
Fault fault_with_gain(const Rule *rule, double cycles, double gain);
// A fault of a kernel that would have the demand `fixed` without it. `site` may be NULL.
Fault fault_in_kernel(const Rule *rule, const Kernel *kernel, const Site *site,
                      const Demand *fixed);
Fault fault_at_most(Fault fault, Impact highest);

// The first site on the first line that has a fair share of the total `weight`, or NULL if that is
// 0. *others gets a phrase that names the other such lines, or "". The caller frees it.
const Site *kernel_leading_site(const Kernel *kernel, double (*weight)(const Site *),
                                char **others);

// Where a kernel's shape is set: its launch, or else its definition.
Place kernel_launch_place(const Kernel *kernel);
// The kernel's demand if the same threads ran in blocks of `threads`.
Demand kernel_demand_with_block(const Kernel *kernel, unsigned threads);
double kernel_requests(const Kernel *kernel, SiteKind kind);
bool kernel_uses_space(const Kernel *kernel, Space space);
// Whether it has doubles in memory, and so means to compute with them.
bool kernel_keeps_doubles(const Kernel *kernel);

// Which of y and z would take the fewest sectors if warps ran along it, and how many. It is 0 if
// there is neither, as shape_rows() counts them.
int kernel_contiguous_axis(const Kernel *kernel, double *sectors);
// code_split_index(), for the access at a site.
const Variable *kernel_split_index(const Kernel *kernel, const Site *site, Span *divisor);

// "`name`" for the buffer that a site reaches, or else `otherwise`.
const char *site_buffer_name(const Site *site, const char *otherwise);

// The __shared__ array that a site reaches, or NULL.
const Variable *site_shared_array(const Kernel *kernel, const Site *site);

// The kernel that a launch starts, or NULL.
const Kernel *analysis_kernel_of(const Analysis *analysis, const HostLaunch *launch);

// The GPU work in one iteration of a host loop, through the functions that it calls too.
typedef struct {
  unsigned launches;
  double cycles, trips, most_blocks;
  bool is_known; // Every launch's grid is.
} LoopLoad;

LoopLoad analysis_loop_load(const Analysis *analysis, Span loop);
void analysis_each_launching_loop(Analysis *analysis,
                                  void (*visit)(Analysis *analysis, Span loop, LoopLoad load));
