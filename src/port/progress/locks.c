// A lane that wins a lock cannot run on until its wave leaves the loop, so a wave deadlocks if two
// of its lanes want the same lock. The remedy is the same for any lock: the lanes take turns at all
// that lies from the acquire to the release. That is sound unless those statements need the other
// lanes, as a shuffle, a barrier or a wait does.
#include "port/progress/guards.h"
#include "port/progress/hazards.h"

// Each spin loop is held against every other event of its kernel.
enum { MAX_SPINS = 1024 };

// Statements that follow each other in one frame.
typedef struct {
  Frame *frame;
  const Statement *first, *last;
} Region;

static Span region_span(Region region) {
  return (Span){region.first->span.begin, region.last->span.end};
}

static bool is_meeting(EventKind kind) {
  return kind != EVENT_ACQUIRE && kind != EVENT_WAIT && kind != EVENT_WRITE;
}

// The write that ends the critical section which the acquire at `at` begins, or NULL.
static const Event *find_release(const Trace *trace, unsigned at) {
  const Event *acquire = trace_event(trace, at), *release = NULL;
  int held = 1;
  for (unsigned i = at + 1; i < trace->events->len; i++) {
    const Event *event = trace_event(trace, i);
    if (release && is_meeting(event->kind)) break;
    if (!event_same_object(event, acquire) || guards_exclusive(event, acquire)) continue;
    if (event->kind == EVENT_ACQUIRE && held++ <= 0) break;
    bool hands_on =
        acquire->value.known && event->value.known && acquire->value.number != event->value.number;
    if (event->kind != EVENT_WRITE || hands_on) continue;
    release = event;
    held--;
  }
  return release;
}

// The fewest whole statements that hold both tokens.
static Region cover(Frame *frame, const Token *from, const Token *to) {
  const Statement *body = statement_body(frame->program, frame->function);
  const Statement *first = statement_holding(body, from);
  while (first->parent && !span_holds(first->span, to) &&
         !(first->parent->kind == STATEMENT_BLOCK && span_holds(first->parent->span, to)))
    first = first->parent;
  const Statement *last = first;
  while (last->next && last->span.end <= to) last = last->next;
  return (Region){frame, first, last};
}

// The marks open a scope, so the region must hold every use of what it declares.
static Region with_its_variables(Region region) {
  if (!region.first->parent || region.first->parent->kind != STATEMENT_BLOCK) return region;
  for (const Statement *statement = region.first;; statement = statement->next) {
    Assignment a;
    for (const Token *token = statement->span.begin;
         statement->kind == STATEMENT_SIMPLE && token < statement->span.end;
         token = token_skip(token)) {
      if (!assignment_at(token, &a) || !a.declares) continue;
      for (const Statement *later = region.last->next; later; later = later->next)
        if (span_find_equal(later->span, token)) region.last = later;
    }
    if (statement == region.last) return region;
  }
}

// Marks cannot go inside a macro's expansion, nor into different #if branches.
static Region markable(Region region) {
  const Program *program = region.frame->program;
  region = with_its_variables(region);
  while (program_own_token(program, region.first->span.begin) && region.first->parent &&
         !program_own_span(program, region_span(region)).begin) {
    const Statement *earlier = region.first->parent->child;
    const Token *origin = program_own_token(program, region.first->span.begin);
    const Token *end = program_own_token(program, region.last->span.end - 1);
    while (earlier != region.first && program_own_token(program, earlier->span.end - 1) != origin)
      earlier = earlier->next;
    if (earlier != region.first)
      region.first = earlier;
    else if (region.last->next && program_own_token(program, region.last->span.end) == end)
      region.last = region.last->next;
    else
      region.first = region.last = region.first->parent;
    region = with_its_variables(region);
  }
  return region;
}

static Region critical_section(const Event *acquire, const Event *release) {
  Frame *frame = acquire->frame;
  while (!event_token_in(release, frame)) frame = frame->caller;
  const Token *from = frame == acquire->frame ? acquire->start : event_token_in(acquire, frame);
  const Token *to = event_token_in(release, frame);
  return markable(cover(frame, from, MAX(from, to)));
}

static bool takes(const Trace *trace, const Event *wait) {
  for (unsigned i = 0; i < trace->events->len; i++)
    if (trace_event(trace, i)->kind == EVENT_ACQUIRE &&
        event_same_object(trace_event(trace, i), wait))
      return true;
  return false;
}

static bool lanes_can_take_turns(const Trace *trace, const Event *acquire, const Event *release,
                                 Region region) {
  if (!region.first->parent ||
      guards_narrower_than(acquire, region.frame, event_token_in(release, region.frame)))
    return false;
  for (unsigned i = 0; i < trace->events->len; i++) {
    const Event *event = trace_event(trace, i);
    const Token *token = event_token_in(event, region.frame);
    if (token && span_holds(region_span(region), token) &&
        (is_meeting(event->kind) || (event->kind == EVENT_WAIT && !takes(trace, event))))
      return false;
  }
  return true;
}

static void mark(Region region) {
  PortUnit *unit = region.frame->program->unit;
  Span span = program_own_span(region.frame->program, region_span(region));
  if (!span.begin || port_is_amd_only(unit, span.begin)) return;
  port_include_first(unit, "progress.h");
  port_record(unit, span.begin, "warp", "spin lock", EFFORT_MECHANICAL);
  Finding *note = port_report(unit, span.begin, SEVERITY_NOTE, "hotspot",
                              "the lanes of a wave take turns at this lock, since one that waited "
                              "would hold up the one that has it");
  note->fix = g_strdup("If the lock is hot, replace it with atomic operations on the data.");
  if (token_is(span.begin - 1, "WAVEPORT_ONE_LANE_AT_A_TIME")) return;
  g_autofree char *indentation = source_indentation(unit->source, span.begin);
  bool starts_line = span.begin[-1].line < span.begin->line;
  g_autofree char *opening = g_strconcat("WAVEPORT_ONE_LANE_AT_A_TIME", starts_line ? "\n" : " ",
                                         starts_line ? indentation : "", NULL);
  edits_insert_before(unit->edits, span.begin, opening);
  hazard_mark_after(unit, span.end - 1, span.begin, "WAVEPORT_ALL_LANES");
}

static void judge_shared_lock(const Event *acquire, GArray *reasons) {
  if (guards_crowd(acquire) == CROWD_ONE_IN_WARP)
    hazard_needs_own_wave(reasons, acquire,
                          "one warp can hold this lock while another waits for it");
  else
    hazard_refuse(
        acquire, "spin-lock",
        "Move shuffles, barriers and waits out of the critical section, and declare its "
        "variables before the lock; or let one lane take the lock for its warp.",
        "lanes of one wave contend for this lock, which deadlocks on AMD, and cannot take "
        "turns because the code under it needs the other lanes");
}

// `if (claim succeeds) { fill in; publish; } else wait until published;` is a lock in all but name.
static void find_claims(const Trace *trace) {
  for (unsigned i = 0; i < trace->events->len; i++) {
    const Event *wait = trace_event(trace, i);
    Event *claim = NULL;
    for (unsigned j = 0; wait->kind == EVENT_WAIT && j < trace->events->len; j++) {
      Event *write = trace_event(trace, j);
      if (write->kind != EVENT_WRITE || !event_same_object(write, wait)) continue;
      if (claim && guards_exclusive(write, wait) && guards_part_on_data(write, wait)) {
        claim->kind = EVENT_ACQUIRE;
        claim->value.known = false;
      } else if (j < i && token_in(write->token, "atomicCAS atomicExch compare_exchange_strong")) {
        claim = write;
      }
    }
  }
}

static bool refuse_too_many_spins(const Trace *trace) {
  for (unsigned i = 0, spins = 0; i < trace->events->len; i++) {
    const Event *event = trace_event(trace, i);
    spins += event->kind == EVENT_ACQUIRE || event->kind == EVENT_WAIT;
    if (spins <= MAX_SPINS) continue;
    hazard_refuse(event, "spin-lock", "Split the kernel, or fold the repeated code into a loop.",
                  "this kernel has more than 1024 spin loops, so its locks are not ported");
    return true;
  }
  return false;
}

void locks_port(Trace *trace, bool is_outermost, GArray *reasons) {
  if (refuse_too_many_spins(trace)) return;
  find_claims(trace);
  Region pending = {0};
  for (unsigned i = 0; i < trace->events->len; i++) {
    Event *acquire = trace_event(trace, i);
    if (acquire->kind != EVENT_ACQUIRE) continue;
    const Event *release = find_release(trace, i);
    if (!release) acquire->kind = EVENT_WAIT;
    if (!release || guards_crowd(acquire) == CROWD_ONE_IN_WAVE) continue;

    Region region = critical_section(acquire, release);
    // Locks that are held together share one region.
    if (pending.last && pending.frame == region.frame &&
        region.first->span.begin < pending.last->span.end) {
      Span a = region_span(pending), b = region_span(region);
      region = markable(cover(region.frame, MIN(a.begin, b.begin), MAX(a.end, b.end) - 1));
      pending = (Region){0};
    }
    if (!lanes_can_take_turns(trace, acquire, release, region)) {
      if (is_outermost) judge_shared_lock(acquire, reasons);
    } else if (region.frame == trace->root) {
      if (pending.frame) mark(pending);
      pending = region;
    }
  }
  if (pending.frame) mark(pending);

  // Testing a lock before trying to take it is part of taking it.
  for (unsigned i = trace->events->len; i-- > 0;)
    if (trace_event(trace, i)->kind == EVENT_WAIT && takes(trace, trace_event(trace, i)))
      g_array_remove_index(trace->events, i);
}
