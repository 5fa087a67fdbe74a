// A project is built with the commands that its user would type: `make HIP=1`, or `cmake
// -DUSE_HIP=ON` and then `cmake --build`.
#include "toolchain/project.h"

#include "base/vgpu_environment.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

static bool file_matches(const char *path, const char *pattern) {
  g_autofree char *text = NULL;
  return path && g_file_get_contents(path, &text, NULL, NULL) &&
         g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0);
}

static char *find_makefile(const char *folder) {
  static const char *const names[] = {"GNUmakefile", "makefile", "Makefile"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *path = g_build_filename(folder, names[i], NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return file_matches(path, "^# CMAKE generated file") ? NULL : g_steal_pointer(&path);
  }
  return NULL;
}

char *project_file(const char *folder) {
  g_autofree char *makefile = find_makefile(folder);
  g_autofree char *lists = g_build_filename(folder, "CMakeLists.txt", NULL);
  if (file_matches(lists, "^[^#\\w\\n]*project\\s*\\(") && !file_matches(makefile, "nvcc"))
    return g_steal_pointer(&lists);
  return g_steal_pointer(&makefile);
}

ProjectKind project_kind(const char *folder) {
  g_autofree char *file = project_file(folder);
  if (!file) return PROJECT_NONE;
  return g_str_has_suffix(file, ".txt") ? PROJECT_CMAKE : PROJECT_MAKE;
}

static void extend_variable(GStrvBuilder *environment, const char *name, const char *value,
                            const char *separator) {
  const char *old = g_getenv(name);
  environment_add(environment, name, "%s%s%s", value, old ? separator : "", old ? old : "");
}

static GStrv make_environment(const Project *project, const Toolchain *toolchain) {
  g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
  // Messages must be in English to be read, and a Make that started us must not steer this one.
  g_strv_builder_add_many(environment, "LC_ALL=C", "MAKEFLAGS=", "MAKELEVEL=", NULL);
  g_autofree char *bin = g_path_get_dirname(toolchain->compiler);
  extend_variable(environment, "PATH", bin, ":");
  if (toolchain->vendor == VENDOR_AMD) {
    // For a Makefile that runs hipcc itself, which would otherwise look for a GPU.
    environment_add(environment, "HCC_AMDGPU_TARGET", "%s", project->arch);
    environment_add(environment, "ROCM_PATH", "%s", toolchain->root);
    if (toolchain->runtime) extend_variable(environment, "LIBRARY_PATH", toolchain->runtime, ":");
    if (project->line_info || project->unoptimised)
      extend_variable(environment, "HIPCC_COMPILE_FLAGS_APPEND",
                      project->unoptimised ? "-gline-tables-only -Xarch_device -O0"
                                           : "-gline-tables-only",
                      " ");
  } else {
    if (project->line_info) extend_variable(environment, "NVCC_APPEND_FLAGS", "-lineinfo", " ");
    if (project->shared_runtime)
      extend_variable(environment, "NVCC_PREPEND_FLAGS", "--cudart=shared", " ");
  }
  return g_strv_builder_end(environment);
}

static bool run_step(const Project *project, const Toolchain *toolchain, GStrvBuilder *command,
                     ProcessResult *result, GError **error) {
  g_auto(GStrv) argv = g_strv_builder_end(command);
  g_auto(GStrv) environment = make_environment(project, toolchain);
  ProcessOptions options = {.environment = (const char *const *)environment,
                            .timeout = project->timeout,
                            .merge_output = true};
  process_result_clear(result);
  return process_run((const char *const *)argv, &options, result, error);
}

static GStrvBuilder *make_command(const Project *project, const Toolchain *toolchain) {
  GStrvBuilder *command = g_strv_builder_new();
  g_strv_builder_add_many(command, "make", "-C", project->folder, NULL);
  if (toolchain->vendor == VENDOR_AMD) {
    g_strv_builder_add(command, "HIP=1");
    environment_add(command, "HIP_ARCH", "%s", project->arch);
  }
  if (project->arguments) g_strv_builder_addv(command, (const char **)project->arguments);
  return command;
}

// ROCm's hip-lang package insists on ROCm's libamdhip64. Where there is none, CMake gets a package
// that names the virtual GPU's.
static bool add_runtime_package(GStrvBuilder *command, const Project *project,
                                const Toolchain *rocm, GError **error) {
  static const char package[] =
      "if(NOT TARGET hip-lang::device)\n"
      "  add_library(hip-lang::device INTERFACE IMPORTED)\n"
      "  target_link_libraries(hip-lang::device INTERFACE -lamdhip64)\n"
      "  target_link_options(hip-lang::device INTERFACE $<$<LINK_LANGUAGE:HIP>:--hip-link>)\n"
      "endif()\n"
      "set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)\n";
  g_autofree char *root = g_canonicalize_filename(project->build_folder, NULL);
  g_autofree char *path = g_build_filename(root, "lib/cmake/hip-lang/hip-lang-config.cmake", NULL);
  if (!rocm->runtime) return true;
  environment_add(command, "-DCMAKE_HIP_COMPILER_ROCM_ROOT", "%s", root);
  return file_write(path, package, -1, 0644, error);
}

static bool configure(const Project *project, const Toolchain *toolchain, ProcessResult *result,
                      GError **error) {
  g_autoptr(GStrvBuilder) command = g_strv_builder_new();
  g_strv_builder_add_many(command, "cmake", "-S", project->folder, "-B", project->build_folder,
                          "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "--no-warn-unused-cli", NULL);
  if (toolchain->vendor == VENDOR_AMD) {
    g_strv_builder_add(command, "-DUSE_HIP=ON");
    environment_add(command, "-DCMAKE_HIP_ARCHITECTURES", "%s", project->arch);
    if (!add_runtime_package(command, project, toolchain, error)) return false;
  } else {
    environment_add(command, "-DCMAKE_CUDA_COMPILER", "%s", toolchain->compiler);
    environment_add(command, "-DCMAKE_CUDA_ARCHITECTURES", "%s", project->arch + strlen("sm_"));
    if (project->shared_runtime) g_strv_builder_add(command, "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared");
  }
  if (project->arguments) g_strv_builder_addv(command, (const char **)project->arguments);
  return run_step(project, toolchain, command, result, error);
}

// A program is an ELF file that names an interpreter, which a shared library does not.
static bool is_program(const char *path) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
  size_t size = file ? g_mapped_file_get_length(file) : 0;
  if (size < sizeof(Elf64_Ehdr)) return false;
  const char *bytes = g_mapped_file_get_contents(file);
  const Elf64_Ehdr *header = (const void *)bytes;
  if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff > size) return false;
  size_t count = MIN(header->e_phnum, (size - header->e_phoff) / sizeof(Elf64_Phdr));
  for (size_t i = 0; i < count; i++) {
    Elf64_Phdr segment;
    memcpy(&segment, bytes + header->e_phoff + i * sizeof segment, sizeof segment);
    if (segment.p_type == PT_INTERP) return true;
  }
  return header->e_type == ET_EXEC;
}

static GStrv find_programs(const char *folder, gint64 since, GError **error) {
  g_autoptr(FileTree) tree = file_tree_list(folder, error);
  if (!tree) return NULL;
  g_autoptr(GStrvBuilder) programs = g_strv_builder_new();
  for (unsigned i = 0; i < tree->entries->len; i++) {
    const FileEntry *entry = tree->entries->pdata[i];
    if (!S_ISREG(entry->mode) || !(entry->mode & S_IXUSR) || strstr(entry->path, "CMakeFiles/"))
      continue;
    g_autofree char *path = file_tree_path(tree, entry->path);
    struct stat status;
    if (stat(path, &status) == 0 && is_program(path) &&
        status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 >= since)
      g_strv_builder_add(programs, path);
  }
  return g_strv_builder_end(programs);
}

static bool build_with_cmake(const Project *project, const Toolchain *toolchain,
                             ProcessResult *result, GError **error) {
  if (!configure(project, toolchain, result, error)) return false;
  if (result->status != 0) return true;
  g_autoptr(GStrvBuilder) command = g_strv_builder_new();
  g_strv_builder_add_many(command, "cmake", "--build", project->build_folder, NULL);
  g_autofree char *jobs = g_strdup_printf("-j%u", g_get_num_processors());
  g_strv_builder_add(command, jobs);
  return run_step(project, toolchain, command, result, error);
}

// Serial, as many hand-written Makefiles are unsafe in parallel, and from scratch, as objects that
// were built for the other vendor look up to date.
static bool build_with_make(const Project *project, const Toolchain *toolchain,
                            ProcessResult *result, GError **error) {
  g_autoptr(GStrvBuilder) command = make_command(project, toolchain);
  g_strv_builder_add(command, "--always-make");
  return run_step(project, toolchain, command, result, error);
}

bool project_build(const Project *project, const Toolchain *toolchain, ProcessResult *result,
                   GStrv *programs, GError **error) {
  ProjectKind kind = project_kind(project->folder);
  if (!kind) return fail(error, "%s has no Makefile or CMakeLists.txt", project->folder);
  gint64 start = g_get_real_time();
  bool cmake = kind == PROJECT_CMAKE;
  if (!(cmake ? build_with_cmake : build_with_make)(project, toolchain, result, error))
    return false;
  if (!programs) return true;
  *programs = cmake ? find_programs(project->build_folder, 0, error) : NULL;
  // A CMake project may put its programs among its sources too.
  if (*programs && !**programs) g_clear_pointer(programs, g_strfreev);
  if (!*programs && !(error && *error)) *programs = find_programs(project->folder, start, error);
  return *programs;
}

GPtrArray *project_commands(const Project *project, const Toolchain *toolchain,
                            ProcessResult *result, GError **error) {
  if (project_kind(project->folder) == PROJECT_CMAKE) {
    if (!configure(project, toolchain, result, error)) return NULL;
    g_autofree char *path = g_build_filename(project->build_folder, "compile_commands.json", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? commands_read_database(path, error)
                                                 : commands_new();
  }
  // Make would really remake its Makefile, even in a dry run, unless told that it is old.
  g_autoptr(GStrvBuilder) command = make_command(project, toolchain);
  g_strv_builder_add_many(command, "--dry-run", "--always-make", "--keep-going",
                          "--print-directory", "--old-file=Makefile", NULL);
  if (!run_step(project, toolchain, command, result, error)) return NULL;
  return commands_read_make_output(result->out, project->folder);
}
