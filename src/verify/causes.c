// After a failure, runs the port again with one thing changed at a time, to tell what causes it.
#include "verify/job.h"

#include "base/vgpu_settings.h"

// Runs and judges the port once more with other options, into `report`.
static VerdictKind judge_again(const Job *job, const VerifyOptions *options, const Build *build,
                               const Reference *reference, Report *report) {
  Verdict verdict = {.kind = job->verdict->kind};
  Job again = {options, job->stage, report, &verdict, job->deadline};
  g_autoptr(Trial) trial = job_run_port(&again, build, reference, NULL);
  if (trial) judge_trial(&again, trial, reference);
  g_free(verdict.evidence);
  return verdict.kind;
}

// A wrong result is often no fault of the port, but of a program that counts on fresh memory being
// zero, as it usually is on a GPU. A second run without the poison tells.
static bool look_for_reliance_on_zeros(Job *job, const Build *build, const Reference *reference) {
  VerdictKind kind = job->verdict->kind;
  if (job->options->skip_poison) return false;
  VerifyOptions options = *job->options;
  options.skip_poison = true;
  g_autoptr(Report) unshown = report_new("verify");
  if (judge_again(job, &options, build, reference, unshown) >= VERDICT_MISMATCH) return false;
  job_fail(job, kind, "unwritten-memory", job_place(job),
           "the program reads memory that it never wrote: the failure goes away when fresh device, "
           "shared and local memory are zero, which neither CUDA nor HIP promises. Set it, or give "
           "--no-poison");
  job_add_evidence(job, " It does not fail when fresh memory is zero.");
  return true;
}

// Races that one GPU forgives are the other usual cause. The checkers get a run to find the line of
// either, and their errors join the report.
static void ask_checkers(Job *job, const Build *build, const Reference *reference,
                         unsigned checks) {
  VerdictKind kind = job->verdict->kind;
  bool were_asked = (job->options->checks & checks) == checks;
  if (were_asked || (kind != VERDICT_MISMATCH && kind != VERDICT_FAILED)) return;
  VerifyOptions options = *job->options;
  options.checks = checks;
  g_autoptr(Report) checked = report_new("verify");
  if (judge_again(job, &options, build, reference, checked) != VERDICT_FAULT) return;
  for (unsigned i = 0; i < checked->findings->len; i++) {
    const Finding *finding = checked->findings->pdata[i];
    if (finding->severity == SEVERITY_ERROR)
      report_add(job->report, SEVERITY_ERROR, finding->rule, finding->place, "%s", finding->message)
          ->fix = g_strdup(finding->fix);
  }
  job_add_evidence(job, " A run with the checkers found errors that may be the cause.");
}

// What is left is code that the optimiser breaks, rightly or not. That takes a second build.
static void blame_optimiser(Job *job, const Reference *reference) {
  VerifyOptions options = *job->options;
  options.skip_optimiser = true, options.show_changes = false;
  g_autoptr(Stage) stage = stage_new(job->stage->given, options.flags, NULL, NULL);
  g_autoptr(Report) unshown = report_new("verify");
  Verdict verdict = {.kind = job->verdict->kind};
  Job again = {&options, stage, unshown, &verdict, job->deadline};
  g_auto(Build) build = {0};
  bool goes_away = stage && job_build(&again, VENDOR_AMD, "gfx942", &build, NULL) &&
                   build.programs &&
                   judge_again(&again, &options, &build, reference, unshown) < VERDICT_MISMATCH;
  g_free(verdict.evidence);
  if (!goes_away) return;
  report_add(job->report, SEVERITY_ERROR, "optimiser", job_place(job),
             "the failure goes away when device code is not optimised: a kernel has undefined "
             "behaviour or counts on how floats are fused, or the compiler is at fault")
      ->fix =
      g_strdup("Put __attribute__((optnone, noinline)) on one function at a time to find it. "
               "Clang 22 miscompiles some switch statements that move a pointer.");
  job_add_evidence(job, " It does not fail when device code is not optimised.");
}

// Whether a finding names a cause already, and not just the failure.
static bool is_explained(const Report *report) {
  static const char *const symptoms[] = {"copy-mismatch", "output-mismatch", "own-check",
                                         "exit-status",   "memory-fault",    NULL};
  for (unsigned i = 0; i < report->findings->len; i++) {
    const Finding *finding = report->findings->pdata[i];
    if (finding->severity == SEVERITY_ERROR && !g_strv_contains(symptoms, finding->rule))
      return true;
  }
  return false;
}

void causes_find(Job *job, const Build *build, const Reference *reference) {
  VerdictKind kind = job->verdict->kind;
  if (kind < VERDICT_MISMATCH || kind > VERDICT_FAULT) return;
  bool relies_on_zeros = look_for_reliance_on_zeros(job, build, reference);
  ask_checkers(job, build, reference, relies_on_zeros ? VGPU_CHECK_INIT : VGPU_CHECK_ALL);
  if (!is_explained(job->report)) blame_optimiser(job, reference);
}
