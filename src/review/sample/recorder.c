// Prices each request with the memory model, and remembers what the block has touched so far: that
// gives cache misses, repeated stores, contention, and races in shared memory.
#include "review/sample/recorder.h"

#include "arch/memory_model.h"
#include "codeobj/codeobj.h"

#include <math.h>
#include <string.h>

enum { SHARED_BYTES = 256 * 1024 };

// Who has used a place in shared memory since the last barrier.
typedef struct {
  unsigned epoch;
  uint32_t readers, writers; // Warps.
  unsigned last_writer;      // A thread plus 1. It outlives barriers.
  const Site *read, *write;
} SharedUse;

// A site, with what is needed only while recording.
typedef struct {
  Site site;
  uint64_t origin;   // The address of thread 0, when it last ran here.
  uint64_t previous; // The same, one execution earlier.
  uint64_t first;    // The same, the first time in the first block.
  bool has_step[3];
} SiteState;

struct Recorder {
  const Arch *arch;
  Shape shape;
  Sample *sample;
  GPtrArray *idle_sites;
  unsigned counted_blocks, nth_block;
  double scale; // 0 in the blocks that are not counted.
  int step_sign;
  unsigned step_axis; // On which the block is the first one's neighbour, or 0.

  GHashTable *sectors; // Those the block has touched, to a bit for each byte used.
  GHashTable *stores;  // The first address of each store, mixed with its warp.
  GHashTable *targets; // Addresses of atomics, to the block that last hit each.
  GHashTable *shared;  // Offset to SharedUse.
  unsigned epoch;
  uint32_t waiting_warps;
  bool accessed_since_barrier, ignores_races;
};

Recorder *recorder_new(const Arch *arch, const Shape *shape) {
  Sample *sample = g_new0(Sample, 1);
  sample->sites = g_ptr_array_new();
  sample->buffers = g_ptr_array_new_with_free_func(g_free);
  Recorder *recorder = g_new(Recorder, 1);
  *recorder = (Recorder){arch,
                         *shape,
                         sample,
                         .idle_sites = g_ptr_array_new(),
                         .sectors = g_hash_table_new(NULL, NULL),
                         .stores = g_hash_table_new(NULL, NULL),
                         .targets = g_hash_table_new(NULL, NULL),
                         .shared = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  return recorder;
}

void sample_free(Sample *sample) {
  if (!sample) return;
  g_ptr_array_set_free_func(sample->sites, g_free);
  g_ptr_array_unref(sample->sites);
  g_ptr_array_unref(sample->buffers);
  g_free(sample);
}

const char *sample_user_file(const char *path) {
  if (!path || codeobj_is_library_file(path)) return NULL;
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  // The CUDA toolkit may be anywhere, so it is known by a header at its top.
  for (const char *at = absolute; (at = strstr(at, "/include/")); at++) {
    g_autofree char *mark =
        g_strdup_printf("%.*s/include/cuda_runtime.h", (int)(at - absolute), absolute);
    if (g_file_test(mark, G_FILE_TEST_EXISTS)) return NULL;
  }
  return g_intern_string(absolute);
}

static void average_site(Site *site, double blocks) {
  double *counts[] = {&site->requests, &site->lanes,  &site->units,  &site->needed,
                      &site->lines,    &site->misses, &site->stalls, &site->repeats,
                      &site->uniform,  &site->targets};
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) *counts[i] /= blocks;
}

Sample *recorder_finish(Recorder *recorder, bool is_partial) {
  Sample *sample = recorder->sample;
  sample->is_partial = is_partial;
  for (unsigned i = 0; i < sample->sites->len; i++)
    average_site(sample->sites->pdata[i], recorder->counted_blocks);
  for (unsigned i = 0; i < sample->buffers->len; i++) {
    Buffer *buffer = sample->buffers->pdata[i];
    buffer->touched_bytes /= MAX(recorder->counted_blocks, 1);
    buffer->used_bytes /= MAX(recorder->counted_blocks, 1);
  }
  for (unsigned i = 0; i < recorder->idle_sites->len; i++) {
    Site *site = recorder->idle_sites->pdata[i];
    if (!site->warps_seen) g_free(site);
  }
  g_ptr_array_unref(recorder->idle_sites);
  g_hash_table_unref(recorder->sectors);
  g_hash_table_unref(recorder->stores);
  g_hash_table_unref(recorder->targets);
  g_hash_table_unref(recorder->shared);
  g_free(recorder);
  return sample;
}

static void spread_block(const Shape *shape, unsigned nth, unsigned block[3]) {
  // Eighths of each dimension, off the diagonal and on both sides of it.
  static const unsigned eighths[RECORDER_SPREAD_BLOCKS][3] = {
      {5, 3, 3}, {1, 5, 7}, {7, 1, 5}, {3, 7, 1}};
  for (int axis = 0; axis < 3; axis++) {
    uint64_t blocks = shape->grid[axis];
    if (shape->is_sampled_at_start) blocks = MIN(blocks, ASSUMED_INTEGER / shape->block[axis]);
    block[axis] = blocks * eighths[nth][axis] / 8;
  }
}

bool recorder_begin_block(Recorder *recorder, unsigned *next, unsigned block[3]) {
  const Shape *shape = &recorder->shape;
  unsigned nth = *next, axis = 0;
  for (; nth >= RECORDER_SPREAD_BLOCKS; nth++) {
    axis = nth - RECORDER_SPREAD_BLOCKS;
    if (axis > 2) return false;
    if (axis ? shape->block[axis] == 1 && shape_rows(shape, axis) > 1 : !shape->grid_is_assumed)
      break;
  }
  *next = nth + 1;
  bool is_counted = nth < RECORDER_SPREAD_BLOCKS;
  spread_block(shape, is_counted ? nth : 0, block);
  for (int i = 0; i < 3 && !is_counted && !axis; i++) block[i] = shape->grid[i] - 1;
  unsigned along = shape_is_flat(shape) ? 0 : axis;
  recorder->step_sign = block[along] + 1 < shape->grid[along] ? 1 : -1;
  if (axis) block[along] += recorder->step_sign;
  recorder->step_axis = axis;
  recorder->scale = is_counted;
  recorder->counted_blocks += is_counted;
  recorder->nth_block = nth + 1;
  recorder->epoch++;
  recorder->waiting_warps = 0;
  recorder->accessed_since_barrier = false;
  recorder->ignores_races = shape->block_is_assumed;
  g_hash_table_remove_all(recorder->sectors);
  g_hash_table_remove_all(recorder->stores);
  return true;
}

Buffer *recorder_add_buffer(Recorder *recorder, Buffer buffer) {
  Buffer *copy = g_memdup2(&buffer, sizeof buffer);
  g_ptr_array_add(recorder->sample->buffers, copy);
  return copy;
}

Site *recorder_add_site(Recorder *recorder, Site site) {
  SiteState *state = g_memdup2(&(SiteState){.site = site}, sizeof *state);
  g_ptr_array_add(recorder->idle_sites, state);
  return &state->site;
}

void recorder_step(Recorder *recorder, Site *site, unsigned warp, uint64_t active, double weight) {
  if (!site->warps_seen) g_ptr_array_add(recorder->sample->sites, site);
  site->warps_seen |= 1U << warp;
  site->requests += weight * recorder->scale;
  site->lanes += weight * recorder->scale * __builtin_popcountll(active);
}

void recorder_barrier(Recorder *recorder, Site *site, double weight) {
  if (!recorder->accessed_since_barrier)
    site->repeats += weight * recorder->scale * __builtin_popcount(site->warps_seen);
  recorder->accessed_since_barrier = false;
  recorder->epoch++;
  recorder_end_batch(recorder);
}

void recorder_end_batch(Recorder *recorder) { recorder->waiting_warps = 0; }

void recorder_ignore_races(Recorder *recorder) { recorder->ignores_races = true; }

// The buffer with the nearest base. Global ones lie far apart, so that an access just before one
// is still its own.
static Buffer *find_buffer(const Recorder *recorder, Space space, uint64_t address) {
  const uint64_t reach = space == IN_SHARED ? 0 : UINT64_C(1) << 30;
  Buffer *found = NULL;
  for (unsigned i = 0; i < recorder->sample->buffers->len; i++) {
    Buffer *buffer = recorder->sample->buffers->pdata[i];
    if (buffer->space == space && buffer->base <= address + reach &&
        (!found || buffer->base > found->base))
      found = buffer;
  }
  return found;
}

static void note_strides(const Recorder *recorder, SiteState *state, const Access *access) {
  Site *site = &state->site;
  unsigned first = __builtin_ctzll(access->active), lanes = recorder->arch->lanes;
  int64_t stride = 0;
  for (uint64_t rest = access->active; rest && !stride; rest &= rest - 1)
    stride = (int64_t)(access->addresses[__builtin_ctzll(rest)] - access->addresses[first]);
  if (!site->stride) site->stride = stride;
  if (!stride && !access->is_scattered) site->uniform += access->weight;

  if (access->warp == 0 && first == 0) {
    state->previous = state->origin;
    state->origin = access->addresses[0];
  }
  if (!state->first && recorder->nth_block == 1) state->first = state->origin;
  const unsigned *block = recorder->shape.block;
  for (unsigned axis = 1; axis < 3 && state->first; axis++) {
    unsigned thread = recorder->step_axis ? 0 : block[0] * (axis == 2 ? block[1] : 1);
    bool is_here = block[axis] > 1 ? recorder->nth_block == 1 : recorder->step_axis == axis;
    if (!is_here || state->has_step[axis] || access->warp != thread / lanes ||
        !(access->active >> thread % lanes & 1))
      continue;
    state->has_step[axis] = true;
    site->steps[axis] = (int64_t)(access->addresses[thread % lanes] - state->first) *
                        (recorder->step_axis ? recorder->step_sign : 1);
  }
}

// Returns how many of the request's sectors are new to the block.
static unsigned touch_sectors(Recorder *recorder, Buffer *buffer, const Access *access) {
  unsigned size = memory_sector_bytes(recorder->arch), misses = 0, new_bytes = 0;
  for (uint64_t rest = access->active; rest;) {
    uint64_t sector = access->addresses[__builtin_ctzll(rest)] / size, bytes = 0;
    for (; rest && access->addresses[__builtin_ctzll(rest)] / size == sector; rest &= rest - 1)
      bytes |= ((UINT64_C(1) << access->width) - 1)
               << access->addresses[__builtin_ctzll(rest)] % size;
    uint64_t used = (uint64_t)g_hash_table_lookup(recorder->sectors, (void *)sector);
    if (!(bytes & ~used)) continue;
    g_hash_table_insert(recorder->sectors, (void *)sector, (void *)(used | bytes));
    misses += !used;
    new_bytes += __builtin_popcountll(bytes & ~used);
  }
  if (buffer) {
    buffer->touched_bytes += access->weight * misses * size;
    buffer->used_bytes += access->weight * new_bytes;
  }
  return misses;
}

static void note_extent(SiteState *state, Buffer *buffer, const Access *access, double weight) {
  uint64_t last = access->addresses[63 - __builtin_clzll(access->active)];
  int64_t end = (int64_t)(last + access->width - buffer->base);
  // An execution that stands for the rest of a loop goes on as it was going.
  double step = state->previous ? fabs((double)(int64_t)(state->origin - state->previous)) : 0;
  buffer->extent = MAX(buffer->extent, end + (weight > 1 ? step * (weight - 1) : 0));
  if (access->is_exact && buffer->size && !buffer->size_is_assumed && end > (int64_t)buffer->size)
    state->site.overrun = MAX(state->site.overrun, end - buffer->size);
}

static void note_targets(Recorder *recorder, Site *site, const Access *access) {
  for (uint64_t rest = access->active; rest; rest &= rest - 1) {
    void *address = (void *)access->addresses[__builtin_ctzll(rest)];
    unsigned block = GPOINTER_TO_UINT(g_hash_table_lookup(recorder->targets, address));
    if (block == recorder->nth_block) continue;
    site->blocks_share |= block != 0;
    site->targets += access->weight;
    g_hash_table_insert(recorder->targets, address, GUINT_TO_POINTER(recorder->nth_block));
  }
}

static void record_global(Recorder *recorder, Site *site, Buffer *buffer, const Access *access) {
  MemoryRequest request = {access->addresses, access->active, access->width, false};
  GlobalCost cost = memory_global_cost(recorder->arch, &request);
  unsigned misses = touch_sectors(recorder, buffer, access);
  if (access->is_scattered) {
    // Between neighbours and a sector for each lane.
    unsigned guess = MAX(cost.sectors, (__builtin_popcountll(access->active) + 3U) / 4);
    cost.sectors = cost.needed = cost.lines = misses = guess;
  }
  site->units += access->weight * cost.sectors;
  site->needed += access->weight * cost.needed;
  site->lines += access->weight * cost.lines;
  site->misses += access->weight * misses;
  if (site->kind == SITE_ATOMIC) note_targets(recorder, site, access);
  if (site->kind == SITE_LOAD) {
    if (misses && !(recorder->waiting_warps >> access->warp & 1)) site->stalls += access->weight;
    if (misses) recorder->waiting_warps |= 1U << access->warp;
    return;
  }
  uint64_t key = access->addresses[__builtin_ctzll(access->active)] * 32 + access->warp;
  if (!g_hash_table_add(recorder->stores, (void *)key) && !access->is_scattered)
    site->repeats += access->weight;
}

// Each word of a thread's local memory lies beside the same word of the other lanes.
static void record_local(const Recorder *recorder, Site *site, const Access *access) {
  uint64_t addresses[MEMORY_MAX_LANES];
  for (unsigned lane = 0; lane < recorder->arch->lanes; lane++)
    addresses[lane] = (access->addresses[lane] / 4 * recorder->arch->lanes + lane) * 4;
  GlobalCost cost =
      memory_global_cost(recorder->arch, &(MemoryRequest){addresses, access->active, 4, false});
  double weight = access->weight * ceil(access->width / 4.0);
  // On a path that data picks, the lanes are at different points of their arrays.
  unsigned quarters = access->is_scattered ? 3 : site->is_guessed ? 2 : 0;
  unsigned guess = __builtin_popcountll(access->active) * quarters / 4;
  site->units += weight * MAX(cost.sectors, guess);
  site->needed += weight * cost.needed;
  site->lines += weight * MAX(cost.lines, guess / 2.0);
}

// The constant cache serves one address at a time.
static void record_constant(const Recorder *recorder, Site *site, const Access *access) {
  MemoryRequest request = {access->addresses, access->active, 1, false};
  site->units += access->weight * memory_global_cost(recorder->arch, &request).bytes;
  site->needed += access->weight;
}

static void note_shared_use(Recorder *recorder, Site *site, const Access *access, unsigned lane,
                            uint64_t offset) {
  SharedUse *use = g_hash_table_lookup(recorder->shared, (void *)offset);
  if (!use) g_hash_table_insert(recorder->shared, (void *)offset, use = g_new0(SharedUse, 1));
  if (use->epoch != recorder->epoch)
    *use = (SharedUse){recorder->epoch, .last_writer = use->last_writer};
  unsigned thread = access->warp * recorder->arch->lanes + lane + 1;
  uint32_t self = 1U << access->warp;
  if (site->kind == SITE_STORE) use->last_writer = thread;
  recorder->sample->threads_share |= use->last_writer != thread;
  if (!access->is_exact || recorder->ignores_races) return;

  // Where every warp writes the word for itself, the values are taken to be the same.
  if (site->kind == SITE_LOAD) {
    if (use->writers && !(use->writers & self) && !site->races_with) site->races_with = use->write;
    use->readers |= self;
    use->read = site;
  } else {
    if (use->readers & ~self & ~use->writers && !site->races_with) site->races_with = use->read;
    use->writers |= self;
    use->write = site;
  }
}

static void record_shared(Recorder *recorder, Site *site, const Access *access) {
  MemoryRequest request = {access->addresses, access->active, access->width,
                           site->kind != SITE_LOAD};
  SharedCost cost = memory_shared_cost(recorder->arch, &request);
  site->units += access->weight * (access->is_scattered ? 2 * cost.needed : cost.wavefronts);
  site->needed += access->weight * (access->is_scattered ? 2 * cost.needed : cost.needed);
  site->is_estimate |= cost.is_estimate;
  if (site->kind == SITE_ATOMIC || !access->is_exact) recorder->sample->threads_share = true;
  if (site->kind == SITE_ATOMIC || recorder->nth_block > 1) return;
  uint64_t previous = UINT64_MAX;
  for (uint64_t rest = access->active; rest; rest &= rest - 1) {
    unsigned lane = __builtin_ctzll(rest);
    uint64_t address = access->addresses[lane];
    recorder->sample->threads_share |= address == previous;
    for (unsigned at = 0; at < access->width && address != previous && address < SHARED_BYTES;
         at += 4)
      note_shared_use(recorder, site, access, lane, address + at);
    previous = address;
  }
}

void recorder_access(Recorder *recorder, Site *site, const Access *given) {
  recorder_step(recorder, site, given->warp, given->active, given->weight);
  Access access = *given;
  access.weight *= recorder->scale;
  uint64_t address = access.addresses[__builtin_ctzll(access.active)];
  Buffer *buffer = find_buffer(recorder, access.space, address);
  if (!site->buffer) site->buffer = buffer;
  if (buffer) *(site->kind == SITE_LOAD ? &buffer->is_read : &buffer->is_written) = true;
  site->space = access.space;
  site->width = access.width;
  site->is_scattered |= access.is_scattered;
  recorder->accessed_since_barrier |= access.space == IN_SHARED || access.space == IN_GLOBAL;
  note_strides(recorder, (SiteState *)site, &access);
  if (buffer && access.space == IN_GLOBAL)
    note_extent((SiteState *)site, buffer, &access, given->weight);
  if (recorder->scale == 0) return;
  if (access.space == IN_GLOBAL) record_global(recorder, site, buffer, &access);
  if (access.space == IN_SHARED) record_shared(recorder, site, &access);
  if (access.space == IN_LOCAL) record_local(recorder, site, &access);
  if (access.space == IN_CONSTANT) record_constant(recorder, site, &access);
}
