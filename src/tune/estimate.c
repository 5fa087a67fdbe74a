// Ranks candidates on the virtual GPU, which counts and predicts no time. A run costs its wave
// instructions, plus the sectors that it moves and the passes that it makes over the LDS banks.
#include "tune/job.h"

#include "base/vgpu_environment.h"
#include "base/vgpu_settings.h"

#include <string.h>
#include <unistd.h>

void estimate_enable(const Job *job, GStrvBuilder *environment) {
  (void)job;
  environment_add(environment, VGPU_COUNT_VARIABLE, "1");
  environment_add(environment, VGPU_CHECKS_VARIABLE, "%d", VGPU_CHECK_PROFILE);
}

void estimate_reset(const Job *job) {
  g_autofree char *log = g_build_filename(job->folder, "runner.log", NULL);
  if (truncate(log, 0) != 0) return;
}

void estimate_cost(const Job *job, Candidate *candidate, const char *log) {
  g_autofree char *path = g_build_filename(job->folder, "runner.log", NULL), *text = NULL;
  if (!log && g_file_get_contents(path, &text, NULL, NULL)) log = text;
  g_auto(GStrv) lines = g_strsplit(log ? log : "", "\n", -1);
  double total = 0;
  for (char **line = lines; *line; line++)
    if ((g_str_has_suffix(*line, " wave instructions") ||
         g_str_has_suffix(*line, " memory passes")) &&
        !strstr(*line, "waveport_"))
      total += g_ascii_strtod(strrchr(*line, ':') + 1, NULL);
  g_array_set_size(candidate->samples, 0);
  candidate_add_sample(candidate, total);
}
