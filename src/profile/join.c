// Joins a profile to the program's source. Counters say which fault costs time, and a review of the
// source says on which line it is.
#include "profile/faults.h"

#include "review/review.h"
#include "source/functions.h"

// The rule of the findings that only mark where a kernel is defined.
static const char definition[] = "kernel";

static void mark_kernels(const char *path, Report *review) {
  g_autoptr(Source) source = source_read(path, NULL);
  g_autoptr(GArray) functions = source ? functions_find(source) : NULL;
  for (unsigned i = 0; functions && i < functions->len; i++) {
    const Token *name = g_array_index(functions, Function, i).name;
    if (!g_array_index(functions, Function, i).kernel) continue;
    g_autofree char *text = token_text(name);
    report_add(review, SEVERITY_NOTE, definition, source_place(source, name), "%s", text)->extra =
        json_pack("{so}", "kernel", report_string(text));
  }
}

Report *profile_review(const Profile *profile, const char *const *paths, const char *const *flags,
                       Report *report) {
  const Arch *arch = profile->device.arch;
  ReviewOptions options = {&arch, arch && arch->vendor == VENDOR_NVIDIA, flags, .block = {0}};
  Report *all = report_new("review");
  for (const char *const *path = paths; *path; path++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Report) review = review_file(*path, &options, &error);
    if (review) report_take_findings(all, review);
    if (error)
      report_add(report, SEVERITY_WARNING, "not-reviewed", (Place){.file = *path}, "%s",
                 error->message);
    mark_kernels(*path, all);
  }
  return all;
}

static bool is_about(const Finding *finding, const ProfileKernel *kernel) {
  return !g_strcmp0(json_string_value(json_object_get(finding->extra, "kernel")),
                    kernel->short_name);
}

// Counters show a symptom, and a review may name its cause more exactly.
static bool explains(const char *cause, const char *symptom) {
  static const char *const causes[][2] = {
      {"slow-dimension", "uncoalesced-access"},   {"naive-transpose", "uncoalesced-access"},
      {"array-of-structs", "uncoalesced-access"}, {"register-spill", "local-array"},
      {"global-accumulation", "data-reuse"},      {"slow-reduction", "divergent-branch"},
      {"divergent-branch", "slow-reduction"},     {"slow-reduction", "barrier-stall"},
      {"needless-barrier", "barrier-stall"},      {"partial-wave", "block-size"},
      {"sync-in-loop", "tiny-launches"},          {"allocation-in-loop", "host-gaps"}};
  for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
    if (g_str_equal(cause, causes[i][0]) && g_str_equal(symptom, causes[i][1])) return true;
  return g_str_equal(cause, symptom);
}

const Finding *join_cause(const Report *review, const ProfileFault *fault) {
  for (unsigned i = 0; review && i < review->findings->len; i++) {
    const Finding *finding = review->findings->pdata[i];
    if (explains(finding->rule, fault->rule) &&
        (!fault->kernel || !json_object_get(finding->extra, "kernel") ||
         is_about(finding, fault->kernel)))
      return finding;
  }
  return NULL;
}

const Finding *join_definition(const Report *review, const ProfileKernel *kernel) {
  return kernel ? join_cause(review, &(ProfileFault){.rule = definition, .kernel = kernel}) : NULL;
}

void join_examine(Diagnosis *diagnosis, const Report *review) {
  static const double gains[] = {[IMPACT_LOW] = 0.05, [IMPACT_MEDIUM] = 0.2, [IMPACT_HIGH] = 0.5};
  for (unsigned i = 0; review && !kernel_bound(diagnosis->kernel) && i < review->findings->len;
       i++) {
    const Finding *finding = review->findings->pdata[i];
    if (!finding->impact || !finding->fix || !is_about(finding, diagnosis->kernel)) continue;
    bool known = false;
    for (unsigned k = diagnosis->faults->len; k-- > 0;) {
      const ProfileFault *fault = diagnosis->faults->pdata[k];
      if (fault->kernel != diagnosis->kernel) break;
      known |= explains(finding->rule, fault->rule);
    }
    if (!known)
      fault_add(diagnosis, finding->rule, gains[finding->impact], finding->fix,
                "has no counters, but its source shows this: %s", finding->message);
  }
}
