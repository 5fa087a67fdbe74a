// A profile's kernels and their counters. Launches of one kernel with one shape are averaged, which
// also joins the passes and tools that each measured a part of it.
#include "profile/readers.h"

#include "codeobj/codeobj.h"

#include <string.h>

typedef struct {
  double sum;
  unsigned count;
  GError *spoiled;
} Counter;

static void counter_free(void *data) {
  g_clear_error(&((Counter *)data)->spoiled);
  g_free(data);
}

static Counter *counter_named(ProfileKernel *kernel, const char *name) {
  Counter *counter = g_hash_table_lookup(kernel->counters, name);
  if (!counter) g_hash_table_insert(kernel->counters, g_strdup(name), counter = g_new0(Counter, 1));
  return counter;
}

void counter_add(ProfileKernel *kernel, const char *name, double value) {
  if (isnan(value)) return;
  Counter *counter = counter_named(kernel, name);
  counter->sum += value;
  counter->count++;
}

void counter_spoil(ProfileKernel *kernel, const char *name, const GError *why) {
  Counter *counter = counter_named(kernel, name);
  if (!counter->spoiled) counter->spoiled = g_error_copy(why);
}

static double counter_mean(Profile *profile, const Counter *counter) {
  if (!counter) return NAN;
  if (counter->spoiled && !profile->problem) profile->problem = g_error_copy(counter->spoiled);
  return ratio(counter->sum, counter->count);
}

static double sum_matching(Profile *profile, const ProfileKernel *kernel, const char *pattern) {
  g_autoptr(GPatternSpec) spec = g_pattern_spec_new(pattern);
  GHashTableIter iterator;
  void *name, *counter;
  double sum = NAN;
  g_hash_table_iter_init(&iterator, kernel->counters);
  while (g_hash_table_iter_next(&iterator, &name, &counter))
    if (g_pattern_spec_match_string(spec, name))
      sum = known_sum(sum, counter_mean(profile, counter));
  return sum;
}

double counter_get(Profile *profile, const ProfileKernel *kernel, const char *names) {
  g_auto(GStrv) choices = g_strsplit(names, "|", -1);
  double value = NAN;
  for (char **name = choices; *name && isnan(value); name++)
    value = strchr(*name, '*')
                ? sum_matching(profile, kernel, *name)
                : counter_mean(profile, g_hash_table_lookup(kernel->counters, *name));
  return value;
}

// Drops a name's parameters, and with `bare` its template arguments and namespaces too. Spaces and
// the return type always go, because tools differ in them.
static char *shorten(const char *name, bool bare) {
  g_autoptr(GString) whole = g_string_new(name);
  g_string_replace(whole, "(anonymous namespace)::", "", 0);
  g_string_replace(whole, "<unnamed>::", "", 0);
  GString *text = g_string_new(NULL);
  int depth = 0;
  for (const char *at = whole->str; *at && (depth || (*at != '(' && *at != '[')); at++) {
    depth += *at == '<';
    if (!depth && ((*at == ' ' && g_unichar_isalpha(at[1])) || (*at == ':' && bare)))
      g_string_truncate(text, 0);
    else if (*at != ' ' && (!depth || !bare))
      g_string_append_c(text, *at);
    depth -= *at == '>' && depth;
  }
  if (!text->len) g_string_assign(text, name);
  return g_string_free(text, false);
}

static char *demangle(const char *name) {
  g_autofree char *symbol = g_strndup(name, strlen(name) - 3 * g_str_has_suffix(name, ".kd"));
  g_autofree char *plain = codeobj_demangle(symbol);
  return g_utf8_make_valid(plain, -1);
}

// CUTLASS launches everything through wrappers, which are known by their first template argument.
char *profile_short_name(const char *name) {
  static const char *const wrappers[] = {"Kernel", "Kernel2", "device_kernel", NULL};
  g_autofree char *bare = shorten(name, true);
  const char *argument = strchr(name, '<');
  if (!argument || !g_strv_contains(wrappers, bare)) return g_steal_pointer(&bare);
  g_autofree char *inner = g_strndup(argument + 1, strcspn(argument + 1, "<>,"));
  return g_ascii_isalpha(*inner) && strlen(inner) > strlen("unsigned long long")
             ? shorten(inner, true)
             : g_steal_pointer(&bare);
}

ProfileKernel *profile_kernel(Profile *profile, const char *name, double blocks, double threads) {
  g_autofree char *plain = demangle(*name ? name : "unnamed"), *stem = shorten(plain, false);
  g_autofree char *key = g_strdup_printf("%s %.0f %.0f", stem, fabs(blocks), fabs(threads));
  ProfileKernel *kernel = g_hash_table_lookup(profile->kernel_index, key);
  if (kernel) return kernel;

  kernel = g_new(ProfileKernel, 1);
  *kernel = (ProfileKernel){
      .name = g_strdup(plain),
      .short_name = profile_short_name(plain),
      .blocks = blocks,
      .threads = threads,
      .flat = true,
      .counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, counter_free)};
  memset(&kernel->metrics, 0xff, sizeof kernel->metrics); // Every double is then a NaN.
  g_ptr_array_add(profile->kernels, kernel);
  g_hash_table_insert(profile->kernel_index, g_steal_pointer(&key), kernel);
  return kernel;
}

double kernel_weight(const ProfileKernel *kernel) {
  const Metrics *m = &kernel->metrics;
  return kernel->launches * either(m->seconds, either(m->instructions, 0));
}

void profile_add_launch(Profile *profile, ProfileEvent event) {
  event.kernel->launches_in_file++;
  if (!event.kernel->launches || !isnan(event.start)) g_array_append_val(profile->events, event);
}

void profile_free(Profile *profile) {
  for (unsigned i = 0; i < profile->kernels->len; i++) {
    ProfileKernel *kernel = profile->kernels->pdata[i];
    g_free(kernel->name);
    g_free(kernel->short_name);
    g_hash_table_unref(kernel->counters);
    g_free(kernel);
  }
  g_ptr_array_unref(profile->kernels);
  g_hash_table_unref(profile->kernel_index);
  g_array_unref(profile->events);
  g_clear_error(&profile->problem);
  g_free(profile->device.name);
  g_free(profile->path);
  g_free(profile);
}
