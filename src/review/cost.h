// A rough model of what limits a kernel. It ranks findings and grades their impact by comparing a
// kernel's demand with what the demand would be after a fix. Its times are never shown.
#pragma once

#include "review/sample/sample.h"

typedef enum {
  RESOURCE_DRAM,
  RESOURCE_L2,
  RESOURCE_L1, // With shared memory, which uses the same data path.
  RESOURCE_ATOMICS,
  RESOURCE_ISSUE,
  RESOURCE_DOUBLES,
  RESOURCE_SPECIAL_FUNCTIONS,
  RESOURCE_LATENCY,
  RESOURCE_BLOCK_STARTS,
  RESOURCE_COUNT,
} Resource;

typedef struct {
  const Arch *arch;
  double cycles[RESOURCE_COUNT]; // That one block takes of each. Latency is one warp's path.
  double blocks;
  double resident_blocks; // On a unit.
} Demand;

Demand demand_of_sample(const Sample *sample, const Arch *arch, const Shape *shape,
                        unsigned resident_blocks);

// Adds a site's share, multiplied by `times`, which may be negative. DRAM is counted by buffer.
void demand_add_site(Demand *demand, const Site *site, double times);
void demand_add_dram(Demand *demand, double bytes);

// The bytes of a buffer that one block moves through DRAM, if it touched only `touched_bytes`.
double buffer_traffic(const Buffer *buffer, const Shape *shape, double touched_bytes);

// Gives each block the work of `factor` blocks.
void demand_merge_blocks(Demand *demand, double factor);
// Spreads the work over as many blocks as the GPU holds at once. False if it has that many.
bool demand_fill_units(Demand *demand);

double demand_time(const Demand *demand);
Resource demand_limit(const Demand *demand);

// "memory-bound" or "compute-bound", by which pipeline is busiest.
const char *demand_verdict(const Demand *demand);
const char *resource_name(Resource resource);

// How many units the architecture's example product has.
unsigned cost_units(const Arch *arch);
// Cycles that a unit spends on one warp's double-precision instruction, over those for a float's.
double cost_double_ratio(const Arch *arch);

// What starting a kernel from the host costs, in the model's cycles.
enum { LAUNCH_CYCLES = 4400 };
// A kernel that takes less has too little work to spread.
enum { LONG_KERNEL_CYCLES = 8 * LAUNCH_CYCLES };
