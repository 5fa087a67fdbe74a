// Who has touched LDS. A barrier orders everything, so each phase between two is checked alone. Its
// accesses are only noted as they come. Most phases then need no check: nothing in them writes, or
// they repeat the addresses of one that had no race.
#include "vgpu/check/race.h"

#include "base/wide.h"
#include "vgpu/runtime/util.h"

#include <stdlib.h>
#include <string.h>

enum { READERS = 2, SAFE_PHASES = 2048, LOG_LIMIT = 1 << 20, MAX_WORDS = 4 };

typedef struct {
  const Site *site;
  uint64_t lanes;
  uint32_t time;
  uint8_t wave, form, bytes, shift;
  uint16_t address[MACHINE_LANES];
  uint32_t stored[][MACHINE_LANES]; // A row for each word of a store.
} Note;

typedef struct LdsHistory {
  char *log; // Of notes.
  size_t used, capacity;
  unsigned forms;   // A bit for each kind of access in the log.
  uint64_t hash;    // Of who made them, and where.
  bool at_once;     // Nothing more is put off in this phase.
  bool suspicious;  // It has a race, or would with other values.
  bool cells_stale; // They are an earlier workgroup's.
  uint64_t safe[SAFE_PHASES];
  uint64_t cells[][1 + READERS];
} LdsHistory;

static size_t cell_bytes(const Group *group) {
  return (group->shape->lds_bytes / 4 + 1) * sizeof(uint64_t[1 + READERS]);
}
static unsigned word_count(const Note *note) { return (note->bytes + 3) / 4; }
static size_t note_size(const Note *note) {
  return sizeof *note + (note->form == ISA_STORE ? word_count(note) * sizeof *note->stored : 0);
}

void race_lds_begin_group(Group *group) {
  if (!group->races->lds) group->races->lds = must_allocate(sizeof(LdsHistory) + cell_bytes(group));
  group->races->lds->cells_stale = true;
}

void race_lds_free(LdsHistory *history) {
  free(history->log);
  free(history);
}

static void check_word(LdsHistory *history, Probe *probe, const Note *note, unsigned lane,
                       unsigned word) {
  unsigned address = note->address[lane];
  uint64_t *cells = history->cells[address / 4 + word];
  Access now = probe->now, write = cell_read(cells);
  if (note->bytes < 4) now.bytes = ((1u << note->bytes) - 1) << address % 4;
  bool same_value = false;
  if (note->form == ISA_STORE) {
    uint32_t value = note->stored[word][lane] >> note->shift;
    if (note->bytes < 4) value = (value & ((1u << 8 * note->bytes) - 1)) << 8 * (address % 4);
    now.serial = value * 0x9e3779b1u >> 10;
    same_value = write.serial == now.serial && write.bytes & now.bytes &&
                 !is_ordered(probe, write, true, false);
    history->suspicious |= same_value;
  }
  race_touch_word(probe, lane, now, cells, READERS, same_value, false);
}

static void check_note(Group *group, const Note *note) {
  LdsHistory *history = group->races->lds;
  for (unsigned half = 0; half < 2; half++) {
    Probe probe =
        race_probe(group, note->site, note->form, false, 2 * note->wave + half, note->time);
    EACH_LANE(lane, half_of(note->lanes, half))
    for (unsigned word = 0; word < word_count(note); word++)
      check_word(history, &probe, note, lane, word);
    if (probe.racing) race_report(&probe);
    history->suspicious |= probe.racing != 0;
  }
}

void race_lds_catch_up(Group *group) {
  LdsHistory *history = group->races->lds;
  if (history->cells_stale) memset(history->cells, 0, cell_bytes(group));
  for (size_t at = 0; at < history->used; at += note_size((const Note *)(history->log + at)))
    check_note(group, (const Note *)(history->log + at));
  history->used = 0;
  history->cells_stale = false;
  history->at_once = true;
}

void race_lds_end_phase(Group *group) {
  LdsHistory *history = group->races->lds;
  uint64_t *safe = &history->safe[history->hash % SAFE_PHASES];
  bool harmless = history->forms == 1u << ISA_LOAD || history->forms == 1u << ISA_ATOMIC;
  if (history->used && !harmless && *safe != history->hash) {
    race_lds_catch_up(group);
    if (!history->suspicious) *safe = history->hash;
  }
  history->used = history->forms = history->hash = 0;
  history->at_once = history->suspicious = false;
}

Access race_lds_writer(const Group *group, uint64_t address) {
  return cell_read(group->races->lds->cells[address / 4]);
}

WIDE_VECTORS static void narrow(uint16_t *restrict to, const uint64_t *restrict from) {
  for (unsigned lane = 0; lane < MACHINE_LANES; lane++) to[lane] = from[lane];
}

static Note *add_note(LdsHistory *history) {
  size_t needed = history->used + sizeof(Note) + MAX_WORDS * sizeof(uint32_t[MACHINE_LANES]);
  if (needed > history->capacity)
    history->log = must_have(realloc(history->log, history->capacity = 2 * needed));
  return (Note *)(history->log + history->used);
}

void race_lds_access(const Touch *event) {
  LdsHistory *history = event->group->races->lds;
  const ObservedAccess *access = event->access;
  Note *note = add_note(history);
  note->site = event->site;
  note->lanes = event->lanes & ~event->footprint.repeats;
  note->time = event->group->races->time;
  note->wave = event->wave->index;
  note->form = access->form;
  note->bytes = access->bytes;
  note->shift = stored_shift(event);
  narrow(note->address, access->address);
  for (unsigned word = 0; access->form == ISA_STORE && word < word_count(note); word++) {
    static const uint32_t unknown[MACHINE_LANES];
    const uint32_t *row = stored_row(event, word);
    memcpy(note->stored[word], row ? row : unknown, sizeof unknown);
  }
  history->used += note_size(note);
  history->forms |= 1u << access->form;
  history->hash = hash_mix(history->hash + event->footprint.shape,
                           event->footprint.first << 32 | event->site->id << 4 | note->wave);
  if (history->at_once || history->used > LOG_LIMIT) race_lds_catch_up(event->group);
}
