// Any text, as a module and as an asm statement, gives a result or an error.
#include "fuzz.h"
#include "ptx/ptx.h"

#include <string.h>

static void check_function(const PtxFunction *function, size_t size) {
  for (unsigned i = 0; i < function->statement_count; i++) {
    const PtxStatement *statement = &function->statements[i];
    g_assert_true(statement->begin <= statement->end && statement->end <= size);
    if (statement->kind != PTX_INSTRUCTION) continue;
    g_assert_cmpuint(ptx_instruction_vector(statement), >=, 1);
    for (unsigned k = 0; k < statement->operand_count; k++)
      g_assert_cmpint(statement->operands[k].label, <, (int)function->statement_count);
  }
}

static void check_parser(PtxModule *(*parse)(const char *, GError **), const char *text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(PtxModule) module = parse(text, &error);
  g_assert_true(!module != !error);
  for (unsigned i = 0; module && i < module->functions->len; i++)
    check_function(module->functions->pdata[i], strlen(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *text = g_strndup((const char *)data, size);
  check_parser(ptx_parse_module, text);
  check_parser(ptx_parse_fragment, text);
  return 0;
}
