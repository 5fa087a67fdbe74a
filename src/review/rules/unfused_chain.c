// Element-wise kernels run back to back, each writing to DRAM what the next reads from it.
//
//   scale<<<g, b>>>(x, t, n);  add<<<g, b>>>(t, y, out, n);
#include "review/fixes/fixes.h"
#include "review/host/elementwise.h"
#include "review/host/query.h"

enum { MAX_BETWEEN = 4 };

static bool follows_directly(const HostLaunch *before, const HostLaunch *after) {
  Span between[MAX_BETWEEN];
  if (before->caller != after->caller ||
      token_parent(before->statement.begin) != token_parent(after->statement.begin) ||
      !token_in(token_previous(before->statement.begin), "; { }") ||
      !token_in(token_previous(after->statement.begin), "; }") ||
      !span_equal(before->stream, after->stream))
    return false;
  unsigned count =
      span_statements((Span){before->statement.end, after->statement.begin}, between, MAX_BETWEEN);
  for (unsigned i = 0; i < count; i++)
    if (count > MAX_BETWEEN ||
        !(statement_checks_errors(between[i]) || statement_synchronizes(between[i])))
      return false;
  return true;
}

// What a chain moves through DRAM as it is, and what it would if fused.
typedef struct {
  GHashTable *written, *read; // Sets of interned arguments.
  double time, passes, saved_passes;
} Chain;

// Returns false if the launch is not element-wise, or has nothing to do with the chain so far.
static bool extend(const Analysis *analysis, const HostLaunch *launch, Chain *chain) {
  const Kernel *kernel = analysis_kernel_of(analysis, launch);
  Elementwise form;
  if (!kernel || !elementwise_read(analysis->code, launch->kernel, &form) ||
      kernel_requests(kernel, SITE_ATOMIC) > 0)
    return false;
  ElementUse uses[LAUNCH_MAX_ARGUMENTS] = {0};
  double passes = 0, saved = 0;
  for (unsigned i = 0; i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(analysis->code, launch->kernel, i);
    if (parameter && parameter->is_pointer)
      uses[i] = elementwise_use(analysis->code, &form, parameter);
    const char *buffer = text_of(launch->arguments[i]);
    bool was_written = g_hash_table_contains(chain->written, buffer),
         reads = uses[i].is_used && !uses[i].is_overwritten;
    if (uses[i].is_used && uses[i].scale != 1 && (was_written || uses[i].is_written)) return false;
    if (uses[i].scale != 1) continue;
    passes += reads + uses[i].is_written;
    saved += reads && was_written ? 2 : reads && g_hash_table_contains(chain->read, buffer);
  }
  if (chain->passes > 0 && saved == 0) return false;
  for (unsigned i = 0; i < launch->argument_count; i++)
    if (uses[i].scale == 1)
      g_hash_table_add(uses[i].is_written ? chain->written : chain->read,
                       (void *)text_of(launch->arguments[i]));
  chain->time += demand_time(&kernel->demand);
  chain->passes += passes;
  chain->saved_passes += saved;
  return true;
}

static void check(Analysis *analysis) {
  const HostLaunch *const *launches = (const HostLaunch *const *)analysis->launches->pdata;
  for (unsigned first = 0, count; first < analysis->launches->len; first += MAX(count, 1)) {
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL),
                          read = g_hash_table_new(NULL, NULL);
    Chain chain = {.written = written, .read = read};
    count = 0;
    while (first + count < analysis->launches->len &&
           (count == 0 || follows_directly(launches[first + count - 1], launches[first + count])) &&
           extend(analysis, launches[first + count], &chain))
      count++;
    if (count < 2) continue;
    const Kernel *kernel = analysis_kernel_of(analysis, launches[first]);
    double left = MAX(chain.passes - chain.saved_passes, 2);
    Fault fault = fault_with_gain(
        &rule_unfused_chain, chain.time * launches[first]->repeats,
        g_str_equal(demand_verdict(&kernel->demand), "memory-bound") ? chain.passes / left : 1.1);
    fault.kernel = kernel;
    fault.launch = launches[first];
    fault.launch_count = count;
    fault.place = code_place(analysis->code, launches[first]->name);
    analysis_add(analysis, fault,
                 "%u element-wise kernels run back to back, up to line %u, and could be fused: "
                 "they make %.0f passes over "
                 "memory, and one kernel needs %.0f",
                 count, launches[first + count - 1]->name->line, chain.passes, left);
  }
}

const Rule rule_unfused_chain = {
    "unfused-chain", "Do the steps in one kernel, and keep what lies between them in registers.",
    .check_host = check, .fix = fix_fuse_kernels};
