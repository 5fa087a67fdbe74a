// What the checkers share while they watch one launch. check.c passes the machine's events to each.
#pragma once

#include "base/vgpu_settings.h"
#include "vgpu/check/check.h"
#include "vgpu/check/footprint.h"
#include "vgpu/check/sites.h"

#define EACH_LANE(lane, mask)                                                                      \
  for (uint64_t rest_ = (mask), lane; rest_ && (lane = __builtin_ctzll(rest_), 1);                 \
       rest_ &= rest_ - 1)

enum {
  WAVE_LIMIT = MACHINE_MAX_BLOCK_THREADS / MACHINE_LANES,
  LDS_WORDS = MACHINE_LDS_BYTES / 4,
  MEMO_COUNT = 32
};

// What the checkers keep beside an allocation.
typedef struct Shadow {
  uint64_t start, end;
  bool all_defined;
  uint8_t *defined; // For each 4-byte word.
  void *history;    // See race_global.c.
  _Atomic uint32_t era;
  _Atomic uint32_t launch, reads; // The latest launch to use it, and its loads so far.
  _Atomic bool written;
} Shadow;

typedef struct Group Group;

struct Watch {
  MachineObserver observer;
  unsigned checks; // VgpuCheck flags.
  KernelSites *sites;
  uint64_t group_count;
  bool has_barriers; // A kernel for one wave is compiled without them.
  // Its workgroups' numbers among all launches'. The era changes when they start again.
  uint32_t first_serial, serial_count, era;
  struct Releases *releases; // By workgroup.
  pthread_mutex_t lock;
  Group *idle;
};

// A running workgroup. It is used again for later ones.
struct Group {
  Group *next;
  Watch *watch;
  ObservedGroup *shape;
  Shadow *recent[4];
  FootprintMemo memos[MEMO_COUNT];
  struct Races *races;
  struct Taints *taints;
  struct Tallies *tallies;
  const Site *barriers[WAVE_LIMIT]; // Where each wave waits.
  struct Absence {
    uint64_t lanes; // That were masked off at a barrier.
    const Site *barrier;
  } absences[WAVE_LIMIT];
};

// One memory access of one wave.
typedef struct {
  Group *group;
  const ObservedWave *wave;
  const IsaInstruction *instruction;
  const ObservedAccess *access;
  const Site *site;
  Shadow *shadow; // Of global memory. All of `lanes` lie in it.
  uint64_t lanes;
  Footprint footprint; // Of the whole access.
} Touch;

// The checks that the user asked for.
unsigned checks_enabled(void);

// Counts `lanes` towards the finding for this rule and these places. The first call words it.
// `other` may be NULL. Its place ends the message.
void finding_add(Group *group, unsigned wave, uint64_t lanes, const char *rule, const Site *site,
                 const Site *other, const char *format, ...) __attribute__((format(printf, 7, 8)));
void findings_report(KernelSites *sites);

// Calls `visit` for each part of the event that lies in bounds, with `shadow` and `lanes` set.
void bounds_split(Touch *event, void (*visit)(const Touch *part));
// A MachineObserver's find_quiet, whose context is the Watch: where no access is out of bounds.
void bounds_find_quiet(void *context, uint64_t address, AddressSpan *span);

void races_begin_launch(Watch *watch);
void races_end_launch(Watch *watch);
void races_begin_group(Group *group);
void races_end_group(Group *group);
size_t races_history_bytes(const Shadow *shadow);
void races_barrier(Group *group);
void races_fence(Group *group);
void races_access(const Touch *event);
void races_free(Group *group);

void taint_begin_group(Group *group);
void taint_step(Group *group, const ObservedWave *wave, const IsaInstruction *instruction);
void taint_access(const Touch *event);
void taint_exchange(Group *group, const ObservedWave *wave, const IsaInstruction *instruction,
                    const ObservedExchange *exchange);

void sync_step(Group *group, const ObservedWave *wave, const IsaInstruction *instruction);
void sync_barrier(Group *group);

void counters_begin_group(Group *group);
void counters_access(const Touch *event);
// Adds the thread's counts to its sites, and those of memory to `traffic` too.
void counters_collect(Group *group, VgpuCounts *traffic);
