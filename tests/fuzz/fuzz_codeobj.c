// Any bytes, as a bundle, a host object or a code object: found, opened, loaded and mapped to
// lines.
#include "codeobj/codeobj.h"
#include "fuzz.h"

enum { LARGEST_LOADED = 16 << 20, LINES_TRIED = 8 };

static void check_object(Codeobj *object) {
  size_t count, size = codeobj_loaded_size(object);
  const CodeobjSymbol *symbols = codeobj_symbols(object, &count);
  for (size_t i = 0; i < count; i++)
    g_assert_cmpuint(symbols[i].address + symbols[i].size, <=, size);
  const CodeobjKernel *kernels = codeobj_kernels(object, &count);
  for (const CodeobjKernel *kernel = kernels; count--; kernel++) {
    g_assert_nonnull(codeobj_kernel_named(object, kernel->name));
    for (size_t i = 0; i < kernel->argument_count; i++)
      g_assert_cmpuint((uint64_t)kernel->arguments[i].offset + kernel->arguments[i].size, <=,
                       kernel->kernarg_size);
    CodeobjPlace place;
    for (uint64_t i = 0; i < LINES_TRIED; i++)
      if (codeobj_user_place(object, kernel->entry + 12 * i, &place)) g_assert_nonnull(place.file);
  }
  g_autofree void *base = size <= LARGEST_LOADED ? g_malloc0(size) : NULL;
  if (base) codeobj_load(object, base, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  CodeobjImages images = {0};
  CodeobjError error = {""};
  if (!codeobj_find(data, size, &images, &error)) g_assert_cmpstr(error.message, !=, "");
  for (size_t i = 0; i < images.count; i++) {
    Codeobj *object = codeobj_open(images.items[i].bytes, images.items[i].size, NULL);
    if (!object) continue;
    check_object(object);
    codeobj_close(object);
  }
  codeobj_images_clear(&images);
  return 0;
}
