// Two warps use the same word of shared memory, one of them writing, with no barrier between.
//
//   tile[t] = ...; __syncthreads(); ... = tile[k];      and round the loop to the store again
#include "review/fixes/fixes.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  EACH_SITE(site, kernel) {
    const Site *other = site->races_with;
    // With made-up sizes, one array may run over into the next.
    if (!other || other->buffer != site->buffer) continue;
    Fault fault = {
        &rule_missing_barrier, kernel, site, .place = site->place, .severity = SEVERITY_ERROR,
        .impact = IMPACT_HIGH};
    analysis_add(analysis, fault,
                 site->kind == SITE_STORE
                     ? "a barrier is missing: this overwrites %s while another warp may still be "
                       "reading it at line %u"
                     : "a barrier is missing: this reads %s before another warp is sure to have "
                       "written it at line %u",
                 site_buffer_name(site, "shared memory"), other->place.line);
    return;
  }
}

const Rule rule_missing_barrier = {
    "missing-barrier", "Put __syncthreads() between the two, where every thread reaches it.",
    .check_kernel = check, .sketch = sketch_add_barrier};
