#include "port/progress/guards.h"
#include "port/progress/access.h"

static bool uses_rows(const Frame *frame) {
  for (; frame; frame = frame->caller)
    if (span_find_in(token_inside(frame->function->body), "threadIdx_y threadIdx_z")) return true;
  return false;
}

static unsigned count(const Threads *threads) {
  unsigned total = 0;
  for (int w = 0; w < MODEL_WARPS; w++) total += __builtin_popcount(threads->warps[w]);
  return total;
}

// Whether the condition is `lane == leader`, for a leader that is the same throughout a warp.
static bool elects_a_lane(Frame *frame, Span condition) {
  const Token *equals = NULL;
  for (const Token *token = condition.begin; token < condition.end; token = token_skip(token)) {
    if (token_in(token, "&& || ?")) return false;
    if (token_is(token, "==")) equals = token;
  }
  if (!equals) return false;
  Span lane = {condition.begin, equals}, leader = {equals + 1, condition.end};
  if (frame_variation(frame, leader) == VARIES_BY_LANE) {
    lane = leader;
    leader = (Span){condition.begin, equals};
  }
  // A leader that is read from memory changes, so that every lane may get its turn.
  for (const Token *token = leader.begin; token < leader.end; token++)
    if (token_in(token, "* [ -> (") || access_is_volatile(frame, token)) return false;
  Threads zero;
  return frame_variation(frame, leader) != VARIES_BY_LANE &&
         frame_threads(frame, lane, 0, true, &zero) && zero.warps[0] == 1;
}

static void evaluate_guard(Guard *guard) {
  if (guard->evaluated) return;
  guard->evaluated = true;
  Span condition = guard->branch->condition;
  guard->variation = frame_variation(guard->frame, condition);
  Constant label = {true, 0};
  if (guard->label) label = frame_evaluate(guard->frame, guard->label->condition);
  if (!guard->variation || !label.known) return;
  guard->threads = program_allocate(guard->frame->program, sizeof(Threads));
  guard->certain = frame_threads(guard->frame, condition, label.number,
                                 guard->label || !guard->taken, guard->threads);
  // Which lane it is does not matter to how crowded a wave gets.
  if (!guard->certain && guard->taken && !guard->label && elects_a_lane(guard->frame, condition))
    for (int w = 0; w < MODEL_WARPS; w++) guard->threads->warps[w] = 1;
  // In a block of several rows, `threadIdx.x == 0` picks a thread from each.
  if (count(guard->threads) == 1 && span_find(condition, "threadIdx_x") &&
      !span_find(condition, "threadIdx_y") && uses_rows(guard->frame))
    for (int w = 1; w < MODEL_WARPS; w++) guard->threads->warps[w] = guard->threads->warps[0];
}

Threads guards_threads(const Event *event) {
  Threads threads;
  memset(&threads, 0xff, sizeof threads);
  for (Guard *guard = event->guard; guard; guard = guard->outer) {
    evaluate_guard(guard);
    for (int w = 0; guard->threads && w < MODEL_WARPS; w++)
      threads.warps[w] &= guard->threads->warps[w];
  }
  return threads;
}

Crowd guards_crowd(const Event *event) {
  Threads threads = guards_threads(event);
  Crowd crowd = CROWD_ONE_IN_WAVE;
  for (int w = 0; w < MODEL_WARPS; w++) {
    if (__builtin_popcount(threads.warps[w]) > 1) return CROWD_SEVERAL_IN_WARP;
    if (w % 2 && threads.warps[w] && threads.warps[w - 1]) crowd = CROWD_ONE_IN_WARP;
  }
  return crowd;
}

// The guard of `a` whose other arm guards `b`, or NULL.
static Guard *parting(const Event *a, const Event *b) {
  for (Guard *x = a->guard; x; x = x->outer)
    for (const Guard *y = b->guard; y; y = y->outer)
      if (x->branch == y->branch && x->frame == y->frame &&
          (x->taken != y->taken || x->label != y->label))
        return x;
  return NULL;
}

bool guards_exclusive(const Event *a, const Event *b) { return parting(a, b); }

// How close a thread of one set can be to a thread of another, with which it has none in common.
static Variation closeness(const Threads *x, const Threads *y) {
  Variation closest = VARIES_NOT;
  for (int w = 0; w < MODEL_WARPS; w++) {
    if (x->warps[w] && y->warps[w]) return VARIES_BY_LANE;
    if (x->warps[w] && y->warps[w ^ 1]) closest = VARIES_BY_WARP;
  }
  return closest;
}

Variation guards_split(const Event *a, const Event *b) {
  if (a->guard == b->guard) return VARIES_NOT;
  Guard *fork = parting(a, b);
  if (fork) {
    evaluate_guard(fork);
    if (!fork->certain) return fork->variation;
  }
  Threads x = guards_threads(a), y = guards_threads(b);
  for (int w = 0; w < MODEL_WARPS; w++)
    if (x.warps[w] & y.warps[w]) return VARIES_NOT;
  return closeness(&x, &y);
}

Variation guards_bypass(const Event *a, const Event *b) {
  Threads x = guards_threads(a), y = guards_threads(b);
  for (int w = 0; w < MODEL_WARPS; w++) y.warps[w] &= ~x.warps[w];
  return closeness(&x, &y);
}

bool guards_part_on_data(const Event *a, const Event *b) {
  const Guard *fork = parting(a, b);
  return fork && !frame_is_arithmetic(fork->frame, fork->branch->condition);
}

bool guards_narrower_than(const Event *event, const Frame *frame, const Token *token) {
  for (Guard *guard = event->guard; guard; guard = guard->outer) {
    bool inner = guard->frame == frame && !span_holds(guard->branch->span, token) &&
                 span_holds(guard->branch->span, event_token_in(event, frame));
    for (const Frame *caller = guard->frame->caller; caller; caller = caller->caller)
      inner |= caller == frame;
    if (!inner) continue;
    evaluate_guard(guard);
    if (guard->threads && count(guard->threads) < MODEL_THREADS) return true;
  }
  return false;
}
