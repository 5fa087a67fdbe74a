// The `sync` check on barriers and matrix products. Shuffles are followed in taint.c, and the
// machine itself finds livelock.
#include "vgpu/check/watch.h"

#include <string.h>

static uint64_t whole_wave(const ObservedWave *wave) {
  const uint32_t *size = wave->group->size;
  uint32_t threads = size[0] * size[1] * size[2] - wave->index * MACHINE_LANES;
  return threads < MACHINE_LANES ? (1ull << threads) - 1 : UINT64_MAX;
}

// CUB forgives a reduction that the last threads skip, since thread 0 gathers the result. rocPRIM
// gathers in the last lane. Whole warps that stay out may be meant to, so they are left alone.
static void check_collective(Group *group, const ObservedWave *wave, const Site *barrier) {
  uint64_t absent = whole_wave(wave) & ~wave->exec;
  if (!(uint32_t)wave->exec) absent &= ~(uint64_t)UINT32_MAX;
  if (!(wave->exec >> 32)) absent &= UINT32_MAX;
  if (absent && barrier->in_block_collective)
    finding_add(group, wave->index, absent, "divergent-barrier", barrier, NULL,
                "some threads do not call this block-wide collective, which needs them all");
}

// Lanes that are masked off at a barrier may simply have returned, which is allowed. It shows that
// they had not when they are back at a later barrier, or at a store beside the others.
void sync_step(Group *group, const ObservedWave *wave, const IsaInstruction *instruction) {
  IsaForm form = instruction->opcode->form;
  struct Absence *absence = &group->absences[wave->index];
  uint64_t back = absence->lanes & wave->exec;
  if (back && (form == ISA_BARRIER ||
               (form == ISA_STORE && instruction->segment != ISA_SCRATCH && back != wave->exec))) {
    finding_add(group, wave->index, back, "divergent-barrier", absence->barrier, NULL,
                "some threads skip this barrier and go on running");
    absence->lanes = 0;
  }
  if (form == ISA_BARRIER) {
    group->barriers[wave->index] = site_at(group->watch->sites, wave, instruction);
    check_collective(group, wave, group->barriers[wave->index]);
    if (!absence->lanes && wave->exec)
      *absence = (struct Absence){whole_wave(wave) & ~wave->exec, group->barriers[wave->index]};
  }
  if (form == ISA_MATRIX && wave->exec != UINT64_MAX)
    finding_add(
        group, wave->index, ~wave->exec, "partial-mfma",
        site_at(group->watch->sites, wave, instruction), NULL,
        "%s runs with lanes masked off, and reads and overwrites their registers all the same",
        isa_name(instruction).text);
}

void sync_barrier(Group *group) {
  const Site *first = NULL;
  for (uint32_t index = 0; index < group->shape->waves; index++) {
    const Site *site = group->barriers[index];
    if (!site || !site->place.file) continue;
    if (!first) first = site;
    if (site->place.line != first->place.line)
      finding_add(group, index, 1, "divergent-barrier", site, first,
                  "this barrier is met by other warps' barrier");
  }
  memset(group->barriers, 0, sizeof group->barriers);
}
