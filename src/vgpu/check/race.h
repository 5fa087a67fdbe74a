// What the parts of the `race` check share. race.c says what orders two accesses, and race_global.c
// and race_lds.c remember who touched each word.
#pragma once

#include "vgpu/check/watch.h"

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

// The times of a workgroup's latest.
typedef struct Releases {
  _Atomic uint32_t fence, atomic;
} Releases;

typedef struct Races {
  uint32_t time, barrier_time, serial;
  bool has_acquired;             // Through global memory.
  bool has_synchronised;         // The next two are not all zero.
  uint32_t released[WARP_LIMIT]; // Each warp's latest atomic or volatile access.
  uint32_t known[WARP_LIMIT]
                [WARP_LIMIT]; // [a][b]: a is ordered after b's accesses up to this time.
  struct LdsHistory *lds;
} Races;

// One half of a wave, making one access.
typedef struct {
  Group *group;
  const Site *site;
  IsaForm form;
  bool global;
  Access now;
  uint64_t racing; // Lanes.
  Access rival;    // The first access that one of them races with.
  bool rival_wrote;
} Probe;

static inline Probe race_probe(Group *group, const Site *site, IsaForm form, bool global,
                               unsigned warp, uint32_t time) {
  Access now = {.bytes = 15,
                .warp = warp,
                .synchronises = site->synchronises,
                .site = site->id < SITE_LIMIT ? site->id : 0,
                .time = time,
                .serial = global ? group->races->serial : 0};
  return (Probe){group, site, form, global, now, .racing = 0};
}

// Called for two accesses to the same bytes that nothing orders, one of which writes.
void race_suspect(Probe *probe, unsigned lane, Access earlier, bool wrote);
void race_report(const Probe *probe);

static inline uint64_t half_of(uint64_t lanes, unsigned half) {
  return lanes & (uint64_t)UINT32_MAX << half * WARP_LANES;
}
static inline Access cell_read(const uint64_t *cell) {
  return (Access){.bits = __atomic_load_n(cell, __ATOMIC_RELAXED)};
}
#define CELL_WRITE(cell, access) __atomic_store_n(cell, (access).bits, __ATOMIC_RELAXED)

static inline bool is_of_this_launch(const Watch *watch, uint32_t serial) {
  return serial - watch->first_serial < watch->serial_count;
}

static inline bool is_ordered(const Probe *probe, Access earlier, bool wrote, bool global) {
  const Races *races = probe->group->races;
  if (global && earlier.serial != probe->now.serial) {
    const Watch *watch = probe->group->watch;
    if (!is_of_this_launch(watch, earlier.serial)) return true;
    const Releases *releases = &watch->releases[earlier.serial - watch->first_serial];
    return races->has_acquired &&
           (releases->fence >= earlier.time || (!wrote && releases->atomic >= earlier.time));
  }
  return earlier.warp == probe->now.warp || earlier.time <= races->barrier_time ||
         earlier.time <= races->known[probe->now.warp][earlier.warp];
}

// Checks `now` against a word's cells, which are its write and then its `reads` reads, and puts it
// among them. `same_value` says that a store changes nothing, as when several warps set one flag.
static inline __attribute__((always_inline)) void race_touch_word(Probe *probe, unsigned lane,
                                                                  Access now, uint64_t *cells,
                                                                  unsigned reads, bool same_value,
                                                                  bool global) {
  Access write = cell_read(cells);
  if (write.bytes & now.bytes && !is_ordered(probe, write, true, global) &&
      !(same_value && !write.synchronises))
    race_suspect(probe, lane, write, true);
  for (unsigned i = 1; i <= reads; i++) {
    Access read = cell_read(&cells[i]);
    if (probe->form != ISA_LOAD) {
      if (read.bytes & now.bytes && !is_ordered(probe, read, false, global))
        race_suspect(probe, lane, read, false);
    } else if (read.bits == now.bits) {
      return;
    } else if (is_ordered(probe, read, false, global) || (i == reads && !global)) {
      return CELL_WRITE(&cells[i], now);
    }
  }
  // An atomic keeps the plain store before it in view of other warps' atomics.
  bool keeps = probe->form == ISA_ATOMIC && !write.synchronises &&
               write.time > probe->group->races->barrier_time &&
               (!global || write.serial == now.serial);
  if (probe->form != ISA_LOAD && !keeps) CELL_WRITE(cells, now);
}

// The register that holds a word of what a store writes, or NULL.
static inline const uint32_t *stored_row(const Touch *event, unsigned word) {
  const IsaOperand *data = &event->access->data;
  return data->file == ISA_VGPR ? event->wave->vgpr[data->index + (word < data->count ? word : 0)]
                                : NULL;
}

static inline unsigned stored_shift(const Touch *event) {
  return event->instruction->opcode->flags & ISA_HIGH_HALF ? 16 : 0;
}

void race_global_access(const Touch *event);

void race_lds_begin_group(Group *group);
void race_lds_access(const Touch *event);
// Checks what has been put off, and then checks at once until the next barrier.
void race_lds_catch_up(Group *group);
// Call it at a barrier, and as the workgroup ends.
void race_lds_end_phase(Group *group);
// The last write to an address, after race_lds_catch_up.
Access race_lds_writer(const Group *group, uint64_t address);
void race_lds_free(struct LdsHistory *history);
