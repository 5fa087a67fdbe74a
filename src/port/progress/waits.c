// A wave that waits in one branch never gets to another. So a wait hangs if the thread that would
// end it is in the same wave and has yet to act. If that thread is in the wave's other warp, giving
// each warp a wave cures it. If it is in the same warp, nothing does.
#include "port/progress/guards.h"
#include "port/progress/hazards.h"

// Bounds the pairs of events that are compared in one kernel.
enum { MAX_PAIRS = 1 << 22 };

static bool holds_barrier(const Trace *trace, const Frame *frame, const Statement *loop) {
  for (unsigned i = 0; i < trace->events->len; i++) {
    const Event *event = trace_event(trace, i);
    const Token *token = event->kind == EVENT_BARRIER ? event_token_in(event, frame) : NULL;
    if (token && span_holds(loop->span, token)) return true;
  }
  return false;
}

// Whether a loop holds both events, so that the earlier one also comes after the later. With a
// barrier in it, no thread can be waiting for another's next turn.
static bool share_a_loop(const Trace *trace, const Event *a, const Event *b) {
  for (const Frame *frame = a->frame; frame; frame = frame->caller) {
    const Token *other = event_token_in(b, frame);
    if (!other) continue;
    const Statement *around =
        statement_holding(statement_body(frame->program, frame->function), other);
    for (; around; around = around->parent)
      if (around->kind == STATEMENT_LOOP && span_holds(around->span, event_token_in(a, frame)))
        return !holds_barrier(trace, frame, around);
  }
  return false;
}

// How close to a waiting thread the writer that it depends on can be.
static Variation distance_to_writer(const Trace *trace, const Event *wait, const Event *write) {
  Variation split = guards_split(wait, write);
  if (split || guards_exclusive(wait, write)) return split;
  // The writer passes through the wait too. If it writes first, its whole wave has then written.
  if (write < wait && (!share_a_loop(trace, wait, write) || write->guard == wait->guard))
    return VARIES_NOT;
  Crowd waiters = guards_crowd(wait), writers = guards_crowd(write);
  if (waiters == CROWD_ONE_IN_WAVE && !wait->object.in_shared_memory) return VARIES_NOT;
  // Threads that all wait for the same thing do not wait for each other, but may for one that does
  // not.
  Variation awaited = frame_variation(wait->frame, wait->test);
  if (!awaited || waiters == CROWD_ONE_IN_WAVE)
    return MIN(guards_bypass(wait, write),
               waiters == CROWD_SEVERAL_IN_WARP ? VARIES_BY_LANE : VARIES_BY_WARP);
  // Otherwise they form a chain, unless each block publishes only one result, for other blocks.
  if (writers == CROWD_ONE_IN_WAVE && !wait->object.in_shared_memory) return VARIES_NOT;
  return writers == CROWD_SEVERAL_IN_WARP && waiters == CROWD_SEVERAL_IN_WARP ? awaited
                                                                              : VARIES_BY_WARP;
}

// CUDA requires a barrier's condition to be the same for all. One that depends on data is believed.
static Variation distance_to_twin(const Event *event, const Event *other) {
  Variation split = guards_split(event, other);
  return split == VARIES_BY_LANE && guards_part_on_data(event, other) ? VARIES_NOT : split;
}

// How closely the event depends on another of its kernel's.
static Variation dependence(const Trace *trace, const Event *event, const Event *other) {
  switch (event->kind) {
  case EVENT_BARRIER:
    return other->kind == EVENT_BARRIER ? distance_to_twin(event, other) : VARIES_NOT;
  case EVENT_COLLECTIVE:
    return other->whole_warp && token_equal(event->token, other->token) &&
                   guards_exclusive(event, other) &&
                   distance_to_twin(event, other) == VARIES_BY_LANE
               ? VARIES_BY_LANE
               : VARIES_NOT;
  case EVENT_AWAIT:
    return other->kind == EVENT_ARRIVE &&
                   (!event->object.name || !other->object.name || event_same_object(event, other))
               ? guards_split(event, other)
               : VARIES_NOT;
  default:
    // A write on the far side of a barrier sets the flag up or resets it.
    if (other->kind != EVENT_WRITE || !event_same_object(event, other) ||
        event->phase != other->phase ||
        (event->guard == other->guard && event->arm_phase != other->arm_phase))
      return VARIES_NOT;
    return distance_to_writer(trace, event, other);
  }
}

static void judge(const Event *event, Variation closest, GArray *reasons) {
  bool is_barrier = event->kind == EVENT_BARRIER;
  if (closest == VARIES_BY_WARP)
    hazard_needs_own_wave(reasons, event,
                          is_barrier ? "warps reach the block's barrier from different branches"
                                     : "one warp waits here for another");
  else if (closest == VARIES_BY_LANE && is_barrier)
    hazard_refuse(event, "divergent-barrier",
                  "End the branch before the barrier, and branch again after it.",
                  "lanes of one warp can reach the block's barrier from different branches, which "
                  "an AMD wave counts as two barriers");
  else if (closest == VARIES_BY_LANE && event->kind == EVENT_COLLECTIVE)
    hazard_refuse(event, "divergent-barrier", "Make the call once, outside the branch.",
                  "lanes of one warp meet at this call from different branches, which an AMD wave "
                  "runs one after the other");
  else if (closest == VARIES_BY_LANE)
    hazard_refuse(
        event, "lane-wait",
        "Give the waiting and the awaited work to different warps, or poll and work in one "
        "loop that runs while __any_sync finds an unfinished lane.",
        "a lane can wait here for another lane of its warp, which never runs meanwhile on "
        "AMD");
}

static void give_up(const Event *event) {
  Program *program = event->frame->program;
  const Token *token = event_own_token(event);
  const Token *own = token ? program_report_at(program, token) : NULL;
  if (own)
    port_report(program->unit, own, SEVERITY_WARNING, "progress",
                "this kernel has too many waits and barriers for those from here on to be checked");
}

void waits_check(const Trace *trace, GArray *reasons) {
  unsigned pairs = 0;
  const Event *judged = NULL;
  for (unsigned i = 0; i < trace->events->len; i++) {
    const Event *event = trace_event(trace, i);
    if (event->kind == EVENT_NAMED_BARRIER)
      hazard_needs_own_wave(reasons, event, "only some warps meet at this named barrier");
    // One meeting speaks for the rest that follow it under the same guards.
    bool meets = event->guard && (event->kind == EVENT_BARRIER || event->whole_warp) &&
                 !(judged && judged->guard == event->guard && judged->kind == event->kind);
    if (meets) judged = event;
    if (event->kind != EVENT_WAIT && event->kind != EVENT_AWAIT && !meets) continue;
    Variation closest = VARIES_NOT;
    if ((pairs += trace->events->len) > MAX_PAIRS) {
      give_up(event);
      return;
    }
    for (unsigned j = 0; j < trace->events->len; j++) {
      Variation distance = dependence(trace, event, trace_event(trace, j));
      closest = MAX(closest, distance);
    }
    judge(event, closest, reasons);
  }
}
