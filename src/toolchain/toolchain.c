// Where ROCm is, and how nvcc's flags become clang's, are both known to hip-launcher alone. This
// file writes out a copy of that script and asks it.
#include "toolchain/toolchain.h"

#include "base/embedded.h"
#include "base/vgpu_environment.h"

#include <string.h>

static bool has_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  return g_file_test(path, G_FILE_TEST_EXISTS);
}

static char *read_hip_version(const char *root) {
  g_autofree char *path = g_build_filename(root, "include/hip/hip_version.h", NULL);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL)) return NULL;
  g_autoptr(GRegex) pattern =
      g_regex_new("_MAJOR +(\\d+).*?_MINOR +(\\d+)", G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, text, 0, &match)) return NULL;
  return g_match_info_expand_references(match, "\\1.\\2", NULL);
}

static bool find_rocm(Toolchain *rocm, GError **error) {
  if (!(rocm->scratch = scratch_folder_new(error))) return false;
  rocm->launcher = g_build_filename(rocm->scratch, "hip-launcher", NULL);
  if (!file_write(rocm->launcher, embedded_file("data/build/hip-launcher"), -1, 0644, error))
    return false;

  g_auto(ProcessResult) found = {0};
  const char *argv[] = {"bash", rocm->launcher, "--print-rocm", NULL};
  if (!process_run(argv, NULL, &found, error)) return false;
  if (found.status != 0)
    return fail(error, "ROCm was not found. Run 'waveport setup', or install it and set ROCM_PATH");
  rocm->root = g_canonicalize_filename(g_strchomp(found.out), NULL);
  if (!(rocm->version = read_hip_version(rocm->root)))
    return fail(error, "ROCM_PATH is %s, which has no include/hip/hip_version.h", rocm->root);
  rocm->compiler = has_file(rocm->root, "bin/hipcc")
                       ? g_build_filename(rocm->root, "bin/hipcc", NULL)
                       : g_find_program_in_path("hipcc");
  if (!rocm->compiler) return fail(error, "there is no hipcc in %s/bin or in PATH", rocm->root);
  if (!has_file(rocm->root, "lib/libamdhip64.so") && strcmp(rocm->root, "/usr") != 0)
    rocm->runtime = vgpu_library_folder(NULL);
  return true;
}

static char *nvcc_under(const char *root) {
  return root && has_file(root, "bin/nvcc") ? g_build_filename(root, "bin/nvcc", NULL) : NULL;
}

static bool find_cuda(Toolchain *cuda, GError **error) {
  char *nvcc = nvcc_under(g_getenv("CUDA_PATH"));
  if (!nvcc) nvcc = nvcc_under(g_getenv("CUDA_HOME"));
  if (!nvcc) nvcc = g_find_program_in_path("nvcc");
  if (!nvcc) nvcc = nvcc_under("/usr/local/cuda");
  if (!nvcc) return fail(error, "nvcc was not found. Install the CUDA toolkit, or set CUDA_PATH");
  cuda->compiler = g_canonicalize_filename(nvcc, NULL);
  cuda->root = g_canonicalize_filename("../..", cuda->compiler);
  g_free(nvcc);
  return true;
}

Toolchain *toolchain_find(Vendor vendor, GError **error) {
  g_autoptr(Toolchain) toolchain = g_new0(Toolchain, 1);
  toolchain->vendor = vendor;
  bool found = vendor == VENDOR_AMD ? find_rocm(toolchain, error) : find_cuda(toolchain, error);
  return found ? g_steal_pointer(&toolchain) : NULL;
}

void toolchain_free(Toolchain *toolchain) {
  g_free(toolchain->root);
  g_free(toolchain->compiler);
  g_free(toolchain->version);
  g_free(toolchain->runtime);
  g_free(toolchain->launcher);
  g_clear_pointer(&toolchain->scratch, scratch_folder_free);
  g_free(toolchain);
}

GStrv toolchain_launch(const Toolchain *rocm, const char *arch, const char *const *command) {
  g_autofree char *root = g_strconcat("--rocm=", rocm->root, NULL);
  g_autofree char *target = g_strconcat("--arch=", arch, NULL);
  g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
  g_strv_builder_add_many(argv, "bash", rocm->launcher, root, target, NULL);
  g_strv_builder_addv(argv, (const char **)command);
  if (rocm->runtime) g_strv_builder_add_many(argv, "-L", rocm->runtime, NULL);
  return g_strv_builder_end(argv);
}

GStrv toolchain_command(const Toolchain *toolchain, const char *arch,
                        const char *const *arguments) {
  bool amd = toolchain->vendor == VENDOR_AMD;
  g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
  if (amd)
    g_strv_builder_add(argv, "nvcc");
  else
    g_strv_builder_add_many(argv, toolchain->compiler, "-arch", arch, NULL);
  g_strv_builder_addv(argv, (const char **)arguments);
  g_auto(GStrv) command = g_strv_builder_end(argv);
  return amd ? toolchain_launch(toolchain, arch, (const char *const *)command)
             : g_steal_pointer(&command);
}

bool toolchain_run(const Toolchain *toolchain, const char *arch, const char *const *arguments,
                   const ProcessOptions *options, ProcessResult *result, GError **error) {
  ProcessOptions merged = options ? *options : (ProcessOptions){0};
  merged.merge_output = true;
  g_auto(GStrv) argv = toolchain_command(toolchain, arch, arguments);
  return process_run((const char *const *)argv, &merged, result, error);
}
