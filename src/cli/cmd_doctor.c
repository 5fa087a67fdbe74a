// waveport doctor: what this machine has, and how to get the rest.
#include "cli/cli.h"
#include "toolchain/doctor.h"

static int run(const Invocation *invocation) {
  if (invocation->operand_count) return cli_complain("doctor takes no path");
  g_autoptr(Report) report = report_new("doctor");
  doctor_examine(report);
  return cli_finish(invocation, report);
}

const Command cmd_doctor = {
    .name = "doctor",
    .order = 200,
    .usage = "",
    .summary = "Say which compilers, SDKs and GPUs there are, and how to get the rest",
    .examples = "Examples:\n"
                "  waveport doctor\n"
                "  waveport doctor --format json\n",
    .run = run,
};
