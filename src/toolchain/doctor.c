#include "toolchain/doctor.h"

#include "base/vgpu_environment.h"
#include "toolchain/cutlass.h"
#include "toolchain/gpu.h"
#include "toolchain/toolchain.h"

#include <glob.h>
#include <string.h>

// Each finder returns a description for the caller to free, or NULL. With NULL it may set an error
// that says what is wrong with what it did find.
typedef char *Finder(const char *name, GError **error);

static char *first_match(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

// Runs the program too, since one that is there may still not start.
static char *describe_program(const char *path, GError **error) {
  g_auto(ProcessResult) result = {0};
  ProcessOptions options = {.timeout = 60, .merge_output = true};
  if (!process_run((const char *[]){path, "--version", NULL}, &options, &result, error))
    return NULL;
  if (result.status != 0) {
    fail(error, "%s does not run: %.*s", path, (int)strcspn(result.out, "\n"), result.out);
    return NULL;
  }
  g_autofree char *version = first_match("(\\d+(\\.\\d+)+)", result.out);
  return g_strconcat(path, version ? " " : NULL, version, NULL);
}

static char *find_program(const char *name, GError **error) {
  g_autofree char *path = g_find_program_in_path(name);
  return path ? describe_program(path, error) : NULL;
}

static char *find_rocm(G_GNUC_UNUSED const char *name, GError **error) {
  g_autoptr(Toolchain) rocm = toolchain_find(VENDOR_AMD, g_getenv("ROCM_PATH") ? error : NULL);
  g_autofree char *compiler = rocm ? describe_program(rocm->compiler, error) : NULL;
  return compiler ? g_strdup_printf("%s %s", rocm->root, rocm->version) : NULL;
}

static char *find_in_rocm(const char *header, G_GNUC_UNUSED GError **error) {
  g_autoptr(Toolchain) rocm = toolchain_find(VENDOR_AMD, NULL);
  g_autofree char *path = rocm ? g_build_filename(rocm->root, "include", header, NULL) : NULL;
  return path && g_file_test(path, G_FILE_TEST_EXISTS) ? g_path_get_dirname(path) : NULL;
}

static char *find_nvcc(G_GNUC_UNUSED const char *name, GError **error) {
  g_autoptr(Toolchain) cuda = toolchain_find(VENDOR_NVIDIA, NULL);
  return cuda ? describe_program(cuda->compiler, error) : NULL;
}

static char *find_cutlass(G_GNUC_UNUSED const char *name, GError **error) {
  return cutlass_find(NULL, NULL, g_getenv("CUTLASS_DIR") ? error : NULL);
}

static char *find_virtual_gpu(G_GNUC_UNUSED const char *name, GError **error) {
  return vgpu_library_folder(error);
}

static char *find_nvidia_gpu(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED GError **error) {
  NvidiaGpu gpu;
  if (!nvidia_find_gpu(&gpu, NULL)) return NULL;
  return g_strdup_printf("%d x %s (%s)", gpu.count, gpu.name, gpu.arch);
}

// The kernel's driver describes each processor. gfx90a has the version 90010, and a CPU has 0.
static char *find_amd_gpu(const char *pattern, G_GNUC_UNUSED GError **error) {
  glob_t nodes = {0};
  glob(pattern, 0, NULL, &nodes);
  g_autoptr(GString) found = g_string_new(NULL);
  for (size_t i = 0; i < nodes.gl_pathc; i++) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(nodes.gl_pathv[i], &text, NULL, NULL)) continue;
    g_autofree char *digits = first_match("^gfx_target_version (\\d+)", text);
    unsigned version = digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
    if (version)
      g_string_append_printf(found, " gfx%u%x%x", version / 10000, version / 100 % 100,
                             version % 100);
  }
  globfree(&nodes);
  return found->len ? g_strdup(found->str + 1) : NULL;
}

static const struct {
  const char *title;
  Finder *find;
  const char *name, *use, *remedy;
  bool verifies; // `verify` cannot work without it.
} needs[] = {
    {"ROCm", find_rocm, NULL, "check, verify, AMD targets",
     "Run 'waveport setup' on Debian, or install ROCm 6.4 or later and set ROCM_PATH.", true},
    {"virtual GPU", find_virtual_gpu, NULL, "run, verify",
     "Install waveport again, and keep bin/ and lib/ together.", true},
    {"C++ compiler", find_program, "c++", "check, verify", "Install the package g++.", true},
    {"make", find_program, "make", "Make and CMake projects", "Install the package make.", false},
    {"CMake", find_program, "cmake", "CMake projects", "Install the package cmake.", false},
    {"diff", find_program, "diff", "patches", "Install the package diffutils.", false},
    {"nvcc", find_nvcc, NULL, "review, cutlass, NVIDIA targets",
     "Install the CUDA toolkit, and put nvcc in PATH or set CUDA_PATH.", false},
    {"CUTLASS", find_cutlass, NULL, "cutlass, map",
     "Set CUTLASS_DIR to a checkout, or run 'waveport setup cutlass'.", false},
    {"Composable Kernel", find_in_rocm, "ck/ck.hpp", "building what map writes",
     "Install ROCm's composablekernel-dev. The SDK of 'waveport setup' has it.", false},
    {"NVIDIA GPU", find_nvidia_gpu, NULL, "verify --record, timings",
     "Without one, verify compares with a recording or with expected output.", false},
    {"AMD GPU", find_amd_gpu, "/sys/class/kfd/kfd/topology/nodes/*/properties", "timings",
     "Without one, programs run on the virtual GPU, which counts and does not time.", false},
    {"Nsight Compute", find_program, "ncu", "profile -- PROGRAM",
     "It comes with the CUDA toolkit. Its exports can be read without it.", false},
    {"Nsight Systems", find_program, "nsys", "profile -- PROGRAM",
     "It comes with the CUDA toolkit. Its exports can be read without it.", false},
    {"rocprofv3", find_program, "rocprofv3", "profile -- PROGRAM",
     "It comes with ROCm's rocprofiler-sdk. Its exports can be read without it.", false},
};

void doctor_examine(Report *report) {
  Section *present = report_table(report, "found", "Found", "Name,Where,Used for");
  Section *absent = report_table(report, "missing", "Missing", "Name,Used for,What to do");
  bool verifies = true;
  for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
    g_autoptr(GError) error = NULL;
    g_autofree char *found = needs[i].find(needs[i].name, &error);
    if (found)
      report_row(present, "sss", needs[i].title, found, needs[i].use);
    else
      report_row(absent, "sss", needs[i].title, needs[i].use, needs[i].remedy);
    if (error)
      report_add(report, SEVERITY_WARNING, "broken-tool", (Place){0}, "%s", error->message);
    verifies &= found || !needs[i].verifies;
  }
  report_fact(report, "can_verify", json_boolean(verifies));
  report_say(report, verifies ? "This machine can port, build and verify."
                              : "This machine can audit and port. It cannot verify yet.");
}
