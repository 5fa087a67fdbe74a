// Reading compilers' messages and builds' commands.
#include "toolchain/commands.h"
#include "toolchain/diagnostics.h"

#include <string.h>

static bool is_library(const char *file) { return g_str_has_prefix(file, "/rocm/"); }

static void test_forms(void) {
  static const struct {
    const char *output, *file;
    unsigned line;
    const char *message;
  } cases[] = {
      {"a b.cu:3:7: fatal error: 'x.h' file not found\r\n    3 | f(); error: no\n", "/w/a b.cu", 3,
       "'x.h' file not found"},
      {"k.cu(12): error: identifier \"x\" is undefined\n", "/w/k.cu", 12,
       "identifier \"x\" is undefined"},
      {"error: k.cu:4:0: local memory (9) exceeds limit\n", "/w/k.cu", 4,
       "local memory (9) exceeds limit"},
      {"lld: error: undefined symbol: f\nclang++: error: amdgcn-link command failed\n", NULL, 0,
       "undefined symbol: f"},
      {"nvcc fatal   : Unknown option '-y'\n", NULL, 0, "Unknown option '-y'"},
      {"a.c:(.text+0x5): undefined reference to `f'\ncollect2: error: ld returned 1\n", NULL, 0,
       "undefined reference to `f'"},
      {"Makefile:9: *** missing separator.  Stop.\n", "/w/Makefile", 9, "missing separator"},
      {"CMake Error at CMakeLists.txt:2 (add):\n  Cannot\n  find it.\n\n", "/w/CMakeLists.txt", 2,
       "Cannot find it."},
      {"a.cu:1:1: error: twice\na.cu:1:1: error: twice\n", "/w/a.cu", 1, "twice"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GPtrArray) diagnostics = diagnostics_parse(cases[i].output, "/w");
    g_assert_cmpuint(diagnostics->len, ==, 1);
    const Diagnostic *diagnostic = diagnostics->pdata[0];
    g_assert_cmpint(diagnostic->severity, ==, SEVERITY_ERROR);
    g_assert_cmpstr(diagnostic->place.file, ==, cases[i].file);
    g_assert_cmpuint(diagnostic->place.line, ==, cases[i].line);
    g_assert_cmpstr(diagnostic->message, ==, cases[i].message);
  }
}

static void test_user_place(void) {
  g_autoptr(GPtrArray) diagnostics =
      diagnostics_parse("In file included from a.cu:1:\n"
                        "/rocm/x.h:5:1: error: first\n"
                        "a.cu:7:1: note: candidate function\n"
                        "/rocm/x.h:6:1: note: in instantiation of f\n"
                        "a.cu:9:2: note: in instantiation of g\n"
                        "In file included from a.cu:2:\n"
                        "In file included from b.h:3:\n"
                        "/rocm/y.h:5:1: error: second\n",
                        NULL);
  g_assert_cmpuint(diagnostic_user_place(diagnostics->pdata[0], is_library).line, ==, 9);
  g_assert_cmpstr(diagnostic_user_place(diagnostics->pdata[1], is_library).file, ==, "b.h");
}

static void test_make_output(void) {
  g_autoptr(GPtrArray) commands = commands_read_make_output(
      "echo nvcc a.cu\n"
      "make[1]: Entering directory '/w/my lib'\n"
      "cd src && bash '/w/hip-launcher' --arch=gfx942 nvcc -DS='a;b' \\\n -c k.cu -o k.o 2>&1\n"
      "make[1]: Leaving directory '/w/my lib'\n"
      "nvcc -M m.cpp > m.d; nvcc `pkg-config --cflags x` -x cu m.cpp k.o -lm -lineinfo\n"
      "g++-12 -include first.c -c h.c\n",
      "/w");
  g_autoptr(GString) seen = g_string_new(NULL);
  for (unsigned i = 0; i < commands->len; i++) {
    const CompileCommand *command = commands->pdata[i];
    g_autofree char *flags = g_strjoinv(" ", command->flags);
    g_string_append_printf(seen, "%s %d %s\n", command->file, command->language == LANGUAGE_GPU,
                           flags);
  }
  g_assert_cmpstr(
      seen->str, ==,
      "/w/my lib/src/k.cu 1 -DS=a;b\n/w/m.cpp 1 -lineinfo\n/w/h.c 0 -include first.c\n");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/diagnostics/forms", test_forms);
  g_test_add_func("/diagnostics/user-place", test_user_place);
  g_test_add_func("/commands/make-output", test_make_output);
  return g_test_run();
}
