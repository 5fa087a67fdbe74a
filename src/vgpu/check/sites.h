// A site is an instruction of a kernel that has run under observation, with what the checkers need
// to know about it. Sites last as long as the process, and so outlive their code.
#pragma once

#include "arch/arch.h"
#include "base/vgpu_settings.h"
#include "vgpu/machine/observer.h"
#include "vgpu/runtime/module.h"

#include <pthread.h>

// How a value's definedness flows through an instruction: see taint.c.
typedef enum {
  FLOW_ANY,
  FLOW_MOVE,
  FLOW_AND,
  FLOW_AND_NOT,
  FLOW_OR,
  FLOW_SELECT,
  FLOW_CHOOSE,
  FLOW_BRANCH_SCC,
  FLOW_BRANCH_VCC,
  FLOW_LANE_ACCESS,
  FLOW_NONE,
} Flow;

typedef struct {
  uint32_t id;            // From 1.
  uint32_t access_number; // Among the sites that reach memory.
  uint32_t word;          // Its offset in the code.
  IsaForm form;
  IsaSegment segment;
  IsaName name;
  Flow flow;
  uint32_t flops;           // Of one lane, or of the wave for a matrix product.
  CodeobjPlace place;       // The user's line. Its file is NULL when that is not known.
  bool synchronises;        // An atomic, or an access that the source made atomic or volatile.
  bool may_be_stale;        // The load that opens a compare-and-swap loop, which then checks it.
  bool in_library;          // One that is written for whole waves.
  bool in_block_collective; // Of CUB, which every thread of the block must call.
  bool in_lockstep;         // It may count on a wave's 64 lanes moving together.
  _Atomic(const CodeobjSymbol *) variable; // The last that it reached.
  VgpuCounts counts;
} Site;

// One kernel, as loaded on one device.
typedef struct KernelSites KernelSites;
struct KernelSites {
  KernelSites *next;
  const Image *image; // Valid while the kernel runs.
  uint64_t image_id, descriptor, base, size;
  char *name;
  KernelResources resources; // Of its latest launch.
  uint32_t scratch_bytes;
  uint64_t launches, waves;
  _Atomic bool writes_late; // It has written what seemed to be only an input.
  pthread_mutex_t lock;     // Guards `count`, the sites' counts and the findings.
  Site **by_word;           // By the instruction's offset in words.
  Site **by_id;
  uint32_t count, access_count;
  struct Finding *findings;
};

KernelSites *sites_of(const Kernel *kernel);
// Every kernel that has run, the latest first.
KernelSites *sites_all(void);

Site *sites_add(KernelSites *sites, const ObservedWave *wave, const IsaInstruction *instruction);

static inline Site *site_at(KernelSites *sites, const ObservedWave *wave,
                            const IsaInstruction *instruction) {
  Site *site = __atomic_load_n(&sites->by_word[(wave->pc - sites->base) / 4], __ATOMIC_ACQUIRE);
  return site ? site : sites_add(sites, wave, instruction);
}

// Zeroed memory that costs nothing until it is touched.
void *sparse_new(size_t size);
void sparse_free(void *memory, size_t size);
