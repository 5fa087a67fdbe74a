// Machine code has lost some of what the source said: a volatile or atomic LDS load is a plain
// ds_read. What is missing is recovered here, once for each instruction, from the code around it
// and from the functions that it was inlined from.
#include "vgpu/check/sites.h"

#include "vgpu/runtime/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LOOK_AHEAD = 32, INLINE_DEPTH = 64, LOOK_BACK_BYTES = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static KernelSites *kernels;

void *sparse_new(size_t size) {
  void *memory =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return must_have(memory == MAP_FAILED ? NULL : memory);
}

void sparse_free(void *memory, size_t size) {
  if (memory) munmap(memory, size);
}

KernelSites *sites_all(void) { return kernels; }

KernelSites *sites_of(const Kernel *kernel) {
  const Allocation *memory = kernel->image->memory;
  LOCK_SCOPE(&lock);
  for (KernelSites *sites = kernels; sites; sites = sites->next)
    if (sites->image_id == memory->id && sites->descriptor == kernel->info->descriptor)
      return sites;
  KernelSites *sites = must_allocate(sizeof *sites);
  size_t table = (memory->size / 4 + 2) * sizeof(Site *);
  *sites = (KernelSites){.next = kernels,
                         .image = kernel->image,
                         .image_id = memory->id,
                         .descriptor = kernel->info->descriptor,
                         .base = (uintptr_t)memory->base,
                         .size = memory->size,
                         .name = must_have(codeobj_demangle(kernel->info->name)),
                         .scratch_bytes = kernel->info->scratch_bytes,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .by_word = sparse_new(table),
                         .by_id = sparse_new(table)};
  return kernels = sites;
}

static bool decode_at(const KernelSites *sites, uint64_t pc, IsaInstruction *instruction) {
  uint64_t offset = pc - sites->base;
  return offset < sites->size && isa_decode((const void *)pc, sites->size - offset, instruction);
}

static bool does(const IsaInstruction *instruction, const char *operation) {
  return strncmp(instruction->opcode->operation, operation, strlen(operation)) == 0;
}

static bool overlaps(const IsaOperand *a, const IsaOperand *b) {
  return a->file == b->file && a->index < b->index + b->count && b->index < a->index + a->count;
}

// Whether the loop keeps `address` and stores nothing.
static bool only_watches(const KernelSites *sites, uint64_t from, uint64_t to,
                         const IsaOperand *address) {
  IsaInstruction step;
  for (uint64_t pc = from; pc < to; pc += step.size) {
    if (!decode_at(sites, pc, &step) || step.opcode->form == ISA_STORE ||
        step.opcode->form == ISA_BARRIER)
      return false;
    bool constant = does(&step, "mov_b") && step.src[0].file == ISA_CONSTANT;
    if (overlaps(&step.dst, address) && !constant) return false;
  }
  return true;
}

// A compiler hoists a plain load out of a loop that could not change it, so one that stays is
// polling.
static void read_ahead(const KernelSites *sites, uint64_t start, const IsaInstruction *load,
                       Site *site) {
  IsaInstruction next;
  uint64_t pc = start + load->size;
  for (int n = 0; n < LOOK_AHEAD && decode_at(sites, pc, &next); n++, pc += next.size) {
    if (next.opcode->form == ISA_BARRIER || does(&next, "endpgm")) return;
    site->may_be_stale |= does(&next, "cmpswap");
    if (!does(&next, "cbranch") && !does(&next, "branch")) continue;
    uint64_t target = pc + next.size + 4 * (int64_t)(int16_t)next.immediate;
    if (target > start || start - target > LOOK_BACK_BYTES) continue;
    site->synchronises |= only_watches(sites, target, pc, &load->src[ISA_ADDRESS]);
    return;
  }
}

static bool mentions(const char *text, const char *const *words) {
  while (text && *words && !strstr(text, *words)) words++;
  return text && *words;
}

static void read_source(const KernelSites *sites, const ObservedWave *wave,
                        const IsaInstruction *instruction, Site *site) {
  static const char *const wave_libraries[] = {"/rocprim/",
                                               "/hipcub/",
                                               "/ck/",
                                               "/ck_tile/",
                                               "/rocwmma/",
                                               "amd/group_tiles.h",
                                               "/hip/amd_detail/amd_hip_coop",
                                               NULL};
  static const char *const synchronising[] = {"atomic", "barrier.h", "cuda_sync.h", NULL};
  static const char *const block_collectives[] = {"rocprim/block/", NULL};
  CodeobjPlace places[INLINE_DEPTH];
  size_t count = module_places(sites->image, wave->pc, places, INLINE_DEPTH);

  for (size_t i = 0; i < count; i++) {
    site->in_library |= mentions(places[i].file, wave_libraries);
    site->in_block_collective |= mentions(places[i].file, block_collectives);
  }
  site->in_lockstep = site->in_library || !count || instruction->segment == ISA_SMEM;
  if (count && instruction->segment != ISA_SMEM && codeobj_is_library_file(places[0].file))
    site->synchronises |= mentions(strrchr(places[0].file, '/'), synchronising);

  uint64_t call = wave->call_depth ? wave->calls[(wave->call_depth - 1) % OBSERVED_CALL_DEPTH] : 0;
  if (!module_blame(sites->image, wave->pc, call, &site->place)) site->place.file = NULL;
  if (site->place.file) site->place.file = must_have(strdup(site->place.file));
  site->place.function = NULL;
}

static Flow flow_of(const IsaInstruction *instruction) {
  static const struct {
    const char *operation;
    Flow flow;
  } flows[] = {{"mov_b", FLOW_MOVE},
               {"and_b", FLOW_AND},
               {"andn2_b", FLOW_AND_NOT},
               {"or_b", FLOW_OR},
               {"cndmask", FLOW_SELECT},
               {"cselect", FLOW_CHOOSE},
               {"cbranch_scc", FLOW_BRANCH_SCC},
               {"cbranch_vcc", FLOW_BRANCH_VCC},
               {"readlane", FLOW_LANE_ACCESS},
               {"writelane", FLOW_LANE_ACCESS},
               {"readfirstlane", FLOW_LANE_ACCESS}};
  for (size_t i = 0; i < COUNT_OF(flows); i++)
    if (does(instruction, flows[i].operation)) return flows[i].flow;
  IsaForm form = instruction->opcode->form;
  return form == ISA_SALU || (form >= ISA_VALU && form <= ISA_MATRIX) ? FLOW_ANY : FLOW_NONE;
}

// Sums, products and elementary functions count, and moves, comparisons and conversions do not.
static uint32_t flops_of(const IsaInstruction *instruction) {
  static const struct {
    const char *operation;
    uint32_t flops;
  } kinds[] = {{"fma", 2}, {"dot2", 4}, {"div_fmas", 2}, {"add", 1},  {"sub", 1},
               {"mul", 1}, {"rcp", 1},  {"rsq", 1},      {"sqrt", 1}, {"exp", 1},
               {"log", 1}, {"sin", 1},  {"cos", 1}};
  const IsaOpcode *opcode = instruction->opcode;
  if (opcode->form == ISA_MATRIX)
    return 2u * opcode->shape.size * opcode->shape.size * opcode->shape.depth *
           opcode->shape.blocks;
  if ((opcode->form != ISA_VALU && opcode->form != ISA_PACKED) ||
      !isa_type_is_float(opcode->types[0]))
    return 0;
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (does(instruction, kinds[i].operation))
      return kinds[i].flops * (opcode->form == ISA_PACKED ? 2 : 1);
  return 0;
}

Site *sites_add(KernelSites *sites, const ObservedWave *wave, const IsaInstruction *instruction) {
  LOCK_SCOPE(&sites->lock);
  Site **slot = &sites->by_word[(wave->pc - sites->base) / 4];
  if (*slot) return *slot;
  Site *site = must_allocate(sizeof *site);
  IsaForm form = instruction->opcode->form;
  *site = (Site){.id = ++sites->count,
                 .word = slot - sites->by_word,
                 .access_number = form >= ISA_LOAD ? sites->access_count++ : 0,
                 .form = form,
                 .segment = instruction->segment,
                 .name = isa_name(instruction),
                 .flow = flow_of(instruction),
                 .flops = flops_of(instruction),
                 .synchronises = form == ISA_ATOMIC || instruction->scope > 0};
  read_source(sites, wave, instruction, site);
  if (form == ISA_LOAD && instruction->segment == ISA_DS)
    read_ahead(sites, wave->pc, instruction, site);
  sites->by_id[site->id] = site;
  __atomic_store_n(slot, site, __ATOMIC_RELEASE);
  return site;
}
