// The report of a search: what changed, how much faster it is, what was rejected and why, and how
// it was measured. An estimate is never given as a time.
#include "tune/job.h"

#include <string.h>

enum { SHOWN_REJECTIONS = 3 };

static const Candidate *original_of(const Job *job) { return job->trials->pdata[0]; }
static Place first_source(const Job *job) { return (Place){.file = job->spec->sources->pdata[0]}; }

void outcome_list_parameters(const Job *job, Report *report) {
  Section *table =
      report_table(report, "parameters", "Parameters",
                   job->winner ? "Name, Original, Tuned, Values" : "Name, Original, Values");
  for (unsigned i = 0; i < job->space->count; i++) {
    const Parameter *p = &job->space->parameters[i];
    g_autoptr(GString) values = g_string_new(NULL);
    for (unsigned k = 0; k < p->values->len; k++)
      g_string_append_printf(values, "%s%s", k ? "," : "", (char *)p->values->pdata[k]);
    const char *original = p->values->pdata[p->original];
    if (job->winner)
      report_row(table, "ssss", p->name, original, space_value(job->space, job->winner->point, i),
                 values->str);
    else
      report_row(table, "sss", p->name, original, values->str);
  }
}

void outcome_report_original(const Job *job, Report *report) {
  static const char *const verbs[CANDIDATE_STATUS_COUNT] = {
      [CANDIDATE_PRUNED] = "cannot run",
      [CANDIDATE_UNBUILT] = "does not compile",
      [CANDIDATE_WRONG] = "fails its own check",
      [CANDIDATE_CRASHED] = "crashes",
      [CANDIDATE_HUNG] = "hangs"};
  const Candidate *original = original_of(job);
  g_autofree char *values = space_describe(job->space, original->point);
  report_add(report, SEVERITY_ERROR, "original-fails",
             original->place.file ? original->place : first_source(job), "the original (%s) %s: %s",
             values, verbs[original->status], original->detail);
  report_say(report, "Nothing was tuned: the original must run on %s first.", job->device);
}

static double spread_percent(const Candidate *candidate) {
  return 50 * (candidate_cost(candidate, 0.75) - candidate_cost(candidate, 0.25)) /
         candidate_cost(candidate, 0.5);
}

static void add_finalists(const Job *job, Report *report) {
  double original = candidate_cost(original_of(job), 0.5);
  Section *table =
      job->estimated
          ? report_table(report, "shortlist",
                         "Short list (an estimate from counts, not a measurement)",
                         "Candidate, Estimated cost %, Error, Registers, Shared bytes")
          : report_table(
                report, "finalists", "Finalists",
                "Candidate, Median us, Spread %, Runs, Speedup, Error, Registers, Shared bytes");
  for (unsigned i = 0; i < job->finalists->len; i++) {
    const Candidate *candidate = job->finalists->pdata[i];
    g_autofree char *values = space_describe(job->space, candidate->point);
    g_autofree char *name =
        g_strconcat(values, candidate == original_of(job) ? " (original)" : "", NULL);
    double cost = candidate_cost(candidate, 0.5);
    if (job->estimated)
      report_row(table, "sffii", name, 100 * cost / original, candidate->error,
                 candidate->resources.registers, candidate->resources.shared_bytes);
    else
      report_row(table, "sffiffii", name, 1e6 * cost, spread_percent(candidate),
                 candidate->samples->len, original / cost, candidate->error,
                 candidate->resources.registers, candidate->resources.shared_bytes);
  }
}

// Every trial goes into JSON. Findings name the first few of each kind that point to a bug.
static void add_trials(const Job *job, unsigned *counts, Report *report) {
  static const char *const rules[CANDIDATE_STATUS_COUNT] = {
      [CANDIDATE_UNBUILT] = "candidate-unbuilt",
      [CANDIDATE_WRONG] = "candidate-wrong",
      [CANDIDATE_CRASHED] = "candidate-crashed",
      [CANDIDATE_HUNG] = "candidate-hung"};
  Section *table = report_table(report, "trials", NULL, "Candidate, Status, Relative cost, Detail");
  table->data_only = true;
  for (unsigned i = 0; i < job->trials->len; i++) {
    const Candidate *candidate = job->trials->pdata[i];
    g_autofree char *values = space_describe(job->space, candidate->point);
    report_row(table, "ssfs", values, candidate_status_names[candidate->status],
               candidate_cost(candidate, 0.5) / candidate_cost(original_of(job), 0.5),
               candidate->detail);
    if (counts[candidate->status]++ < SHOWN_REJECTIONS && rules[candidate->status])
      report_add(report, candidate->status == CANDIDATE_UNBUILT ? SEVERITY_NOTE : SEVERITY_WARNING,
                 rules[candidate->status],
                 candidate->place.file ? candidate->place : first_source(job),
                 "%s is rejected (%s): %s", values, candidate_status_names[candidate->status],
                 candidate->detail);
  }
}

static void say_search(const Job *job, const unsigned *counts, Report *report) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (CandidateStatus status = 0; status < CANDIDATE_STATUS_COUNT; status++)
    if (counts[status])
      g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", counts[status],
                             candidate_status_names[status]);
  if (job->resumed)
    g_string_append_printf(text, "; %u resumed from %s", job->resumed, results_path(job->results));
  if (job->trials->len < job->candidates)
    g_string_append_printf(text, ". The search stopped because %s",
                           job->ending ? job->ending : "it found no more gains");
  report_say(report, "Tried %u of %.0f candidates in %.1f s: %s.", job->trials->len,
             job->candidates, (double)(g_get_monotonic_time() - job->start) / G_USEC_PER_SEC,
             text->str);
  if (2 * counts[CANDIDATE_WRONG] > job->trials->len)
    report_say(report,
               "Most were wrong. If the differences are harmless, see --tolerance and --ignore.");
}

static void add_word(GString *command, const char *word) {
  g_autofree char *quoted = g_shell_quote(word);
  bool plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=,./+:")];
  g_string_append_printf(command, " %s", plain ? word : quoted);
}

static void say_estimate(const Job *job, Report *report) {
  g_autoptr(GString) command = g_string_new("waveport tune --arch");
  add_word(command, job->target);
  for (unsigned i = 0; i < job->spec->words->len; i++)
    add_word(command, job->spec->words->pdata[i]);
  for (unsigned i = 0; i < job->finalists->len; i++) {
    g_autofree char *values =
        space_describe(job->space, ((Candidate *)job->finalists->pdata[i])->point);
    add_word(command, "--only");
    add_word(command, values);
  }
  report_fact(report, "finish_command", report_string(command->str));
  report_say(report,
             "This is an estimate: with no AMD GPU here, the short list was checked on the "
             "virtual GPU and ranked by counts. To time it, run on a %s:",
             job->target);
  report_say(report, "  %s", command->str);
}

static void say_speed(const Job *job, Report *report) {
  const Candidate *original = original_of(job), *winner = job->winner;
  double before = candidate_cost(original, 0.5), after = candidate_cost(winner, 0.5);
  report_fact(report, "speedup", json_real(before / after));
  if (winner == original) {
    report_say(report,
               "The original stays, at %.4g µs ±%.1f%%: nothing beat it by more than the noise.",
               1e6 * before, spread_percent(original));
    return;
  }
  report_say(
      report,
      "%.4g µs ±%.1f%% became %.4g µs ±%.1f%%: %.2f times as fast, with a largest error of %.2g.",
      1e6 * before, spread_percent(original), 1e6 * after, spread_percent(winner), before / after,
      winner->error);
}

void outcome_report(const Job *job, Report *report) {
  unsigned counts[CANDIDATE_STATUS_COUNT] = {0};
  outcome_list_parameters(job, report);
  add_finalists(job, report);
  add_trials(job, counts, report);
  Section *setup = report_table(report, "setup", "Set-up", "Item, Value");
  g_autofree char *device = g_strdup_printf("%s (%s)", job->device, job->arch_name);
  report_row(setup, "ss", "device", device);
  job->mode->describe(job, setup, report);
  if (!job->estimated)
    report_row(setup, "ss", "spread", "half the interquartile range, over the median");

  json_t *best = json_object();
  for (unsigned i = 0; i < job->space->count; i++)
    json_object_set_new(best, job->space->parameters[i].name,
                        report_string(space_value(job->space, job->winner->point, i)));
  report_fact(report, "best", best);
  report_fact(report, "arch", report_string(job->target));
  report_fact(report, "estimate", json_boolean(job->estimated));
  report_fact(report, "header", report_string(job->header));

  g_autofree char *selector = header_selector(job->target);
  say_search(job, counts, report);
  (job->estimated ? say_estimate : say_speed)(job, report);
  report_say(report, "Wrote %s. Include it first and compile with -D%s.", job->header, selector);
  if (job->winner != original_of(job)) sources_note_edits(job->sources, job->header, report);
}
