// Takes any text through every pass of the porter, inline PTX among them.
#include "fuzz.h"
#include "port/passes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *path = fuzz_file("fuzz.cu", data, size);
  PortOptions options = {.mode = PORT_DIFF, .cuda_names = size % 4 == 0, .constructs = true};
  g_autoptr(Tree) tree = tree_open(path, &options, NULL);
  g_assert_nonnull(tree);
  survey_tree(tree);
  unit_port(tree, tree->files->pdata[0]);
  verdicts_settle(tree);
  return 0;
}
