// What building a candidate has in common between kernels and programs: its flags, the compiler's
// errors, and the resources that the compiler gave it.
#include "tune/job.h"

#include "codeobj/codeobj.h"
#include "ptx/usage.h"
#include "toolchain/diagnostics.h"

#include <string.h>

enum { COMPILE_SECONDS = 900 };

char *compile_path(const Job *job, Point point) {
  return g_strdup_printf("%s/candidate-%" G_GUINT64_FORMAT, job->folder, point);
}

void compile_add_defines(const Job *job, Point point, GPtrArray *arguments) {
  for (unsigned i = 0; i < job->space->count; i++)
    g_ptr_array_add(arguments, g_strdup_printf("-D%s=%s", job->space->parameters[i].macro,
                                               space_value(job->space, point, i)));
}

void compile_explain(const Job *job, Candidate *candidate, const char *log) {
  g_autoptr(GPtrArray) diagnostics = diagnostics_parse(log, NULL);
  g_autofree char *all = g_strchomp(g_strdup(log));
  const char *message = strrchr(all, '\n') ? strrchr(all, '\n') + 1 : all;
  for (unsigned i = diagnostics->len; i-- > 0;) {
    const Diagnostic *diagnostic = diagnostics->pdata[i];
    if (diagnostic->severity != SEVERITY_ERROR) continue;
    message = diagnostic->message;
    candidate->place = diagnostic_user_place(diagnostic, codeobj_is_library_file);
  }
  if (candidate->place.file)
    candidate->place.file = sources_original_path(job->sources, candidate->place.file);
  bool too_large = strstr(log, "too much shared data") ||
                   (strstr(log, "local memory") && strstr(log, "exceeds limit"));
  candidate_fail(candidate, too_large ? CANDIDATE_PRUNED : CANDIDATE_UNBUILT, "%s",
                 too_large ? "it needs more shared memory than a block can have" : message);
}

char *compile_run(const Job *job, Candidate *candidate, GPtrArray *arguments) {
  g_autoptr(GPtrArray) all = arguments;
  // From sm_90 on, the "a" target adds the instructions of that architecture alone.
  bool nvidia = job->vendor == VENDOR_NVIDIA;
  guint64 number = nvidia ? g_ascii_strtoull(job->arch_name + strlen("sm_"), NULL, 10) : 0;
  g_autofree char *target =
      nvidia ? g_strdup_printf("compute_%u%s", (unsigned)number, number >= 90 ? "a" : "")
             : g_strdup(job->arch_name);
  if (nvidia) {
    g_ptr_array_add(all, g_strconcat("-code=sm", target + strlen("compute"), NULL));
    g_ptr_array_add(all, g_strdup("--resource-usage"));
  }
  g_ptr_array_add(all, g_strdup("-o"));
  g_ptr_array_add(all, g_strdup(candidate->code));
  g_ptr_array_add(all, NULL);

  g_autoptr(GError) error = NULL;
  g_auto(ProcessResult) result = {0};
  if (!toolchain_run(job->toolchain, target, (const char *const *)all->pdata,
                     &(ProcessOptions){.timeout = COMPILE_SECONDS}, &result, &error))
    candidate_fail(candidate, CANDIDATE_UNBUILT, "%s", error->message);
  else if (result.status)
    compile_explain(job, candidate,
                    result.timed_out ? "the compiler ran past its time limit" : result.out);
  return result.out ? g_steal_pointer(&result.out) : g_strdup("");
}

typedef struct {
  char *symbol;
  KernelResources resources;
  unsigned spill_bytes;
} Usage;

static void usage_clear(void *usage) { g_free(((Usage *)usage)->symbol); }

static void read_ptxas(const char *log, GArray *usages) {
  static const char opening[] = "Compiling entry function '";
  for (const char *entry = log; (entry = strstr(entry, opening)); entry++) {
    const char *name = entry + strlen(opening);
    PtxUsage found = {0};
    ptx_read_usage(entry, NULL, &found);
    Usage usage = {g_strndup(name, strcspn(name, "'")),
                   {.registers = found.registers, .shared_bytes = found.shared_bytes},
                   found.spill_bytes};
    g_array_append_val(usages, usage);
  }
}

static void read_code_objects(const char *path, GArray *usages) {
  CodeobjImages images = {0};
  CodeobjError ignored;
  codeobj_find_in_file(path, &images, &ignored);
  for (size_t i = 0; i < images.count; i++) {
    Codeobj *object = codeobj_open(images.items[i].bytes, images.items[i].size, &ignored);
    size_t count = 0;
    const CodeobjKernel *kernel = object ? codeobj_kernels(object, &count) : NULL;
    for (; count--; kernel++) {
      Usage usage = {g_strdup(kernel->name),
                     {0, kernel->vgprs, kernel->sgprs, kernel->lds_bytes},
                     4 * kernel->vgpr_spills};
      g_array_append_val(usages, usage);
    }
    if (object) codeobj_close(object);
  }
  codeobj_images_clear(&images);
}

static GArray *read_usages(const Job *job, const Candidate *candidate, const char *log) {
  GArray *usages = g_array_new(false, false, sizeof(Usage));
  g_array_set_clear_func(usages, usage_clear);
  if (job->vendor == VENDOR_NVIDIA) read_ptxas(log, usages);
  if (job->vendor == VENDOR_AMD) read_code_objects(candidate->code, usages);
  return usages;
}

GPtrArray *compile_list_kernels(const Job *job, const Candidate *candidate, const char *log) {
  g_autoptr(GArray) usages = read_usages(job, candidate, log);
  GPtrArray *symbols = g_ptr_array_new_with_free_func(g_free);
  for (unsigned i = 0; i < usages->len; i++)
    g_ptr_array_add(symbols, g_strdup(g_array_index(usages, Usage, i).symbol));
  return symbols;
}

void compile_read_resources(const Job *job, Candidate *candidate, const char *log) {
  g_autoptr(GArray) usages = read_usages(job, candidate, log);
  KernelResources *most = &candidate->resources;
  *most = (KernelResources){0};
  for (unsigned i = 0; i < usages->len; i++) {
    const Usage *usage = &g_array_index(usages, Usage, i);
    if (candidate->symbol && !g_str_equal(candidate->symbol, usage->symbol)) continue;
    most->registers = MAX(most->registers, usage->resources.registers);
    most->scalar_registers = MAX(most->scalar_registers, usage->resources.scalar_registers);
    most->shared_bytes = MAX(most->shared_bytes, usage->resources.shared_bytes);
    candidate->spill_bytes = MAX(candidate->spill_bytes, usage->spill_bytes);
  }
}
