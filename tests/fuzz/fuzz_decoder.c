// Any bytes, as machine code: each word is decoded, and the whole is translated for the
// interpreter.
#include "fuzz.h"
#include "vgpu/machine/translate.h"

static void decode(const uint8_t *code, size_t available) {
  IsaInstruction instruction;
  if (!isa_decode(code, available, &instruction)) return;
  g_assert_true(instruction.size >= 4 && instruction.size <= available);
  IsaName name = isa_name(&instruction);
  g_assert_cmpstr(name.text, !=, "");
  for (int lane = 0; instruction.dpp.present && lane < MACHINE_LANES; lane++)
    g_assert_cmpint(isa_dpp_source(instruction.dpp.control, lane), <, MACHINE_LANES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t at = 0; at < size; at += 4) decode(data + at, size - at);
  size -= size % 4;
  if (!size) return 0;
  static Translator translator;
  g_autofree void *words = g_memdup2(data, size);
  MachineCode *code = machine_code_new(words, size);
  translate_block(&translator, code, (uintptr_t)words, 0);
  translate_block(&translator, code, (uintptr_t)words, FLAVOUR_OBSERVED | FLAVOUR_MODAL);
  machine_code_free(code);
  return 0;
}
