// Any text, as a CuTe layout: evaluated and drawn. A second line partitions it among threads.
#include "cutlass/layout.h"
#include "fuzz.h"

// What is printed for a layout reads back as the same.
static void check_round_trip(const char *text) {
  g_autoptr(Algebra) first = algebra_new(), second = algebra_new();
  g_autoptr(GError) error = NULL;
  const Term *term = layout_evaluate(first, text, &error);
  g_assert_true(!term != !error);
  if (!term || !term_is_layout(term)) return;
  g_autofree char *printed = term_print(term, false);
  const Term *again = layout_evaluate(second, printed, NULL);
  g_autofree char *reprinted = again ? term_print(again, false) : NULL;
  if (again) g_assert_cmpstr(reprinted, ==, printed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
  char *partition = text, *expression = strsep(&partition, "\n");
  check_round_trip(expression);
  const Arch *archs[] = {arch_find("sm_90"), arch_find("gfx942")};
  LayoutOptions options = {.partition = partition,
                           .element_bytes = 1 << size % 4,
                           .archs = archs,
                           .arch_count = G_N_ELEMENTS(archs)};
  g_autoptr(Report) report = report_new("cutlass layout");
  layout_report((char *[]){expression, NULL}, &options, report, NULL);
  return 0;
}
