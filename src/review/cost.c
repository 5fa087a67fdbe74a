// Each resource is charged in cycles of one unit, and the time is a soft maximum of the charges.
// The constants were fitted to Nsight Compute's durations on an H100. The other rows scale them by
// the vendors' published unit counts, bandwidths and double-precision rates.
#include "review/cost.h"

#include <math.h>
#include <string.h>

typedef struct {
  const char *arch;
  unsigned units;
  double dram_bytes; // For each unit and cycle.
  double issue;      // Cycles of a unit for a warp's instruction,
  double doubles;    // and for one in double precision.
} Rates;

static const Rates rate_table[] = {
    {"sm_90", 132, 13, 0.25, 0.5}, {"sm_80", 108, 12, 0.35, 1},    {"sm_86", 82, 6, 0.25, 16},
    {"sm_89", 128, 3, 0.25, 16},   {"sm_100", 148, 25, 0.25, 0.5}, {"sm_103", 148, 25, 0.25, 16},
    {"sm_120", 170, 4, 0.25, 16},  {"gfx90a", 110, 8, 1, 1},       {"gfx942", 304, 8, 1, 1},
    {"gfx950", 256, 12, 1, 1},     {"gfx1100", 48, 8, 0.25, 8},    {"gfx1201", 32, 7, 0.25, 8},
};

static const double block_start_cycles = 140, block_life_cycles = 600, memory_wait_cycles = 500;
static const double dependent_issue_cycles = 3, barrier_wait_cycles = 30, shared_pass_cycles = 2;
static const double whole_store_cycles = 1.5, partial_store_cycles = 4.4; // For a sector.
static const double serial_atomic_cycles = 3;
// How many addresses L2 serves at once, where each block has its own.
static const double parallel_atomics = 48;
// A grid that the source does not fix is taken to fill the GPU many times.
static const double assumed_blocks = 16384;

static const Rates *rates_of(const Arch *arch) {
  for (size_t i = 0; i < G_N_ELEMENTS(rate_table); i++)
    if (strcmp(rate_table[i].arch, arch->name) == 0) return &rate_table[i];
  return rate_table;
}

unsigned cost_units(const Arch *arch) { return rates_of(arch)->units; }

double cost_double_ratio(const Arch *arch) {
  return rates_of(arch)->doubles / rates_of(arch)->issue;
}

// How many of a block's atomics wait in line behind those of all other blocks.
static double serial_atomics(const Site *site) {
  if (site->is_scattered)
    return site->buffer && site->buffer->size ? site->lanes / ceil(site->buffer->size / 32.0) : 0;
  bool is_uniform = site->uniform >= site->requests * 0.9;
  bool is_one_a_warp = site->is_aggregated && is_uniform;
  if (!site->blocks_share) return is_uniform && !is_one_a_warp ? site->lanes / parallel_atomics : 0;
  return (is_one_a_warp ? site->requests : site->lanes) / MAX(site->targets, 1);
}

static void add_access(double *cycles, const Site *site, const Rates *rates) {
  if (site->space == IN_SHARED || site->space == IN_CONSTANT) {
    bool is_serial = site->kind == SITE_ATOMIC && !site->is_aggregated && site->uniform > 0;
    cycles[RESOURCE_L1] = is_serial ? 4 * site->lanes : site->units;
    return;
  }
  cycles[RESOURCE_L1] = MAX(site->lines, site->units / 4);
  if (site->kind == SITE_LOAD)
    cycles[RESOURCE_L2] = site->misses;
  else
    cycles[RESOURCE_L2] =
        site->needed * whole_store_cycles +
        (site->units - site->needed) * (site->space == IN_LOCAL ? 2.5 : partial_store_cycles);
  if (site->kind == SITE_ATOMIC)
    cycles[RESOURCE_ATOMICS] = serial_atomics(site) * serial_atomic_cycles * rates->units;
}

void demand_add_site(Demand *demand, const Site *site, double times) {
  const Rates *rates = rates_of(demand->arch);
  double cycles[RESOURCE_COUNT] = {0}, slots = site->requests * site->slots;
  double path = slots * dependent_issue_cycles + site->stalls * memory_wait_cycles;
  cycles[RESOURCE_ISSUE] = slots * rates->issue;
  if (site->kind == SITE_DOUBLE) cycles[RESOURCE_DOUBLES] = slots * rates->doubles;
  if (site->kind == SITE_DOUBLE_CONVERSION)
    cycles[RESOURCE_DOUBLES] = site->requests * MAX(rates->doubles, 2);
  if (site->kind == SITE_SPECIAL_FUNCTION) cycles[RESOURCE_SPECIAL_FUNCTIONS] = site->requests * 2;
  if (site->kind == SITE_SHUFFLE) cycles[RESOURCE_L1] = site->requests;
  if (site->space == IN_SHARED) path += site->units * shared_pass_cycles;
  if (site->kind == SITE_BARRIER) path += site->requests * barrier_wait_cycles;
  if (site->kind >= SITE_LOAD) add_access(cycles, site, rates);
  cycles[RESOURCE_LATENCY] = path / MAX(__builtin_popcount(site->warps_seen), 1);
  for (int i = 0; i < RESOURCE_COUNT; i++) demand->cycles[i] += times * cycles[i];
}

void demand_add_dram(Demand *demand, double bytes) {
  demand->cycles[RESOURCE_DRAM] += bytes / rates_of(demand->arch)->dram_bytes;
}

// What several blocks touch is fetched once, and then found in L2.
double buffer_traffic(const Buffer *buffer, const Shape *shape, double touched_bytes) {
  if (buffer->space != IN_GLOBAL) return 0;
  double whole = buffer->size && !buffer->size_is_assumed ? buffer->size : buffer->extent * 8 / 7;
  return MIN(touched_bytes, whole / shape_blocks(shape)) * (buffer->is_read + buffer->is_written);
}

Demand demand_of_sample(const Sample *sample, const Arch *arch, const Shape *shape,
                        unsigned resident_blocks) {
  Demand demand = {arch, .blocks = shape_blocks(shape), .resident_blocks = MAX(resident_blocks, 1)};
  if (shape->grid_is_assumed) demand.blocks = MAX(demand.blocks, assumed_blocks);
  demand.cycles[RESOURCE_BLOCK_STARTS] = block_start_cycles;
  demand.cycles[RESOURCE_LATENCY] = block_life_cycles;
  for (unsigned i = 0; i < sample->sites->len; i++) {
    const Site *site = sample->sites->pdata[i];
    demand_add_site(&demand, site, 1);
    if (site->space == IN_GLOBAL && (site->is_scattered || !site->buffer))
      demand_add_dram(&demand, site->kind == SITE_ATOMIC ? 0 : site->lanes * site->width);
  }
  for (unsigned i = 0; i < sample->buffers->len; i++) {
    const Buffer *buffer = sample->buffers->pdata[i];
    demand_add_dram(&demand, buffer_traffic(buffer, shape, buffer->touched_bytes));
  }
  return demand;
}

void demand_merge_blocks(Demand *demand, double factor) {
  demand->blocks /= factor;
  for (int i = 0; i < RESOURCE_LATENCY; i++) demand->cycles[i] *= factor;
}

bool demand_fill_units(Demand *demand) {
  double factor = demand->blocks / (cost_units(demand->arch) * demand->resident_blocks);
  if (factor >= 1) return false;
  demand_merge_blocks(demand, factor);
  demand->cycles[RESOURCE_LATENCY] *= factor;
  return true;
}

// The cycles for which the whole grid keeps a resource busy.
static double total_cycles(const Demand *demand, Resource resource) {
  double share = demand->blocks / cost_units(demand->arch),
         cycles = MAX(demand->cycles[resource], 0);
  if (resource == RESOURCE_LATENCY) return cycles * MAX(share / demand->resident_blocks, 1);
  bool is_shared_by_units = resource == RESOURCE_DRAM || resource == RESOURCE_ATOMICS;
  return cycles * (is_shared_by_units ? share : MAX(share, 1));
}

double demand_time(const Demand *demand) {
  double sum = 0;
  for (Resource i = 0; i < RESOURCE_COUNT; i++) sum += pow(total_cycles(demand, i), 4);
  return pow(sum, 0.25) + LAUNCH_CYCLES;
}

static Resource busiest_before(const Demand *demand, Resource end) {
  Resource busiest = 0;
  for (Resource i = 1; i < end; i++)
    if (total_cycles(demand, i) > total_cycles(demand, busiest)) busiest = i;
  return busiest;
}

Resource demand_limit(const Demand *demand) { return busiest_before(demand, RESOURCE_COUNT); }

const char *demand_verdict(const Demand *demand) {
  return busiest_before(demand, RESOURCE_LATENCY) < RESOURCE_ISSUE ? "memory-bound"
                                                                   : "compute-bound";
}

const char *resource_name(Resource resource) {
  static const char *const names[RESOURCE_COUNT] = {"DRAM",
                                                    "L2",
                                                    "L1 and shared memory",
                                                    "atomics",
                                                    "instruction issue",
                                                    "double precision",
                                                    "special functions",
                                                    "latency",
                                                    "block starts"};
  return names[resource];
}
