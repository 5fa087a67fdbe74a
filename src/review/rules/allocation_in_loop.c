// A loop allocates and frees device memory around its kernels. Each call takes as long as many
// launches, and freeing also waits for the GPU.
//
//   for (...) { cudaMalloc(&t, bytes); kernel<<<g, b>>>(t); cudaFree(t); }
#include "review/fixes/fixes.h"
#include "review/host/query.h"

#define ALLOCATE                                                                                   \
  "cudaMalloc cudaMallocManaged cudaMallocHost cudaHostAlloc hipMalloc hipMallocManaged "          \
  "hipHostMalloc"
#define FREE "cudaFree cudaFreeHost hipFree hipHostFree"

enum { ALLOCATION_CYCLES = 30 * LAUNCH_CYCLES, FEWEST_TRIPS = 8 };

static void check_loop(Analysis *analysis, Span loop, LoopLoad load) {
  const Token *call = code_reaches(analysis->code, loop, ALLOCATE);
  if (!call || !code_reaches(analysis->code, loop, FREE) || load.trips < FEWEST_TRIPS) return;
  Fault fault =
      fault_with_gain(&rule_allocation_in_loop, (load.cycles + ALLOCATION_CYCLES) * load.trips,
                      (load.cycles + ALLOCATION_CYCLES) / load.cycles);
  if (load.trips == ASSUMED_TRIPS) fault = fault_at_most(fault, IMPACT_MEDIUM);
  if (!load.is_known) fault = fault_at_most(fault, load.launches > 2 ? IMPACT_LOW : IMPACT_MEDIUM);
  fault.statement = loop.begin;
  fault.place = code_place(analysis->code, call->in_directive ? loop.begin : call);
  analysis_add(analysis, fault,
               "device memory is allocated and freed in every iteration of the loop at line %u",
               loop.begin->line);
}

static void check(Analysis *analysis) { analysis_each_launching_loop(analysis, check_loop); }

const Rule rule_allocation_in_loop = {
    "allocation-in-loop",
    "Allocate once before the loop, or use the stream-ordered allocator (cudaMallocAsync).",
    .check_host = check, .sketch = sketch_pooled_memory};
