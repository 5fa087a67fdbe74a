// Every buffer is a vast stretch of zeros that costs nothing until it is touched. The machine
// computes with those zeros, so this file follows which registers derive from them: an address that
// does is a guess, and must not be judged as a pattern.
#include "review/sample/native.h"

#include "review/sample/recorder.h"
#include "vgpu/machine/observer.h"

#include <string.h>
#include <sys/mman.h>

enum { MAX_WAVES = MACHINE_MAX_BLOCK_THREADS / MACHINE_LANES, MAX_STEPS = 400000 };
enum { DOUBT_DATA = 1, DOUBT_VARYING = 2 };
#define BUFFER_SPAN (UINT64_C(1) << 36)

typedef struct {
  uint8_t scalar[ISA_SCC + 1], vector[ISA_VGPRS];
} Doubts;

typedef struct {
  Codeobj *object;
  const Arch *arch;
  Recorder *recorder;
  GByteArray *image, *kernarg;
  GPtrArray *mappings;
  GHashTable *sites; // By address of the instruction.
  Doubts doubts[MAX_WAVES];
  uint8_t address_doubt; // Of the present instruction.
  bool has_assumptions;
  Site *barrier;
  unsigned steps;
} Sampler;

static bool holds(const void *start, uint64_t size, uint64_t address, MachineRange *range) {
  *range = (MachineRange){.start = (uint64_t)start, .end = (uint64_t)start + size};
  return address >= range->start && address < range->end;
}

static bool find_range(void *context, uint64_t address, MachineRange *range) {
  const Sampler *sampler = context;
  for (unsigned i = 0; i < sampler->mappings->len; i++)
    if (holds(sampler->mappings->pdata[i], BUFFER_SPAN, address, range)) return true;
  return holds(sampler->image->data, sampler->image->len, address, range) ||
         holds(sampler->kernarg->data, sampler->kernarg->len, address, range);
}

static Site classify(const IsaInstruction *instruction) {
  static const char *const special[] = {"rcp", "rsq", "sqrt", "exp", "log", "sin", "cos"};
  const IsaOpcode *opcode = instruction->opcode;
  Site site = {.slots = opcode->form >= ISA_VALU && instruction->segment != ISA_SMEM ? 1 : 0.25F};
  switch (opcode->form) {
  case ISA_BARRIER: site.kind = SITE_BARRIER; break;
  case ISA_CROSS_LANE: site.kind = SITE_SHUFFLE; break;
  case ISA_MATRIX: return (Site){.kind = SITE_MATRIX, .slots = 8};
  case ISA_LOAD: site.kind = SITE_LOAD; break;
  case ISA_STORE: site.kind = SITE_STORE; break;
  case ISA_ATOMIC: site.kind = SITE_ATOMIC; break;
  case ISA_VALU:
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
      if (g_str_has_prefix(opcode->name, special[i])) site.kind = SITE_SPECIAL_FUNCTION;
    if (strstr(opcode->name, "f64"))
      site.kind = strstr(opcode->name, "cvt") ? SITE_DOUBLE_CONVERSION : SITE_DOUBLE;
    break;
  default: break;
  }
  if (instruction->segment == ISA_SMEM) site.kind = SITE_PLAIN;
  return site;
}

static Site *site_at(Sampler *sampler, uint64_t pc, const IsaInstruction *instruction) {
  Site *known = g_hash_table_lookup(sampler->sites, (void *)pc);
  if (known) return known;
  Site site = classify(instruction);
  CodeobjPlace place;
  if (codeobj_user_place(sampler->object, pc - (uint64_t)sampler->image->data, &place) &&
      place.line)
    site.place = (Place){sample_user_file(place.file), place.line, place.column};
  known = recorder_add_site(sampler->recorder, site);
  g_hash_table_insert(sampler->sites, (void *)pc, known);
  return known;
}

static uint8_t *doubt_of(Doubts *doubts, const IsaOperand *operand, unsigned nth) {
  unsigned index = operand->index + nth;
  if (operand->file == ISA_VGPR && index < ISA_VGPRS) return &doubts->vector[index];
  return operand->file == ISA_SGPR && index < ISA_EXEC ? &doubts->scalar[index] : NULL;
}

static uint8_t read_doubt(Doubts *doubts, const IsaOperand *operand) {
  const uint8_t *doubt = doubt_of(doubts, operand, 0);
  return doubt ? *doubt : 0;
}

static void write_doubt(Doubts *doubts, const IsaOperand *operand, uint8_t value) {
  for (unsigned i = 0; i < operand->count; i++) {
    uint8_t *doubt = doubt_of(doubts, operand, i);
    if (doubt) *doubt = value;
  }
}

// On a GPU with 32 lanes, each half of the machine's wave is a wave of its own.
static uint64_t lanes_of_part(const Sampler *sampler, uint64_t lanes, unsigned first) {
  return lanes >> first & UINT64_MAX >> (MACHINE_LANES - sampler->arch->lanes);
}

static bool on_step(void *context, const ObservedWave *wave, const IsaInstruction *instruction) {
  Sampler *sampler = context;
  Doubts *doubts = &sampler->doubts[wave->index];
  uint8_t doubt = 0;
  for (int i = 0; i < ISA_SOURCES; i++) doubt |= read_doubt(doubts, &instruction->src[i]);
  sampler->address_doubt = read_doubt(doubts, &instruction->src[ISA_ADDRESS]) |
                           read_doubt(doubts, &instruction->src[ISA_BASE]);
  write_doubt(doubts, &instruction->dst, doubt);
  write_doubt(doubts, &instruction->mask_dst, doubt);

  Site *site = site_at(sampler, wave->pc, instruction);
  if (site->kind == SITE_BARRIER) sampler->barrier = site;
  if (instruction->opcode->form == ISA_NOP) recorder_end_batch(sampler->recorder);
  unsigned lanes = sampler->arch->lanes;
  for (unsigned first = 0; first < MACHINE_LANES && site->kind < SITE_LOAD; first += lanes)
    if (lanes_of_part(sampler, wave->exec, first))
      recorder_step(sampler->recorder, site, (wave->index * MACHINE_LANES + first) / lanes,
                    lanes_of_part(sampler, wave->exec, first), 1);
  return ++sampler->steps < MAX_STEPS;
}

static void on_access(void *context, const ObservedWave *wave, const IsaInstruction *instruction,
                      const ObservedAccess *observed) {
  static const Space spaces[] = {
      [SPACE_GLOBAL] = IN_GLOBAL, [SPACE_LDS] = IN_SHARED, [SPACE_SCRATCH] = IN_LOCAL};
  Sampler *sampler = context;
  if (!observed->lanes) return;
  MachineRange range;
  uint64_t address = observed->address[__builtin_ctzll(observed->lanes)];
  bool is_data = observed->space != SPACE_GLOBAL || instruction->segment != ISA_SMEM ||
                 (find_range(sampler, address, &range) && range.end - range.start == BUFFER_SPAN);
  bool varies = sampler->address_doubt & DOUBT_VARYING || observed->space == SPACE_SCRATCH ||
                address != observed->address[63 - __builtin_clzll(observed->lanes)];
  if (is_data)
    write_doubt(&sampler->doubts[wave->index], &instruction->dst,
                DOUBT_DATA | (varies ? DOUBT_VARYING : 0));
  if (instruction->segment == ISA_SMEM) return;

  Site *site = site_at(sampler, wave->pc, instruction);
  site->is_assumed |= sampler->address_doubt || sampler->has_assumptions;
  unsigned lanes = sampler->arch->lanes;
  for (unsigned first = 0; first < MACHINE_LANES; first += lanes) {
    Access access = {(wave->index * MACHINE_LANES + first) / lanes,
                     lanes_of_part(sampler, observed->lanes, first),
                     observed->address + first,
                     spaces[observed->space],
                     observed->bytes,
                     .weight = 1,
                     .is_exact = !site->is_assumed,
                     .is_scattered = sampler->address_doubt & DOUBT_VARYING};
    if (access.active) recorder_access(sampler->recorder, site, &access);
  }
}

static void on_barrier(void *context, G_GNUC_UNUSED ObservedGroup *group) {
  Sampler *sampler = context;
  if (sampler->barrier) recorder_barrier(sampler->recorder, sampler->barrier, 1);
}

static void unmap_buffer(void *start) { munmap(start, BUFFER_SPAN); }

static uint64_t map_buffer(Sampler *sampler, const Argument *argument, unsigned index) {
  void *start = mmap(NULL, BUFFER_SPAN, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return 0;
  madvise(start, BUFFER_SPAN, MADV_NOHUGEPAGE);
  g_ptr_array_add(sampler->mappings, start);
  Buffer buffer = {argument->name,
                   IN_GLOBAL,
                   (int)index,
                   (uint64_t)start + BUFFER_SPAN / 8,
                   .size = argument->kind == ARGUMENT_POINTER ? argument->integer : 0,
                   .size_is_assumed = argument->is_assumed};
  return recorder_add_buffer(sampler->recorder, buffer)->base;
}

static uint64_t explicit_value(Sampler *sampler, const CodeobjArgument *slot,
                               const Argument *argument, unsigned index) {
  if (g_str_equal(slot->kind, "global_buffer")) return map_buffer(sampler, argument, index);
  if (argument->kind == ARGUMENT_REAL) return 0x3ff000003f800000; // About 1, as float or double.
  sampler->has_assumptions |= argument->kind != ARGUMENT_INTEGER || argument->is_assumed;
  return argument->kind == ARGUMENT_INTEGER ? argument->integer : ASSUMED_INTEGER;
}

static uint64_t hidden_value(const char *kind, const Shape *shape) {
  unsigned axis = (unsigned)(kind[strlen(kind) - 1] - 'x') % 3;
  if (g_str_has_prefix(kind, "hidden_block_count_")) return shape->grid[axis];
  if (g_str_has_prefix(kind, "hidden_group_size_")) return shape->block[axis];
  return g_str_equal(kind, "hidden_grid_dims") ? 3 : 0;
}

static void fill_kernarg(Sampler *sampler, const CodeobjKernel *kernel, const Shape *shape,
                         const GArray *arguments) {
  for (unsigned i = 0; i < kernel->argument_count; i++) {
    const CodeobjArgument *slot = &kernel->arguments[i];
    Argument argument = i < arguments->len ? g_array_index(arguments, Argument, i) : (Argument){0};
    uint64_t value = g_str_has_prefix(slot->kind, "hidden")
                         ? hidden_value(slot->kind, shape)
                         : explicit_value(sampler, slot, &argument, i);
    memcpy(sampler->kernarg->data + slot->offset, &value, MIN(slot->size, sizeof value));
  }
}

static GByteArray *zeros(size_t size) { return g_byte_array_new_take(g_malloc0(size), size); }

// Returns whether every workgroup ran to its end.
static bool run_groups(Sampler *sampler, const CodeobjKernel *kernel, const Shape *shape) {
  MachineObserver observer = {sampler, .release_barrier = on_barrier, .step = on_step,
                              .step_forms = UINT32_MAX, .access = on_access};
  MachineDispatch dispatch = {machine_code_new(sampler->image->data, sampler->image->len),
                              sampler->image->data + kernel->descriptor,
                              sampler->kernarg->data,
                              .grid = {1, 1, 1},
                              .block = {shape->block[0], shape->block[1], shape->block[2]},
                              .dynamic_lds_bytes = shape->shared_bytes,
                              .stack_bytes = 4096,
                              .host = {.context = sampler, .find_range = find_range},
                              .observer = &observer};
  if (!shape->shared_bytes && shape->block_is_assumed)
    dispatch.dynamic_lds_bytes = MACHINE_LDS_BYTES - MIN(kernel->lds_bytes, MACHINE_LDS_BYTES);
  bool is_whole = dispatch.code;
  for (unsigned next = 0; is_whole && sampler->steps < MAX_STEPS / 4 &&
                          recorder_begin_block(sampler->recorder, &next, dispatch.first_block);) {
    MachineResult result;
    memset(sampler->doubts, 0, sizeof sampler->doubts);
    is_whole = machine_run(&dispatch, &result);
  }
  machine_code_free(dispatch.code);
  return is_whole;
}

Sample *sample_native(Codeobj *object, const CodeobjKernel *kernel, const Arch *arch,
                      const Shape *shape, const GArray *arguments, GError **error) {
  enum { SLACK = 64 }; // Scalar loads read whole groups of words.
  g_autoptr(GByteArray) image = zeros(codeobj_loaded_size(object) + SLACK);
  g_autoptr(GByteArray) kernarg = zeros(kernel->kernarg_size + SLACK);
  CodeobjError failure;
  if (!codeobj_load(object, image->data, &failure)) {
    fail(error, "%s", failure.message);
    return NULL;
  }
  g_autoptr(GPtrArray) mappings = g_ptr_array_new_with_free_func(unmap_buffer);
  g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
  Sampler sampler = {object,   arch,          recorder_new(arch, shape), image, kernarg,
                     mappings, .sites = sites};
  fill_kernarg(&sampler, kernel, shape, arguments);
  return recorder_finish(sampler.recorder, !run_groups(&sampler, kernel, shape));
}
