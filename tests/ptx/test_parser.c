// The PTX parser on fragments, modules and malformed text.
#include "ptx/ptx.h"
#include "ptx/usage.h"

#include <string.h>

static PtxModule *fragment(const char *text, const PtxStatement **statements) {
  g_autoptr(GError) error = NULL;
  PtxModule *module = ptx_parse_fragment(text, &error);
  g_assert_no_error(error);
  *statements = ((PtxFunction *)module->functions->pdata[0])->statements;
  return module;
}

static void test_operands(void) {
  const PtxStatement *s;
  g_autoptr(PtxModule) module = fragment("@!p ld.global.L2::128B.v2.f32 {%0, _}, [%2 + 4*4 - 2];"
                                         "shfl.sync.up.b32 r|q, %%tid.x, -0f3F800000, 1.5e+1;"
                                         "st.u32 [%0+%1], (1 << 4 | 0b11) > 3 ? 010 : 2",
                                         &s);
  g_assert_true(s[0].guard->negated);
  g_assert_cmpstr(s[0].modifiers[1], ==, "L2::128B");
  g_assert_cmpint(ptx_instruction_space(&s[0]), ==, PTX_SPACE_GLOBAL);
  g_assert_cmpuint(ptx_instruction_vector(&s[0]), ==, 2);
  g_assert_cmpuint(ptx_instruction_type(&s[0], 0)->bits, ==, 32);
  g_assert_cmpint(s[0].operands[0].items[1].kind, ==, PTX_SINK);
  g_assert_cmpint(s[0].operands[1].value, ==, 14);
  g_assert_cmpint(s[0].operands[1].items[0].value, ==, 2);
  g_assert_cmpint(s[1].operands[0].kind, ==, PTX_PAIR);
  g_assert_cmpstr(s[1].operands[1].name, ==, "%tid");
  g_assert_cmpstr(s[1].operands[1].component, ==, "x");
  g_assert_cmphex(s[1].operands[2].value, ==, 0xbf800000);
  g_assert_cmpfloat(s[1].operands[3].real, ==, 15);
  g_assert_cmpint(s[2].operands[0].items[0].kind, ==, PTX_EXPRESSION);
  g_assert_cmpint(s[2].operands[1].value, ==, 8);
}

static void test_scopes(void) {
  const PtxStatement *s;
  g_autoptr(PtxModule) module = fragment("{ .reg .b32 t<3>, u; L: mov.b32 t2, t3;"
                                         "{ .reg .f32 u; bra L; L: mov.f32 u, 0; } bra L; } }",
                                         &s);
  g_assert_true(s[4].operands[0].variable == s[1].variable);
  g_assert_cmpuint(s[4].operands[0].element, ==, 2);
  g_assert_null(s[4].operands[1].variable);
  g_assert_cmpint(s[7].operands[0].label, ==, 8);
  g_assert_cmpuint(s[9].operands[0].variable->slot, ==, 4);
  g_assert_cmpint(s[11].operands[0].label, ==, 3);
}

static const char module_text[] =
    ".version 9.0\r\n.target sm_90\n.address_size 64\n"
    ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n"
    ".global .align 1 .b8 $str[3] = {104, 105};\n"
    ".extern .shared .align 16 .b8 dynamic[];\n"
    ".visible .entry k(.param .u64 .ptr .align 1 k_0, .param .align 4 .b8 k_1[12])\n"
    ".maxntid 128, 2, 1 .minnctapersm 4 {\n"
    ".loc 1 9 3\n.loc 1 4 1, function_name $L__s0, inlined_at 1 9 3\n"
    ".loc 2 70 1, function_name $L__s1+4, inlined_at 1 4 1\n"
    "call.uni (r), vprintf, (); ret; }\n"
    ".file 1 \"a b.cu\", 0, 0\n.section .debug_str { $L__s0: .b8 95,0 }\n";

static void test_module(void) {
  g_autoptr(GError) error = NULL;
  g_autoptr(PtxModule) module = ptx_parse_module(module_text, &error);
  g_assert_no_error(error);
  g_assert_cmpstr(module->target, ==, "sm_90");
  g_assert_cmpstr(ptx_file_name(module, 1), ==, "a b.cu");
  g_assert_true(((PtxVariable *)module->variables->pdata[1])->external);
  g_assert_cmpuint(module->functions->len, ==, 1);
  const PtxFunction *kernel = module->functions->pdata[0];
  g_assert_cmpuint(((PtxVariable *)kernel->parameters->pdata[1])->size, ==, 12);
  g_assert_cmpuint(kernel->max_threads[1], ==, 2);
  g_assert_cmpuint(kernel->min_blocks, ==, 4);
  g_assert_cmpint(kernel->statements[0].operands[2].kind, ==, PTX_LIST);
  g_assert_cmpuint(kernel->statements[0].location->inlined_at->inlined_at->line, ==, 9);
}

static void assert_refused(const char *text, const char *message) {
  g_autoptr(GError) error = NULL;
  g_assert_null(ptx_parse_fragment(text, &error));
  g_assert_cmpstr(error->message, ==, message);
}

static void test_errors(void) {
  assert_refused("add.u32 %0 %1;", "expected ';', found '%1'");
  assert_refused("ld.u32 %0, [%1", "expected ']', but the PTX ends");
  assert_refused("mov.u32 %0, 1/0;", "a constant is divided by zero");
  assert_refused("mov.f32 %0, 0f3F;", "expected a number of at most 64 bits, found '0f3F'");
  assert_refused(".reg .b32 r<99999999>;", "more than 4194304 registers are declared");
  g_autofree char *braces = g_strnfill(100000, '{');
  assert_refused(braces, "scopes nest more than 64 deep");
  for (const char *c = "{[(-"; *c; c++) {
    g_autofree char *deep = g_strnfill(100000, *c), *text = g_strconcat("mov ", deep, NULL);
    assert_refused(text, "an operand nests more than 64 deep");
  }
}

static void test_truncated_modules(void) {
  for (size_t length = 0; length < strlen(module_text); length++) {
    g_autofree char *text = g_strndup(module_text, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) module = ptx_parse_module(text, &error);
    g_assert_true(module || g_str_has_prefix(error->message, "PTX line "));
  }
}

static void test_usage(void) {
  const char *log = "ptxas info    : Compiling entry function 'ab' for 'sm_90'\n"
                    "ptxas info    : Used 8 registers, used 0 barriers\n"
                    "ptxas info    : Compiling entry function 'a' for 'sm_90'\n"
                    "    48 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads\n"
                    "ptxas info    : Used 24 registers, used 1 barriers, 4096 bytes smem\n";
  PtxUsage usage;
  g_assert_true(ptx_read_usage(log, "a", &usage));
  g_assert_cmpmem(&usage, sizeof usage, (&(PtxUsage){24, 4096, 48, 12}), sizeof usage);
  g_assert_true(ptx_read_usage(log, NULL, &usage));
  g_assert_cmpmem(&usage, sizeof usage, (&(PtxUsage){8, 0, 0, 0}), sizeof usage);
  g_assert_false(ptx_read_usage(log, "b", &usage));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/ptx/operands", test_operands);
  g_test_add_func("/ptx/scopes", test_scopes);
  g_test_add_func("/ptx/module", test_module);
  g_test_add_func("/ptx/errors", test_errors);
  g_test_add_func("/ptx/truncated-modules", test_truncated_modules);
  g_test_add_func("/ptx/usage", test_usage);
  return g_test_run();
}
