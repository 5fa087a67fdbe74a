// Runs the timeline's and the kernels' rules, ranks what they find by the time that a fix could
// save, and writes the tables, the findings and the change to try next.
#include "profile/faults.h"

#include <string.h>

enum { KERNELS_SHOWN = 15, FINDINGS_SHOWN = 12 };

ProfileFault *fault_add(Diagnosis *diagnosis, const char *rule, double gain, const char *fix,
                        const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  const ProfileKernel *kernel = diagnosis->kernel;
  double share = kernel ? either(ratio(kernel_weight(kernel), diagnosis->total), 1) : 1;
  ProfileFault *fault = g_new(ProfileFault, 1);
  *fault = (ProfileFault){rule, kernel, gain * share,
                          .message = kernel ? g_strjoin(" ", kernel->short_name, text, NULL)
                                            : g_strdup(text),
                          .fix = fix};
  g_ptr_array_add(diagnosis->faults, fault);
  return fault;
}

static void fault_free(void *data) {
  g_free(((ProfileFault *)data)->message);
  g_free(data);
}

static int by_gain(const void *a, const void *b) {
  double x = (*(ProfileFault *const *)a)->gain, y = (*(ProfileFault *const *)b)->gain;
  return (x < y) - (x > y);
}

static void add_kernel_tables(const Profile *profile, double total, Report *report) {
  Section *limits = report_table(report, "kernels", "Kernels",
                                 "Kernel, Launches, Time us, Share %, Bound, Compute %, Memory %, "
                                 "DRAM %, L2 hits %, Top stall");
  Section *resources =
      report_table(report, "resources", "Resources",
                   "Kernel, Blocks, Threads, Registers, Shared bytes, Occupancy %, "
                   "Possible %, Limited by, Features");
  limits->limit = resources->limit = KERNELS_SHOWN;
  for (unsigned i = 0; i < profile->kernels->len; i++) {
    const ProfileKernel *kernel = profile->kernels->pdata[i];
    const Metrics *m = &kernel->metrics;
    g_autofree char *features = features_describe(&profile->device, kernel);
    report_row(limits, "sIffsffffs", kernel->short_name, (json_int_t)kernel->launches,
               1e6 * m->seconds, 100 * ratio(kernel_weight(kernel), total), kernel_bound(kernel),
               100 * m->compute_busy, 100 * m->memory_busy, 100 * m->dram_busy, 100 * m->l2_hits,
               kernel->stall ? kernel->stall->name : NULL);
    report_row(resources, "sffffffss", kernel->short_name, kernel->blocks, kernel->threads,
               m->registers, m->shared_bytes, 100 * m->occupancy, 100 * m->occupancy_limit,
               m->occupancy_limit < 1 ? kernel->limiter : NULL, features);
  }
}

// Says what could not be judged, so that silence is not taken for health.
static bool note_missing_metrics(const Profile *profile, bool found_any, Report *report) {
  const Metrics *m = &((const ProfileKernel *)profile->kernels->pdata[0])->metrics;
  if (profile->exports == EXPORT_VIRTUAL) {
    report_say(report, "These are the virtual GPU's counts. They hold no times, so kernels are "
                       "weighed by instructions and impacts are estimates.");
    return false;
  }
  bool nvidia = profile->exports & (EXPORT_NCU | EXPORT_NSYS);
  const struct {
    double value;
    const char *nvidia, *amd;
  } needs[] = {
      {m->seconds, "duration (gpu__time_duration.sum)", "duration (Start_Timestamp)"},
      {m->compute_busy, "compute throughput (sm__throughput)", "compute throughput (VALUBusy)"},
      {m->dram_busy, "DRAM throughput (gpu__dram_throughput)",
       "DRAM throughput (FETCH_SIZE, WRITE_SIZE and agent_info.csv)"},
      {m->l2_hits, "L2 reuse (lts__t_sector_hit_rate)", "L2 reuse (TCC_HIT_sum, TCC_MISS_sum)"},
      {m->occupancy, "achieved occupancy (sm__warps_active)", "occupancy (OccupancyPercent)"},
      {m->active_lanes, "divergence (smsp__thread_inst_executed_per_inst_executed)",
       "divergence (VALUUtilization)"},
  };
  g_autoptr(GString) missing = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
    if (isnan(needs[i].value))
      g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
                             nvidia ? needs[i].nvidia : needs[i].amd);
  if (!missing->len) return false;
  bool blind = isnan(m->seconds) && isnan(m->compute_busy) && isnan(m->memory_busy) && !found_any;
  report_add(report, blind ? SEVERITY_ERROR : SEVERITY_NOTE, "missing-metrics",
             (Place){.file = profile->path}, "the profile lacks %s", missing->str)
      ->fix = g_strdup(nvidia ? "Record with 'waveport profile -- PROGRAM', or 'ncu --set full'."
                              : "Record with 'waveport profile -- PROGRAM'.");
  return true;
}

static Finding *add_finding(const Profile *profile, const ProfileFault *fault, const Report *review,
                            Report *report) {
  const Finding *source = join_cause(review, fault);
  const Finding *at = source ? source : join_definition(review, fault->kernel);
  Place place = at ? at->place : (Place){.file = profile->path};
  if (!source && fault->place.file) place = fault->place;
  Finding *finding =
      report_add(report, fault->advice || fault->gain < 0.02 ? SEVERITY_NOTE : SEVERITY_WARNING,
                 fault->rule, place, "%s", fault->message);
  finding->impact = fault->gain >= 0.3   ? IMPACT_HIGH
                    : fault->gain >= 0.1 ? IMPACT_MEDIUM
                                         : IMPACT_LOW;
  finding->fix = g_strdup(source && source->fix ? source->fix : fault->fix);
  finding->excerpt = source ? g_strdup(source->excerpt) : NULL;
  if (fault->kernel)
    finding->extra = json_pack("{so ss*}", "kernel", report_string(fault->kernel->short_name),
                               "cause", source ? source->rule : NULL);
  return finding;
}

static void say_next(const Profile *profile, const Finding *best, bool incomplete, Report *report) {
  const ProfileKernel *longest = profile->kernels->pdata[0];
  const char *bound = kernel_bound(longest);
  if (best) {
    g_autofree char *place =
        best->place.line ? g_strdup_printf(" (%s:%u)", best->place.file, best->place.line) : NULL;
    report_say(report, "Next%s: %s. %.*s", place ? place : "", best->message,
               (int)strcspn(best->fix, "\n"), best->fix);
  } else if (!g_strcmp0(bound, "DRAM bandwidth")) {
    report_say(report,
               "No fault found: %s runs at %.0f%% of DRAM bandwidth. Only moving fewer bytes, by "
               "fusing or a narrower type, will speed it up.",
               longest->short_name, 100 * longest->metrics.dram_busy);
  } else if (profile->exports == EXPORT_VIRTUAL) {
    report_say(report, "No fault found in the counts. Next: profile on a GPU.");
  } else if (incomplete || !bound) {
    report_say(report,
               "Next: collect the missing metrics for %s, the longest kernel. These show no fault.",
               longest->short_name);
  } else {
    report_say(report, "No fault found: %s is bound by %s.", longest->short_name, bound);
  }
  report_fact(report, "next", best ? json_string(best->rule) : json_null());
}

static void say_device(const Profile *profile, Report *report) {
  const ProfileDevice *device = &profile->device;
  const char *arch = device->arch ? device->arch->name : NULL;
  report_fact(report, "device", report_string(device->name));
  report_fact(report, "arch", report_string(arch));
  report_say(report, "%u kernel%s on %s (%s).", profile->kernels->len,
             profile->kernels->len == 1 ? "" : "s", device->name ? device->name : "a GPU",
             arch ? arch : "architecture unknown: --arch names it");
}

void profile_diagnose(const Profile *profile, const Report *review, Report *report) {
  g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(fault_free);
  Diagnosis diagnosis = {profile, .faults = faults};
  for (unsigned i = 0; i < profile->kernels->len; i++)
    diagnosis.total += kernel_weight(profile->kernels->pdata[i]);
  double kernels_total = diagnosis.total;
  timeline_examine(&diagnosis, report);
  for (unsigned i = 0; i < profile->kernels->len; i++) {
    diagnosis.kernel = profile->kernels->pdata[i];
    rules_examine(&diagnosis);
    join_examine(&diagnosis, review);
    features_examine(&diagnosis);
  }
  add_kernel_tables(profile, kernels_total, report);

  g_ptr_array_sort(faults, by_gain);
  const Finding *best = NULL;
  for (unsigned i = 0; i < faults->len; i++) {
    const Finding *finding = add_finding(profile, faults->pdata[i], review, report);
    if (!best) best = finding;
  }
  report->limit = FINDINGS_SHOWN;
  say_device(profile, report);
  say_next(profile, best, note_missing_metrics(profile, best, report), report);
}
