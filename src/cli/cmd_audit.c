#include "cli/cli.h"
#include "port/port.h"

static gboolean all;

static const GOptionEntry options[] = {
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "List every construct, kernel and finding", NULL},
    G_OPTION_ENTRY_NULL,
};

static int run(const Invocation *invocation) {
  if (invocation->operand_count != 1) return cli_complain("audit takes one file or folder");
  PortOptions audit = {.mode = PORT_AUDIT,
                       .constructs = all || invocation->format == FORMAT_JSON,
                       .detailed = all || invocation->format != FORMAT_TEXT,
                       .archs = invocation->archs,
                       .arch_count = invocation->arch_count};
  g_autoptr(Report) report = report_new("audit");
  g_autoptr(GError) error = NULL;
  if (!port_run(invocation->operands[0], &audit, report, &error)) return cli_fail(error);
  return cli_finish(invocation, report);
}

const Command cmd_audit = {
    .name = "audit",
    .order = 10,
    .usage = "PATH",
    .summary = "Say what is in CUDA code, and what a port will take",
    .examples = "Examples:\n"
                "  waveport audit my-project\n"
                "  waveport audit kernel.cu --all\n",
    .options = options,
    .default_arch = "gfx942",
    .run = run,
};
