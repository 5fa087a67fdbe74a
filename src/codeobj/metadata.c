// Reads the MessagePack note in which the compiler describes each kernel: its registers, memory
// and arguments. The keys are those of code object versions 4 to 6.
#include "codeobj/internal.h"

#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

enum { DESCRIPTOR_SIZE = 64, KERNARG_LIMIT = 1 << 20 };

static const struct {
  const char *key;
  size_t offset;
} kernel_numbers[] = {
    {".vgpr_count", offsetof(CodeobjKernel, vgprs)},
    {".agpr_count", offsetof(CodeobjKernel, agprs)},
    {".sgpr_count", offsetof(CodeobjKernel, sgprs)},
    {".vgpr_spill_count", offsetof(CodeobjKernel, vgpr_spills)},
    {".sgpr_spill_count", offsetof(CodeobjKernel, sgpr_spills)},
    {".group_segment_fixed_size", offsetof(CodeobjKernel, lds_bytes)},
    {".private_segment_fixed_size", offsetof(CodeobjKernel, scratch_bytes)},
    {".wavefront_size", offsetof(CodeobjKernel, wave_size)},
    {".max_flat_workgroup_size", offsetof(CodeobjKernel, max_workgroup_size)},
    {".kernarg_segment_size", offsetof(CodeobjKernel, kernarg_size)},
};

// The value under `key` if it has that type, and otherwise one that is zero or empty.
static msgpack_object_union field(const msgpack_object *map, const char *key,
                                  msgpack_object_type type) {
  for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
    const msgpack_object_kv *pair = &map->via.map.ptr[i];
    if (pair->key.type == MSGPACK_OBJECT_STR && pair->val.type == type &&
        pair->key.via.str.size == strlen(key) &&
        memcmp(pair->key.via.str.ptr, key, strlen(key)) == 0)
      return pair->val.via;
  }
  return (msgpack_object_union){.array = {0, NULL}};
}

static uint32_t number_field(const msgpack_object *map, const char *key) {
  uint64_t number = field(map, key, MSGPACK_OBJECT_POSITIVE_INTEGER).u64;
  return number < UINT32_MAX ? number : UINT32_MAX;
}

static char *text_field(const msgpack_object *map, const char *key) {
  msgpack_object_str text = field(map, key, MSGPACK_OBJECT_STR).str;
  return text.size ? strndup(text.ptr, text.size) : NULL;
}

static bool read_arguments(CodeobjKernel *kernel, msgpack_object_array list) {
  kernel->arguments = calloc((size_t)list.size + 1, sizeof *kernel->arguments);
  for (uint32_t i = 0; kernel->arguments && i < list.size; i++) {
    CodeobjArgument *argument = &kernel->arguments[kernel->argument_count++];
    argument->kind = text_field(&list.ptr[i], ".value_kind");
    argument->offset = number_field(&list.ptr[i], ".offset");
    argument->size = number_field(&list.ptr[i], ".size");
    if (!argument->kind || !codeobj_fits(argument->offset, argument->size, kernel->kernarg_size))
      return false;
  }
  return kernel->arguments != NULL;
}

static bool read_kernel(const Codeobj *object, CodeobjKernel *kernel, const msgpack_object *map) {
  for (size_t i = 0; i < sizeof kernel_numbers / sizeof *kernel_numbers; i++)
    *(uint32_t *)((char *)kernel + kernel_numbers[i].offset) =
        number_field(map, kernel_numbers[i].key);
  kernel->dynamic_stack = field(map, ".uses_dynamic_stack", MSGPACK_OBJECT_BOOLEAN).boolean;
  kernel->name = text_field(map, ".name");

  char *symbol = text_field(map, ".symbol");
  const CodeobjSymbol *descriptor = symbol ? codeobj_symbol_named(object, symbol) : NULL;
  free(symbol);
  const CodeobjSymbol *code = kernel->name ? codeobj_symbol_named(object, kernel->name) : NULL;
  if (!descriptor || descriptor->size != DESCRIPTOR_SIZE || !code) return false;
  kernel->descriptor = descriptor->address;
  kernel->entry = code->address;
  kernel->code_size = code->size;
  return kernel->kernarg_size <= KERNARG_LIMIT &&
         read_arguments(kernel, field(map, ".args", MSGPACK_OBJECT_ARRAY).array);
}

static bool read_kernels(Codeobj *object, msgpack_object_array list, CodeobjError *error) {
  size_t count = object->kernel_count + list.size + 1;
  CodeobjKernel *kernels = realloc(object->kernels, count * sizeof *kernels);
  if (!kernels) return codeobj_fail(error, "no memory for the code object's kernels");
  object->kernels = kernels;
  for (uint32_t i = 0; i < list.size; i++) {
    CodeobjKernel *kernel = &kernels[object->kernel_count++];
    *kernel = (CodeobjKernel){0};
    if (!read_kernel(object, kernel, &list.ptr[i]))
      return codeobj_fail(error, "the metadata of kernel %u is damaged", i + 1);
  }
  return true;
}

// msgpack-c allocates a whole array or map when it reads its length, so a damaged length would ask
// for gigabytes. Each element takes a byte at least, and a walk over the values' headers tells.
static bool lengths_are_possible(const unsigned char *note, size_t size) {
  // For the tags from 0xc0: the bytes of the length field, and those of fixed size that follow.
  static const uint8_t widths[32] = {[0x04] = 1, 2, 4, 1, 2, 4, [0x19] = 1, 2, 4, 2, 4, 2, 4};
  static const uint8_t fixed[32] = {[0x07] = 1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17};
  for (size_t at = 0; at < size;) {
    unsigned tag = note[at++];
    if (tag >= 0xa0 && tag < 0xc0) at += tag - 0xa0;
    if (tag < 0xc0 || tag >= 0xe0) continue;
    uint64_t length = 0;
    for (int i = 0; i < widths[tag - 0xc0] && at < size; i++) length = length << 8 | note[at++];
    if (length > size - at) return false;
    bool holds_values = tag >= 0xdc;
    if (!holds_values) at += length + fixed[tag - 0xc0];
  }
  return true;
}

bool codeobj_read_metadata(Codeobj *object, const char *note, size_t size, CodeobjError *error) {
  msgpack_unpacked document;
  msgpack_unpacked_init(&document);
  size_t at = 0;
  bool ok = (lengths_are_possible((const unsigned char *)note, size) &&
             msgpack_unpack_next(&document, note, size, &at) == MSGPACK_UNPACK_SUCCESS) ||
            codeobj_fail(error, "the code object's metadata is damaged");
  if (ok) {
    msgpack_object_union kernels = field(&document.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY);
    ok = read_kernels(object, kernels.array, error);
  }
  msgpack_unpacked_destroy(&document);
  return ok;
}

void codeobj_free_kernels(Codeobj *object) {
  for (size_t i = 0; i < object->kernel_count; i++) {
    CodeobjKernel *kernel = &object->kernels[i];
    for (size_t j = 0; j < kernel->argument_count; j++) free((char *)kernel->arguments[j].kind);
    free(kernel->arguments);
    free((char *)kernel->name);
  }
  free(object->kernels);
}
