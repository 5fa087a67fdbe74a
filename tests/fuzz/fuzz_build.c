// Any text, as each kind of build file: porting it twice equals porting it once.
#include "fuzz.h"
#include "port/build/build.h"

static GString *port(const char *name, const char *text, size_t size) {
  g_autoptr(Report) report = report_new("port");
  return build_port(&(BuildFile){name, name, text, size, "waveport"}, report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const names[] = {"Makefile", "CMakeLists.txt", "setup.py", "meson.build"};
  g_autoptr(GString) text = g_string_new_len((const char *)data, size);
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autoptr(GString) once = port(names[i], text->str, text->len);
    g_autoptr(GString) twice = once ? port(names[i], once->str, once->len) : NULL;
    if (twice) g_assert_cmpstr(twice->str, ==, once->str);
  }
  return 0;
}
