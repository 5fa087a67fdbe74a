// Any bytes, as a profiler's export: read, diagnosed, compared, drawn and written in every format.
#include "fuzz.h"
#include "profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *path = fuzz_file("export", data, size);
  g_autoptr(GError) error = NULL;
  g_autoptr(Profile) profile =
      profile_read((const char *[]){path, NULL}, &(ProfileDevice){0}, &error);
  g_assert_true(!profile != !error);
  if (!profile) return 0;
  g_autoptr(Report) report = report_new("profile");
  profile_compare(profile, profile, report);
  profile_diagnose(profile, NULL, report);
  g_free(profile_roofline(profile, NULL, NULL));

  g_autofree char *text = NULL;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  Format format = size % FORMAT_COUNT;
  report_write(report, format, out);
  fclose(out);
  if (format != FORMAT_JSON && format != FORMAT_SARIF) return 0;
  json_auto_t *parsed = json_loadb(text, length, 0, NULL);
  g_assert_nonnull(parsed);
  return 0;
}
