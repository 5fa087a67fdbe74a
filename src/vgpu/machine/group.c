// Starts a workgroup's waves and takes turns among them. A wave runs until it ends, reaches a
// barrier or has used up its turn, so one that spins cannot starve the wave that it waits for.
#include "vgpu/machine/group.h"

#include "vgpu/machine/code.h"
#include "vgpu/machine/float_mode.h"

#include <sys/mman.h>
#include <wchar.h>

enum { SPARE_GROUPS = 64, SPARE_BYTES = 8 << 20 };

// Lock-free, so that it is usable after a fork.
static _Atomic(Group *) spares[SPARE_GROUPS];

static size_t wave_scratch_bytes(const Kernel *kernel) {
  return (size_t)kernel->scratch_bytes * MACHINE_LANES;
}

static Group *take_spare(size_t bytes) {
  for (int i = 0; i < SPARE_GROUPS; i++) {
    Group *group = spares[i] ? atomic_exchange(&spares[i], NULL) : NULL;
    if (group && group->mapped_bytes >= bytes) return group;
    if (group) munmap(group, group->mapped_bytes);
  }
  return NULL;
}

Group *group_new(const Kernel *kernel) {
  size_t bytes = sizeof(Group) + kernel->waves * (sizeof(Wave) + wave_scratch_bytes(kernel)) +
                 MACHINE_LDS_BYTES;
  Group *group = take_spare(bytes);
  if (!group) {
    group = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
    if (group == MAP_FAILED) return NULL;
    // Most of a wave's registers are never touched, and huge pages would make them all resident.
    madvise(group, bytes, MADV_NOHUGEPAGE);
    group->mapped_bytes = bytes;
  }
  group->kernel = kernel;
  return group;
}

void group_free(Group *group) {
  for (int i = 0; i < SPARE_GROUPS && group->mapped_bytes <= SPARE_BYTES; i++)
    if (!spares[i] && atomic_compare_exchange_strong(&spares[i], &(Group *){NULL}, group)) return;
  munmap(group, group->mapped_bytes);
}

static void poison(const Group *group, void *memory, size_t bytes) {
  _Static_assert(sizeof(wchar_t) == 4, "wmemset fills dwords");
  if (bytes) wmemset(memory, group->kernel->dispatch->zeroed ? 0 : (wchar_t)POISON, bytes / 4);
}

static void number_threads(Group *group) {
  const uint32_t *size = group->view.size;
  if (!memcmp(group->thread_ids_size, size, sizeof group->thread_ids_size)) return;
  memcpy(group->thread_ids_size, size, sizeof group->thread_ids_size);
  poison(group, group->thread_ids, sizeof group->thread_ids);
  uint32_t *id = group->thread_ids;
  for (uint32_t z = 0; z < size[2]; z++)
    for (uint32_t y = 0; y < size[1]; y++)
      for (uint32_t x = 0; x < size[0]; x++) *id++ = x | y << 10 | z << 20;
}

static uint32_t thread_count(const ObservedGroup *view) {
  return view->size[0] * view->size[1] * view->size[2];
}

static void locate(ObservedGroup *view, const MachineDispatch *dispatch) {
  uint64_t rest = view->index;
  for (int axis = 0; axis < 3; axis++) {
    uint64_t position = rest % dispatch->grid[axis];
    rest /= dispatch->grid[axis];
    view->block[axis] = position + dispatch->first_block[axis];
    uint64_t left = dispatch->grid_threads[axis] - position * dispatch->block[axis];
    view->size[axis] = left && left < dispatch->block[axis] ? left : dispatch->block[axis];
  }
  view->waves = (thread_count(view) + MACHINE_LANES - 1) / MACHINE_LANES;
}

void group_begin(Group *group, Core *core, uint64_t index) {
  const Kernel *kernel = group->kernel;
  group->view = (ObservedGroup){.index = index,
                                .lds_bytes = kernel->lds_bytes,
                                .scratch_bytes = kernel->scratch_bytes,
                                .vgprs = kernel->vgprs,
                                .agprs = kernel->agprs};
  group->history = (StallHistory){0};
  locate(&group->view, kernel->dispatch);
  number_threads(group);
  char *lds = (char *)&group->waves[kernel->waves];
  poison(group, lds, kernel->lds_allocated);
  for (uint32_t i = 0; i < group->view.waves; i++) {
    Wave *wave = &group->waves[i];
    wave->state = WAVE_NEW;
    wave->core = core;
    wave->lds = lds;
    wave->scratch = (Row *)(lds + MACHINE_LDS_BYTES + i * wave_scratch_bytes(kernel));
  }
  const MachineObserver *observer = kernel->dispatch->observer;
  if (observer && observer->begin_group) observer->begin_group(observer->context, &group->view);
}

void group_end(Group *group) {
  const MachineObserver *observer = group->kernel->dispatch->observer;
  if (observer && observer->end_group) observer->end_group(observer->context, &group->view);
}

static void fill_sgprs(Wave *wave, const Group *group) {
  const Kernel *kernel = group->kernel;
  memcpy(wave->sgpr, kernel->sgpr, kernel->sgprs * sizeof *wave->sgpr);
  wave->sgpr[ISA_VCC] = wave->sgpr[ISA_VCC + 1] = wave->sgpr[ISA_M0] = POISON;
  uint32_t *next = &wave->sgpr[kernel->first_system_sgpr];
  for (int axis = 0; axis < 3; axis++)
    if (kernel->wants_block[axis]) *next++ = group->view.block[axis];
  if (kernel->wants_group_info) *next = (uint32_t)(wave->view.index == 0) << 31 | group->view.waves;
  uint32_t threads = thread_count(&group->view) - wave->view.index * MACHINE_LANES;
  store_u64(&wave->sgpr[ISA_EXEC], threads < MACHINE_LANES ? (1ull << threads) - 1 : ALL_LANES);
}

// Done just before the wave first runs, so that its registers are still in the cache.
static void begin_wave(Wave *wave, Group *group) {
  const Kernel *kernel = group->kernel;
  wave->view.group = &group->view;
  wave->view.index = wave - group->waves;
  wave->view.sgpr = wave->sgpr;
  wave->view.vgpr = wave->vgpr;
  wave->view.call_depth = 0;
  wave->scc = 0;
  wave->mode = kernel->mode;
  wave->all_lanes = ALL_LANES;
  wave->lds_bytes = kernel->lds_allocated;
  wave->quiet_lds_bytes = wave->core->reports_strays ? kernel->lds_bytes : kernel->lds_allocated;
  wave->scratch_bytes = kernel->scratch_bytes;
  wave->turn = WAVE_TURN;
  wave->poll_pc = wave->polled = 0;
  wave->state = WAVE_READY;
  fill_sgprs(wave, group);
  memcpy(wave->vgpr[0], &group->thread_ids[wave->view.index * MACHINE_LANES], sizeof(Row));
  poison(group, wave->vgpr[1], (kernel->vgprs - 1) * sizeof(Row));
  poison(group, wave->vgpr[ISA_FIRST_AGPR], kernel->agprs * sizeof(Row));
  poison(group, wave->scratch, (size_t)kernel->static_scratch_bytes * MACHINE_LANES);
  if (!wave->core->entry) wave->core->entry = code_block(wave, kernel->entry, 0);
  wave->resume = wave->core->entry;
}

// Returns whether the wave used up its turn. What is left of one carries over a barrier, so that a
// loop with a barrier in it is preempted too.
static bool run_wave(Wave *wave) {
  const Op *op = wave->resume;
  while (op && wave->turn-- > 0) op = op->run(wave, op);
  float_control_set(wave->core, MXCSR_DEFAULT);
  if (!op) return false;
  wave->resume = op;
  wave->turn = WAVE_TURN;
  return true;
}

// On hardware all waves leave a barrier together, and programs rely on it when they read a shared
// value just after one. So they run their first few blocks in step. Returns false on a
// fault.
static bool leave_together(Group *group) {
  enum { BLOCKS_IN_STEP = 6 };
  bool running = group->view.waves > 1;
  for (int block = 0; running && block < BLOCKS_IN_STEP; block++) {
    running = false;
    for (Wave *wave = group->waves; wave < group->waves + group->view.waves; wave++) {
      if (wave->state != WAVE_READY || wave->turn <= 0) continue;
      wave->turn--;
      const Op *next = wave->resume->run(wave, wave->resume);
      float_control_set(wave->core, MXCSR_DEFAULT);
      if (wave->state == WAVE_FAULTED) return false;
      if (next) wave->resume = next, running = true;
    }
  }
  return true;
}

static void release_barrier(Group *group) {
  const MachineObserver *observer = group->kernel->dispatch->observer;
  if (observer && observer->release_barrier)
    observer->release_barrier(observer->context, &group->view);
  for (uint32_t i = 0; i < group->view.waves; i++)
    if (group->waves[i].state == WAVE_AT_BARRIER) group->waves[i].state = WAVE_READY;
  group->waves[0].core->activity.barriers++;
}

// As on hardware, a barrier does not wait for waves that have ended.
GroupOutcome group_run(Group *group) {
  for (;;) {
    bool preempted = false, at_barrier = false;
    for (Wave *wave = group->waves; wave < group->waves + group->view.waves; wave++) {
      if (wave->state == WAVE_NEW) begin_wave(wave, group);
      if (wave->state == WAVE_READY) preempted |= run_wave(wave);
      if (wave->state == WAVE_FAULTED) return GROUP_FAULTED;
      at_barrier |= wave->state == WAVE_AT_BARRIER;
    }
    if (preempted) return GROUP_PREEMPTED;
    if (!at_barrier) return GROUP_ENDED;
    release_barrier(group);
    if (!leave_together(group)) return GROUP_FAULTED;
  }
}
