// What a few blocks of a kernel did when they were executed without a GPU and without data.
//
// A sample is the same whether it came from PTX or from AMD machine code, so the rules never see
// instructions. Counts are averages for one block.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

#include <stdint.h>

// An integer that the source does not fix is taken to be this.
enum { ASSUMED_INTEGER = 1024 };

typedef enum { ARGUMENT_UNKNOWN, ARGUMENT_INTEGER, ARGUMENT_REAL, ARGUMENT_POINTER } ArgumentKind;

typedef struct {
  const char *name; // The kernel's name for it, or NULL. Interned.
  ArgumentKind kind;
  int64_t integer; // For a pointer, the bytes allocated, or 0 if that is not known.
  double real;
  bool is_assumed;
} Argument;

typedef struct {
  unsigned grid[3], block[3];
  unsigned shared_bytes; // Dynamic.
  bool grid_is_assumed, block_is_assumed;
  bool is_sampled_at_start; // Only the first ASSUMED_INTEGER threads of each axis pass its guards.
} Shape;

static inline unsigned shape_threads(const Shape *shape) {
  return shape->block[0] * shape->block[1] * shape->block[2];
}

static inline double shape_blocks(const Shape *shape) {
  return (double)shape->grid[0] * shape->grid[1] * shape->grid[2];
}

static inline bool shape_is_flat(const Shape *shape) {
  return shape_blocks(shape) == shape->grid[0] && shape_threads(shape) == shape->block[0];
}

// The threads along y or z. In a flat launch, the blocks count as rows along y.
static inline double shape_rows(const Shape *shape, unsigned axis) {
  return axis == 1 && shape_is_flat(shape) ? shape->grid[0]
                                           : (double)shape->grid[axis] * shape->block[axis];
}

typedef enum { IN_NONE, IN_GLOBAL, IN_SHARED, IN_LOCAL, IN_CONSTANT } Space;

// What a pointer argument points to, or a variable.
typedef struct {
  const char *name; // Interned.
  Space space;
  int argument; // -1 for a variable.
  uint64_t base;
  uint64_t size; // 0 if it is not known.
  bool size_is_assumed, is_read, is_written;
  double touched_bytes; // In the sectors that a block touches.
  double used_bytes;    // Of those, the ones that it asks for.
  double extent;        // The highest offset that any block is expected to reach.
} Buffer;

typedef enum {
  SITE_PLAIN,
  SITE_DOUBLE,
  SITE_DOUBLE_CONVERSION,
  SITE_SPECIAL_FUNCTION,
  SITE_MATRIX,
  SITE_SHUFFLE,
  SITE_BARRIER,
  SITE_LOAD,
  SITE_STORE,
  SITE_ATOMIC,
} SiteKind;

// One instruction.
typedef struct Site Site;
struct Site {
  Place place;
  SiteKind kind;
  float slots;         // Issue slots that one request takes.
  bool is_aggregated;  // An atomic that the compiler turns into one for each warp.
  double requests;     // Executions by a warp.
  double lanes;        // Active lanes, summed over the requests.
  uint32_t warps_seen; // A bit for each warp of the block that ran it.

  Space space;
  const Buffer *buffer; // NULL if the pointer was itself loaded from memory.
  unsigned width;
  double units;     // Sectors for global and local memory, passes for shared and constant memory.
  double needed;    // The least that `units` could be.
  double lines;     // Cache lines.
  double misses;    // Sectors that the block had not touched before.
  double stalls;    // Loads that start a new wait for memory.
  double repeats;   // Stores to where the warp stored before. Barriers that follow no access.
  double uniform;   // Requests whose lanes all have one address.
  double targets;   // Distinct addresses of an atomic.
  int64_t stride;   // Bytes between the first two lanes whose addresses differ.
  int64_t steps[3]; // For y and z: bytes between threads one apart on that axis, or 0.

  bool is_scattered;      // Each lane's address depends on data, so the counts are a guess.
  bool is_assumed;        // The address depends on an assumed argument.
  bool is_guessed;        // It runs only if a test of data allows.
  bool is_estimate;       // See SharedCost.
  bool blocks_share;      // Different blocks hit the same address with this atomic.
  uint64_t overrun;       // How many bytes past its buffer it reached.
  const Site *races_with; // Another warp's access to the same shared word, with no barrier between.
};

typedef struct {
  GPtrArray *sites;   // Site: those that ran, in the order that they first did.
  GPtrArray *buffers; // Buffer
  bool threads_share; // Some thread may read shared memory that another wrote.
  bool is_partial;    // Execution stopped early, at a limit or a fault.
} Sample;

void sample_free(Sample *sample);

// Interns the absolute form of a path from debug information. Gives NULL for a library's header.
const char *sample_user_file(const char *path);

static inline bool site_is_access(const Site *site, Space space) {
  return site->space == space && (site->kind == SITE_LOAD || site->kind == SITE_STORE);
}
