// Reads the report of `waveport run --profile`. It has exact counts for each source line, and no
// times.
#include "profile/readers.h"

#include "base/vgpu_settings.h"

static double count(const json_t *object, const char *name) {
  const json_t *value = json_object_get(object, name);
  return json_is_integer(value) && json_integer_value(value) >= 0 ? json_number_value(value) : NAN;
}

static double unused_bytes(const json_t *counts) {
  return count(counts, "bytes_moved") - count(counts, "bytes_used");
}
static double conflicts(const json_t *counts) { return count(counts, "lds_conflicts"); }

static Place worst_line(const json_t *lines, double (*waste)(const json_t *counts)) {
  Place worst = {0};
  double most = 0;
  for (size_t i = 0; i < json_array_size(lines); i++) {
    const json_t *line = json_array_get(lines, i);
    double number = count(line, "line");
    if (!(waste(line) > most && number >= 1 && number <= G_MAXINT)) continue;
    most = waste(line);
    worst = (Place){g_intern_string(json_string_value(json_object_get(line, "file"))), number, 0};
  }
  return worst;
}

static bool read_kernel(Profile *profile, const json_t *counts) {
  const char *name = json_string_value(json_object_get(counts, "name"));
  double launches = count(counts, "launches"), threads = count(counts, "threads");
  if (!name || !(launches >= 1 && launches <= G_MAXUINT && threads >= 1)) return false;
  // A run on the CPU is small, so its grid says nothing about the real one.
  ProfileKernel *kernel = profile_kernel(profile, name, NAN, threads);
  kernel->launches_in_file = launches;
  kernel->worst_access = worst_line(json_object_get(counts, "lines"), unused_bytes);
  kernel->worst_conflict = worst_line(json_object_get(counts, "lines"), conflicts);

  Metrics *m = &kernel->metrics;
  double moved = count(counts, "bytes_moved"), scratch = count(counts, "scratch_bytes");
  m->instructions = count(counts, "instructions") / launches;
  m->flops = count(counts, "flops") / launches;
  m->tensor_flops = count(counts, "matrix_flops") / launches;
  m->registers = count(counts, "vgprs");
  m->scalar_registers = count(counts, "sgprs");
  m->shared_bytes = count(counts, "lds_bytes");
  m->scratch_bytes = count(counts, "scratch_per_lane");
  m->active_lanes = ratio(count(counts, "active_lanes"), count(counts, "lane_slots"));
  m->local_share = ratio(scratch, scratch + moved);
  // Waste that is small beside the kernel's arithmetic is no fault.
  double noticeable = 0.05 * count(counts, "instructions");
  if (unused_bytes(counts) / 64 >= noticeable) m->access_waste = ratio(unused_bytes(counts), moved);
  if (conflicts(counts) >= noticeable)
    m->shared_waste = ratio(conflicts(counts), count(counts, "lds_passes"));
  return true;
}

bool virtual_read(Profile *profile, const char *path, const json_t *report, GError **error) {
  if (count(report, "counts_version") != VGPU_COUNTS_VERSION)
    return fail(error, "%s is from another version of waveport: this one reads counts_version %d",
                path, VGPU_COUNTS_VERSION);
  if (!profile->device.name) profile->device.name = g_strdup("the virtual GPU");
  profile->device.arch = arch_find("gfx942");
  const json_t *kernels = json_object_get(report, "kernels");
  for (size_t i = 0; i < json_array_size(kernels); i++)
    if (!read_kernel(profile, json_array_get(kernels, i)))
      return fail(error, "%s: kernel %zu lacks its name, launches or threads", path, i + 1);
  return true;
}
