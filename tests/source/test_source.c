#include "source/edits.h"
#include "source/evaluate.h"
#include "source/functions.h"

static Source *parse(const char *text) {
  return source_from_text("a.cu", text, strlen(text), NULL);
}

static void test_tokens(void) {
  g_autoptr(Source) source =
      parse("#include <a/b.h>\nk<T<1>> << <1'0, x>>>(u8\"\\\"\", 1e+3f) // c\\\n d\n>>= R\"(\")\"");
  g_autoptr(GString) joined = g_string_new(NULL);
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++)
    g_string_append_printf(joined, "%.*s|", token->length, token->text);
  g_assert_cmpstr(
      joined->str, ==,
      "#|include|<a/b.h>|k|<|T|<|1|>>|<< <|1'0|,|x|>>>|(|u8\"\\\"\"|,|1e+3f|)|>>=|R\"(\")\"|");
  g_assert_true(token_is(source_launch(span_find(source->tokens, "<< <")).name, "k"));
  g_assert_cmpuint(source->tokens.end[-1].line, ==, 4);
}

static void test_functions_across_branches(void) {
  g_autoptr(Source) source =
      parse("namespace n { struct S { S() : a{1}, b(2) {} int a, b; };\n"
            "template <int N = 1> __global__ void __launch_bounds__(1) k() {\n"
            "#if A\nif (x) {\n#else\nif (y) {\n#endif\n} last; }\n"
            "int table[] = {f(1)};\n"
            "__device__ T operator()(T t) const { return t; } }");
  g_autoptr(GArray) functions = functions_find(source);
  g_assert_cmpuint(functions->len, ==, 3);
  const Function *kernel = function_at(functions, span_find(source->tokens, "last"));
  g_assert_true(kernel && kernel->kernel && token_is(kernel->name, "k"));
  g_assert_true(g_array_index(functions, Function, 2).device);
}

static void test_constants(void) {
  g_autoptr(Source) source =
      parse("#define A (1 << 4)\n#define LOOP LOOP\nconstexpr int B = A * 2, "
            "C = B > 8 ? sizeof(float4) : 1;\nenum { D = (int)C + 0x10 };");
  g_autoptr(Constants) constants = constants_new();
  constants_add(constants, source);
  static const struct {
    const char *text;
    Constant value;
  } cases[] = {{"D - 1 - 1", {true, 30}},
               {"0 && x", {true, 0}},
               {"LOOP", {0}},
               {"1 / 0", {0}},
               {"1.5", {0}}};
  for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Source) expression = parse(cases[i].text);
    Constant value = constants_evaluate(constants, expression->tokens);
    g_assert_cmpint(value.known, ==, cases[i].value.known);
    if (value.known) g_assert_cmpint(value.number, ==, cases[i].value.number);
  }
}

// Replacing each token with itself gives the text back, whatever the text.
static void test_lexing_loses_no_byte(void) {
  static const char *const pieces[] = {
      "#if ", "#else", "#endif", "#define ", "#include ", "\n",     "\r",   "\\\n", "/*",
      "*/",   "//",    "\"",     "'",        "R\"(",      "<<<",    ">>>",  "<",    ">",
      "(",    ")",     "{",      "}",        " ",         "a",      "1.e",  "\xE9", ";",
      ",",    "##",    "\\",     ":",        "=",         "const ", "enum "};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 20000; round++) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int n = g_rand_int_range(random, 0, 40); n > 0; n--)
      g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    if (strstr(text->str, "\r\n")) continue; // Edits would give bare line feeds a carriage return.
    g_autoptr(Source) source = parse(text->str);
    g_autoptr(Edits) edits = edits_new(source);
    for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
      g_autofree char *same = token_text(token);
      edits_replace(edits, (Span){token, token + 1}, same);
      g_assert_true(token_statement_begin(token) <= token && token <= token_statement_last(token));
    }
    g_autofree char *result = edits_apply(edits);
    g_assert_cmpstr(result, ==, text->str);
    g_array_unref(functions_find(source));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/source/tokens", test_tokens);
  g_test_add_func("/source/functions", test_functions_across_branches);
  g_test_add_func("/source/constants", test_constants);
  g_test_add_func("/source/lossless", test_lexing_loses_no_byte);
  return g_test_run();
}
