// Passes the machine's events to the checkers that are turned on.
#include "vgpu/check/watch.h"
#include "vgpu/runtime/util.h"

#include <stdlib.h>
#include <string.h>

enum { TAINT_CHECKS = VGPU_CHECK_INIT | VGPU_CHECK_SYNC };

unsigned checks_enabled(void) {
  static _Atomic int checks = -1;
  if (checks < 0)
    checks = setting_number(VGPU_CHECKS_VARIABLE, 0, 0, VGPU_CHECK_ALL | VGPU_CHECK_PROFILE);
  return checks;
}

static void begin_group(void *context, ObservedGroup *shape) {
  Watch *watch = context;
  pthread_mutex_lock(&watch->lock);
  Group *group = watch->idle;
  if (group) watch->idle = group->next;
  pthread_mutex_unlock(&watch->lock);
  if (!group) group = must_allocate(sizeof *group);
  group->watch = watch;
  group->shape = shape;
  memset(group->barriers, 0, sizeof group->barriers);
  memset(group->absences, 0, sizeof group->absences);
  shape->data = group;
  if (watch->checks & VGPU_CHECK_RACE) races_begin_group(group);
  if (watch->checks & TAINT_CHECKS) taint_begin_group(group);
  if (watch->checks & VGPU_CHECK_PROFILE) counters_begin_group(group);
}

static void end_group(void *context, ObservedGroup *shape) {
  Watch *watch = context;
  Group *group = shape->data;
  if (watch->checks & VGPU_CHECK_RACE) races_end_group(group);
  LOCK_SCOPE(&watch->lock);
  group->next = watch->idle;
  watch->idle = group;
}

static void release_barrier(void *context, ObservedGroup *shape) {
  const Watch *watch = context;
  if (watch->checks & VGPU_CHECK_RACE) races_barrier(shape->data);
  if (watch->checks & VGPU_CHECK_SYNC) sync_barrier(shape->data);
}

static bool step(void *context, const ObservedWave *wave, const IsaInstruction *instruction) {
  unsigned checks = ((const Watch *)context)->checks;
  Group *group = wave->group->data;
  IsaForm form = instruction->opcode->form;
  if (checks & VGPU_CHECK_PROFILE) site_at(group->watch->sites, wave, instruction);
  if (checks & TAINT_CHECKS) taint_step(group, wave, instruction);
  if (checks & VGPU_CHECK_SYNC && (form == ISA_BARRIER || form == ISA_MATRIX))
    sync_step(group, wave, instruction);
  if (checks & VGPU_CHECK_RACE && form == ISA_FENCE) races_fence(group);
  return true;
}

static void check_part(const Touch *part) {
  unsigned checks = part->group->watch->checks;
  if (checks & VGPU_CHECK_RACE) races_access(part);
  if (checks & TAINT_CHECKS) taint_access(part);
}

static void on_access(void *context, const ObservedWave *wave, const IsaInstruction *instruction,
                      const ObservedAccess *access) {
  const Watch *watch = context;
  Touch event = {
      wave->group->data, wave, instruction, access, site_at(watch->sites, wave, instruction), NULL,
      access->lanes,     {0}};
  footprint_find(access, &event.group->memos[event.site->access_number % MEMO_COUNT],
                 &event.footprint);
  if (watch->checks & VGPU_CHECK_SYNC && access->form == ISA_STORE &&
      event.group->absences[wave->index].lanes)
    sync_step(event.group, wave, instruction);
  if (watch->checks & VGPU_CHECK_PROFILE && instruction->segment != ISA_SMEM)
    counters_access(&event);
  if (watch->checks & VGPU_CHECK_ALL && access->space != SPACE_SCRATCH)
    bounds_split(&event, check_part);
}

static void on_exchange(void *context, const ObservedWave *wave, const IsaInstruction *instruction,
                        const ObservedExchange *exchange) {
  (void)context;
  taint_exchange(wave->group->data, wave, instruction, exchange);
}

Watch *check_begin_launch(const Launch *launch, MachineDispatch *dispatch) {
  unsigned checks = checks_enabled();
  if (!checks) return NULL;
  const CodeobjKernel *kernel = launch->kernel.info;
  Watch *watch = must_allocate(sizeof *watch);

  *watch =
      (Watch){.observer = {.context = watch,
                           .find_quiet = checks == VGPU_CHECK_MEMORY ? bounds_find_quiet : NULL,
                           .begin_group = begin_group,
                           .end_group = end_group,
                           .release_barrier = release_barrier,
                           .step = step,
                           .step_forms = 1u << ISA_FENCE | 1u << ISA_BARRIER | 1u << ISA_MATRIX,
                           .access = on_access,
                           .exchange = checks & TAINT_CHECKS ? on_exchange : NULL,
                           .skips_full_exchanges = true},
              .checks = checks,
              .sites = sites_of(&launch->kernel),
              .group_count = (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z,
              .has_barriers = kernel->max_workgroup_size > MACHINE_LANES,
              .lock = PTHREAD_MUTEX_INITIALIZER};
  if (checks & VGPU_CHECK_RACE) races_begin_launch(watch);

  unsigned threads = launch->block.x * launch->block.y * launch->block.z;
  LOCK_SCOPE(&watch->sites->lock);
  watch->sites->launches++;
  watch->sites->waves += watch->group_count * (round_up(threads, MACHINE_LANES) / MACHINE_LANES);
  watch->sites->resources = (KernelResources){threads, kernel->vgprs, kernel->sgprs,
                                              kernel->lds_bytes + launch->dynamic_lds_bytes};
  dispatch->observer = &watch->observer;
  return watch;
}

void check_end_launch(Watch *watch, VgpuCounts *traffic) {
  if (!watch) return;
  for (Group *group; (group = watch->idle); free(group)) {
    watch->idle = group->next;
    counters_collect(group, traffic);
    races_free(group);
    free(group->taints);
  }
  if (watch->checks & VGPU_CHECK_RACE) races_end_launch(watch);
  findings_report(watch->sites);
  free(watch);
}
