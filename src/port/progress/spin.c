// A loop spins if its exit depends on an access to shared data that is the same on every turn. That
// leaves out a CAS retry loop, whose expected value changes; a probe through a hash table, whose
// address does; a loop that takes work from a counter; and one that counts its own turns.
#include "port/progress/spin.h"
#include "port/progress/access.h"

enum { MAX_STEPS = 3 }; // From an exit test to the access, through variables and calls.

typedef struct {
  Frame *frame;
  const Statement *loop;
  Event *event;
  const Token *polled;
  bool progresses; // Some access shows that the loop does not merely wait.
} Spin;

// The part of the loop that repeats.
static bool repeats(const Statement *loop, const Token *token) {
  return span_holds(loop->span, token) &&
         !(token >= loop->head.begin && token < loop->condition.begin);
}

static bool is_constant(Frame *frame, Span value) { return frame_evaluate(frame, value).known; }

// Whether the expression can differ from one turn to the next.
static bool changes(const Spin *spin, Span expression, int steps) {
  for (const Token *token = expression.begin; token < expression.end; token++) {
    if (token->kind != TOKEN_NAME || token_in(token - 1, ". ->")) continue;
    for (const Assignment *a = frame_assignments(spin->frame, token); a; a = a->next) {
      if (!repeats(spin->loop, a->name) || (!a->updates && is_constant(spin->frame, a->value)))
        continue;
      if (!a->declares || !steps || span_find_in(a->value, "atomicAdd atomicInc") ||
          changes(spin, a->value, steps - 1))
        return true;
    }
  }
  return false;
}

// The constant that a compare-and-swap expects on every turn. compare_exchange overwrites its
// argument, so there the loop must set it again.
static Constant expected_constant(const Spin *spin, Frame *frame, const Token *token,
                                  Span expected) {
  if (!expected.begin) return (Constant){true, 0};
  if (!token_starts_with(token, "compare_exchange")) return frame_evaluate(frame, expected);
  for (const Assignment *a = frame_assignments(frame, expected.begin); a; a = a->next)
    if (frame != spin->frame || repeats(spin->loop, a->name))
      return frame_evaluate(frame, a->value);
  return (Constant){0};
}

// The loop's first access to the object that is at least of this kind and not named like `but`.
static const Token *find_access(const Spin *spin, Object object, AccessKind least,
                                const Token *but) {
  for (const Token *token = spin->loop->span.begin; token < spin->loop->span.end; token++) {
    if (token_equal(token, but) || !repeats(spin->loop, token)) continue;
    Access access = access_at(spin->frame, token);
    const Token *name = access.kind >= least ? frame_object(spin->frame, access.place).name : NULL;
    if (name && token_equal(name, object.name)) return token;
  }
  return NULL;
}

static void consider(Spin *spin, Frame *frame, const Token *token, Access access, Span test) {
  Object object = frame_object(frame, access.place);
  if (!object.name) return;
  bool here = frame == spin->frame, takes = true;
  bool moves =
      here && (changes(spin, access.place, MAX_STEPS) || changes(spin, access.operand, MAX_STEPS));
  Constant value = {0};
  if (access.kind == ACCESS_COMPARE) {
    value = expected_constant(spin, frame, token, access.expected);
    takes = value.known;
    moves |= !value.known && (!here || token_starts_with(token, "compare_exchange") ||
                              span_find_in(access.expected, "* [ ->") ||
                              frame_assignments(frame, access.expected.end - 1));
  } else if (access.kind == ACCESS_UPDATE) {
    // A counter that is taken with one operation, which another undoes when it fails.
    moves |= !here || !find_access(spin, object, ACCESS_UPDATE, token);
  } else if (access.kind == ACCESS_READ) {
    takes = false;
  }
  spin->progresses |= moves && access.kind != ACCESS_READ;
  if (moves || (spin->polled && (!takes || spin->event->kind == EVENT_ACQUIRE))) return;
  spin->polled = token;
  spin->event->kind = takes ? EVENT_ACQUIRE : EVENT_WAIT;
  spin->event->object = object;
  spin->event->test = here && !span_holds(test, token) ? access.place : test;
  spin->event->value = value;
}

static void find_polls(Spin *spin, Frame *frame, Span expression, Span test, int steps);

static void follow_call(Spin *spin, Frame *frame, const Token *name, Span test, int steps) {
  const GPtrArray *named = program_functions_named(frame->program, name);
  if (!named || (frame == spin->frame && changes(spin, token_inside(name + 1), MAX_STEPS))) return;
  Frame callee = {frame->program, named->pdata[0], frame, name, name + 1, NULL};
  Span body = token_inside(callee.function->body);
  if (!span_find_in(body, "for while")) find_polls(spin, &callee, body, test, steps);
  frame_free(&callee);
}

static void find_polls(Spin *spin, Frame *frame, Span expression, Span test, int steps) {
  for (const Token *token = expression.begin; token < expression.end; token++) {
    Access access = access_at(frame, token);
    if (access.kind != ACCESS_NONE && access.kind != ACCESS_WRITE)
      consider(spin, frame, token, access, test);
    if (!steps || token->kind != TOKEN_NAME) continue;
    if (token_is(token + 1, "(")) follow_call(spin, frame, token, test, steps - 1);
    if (frame != spin->frame) continue;
    for (const Assignment *a = frame_assignments(frame, token); a; a = a->next) {
      if (a->updates || !repeats(spin->loop, a->name) || span_holds(expression, a->name)) continue;
      // An asm statement's output has no value but the statement.
      Span value =
          a->value.begin || a->declares ? a->value : statement_holding(spin->loop, a->name)->span;
      find_polls(spin, frame, value, test, steps - 1);
    }
  }
}

// Whether taking one of the branch's arms can end the loop.
static bool can_end(const Spin *spin, const Statement *branch) {
  Span arms = {branch->child->span.begin, branch->span.end}, condition = spin->loop->condition;
  for (const Token *token = condition.begin; token < condition.end; token++)
    for (const Assignment *a = frame_assignments(spin->frame, token); a; a = a->next)
      if (span_holds(arms, a->name) && !a->updates) return true;
  return span_find_in(arms, "break return goto");
}

static void find_exits(Spin *spin, const Statement *statement) {
  for (; statement; statement = statement->next) {
    if (statement->kind == STATEMENT_IF && can_end(spin, statement))
      find_polls(spin, spin->frame, statement->condition, statement->condition, MAX_STEPS);
    if (statement->kind == STATEMENT_IF || statement->kind == STATEMENT_BLOCK)
      find_exits(spin, statement->child);
  }
}

// In a loop that does nothing but fence or sleep, even a plain read is a poll.
static void find_fenced_poll(Spin *spin) {
  const Statement *body = spin->loop->child;
  if (body->kind == STATEMENT_BLOCK && body->child) body = body->child;
  const Token *call = body->span.begin;
  if (body->next || !(token_contains(call, "threadfence") || token_contains(call, "nanosleep")))
    return;
  Span test = spin->loop->condition, place = {test.begin, test.begin};
  while (place.end < test.end && !token_in(place.end, "== != < > <= >="))
    place.end = token_skip(place.end);
  consider(spin, spin->frame, place.begin, (Access){.kind = ACCESS_READ, .place = place}, test);
}

static bool counts_turns(const Spin *spin) {
  Span condition = spin->loop->condition;
  for (const Token *token = condition.begin; token < condition.end; token++)
    for (const Assignment *a = frame_assignments(spin->frame, token); a; a = a->next)
      if (repeats(spin->loop, a->name) && (a->updates || span_find_equal(a->value, token)))
        return true;
  return span_find(spin->loop->head, ":") && token_is(spin->loop->span.begin, "for");
}

// Whether the loop writes what it polls, other than in the branch that the poll opens.
static bool ends_itself(const Spin *spin) {
  const Token *write = find_access(spin, spin->event->object, ACCESS_WRITE, spin->polled);
  const Statement *branch = statement_holding(spin->loop, spin->event->test.begin);
  return write && !(branch->kind == STATEMENT_IF && span_holds(branch->span, write));
}

// Whether the lanes meet on every turn of a loop that does its work inside. The compiler must then
// leave the work there, and a lane that is done with it lets the others have their turn.
static bool keeps_lanes_together(const Spin *spin) {
  static const char meetings[] =
      "__syncthreads __syncthreads_or __syncthreads_and __syncthreads_count __syncwarp wp_syncwarp "
      "__any_sync __all_sync __ballot_sync wp_any_sync wp_all_sync wp_ballot_sync";
  if (!find_access(spin, spin->event->object, ACCESS_WRITE, spin->polled))
    return span_find(spin->loop->span, "__syncthreads");
  for (const Statement *part = spin->loop->child->child; part; part = part->next)
    if (span_find_in(part->kind == STATEMENT_SIMPLE ? part->span : part->condition, meetings))
      return true;
  return span_find_in(spin->loop->condition, meetings);
}

// A ticket lock waits until a counter equals a number that the thread has just drawn.
static const Token *find_ticket(const Spin *spin) {
  Span test = spin->event->test;
  for (const Token *token = test.begin; token < test.end; token++) {
    const Assignment *a = frame_assignments(spin->frame, token);
    while (a && !a->value.begin) a = a->next;
    if (!a || a->next || !(token_in(token - 1, "!= == < >") || token_in(token + 1, "!= == < >")))
      continue;
    const Token *draw = span_find_in(a->value, "atomicAdd atomicInc fetch_add");
    if (draw && token_skip(draw + 1) == a->value.end && a->name < spin->loop->span.begin)
      return a->name;
  }
  return NULL;
}

const Token *spin_classify(Frame *frame, const Statement *loop, Event *event) {
  Spin spin = {.frame = frame, .loop = loop, .event = event};
  Constant always = frame_evaluate(frame, loop->condition);
  if (always.known && !always.number && !frame_assignments(frame, loop->condition.end - 1))
    return NULL;
  find_polls(&spin, frame, loop->condition, loop->condition, MAX_STEPS);
  if (counts_turns(&spin) && (!spin.polled || event->kind != EVENT_ACQUIRE)) return NULL;
  find_exits(&spin, loop->child);
  if (!spin.polled) find_fenced_poll(&spin);
  if (!spin.polled || spin.progresses || keeps_lanes_together(&spin)) return NULL;

  event->start = loop->span.begin;
  if (event->kind == EVENT_WAIT) {
    if (ends_itself(&spin)) return NULL;
    const Token *ticket = find_ticket(&spin);
    if (ticket) {
      event->kind = EVENT_ACQUIRE;
      event->start = ticket;
    }
  }
  return spin.polled;
}
