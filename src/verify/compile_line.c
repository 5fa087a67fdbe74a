#include "verify/compile_line.h"

#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool has_prefix_in(const char *word, const char *const *prefixes) {
  while (*prefixes && !g_str_has_prefix(word, *prefixes)) prefixes++;
  return *prefixes;
}

static bool has_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void add_folder(CompileLine *line, char *flag, char *folder) {
  if (!has_file(folder, "hip/hip_runtime.h")) {
    g_ptr_array_add(line->folders, folder);
    return;
  }
  g_ptr_array_add(line->flags, g_str_has_prefix(flag, "-I") ? "-I" : flag);
  g_ptr_array_add(line->flags, folder);
}

// What concerns only the outputs, the link or the messages.
static bool is_irrelevant(const char *word) {
  return g_strv_contains(WORDS("-c", "-w", "-MD", "-MMD", "-MP", "-shared", "-fsyntax-only",
                               "--hip-link", "-rdynamic"),
                         word) ||
         has_prefix_in(word, WORDS("-W", "-R", "-l", "-L", "-fdiagnostics-", "-ferror-limit"));
}

static bool is_known_setting(const char *word) {
  return has_prefix_in(word, WORDS("-D", "-U", "-O", "-f", "-m", "-g", "-std=", "-pthread",
                                   "--offload-arch=", "--rocm-path=")) &&
         !has_prefix_in(word, WORDS("-fopenmp", "-fmodule", "-fplugin")) &&
         !g_str_equal(word, "-mllvm");
}

static bool read_words(CompileLine *line, char *const *word) {
  bool is_hip = false;
  unsigned archs = 0;
  for (; *word; word++) {
    archs += g_str_has_prefix(*word, "--offload-arch=");
    if (word[1] && g_str_equal(*word, "-x")) {
      is_hip = g_str_equal(*++word, "hip");
    } else if (word[1] && g_strv_contains(WORDS("-o", "-MF", "-MT", "-MQ", "-Xlinker"), *word)) {
      word++;
    } else if (word[1] &&
               g_strv_contains(WORDS("-I", "-isystem", "-iquote", "-idirafter"), *word)) {
      add_folder(line, *word, word[1]);
      word++;
    } else if (g_str_has_prefix(*word, "-I")) {
      add_folder(line, *word, *word + strlen("-I"));
    } else if (g_str_equal(*word, "--cuda-device-only")) {
      line->for_host = false;
    } else if (g_str_equal(*word, "--cuda-host-only")) {
      line->for_device = false;
    } else if (word[1] && g_str_has_prefix(*word, "-Xarch_") && is_known_setting(word[1])) {
      g_ptr_array_add(line->flags, *word++);
      g_ptr_array_add(line->flags, *word);
    } else if (**word != '-' && **word != '@') {
      if (is_hip) g_ptr_array_add(line->sources, *word);
    } else if (!is_irrelevant(*word)) {
      if (!is_known_setting(*word)) return false;
      g_ptr_array_add(line->flags, *word);
    }
  }
  // Clang gives every GPU the same header, which is made for one.
  line->for_device &= archs == 1;
  return line->sources->len > 0;
}

CompileLine *compile_line_read(char *const *argv) {
  g_autoptr(CompileLine) line = g_new(CompileLine, 1);
  *line = (CompileLine){g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), true, true};
  g_ptr_array_add(line->flags, argv[0]);
  return read_words(line, argv + 1) ? g_steal_pointer(&line) : NULL;
}

void compile_line_free(CompileLine *line) {
  g_ptr_array_unref(line->flags);
  g_ptr_array_unref(line->folders);
  g_ptr_array_unref(line->sources);
  g_free(line);
}

bool compile_line_finds(const CompileLine *line, const char *header) {
  for (unsigned i = 0; i < line->folders->len; i++)
    if (has_file(line->folders->pdata[i], header)) return true;
  return false;
}
