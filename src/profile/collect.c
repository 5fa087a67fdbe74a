// Runs a program under the vendor's profilers: once for a timeline, and again for counters. The
// program's own device code says which vendor. One profiler failing leaves the other's export.
#include "profile/profile.h"

#include "base/files.h"
#include "base/process.h"
#include "codeobj/codeobj.h"

#include <errno.h>
#include <string.h>

typedef struct {
  const char *const *program;
  const char *folder;
  unsigned succeeded;
  GError *failure; // The last.
} Collection;

// Counters that the hardware can count together. Each group costs one run of the program.
static const char *const amd_passes[] = {
    "VALUBusy VALUUtilization OccupancyPercent FETCH_SIZE",
    "WRITE_SIZE TCC_HIT_sum TCC_MISS_sum SQ_WAVE_CYCLES SQ_WAIT_ANY SQ_WAIT_INST_ANY "
    "SQ_LDS_BANK_CONFLICT SQ_LDS_IDX_ACTIVE SQ_INSTS_VALU",
    "SQ_INSTS_VALU_ADD_F32 SQ_INSTS_VALU_MUL_F32 SQ_INSTS_VALU_FMA_F32 SQ_INSTS_VALU_ADD_F64 "
    "SQ_INSTS_VALU_MUL_F64 SQ_INSTS_VALU_FMA_F64 TA_TOTAL_WAVEFRONTS_sum "
    "TA_FLAT_ATOMIC_WAVEFRONTS_sum TCP_TOTAL_CACHE_ACCESSES_sum",
    "MfmaUtil SQ_INSTS_VALU_MFMA_MOPS_F16 SQ_INSTS_VALU_MFMA_MOPS_BF16 SQ_INSTS_VALU_MFMA_MOPS_F32 "
    "SQ_INSTS_VALU_MFMA_MOPS_F64",
};

// Runs `tool OPTIONS OUTPUT SEPARATOR program`. Options are words with spaces between them.
static void run_tool(Collection *collection, const char *tool, const char *options,
                     const char *output, const char *separator) {
  g_autofree char *found = g_find_program_in_path(tool);
  if (!found) return;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) words = g_strsplit(options, " ", -1);
  g_autofree char *path = g_build_filename(collection->folder, output, NULL);
  g_strv_builder_add(builder, found);
  g_strv_builder_addv(builder, (const char **)words);
  g_strv_builder_add_many(builder, path, separator, NULL);
  g_strv_builder_addv(builder, (const char **)collection->program);
  g_auto(GStrv) argv = g_strv_builder_end(builder);

  fprintf(stderr, "waveport: running %s under %s\n", *collection->program, tool);
  g_auto(ProcessResult) result = {0};
  g_clear_error(&collection->failure);
  if (!process_run((const char *const *)argv, &(ProcessOptions){.merge_output = true}, &result,
                   &collection->failure))
    return;
  fputs(result.out, stderr);
  g_autofree char *log = NULL;
  if (result.status && g_file_get_contents(path, &log, NULL, NULL))
    fprintf(stderr, "%.*s", (int)strcspn(log, "\""), log);
  if (result.status) fail(&collection->failure, "%s ended with status %d", tool, result.status);
  collection->succeeded += !result.status;
}

// Clocks are left alone, so that times are those of a normal run.
static void collect_nvidia(Collection *collection, unsigned launches) {
  g_autofree char *options = g_strdup_printf(
      "--set full --clock-control none --launch-count %u --csv --page raw --log-file", launches);
  run_tool(collection, "nsys",
           "profile --trace=cuda --cuda-graph-trace=node --sample=none --export=sqlite "
           "--force-overwrite=true --output",
           "timeline", NULL);
  run_tool(collection, "ncu", options, "counters.csv", NULL);
}

static void collect_amd(Collection *collection, unsigned launches) {
  run_tool(collection, "rocprofv3",
           "--kernel-trace --memory-copy-trace --output-format csv --output-file run "
           "--output-directory",
           "timeline", "--");
  for (size_t i = 0; collection->succeeded && i < G_N_ELEMENTS(amd_passes); i++) {
    g_autofree char *output = g_strdup_printf("counters%zu", i + 1);
    g_autofree char *options =
        g_strdup_printf("--pmc %s --kernel-iteration-range [1-%u] --output-format csv "
                        "--output-file run --output-directory",
                        amd_passes[i], launches);
    run_tool(collection, "rocprofv3", options, output, "--");
  }
}

static bool has_amd_code(const char *path) {
  CodeobjImages images = {0};
  CodeobjError ignored;
  bool found = codeobj_find_in_file(path, &images, &ignored) && images.count;
  codeobj_images_clear(&images);
  return found;
}

bool profile_collect(const char *const *program, const char *folder, unsigned launches,
                     GError **error) {
  g_autofree char *path = g_find_program_in_path(*program);
  if (!path) return fail(error, "cannot run %s: no such program", *program);
  if (!folder_make(folder, error)) return false;

  Collection collection = {program, folder, 0, NULL};
  bool amd = has_amd_code(path);
  if (!amd) collect_nvidia(&collection, launches);
  if (!collection.succeeded && !collection.failure) collect_amd(&collection, launches);
  g_autoptr(GError) failure = collection.failure;
  if (collection.succeeded) return true;
  if (failure) return fail(error, "%s", failure->message);
  return fail(error, "%s",
              amd ? "rocprofv3 is not in PATH. Without an AMD GPU, use 'waveport run --profile'"
                  : "no profiler is in PATH: install ncu or nsys (NVIDIA), or rocprofv3 (AMD)");
}
