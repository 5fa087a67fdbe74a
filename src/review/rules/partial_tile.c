// The last block reaches past the end of an allocation, because the size is no multiple of the
// tile and nothing guards the access.
//
//   kernel<<<(1000 + 255) / 256, 256>>>(a);      a[i] with no `if (i < n)`
#include "review/fixes/fixes.h"

// Which launch goes with which instance of a template is a guess.
static bool has_other_instances(const Analysis *analysis, const Kernel *kernel) {
  EACH(const Kernel, other, analysis->kernels)
  if (other != kernel && other->launch == kernel->launch) return true;
  return false;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  if (has_other_instances(analysis, kernel)) return;
  EACH_SITE(site, kernel) {
    if (!site->overrun || kernel->shape.grid_is_assumed || kernel->shape.block_is_assumed) continue;
    Fault fault = {
        &rule_partial_tile,   kernel, site, .place = site->place, .severity = SEVERITY_ERROR,
        .impact = IMPACT_HIGH};
    analysis_add(analysis, fault,
                 "a partial tile is not guarded: this %s %" G_GUINT64_FORMAT
                 " bytes past the end of "
                 "%s, which has %" G_GUINT64_FORMAT,
                 site->kind == SITE_LOAD ? "reads" : "writes", site->overrun,
                 site_buffer_name(site, "an allocation"), site->buffer->size);
    return;
  }
}

const Rule rule_partial_tile = {
    "partial-tile",
    "Test the index against the size. Fill the rest of a shared tile with zeros, and keep "
    "barriers outside the test.",
    .check_kernel = check, .sketch = sketch_guard};
