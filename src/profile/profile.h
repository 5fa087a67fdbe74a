// Reads profilers' exports into one vendor-neutral model, and says what to change.
//
// Readers store each kernel's counters under the vendor's own names. Once every file of a profile
// is read, those become the Metrics below, which are all that the diagnosis looks at. Whatever a
// profile lacks is NAN, so arithmetic on it gives NAN and a comparison with it is false.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

// Amounts are for one launch. Shares and "busy" figures run from 0 to 1.
typedef struct {
  double seconds, instructions;
  double registers, scalar_registers, shared_bytes, scratch_bytes, cluster_blocks;
  double occupancy, occupancy_limit; // Achieved, and the most that its resources allow.
  double rounds;                     // How many times the grid fills the GPU.
  double compute_busy, memory_busy;  // The busiest unit of each kind.
  double dram_busy, l1_busy, l2_busy, shared_busy, fma_busy, fp64_busy, tensor_busy;
  double dram_bytes, dram_written, l1_hits, l2_hits;
  double flops, fp64_flops, tensor_flops; // `flops` includes the other two.
  double active_lanes;
  double loads, stores, atomics;  // Requests by whole warps to global memory.
  double load_bytes, store_bytes; // What those requests moved.
  double load_waste, store_waste; // The share of it that no lane asked for.
  double access_waste;            // The same, of both together.
  double shared_waste;            // The share of shared-memory cycles lost to bank conflicts.
  double local_share, spills;     // Local memory's share of L1 traffic, and spill requests.
  double async_copies, tma, wgmma, tcgen05; // Above zero if used.
} Metrics;

typedef struct {
  const char *name;    // The profiler's own, such as long_scoreboard.
  const char *phrase;  // How Nsight Compute's details page words it, or NULL.
  const char *meaning; // Completes "warps wait ...".
  const char *advice;
} StallReason;

typedef struct {
  char *name;             // As the profiler gave it, demangled.
  char *short_name;       // Without return type, template arguments or parameters.
  double blocks, threads; // In the grid, and in a block.
  bool flat;              // Its blocks are not known to have a second dimension.
  unsigned launches;
  unsigned launches_in_file;
  GHashTable *counters;
  Metrics metrics;
  const char *limiter;      // What caps occupancy, in arch_occupancy's words, or NULL.
  const StallReason *stall; // The most common, or NULL.
  double stall_share;
  Place worst_access, worst_conflict; // The lines that waste most, where the profile has lines.
} ProfileKernel;

// A kernel's launch or a copy. Without a timeline, start and end are NAN and only order is known.
typedef struct {
  double start, end; // Seconds.
  gint64 device, stream;
  ProfileKernel *kernel; // NULL for a copy.
  bool pageable;         // A copy to or from host memory that is not pinned.
} ProfileEvent;

typedef struct {
  char *name;
  const Arch *arch; // NULL if unknown.
  double units, hertz, l2_bytes;
  double bandwidth, fp32_peak, fp64_peak, tensor_peak; // Bytes and FLOPs a second.
} ProfileDevice;

typedef enum {
  EXPORT_NCU = 1,
  EXPORT_NSYS = 2,
  EXPORT_ROCPROF_COUNTERS = 4,
  EXPORT_ROCPROF_TRACE = 8,
  EXPORT_ROCPROF_OTHER = 16,
  EXPORT_VIRTUAL = 32,
} ExportKind;

typedef struct {
  char *path;       // Of the first file.
  unsigned exports; // The ExportKinds that were read.
  ProfileDevice device;
  GPtrArray *kernels; // ProfileKernel, one for each name and launch shape, the longest first.
  GHashTable *kernel_index;
  GArray *events;  // ProfileEvent
  gint64 waits;    // Calls in which the host waited for the GPU.
  GError *problem; // About the first counter that was needed and unreadable.
} Profile;

// Reads the files, or folders of files, that describe one run. What is set in `known` (a pointer,
// or a number above zero) overrides what they say of the device.
Profile *profile_read(const char *const *paths, const ProfileDevice *known, GError **error);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

// Whether two paths hold the same kind of export, and so describe two runs.
bool profile_same_kind(const char *a, const char *b);

// Runs a program under the vendor's profilers, which write their exports into `folder`. The
// program's own output goes to stderr. `launches` caps those whose counters are collected.
bool profile_collect(const char *const *program, const char *folder, unsigned launches,
                     GError **error);

// Reviews the program's source files or folders, with nvcc's `flags` (which may be NULL). What
// cannot be reviewed is a warning in `report`.
Report *profile_review(const Profile *profile, const char *const *paths, const char *const *flags,
                       Report *report);

// Adds the timeline, the kernels, the findings and the change to try next. `review`, which may be
// NULL, gives the faults their lines.
void profile_diagnose(const Profile *profile, const Report *review, Report *report);

// Adds what changed between two runs.
void profile_compare(const Profile *before, const Profile *after, Report *report);

// Draws the roofline, with the kernels of `before`, which may be NULL, as hollow marks. Fails if
// the profile lacks the figures. The caller frees the SVG.
char *profile_roofline(const Profile *profile, const Profile *before, GError **error);
