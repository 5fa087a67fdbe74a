// Findings are gathered by rule and source lines, and each is reported once, with its count, when
// the launch that first met it ends. The example given is that of the lowest workgroup.
#include "vgpu/check/watch.h"
#include "vgpu/runtime/hostcall.h"
#include "vgpu/runtime/notice.h"
#include "vgpu/runtime/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct Finding {
  struct Finding *next;
  const char *rule;
  const Site *site, *other;
  uint64_t count, group;
  bool reported;
  char message[200], where[120];
} Finding;

// Without line tables, all of a kernel's instructions count as one place.
static bool same_line(const Site *a, const Site *b) {
  if (a == b || !a || !b) return a == b;
  if (!a->place.file || !b->place.file) return a->place.file == b->place.file;
  return a->place.line == b->place.line && !strcmp(a->place.file, b->place.file);
}

static bool same_places(const Finding *finding, const Site *site, const Site *other) {
  return (same_line(finding->site, site) && same_line(finding->other, other)) ||
         (same_line(finding->site, other) && same_line(finding->other, site));
}

static void describe_thread(Finding *finding, const ObservedGroup *group, unsigned wave,
                            unsigned lane) {
  unsigned thread = wave * MACHINE_LANES + lane, row = thread / group->size[0];
  snprintf(finding->where, sizeof finding->where,
           "block (%u,%u,%u), thread (%u,%u,%u), wave %u, lane %u", group->block[0],
           group->block[1], group->block[2], thread % group->size[0], row % group->size[1],
           row / group->size[1], wave, lane);
}

void finding_add(Group *group, unsigned wave, uint64_t lanes, const char *rule, const Site *site,
                 const Site *other, const char *format, ...) {
  KernelSites *sites = group->watch->sites;
  LOCK_SCOPE(&sites->lock);
  Finding **link = &sites->findings;
  while (*link && (strcmp((*link)->rule, rule) != 0 || !same_places(*link, site, other)))
    link = &(*link)->next;
  Finding *finding = *link ? *link : (*link = must_allocate(sizeof *finding));
  bool is_earliest = !finding->count || group->shape->index < finding->group;
  finding->count += __builtin_popcountll(lanes);
  if (!is_earliest || finding->reported) return;
  finding->rule = rule;
  finding->site = site;
  finding->other = other;
  finding->group = group->shape->index;
  describe_thread(finding, group->shape, wave, __builtin_ctzll(lanes));
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(finding->message, sizeof finding->message, format, arguments);
  va_end(arguments);
}

static void report(const KernelSites *sites, const Finding *finding) {
  char other[1024] = "";
  const Site *site = finding->site;
  if (finding->other && finding->other->place.file)
    snprintf(other, sizeof other, " at %s:%u", finding->other->place.file,
             finding->other->place.line);
  hostcall_flush_output();
  fflush(stdout);
  notice(NOTICE_ERROR, finding->rule, site->place.file ? &site->place : NULL,
         "%s%s, in kernel %s, %s (%lu time%s in this launch)%s", finding->message, other,
         sites->name, finding->where, finding->count, finding->count == 1 ? "" : "s",
         site->place.file ? "" : " (compile with -g or -gline-tables-only to see the source line)");
}

void findings_report(KernelSites *sites) {
  LOCK_SCOPE(&sites->lock);
  for (Finding *finding = sites->findings; finding; finding = finding->next) {
    if (!finding->reported) report(sites, finding);
    finding->reported = true;
  }
}
