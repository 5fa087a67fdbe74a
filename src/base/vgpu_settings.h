// What passes between the waveport command and the virtual GPU inside a program: environment
// variables one way, and files that they name the other way. Child processes inherit both.
#pragma once

#include <stdint.h>

#define VGPU_DEVICES_VARIABLE "WAVEPORT_DEVICES"
#define VGPU_UNITS_VARIABLE "WAVEPORT_COMPUTE_UNITS"
#define VGPU_THREADS_VARIABLE "WAVEPORT_THREADS"
#define VGPU_POISON_VARIABLE "WAVEPORT_POISON" // 0 leaves fresh memory zeroed
#define VGPU_COUNT_VARIABLE "WAVEPORT_COUNT"   // 1 prints each launch's wave instructions

enum { VGPU_DEVICE_LIMIT = 8, VGPU_UNIT_LIMIT = 304 };

// The byte that fills fresh device memory. It reads as a large finite number in every type: a NaN
// would pass most programs' checks.
enum { VGPU_POISON = 0xcd };

// The exit status of a program that the virtual GPU ends, after a fault in a kernel.
enum { VGPU_FAULT_STATUS = 1 };

// Names a file to which each message is appended as one line of six fields with tabs between:
// severity (error, warning or note), rule, file, line, column, text. A place that is not known is
// an empty file and zeros.
#define VGPU_JOURNAL_VARIABLE "WAVEPORT_JOURNAL"

// Names a file to which device-to-host copies are appended (base/transfer_log.h).
#define VGPU_TRANSFERS_VARIABLE "WAVEPORT_TRANSFERS"

// A sum of these flags turns on checkers and counters.
#define VGPU_CHECKS_VARIABLE "WAVEPORT_CHECKS"
typedef enum {
  VGPU_CHECK_MEMORY = 1,
  VGPU_CHECK_RACE = 2,
  VGPU_CHECK_INIT = 4,
  VGPU_CHECK_SYNC = 8,
  VGPU_CHECK_ALL = 15,
  VGPU_CHECK_PROFILE = 16,
} VgpuCheck;

// Names a file to which each process appends its counts as it ends, in lines with tabs between:
//   kernel, launches, waves, threads, VGPRs, SGPRs, LDS bytes, scratch bytes a lane, name
//   site, each of VGPU_COUNTERS, line, file (one for each instruction of the kernel above)
#define VGPU_COUNTS_VARIABLE "WAVEPORT_COUNTS_FILE"

// Of the JSON report of `run --profile`, which `profile` reads.
enum { VGPU_COUNTS_VERSION = 1 };

// docs/checkers.md defines them.
// clang-format off
#define VGPU_COUNTERS(X)                                                                   \
  X(instructions) X(vector) X(scalar) X(memory) X(lds) X(matrix) X(cross_lane) X(control)  \
  X(lane_slots) X(active_lanes) X(flops) X(matrix_flops)                                   \
  X(requests) X(bytes_used) X(bytes_moved) X(scratch_bytes)                                \
  X(lds_requests) X(lds_passes) X(lds_conflicts) X(lds_estimates)
// clang-format on

typedef struct {
#define X(name) uint64_t name;
  VGPU_COUNTERS(X)
#undef X
} VgpuCounts;

static inline void vgpu_counts_add(VgpuCounts *sum, const VgpuCounts *more) {
#define X(name) sum->name += more->name;
  VGPU_COUNTERS(X)
#undef X
}
