// waveport map: a kernel's mechanisms and their AMD equivalents, and a CUTLASS GEMM on CK.
#include "cli/cli.h"

#include "cutlass/map.h"

static char *cutlass, *name, *output;
static gboolean verify;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write a CUTLASS GEMM's Composable Kernel code here", "DIR"},
    {"verify", 0, 0, G_OPTION_ARG_NONE, &verify, "Build that code, and test it on the virtual GPU",
     NULL},
    {"kernel", 'k', 0, G_OPTION_ARG_FILENAME, &name, "Map only this kernel or alias", "NAME"},
    {"cutlass", 0, 0, G_OPTION_ARG_FILENAME, &cutlass, "CUTLASS's checkout (CUTLASS_DIR)", "DIR"},
    G_OPTION_ENTRY_NULL,
};

static int run(const Invocation *invocation) {
  if (invocation->operand_count != 1) return cli_complain("map takes one file");
  if (verify && !output) return cli_complain("--verify needs -o DIR");
  for (unsigned i = 0; i < invocation->arch_count; i++)
    if (invocation->archs[i]->vendor != VENDOR_AMD)
      return cli_complain("map takes AMD architectures, and %s is not one",
                          invocation->archs[i]->name);
  MapOptions chosen = {cutlass,
                       invocation->archs,
                       invocation->arch_count,
                       (const char *const *)invocation->rest,
                       name,
                       output,
                       verify};
  g_autoptr(Report) report = report_new("map");
  g_autoptr(GError) error = NULL;
  return map_file(invocation->operands[0], &chosen, report, &error) ? cli_finish(invocation, report)
                                                                    : cli_fail(error);
}

const Command cmd_map = {
    .name = "map",
    .order = 100,
    .usage = "FILE [-- NVCC-FLAG...]",
    .summary = "State what makes a kernel fast, and its HIP or Composable Kernel equivalent",
    .examples = "Examples:\n"
                "  waveport map kernel.cu --arch gfx942\n"
                "  waveport map cutlass_gemm.cu -o ck_gemm --verify\n",
    .options = options,
    .default_arch = "gfx942",
    .run = run,
};
