// Translates each basic block when a wave first reaches it. Finding a block takes no lock: it is
// one load from a table with an entry for each word of code, whose untouched pages cost nothing.
#include "vgpu/machine/code.h"

#include "vgpu/machine/translate.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 256 * 1024, CONSTANT_BUCKETS = 1024, CACHE_LINE = 64 };

typedef struct Chunk {
  struct Chunk *next;
  alignas(CACHE_LINE) char bytes[CHUNK_BYTES];
} Chunk;

typedef struct Constant {
  Row rows[2];
  uint64_t value;
  const struct Constant *next;
} Constant;

typedef _Atomic(const Op *) BlockEntry;

struct MachineCode {
  const char *text;
  size_t size;
  pthread_mutex_t lock;
  _Atomic(BlockEntry *) blocks[FLAVOURS];
  Chunk *chunks;
  size_t chunk_used;
  bool out_of_memory;
  const Constant *constants[CONSTANT_BUCKETS];
  Translator translator;
};

MachineCode *machine_code_new(const void *text, size_t size) {
  MachineCode *code = aligned_alloc(alignof(MachineCode), sizeof *code);
  if (!code) return NULL;
  memset(code, 0, offsetof(MachineCode, translator));
  code->text = text;
  code->size = size;
  pthread_mutex_init(&code->lock, NULL);
  return code;
}

void machine_code_free(MachineCode *code) {
  if (!code) return;
  for (Chunk *chunk = code->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
  for (int flavour = 0; flavour < FLAVOURS; flavour++) free(code->blocks[flavour]);
  pthread_mutex_destroy(&code->lock);
  free(code);
}

void *code_keep(MachineCode *code, const void *data, size_t size) {
  _Static_assert(sizeof code->translator.ops <= CHUNK_BYTES, "a block fits in a chunk");
  if (!code->chunks || code->chunk_used + size > CHUNK_BYTES) {
    Chunk *chunk = aligned_alloc(alignof(Chunk), sizeof *chunk);
    if (!chunk) {
      code->out_of_memory = true;
      return NULL;
    }
    chunk->next = code->chunks;
    code->chunks = chunk;
    code->chunk_used = 0;
  }
  void *copy = memcpy(code->chunks->bytes + code->chunk_used, data, size);
  code->chunk_used += (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
  return copy;
}

const Row *code_constant_rows(MachineCode *code, uint64_t value) {
  const Constant **bucket = &code->constants[(value * 0x9e3779b97f4a7c15 >> 40) % CONSTANT_BUCKETS];
  for (const Constant *known = *bucket; known; known = known->next)
    if (known->value == value) return known->rows;
  Constant constant = {.value = value, .next = *bucket};
  for (int lane = 0; lane < MACHINE_LANES; lane++) {
    constant.rows[0][lane] = (uint32_t)value;
    constant.rows[1][lane] = (uint32_t)(value >> 32);
  }
  const Constant *kept = code_keep(code, &constant, sizeof constant);
  if (!kept) return NULL;
  *bucket = kept;
  return kept->rows;
}

bool code_decode(const MachineCode *code, uint64_t pc, IsaInstruction *instruction) {
  uint64_t offset = pc - (uintptr_t)code->text;
  return offset < code->size && isa_decode(code->text + offset, code->size - offset, instruction);
}

static const Op *find_block(MachineCode *code, size_t word, Flavour flavour) {
  BlockEntry *blocks = code->blocks[flavour];
  return blocks ? blocks[word] : NULL;
}

static const Op *add_block(MachineCode *code, size_t word, Flavour flavour) {
  if (!code->blocks[flavour])
    code->blocks[flavour] = calloc(code->size / 4 + 1, sizeof(BlockEntry));
  if (!code->blocks[flavour]) return NULL;
  code->out_of_memory = false;
  size_t count =
      translate_block(&code->translator, code, (uintptr_t)code->text + 4 * word, flavour);
  const Op *block = code_keep(code, code->translator.ops, count * sizeof(Op));
  if (code->out_of_memory) return NULL;
  code->blocks[flavour][word] = block;
  return block;
}

const Op *code_block(Wave *wave, uint64_t pc, uint64_t from) {
  const MachineDispatch *dispatch = wave->core->dispatch;
  MachineCode *code = dispatch->code;
  uint64_t offset = pc - (uintptr_t)code->text;
  if (offset >= code->size || offset % 4)
    return wave_fault(wave, MACHINE_FAULT_INSTRUCTION, from, first_lane(wave_exec(wave)),
                      "a jump to 0x%" PRIx64 ", where there is no code", pc);
  bool observed = dispatch->observer && !wave->core->reports_strays;
  Flavour flavour = (observed ? FLAVOUR_OBSERVED : 0) |
                    ((wave->mode & MODE_FLOAT_MASK) != MODE_FLOAT_DEFAULT ? FLAVOUR_MODAL : 0);
  const Op *block = find_block(code, offset / 4, flavour);
  if (block) return block;

  pthread_mutex_lock(&code->lock);
  block = find_block(code, offset / 4, flavour);
  if (!block) block = add_block(code, offset / 4, flavour);
  pthread_mutex_unlock(&code->lock);
  return block ? block
               : wave_fault(wave, MACHINE_FAULT_RESOURCES, pc, 0, "the host is out of memory");
}
