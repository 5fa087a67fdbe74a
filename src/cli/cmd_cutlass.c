// waveport cutlass: explains configurations, evaluates layouts, and searches a checkout.
#include "cli/cli.h"

#include "cutlass/find.h"
#include "cutlass/layout.h"
#include "cutlass/resolve.h"
#include "toolchain/cutlass.h"

static char *cutlass, *partition, *svg;
static int element_bytes = 4, vector, limit = 8;
static gboolean quick;

static const GOptionEntry options[] = {
    {"cutlass", 0, 0, G_OPTION_ARG_FILENAME, &cutlass, "The checkout (CUTLASS_DIR)", "DIR"},
    {"quick", 0, 0, G_OPTION_ARG_NONE, &quick, "explain: compile no kernel, and give no registers",
     NULL},
    {"tv", 0, 0, G_OPTION_ARG_FILENAME, &partition,
     "layout: partition it by this layout of (thread, value)", "EXPR"},
    {"bytes", 0, 0, G_OPTION_ARG_INT, &element_bytes, "layout: the size of an element (4)", "N"},
    {"vector", 0, 0, G_OPTION_ARG_INT, &vector, "layout: elements that a thread reads at once",
     "N"},
    {"svg", 0, 0, G_OPTION_ARG_FILENAME, &svg, "layout: draw it in this file too", "FILE"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "find: results of each kind (8)", "N"},
    G_OPTION_ENTRY_NULL,
};

static bool explain(const Invocation *invocation, Report *report, GError **error) {
  if (invocation->operand_count != 2) return fail(error, "explain takes one file");
  const char *path = invocation->operands[1];
  g_autofree char *checkout = cutlass_find(cutlass, path, error);
  if (!checkout) return false;
  for (unsigned i = 0; i < MAX(invocation->arch_count, 1); i++) {
    ResolveOptions chosen = {checkout, invocation->arch_count ? invocation->archs[i] : NULL,
                             (const char *const *)invocation->rest, quick};
    if (!explain_file(path, &chosen, report, error)) return false;
  }
  return true;
}

static bool layout(const Invocation *invocation, Report *report, GError **error) {
  const Arch *both[] = {arch_find("sm_90"), arch_find("gfx942")};
  bool given = invocation->arch_count;
  LayoutOptions chosen = {partition,
                          element_bytes,
                          vector,
                          svg,
                          given ? invocation->archs : both,
                          given ? invocation->arch_count : G_N_ELEMENTS(both)};
  return layout_report(invocation->operands + 1, &chosen, report, error);
}

static bool find(const Invocation *invocation, Report *report, GError **error) {
  if (limit < 1) return fail(error, "--limit must be 1 or more");
  g_autofree char *checkout = cutlass_find(cutlass, NULL, error);
  return checkout && find_in_checkout(checkout, invocation->operands + 1, limit, report, error);
}

static const struct {
  const char *name, *title;
  bool (*run)(const Invocation *invocation, Report *report, GError **error);
} actions[] = {
    {"explain", "cutlass explain", explain},
    {"layout", "cutlass layout", layout},
    {"find", "cutlass find", find},
};

static int run(const Invocation *invocation) {
  for (size_t i = 0; invocation->operand_count >= 2 && i < G_N_ELEMENTS(actions); i++) {
    if (!g_str_equal(invocation->operands[0], actions[i].name)) continue;
    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = report_new(actions[i].title);
    return actions[i].run(invocation, report, &error) ? cli_finish(invocation, report)
                                                      : cli_fail(error);
  }
  return cli_complain("cutlass takes 'explain FILE', 'layout EXPR' or 'find WORDS'");
}

const Command cmd_cutlass = {
    .name = "cutlass",
    .order = 90,
    .usage = "(explain FILE [-- NVCC-FLAG...] | layout EXPR... | find WORD...)",
    .summary = "Explain a CUTLASS kernel, evaluate a CuTe layout, or search CUTLASS",
    .examples = "Examples:\n"
                "  waveport cutlass explain gemm.cu --arch sm_90 -- -DTILE=128\n"
                "  waveport cutlass layout 'composition((6,2):(8,2), (4,3):(3,1))'\n"
                "  waveport cutlass layout 'Sw<3,3,3> o (8,64):(64,1)' --bytes 2 --vector 8\n"
                "  waveport cutlass find hopper fp8 grouped gemm\n",
    .options = options,
    .default_arch = "",
    .run = run,
};
