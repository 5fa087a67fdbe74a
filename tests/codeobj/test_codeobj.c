// Reads a small kernel that clang compiles here, in each container, and then damaged copies of it.
#include "codeobj/codeobj.h"
#include "toolchain/toolchain.h"

#include <string.h>

static const char header[] = "__attribute__((device)) inline void put(int *to, int value) {\n"
                             "  *(volatile int *)to = value;\n"
                             "}\n";

static const char source[] =
    "#include \"waveport/amd/put.h\"\n"
    "__attribute__((device)) int data[2] = {5, 6}, *second = data + 1;\n"
    "struct dim3 { unsigned x, y, z; }; "
    "int hipLaunchKernel(const void *, dim3, dim3, void **, long, void *);\n"
    "__attribute__((global)) void fill(int *out, char tag) {\n"
    "  __attribute__((shared)) int tile[100];\n"
    "  put(tile + tag, *second);\n"
    "  put(out, tile[3]);\n"
    "}\n";

static char *folder;

static GBytes *compile(const char *const *flags) {
  g_autoptr(Toolchain) rocm = toolchain_find(VENDOR_AMD, NULL);
  g_assert_nonnull(rocm);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add_many(words, rocm->compiler, "-nogpuinc", "-nogpulib", "-O2",
                          "-gline-tables-only", "--offload-arch=gfx942", "kernel.hip", "-o", "out",
                          NULL);
  g_strv_builder_addv(words, (const char **)flags);
  g_auto(GStrv) argv = g_strv_builder_end(words);
  g_auto(ProcessResult) result = {0};
  g_assert_true(
      process_run((const char *const *)argv, &(ProcessOptions){.folder = folder}, &result, NULL));
  g_assert_cmpstr(result.err, ==, "");
  g_autofree char *path = g_build_filename(folder, "out", NULL);
  char *bytes;
  size_t size;
  g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
  return g_bytes_new_take(bytes, size);
}

static void check_lines(Codeobj *object, const CodeobjKernel *kernel) {
  unsigned inlined_at = 0;
  for (uint64_t at = kernel->entry; at < kernel->entry + kernel->code_size; at += 4) {
    CodeobjPlace places[4], user;
    if (codeobj_places(object, at, places, 4) != 2) continue;
    g_assert_true(g_str_has_suffix(places[0].file, "/put.h") && places[0].line == 2);
    g_assert_true(codeobj_user_place(object, at, &user));
    g_assert_true(user.file[0] == '/' && g_str_has_suffix(user.file, "/kernel.hip"));
    inlined_at |= 1u << user.line;
  }
  g_assert_cmpuint(inlined_at, ==, 1u << 6 | 1u << 7);
}

static void check_image(const CodeobjImage *image) {
  Codeobj *object = codeobj_open(image->bytes, image->size, NULL);
  g_assert_nonnull(object);
  const CodeobjKernel *kernel = codeobj_kernel_named(object, "_Z4fillPic");
  g_assert_nonnull(kernel);
  g_assert_cmpuint(kernel->lds_bytes, ==, 400);
  g_assert_cmpuint(kernel->wave_size, ==, g_str_equal(image->processor, "gfx942") ? 64 : 32);
  g_assert_cmpstr(kernel->arguments[0].kind, ==, "global_buffer");
  g_assert_true(kernel->arguments[1].offset == 8 && kernel->arguments[1].size == 1);
  g_autofree char *name = codeobj_demangle(kernel->name),
                  *base = g_malloc0(codeobj_loaded_size(object));
  g_assert_cmpstr(name, ==, "fill(int*, char)");
  g_assert_true(codeobj_load(object, base, NULL));
  g_assert_cmpint(**(int **)(base + codeobj_symbol_named(object, "second")->address), ==, 6);
  check_lines(object, kernel);
  codeobj_close(object);
}

// Whatever the answer, the sanitizers must see no fault.
static void read_everything(const void *bytes, size_t size) {
  CodeobjImages images = {0};
  CodeobjError error = {""};
  if (!codeobj_find(bytes, size, &images, &error)) g_assert_cmpstr(error.message, !=, "");
  for (size_t i = 0; i < images.count; i++) {
    Codeobj *object = codeobj_open(images.items[i].bytes, images.items[i].size, NULL);
    size_t count = 0, loaded = object ? codeobj_loaded_size(object) : SIZE_MAX;
    const CodeobjKernel *kernels = object ? codeobj_kernels(object, &count) : NULL;
    g_autofree char *base = loaded < 1 << 20 ? g_malloc0(loaded + 1) : NULL;
    if (base) codeobj_load(object, base, NULL);
    if (count) codeobj_user_place(object, kernels->entry + 16, &(CodeobjPlace){0});
    codeobj_close(object);
  }
  codeobj_images_clear(&images);
}

static void damage(GBytes *file) {
  size_t size = g_bytes_get_size(file);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 1500; round++) {
    size_t kept = round % 8 ? size : (size_t)g_rand_int_range(random, 1, size);
    g_autofree unsigned char *copy = g_memdup2(g_bytes_get_data(file, NULL), kept);
    for (int i = 0; i < 4; i++)
      copy[g_rand_int_range(random, 0, i ? kept : MIN(kept, 256))] ^=
          1 << g_rand_int_range(random, 0, 8);
    read_everything(copy, kept);
  }
}

static void test_container(const void *data) {
  const char *const *flags = data;
  g_autoptr(GBytes) file = compile(flags);
  CodeobjImages images = {0};
  size_t size;
  const void *bytes = g_bytes_get_data(file, &size);
  g_assert_true(codeobj_find(bytes, size, &images, NULL));
  g_assert_cmpuint(images.count, ==, g_strv_contains(flags, "--offload-arch=gfx1100") ? 2 : 1);
  g_assert_cmpstr(images.items[images.count - 1].processor, ==, "gfx942");
  g_assert_cmpuint(codeobj_stated_size(bytes), ==, size);
  for (size_t i = 0; i < images.count; i++) check_image(&images.items[i]);
  codeobj_images_clear(&images);
  damage(file);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_autoptr(ScratchFolder) scratch = folder = scratch_folder_new(NULL);
  g_autofree char *header_path = g_build_filename(folder, "waveport/amd/put.h", NULL);
  g_autofree char *source_path = g_build_filename(folder, "kernel.hip", NULL);
  g_assert_true(file_write(header_path, header, -1, 0644, NULL) &&
                file_write(source_path, source, -1, 0644, NULL));
  static const char *const host[] = {"-c", "--offload-arch=gfx1100", NULL};
  static const char *const compressed[] = {"-c", "--cuda-device-only", "--offload-compress", NULL};
  static const char *const bare[] = {"-c", "--cuda-device-only", "--no-gpu-bundle-output", NULL};
  g_test_add_data_func("/codeobj/host-object", host, test_container);
  g_test_add_data_func("/codeobj/compressed-bundle", compressed, test_container);
  g_test_add_data_func("/codeobj/bare", bare, test_container);
  return g_test_run();
}
