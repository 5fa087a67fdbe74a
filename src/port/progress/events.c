// Walks statements with the guards that lead to them, and follows calls by name.
#include "port/progress/events.h"
#include "port/progress/access.h"
#include "port/progress/spin.h"

enum { MAX_OVERLOADS = 4 };

typedef struct {
  Trace *trace;
  Frame *frame;
  Guard *guard;
  const Token *polled; // The access that the innermost spinning loop stands for.
  unsigned spin;       // That loop's event.
  unsigned depth;
  bool only_spins; // It is looking for no more than whether anything spins.
} Walk;

static const struct {
  const char *functions, *methods;
  EventKind kind;
} calls[] = {
    {"__syncthreads __syncthreads_count __syncthreads_and __syncthreads_or __barrier_sync "
     "wp_barrier_sync",
     "", EVENT_BARRIER},
    {"__barrier_sync_count wp_barrier_sync_count", "", EVENT_NAMED_BARRIER},
    {"__shfl __shfl_up __shfl_down __shfl_xor __ballot __any __all wp_shfl "
     "wp_shfl_up wp_shfl_down wp_shfl_xor wp_ballot wp_any wp_all",
     "shfl shfl_up shfl_down shfl_xor ballot match_any", EVENT_COLLECTIVE},
    {"__mbarrier_arrive __mbarrier_arrive_and_drop",
     "arrive arrive_and_drop arrive_and_wait count_down producer_commit consumer_release",
     EVENT_ARRIVE},
    {"__mbarrier_test_wait __mbarrier_test_wait_parity __mbarrier_try_wait "
     "__mbarrier_try_wait_parity",
     "wait wait_parity try_wait try_wait_parity arrive_and_wait producer_acquire consumer_wait",
     EVENT_AWAIT},
};

static Event *add(const Walk *walk, EventKind kind, const Token *token) {
  Event event = {kind, walk->frame, walk->guard, token, .start = token};
  g_array_append_val(walk->trace->events, event);
  return trace_event(walk->trace, walk->trace->events->len - 1);
}

static Guard *guard_new(const Walk *walk, const Statement *branch, bool taken) {
  Guard *guard = program_allocate(walk->frame->program, sizeof *guard);
  *guard = (Guard){walk->guard, walk->frame, branch, .taken = taken};
  return guard;
}

static void walk_statement(Walk walk, const Statement *statement);

static void enter(Walk walk, const Function *function, const Token *call, const Token *arguments) {
  Program *program = walk.frame->program;
  for (const Frame *frame = walk.frame; frame; frame = frame->caller)
    if (frame->function == function) return;
  if (walk.only_spins && g_hash_table_contains(program->never_spin, function)) return;
  if (function->kernel || ++walk.depth > TRACE_MAX_DEPTH ||
      walk.trace->frames->len > TRACE_MAX_CALLS)
    return;
  Frame *frame = program_allocate(program, sizeof *frame);
  *frame = (Frame){program, function, walk.frame, call, arguments, NULL};
  g_ptr_array_add(walk.trace->frames, frame);
  walk.frame = frame;
  walk_statement(walk, statement_body(program, function));
}

static const Token *after_name(const Token *name) {
  const Token *angle = token_is(name + 1, "<") ? token_match_angle(name + 1) : NULL;
  return (angle ? angle : name) + 1;
}

// Follows a call, or a declaration's constructor. With `end`, follows its destructor instead.
static void follow(Walk walk, const Token *name, const Token *end) {
  if (name[1].kind != TOKEN_NAME && !token_in(name + 1, "( { <")) return;
  const GPtrArray *named = program_functions_named(walk.frame->program, name);
  if (!named) return;
  const Token *open = after_name(name);
  bool constructs = open->kind == TOKEN_NAME;
  open += constructs;
  if (end ? !constructs : !token_in(open, "( {")) return;
  for (unsigned i = 0; i < MIN(named->len, MAX_OVERLOADS); i++) {
    const Function *function = named->pdata[i];
    if (token_is(function->name - 1, "~") == (end != NULL))
      enter(walk, function, end ? end : name, end ? NULL : open);
  }
}

// bar.sync and its kin name a part of the block when they have a thread count.
static void note_ptx(const Walk *walk, const Token *text) {
  if (token_contains(text, "mbarrier.")) {
    if (token_contains(text, "mbarrier.arrive")) add(walk, EVENT_ARRIVE, text);
    if (token_contains(text, "_wait")) add(walk, EVENT_AWAIT, text);
    return;
  }
  if (token_contains(text, "shfl.") || token_contains(text, "vote."))
    add(walk, EVENT_COLLECTIVE, text);
  if (!token_contains(text, "bar")) return;
  // Macros may have split the instruction into several strings.
  g_autoptr(GString) joined = g_string_new(NULL);
  for (const Token *part = text; part->kind == TOKEN_STRING; part++)
    g_string_append_len(joined, part->text + 1, part->length - 2);
  if (g_regex_match_simple("\\bbar(rier)?(\\.cta)?\\.((sync|arrive)[^;,]*,|red([^;,]*,){3})",
                           joined->str, G_REGEX_RAW, 0))
    add(walk, EVENT_NAMED_BARRIER, text);
  else if (g_regex_match_simple("\\bbar(rier)?(\\.cta)?\\.(sync|red)", joined->str, G_REGEX_RAW, 0))
    add(walk, EVENT_BARRIER, text);
}

// Whether a warp collective names all 32 lanes.
static bool has_full_mask(Frame *frame, const Token *name) {
  Span mask;
  if (!token_arguments(name + 1, &mask, 1)) return token_contains(name, "syncwarp");
  Constant value = frame_evaluate(frame, mask);
  return value.known && (uint32_t)value.number == UINT32_MAX;
}

// A semaphore's acquire and an atomic's wait are spin loops of the library's.
static bool note_library_spin(const Walk *walk, const Token *name, Span receiver, Object object) {
  bool waits = token_is(name, "wait") &&
               (access_is_volatile(walk->frame, receiver.begin) ||
                access_is_volatile(walk->frame, object.name) || span_find(receiver, "atomic_ref"));
  if (!waits && !token_is(name, "acquire")) return false;
  Event *event = add(walk, waits ? EVENT_WAIT : EVENT_ACQUIRE, name);
  event->object = object;
  event->test = (Span){receiver.begin, token_skip(name + 1)};
  return true;
}

static void note_call(const Walk *walk, const Token *name) {
  bool is_method = token_in(name - 1, ". ->");
  if (program_functions_named(walk->frame->program, name)) return;
  Span receiver = is_method ? operand_before(name - 1) : token_inside(name + 1);
  Object object = is_method ? frame_object(walk->frame, receiver) : (Object){0};
  if (object.name && note_library_spin(walk, name, receiver, object)) return;
  if (token_is(name, "sync") ||
      (token_is(name - 1, "::") && token_in(name, "reduce inclusive_scan exclusive_scan"))) {
    bool is_tile = frame_group_size(walk->frame, receiver.begin);
    if (is_tile || token_is(name, "sync"))
      add(walk, is_tile ? EVENT_COLLECTIVE : EVENT_BARRIER, name);
    return;
  }
  unsigned before = walk->trace->events->len;
  for (unsigned i = 0; i < G_N_ELEMENTS(calls); i++)
    if (token_in(name, is_method ? calls[i].methods : calls[i].functions))
      add(walk, calls[i].kind, name)->object = object;
  bool has_mask = name->length > 5 && memcmp(name->text + name->length - 5, "_sync", 5) == 0;
  if (before == walk->trace->events->len && (has_mask || token_in(name, "__syncwarp wp_syncwarp")))
    add(walk, EVENT_COLLECTIVE, name)->whole_warp = has_full_mask(walk->frame, name);
}

static void walk_tokens(Walk walk, Span span) {
  for (const Token *token = span.begin; token < span.end; token++) {
    if (token->kind == TOKEN_STRING && token_parent(token) &&
        token_in(token_parent(token) - 1, "asm __asm__ __asm volatile __volatile__"))
      note_ptx(&walk, token);
    if (token->kind == TOKEN_NAME && token_is(token + 1, "(")) note_call(&walk, token);
    follow(walk, token, NULL);
    // A whole warp may spin on a lock that only one of its lanes tries.
    if (token == walk.polled && trace_event(walk.trace, walk.spin)->kind == EVENT_ACQUIRE)
      trace_event(walk.trace, walk.spin)->guard = walk.guard;
    if (token == walk.polled || walk.only_spins || !walk.frame->program->may_spin) continue;
    Access access = access_at(walk.frame, token);
    Object object =
        access.kind >= ACCESS_WRITE ? frame_object(walk.frame, access.place) : (Object){0};
    if (!object.name) continue;
    Event *event = add(&walk, EVENT_WRITE, token);
    event->object = object;
    if (access.kind != ACCESS_UPDATE) event->value = frame_evaluate(walk.frame, access.operand);
  }
}

// An `if` with an arm that leaves guards the rest of its block.
static void walk_block(Walk walk, const Statement *block) {
  const Walk at_start = walk;
  for (const Statement *statement = block->child; statement; statement = statement->next) {
    if (statement->kind == STATEMENT_LABEL && block->parent &&
        block->parent->kind == STATEMENT_SWITCH) {
      walk.guard = guard_new(&at_start, block->parent, true);
      walk.guard->label = statement;
    }
    walk_statement(walk, statement);
    if (statement->kind != STATEMENT_IF) continue;
    const Statement *first = statement->child;
    if (statement_leaves(first) || (first->next && statement_leaves(first->next)))
      walk.guard = guard_new(&walk, statement, !statement_leaves(first));
  }
  for (const Statement *statement = block->child; statement; statement = statement->next) {
    const Token *type = statement->span.begin;
    while (token_is(type, "const") || token_is(type + 1, "::"))
      type += 1 + !token_is(type, "const");
    if (statement->kind == STATEMENT_SIMPLE) follow(walk, type, block->span.end - 2);
  }
}

static void walk_loop(Walk walk, const Statement *loop) {
  Event event = {.frame = walk.frame, .guard = walk.guard, .token = loop->span.begin};
  const Token *polled =
      walk.frame->program->may_spin ? spin_classify(walk.frame, loop, &event) : NULL;
  if (polled) {
    walk.spin = walk.trace->events->len;
    g_array_append_val(walk.trace->events, event);
    walk.polled = polled;
  }
  walk_tokens(walk, loop->head);
  walk_statement(walk, loop->child);
}

static void walk_statement(Walk walk, const Statement *statement) {
  const Token *next = statement->span.begin;
  switch (statement->kind) {
  case STATEMENT_BLOCK: walk_block(walk, statement); break;
  case STATEMENT_LOOP: walk_loop(walk, statement); break;
  case STATEMENT_LABEL: break;
  case STATEMENT_IF:
  case STATEMENT_SWITCH:
    walk_tokens(walk, statement->head);
    for (const Statement *arm = statement->child; arm; arm = arm->next) {
      Walk inside = walk;
      if (statement->kind == STATEMENT_IF)
        inside.guard = guard_new(&walk, statement, arm == statement->child);
      walk_statement(inside, arm);
    }
    break;
  case STATEMENT_SIMPLE:
    for (const Statement *lambda = statement->child; lambda; lambda = lambda->next) {
      walk_tokens(walk, (Span){next, lambda->span.begin});
      walk_statement(walk, lambda);
      next = lambda->span.end;
    }
    walk_tokens(walk, (Span){next, statement->span.end});
  }
}

static Trace *walk_function(Program *program, const Function *function, bool only_spins) {
  Trace *trace = g_new(Trace, 1);
  *trace =
      (Trace){program_allocate(program, sizeof(Frame)), g_array_new(false, false, sizeof(Event)),
              g_ptr_array_new_with_free_func((GDestroyNotify)frame_free)};
  *trace->root = (Frame){.program = program, .function = function};
  g_ptr_array_add(trace->frames, trace->root);
  walk_statement((Walk){.trace = trace, .frame = trace->root, .only_spins = only_spins},
                 statement_body(program, function));
  return trace;
}

bool function_may_spin(Program *program, const Function *function) {
  if (g_hash_table_contains(program->never_spin, function)) return false;
  g_autoptr(Trace) trace = walk_function(program, function, true);
  for (unsigned i = 0; i < trace->events->len; i++)
    if (trace_event(trace, i)->kind == EVENT_ACQUIRE || trace_event(trace, i)->kind == EVENT_WAIT)
      return true;
  for (unsigned i = 0; i < trace->frames->len; i++)
    g_hash_table_add(program->never_spin, (void *)((Frame *)trace->frames->pdata[i])->function);
  return false;
}

Trace *trace_new(Program *program, const Function *function) {
  Trace *trace = walk_function(program, function, false);
  for (unsigned i = 0, phase = 0; i < trace->events->len; i++) {
    Event *event = trace_event(trace, i);
    event->phase = phase;
    phase += event->kind == EVENT_BARRIER && !event->guard;
    if (!event->guard) continue;
    event->arm_phase = event->guard->barriers;
    event->guard->barriers += event->kind == EVENT_BARRIER;
  }
  return trace;
}

void trace_free(Trace *trace) {
  g_ptr_array_unref(trace->frames);
  g_array_unref(trace->events);
  g_free(trace);
}

const Token *event_token_in(const Event *event, const Frame *frame) {
  const Token *token = event->token;
  for (const Frame *inner = event->frame; inner; token = inner->call, inner = inner->caller)
    if (inner == frame) return token;
  return NULL;
}

const Token *event_own_token(const Event *event) {
  const Token *token = event->token;
  for (const Frame *frame = event->frame; frame; token = frame->call, frame = frame->caller)
    if (program_own_token(frame->program, token)) return token;
  return NULL;
}

bool event_same_object(const Event *a, const Event *b) {
  return a->object.name && b->object.name && token_equal(a->object.name, b->object.name);
}
