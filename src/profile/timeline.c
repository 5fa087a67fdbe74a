// What happens between kernels: gaps, copies that nothing overlaps, and chains that could be one
// kernel. It looks at the busiest GPU, and ignores the start-up before its first activity.
#include "profile/faults.h"

// A gap shorter than this is the cost of launching or waiting. A longer one is work on the host.
static const double launch_gap = 100e-6, tiny_kernel = 10e-6;

typedef struct {
  double span, kernels, copies; // Kernels' time, and copies' time that no kernel covers.
  double launch_gaps, host_gaps, longest_gap;
  unsigned launches, copy_count, pageable_count, launch_gap_count;
  const ProfileKernel *after_longest;
} Timeline;

static int by_start(const void *a, const void *b) {
  double x = ((const ProfileEvent *)a)->start, y = ((const ProfileEvent *)b)->start;
  return (x > y) - (x < y);
}

static gint64 busiest_device(const GArray *events) {
  g_autoptr(GHashTable) times = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
  gint64 best = 0;
  double most = -1;
  for (unsigned i = 0; i < events->len; i++) {
    ProfileEvent *event = &g_array_index(events, ProfileEvent, i);
    if (!event->kernel || !(event->end >= event->start)) continue;
    double *time = g_hash_table_lookup(times, &event->device);
    if (!time) g_hash_table_insert(times, &event->device, time = g_new0(double, 1));
    if ((*time += event->end - event->start) > most) best = event->device;
    most = fmax(most, *time);
  }
  return best;
}

// The timed events in order or, if there are none, the launches in the order that they were listed.
static GArray *ordered_events(const Profile *profile) {
  GArray *events = g_array_new(false, false, sizeof(ProfileEvent));
  gint64 device = busiest_device(profile->events);
  for (unsigned i = 0; i < profile->events->len; i++) {
    const ProfileEvent *event = &g_array_index(profile->events, ProfileEvent, i);
    if (event->end >= event->start && event->device == device) g_array_append_val(events, *event);
  }
  g_array_sort(events, by_start);
  if (!events->len) g_array_append_vals(events, profile->events->data, profile->events->len);
  return events;
}

static void add_gap(Timeline *timeline, double gap, const ProfileKernel *next) {
  if (gap < launch_gap) {
    timeline->launch_gaps += gap;
    timeline->launch_gap_count++;
  } else {
    timeline->host_gaps += gap;
  }
  if (gap > timeline->longest_gap) timeline->after_longest = next;
  timeline->longest_gap = fmax(timeline->longest_gap, gap);
}

// Gaps before the first kernel and after the last are set-up and checking, and are left out.
static Timeline measure(const GArray *events) {
  Timeline timeline = {0};
  unsigned last = 0;
  for (unsigned i = 0; i < events->len; i++)
    if (g_array_index(events, ProfileEvent, i).kernel) last = i;
  double busy_until = -INFINITY, kernels_until = -INFINITY, busy = 0;
  for (unsigned i = 0; i < events->len; i++) {
    const ProfileEvent *event = &g_array_index(events, ProfileEvent, i);
    if (timeline.launches && i <= last && event->start > busy_until)
      add_gap(&timeline, event->start - busy_until, event->kernel);
    busy += fmax(0, event->end - fmax(event->start, busy_until));
    busy_until = fmax(busy_until, event->end);
    if (event->kernel) {
      timeline.kernels += fmax(0, event->end - fmax(event->start, kernels_until));
      kernels_until = fmax(kernels_until, event->end);
    }
    timeline.launches += event->kernel != NULL;
    timeline.copy_count += !event->kernel;
    timeline.pageable_count += event->pageable;
  }
  timeline.copies = fmax(0, busy - timeline.kernels);
  timeline.span = busy + timeline.launch_gaps + timeline.host_gaps;
  return timeline;
}

static const char graph_fix[] = "Capture the launches in a graph, or fuse them into fewer kernels. "
                                "Do not synchronise or copy between them.";

static void examine_gaps(Diagnosis *d, const Timeline *t) {
  double gaps = t->launch_gaps / t->span, host = t->host_gaps / t->span;
  if (gaps >= 0.15 && t->launch_gap_count >= 10)
    fault_add(d, "tiny-launches", gaps, graph_fix,
              "The GPU idles %.0f%% of the time in launch gaps: %u launches average %.1f µs, with "
              "gaps of %.1f µs%s",
              100 * gaps, t->launches, 1e6 * t->kernels / t->launches,
              1e6 * t->launch_gaps / t->launch_gap_count,
              2 * d->profile->waits >= t->launches ? ", and the host synchronises after most" : "");
  if (host >= 0.25)
    fault_add(
        d, "host-gaps", host / 2,
        "Find what the host does there (allocation, I/O, loading a module), and move it out "
        "of the loop or overlap it with the GPU's work.",
        "The GPU waits for the host %.0f%% of the time. The longest wait is %.3g ms, before %s",
        100 * host, 1e3 * t->longest_gap,
        t->after_longest ? t->after_longest->short_name : "a copy");
}

static void examine_copies(Diagnosis *d, const Timeline *t) {
  double share = t->copies / t->span;
  if (share < 0.2) return;
  bool pageable = 2 * t->pageable_count > t->copy_count;
  fault_add(d, "serial-copies", fmax(fmin(t->copies, t->kernels) / t->span, share / 2),
            "Keep data on the GPU where you can. Otherwise pin the host buffers, split the work "
            "into pieces, and copy asynchronously on a second stream.",
            "Copies take %.0f%% of the time with no kernel overlapping them (%u copies%s)",
            100 * share, t->copy_count, pageable ? ", most of pageable memory" : "");
}

// An element-wise pass: bound by DRAM or, where that is not known, short of everything else.
static bool is_streaming(const ProfileKernel *kernel) {
  const Metrics *m = &kernel->metrics;
  if (m->shared_bytes > 0) return false;
  return isnan(m->dram_busy) ? m->registers <= 32 : m->dram_busy >= 0.5 || m->seconds < tiny_kernel;
}

static bool continues_chain(const ProfileEvent *first, const ProfileEvent *next) {
  const ProfileEvent *previous = next - 1;
  for (const ProfileEvent *event = first; event < next; event++)
    if (event->kernel == next->kernel) return false;
  return next->kernel && next->stream == first->stream && is_streaming(next->kernel) &&
         !(next->start - previous->end > launch_gap) &&
         next->kernel->blocks * next->kernel->threads ==
             first->kernel->blocks * first->kernel->threads;
}

typedef struct {
  const ProfileEvent *first;
  unsigned length;
  double saving;
} Chain;

static void report_chain(Diagnosis *d, const Chain *chain) {
  g_autoptr(GString) names = g_string_new(NULL);
  for (unsigned i = 0; i < chain->length; i++)
    g_string_append_printf(names, "%s%s", i ? ", " : "", chain->first[i].kernel->short_name);
  fault_add(d, "unfused-chain", chain->saving / d->total,
            "If each feeds the next, fuse them into one kernel, so that the values between them "
            "stay in registers.",
            "%s run back to back with the same threads, and each makes its own pass over memory",
            names->str)
      ->kernel = chain->first->kernel;
}

// A fused kernel costs about as much as the longest of its parts.
static void examine_chains(Diagnosis *d, const GArray *events) {
  enum { LONGEST_CHAIN = 16 };
  g_autoptr(GHashTable) chains = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GPtrArray) in_order = g_ptr_array_new();
  for (unsigned i = 0, length; i < events->len; i += length) {
    const ProfileEvent *first = &g_array_index(events, ProfileEvent, i);
    length = 1;
    if (!first->kernel || !is_streaming(first->kernel)) continue;
    double sum = kernel_weight(first->kernel) / first->kernel->launches, longest = sum;
    for (; i + length < events->len && length < LONGEST_CHAIN &&
           continues_chain(first, first + length);
         length++) {
      double weight = kernel_weight(first[length].kernel) / first[length].kernel->launches;
      sum += weight;
      longest = fmax(longest, weight);
    }
    if (length == 1) continue;
    Chain *chain = g_hash_table_lookup(chains, first->kernel);
    if (!chain) {
      g_hash_table_insert(chains, first->kernel, chain = g_new(Chain, 1));
      *chain = (Chain){.first = first, .length = length};
      g_ptr_array_add(in_order, chain);
    }
    chain->saving += sum - longest;
  }
  for (unsigned i = 0; i < in_order->len; i++)
    if (((Chain *)in_order->pdata[i])->saving > 0.05 * d->total)
      report_chain(d, in_order->pdata[i]);
}

// Without a timeline, many tiny kernels still imply that launching them is the cost.
static void examine_tiny_kernels(Diagnosis *d) {
  unsigned launches = 0;
  double seconds = 0;
  for (unsigned i = 0; i < d->profile->kernels->len; i++) {
    const ProfileKernel *kernel = d->profile->kernels->pdata[i];
    if (!(kernel->metrics.seconds < tiny_kernel)) continue;
    launches += kernel->launches;
    seconds += kernel_weight(kernel);
  }
  if (launches >= 10 && seconds >= 0.3 * d->total)
    fault_add(d, "tiny-launches", 0.6 * seconds / d->total, graph_fix,
              "%u tiny launches average %.1f µs, about what it costs to launch them", launches,
              1e6 * seconds / launches);
}

void timeline_examine(Diagnosis *diagnosis, Report *report) {
  g_autoptr(GArray) events = ordered_events(diagnosis->profile);
  bool timed = events->len && !isnan(g_array_index(events, ProfileEvent, 0).start);
  Timeline timeline = timed ? measure(events) : (Timeline){0};
  if (timeline.span > 0) {
    const struct {
      const char *name;
      double seconds;
    } parts[] = {{"kernels", timeline.kernels},
                 {"copies with no kernel running", timeline.copies},
                 {"launch gaps", timeline.launch_gaps},
                 {"waiting for the host", timeline.host_gaps}};
    Section *table = report_table(report, "timeline", "Timeline", "Activity, Time ms, Share %");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
      report_row(table, "sff", parts[i].name, 1e3 * parts[i].seconds,
                 100 * parts[i].seconds / timeline.span);
    diagnosis->total = fmax(diagnosis->total, timeline.span);
    examine_gaps(diagnosis, &timeline);
    examine_copies(diagnosis, &timeline);
  } else {
    examine_tiny_kernels(diagnosis);
  }
  examine_chains(diagnosis, events);
}
