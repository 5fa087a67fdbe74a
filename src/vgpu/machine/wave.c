// Reads a wave's operands the slow and general way, and reports its faults.
#include "vgpu/machine/wave.h"

#include <stdarg.h>
#include <stdio.h>

static uint64_t read_only_scalar(const Wave *wave, unsigned index) {
  switch (index) {
  case ISA_SHARED_BASE: return (uint64_t)SHARED_APERTURE << 32;
  case ISA_SHARED_LIMIT: return (uint64_t)SHARED_APERTURE << 32 | UINT32_MAX;
  case ISA_PRIVATE_BASE: return (uint64_t)PRIVATE_APERTURE << 32;
  case ISA_PRIVATE_LIMIT: return (uint64_t)PRIVATE_APERTURE << 32 | UINT32_MAX;
  case ISA_VCCZ: return !load_u64(&wave->sgpr[ISA_VCC]);
  case ISA_EXECZ: return !wave_exec(wave);
  default: return wave->scc;
  }
}

uint32_t wave_read(const Wave *wave, const IsaOperand *operand, unsigned dword, unsigned lane) {
  if (dword >= operand->count) return 0;
  if (operand->file == ISA_VGPR) return wave->vgpr[operand->index + dword][lane];
  if (operand->file == ISA_CONSTANT) return (uint32_t)(operand->value >> 32 * dword);
  if (operand->index < ISA_SGPRS) return wave->sgpr[operand->index + dword];
  return (uint32_t)(read_only_scalar(wave, operand->index) >> 32 * dword);
}

const Op *wave_fault(Wave *wave, MachineFaultKind kind, uint64_t pc, int lane, const char *format,
                     ...) {
  const ObservedWave *view = &wave->view;
  const uint32_t *size = view->group->size;
  uint32_t thread = view->index * MACHINE_LANES + lane;
  MachineFault *fault = &wave->core->fault;
  *fault = (MachineFault){
      .kind = kind,
      .pc = pc,
      .return_pc = view->call_depth ? view->calls[(view->call_depth - 1) % OBSERVED_CALL_DEPTH] : 0,
      .thread = {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]},
      .wave = view->index,
      .lane = lane,
  };
  memcpy(fault->block, view->group->block, sizeof fault->block);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->message, sizeof fault->message, format, arguments);
  va_end(arguments);
  wave->state = WAVE_FAULTED;
  return NULL;
}
