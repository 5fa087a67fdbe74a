// The library is both preloaded and put on the search path. Preloading wins over a path that was
// linked into the program. The search path serves dlopen, ROCm 6's name for the library and the
// stand-ins for other libraries.
#include "base/vgpu_environment.h"

#include "base/files.h"

#include <dlfcn.h>
#include <string.h>

static const char runtime_library[] = "libamdhip64.so.7";

char *vgpu_library_folder(GError **error) {
  g_autofree char *home = program_folder();
  const char *const places[] = {"lib", "../lib/waveport"};
  for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
    g_autofree char *folder = g_canonicalize_filename(places[i], home);
    g_autofree char *library = g_build_filename(folder, runtime_library, NULL);
    if (g_file_test(library, G_FILE_TEST_EXISTS)) return g_steal_pointer(&folder);
  }
  fail(error, "the virtual GPU is missing: there is no %s in %s/lib", runtime_library, home);
  return NULL;
}

void environment_add(GStrvBuilder *environment, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *value = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *entry = g_strconcat(name, "=", value, NULL);
  g_strv_builder_add(environment, entry);
}

static void prepend(GStrvBuilder *environment, const char *name, const char *value) {
  const char *rest = g_getenv(name);
  environment_add(environment, name, "%s%s%s", value, rest && *rest ? ":" : "", rest ? rest : "");
}

// In a sanitized build the libraries need AddressSanitizer's runtime, which must be loaded first.
static const char *sanitizer_runtime(void) {
  Dl_info found;
  void *entry = dlsym(RTLD_DEFAULT, "__asan_init");
  return entry && dladdr(entry, &found) ? found.dli_fname : NULL;
}

bool vgpu_preload(GStrvBuilder *environment, const char *library, const char *folders,
                  GError **error) {
  g_autofree char *folder = vgpu_library_folder(error);
  if (!folder) return false;
  if (strpbrk(folder, ":;"))
    return fail(error, "the dynamic linker cannot search %s, whose name has : or ; in it", folder);
  g_autofree char *searched = g_strjoin(":", folder, folders, NULL);
  prepend(environment, "LD_LIBRARY_PATH", searched);

  // A space would split the list, so such a folder is left to the search path.
  g_autofree char *path = g_build_filename(strchr(folder, ' ') ? "" : folder, library, NULL);
  const char *sanitizer = sanitizer_runtime();
  g_autofree char *list = sanitizer ? g_strconcat(sanitizer, ":", path, NULL) : g_strdup(path);
  prepend(environment, "LD_PRELOAD", list);
  // A program with a sanitizer of its own objects to any preload. One without has leaks and
  // mismatched frees that are no business of our build.
  const char *options = g_getenv("ASAN_OPTIONS");
  environment_add(environment, "ASAN_OPTIONS", "%s:%s", options ? options : "",
                  sanitizer ? "detect_leaks=0:alloc_dealloc_mismatch=0"
                            : "verify_asan_link_order=0");
  return true;
}

bool vgpu_environment(GStrvBuilder *environment, GError **error) {
  return vgpu_preload(environment, runtime_library, NULL, error);
}
