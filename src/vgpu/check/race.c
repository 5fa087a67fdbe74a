// The `race` check. Each word of memory remembers who last wrote it and who read it, and when. A
// new access races with a remembered one unless something orders the two, so the answer does not
// depend on which happened to run first.
//
// The unit is the logical warp of 32 lanes. Within a workgroup, a barrier orders everything, and a
// warp that reads through an atomic or volatile access learns of all that other warps did before
// their own. Between workgroups, a write must be followed by a fence in its workgroup, and the
// other must have read through such an access. Neither rule asks which address carried the news, so
// they can miss a race, and do not invent one.
#include "vgpu/check/race.h"

#include "vgpu/runtime/util.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t next_serial = 1, era;

void races_begin_launch(Watch *watch) {
  watch->serial_count = watch->group_count < SERIAL_LIMIT ? watch->group_count : SERIAL_LIMIT - 1;
  watch->releases = must_allocate(watch->serial_count * sizeof(Releases));
  LOCK_SCOPE(&lock);
  if (next_serial + watch->serial_count > SERIAL_LIMIT) next_serial = 1, era++;
  watch->first_serial = next_serial;
  watch->era = era;
  next_serial += watch->serial_count;
}

void races_end_launch(Watch *watch) { free(watch->releases); }

void races_free(Group *group) {
  if (group->races) race_lds_free(group->races->lds);
  free(group->races);
}

void races_begin_group(Group *group) {
  if (!group->races) group->races = must_allocate(sizeof(Races));
  Races *races = group->races;
  if (races->has_synchronised) *races = (Races){.lds = races->lds};
  races->time = 1;
  races->barrier_time = 0;
  races->serial = group->shape->index < group->watch->serial_count
                      ? group->watch->first_serial + group->shape->index
                      : 0;
  race_lds_begin_group(group);
}

void races_end_group(Group *group) { race_lds_end_phase(group); }

static uint32_t tick(Races *races) { return races->time < TIME_LIMIT ? races->time++ : TIME_LIMIT; }

static Releases *own_releases(const Group *group) {
  return &group->watch->releases[group->races->serial - group->watch->first_serial];
}

void races_barrier(Group *group) {
  race_lds_end_phase(group);
  group->races->barrier_time = tick(group->races);
}

void races_fence(Group *group) {
  if (group->races->serial) own_releases(group)->fence = tick(group->races);
}

static bool is_in_same_group(const Probe *probe, Access other) {
  return !probe->global || other.serial == probe->now.serial;
}

void race_suspect(Probe *probe, unsigned lane, Access earlier, bool wrote) {
  const Watch *watch = probe->group->watch;
  const Site *other = watch->sites->by_id[earlier.site], *site = probe->site;
  bool writes = probe->form != ISA_LOAD;
  if (!other || (earlier.synchronises && probe->now.synchronises) || other->may_be_stale ||
      site->may_be_stale)
    return;
  // A flag in LDS is set by what looks like a plain store. In global memory, peeking at what others
  // update atomically is an idiom.
  if (!probe->global && (wrote ? !writes && site->synchronises : other->synchronises)) return;
  if (probe->global && (wrote ? !writes && earlier.synchronises : probe->now.synchronises)) return;
  bool same_wave = is_in_same_group(probe, earlier) && earlier.warp / 2 == probe->now.warp / 2;
  if (same_wave && (!watch->has_barriers || other->in_lockstep || site->in_lockstep)) return;
  if (!probe->racing) probe->rival = earlier, probe->rival_wrote = wrote;
  probe->racing |= 1ull << lane;
}

void race_report(const Probe *probe) {
  static const char *const verbs[] = {"read", "write", "atomic update"};
  const char *who = !is_in_same_group(probe, probe->rival) ? "another block's"
                    : probe->rival.warp / 2 == probe->now.warp / 2
                        ? "the wave's other 32-lane warp's"
                        : "another warp's";
  finding_add(probe->group, probe->now.warp / 2, probe->racing, "race", probe->site,
              probe->group->watch->sites->by_id[probe->rival.site],
              "nothing orders this %s of %s memory with %s %s", verbs[probe->form - ISA_LOAD],
              probe->global ? "global" : "shared", who, verbs[probe->rival_wrote]);
}

// The store that a polling load sees publishes what its warp did before.
static void see_flags(const Touch *event) {
  Races *races = event->group->races;
  EACH_LANE(lane, event->lanes) {
    Access write = race_lds_writer(event->group, event->access->address[lane]);
    if (write.time > races->released[write.warp]) races->released[write.warp] = write.time;
  }
}

static void synchronise(const Touch *event, unsigned warp, bool acquires) {
  Races *races = event->group->races;
  uint32_t time = races->released[warp] = tick(races);
  races->has_synchronised = true;
  if (event->shadow && races->serial) own_releases(event->group)->atomic = time;
  races->has_acquired |= acquires && event->shadow;
  for (unsigned other = 0; acquires && other < 2 * event->group->shape->waves; other++)
    if (races->released[other] > races->known[warp][other])
      races->known[warp][other] = races->released[other];
}

// CUDA lets any of them win, and the two vendors choose differently.
static void check_lanes_of_one_store(const Touch *event) {
  uint64_t clashing = 0, candidates = event->footprint.repeats & event->lanes;
  unsigned bytes = event->access->bytes;
  uint32_t stored_bits = (bytes < 4 ? (1u << 8 * bytes) - 1 : UINT32_MAX) << stored_shift(event);
  for (unsigned word = 0; word < (bytes + 3) / 4; word++) {
    const uint32_t *row = stored_row(event, word);
    EACH_LANE(lane, row ? candidates : 0)
    clashing |= (uint64_t)!!((row[lane] ^ row[lane - 1]) & stored_bits) << lane;
  }
  if (clashing)
    finding_add(event->group, event->wave->index, clashing, "race", event->site, NULL,
                "lanes of one warp store different values at one address of %s memory, and any of "
                "them may win",
                event->shadow ? "global" : "shared");
}

void races_access(const Touch *event) {
  const Races *races = event->group->races;
  bool acquires = event->site->synchronises && event->instruction->dst.file != ISA_ABSENT;
  if (event->footprint.repeats && event->access->form == ISA_STORE && !event->site->synchronises &&
      !event->site->in_lockstep)
    check_lanes_of_one_store(event);
  if (acquires) race_lds_catch_up(event->group);
  if (races->time < TIME_LIMIT && !event->shadow) race_lds_access(event);
  if (races->time < TIME_LIMIT && event->shadow && event->shadow->history && races->serial)
    race_global_access(event);
  if (acquires && !event->shadow && event->access->form == ISA_LOAD) see_flags(event);
  for (unsigned half = 0; half < 2 && event->site->synchronises; half++)
    if (half_of(event->lanes, half)) synchronise(event, 2 * event->wave->index + half, acquires);
}
