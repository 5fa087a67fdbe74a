// A kernel's entry runs from "Compiling entry function" to the end of its "Used" line, and each
// figure in it stands right before its unit.
#include "ptx/usage.h"

#include <glib.h>
#include <string.h>

static unsigned figure_before(const char *entry, const char *unit) {
  const char *at = strstr(entry, unit);
  if (!at) return 0;
  while (at > entry && g_ascii_isdigit(at[-1])) at--;
  return g_ascii_strtoull(at, NULL, 10);
}

bool ptx_read_usage(const char *log, const char *kernel, PtxUsage *usage) {
  g_autofree char *heading = g_strconcat("Compiling entry function '", kernel, "'", NULL);
  const char *start = strstr(log, heading), *used = start ? strstr(start, ": Used ") : NULL;
  if (!used) return false;
  g_autofree char *entry = g_strndup(start, used - start + strcspn(used, "\n"));
  *usage = (PtxUsage){figure_before(entry, " registers"), figure_before(entry, " bytes smem"),
                      figure_before(entry, " bytes stack frame"),
                      figure_before(entry, " bytes spill stores")};
  return true;
}
