// A barrier that orders nothing: no memory was touched since the last one, or no thread reads what
// another wrote.
#include "review/fixes/fixes.h"

static bool touches_global_after_store(const Kernel *kernel) {
  EACH(const Buffer, buffer, kernel->sample->buffers)
  if (buffer->space == IN_GLOBAL && buffer->is_written && buffer->is_read) return true;
  unsigned stores = 0;
  EACH_SITE(site, kernel) {
    if (site->space == IN_GLOBAL && (!site->buffer || site->kind == SITE_ATOMIC)) return true;
    if (site->kind == SITE_BARRIER && stores) return true;
    stores += site->kind == SITE_STORE && site->space == IN_GLOBAL;
  }
  return false;
}

// An unrolled loop has a site for each copy of a barrier, and all must be idle.
static bool is_always_idle(const Kernel *kernel, Place place) {
  EACH_SITE(site, kernel)
  if (site->kind == SITE_BARRIER && site->place.line == place.line &&
      site->repeats < site->requests * 0.999)
    return false;
  return true;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  if (kernel->sample->is_partial || kernel_requests(kernel, SITE_MATRIX) > 0) return;
  bool shares = kernel->sample->threads_share || touches_global_after_store(kernel);
  const Site *previous = NULL;
  EACH_SITE(site, kernel) {
    if (site->kind != SITE_BARRIER || site->requests == 0) continue;
    // Code between two barriers may not have run with this shape, so they have to be neighbours.
    bool follows_barrier = previous && site->place.line - previous->place.line - 1 < 3;
    previous = site;
    if (shares && !(follows_barrier && is_always_idle(kernel, site->place))) continue;
    analysis_add(
        analysis,
        (Fault){&rule_needless_barrier, kernel, site, .place = site->place, .impact = IMPACT_LOW},
        "this barrier is not needed: %s",
        shares ? "nothing touches memory between it and the one before"
               : "no thread reads what another wrote");
  }
}

const Rule rule_needless_barrier = {"needless-barrier", "Remove it.", .check_kernel = check,
                                    .sketch = sketch_remove_barrier};
