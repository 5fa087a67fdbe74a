// One rule for each fault that counters can show. A rule speaks only when the wasteful unit is also
// what holds the kernel back: its gain is the share that is wasted times how busy that unit is.
// Rules take the names that `review` gives the same faults.
#include "profile/faults.h"

#include <string.h>

static const double noticeable = 0.1, saturated = 0.75, busy = 0.6;

static double busiest(const Metrics *m) { return fmax(m->compute_busy, m->memory_busy); }

// How far memory holds the kernel back. Waiting for it counts as much as saturating it.
static double memory_pressure(const Metrics *m) {
  return either(fmax(m->memory_busy, 0.9 - m->compute_busy), 0.5);
}

// What ending a waste gains, where the wasteful unit is that busy: no more than until arithmetic
// becomes the limit.
static double relief(const Metrics *m, double waste, double level) {
  return isnan(waste) ? NAN : fmin(waste * level, level - m->compute_busy + 0.05);
}

static double lanes(const Diagnosis *d) {
  if (d->profile->device.arch) return d->profile->device.arch->lanes;
  return d->profile->exports & (EXPORT_NCU | EXPORT_NSYS) ? 32 : 64;
}

static double warps(const Diagnosis *d) {
  return d->kernel->blocks * ceil(d->kernel->threads / lanes(d));
}

static bool stalls_on(const ProfileKernel *kernel, const char *reason) {
  return kernel->stall && g_str_equal(kernel->stall->name, reason);
}

const char *kernel_bound(const ProfileKernel *kernel) {
  const Metrics *m = &kernel->metrics;
  if (isnan(m->compute_busy) || isnan(m->memory_busy)) {
    if (!(busiest(m) >= busy)) return NULL;
  } else if (busiest(m) < busy) {
    return "latency";
  }
  const struct {
    double level;
    const char *name;
  } units[] = {{m->dram_busy, "DRAM bandwidth"}, {m->shared_busy, "shared memory"},
               {m->tensor_busy, "tensor cores"}, {m->fp64_busy, "FP64 arithmetic"},
               {m->l2_busy, "L2 bandwidth"},     {m->l1_busy, "L1 bandwidth"},
               {m->memory_busy, "memory"},       {m->compute_busy, "compute"}};
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
    if (!(units[i].level >= 0.9 * busiest(m))) continue;
    bool by_conflicts = g_str_has_prefix(units[i].name, "L1") && m->shared_waste > 0.5;
    return by_conflicts && isnan(m->shared_busy) ? "shared memory" : units[i].name;
  }
  return NULL;
}

static void uncoalesced_access(Diagnosis *d, const Metrics *m) {
  double gain = relief(m, m->access_waste, memory_pressure(m));
  if (!(m->access_waste >= 0.3 && gain >= noticeable)) return;
  bool loads = m->load_waste >= 0.3, stores = m->store_waste >= 0.3;
  const char *what = loads == stores ? loads ? "loads and stores" : "accesses"
                     : loads         ? "loads"
                                     : "stores";
  const char *
      cause = "",
     *fix = "Make neighbouring threads touch neighbouring addresses, as with a "
            "structure of arrays, or read whole tiles into shared memory and pick from them there.";
  if (loads && stores && !d->kernel->flat) {
    cause = ", as when threadIdx.x walks the slow dimension";
    fix = "Swap the roles of x and y, so that threadIdx.x runs along the contiguous dimension.";
  } else if (loads != stores && !(m->loads > 2 * m->stores) && !d->kernel->flat) {
    cause = ", as in a naive transpose";
    fix = "Pass each tile through shared memory, so that both its loads and its stores are "
          "coalesced.";
  }
  fault_add(d, "uncoalesced-access", gain, fix,
            "has uncoalesced global %s%s: %.0f%% of the bytes that it moves are not used", what,
            cause, 100 * m->access_waste)
      ->place = d->kernel->worst_access;
}

static void bank_conflict(Diagnosis *d, const Metrics *m) {
  double gain =
      relief(m, m->shared_waste, either(m->shared_busy, either(m->l1_busy, memory_pressure(m))));
  if (!(m->shared_waste >= 0.25 && gain >= noticeable)) return;
  fault_add(d, "bank-conflict", gain,
            "Pad the shared array's rows by one element, or XOR the column with the row, so that "
            "a warp's lanes fall in different banks.",
            "loses %.0f%% of its shared-memory cycles to bank conflicts", 100 * m->shared_waste)
      ->place = d->kernel->worst_conflict;
}

static void local_memory(Diagnosis *d, const Metrics *m) {
  static const char array_fix[] =
      "A local array that is indexed at run time cannot live in registers: unroll so that every "
      "index is a constant, or move the array to shared memory.";
  static const char spill_fix[] = "Loosen __launch_bounds__ or the register cap, or keep fewer "
                                  "values live by giving each thread a smaller tile.";
  double gain = relief(m, m->local_share, memory_pressure(m));
  if (gain >= noticeable)
    fault_add(d, m->spills > 0 ? "register-spill" : "local-array", gain,
              m->spills > 0 ? spill_fix : array_fix,
              "sends %.0f%% of its L1 traffic to local memory, %s", 100 * m->local_share,
              m->spills > 0    ? "because registers spill"
              : m->spills == 0 ? "for a local array: no register spills"
                               : "for a local array or spilled registers");
  else if (isnan(m->local_share) && m->scratch_bytes > 0)
    fault_add(d, "local-array", 2 * noticeable, array_fix,
              "keeps %.0f bytes a thread in local (scratch) memory, for an array or spills",
              m->scratch_bytes);
}

static void contended_atomics(Diagnosis *d, const Metrics *m) {
  static const char fix[] = "Reduce within each warp and block first, and make one atomic a block.";
  double each = ratio(m->atomics, warps(d)), idle = 1 - either(busiest(m), 0.5);
  if (each >= 0.9 && idle >= 1 - busy && m->atomics >= 1000)
    fault_add(d, "contended-atomic", idle, fix,
              "makes %.0f global atomic requests, %.1f for each warp, which wait for each other",
              m->atomics, each);
  // The details page counts no atomics, but little else idles every unit of a full GPU.
  else if (isnan(m->atomics) && busiest(m) < 0.05 && m->occupancy > 0.3 && m->rounds >= 1)
    fault_add(d, "contended-atomic", idle, fix,
              "fills the GPU yet keeps no unit over %.1f%% busy, as when every thread makes an "
              "atomic update of one address. The raw page would confirm it",
              100 * busiest(m));
}

static void repeated_stores(Diagnosis *d, const Metrics *m) {
  static const char fix[] = "Accumulate in a register and store once after the loop. Mark the "
                            "pointers __restrict__, so that the compiler may do the same.";
  // The details page counts no stores. But if loads hit in L1, it is stores that keep L2 busy.
  if (isnan(m->stores) && m->l2_busy >= busy && m->l1_hits >= 0.7 && m->dram_busy < 0.25 &&
      !(m->local_share >= 0.3) && !(m->access_waste >= 0.3))
    fault_add(d, "global-accumulation", m->l2_busy - m->dram_busy, fix,
              "keeps L2 %.0f%% busy though it hits in L1 and hardly uses DRAM, as when a loop "
              "stores to the same global address. The raw page would confirm it",
              100 * m->l2_busy);

  // What reached DRAM, and what L2 may still hold, is all that the kernel really produced.
  double produced = m->dram_written + either(d->profile->device.l2_bytes, 64e6);
  double times = ratio(m->store_bytes * (1 - either(m->store_waste, 0)), produced);
  if (!(times >= 4 && ratio(m->stores, warps(d)) >= 4)) return;
  fault_add(d, "global-accumulation", (1 - 1 / times) * memory_pressure(m), fix,
            "stores to the same global addresses over and over: %.0f stores a warp, and %.0f MB "
            "stored for %.0f MB that reach DRAM",
            ratio(m->stores, warps(d)), m->store_bytes / 1e6, m->dram_written / 1e6);
}

static void narrow_access(Diagnosis *d, const Metrics *m) {
  double width = ratio(m->load_bytes + m->store_bytes, (m->loads + m->stores) * lanes(d));
  bool streams = !(m->dram_bytes < 0.5 * (m->load_bytes + m->store_bytes));
  if (isnan(width) && m->instructions < 40 * warps(d))
    width = ratio(m->dram_bytes, 2 * warps(d) * lanes(d));
  if (!(width <= 2.1 && streams && m->dram_busy < busy && m->dram_busy > 0.05) ||
      m->active_lanes < 0.8)
    return;
  fault_add(d, "narrow-access", 1 - m->dram_busy / 0.9,
            "Move 16 bytes a thread, with uint4, float4 or the like.",
            "makes narrow accesses, of about %.1f bytes a thread, and reaches %.0f%% of DRAM "
            "bandwidth",
            width, 100 * m->dram_busy);
}

static void double_precision(Diagnosis *d, const Metrics *m) {
  double load = either(m->fp64_busy, ratio(m->fp64_flops, m->flops) * m->compute_busy);
  if (!(load >= 0.4)) return;
  fault_add(d, "double-precision", 0.75 * load,
            "If the data is float, give literals an f suffix and call expf, sqrtf and the like: "
            "one double in an expression promotes all of it.",
            "keeps the FP64 (double-precision) pipe %.0f%% busy", 100 * load);
}

static void divergence(Diagnosis *d, const Metrics *m) {
  double filled = d->kernel->threads / (ceil(d->kernel->threads / lanes(d)) * lanes(d));
  double used = m->active_lanes / either(filled, 1);
  double gain = fmin(2 * (1 - used), 0.9) * either(m->compute_busy, 0.5);
  if (!(used < 0.8 && gain >= noticeable)) return;
  bool reduces = m->shared_bytes > 0;
  fault_add(d, reduces ? "slow-reduction" : "divergent-branch", gain,
            reduces ? "If this is a tree reduction, keep the active threads contiguous (tid < "
                      "stride) and finish with warp shuffles."
                    : "Group the work so that a warp's threads take the same branch.",
            "diverges%s: on average %.1f of a warp's %.0f threads are active",
            reduces ? " while it works in shared memory" : "", m->active_lanes * lanes(d),
            lanes(d));
}

static void block_size(Diagnosis *d, const Metrics *m) {
  static const char fix[] = "Use blocks of 128 or 256 threads. 'waveport tune' finds the best.";
  double threads = d->kernel->threads, slots = ceil(threads / lanes(d)) * lanes(d);
  bool capped = !g_strcmp0(d->kernel->limiter, "blocks") && m->occupancy_limit < 0.7;
  if (m->rounds < 1 || busiest(m) >= saturated) return;
  if (capped || (threads <= 64 && m->rounds > 8 && m->occupancy < 0.5 * m->occupancy_limit))
    fault_add(d, "block-size", 1 - either(busiest(m), 0.4), fix,
              "has a block size of only %.0f threads, too small to fill the GPU", threads);
  else if (threads / slots <= 0.8)
    fault_add(d, "block-size", 1 - threads / slots, fix,
              "has a block size of %.0f threads, which leaves %.0f lanes of a warp idle", threads,
              slots - threads);
}

static void small_grid(Diagnosis *d, const Metrics *m) {
  double units = d->profile->device.units, blocks = d->kernel->blocks;
  double tail = 1 - m->rounds / ceil(m->rounds);
  if (busiest(m) >= saturated) return;
  if (blocks < 0.8 * units && !(m->seconds < 10e-6))
    fault_add(d, "grid-size", 1 - blocks / units,
              "Split the work over more blocks, or batch several problems into one launch.",
              "launches %.0f blocks on a GPU with %.0f multiprocessors", blocks, units);
  else if (m->rounds > 1 && tail >= 0.25)
    fault_add(d, "grid-size", tail / 2,
              "Size the grid to a whole number of fills, or use smaller blocks of work.",
              "fills the GPU %.2f times, so most of it idles during the last", m->rounds);
}

static void low_occupancy(Diagnosis *d, const Metrics *m) {
  const char *limiter = d->kernel->limiter;
  if (!limiter || !(m->occupancy_limit <= 0.4) || busiest(m) >= busy || m->rounds < 1) return;
  bool registers = strstr(limiter, "registers");
  if ((!registers && !strstr(limiter, "shared")) || m->tensor_busy > 0.2) return;
  fault_add(d, "low-occupancy", (1 - m->occupancy_limit) * (1 - either(busiest(m), 0.8)),
            registers ? "Cap registers with __launch_bounds__, or give each thread a smaller tile."
                      : "Use a smaller tile or fewer stages, so that more blocks fit.",
            "is held to %.0f%% occupancy by its %s (%.0f %s)", 100 * m->occupancy_limit, limiter,
            registers ? m->registers : m->shared_bytes, registers ? "a thread" : "bytes a block")
      ->advice = isnan(busiest(m));
}

// With no fault to blame, what the kernel is limited by still says where to look.
static void remaining_limit(Diagnosis *d, const Metrics *m) {
  const ProfileKernel *kernel = d->kernel;
  const char *bound = kernel_bound(kernel);
  if (!bound || m->seconds < 10e-6) return;
  if (g_str_equal(bound, "latency") && kernel->stall)
    fault_add(d, stalls_on(kernel, "barrier") ? "barrier-stall" : "latency-bound",
              kernel->stall_share * (1 - busiest(m)) / 2, kernel->stall->advice,
              "saturates no unit: %.0f%% of the time its warps wait %s (%s)",
              100 * kernel->stall_share, kernel->stall->meaning, kernel->stall->name);
  else if (g_str_equal(bound, "shared memory"))
    fault_add(d, "data-reuse", 0.3,
              "Compute a small tile of results in each thread, so that a value read from shared "
              "memory is used several times, and read 16 bytes at a time.",
              "is bound by shared-memory bandwidth (%.0f%% busy)", 100 * m->memory_busy);
  else if (bound[0] == 'L' && m->dram_busy < busy)
    fault_add(d, "data-reuse", 0.3,
              "Keep what is read again in registers or a shared-memory tile, and accumulate in "
              "registers.",
              "is bound by %s (%.0f%% busy) while DRAM is %.0f%% busy: it touches the same data "
              "many times",
              bound, 100 * m->memory_busy, 100 * m->dram_busy);
}

void rules_examine(Diagnosis *diagnosis) {
  static void (*const rules[])(Diagnosis *, const Metrics *) = {
      uncoalesced_access, bank_conflict, local_memory,     contended_atomics,
      repeated_stores,    narrow_access, double_precision, divergence,
      block_size,         small_grid,    low_occupancy};
  const Metrics *m = &diagnosis->kernel->metrics;
  unsigned before = diagnosis->faults->len;
  for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) rules[i](diagnosis, m);
  if (diagnosis->faults->len == before) remaining_limit(diagnosis, m);
}
