// waveport profile: diagnoses a profiler's exports, or a program that it first profiles.
#include "cli/cli.h"

#include "base/files.h"
#include "profile/profile.h"

static char *baseline, *roofline, *keep, *flags;
static GStrv sources;
static double peak_bandwidth, peak_flops;
static int launches = 32;

static const GOptionEntry options[] = {
    {"source", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sources, "Find the faults' lines here", "PATH"},
    {"flags", 0, 0, G_OPTION_ARG_FILENAME, &flags, "nvcc flags for the source", "WORDS"},
    {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline, "An earlier profile to compare with",
     "PATH"},
    {"roofline", 0, 0, G_OPTION_ARG_FILENAME, &roofline, "Write the roofline as SVG", "FILE"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &keep, "Keep the profilers' exports here", "DIR"},
    {"launches", 0, 0, G_OPTION_ARG_INT, &launches, "Collect counters for N launches (32)", "N"},
    {"peak-bandwidth", 0, 0, G_OPTION_ARG_DOUBLE, &peak_bandwidth, "The GPU's DRAM rate", "GB/S"},
    {"peak-flops", 0, 0, G_OPTION_ARG_DOUBLE, &peak_flops, "The GPU's FP32 rate", "TFLOP/S"},
    G_OPTION_ENTRY_NULL};

static bool add_roofline(const Invocation *invocation, const Profile *profile,
                         const Profile *before, Report *report, GError **error) {
  if (!roofline && invocation->format != FORMAT_HTML) return true;
  g_autofree char *svg = profile_roofline(profile, before, roofline ? error : NULL);
  if (svg) report_figure(report, "Roofline", svg);
  return !roofline || (svg && file_write(roofline, svg, -1, 0666, error));
}

static int diagnose(const Invocation *invocation, const char *const *paths, const char *earlier) {
  ProfileDevice known = {.arch = invocation->arch_count ? invocation->archs[0] : NULL,
                         .bandwidth = peak_bandwidth * 1e9,
                         .fp32_peak = peak_flops * 1e12};
  g_autoptr(GError) error = NULL;
  g_autoptr(Profile) profile = profile_read(paths, &known, &error);
  g_autoptr(Profile) before =
      profile && earlier ? profile_read((const char *[]){earlier, NULL}, &known, &error) : NULL;
  g_auto(GStrv) words = NULL;
  if (!profile || error || !cli_split(flags, &words, &error)) return cli_fail(error);
  if (*invocation->rest) {
    g_free(profile->path);
    profile->path = g_strdup(*invocation->rest);
  }

  g_autoptr(Report) report = report_new("profile");
  if (before) profile_compare(before, profile, report);
  g_autoptr(Report) review = sources ? profile_review(profile, (const char *const *)sources,
                                                      (const char *const *)words, report)
                                     : NULL;
  profile_diagnose(profile, review, report);
  if (!add_roofline(invocation, profile, before, report, &error)) return cli_fail(error);
  return cli_finish(invocation, report);
}

static int run(const Invocation *invocation) {
  const char *const *paths = (const char *const *)invocation->operands;
  if (!*paths == !*invocation->rest)
    return cli_complain("profile takes either exports to read, or -- and a program to run");
  if (invocation->arch_count > 1) return cli_complain("a profile is of one architecture");
  if (launches < 1) return cli_complain("--launches must be at least 1");
  for (char **source = sources; source && *source; source++)
    if (!g_file_test(*source, G_FILE_TEST_EXISTS))
      return cli_complain("cannot read %s: no such file", *source);
  if (invocation->operand_count == 2 && !baseline && profile_same_kind(paths[0], paths[1]))
    return diagnose(invocation, paths + 1, paths[0]);
  if (*paths) return diagnose(invocation, paths, baseline);

  g_autoptr(GError) error = NULL;
  g_autoptr(ScratchFolder) scratch = keep ? NULL : scratch_folder_new(&error);
  const char *folder = keep ? keep : scratch;
  if (!folder || !profile_collect((const char *const *)invocation->rest, folder, launches, &error))
    return cli_fail(error);
  return diagnose(invocation, (const char *[]){folder, NULL}, baseline);
}

const Command cmd_profile = {
    .name = "profile",
    .order = 80,
    .usage = "(PATH... | -- PROGRAM [ARGUMENT...])",
    .summary = "Diagnose Nsight and rocprof data for the architecture, with a roofline",
    .examples = "Examples:\n"
                "  waveport profile --source app.cu -- ./app\n"
                "  waveport profile counters.csv timeline.sqlite --roofline roofline.svg\n"
                "  waveport profile before.csv after.csv --format html > change.html\n",
    .options = options,
    .default_arch = "",
    .run = run,
};
