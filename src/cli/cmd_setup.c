// waveport setup: runs the source tree's set-up script, so that an installed copy can get its SDK.
#include "base/embedded.h"
#include "base/files.h"
#include "cli/cli.h"

static const char *const needed[] = {"scripts/setup", "scripts/hip-sdk", "data/build/hip-launcher"};

static bool unpack(const char *folder, GError **error) {
  for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
    g_autofree char *path = g_build_filename(folder, needed[i], NULL);
    if (!file_write(path, embedded_file(needed[i]), -1, 0700, error)) return false;
  }
  return true;
}

static int run(const Invocation *invocation) {
  char *part = invocation->operand_count ? invocation->operands[0] : "sdk";
  if (invocation->operand_count > 1 ||
      !g_strv_contains((const char *[]){"sdk", "cutlass", NULL}, part))
    return cli_complain("setup takes sdk or cutlass");
  g_autoptr(GError) error = NULL;
  g_autoptr(ScratchFolder) folder = scratch_folder_new(&error);
  if (!folder || !unpack(folder, &error)) return cli_fail(error);
  // It keeps our terminal, where sudo may ask for a password.
  g_autofree char *script = g_build_filename(folder, needed[0], NULL);
  int status;
  if (!g_spawn_sync(NULL, (char *[]){"bash", script, part, NULL}, NULL,
                    G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                    &status, &error))
    return cli_fail(error);
  if (status != 0) return cli_complain("the set-up did not finish");
  puts("Ready. 'waveport doctor' shows what is in use.");
  return cli_flush();
}

const Command cmd_setup = {
    .name = "setup",
    .order = 210,
    .usage = "[sdk | cutlass]",
    .summary = "Get a HIP compiler where no ROCm is installed, or CUTLASS's headers",
    .examples = "Examples:\n"
                "  waveport setup            ROCm's headers from Debian, in ~/.cache/waveport\n"
                "  waveport setup cutlass    from NVIDIA's wheel, in the same folder\n",
    .has_no_report = true,
    .run = run,
};
