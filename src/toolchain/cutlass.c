#include "toolchain/cutlass.h"

static bool is_checkout(const char *folder) {
  g_autofree char *header = g_build_filename(folder, "include/cutlass/cutlass.h", NULL);
  return g_file_test(header, G_FILE_TEST_IS_REGULAR);
}

static char *checkout_above(const char *path) {
  g_autofree char *folder = g_canonicalize_filename(path, NULL);
  while (!is_checkout(folder)) {
    if (g_str_equal(folder, "/")) return NULL;
    g_autofree char *deeper = folder;
    folder = g_path_get_dirname(deeper);
  }
  return g_steal_pointer(&folder);
}

char *cutlass_find(const char *given, const char *near, GError **error) {
  const char *named = given ? given : g_getenv("CUTLASS_DIR");
  if (named && *named) {
    if (is_checkout(named)) return g_canonicalize_filename(named, NULL);
    fail(error, "%s is %s, which has no include/cutlass/cutlass.h",
         given ? "--cutlass" : "CUTLASS_DIR", named);
    return NULL;
  }
  g_autofree char *cached = g_build_filename(g_get_user_cache_dir(), "waveport/cutlass", NULL);
  char *found = checkout_above(near ? near : ".");
  if (!found && is_checkout(cached)) found = g_steal_pointer(&cached);
  if (!found) fail(error, "CUTLASS was not found. Give --cutlass DIR, or set CUTLASS_DIR");
  return found;
}

void cutlass_add_flags(const char *checkout, const char *include, GStrvBuilder *flags) {
  static const char *const folders[] = {"include", "tools/util/include", "examples/common"};
  g_strv_builder_add_many(flags, "-std=c++17", "--expt-relaxed-constexpr", "-DNDEBUG", NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
    g_autofree char *folder = g_build_filename(checkout, folders[i], NULL);
    g_strv_builder_add_many(flags, include, folder, NULL);
  }
}
