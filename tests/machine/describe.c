// For test_decode.py. Reads encodings, a 64-bit hexadecimal number a line, and prints a line of
// JSON for each: what the decoder makes of it, and whether the machine can translate it.
#include "vgpu/machine/translate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_operand(const IsaOperand *operand) {
  printf("{\"file\":%d,\"index\":%d,\"count\":%d,\"value\":%" PRIu64 ",\"bytes\":%u,\"part\":%d,"
         "\"part_high\":%d,\"abs\":%d,\"neg\":%d,\"neg_high\":%d,\"sext\":%d}",
         operand->file, operand->index, operand->count, operand->value,
         isa_type_bytes(operand->type), operand->part, operand->part_high, operand->abs,
         operand->neg, operand->neg_high, operand->sign_extend);
}

static bool translates(uint64_t bits, unsigned size) {
  const uint32_t index_off = 0xbf9c0000, end_program = 0xbf810000;
  uint32_t words[4];
  memcpy(words, &bits, sizeof bits);
  words[size / 4] = index_off;
  words[size / 4 + 1] = end_program;
  static Translator translator;
  MachineCode *code = machine_code_new(words, size + 8);
  translate_block(&translator, code, (uintptr_t)words, FLAVOUR_OBSERVED | FLAVOUR_MODAL);
  machine_code_free(code);
  return !translator.unsupported;
}

static void describe(uint64_t bits) {
  IsaInstruction x;
  if (!isa_decode(&bits, sizeof bits, &x)) {
    puts("null");
    return;
  }
  printf("{\"name\":\"%s\",\"size\":%d,\"has_operands\":%d,\"translates\":%d,\"offset\":%d,"
         "\"offset2\":%d,\"clamp\":%d,\"omod\":%d,\"rest\":%d,\"scope\":%d,\"lds\":%d,\"idxen\":%d,"
         "\"offen\":%d,\"cbsz\":%d,\"abid\":%d,\"blgp\":%d,\"row_mask\":%d,\"bank_mask\":%d,"
         "\"bound_ctrl\":%d,\"dpp_sources\":[",
         isa_name(&x).text, x.size, x.opcode->form != ISA_UNSUPPORTED && x.opcode->form != ISA_NOP,
         translates(bits, x.size), x.immediate, x.immediate2, x.clamp, x.omod, x.rest, x.scope,
         x.to_lds, x.indexed, x.offset_in_vgpr, x.cbsz, x.abid, x.blgp, x.dpp.row_mask,
         x.dpp.bank_mask, x.dpp.zero_fill);
  for (int lane = 0; x.dpp.present && lane < MACHINE_LANES; lane++)
    printf("%s%d", lane ? "," : "", isa_dpp_source(x.dpp.control, lane));
  printf("],\"dst\":");
  print_operand(&x.dst);
  printf(",\"mask_dst\":");
  print_operand(&x.mask_dst);
  for (int i = 0; i < ISA_SOURCES; i++) {
    printf(i ? "," : ",\"src\":[");
    print_operand(&x.src[i]);
  }
  puts("]}");
}

int main(void) {
  for (char line[32]; fgets(line, sizeof line, stdin);) describe(strtoull(line, NULL, 16));
  return 0;
}
