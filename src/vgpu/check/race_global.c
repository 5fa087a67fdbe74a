// Who has touched global memory. Most accesses cover whole 64-byte granules, and are remembered
// once for each. Only the rest use the cells of single words, whose pages otherwise cost nothing.
#include "vgpu/check/race.h"

#include "vgpu/runtime/notice.h"
#include "vgpu/runtime/util.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { GRANULE_BYTES = 64, GRANULE_WORDS = GRANULE_BYTES / 4, INPUT_READS = 1 << 14 };

typedef struct {
  uint64_t write, read;                      // Accesses to all of it.
  _Atomic uint32_t word_writer, word_reader; // The last workgroups to use its words' own cells.
} Granule;

typedef uint64_t WordCells[2];

static size_t granule_count(const Shadow *shadow) {
  return (shadow->end - shadow->start) / GRANULE_BYTES + 2;
}

size_t races_history_bytes(const Shadow *shadow) {
  return granule_count(shadow) * (sizeof(Granule) + GRANULE_WORDS * sizeof(WordCells));
}

static Granule *granule_at(const Shadow *shadow, uint64_t address) {
  return (Granule *)shadow->history + (address / GRANULE_BYTES - shadow->start / GRANULE_BYTES);
}

static uint64_t *cells_at(const Shadow *shadow, uint64_t address) {
  return ((WordCells *)((Granule *)shadow->history +
                        granule_count(shadow)))[address / 4 - shadow->start / 4];
}

// Serial numbers have started again, so what a shadow remembers would be taken for new.
static void forget_older_eras(Shadow *shadow, uint32_t era) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  LOCK_SCOPE(&lock);
  if (shadow->era >= era) return;
  madvise(shadow->history, races_history_bytes(shadow), MADV_DONTNEED);
  shadow->era = era;
}

// Whether the store puts at `address` what is there already.
static bool changes_nothing(const Touch *event, unsigned lane, uint64_t address, unsigned bytes) {
  const uint32_t *row = stored_row(event, (address - event->access->address[lane]) / 4);
  uint32_t value = row ? row[lane] >> stored_shift(event) : 0;
  return event->access->form == ISA_STORE && !memcmp((const void *)address, &value, bytes);
}

// The bytes of a run of lanes that lie within one granule.
typedef struct {
  uint64_t from, to;
  unsigned lane;  // The run's first.
  unsigned bytes; // Of each lane.
} Piece;

static void touch_words(Probe *probe, const Touch *event, Granule *granule, const Piece *piece) {
  Access write = cell_read(&granule->write), read = cell_read(&granule->read);
  bool writes = probe->form != ISA_LOAD;
  bool after_write = is_ordered(probe, write, true, true),
       after_read = !writes || is_ordered(probe, read, false, true);
  _Atomic uint32_t *user = writes ? &granule->word_writer : &granule->word_reader;
  atomic_store_explicit(user, probe->now.serial, memory_order_relaxed);
  unsigned step = piece->bytes < 4 ? piece->bytes : 4, lane = piece->lane;

  for (uint64_t address = piece->from; address < piece->to; address += step) {
    while (address >= event->access->address[lane] + piece->bytes) lane++;
    Access now = probe->now;
    if (step < 4) now.bytes = ((1u << step) - 1) << address % 4;

    bool same_value = writes && changes_nothing(event, lane, address, step);
    if (!after_write && !(same_value && !write.synchronises))
      race_suspect(probe, lane, write, true);
    if (!after_read) race_suspect(probe, lane, read, false);
    race_touch_word(probe, lane, now, cells_at(event->shadow, address), 1, same_value, true);
  }
}

// Returns false if the words must be looked at one by one.
static inline bool touch_granule(Probe *probe, Granule *granule, bool whole) {
  const Watch *watch = probe->group->watch;
  Access read = cell_read(&granule->read), now = probe->now;
  if (!is_ordered(probe, cell_read(&granule->write), true, true) ||
      is_of_this_launch(watch, atomic_load_explicit(&granule->word_writer, memory_order_relaxed)))
    return false;
  bool after_read = is_ordered(probe, read, false, true);
  if (probe->form == ISA_LOAD) {
    if (after_read && whole) CELL_WRITE(&granule->read, now);
    // One reader is remembered. A later write that is ordered after it seldom races with this one.
    return whole || !after_read ||
           (read.serial == now.serial && read.warp == now.warp && read.time == now.time);
  }
  if (!whole || !after_read || probe->form != ISA_STORE ||
      is_of_this_launch(watch, atomic_load_explicit(&granule->word_reader, memory_order_relaxed)))
    return false;
  CELL_WRITE(&granule->write, now);
  return true;
}

static void touch_run(Probe *probe, const Touch *event, Run run) {
  // The compiler widens scalar loads past what the source reads.
  unsigned bytes = event->instruction->segment == ISA_SMEM ? 4 : event->access->bytes;
  uint64_t start = event->access->address[run.lane],
           end = event->access->address[run.lane + run.count - 1] + bytes;
  for (uint64_t from = start, to; from < end; from = to) {
    to = round_up(from + 1, GRANULE_BYTES);
    if (to > end) to = end;
    Granule *granule = granule_at(event->shadow, from);
    if (!touch_granule(probe, granule, to - from == GRANULE_BYTES))
      touch_words(probe, event, granule, &(Piece){from, to, run.lane, bytes});
    // Words that are not aligned run over the granule's end.
    if (bytes >= 4) to += (start - to) % 4;
  }
}

// Inputs are read far more than anything else, and cannot race. So reads stop being remembered once
// an allocation has had very many in this launch and no write.
static bool is_only_input(const Touch *event) {
  Shadow *shadow = event->shadow;
  Watch *watch = event->group->watch;
  if (shadow->launch != watch->first_serial) {
    shadow->reads = 0;
    shadow->written = false;
    shadow->launch = watch->first_serial;
  }
  if (shadow->written || watch->sites->writes_late) return false;
  if (event->access->form == ISA_LOAD) {
    if (shadow->reads > INPUT_READS) return true;
    return shadow->reads++ >= INPUT_READS;
  }
  shadow->written = true;
  if (shadow->reads > INPUT_READS && !atomic_exchange(&watch->sites->writes_late, true))
    notice(NOTICE_NOTE, "race-unchecked", event->site->place.file ? &event->site->place : NULL,
           "kernel %s first writes an allocation after over %d reads of it. In this launch, races "
           "with the later ones are missed; a smaller input has them all checked",
           watch->sites->name, INPUT_READS);
  return false;
}

void race_global_access(const Touch *event) {
  Group *group = event->group;
  if (is_only_input(event)) return;
  if (event->shadow->era < group->watch->era) forget_older_eras(event->shadow, group->watch->era);
  for (unsigned half = 0; half < 2; half++) {
    uint64_t repeats = event->access->form == ISA_LOAD ? 0 : event->footprint.repeats,
             lanes = half_of(event->lanes & ~repeats, half);
    Probe probe = race_probe(group, event->site, event->access->form, true,
                             2 * event->wave->index + half, group->races->time);
    while (lanes) touch_run(&probe, event, footprint_take_run(&event->footprint, &lanes));
    if (probe.racing) race_report(&probe);
  }
}
