// Compiles device code only, which is what keeps a review quicker than a build.
#include "review/compiled.h"

#include "ptx/usage.h"
#include "review/hip_on_nvidia.h"
#include "review/sample/native.h"
#include "review/sample/program.h"
#include "toolchain/diagnostics.h"

#include <string.h>

enum { COMPILE_SECONDS = 900 };

struct Compiled {
  const Arch *arch;
  GArray *kernels;
  PtxModule *module;
  unsigned added_flags;
  Codeobj *runnable; // For NATIVE_PROCESSOR, whatever `arch` is.
};

typedef struct {
  const Toolchain *toolchain;
  const Code *code;
  const char *const *flags;
  const char *scratch;
} Job;

// Returns what the compiler printed.
static char *run_compiler(const Job *job, const char *arch, const char *const *arguments,
                          GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "-O3", "-lineinfo", "-cubin", NULL);
  if (job->flags) g_strv_builder_addv(builder, (const char **)job->flags);
  g_strv_builder_addv(builder, (const char **)arguments);
  g_strv_builder_add_many(builder, "-x", "cu", ((const Source *)job->code->sources->pdata[0])->path,
                          NULL);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  g_auto(ProcessResult) result = {0};
  if (!toolchain_run(job->toolchain, arch, (const char *const *)argv,
                     &(ProcessOptions){.timeout = COMPILE_SECONDS}, &result, error))
    return NULL;
  if (result.status == 0) return g_steal_pointer(&result.out);
  g_autoptr(GPtrArray) diagnostics = diagnostics_parse(result.out, NULL);
  for (unsigned i = 0; i < diagnostics->len; i++) {
    const Diagnostic *first = diagnostics->pdata[i];
    if (first->severity != SEVERITY_ERROR || !first->place.file) continue;
    fail(error, "does not compile for %s: %s:%u: %s", arch, first->place.file, first->place.line,
         first->message);
    return NULL;
  }
  fail(error, "does not compile for %s: %.400s", arch,
       result.timed_out ? "the compiler took too long" : g_strstrip(result.out));
  return NULL;
}

static char *read_kept_ptx(const char *folder, GError **error) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    if (g_str_has_suffix(name, ".ptx"))
      return g_file_get_contents(path, &text, NULL, error) ? text : NULL;
  }
  if (listing) fail(error, "nvcc wrote no PTX");
  return NULL;
}

static Place first_place(const PtxModule *module, const PtxFunction *function) {
  for (unsigned i = 0; i < function->statement_count; i++) {
    const PtxLocation *location = function->statements[i].location;
    if (location)
      return (Place){sample_user_file(ptx_file_name(module, location->file)), location->line, 0};
  }
  return (Place){0};
}

// A project's build may give flags that the user did not repeat. The error then tells which.
static char *run_nvcc(Compiled *compiled, const Job *job, GError **error) {
  static const char *const remedies[][2] = {
      {"--expt-relaxed-constexpr", "--expt-relaxed-constexpr"},
      {"--extended-lambda", "--extended-lambda"},
      {"Unresolved extern", "-rdc=true"}};
  enum { FIXED = 9 };
  g_autofree char *cubin = g_build_filename(job->scratch, "kernels.cubin", NULL);
  const char *arguments[FIXED + G_N_ELEMENTS(remedies) + 1] = {
      "-Xptxas", "-v", "--keep", "--keep-dir", job->scratch, "-o", cubin, "-I", job->scratch};
  for (;;) {
    g_autoptr(GError) failure = NULL;
    char *log = run_compiler(job, compiled->arch->name, arguments, &failure);
    if (log) return log;
    size_t i = 0;
    while (i < G_N_ELEMENTS(remedies) && (!strstr(failure->message, remedies[i][0]) ||
                                          g_strv_contains(arguments, remedies[i][1])))
      i++;
    if (i == G_N_ELEMENTS(remedies)) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return NULL;
    }
    arguments[FIXED + compiled->added_flags++] = remedies[i][1];
  }
}

static bool compile_nvidia(Compiled *compiled, const Job *job, GError **error) {

  if (job->code->dialect == DIALECT_HIP && !hip_write_stand_ins(job->code, job->scratch, error))
    return false;
  g_autofree char *log = run_nvcc(compiled, job, error);
  g_autofree char *text = log ? read_kept_ptx(job->scratch, error) : NULL;
  if (!text || !(compiled->module = ptx_parse_module(text, error))) return false;
  for (unsigned i = 0; i < compiled->module->functions->len; i++) {
    const PtxFunction *function = compiled->module->functions->pdata[i];
    PtxUsage usage;
    if (!function->is_kernel || !ptx_read_usage(log, function->name, &usage)) continue;
    const unsigned *most = function->max_threads;
    CompiledKernel kernel = {g_intern_string(function->name),
                             {.registers = usage.registers, .shared_bytes = usage.shared_bytes},
                             usage.spill_bytes,
                             most[0] * most[1] * most[2],
                             first_place(compiled->module, function)};
    g_array_append_val(compiled->kernels, kernel);
  }
  return true;
}

// Leaves *object NULL for a file with no device code.
static bool compile_object(const Job *job, const char *arch, Codeobj **object, GError **error) {
  g_autofree char *bundle = g_build_filename(job->scratch, arch, NULL);
  g_autofree char *log = run_compiler(job, arch, (const char *[]){"-o", bundle, NULL}, error);
  if (!log) return false;
  CodeobjImages images = {0};
  CodeobjError failure;
  bool ok = codeobj_find_in_file(bundle, &images, &failure) &&
            (images.count == 0 ||
             (*object = codeobj_open(images.items[0].bytes, images.items[0].size, &failure)));
  codeobj_images_clear(&images);
  return ok || fail(error, "%s", failure.message);
}

static bool compile_amd(Compiled *compiled, const Job *job, GError **error) {
  Codeobj *own = NULL;
  if (!compile_object(job, NATIVE_PROCESSOR, &compiled->runnable, error)) return false;
  if (!compiled->runnable) return true;
  if (!g_str_equal(compiled->arch->name, NATIVE_PROCESSOR) &&
      !compile_object(job, compiled->arch->name, &own, error))
    return false;
  size_t count;
  const CodeobjKernel *kernels = codeobj_kernels(own ? own : compiled->runnable, &count);
  for (const CodeobjKernel *from = kernels; from < kernels + count; from++) {
    CompiledKernel kernel = {g_intern_string(from->name),
                             {0, from->vgprs, from->sgprs, from->lds_bytes},
                             from->vgpr_spills * 4,
                             .max_threads = from->max_workgroup_size};
    const CodeobjKernel *runnable = codeobj_kernel_named(compiled->runnable, from->name);
    CodeobjPlace place;
    if (runnable && codeobj_user_place(compiled->runnable, runnable->entry, &place))
      kernel.place = (Place){sample_user_file(place.file), place.line, 0};
    if (runnable) g_array_append_val(compiled->kernels, kernel);
  }
  if (own) codeobj_close(own);
  return true;
}

Compiled *compiled_new(const Toolchain *toolchain, const Arch *arch, const Code *code,
                       const char *const *flags, GError **error) {
  g_autoptr(ScratchFolder) scratch = scratch_folder_new(error);
  if (!scratch) return NULL;
  g_autoptr(Compiled) compiled = g_new0(Compiled, 1);
  compiled->arch = arch;
  compiled->kernels = g_array_new(false, false, sizeof(CompiledKernel));
  Job job = {toolchain, code, flags, scratch};
  bool ok = (arch->vendor == VENDOR_AMD ? compile_amd : compile_nvidia)(compiled, &job, error);
  return ok ? g_steal_pointer(&compiled) : NULL;
}

void compiled_free(Compiled *compiled) {
  if (!compiled) return;
  g_array_unref(compiled->kernels);
  ptx_module_free(compiled->module);
  if (compiled->runnable) codeobj_close(compiled->runnable);
  g_free(compiled);
}

unsigned compiled_added_flags(const Compiled *compiled) { return compiled->added_flags; }

const GArray *compiled_kernels(const Compiled *compiled) { return compiled->kernels; }

Sample *compiled_sample(const Compiled *compiled, const CompiledKernel *kernel, const Shape *shape,
                        const GArray *arguments, GError **error) {
  if (compiled->runnable)
    return sample_native(compiled->runnable,
                         codeobj_kernel_named(compiled->runnable, kernel->mangled), compiled->arch,
                         shape, arguments, error);
  PtxFunction **function = (PtxFunction **)compiled->module->functions->pdata;
  while (!g_str_equal((*function)->name, kernel->mangled)) function++;
  return sample_ptx(compiled->module, *function, compiled->arch, shape, arguments);
}
