// Compares what two programs printed. Words and integers must be the same. Other numbers may differ
// within a tolerance, and so may spacing and line endings.
#pragma once

#include "base/error.h"

// Two values match when |a - b| <= absolute + relative * max(|a|, |b|). NaN matches only NaN.
typedef struct {
  double relative, absolute;
} Tolerance;

#define TOLERANCE_DEFAULT ((Tolerance){.relative = 1e-5, .absolute = 1e-6})

bool tolerance_accepts(Tolerance tolerance, double expected, double actual);

typedef struct {
  Tolerance tolerance;
  bool skip_timings; // Numbers with a unit of time or rate, or just after a word like "elapsed".
  // If not 0, the outputs come from two kinds of GPU, and the actual one has this many compute
  // units. Numbers that describe the GPU, and printed rounding errors of like size, may then
  // differ.
  unsigned other_gpu_units;
  bool any_order;        // The lines are sorted first.
  const GRegex *ignored; // Lines that match are left out. Compile it with G_REGEX_RAW. May be NULL.
  // Tokens in pairs, the expected and then the actual, that count as the same. Ends in NULL, and
  // may be NULL.
  const char *const *excused;
} MatchRules;

typedef struct {
  bool matches;
  unsigned lines;       // Compared.
  unsigned close;       // Numbers that differed within the tolerance.
  double largest_error; // Among those, relative to the larger of the two.
  unsigned timings;     // Numbers that differed and were taken for timings.
  unsigned facts;       // Likewise for facts about the GPU.
  unsigned errors;      // Likewise for printed rounding errors.
  unsigned varying;     // Values that the reference does not repeat, and that were not compared.

  // The first difference. Each text is valid UTF-8, and NULL where that output has ended.
  unsigned line; // In the expected output, from 1.
  char *expected_value, *actual_value;
  char *expected_line, *actual_line;
} OutputMatch;

// `repeated` is a second run of the reference, or NULL. What differs between the two is not
// compared.
void output_match(GBytes *expected, GBytes *repeated, GBytes *actual, const MatchRules *rules,
                  OutputMatch *match);

// Declare results as `g_auto(OutputMatch) match = {0};`.
void output_match_clear(OutputMatch *match);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputMatch, output_match_clear)
