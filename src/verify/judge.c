// Decides what a run shows. A fault or a refusal on the virtual GPU comes first, since it explains
// whatever else went wrong. Then the reference is held against the run, or failing one, the
// program's own word is taken. The verdict also says what was not compared.
#include "verify/job.h"

#include "base/vgpu_settings.h"
#include "verify/journal.h"
#include "verify/transfers.h"

#include <string.h>

static gboolean append_user_place(const GMatchInfo *match, GString *text, void *stage) {
  g_autofree char *file = g_match_info_fetch(match, 1), *line = g_match_info_fetch(match, 2);
  Place place = stage_user_place(stage, (Place){file, g_ascii_strtoull(line, NULL, 10), 0});
  g_string_append_printf(text, " at %s:%u,", place.file, place.line);
  return false;
}

// A checker's message can name a second line, which is in the working copy too.
static void show_user_places(const Job *job, Finding *finding) {
  g_autoptr(GRegex) place = g_regex_new(" at (/.+?):([0-9]{1,9}),", G_REGEX_RAW, 0, NULL);
  g_autofree char *message = finding->message;
  finding->message =
      g_regex_replace_eval(place, message, -1, 0, 0, append_user_place, job->stage, NULL);
}

// Adds the virtual GPU's messages as findings. Returns the first error, and lists the stand-ins.
static const Finding *report_journal(Job *job, GBytes *journal, GString *stand_ins) {
  size_t size;
  const char *bytes = g_bytes_get_data(journal, &size);
  g_autofree char *text = g_strndup(size ? bytes : "", size);
  const GPtrArray *findings = job->report->findings;
  unsigned first = findings->len;
  journal_read(text, job->report);
  const Finding *first_error = NULL;
  for (unsigned i = first; i < findings->len; i++) {
    Finding *finding = findings->pdata[i];
    finding->place = stage_user_place(job->stage, finding->place);
    finding->place.file = g_intern_string(finding->place.file);
    show_user_places(job, finding);
    // A leak changes no result, so it is no part of the verdict.
    if (g_str_equal(finding->rule, "leak")) finding->severity = SEVERITY_NOTE;
    if (finding->severity == SEVERITY_ERROR && !first_error) first_error = finding;
    if (g_str_equal(finding->rule, "stand-in") && !strstr(stand_ins->str, finding->message))
      g_string_append_printf(stand_ins, " Note: %s.", finding->message);
  }
  return first_error;
}

// A function that a stand-in library lacks is reported by the dynamic linker, at its first call. A
// library that has no stand-in is reported by the SDK's empty one.
static void report_missing_function(Job *job, const Trial *trial) {
  enum { LINKER_STATUS = 127 };
  size_t size;
  const char *bytes = g_bytes_get_data(trial->err, &size);
  if (trial->status != LINKER_STATUS || !size) return;
  g_autoptr(GRegex) missing = g_regex_new(
      "(?|undefined symbol: ([^,\\n]+)|(\\S+) is for linking only)", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match_full(missing, bytes, size, 0, 0, &match, NULL)) return;
  g_autofree char *name = g_match_info_fetch(match, 1);
  job_fail(job, VERDICT_FAULT, "not-implemented", job_place(job),
           "no library on the virtual GPU implements %s", name);
}

static bool varies_only_in_order(const Reference *reference, MatchRules rules) {
  g_auto(OutputMatch) in_order = {0}, sorted = {0};
  if (!reference->repeated_out) return false;
  output_match(reference->out, NULL, reference->repeated_out, &rules, &in_order);
  rules.any_order = true;
  output_match(reference->out, NULL, reference->repeated_out, &rules, &sorted);
  return sorted.matches && !in_order.matches;
}

// Lines that name the GPU cannot match, nor can those that give its compute capability or its
// cores.
MatchRules judge_rules(const Job *job, const Reference *reference) {
  MatchRules rules = job->options->rules;
  g_autoptr(GString) pattern = g_string_new(NULL);
  if (rules.ignored) g_string_append_printf(pattern, "|(?:%s)", g_regex_get_pattern(rules.ignored));
  if (reference->device && *reference->device) {
    g_autofree char *device = g_regex_escape_string(reference->device, -1);
    g_string_append_printf(
        pattern,
        "|%s|waveport virtual GPU|(?i:(?:compute|SM) capabilit)|\\bSM \\d+\\.\\d\\b|\\bCores/M",
        device);
  }
  rules.ignored = pattern->len ? g_regex_new(pattern->str + 1, G_REGEX_RAW, 0, NULL) : NULL;
  if (rules.skip_timings) rules.other_gpu_units = VGPU_UNIT_LIMIT;
  rules.any_order |= varies_only_in_order(reference, rules);
  return rules;
}

static char *describe_output(const OutputMatch *match) {
  if (!match->actual_line)
    return g_strdup_printf("the output ends before line %u, which should be \"%s\"", match->line,
                           match->expected_line);
  if (!match->expected_line)
    return g_strdup_printf("the output should end before line %u, and goes on with \"%s\"",
                           match->line, match->actual_line);
  return g_strdup_printf("on line %u of the output, \"%s\" was expected and \"%s\" printed",
                         match->line, match->expected_value, match->actual_value);
}

static void report_output(Job *job, const Trial *trial, const Reference *reference,
                          MatchRules rules, const OutputMatch *match) {
  g_autofree char *difference = describe_output(match);
  g_auto(OutputMatch) sorted = {0};
  rules.any_order = true;
  output_match(reference->out, NULL, trial->out, &rules, &sorted);
  job_fail(job, VERDICT_MISMATCH, "output-mismatch", job_place(job), "%s%s", difference,
           sorted.matches
               ? ". The lines differ only in order: if kernels print them, use --any-order"
               : "");
  g_autofree char *lines = g_strdup_printf(
      "expected: %s\nprinted:  %s\n", match->expected_line ? match->expected_line : "(no more)",
      match->actual_line ? match->actual_line : "(no more)");
  report_block(job->report, "difference", "First line that differs", lines);
}

static Place place_of(const Job *job, const TransferOrigin *origin) {
  return stage_user_place(job->stage, (Place){origin->file, origin->line, 0});
}

static void report_transfer(Job *job, const TransferMatch *match) {
  const TransferOrigin *origin = &match->origin;
  job_fail(job, VERDICT_MISMATCH, "copy-mismatch", place_of(job, origin), "%s%s%s",
           match->difference, origin->kernel[0] ? ", after a launch of " : "", origin->kernel);
}

static void add_count(GString *text, const char *before, unsigned count, const char *one,
                      const char *many) {
  if (count) g_string_append_printf(text, "%s%u %s", before, count, count == 1 ? one : many);
}

static void conclude_match(Job *job, const Reference *reference, const MatchRules *rules,
                           const OutputMatch *output, const TransferMatch *copies) {
  g_autoptr(GString) compared = g_string_new("the exit status"), left = g_string_new(NULL);
  add_count(compared, copies->matched ? ", " : " and ", output->lines, "line of output",
            "lines of output");
  add_count(compared, " and ", copies->matched, "copy to the host", "copies to the host");
  add_count(left, ", ", output->timings, "timing", "timings");
  add_count(left, ", ", output->facts, "fact about the GPU", "facts about the GPU");
  add_count(left, ", ", output->errors, "printed rounding error", "printed rounding errors");
  add_count(left, ", ", output->varying, "value that varies", "values that vary");
  add_count(left, ", ", copies->varying, "copy that varies", "copies that vary");
  add_count(left, ", ", copies->unpaired, "copy with no counterpart", "copies with no counterpart");
  add_count(left, ", the middle of ", copies->partial, "large copy", "large copies");
  add_count(left, ", unwritten memory in ", copies->unwritten, "copy", "copies");
  if (rules->any_order) g_string_append(left, ", the order of lines");
  if (left->len)
    g_string_append_c(g_string_prepend(g_string_erase(left, 0, 2), " Not compared: "), '.');

  if (!output->lines && !copies->matched)
    job_conclude(job, VERDICT_RAN,
                 "It merely ran: %s holds nothing to compare but the exit status.%s",
                 reference->name, left->str);
  else
    job_conclude(job, VERDICT_MATCHED,
                 "It matched the reference, %s, in %s. Integers are exact, and floats within a "
                 "relative tolerance of %g.%s",
                 reference->name, compared->str, rules->tolerance.relative, left->str);
}

static void fail_on_status(Job *job, const Trial *trial, VerdictKind kind, int wanted) {
  job_show_tail(job, "stderr", "End of its stderr", trial->err);
  if (trial->status > 128 && trial->status < 128 + 32)
    job_fail(job, kind, "exit-status", job_place(job), "the program was ended by a signal (%s)",
             g_strsignal(trial->status - 128));
  else
    job_fail(job, kind, "exit-status", job_place(job), "the program exited with status %d, not %d",
             trial->status, wanted);
}

static void compare(const Job *job, const Trial *trial, const Reference *reference,
                    const MatchRules *rules, OutputMatch *output, TransferMatch *copies) {
  output_match(reference->out, reference->repeated_out, trial->out, rules, output);
  if (reference->transfers && !job->options->skip_copies)
    transfers_match(reference->transfers, trial->transfers, rules->tolerance, copies);
}

// The least power of ten times the tolerance, up to 1%, at which everything matches. Else 0.
static double tolerance_needed(const Job *job, const Trial *trial, const Reference *reference,
                               MatchRules rules) {
  for (Tolerance *wider = &rules.tolerance; wider->relative > 0 && wider->relative < 0.002;) {
    *wider = (Tolerance){10 * wider->relative, 10 * wider->absolute};
    g_auto(OutputMatch) output = {0};
    TransferMatch copies = {0};
    compare(job, trial, reference, &rules, &output, &copies);
    g_autofree char *difference = copies.difference;
    if (output.matches && !difference) return wider->relative;
  }
  return 0;
}

// Two vendors round differently and order atomics differently. Neither can be told from a fault
// for certain, so the verdict stands, and says what the differences look like.
static void characterise(Job *job, const TransferMatch *copies, double tolerance) {
  enum { FEW = 50 }; // one in this many
  g_autoptr(GString) text = g_string_new(NULL);
  if (copies->compared > 1)
    g_string_printf(text, " Of its %zu values, %zu differ%s.", copies->compared, copies->differing,
                    copies->differing == 1 ? "s" : "");
  if (tolerance > 0)
    g_string_append_printf(text,
                           " Every difference is small, as those of rounding are: "
                           "--tolerance %g accepts them.",
                           tolerance);
  else if (copies->reordered)
    g_string_append(text, " They are the same values in another order: if atomics decide the "
                          "order, use --no-copies.");
  else if (copies->by_one && copies->differing * FEW <= copies->compared)
    g_string_append(text, " Each is off by 1: if they are made from floats, that is rounding.");
  job_add_evidence(job, text->str);
}

// The most precise difference is reported first, and is the verdict's evidence.
static void judge_by_reference(Job *job, const Trial *trial, const Reference *reference) {
  MatchRules rules = judge_rules(job, reference);
  g_autoptr(GRegex) ignored = (GRegex *)rules.ignored;
  g_auto(OutputMatch) output = {0};
  TransferMatch copies = {0};
  compare(job, trial, reference, &rules, &output, &copies);
  if (copies.unwritten)
    report_add(
        job->report, SEVERITY_WARNING, "unwritten-copy", place_of(job, &copies.unwritten_origin),
        "the port copies memory to the host that it never wrote, where the reference has zeros");
  if (copies.difference) report_transfer(job, &copies);
  if (!output.matches) report_output(job, trial, reference, rules, &output);
  if (job->verdict->evidence)
    characterise(job, &copies, tolerance_needed(job, trial, reference, rules));
  if (trial->status != reference->status)
    fail_on_status(job, trial, VERDICT_MISMATCH, reference->status);
  if (!job->verdict->evidence) conclude_match(job, reference, &rules, &output, &copies);
  g_free(copies.difference);
}

static void judge_by_own_word(Job *job, const Trial *trial) {
  g_autofree char *line = NULL;
  Claim claim = trial_claim(trial, &line);
  job_show_tail(job, "stdout", "End of its output", trial->out);
  if (claim == CLAIM_FAIL)
    job_fail(job, VERDICT_FAILED, "own-check", job_place(job),
             "the program failed its own check, printing \"%s\"", line);
  if (trial->status != 0) fail_on_status(job, trial, VERDICT_FAILED, 0);
  if (claim == CLAIM_USAGE && trial->status != 0)
    job_add_evidence(job, " It printed its usage: give its arguments after --.");
  if (job->verdict->evidence) return;
  if (claim == CLAIM_PASS)
    job_conclude(job, VERDICT_PASSED,
                 "It passed its own check, printing \"%s\" and exiting with 0.", line);
  else if (job->stage->survey.status_checks)
    job_conclude(job, VERDICT_PASSED,
                 "It passed its own check: main computes its exit status, and it was 0.");
  else
    job_conclude(
        job, VERDICT_RAN,
        "It merely ran: it exited with 0, and nothing shows that its results are right. Give "
        "--expect FILE, or make a recording with --record on an NVIDIA GPU.");
}

void judge_trial(Job *job, const Trial *trial, const Reference *reference) {
  g_autoptr(GString) stand_ins = g_string_new(NULL);
  const Finding *fault = report_journal(job, trial->journal, stand_ins);
  if (fault) job_conclude(job, VERDICT_FAULT, "On the virtual GPU, %s.", fault->message);
  report_missing_function(job, trial);
  if (job->verdict->evidence)
    job_show_tail(job, "stdout", "End of its output", trial->out);
  else if (trial->timed_out)
    job_fail(job, VERDICT_TIMEOUT, "time-limit", job_place(job),
             "the program did not end within the time limit of %g s: give it a smaller input, or "
             "raise --timeout",
             job->options->timeout);
  else if (reference)
    judge_by_reference(job, trial, reference);
  else
    judge_by_own_word(job, trial);
  job_add_evidence(job, stand_ins->str);
}
