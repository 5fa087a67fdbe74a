// waveport compile: a HIP compiler's command, made faster by precompiled headers.
#include "cli/cli.h"
#include "verify/precompiled.h"

static int run(const Invocation *invocation) {
  if (invocation->operand_count || !*invocation->rest)
    return cli_complain("give the compiler's command after --");
  g_auto(ProcessResult) result = {0};
  g_autoptr(GError) error = NULL;
  if (!precompiled_run(invocation->rest, &result, &error)) return cli_fail(error);
  fwrite(result.out, 1, result.out_size, stdout);
  fputs(result.err, stderr);
  return result.status ? result.status : cli_flush();
}

const Command cmd_compile = {
    .name = "compile",
    .order = 190,
    .usage = "-- COMPILER ARGUMENT...",
    .summary = "Run a HIP compile with its opening headers precompiled",
    .examples = "Examples:\n"
                "  waveport compile -- hipcc --offload-arch=gfx942 -c -x hip kernel.cu\n"
                "  HIP_PRECOMPILER=waveport make HIP=1      for every compile of a ported build\n",
    .has_no_report = true,
    .run = run,
};
