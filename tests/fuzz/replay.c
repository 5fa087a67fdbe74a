// Stands in for libFuzzer, with any compiler: `fuzz_NAME COUNT FILE...` runs a target on each file,
// then on COUNT damaged copies. The seed is fixed, and a copy that fails is left in $FUZZ_SCRATCH.
#include "fuzz.h"

#include <stdlib.h>

enum { SEED = 11, MOST_CHANGES = 6, LONGEST_PIECE = 48 };

static void damage(GString *text, const GString *donor, GRand *random) {
  size_t at = g_rand_int_range(random, 0, text->len + 1);
  size_t from = g_rand_int_range(random, 0, donor->len + 1);
  size_t length = g_rand_int_range(random, 1, LONGEST_PIECE);
  switch (g_rand_int_range(random, 0, 8)) {
  case 0: g_string_truncate(text, at); break;
  case 1:
  case 2: g_string_erase(text, at, MIN(length, text->len - at)); break;
  case 3:
  case 4: g_string_insert_len(text, at, donor->str + from, MIN(length, donor->len - from)); break;
  default:
    if (at < text->len) text->str[at] = donor->str[from];
  }
}

static void try_input(const GString *text) {
  g_free(fuzz_file("last-input", text->str, text->len));
  // With no byte to spare after it, the sanitizer sees a read past the end.
  g_autofree uint8_t *exact = g_memdup2(text->str, MAX(text->len, 1));
  LLVMFuzzerTestOneInput(exact, text->len);
}

int main(int argc, char **argv) {
  g_assert_cmpint(argc, >, 2);
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  int count = argc - 2;
  g_autofree GString *seeds = g_new0(GString, count);
  for (int i = 0; i < count; i++) {
    g_assert_true(g_file_get_contents(argv[i + 2], &seeds[i].str, &seeds[i].len, NULL));
    try_input(&seeds[i]);
  }
  for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
    g_autoptr(GString) text = g_string_new_len(seeds[round % count].str, seeds[round % count].len);
    for (int changes = g_rand_int_range(random, 1, MOST_CHANGES); changes; changes--)
      damage(text, &seeds[g_rand_int_range(random, 0, count)], random);
    try_input(text);
  }
  for (int i = 0; i < count; i++) g_free(seeds[i].str);
  return 0;
}
