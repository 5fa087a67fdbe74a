// No test tells every endless loop from a long one, so there are two kinds of evidence. A workgroup
// whose whole state recurs can be freed only from outside, and is given little time. One that polls
// while its state changes, as a loop that counts its tries does, is given much more.
#include "vgpu/machine/stall.h"

#include "vgpu/machine/group.h"
#include "vgpu/machine/op.h"

#include <stdlib.h>
#include <time.h>

enum {
  // A polling loop has at most this many instructions, and more for each wave if it has a barrier.
  POLL_LOOP_INSTRUCTIONS = 100,
  BARRIER_LOOP_INSTRUCTIONS = 30,
  // Rounds between fingerprints, which keep their cost to a few percent.
  POLLING_SAMPLE_ROUNDS = 4,
  BUSY_SAMPLE_ROUNDS = 64,
  // The longest cycle that is found, in samples.
  CYCLE_SAMPLES = 64,
  WAITING_PATIENCE = 15, // times that for a stuck workgroup
};

static uint64_t mix(uint64_t hash, const void *memory, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 8) {
    hash = (hash ^ load_u64((const char *)memory + at)) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
}

static uint64_t fingerprint(const Group *group) {
  const Kernel *kernel = group->kernel;
  uint64_t hash = mix(1, group->waves[0].lds, kernel->lds_allocated);
  for (const Wave *wave = group->waves; wave < group->waves + group->view.waves; wave++) {
    if (wave->state == WAVE_ENDED) continue;
    uint64_t control[] = {(uintptr_t)wave->resume, wave->scc};
    hash = mix(hash, control, sizeof control);
    hash = mix(hash, wave->sgpr, sizeof wave->sgpr);
    hash = mix(hash, wave->vgpr, kernel->vgprs * sizeof(Row));
    hash = mix(hash, wave->vgpr[ISA_FIRST_AGPR], kernel->agprs * sizeof(Row));
    hash = mix(hash, wave->scratch, (size_t)kernel->scratch_bytes * MACHINE_LANES);
  }
  return hash;
}

static void sample(Group *group) {
  StallHistory *history = &group->history;
  uint64_t now = fingerprint(group);
  if (now == history->fingerprint) {
    history->repeating = true;
    history->samples = 0;
  } else if (!history->fingerprint || ++history->samples >= CYCLE_SAMPLES) {
    *history = (StallHistory){.fingerprint = now};
  }
}

Stall stall_judge(Group *group, const Activity *round) {
  StallHistory *history = &group->history;
  uint64_t loop_length = POLL_LOOP_INSTRUCTIONS +
                         (round->barriers ? BARRIER_LOOP_INSTRUCTIONS * group->view.waves : 0);
  bool polling = round->instructions <= (round->polls + round->naps) * loop_length;
  if (++history->rounds % (polling ? POLLING_SAMPLE_ROUNDS : BUSY_SAMPLE_ROUNDS) == 0)
    sample(group);
  history->suspect = history->repeating || (polling && !round->changes);
  if (round->changes || !history->suspect) return STALL_NONE;
  return history->repeating && !round->host_polls ? STALL_STUCK : STALL_WAITING;
}

static atomic_int threads_in[STALL_STUCK + 1];
// Goes up whenever a thread starts or stops making progress.
static _Atomic uint64_t epoch;

void stall_watch_begin(StallWatch *watch) {
  *watch = (StallWatch){.stall = STALL_NONE};
  threads_in[STALL_NONE]++;
}

void stall_watch_end(StallWatch *watch) {
  epoch++;
  threads_in[watch->stall]--;
}

void stall_forget_threads(void) {
  for (int stall = STALL_NONE; stall <= STALL_STUCK; stall++) threads_in[stall] = 0;
}

static double patience(void) {
  const char *text = getenv("WAVEPORT_DEADLOCK_SECONDS");
  double seconds = text ? strtod(text, NULL) : 0;
  return seconds > 0 ? seconds : 2;
}

bool stall_watch_update(StallWatch *watch, Stall stall) {
  if (stall != watch->stall) {
    if (stall == STALL_NONE || watch->stall == STALL_NONE) epoch++;
    threads_in[stall]++;
    threads_in[watch->stall]--;
    watch->stall = stall;
  }
  if (stall == STALL_NONE) return false;
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec, step = now - watch->last_time;
  // A long gap means that the process was stopped, which says nothing about the kernel.
  const double longest_step = 0.25;
  watch->seconds += step < longest_step ? step : longest_step;
  watch->last_time = now;
  if (threads_in[STALL_NONE] || watch->epoch != epoch) {
    watch->epoch = epoch;
    watch->seconds = 0;
  }
  return watch->seconds > patience() * (threads_in[STALL_WAITING] ? WAITING_PATIENCE : 1);
}

void stall_report(Group *group, Stall stall) {
  Wave *blamed = group->waves;
  for (Wave *wave = group->waves; wave < group->waves + group->view.waves; wave++)
    if (blamed->state != WAVE_READY && wave->state != WAVE_ENDED) blamed = wave;
  uint64_t pc = blamed->poll_pc ? blamed->poll_pc : blamed->resume->pc;
  wave_fault(blamed, MACHINE_FAULT_DEADLOCK, pc, first_lane(wave_exec(blamed)),
             "a wave %s, and no other wave is making progress",
             stall == STALL_STUCK ? "loops for ever" : "keeps polling");
}
