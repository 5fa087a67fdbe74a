// The three comparisons behind a verdict: output, copies, and the program's own word.
#include "base/vgpu_settings.h"
#include "verify/transfers.h"
#include "verify/trial.h"

#include <string.h>

static GBytes *bytes_of(const char *text) {
  return text ? g_bytes_new_static(text, strlen(text)) : NULL;
}

static void test_output(void) {
  static const struct {
    const char *expected, *repeated, *actual;
    const char *first_difference; // the value that was printed, or NULL for a match
  } cases[] = {
      {"sum 100000000\n", NULL, "sum 100000001\n", "100000001"},
      {"id 18446744073709551615\n", NULL, "id 18446744073709551614\n", "18446744073709551614"},
      {"x=1.000000 y=2\n", NULL, "x=1.000001 y=2.00001\n", NULL},
      {"x=1.0\n", NULL, "x=1.1\n", "1.1"},
      {"x=1.00000\n", NULL, "x=1.00010\n", "1.00010"},
      {"x=0.12345\n", NULL, "x=0.12346\n", NULL},
      {"x=-0.000000 nan 1e+10\n", NULL, "x=0.000000 -nan 1.000001e+10\n", NULL},
      {"x=1.5\n", NULL, "x=nan\n", "nan"},
      {"x=inf\n", NULL, "x=-inf\n", "-inf"},
      {"hash 1000000e5\n", NULL, "hash 1000001e5\n", "1000001e5"},
      {"\xef\xbb\xbf"
       "a  1\r\n\r\n",
       NULL, "a\t1", NULL},
      {"Kernel time: 1.5 ms, 20 GB/s, 7 left\n", NULL, "Kernel time: 90 ms, 0.1 GB/s, 7 left\n",
       NULL},
      {"took 1.5 ms, 7 left\n", NULL, "took 90.2 ms, 8 left\n", "8"},
      {"position 1.5 at t = 2.0 s\n", NULL, "position 1.5 at t = 2.5 s\n", "2.5"},
      {"seed 12 sum 5\n", "seed 13 sum 5\n", "seed 99 sum 5\n", NULL},
      {"seed 12 sum 5\n", "seed 13 sum 5\n", "seed 99 sum 6\n", "6"},
      {"a 1\n", NULL, "a 1 2\n", "2"},
      {"0.028 avg ms, 3.5 billion items/s\n", NULL, "0.3 avg ms, 0.1 billion items/s\n", NULL},
      {"Solve time (s): 4.7e-05\n", NULL, "Solve time (s): 0.004\n", NULL},
      {"0.0001 s, 1.5 %\n", "0.0001 s, 1.7 %\n", "0.0009 s, 7.0 %\n", NULL},
      {"Name MB/s Min\ncopy 9.5 0.01\n", "Name MB/s Min\ncopy 9.7 0.01\n",
       "Name MB/s Min\ncopy 1.0 0.20\n", NULL},
      {"Name MB/s Sum\ncopy 9.5 0.01\n", "Name MB/s Sum\ncopy 9.7 0.01\n",
       "Name MB/s Sum\ncopy 1.0 0.20\n", "0.20"},
      {"04 January 2027 05:01:54 PM\n", NULL, "11 March 2027 09:07:32 AM\n", NULL},
      {"Mon Jan  4 17:01:54 2027\n", NULL, "Thu Feb 11 09:07:32 2028\n", NULL},
      {"[17:01:54] sum 5\n", "[17:01:55] sum 5\n", "[09:30:00] sum 6\n", "6"},
      {"Options per second : 217.5\n", NULL, "Options per second : 6.25\n", NULL},
      {"Ready. (0.01 seconds)\n", NULL, "Ready. (0.02 seconds)\n", NULL},
      {"best 1:2:3\n", NULL, "best 1:2:4\n", "4"},
      {"Number of SMs: 132, sum 7\n", NULL, "Number of SMs: 304, sum 8\n", "8"},
      {"Total global memory: 79.1 GB\n", NULL, "Total global memory: 192.0 GB\n", NULL},
      {"launching 264 thread blocks\n", NULL, "launching 608 thread blocks\n", NULL},
      {"found 264 blocks\n", NULL, "found 265 blocks\n", "265"},
      {"RMS error: 0.000074\n", NULL, "RMS error: 0.000146\n", NULL},
      {"RMS error: 0.000074\n", NULL, "RMS error: 0.004000\n", "0.004000"},
      {"max error: 0.5\n", NULL, "max error: 0.6\n", "0.6"},
  };
  MatchRules rules = {.tolerance = TOLERANCE_DEFAULT, .skip_timings = true, .other_gpu_units = 304};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GBytes) expected = bytes_of(cases[i].expected),
                      repeated = bytes_of(cases[i].repeated), actual = bytes_of(cases[i].actual);
    g_auto(OutputMatch) match = {0};
    g_test_message("%s", cases[i].actual);
    output_match(expected, repeated, actual, &rules, &match);
    g_assert_cmpstr(match.actual_value, ==, cases[i].first_difference);
    g_assert_cmpint(match.matches, ==, !cases[i].first_difference);
  }
}

static void test_missing_lines(void) {
  g_autoptr(GBytes) two = bytes_of("a\nb\n"), one = bytes_of("a\n");
  g_auto(OutputMatch) shorter = {0}, longer = {0};
  output_match(two, NULL, one, &(MatchRules){0}, &shorter);
  output_match(one, NULL, two, &(MatchRules){0}, &longer);
  g_assert_true(!shorter.matches && shorter.line == 2 && !shorter.actual_line);
  g_assert_true(!longer.matches && !longer.expected_line);
}

static void test_claims(void) {
  static const struct {
    const char *out;
    Claim claim;
  } cases[] = {
      {"Test PASSED\n", CLAIM_PASS},
      {"check: ok\n", CLAIM_PASS},
      {"100% tests passed, 0 tests failed out of 3\n", CLAIM_PASS},
      {"mismatches: 0\n", CLAIM_PASS},
      {"PASS\nFAIL\nPASS\n", CLAIM_FAIL},
      {"10 tests failed\n", CLAIM_FAIL},
      {"Results do not match\n", CLAIM_FAIL},
      {"Number of incorrect matches: 0\n", CLAIM_PASS},
      {"Number of incorrect matches: 4\n", CLAIM_FAIL},
      {"0.02% of bytes mismatched\nTest passed\n", CLAIM_PASS},
      {"Test passed\n40% of bytes mismatched\n", CLAIM_FAIL},
      {"mismatch at: 0\n", CLAIM_FAIL},
      {"errors = 3\n", CLAIM_FAIL},
      {"max error: 0.5\npass 2 of 3\nsum 7\n", CLAIM_NONE},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GBytes) out = bytes_of(cases[i].out), err = bytes_of("");
    g_autofree char *line = NULL;
    g_test_message("%s", cases[i].out);
    g_assert_cmpint(trial_claim(&(Trial){.out = out, .err = err}, &line), ==, cases[i].claim);
  }
}

static GBytes *log_of(const char *element, const void *data, size_t size) {
  TransferHeader header = {.size = size, .stored = size, .origin.kernel = "scale"};
  g_strlcpy(header.origin.element, element, sizeof header.origin.element);
  GByteArray *log = g_byte_array_append(g_byte_array_new(), (const guint8 *)&header, sizeof header);
  return g_byte_array_free_to_bytes(g_byte_array_append(log, data, size));
}

static void check_copies(const char *element, const void *expected, const void *actual, size_t size,
                         const char *difference) {
  g_autoptr(GBytes) wanted = log_of("", expected, size), got = log_of(element, actual, size);
  TransferMatch match;
  transfers_match(wanted, got, TOLERANCE_DEFAULT, &match);
  g_assert_cmpuint(match.matched, ==, !difference);
  if (difference) g_assert_true(g_str_has_suffix(match.difference, difference));
  g_free(match.difference);
}

static void test_copies(void) {
  const float floats[] = {1, 2}, nearby[] = {1, 2.000001f}, far[] = {1, 2.5f};
  check_copies("float", floats, nearby, 8, NULL);
  check_copies("Particle", floats, nearby, 8, NULL);
  check_copies("HIP_vector_type<float, 2u>", floats, far, 8, "float 1 should be 2 and is 2.5");
  check_copies("float2", floats, far, 8, "float 1 should be 2 and is 2.5");
  check_copies("float const (", floats, far, 8, "float 1 should be 2 and is 2.5");
  check_copies("int", floats, nearby, 8, "int 1 should be 1073741824 and is 1073741828");
  check_copies("Pair", (int[]){4, 5}, (int[]){4, 6}, 8, "word 1 should be 5 and is 6");
  check_copies("Item", &(struct {
                 int id;
                 float x;
               }){4, 2},
               &(struct {
                 int id;
                 float x;
               }){5, 2},
               8, "word 0 should be 4 and is 5");
  check_copies("Wide", (double[]){0.1}, (double[]){0.1 + 1e-12}, 8, NULL);
  check_copies("float", (float[]){1e-9f}, (float[]){2e-9f}, 4, "and is 1.99999994e-09");
  unsigned poison = VGPU_POISON * 0x01010101u;
  check_copies("int", (int[]){0}, &poison, 4, NULL);
  check_copies("int", (int[]){3}, &poison, 4, "should be 3 and is never written");
}

// Some doubles have a low half that reads as a small integer.
static void test_many_doubles_of_unknown_type(void) {
  enum { COUNT = 4096 };
  double wanted[COUNT], got[COUNT];
  for (int i = 0; i < COUNT; i++) wanted[i] = 1 / (i + 3.3), got[i] = wanted[i] * (1 + 1e-15);
  check_copies("Cell", wanted, got, sizeof got, NULL);
  got[COUNT - 1] = wanted[COUNT - 1] = 0;
  memcpy(&got[COUNT - 1], &(int){5}, sizeof(int));
  check_copies("Cell", wanted, got, sizeof got, "should be 0 and is 5");
}

static TransferMatch survey(const int *expected, const int *actual) {
  g_autoptr(GBytes) wanted = log_of("", expected, 12), got = log_of("int", actual, 12);
  TransferMatch match;
  transfers_match(wanted, got, TOLERANCE_DEFAULT, &match);
  g_clear_pointer(&match.difference, g_free);
  return match;
}

static void test_kinds_of_difference(void) {
  TransferMatch match = survey((int[]){0, 5, 9}, (int[]){-1, 6, 9});
  g_assert_true(match.differing == 2 && match.compared == 3 && match.by_one && !match.reordered);
  match = survey((int[]){0, 5, 9}, (int[]){9, 5, 0});
  g_assert_true(match.differing == 2 && !match.by_one && match.reordered);
}

static void test_varying_copy(void) {
  g_autoptr(GBytes) first = log_of("", (int[]){1}, 4), second = log_of("", (int[]){2}, 4);
  g_autoptr(GBytes) kept = transfers_keep_repeated(first, second, TOLERANCE_DEFAULT);
  TransferMatch match;
  transfers_match(kept, second, TOLERANCE_DEFAULT, &match);
  g_assert_true(match.varying == 1 && match.matched == 0 && !match.difference);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/verify/output", test_output);
  g_test_add_func("/verify/missing-lines", test_missing_lines);
  g_test_add_func("/verify/claims", test_claims);
  g_test_add_func("/verify/copies", test_copies);
  g_test_add_func("/verify/many-doubles", test_many_doubles_of_unknown_type);
  g_test_add_func("/verify/kinds-of-difference", test_kinds_of_difference);
  g_test_add_func("/verify/varying-copy", test_varying_copy);
  return g_test_run();
}
