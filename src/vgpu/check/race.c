// The `race` check. Each word of memory remembers who last wrote it and who read it, and when. A
// new access races with a remembered one unless something orders the two, so the answer does not
// depend on which happened to run first.
//
// The unit is the logical warp of 32 lanes. Within a workgroup, a barrier orders everything, and a
// warp that reads through an atomic or volatile access learns of all that other warps did before
// their own. Between workgroups, a write must be followed by a fence in its workgroup, and the
// other must have read through such an access. Neither rule asks which address carried the news, so
// they can miss a race, and do not invent one.
#include "vgpu/check/watch.h"
#include "vgpu/runtime/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  WARP_LANES = 32,
  WARP_LIMIT = 2 * WAVE_LIMIT,
  SERIAL_LIMIT = 1 << 22,
  TIME_LIMIT = (1 << 18) - 1,
  SITE_LIMIT = 1 << 14
};

// One word, so that threads read and write it whole. Zero is no access.
typedef union {
  struct {
    uint64_t bytes : 4; // Of the word.
    uint64_t warp : 5;
    uint64_t synchronises : 1;
    uint64_t site : 14;
    uint64_t time : 18;   // The workgroup's clock, which ticks at barriers, fences and atomics.
    uint64_t serial : 22; // The workgroup. For a write to LDS, a hash of the value instead.
  };
  uint64_t bits;
} Access;

typedef struct Releases {
  _Atomic uint32_t fence, atomic; // The times of the workgroup's latest.
} Releases;

typedef struct Races {
  uint32_t time, barrier_time, serial;
  bool has_acquired;             // Through global memory.
  uint32_t released[WARP_LIMIT]; // Each warp's latest atomic or volatile access.
  uint32_t known[WARP_LIMIT]
                [WARP_LIMIT]; // [a][b]: a is ordered after b's accesses up to this time.
  uint64_t lds[][3];          // The write and two reads of each word.
} Races;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t next_serial = 1, era;

static size_t tracked_groups(const Watch *watch) {
  return watch->group_count < SERIAL_LIMIT ? watch->group_count : SERIAL_LIMIT - 1;
}

void races_begin_launch(Watch *watch) {
  LOCK_SCOPE(&lock);
  if (next_serial + tracked_groups(watch) > SERIAL_LIMIT) next_serial = 1, era++;
  watch->first_serial = next_serial;
  next_serial += tracked_groups(watch);
  watch->releases = must_allocate(tracked_groups(watch) * sizeof(Releases));
}

void races_end_launch(Watch *watch) { free(watch->releases); }
void races_free(Group *group) { free(group->races); }

void races_begin_group(Group *group) {
  size_t size = sizeof(Races) + (group->shape->lds_bytes / 4 + 1) * sizeof *group->races->lds;
  if (!group->races) group->races = must_allocate(size);
  Races *races = memset(group->races, 0, size);
  races->time = 1;
  if (group->shape->index < tracked_groups(group->watch))
    races->serial = group->watch->first_serial + group->shape->index;
}

static uint32_t tick(Races *races) { return races->time < TIME_LIMIT ? races->time++ : TIME_LIMIT; }

static Releases *releases_of(const Group *group, uint32_t serial) {
  return &group->watch->releases[serial - group->watch->first_serial];
}

void races_barrier(Group *group) { group->races->barrier_time = tick(group->races); }

void races_fence(Group *group) {
  if (group->races->serial) releases_of(group, group->races->serial)->fence = tick(group->races);
}

// One half of a wave, making one access.
typedef struct {
  const Touch *event;
  const Races *races;
  const uint32_t *known;
  Access now;
  uint64_t racing; // Lanes.
  Access rival;    // The first access that one of them races with.
  bool rival_wrote;
} Probe;

static bool is_ordered_across_groups(const Probe *probe, Access earlier, bool wrote) {
  const Group *group = probe->event->group;
  if (earlier.serial - group->watch->first_serial >= tracked_groups(group->watch))
    return true; // Another launch.
  const Releases *releases = releases_of(group, earlier.serial);
  return probe->races->has_acquired &&
         (releases->fence >= earlier.time || (!wrote && releases->atomic >= earlier.time));
}

static inline bool is_ordered(const Probe *probe, Access earlier, bool wrote, bool global) {
  if (!earlier.bits) return true;
  if (global && earlier.serial != probe->now.serial)
    return is_ordered_across_groups(probe, earlier, wrote);
  return earlier.warp == probe->now.warp || earlier.time <= probe->races->barrier_time ||
         earlier.time <= probe->known[earlier.warp];
}

// Called for two accesses to the same bytes that nothing orders, one of which writes.
static void suspect(Probe *probe, unsigned lane, Access earlier, bool wrote) {
  const Touch *event = probe->event;
  const Watch *watch = event->group->watch;
  const Site *other = watch->sites->by_id[earlier.site], *site = event->site;
  bool global = event->shadow, writes = event->access->form != ISA_LOAD;
  if (!other || (earlier.synchronises && probe->now.synchronises) || other->may_be_stale ||
      site->may_be_stale)
    return;
  // A flag in LDS is set by what looks like a plain store. In global memory, peeking at what others
  // update atomically is an idiom.
  if (!global && (wrote ? !writes && site->synchronises : other->synchronises)) return;
  if (global && (wrote ? !writes && earlier.synchronises : probe->now.synchronises)) return;
  bool same_wave =
      (!global || earlier.serial == probe->now.serial) && earlier.warp / 2 == probe->now.warp / 2;
  if (same_wave && (!watch->has_barriers || other->in_lockstep || site->in_lockstep)) return;
  if (!probe->racing) probe->rival = earlier, probe->rival_wrote = wrote;
  probe->racing |= 1ull << lane;
}

static uint32_t stored_value(const Touch *event, unsigned lane, unsigned word, uint64_t address) {
  const IsaOperand *data = &event->access->data;
  if (data->file != ISA_VGPR) return 0;
  uint32_t value = event->wave->vgpr[data->index + (word < data->count ? word : 0)][lane];
  if (event->instruction->opcode->flags & ISA_HIGH_HALF) value >>= 16;
  return event->access->bytes >= 4
             ? value
             : (value & ((1u << 8 * event->access->bytes) - 1)) << 8 * (address % 4);
}

static bool is_in_memory(const Touch *event, unsigned lane, unsigned word, uint64_t address) {
  uint32_t value = stored_value(event, lane, word, 0);
  return !memcmp((const void *)(address + 4 * word), &value,
                 event->access->bytes < 4 ? event->access->bytes : 4);
}

static inline __attribute__((always_inline)) void touch_word(Probe *probe, unsigned lane,
                                                             unsigned word, uint64_t address,
                                                             uint64_t *cell, IsaForm form,
                                                             bool global) {
  Access now = probe->now, write = {.bits = __atomic_load_n(&cell[0], __ATOMIC_RELAXED)};
  unsigned bytes = probe->event->access->bytes, reads = global ? 1 : 2;
  if (bytes < 4) now.bytes = ((1u << bytes) - 1) << address % 4;
  if (!global && form == ISA_STORE)
    now.serial = stored_value(probe->event, lane, word, address) * 0x9e3779b1u >> 10;
  bool after_write = is_ordered(probe, write, true, global);
  if (!after_write && write.bytes & now.bytes) {
    // Several warps may store one value.
    bool same =
        form == ISA_STORE && !write.synchronises &&
        (global ? is_in_memory(probe->event, lane, word, address) : write.serial == now.serial);
    if (!same) suspect(probe, lane, write, true);
  }
  for (unsigned i = 1; i <= reads; i++) {
    Access read = {.bits = __atomic_load_n(&cell[i], __ATOMIC_RELAXED)};
    if (form != ISA_LOAD) {
      if (read.bytes & now.bytes && !is_ordered(probe, read, false, global))
        suspect(probe, lane, read, false);
    } else if (read.bits == now.bits) {
      return;
    } else if (is_ordered(probe, read, false, global) || (i == reads && !global)) {
      return __atomic_store_n(&cell[i], now.bits, __ATOMIC_RELAXED);
    }
  }
  // An atomic keeps the plain store before it in view of other warps' atomics.
  bool keeps = form == ISA_ATOMIC && write.bits && !write.synchronises &&
               write.time > probe->races->barrier_time && (!global || write.serial == now.serial);
  if (form != ISA_LOAD && !keeps) __atomic_store_n(&cell[0], now.bits, __ATOMIC_RELAXED);
}

static inline __attribute__((always_inline)) void touch_lanes(Probe *probe, uint64_t lanes,
                                                              IsaForm form, bool global) {
  const Touch *event = probe->event;
  const Shadow *shadow = event->shadow;
  unsigned words = event->instruction->segment == ISA_SMEM ? 1 : (event->access->bytes + 3) / 4;
  uint64_t previous = UINT64_MAX;
  EACH_LANE(lane, lanes) {
    uint64_t address = event->access->address[lane];
    if (address == previous) continue;
    previous = address;
    for (unsigned word = 0; word < words; word++)
      touch_word(probe, lane, word, address,
                 global ? shadow->accesses[address / 4 - shadow->start / 4 + word]
                        : event->group->races->lds[address / 4 + word],
                 form, global);
  }
}

static void report(const Probe *probe) {
  const Touch *event = probe->event;
  Access rival = probe->rival;
  bool global = event->shadow, same_group = !global || rival.serial == probe->now.serial;
  const char *who = !same_group                             ? "another block's"
                    : rival.warp / 2 == probe->now.warp / 2 ? "the wave's other 32-lane warp's"
                                                            : "another warp's";
  static const char *const verbs[] = {"read", "write", "atomic update"};
  finding_add(event->group, event->wave, probe->racing, "race", event->site,
              event->group->watch->sites->by_id[rival.site],
              "nothing orders this %s of %s memory with %s %s",
              verbs[event->access->form - ISA_LOAD], global ? "global" : "shared", who,
              verbs[probe->rival_wrote]);
}

static void synchronise(const Touch *event, unsigned warp) {
  Races *races = event->group->races;
  uint32_t time = races->released[warp] = tick(races);
  if (event->shadow && races->serial) releases_of(event->group, races->serial)->atomic = time;
  if (event->instruction->dst.file == ISA_ABSENT) return;
  races->has_acquired |= event->shadow != NULL;
  for (unsigned other = 0; other < 2 * event->group->shape->waves; other++)
    if (races->released[other] > races->known[warp][other])
      races->known[warp][other] = races->released[other];
}

// The store that a polling load sees publishes what its warp did before.
static void see_flag(const Touch *event, unsigned lane) {
  Races *races = event->group->races;
  Access write = {.bits = races->lds[event->access->address[lane] / 4][0]};
  if (write.time > races->released[write.warp]) races->released[write.warp] = write.time;
}

// Serial numbers have started again, so what a shadow remembers would be taken for new.
static void forget_older_eras(Shadow *shadow) {
  LOCK_SCOPE(&lock);
  if (shadow->era != era)
    madvise(shadow->accesses, ((shadow->end - shadow->start) / 4 + 2) * sizeof *shadow->accesses,
            MADV_DONTNEED);
  __atomic_store_n(&shadow->era, era, __ATOMIC_RELEASE);
}

static void touch(Probe *probe, uint64_t lanes) {
  IsaForm form = probe->event->access->form;
  bool global = probe->event->shadow;
  if (form == ISA_LOAD && global) touch_lanes(probe, lanes, ISA_LOAD, true);
  if (form == ISA_LOAD && !global) touch_lanes(probe, lanes, ISA_LOAD, false);
  if (form != ISA_LOAD && global) touch_lanes(probe, lanes, form, true);
  if (form != ISA_LOAD && !global) touch_lanes(probe, lanes, form, false);
}

void races_access(const Touch *event) {
  const Races *races = event->group->races;
  const Site *site = event->site;
  Shadow *shadow = event->shadow;
  if (shadow && __atomic_load_n(&shadow->era, __ATOMIC_ACQUIRE) != era && shadow->accesses)
    forget_older_eras(shadow);
  bool tracked = races->time < TIME_LIMIT && (!shadow || (shadow->accesses && races->serial));
  for (unsigned half = 0; half < 2; half++) {
    uint64_t lanes = event->lanes & (uint64_t)UINT32_MAX << half * WARP_LANES;
    unsigned warp = 2 * event->wave->index + half;
    if (!lanes) continue;
    Access now = {.bytes = 15,
                  .warp = warp,
                  .synchronises = site->synchronises,
                  .site = site->id < SITE_LIMIT ? site->id : 0,
                  .time = races->time,
                  .serial = shadow ? races->serial : 0};
    Probe probe = {.event = event, .races = races, .known = races->known[warp], .now = now};
    if (tracked) touch(&probe, lanes);
    if (probe.racing) report(&probe);
    if (site->synchronises && !shadow && event->access->form == ISA_LOAD)
      EACH_LANE(lane, lanes) see_flag(event, lane);
    if (site->synchronises) synchronise(event, warp);
  }
}
