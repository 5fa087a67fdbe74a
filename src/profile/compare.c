// Sets two runs side by side. Kernels are matched by name, whatever their launch shapes, because a
// change of shape is often the change being judged.
#include "profile/faults.h"

typedef struct {
  const char *name;
  const ProfileKernel *longest[2];
  double weight[2];
} Pair;

static const struct {
  const char *name;
  size_t offset;
  double scale;
} compared[] = {
    {"instructions", offsetof(Metrics, instructions), 1},
    {"DRAM traffic MB", offsetof(Metrics, dram_bytes), 1e-6},
    {"DRAM busy %", offsetof(Metrics, dram_busy), 100},
    {"compute busy %", offsetof(Metrics, compute_busy), 100},
    {"L2 hits %", offsetof(Metrics, l2_hits), 100},
    {"uncoalesced bytes %", offsetof(Metrics, access_waste), 100},
    {"bank conflicts %", offsetof(Metrics, shared_waste), 100},
    {"local memory traffic %", offsetof(Metrics, local_share), 100},
    {"active lanes %", offsetof(Metrics, active_lanes), 100},
    {"occupancy %", offsetof(Metrics, occupancy), 100},
    {"registers", offsetof(Metrics, registers), 1},
    {"shared bytes", offsetof(Metrics, shared_bytes), 1},
};

static void add_changes(Section *table, const Pair *pair) {
  for (size_t i = 0; i < G_N_ELEMENTS(compared); i++) {
    double values[2];
    for (int side = 0; side < 2; side++)
      values[side] =
          compared[i].scale *
          *(const double *)((const char *)&pair->longest[side]->metrics + compared[i].offset);
    if (fabs(values[1] - values[0]) > 0.05 * fmax(values[0], values[1]))
      report_row(table, "ssff", pair->name, compared[i].name, values[0], values[1]);
  }
}

static double collect_pairs(const Profile *profile, int side, GHashTable *index, GPtrArray *pairs) {
  double total = 0;
  for (unsigned i = 0; i < profile->kernels->len; i++) {
    const ProfileKernel *kernel = profile->kernels->pdata[i];
    Pair *pair = g_hash_table_lookup(index, kernel->short_name);
    if (!pair) {
      g_hash_table_insert(index, kernel->short_name, pair = g_new0(Pair, 1));
      g_ptr_array_add(pairs, pair);
      pair->name = kernel->short_name;
    }
    if (!pair->longest[side]) pair->longest[side] = kernel;
    pair->weight[side] += kernel_weight(kernel);
    total += kernel_weight(kernel);
  }
  return total;
}

static bool is_timed(const Profile *profile) {
  return !isnan(((const ProfileKernel *)profile->kernels->pdata[0])->metrics.seconds);
}

void profile_compare(const Profile *before, const Profile *after, Report *report) {
  g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
  double new_total = collect_pairs(after, 1, index, pairs);
  double old_total = collect_pairs(before, 0, index, pairs);
  bool timed = is_timed(before) && is_timed(after);
  double scale = timed ? 1e6 : NAN;
  Section *times = report_table(report, "comparison", "Before and after",
                                "Kernel, Before us, After us, Speedup, Bound before, Bound after");
  Section *changes =
      report_table(report, "changes", "What changed by over 5%", "Kernel, Metric, Before, After");
  for (unsigned i = 0; i < pairs->len; i++) {
    const Pair *pair = pairs->pdata[i];
    const ProfileKernel *old = pair->longest[0], *new = pair->longest[1];
    double old_time = old ? scale * pair->weight[0] : NAN;
    double new_time = new ? scale * pair->weight[1] : NAN;
    report_row(times, "sfffss", pair->name, old_time, new_time, ratio(old_time, new_time),
               old ? kernel_bound(old) : "absent", new ? kernel_bound(new) : "absent");
    if (old && new) add_changes(changes, pair);
  }
  if (!timed) return;
  double speedup = ratio(old_total, new_total);
  report_say(report, "Kernel time went from %.4g ms to %.4g ms: %.2f times as %s.", 1e3 * old_total,
             1e3 * new_total, speedup >= 1 ? speedup : 1 / speedup, speedup >= 1 ? "fast" : "slow");
  if (before->device.name && after->device.name &&
      !g_str_equal(before->device.name, after->device.name))
    report_say(report, "The first profile is of another GPU, %s.", before->device.name);
}
