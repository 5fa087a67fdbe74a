// Deals a dispatch's workgroups out to host threads, in order. A thread normally has one resident
// at a time, which keeps it in the cache. Only when every resident workgroup polls global memory
// are more let in, up to what an MI300 holds, because the one that they wait for may be among them.
#include "vgpu/machine/float_mode.h"
#include "vgpu/machine/group.h"
#include "vgpu/machine/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum {
  MAX_RESIDENT_WAVES = MACHINE_COMPUTE_UNITS * 32,
  // Less work than this is over before a helper would have woken.
  INSTRUCTIONS_WORTH_HELP = 4000,
  // Short workgroups are claimed in runs, so that threads seldom meet at the counter and each
  // streams through memory of its own.
  CLAIM_INSTRUCTIONS = 16384,
  MAX_CLAIM = 64,
  // Rounds of waiting, before more workgroups are let in, before the host is told, and before the
  // thread sleeps.
  ROUNDS_BEFORE_ADMITTING = 8,
  ROUNDS_BEFORE_TELLING = 256,
  ROUNDS_BEFORE_SLEEPING = 1000,
  // A loop that polls among other work may be a wait too. More are let in after this many rounds.
  POLLING_ROUNDS_BEFORE_ADMITTING = 4096,
};

#define NO_GROUP UINT64_MAX

typedef struct {
  Kernel kernel;
  unsigned threads;
  PoolJob job;
  bool invited;
  pthread_mutex_t lock; // of the result
  MachineResult *result;
  // The lowest that has faulted. Those below it run on, as one of them may fault too.
  _Atomic uint64_t faulted_group;
  alignas(64) _Atomic uint64_t next_group;
  atomic_uint unstalled_workers;
  atomic_uint extra_waves; // resident beside each thread's first workgroup
} Launch;

typedef struct {
  Launch *launch;
  Core core;
  uint64_t instructions;
  Group *resident, **resident_end; // oldest first
  uint64_t resident_count;
  Group *idle;
  uint64_t claimed, claimed_end, claim_size;
  StallWatch watch;
  uint64_t stalled_rounds;
  uint64_t polling_rounds; // since a workgroup last came or went
} Worker;

static void record_fault(Worker *worker, uint64_t group) {
  Launch *launch = worker->launch;
  MachineFaultKind kind = worker->core.fault.kind;
  pthread_mutex_lock(&launch->lock);
  if (group < launch->faulted_group) {
    launch->result->fault = worker->core.fault;
    launch->faulted_group = kind == MACHINE_FAULT_STOPPED ? 0 : group;
  }
  pthread_mutex_unlock(&launch->lock);
}

static void describe_shortage(MachineFault *fault, const char *reason) {
  *fault = (MachineFault){.kind = MACHINE_FAULT_RESOURCES};
  snprintf(fault->message, sizeof fault->message, "%s", reason);
}

static bool claim(Worker *worker, uint64_t *index) {
  Launch *launch = worker->launch;
  uint64_t groups = launch->kernel.groups;
  if (worker->claimed == worker->claimed_end) {
    worker->claimed = atomic_fetch_add(&launch->next_group, worker->claim_size);
    worker->claimed_end = worker->claimed + worker->claim_size;
  }
  *index = worker->claimed;
  if (*index >= groups || *index >= launch->faulted_group) return false;
  worker->claimed++;
  return true;
}

static bool admit(Worker *worker) {
  Launch *launch = worker->launch;
  uint64_t index;
  if (!claim(worker, &index)) return false;
  Group *group = worker->idle ? worker->idle : group_new(&launch->kernel);
  if (!group) {
    describe_shortage(&worker->core.fault, "the host is out of memory");
    record_fault(worker, index);
    return false;
  }
  worker->idle = NULL;
  worker->polling_rounds = 0;
  group_begin(group, &worker->core, index);
  group->next = NULL;
  *worker->resident_end = group;
  worker->resident_end = &group->next;
  if (worker->resident_count++) launch->extra_waves += launch->kernel.waves;
  return true;
}

static void retire(Worker *worker, Group **link) {
  Group *group = *link;
  *link = group->next;
  if (!*link) worker->resident_end = link;
  if (--worker->resident_count) worker->launch->extra_waves -= worker->launch->kernel.waves;
  worker->polling_rounds = 0;
  group_end(group);
  if (worker->idle) group_free(worker->idle);
  worker->idle = group;
}

// Workgroups that poll depend on their neighbours, and must not wait behind one another.
static void size_claims(Worker *worker, const Group *group, const Activity *activity) {
  uint64_t size = CLAIM_INSTRUCTIONS / (activity->instructions + 1);
  if (activity->polls || group->history.rounds || size == 0) size = 1;
  worker->claim_size = size < MAX_CLAIM ? size : MAX_CLAIM;
}

// Gives each resident workgroup a turn. `polls` says whether any of them polled global memory.
static Stall run_round(Worker *worker, bool *polls) {
  Core *core = &worker->core;
  Stall least = STALL_STUCK;
  for (Group **link = &worker->resident, *group; (group = *link);) {
    core->activity = (Activity){0};
    core->watch_stores = group->history.suspect;
    GroupOutcome outcome =
        group->view.index < worker->launch->faulted_group ? group_run(group) : GROUP_ENDED;
    worker->instructions += core->activity.instructions;
    Stall stall = outcome == GROUP_PREEMPTED ? stall_judge(group, &core->activity) : STALL_NONE;
    if (stall < least) least = stall;
    *polls |= core->activity.polls > 0;
    size_claims(worker, group, &core->activity);
    if (outcome == GROUP_FAULTED) record_fault(worker, group->view.index);
    if (outcome == GROUP_PREEMPTED)
      link = &group->next;
    else
      retire(worker, link);
  }
  return least;
}

// Doubles the thread's resident workgroups. A cooperative grid is shared out evenly first, and has
// no limit: the runtime refuses one that would not fit.
static bool admit_more(Worker *worker) {
  Launch *launch = worker->launch;
  const Kernel *kernel = &launch->kernel;
  bool cooperative = kernel->dispatch->cooperative;
  uint64_t before = worker->resident_count, target = 2 * before;
  uint64_t share = (kernel->groups + launch->threads - 1) / launch->threads;
  bool all_wait = !launch->unstalled_workers && worker->stalled_rounds >= ROUNDS_BEFORE_ADMITTING;
  if (cooperative && before < share)
    target = share;
  else if (!all_wait &&
           (worker->stalled_rounds || ++worker->polling_rounds < POLLING_ROUNDS_BEFORE_ADMITTING))
    return false;
  while (worker->resident_count < target &&
         (cooperative || launch->extra_waves < MAX_RESIDENT_WAVES) && admit(worker)) {
  }
  return worker->resident_count > before;
}

static void count_stall(Worker *worker, bool stalled) {
  if (stalled && !worker->stalled_rounds) worker->launch->unstalled_workers--;
  if (!stalled && worker->stalled_rounds) worker->launch->unstalled_workers++;
  worker->stalled_rounds = stalled ? worker->stalled_rounds + 1 : 0;
}

// Once a workgroup has faulted, a stalled one may be waiting for it and is given up. Every thread
// reports its own part in a deadlock, so that the lowest workgroup is the one named.
static void give_up(Worker *worker, Stall stall) {
  Launch *launch = worker->launch;
  pthread_mutex_lock(&launch->lock);
  MachineFaultKind kind = launch->result->fault.kind;
  pthread_mutex_unlock(&launch->lock);
  if (kind == MACHINE_FAULT_NONE || kind == MACHINE_FAULT_DEADLOCK) {
    stall_report(worker->resident, stall);
    record_fault(worker, worker->resident->view.index);
  }
  while (worker->resident) retire(worker, &worker->resident);
}

static void end_round(Worker *worker, Stall stall, bool polls) {
  count_stall(worker, stall != STALL_NONE);
  // Until it has tried to start more workgroups, a thread is not yet stuck.
  bool deadlocked = stall_watch_update(
      &worker->watch, worker->stalled_rounds > ROUNDS_BEFORE_ADMITTING ? stall : STALL_NONE);
  if (polls && worker->resident && admit_more(worker)) count_stall(worker, false);
  if (!worker->stalled_rounds) return;
  const MachineHost *host = &worker->core.dispatch->host;
  if (worker->stalled_rounds == ROUNDS_BEFORE_TELLING && !worker->launch->unstalled_workers &&
      host->note_waiting)
    host->note_waiting(host->context);
  if (deadlocked || (worker->launch->faulted_group != NO_GROUP &&
                     worker->stalled_rounds > ROUNDS_BEFORE_ADMITTING))
    give_up(worker, stall);
  else if (worker->stalled_rounds < ROUNDS_BEFORE_SLEEPING)
    sched_yield();
  else
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static void invite_helpers(Launch *launch) {
  uint64_t next = launch->next_group, groups = launch->kernel.groups;
  uint64_t left = next < groups ? groups - next : 0, helpers = launch->threads - 1;
  if (left && helpers) pool_invite(&launch->job, left < helpers ? left : helpers);
  launch->invited = left && helpers;
}

static void work(Launch *launch, bool is_owner) {
  const Kernel *kernel = &launch->kernel;
  const MachineObserver *observer = kernel->dispatch->observer;
  Worker worker = {
      .launch = launch,
      .core = {.dispatch = kernel->dispatch,
               .packet = {(uintptr_t)&kernel->packet, (uintptr_t)(&kernel->packet + 1), true,
                          false},
               .float_control = MXCSR_DEFAULT,
               .reports_strays = observer && observer->find_quiet},
      .resident_end = &worker.resident,
      .claim_size = 1,
  };
  uint32_t host_float_control = _mm_getcsr();
  _mm_setcsr(MXCSR_DEFAULT);
  launch->unstalled_workers++;
  stall_watch_begin(&worker.watch);
  for (bool may_invite = is_owner; worker.resident || admit(&worker);) {
    bool polls = false;
    Stall stall = run_round(&worker, &polls);
    if (may_invite && (worker.instructions >= INSTRUCTIONS_WORTH_HELP || polls)) {
      invite_helpers(launch);
      may_invite = false;
    }
    end_round(&worker, stall, polls);
  }
  stall_watch_end(&worker.watch);
  count_stall(&worker, true);
  _mm_setcsr(host_float_control);
  if (worker.idle) group_free(worker.idle);
  pthread_mutex_lock(&launch->lock);
  launch->result->wave_instructions += worker.instructions;
  pthread_mutex_unlock(&launch->lock);
}

static void help(void *launch) { work(launch, false); }

bool machine_run(const MachineDispatch *dispatch, MachineResult *result) {
  *result = (MachineResult){0};
  Launch launch = {.threads = pool_threads(),
                   .job = {.work = help, .argument = &launch},
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .result = result,
                   .faulted_group = NO_GROUP};
  const char *refusal = kernel_prepare(&launch.kernel, dispatch);
  if (refusal) {
    describe_shortage(&result->fault, refusal);
    return false;
  }
  work(&launch, true);
  if (launch.invited) pool_finish(&launch.job);
  return result->fault.kind == MACHINE_FAULT_NONE;
}
