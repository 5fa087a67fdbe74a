// Variables are found by their look: a name before =, or after a type. What differs between threads
// is found by evaluating an expression for each thread of a model block, which sees through any
// spelling of a lane or warp number.
#include "port/progress/frame.h"

enum { MAX_ARGUMENTS = 32, MAX_ALIASES = 16, MAX_NESTING = 64, ANY_UNIFORM_VALUE = 7 };
enum { MAX_SEARCHES = 256 }; // For the uses of templates, each of which reads the whole program.

typedef struct {
  Assignment *first, **last;
  bool visited; // `variation` is known, or being worked out.
  Variation variation;
  bool instantiated;  // For a template parameter, `values` are known.
  Constant values[2]; // As instantiated_value gives them, without and with `any`.
} Variable;

static bool follows_type(const Token *name) {
  const Token *before = name - 1;
  if (token_in(before, "* &")) {
    while (token_in(before, "* & const volatile __restrict__")) before--;
    // `a * b` has something before it that a declaration cannot have.
    if (!token_is(before, ">") && before[-1].kind != TOKEN_NAME &&
        !token_in(before - 1, "; { } :: ( ,"))
      return false;
    if (token_in(before - 1, "( , return") && token_in(name + 1, ") , ; [ (")) return false;
  }
  if (token_in(before, "> >>")) return token_match_angle(before) && !token_is(name + 1, ")");
  return before->kind == TOKEN_NAME && !token_in(before, "return else do goto case new delete asm");
}

// Whether the name is a later declarator, as b is in `int a = 1, b = 2;`.
static bool continues_declaration(const Token *name) {
  const Token *before = name - 1 - token_in(name - 1, "* &"), *open = token_parent(name);
  return token_is(before, ",") && open && token_is(open, "{") &&
         token_in(open - 1, ") ; { } else do");
}

bool assignment_at(const Token *name, Assignment *assignment) {
  if (name->kind != TOKEN_NAME || token_in(name - 1, ". -> ::")) return false;
  const Token *after = name + 1;
  bool declares =
      token_in(after, "= ; , [ ( {") && (follows_type(name) || continues_declaration(name));
  *assignment = (Assignment){.name = name, .declares = declares};
  if (declares && token_in(after, "( {")) assignment->value = token_inside(after);
  if (!declares && token_is(name - 1, "*")) return false;
  assignment->updates = token_in(after, "++ -- += -= *= /= %= &= |= ^= <<= >>=") ||
                        (token_in(name - 1, "++ --") && !token_in(after, "[ . ->"));
  if (token_is(after, "=") || (assignment->updates && after->text[after->length - 1] == '=' &&
                               !token_in(name - 1, "++ --"))) {
    const Token *end = after + 1;
    while (end->kind != TOKEN_END && end->to_match >= 0 && !token_in(end, ", ;")) {
      const Token *angle = token_is(end, "<") ? token_match_angle(end) : NULL;
      end = angle && token_in(angle + 1, "( { ::") ? angle + 1 : token_skip(end);
    }
    assignment->value = (Span){after + 1, end};
    return true;
  }
  bool asm_output = token_is(name - 1, "(") &&
                    (token_starts_with(name - 2, "\"=") || token_starts_with(name - 2, "\"+"));
  return declares || assignment->updates || asm_output;
}

static Variable *find_variable(Frame *frame, const Token *name) {
  if (!frame->variables) {
    frame->variables = g_hash_table_new(token_hash, token_hash_equal);
    Span body = token_inside(frame->function->body);
    Assignment found;
    for (const Token *token = body.begin; token < body.end; token++) {
      if (!assignment_at(token, &found)) continue;
      Variable *variable = g_hash_table_lookup(frame->variables, token);
      if (!variable) {
        variable = program_allocate(frame->program, sizeof *variable);
        variable->last = &variable->first;
        g_hash_table_insert(frame->variables, (void *)token, variable);
      }
      *variable->last = program_allocate(frame->program, sizeof found);
      **variable->last = found;
      variable->last = &(*variable->last)->next;
    }
  }
  return g_hash_table_lookup(frame->variables, name);
}

static Variable *need_variable(Frame *frame, const Token *name) {
  Variable *variable = find_variable(frame, name);
  if (!variable) {
    variable = program_allocate(frame->program, sizeof *variable);
    g_hash_table_insert(frame->variables, (void *)name, variable);
  }
  return variable;
}

void frame_free(Frame *frame) { g_clear_pointer(&frame->variables, g_hash_table_unref); }

const Assignment *frame_assignments(Frame *frame, const Token *name) {
  Variable *variable = find_variable(frame, name);
  return variable ? variable->first : NULL;
}

Span frame_argument(const Frame *frame, const Token *name) {
  Span parameters[MAX_ARGUMENTS], arguments[MAX_ARGUMENTS];
  if (!frame->arguments || !span_find_equal(token_inside(frame->function->parameters), name))
    return (Span){0};
  unsigned count = MIN(token_arguments(frame->function->parameters, parameters, MAX_ARGUMENTS),
                       token_arguments(frame->arguments, arguments, MAX_ARGUMENTS));
  for (unsigned i = 0; i < MIN(count, MAX_ARGUMENTS); i++)
    if (span_find_equal(parameters[i], name)) return arguments[i];
  return (Span){0};
}

// Whether the declaration of a local has one of the words before its name.
static bool declared_with(const Assignment *assignment, const char *words) {
  return assignment && assignment->declares &&
         span_find_in((Span){token_statement_begin(assignment->name), assignment->name}, words);
}

// What a name stands for if it never changes. `*frame` becomes the frame of that expression.
static Span only_value(Frame **frame, const Token *name) {
  const Assignment *only = frame_assignments(*frame, name);
  if (!only) {
    Span argument = frame_argument(*frame, name);
    if (argument.begin) *frame = (*frame)->caller;
    return argument;
  }
  if (!only->declares || declared_with(only, "__shared__")) return (Span){0};
  if (!only->value.begin && only->next) only = only->next;
  return only->next || only->updates ? (Span){0} : only->value;
}

// The last name of a chain such as `(T *)&s->locks[i].word + 1`.
static const Token *last_member(Span place) {
  const Token *found = NULL;
  for (const Token *token = place.begin; token < place.end; token = token_skip(token)) {
    const Token *angle = token_is(token + 1, "<") ? token_match_angle(token + 1) : NULL;
    if (angle && token_is(angle + 1, "(")) token = angle + 1;
    if (token_is(token, "(") && !token_in(token_skip(token) - 2, "* &")) {
      const Token *inner = last_member(token_inside(token));
      if (inner && !found) found = inner;
    } else if (token->kind == TOKEN_NAME && !token_in(token + 1, "( ::")) {
      found = token;
    } else if (found && token_in(token, "+ - ?")) {
      break;
    }
  }
  return found;
}

Object frame_object(Frame *frame, Span place) {
  const Token *name = last_member(place);
  for (int i = 0; name && i < MAX_ALIASES && !token_in(name - 1, ". ->"); i++) {
    const Assignment *local = frame_assignments(frame, name);
    if (declared_with(local, "__shared__")) return (Object){name, true};
    if (local && !declared_with(local, "* & auto atomic_ref")) break;
    const Token *aliased = last_member(only_value(&frame, name));
    if (!aliased) break;
    name = aliased;
  }
  const Token *owner = name && token_is(name - 1, ".") ? name - 2 : NULL;
  return (Object){name, owner && declared_with(frame_assignments(frame, owner), "__shared__")};
}

unsigned frame_group_size(Frame *frame, const Token *name) {
  const Assignment *local = frame_assignments(frame, name);
  const Token *at =
      local ? local->name : span_find_equal(token_inside(frame->function->parameters), name);
  if (!at) return 0;
  Span declaration = {at, local && local->value.begin ? local->value.end : at};
  while (declaration.begin->kind != TOKEN_END && !token_in(declaration.begin, "; { } ( ,"))
    declaration.begin--;
  const Token *tile = span_find_in(declaration, "thread_block_tile tiled_partition");
  const Token *angle = tile ? token_match_angle(tile + 1) : NULL;
  Constant size = angle ? frame_evaluate(frame, (Span){tile + 2, angle}) : (Constant){0};
  if (size.known && size.number > 0 && size.number <= 1024) return size.number;
  if (tile || span_find_in(declaration, "coalesced_group coalesced_threads labeled_partition "
                                        "binary_partition"))
    return 32;
  Span argument = local ? (Span){0} : frame_argument(frame, name);
  return argument.begin && argument.end == argument.begin + 1
             ? frame_group_size(frame->caller, argument.begin)
             : 0;
}

typedef struct {
  Frame *frame;
  int thread;       // Or -1 for no thread in particular.
  int width;        // Of the block.
  bool first_block; // Otherwise blockIdx is unknown.
  bool guesses;     // Whether to make up a value for what is the same in every thread.
  bool uses_rows;   // Set when threadIdx.y is read.
  unsigned steps;   // Bounds the work on definitions that use each other many times.
} Model;

static Constant known(int64_t number) { return (Constant){true, number}; }

static Token after_prefix(const Token *name, const char *prefix) {
  size_t length = strlen(prefix);
  return (Token){.text = name->text + length, .length = name->length - length, .kind = TOKEN_NAME};
}

static bool is_builtin(const Token *name) {
  return token_starts_with(name, "threadIdx_") || token_starts_with(name, "thread_rank_of_") ||
         token_starts_with(name, "meta_group_rank_of_");
}

static Constant builtin_value(Model *model, const Token *name) {
  if (token_is(name, "threadIdx_x")) return known(model->thread % model->width);
  if (token_is(name, "threadIdx_lane")) return known(model->thread % 32);
  if (token_is(name, "threadIdx_z")) return known(0);
  if (token_is(name, "threadIdx_y")) {
    model->uses_rows = true;
    return known(model->thread / model->width);
  }
  if (token_starts_with(name, "threadIdx_")) return (Constant){0};
  bool meta = token_starts_with(name, "meta");
  Token group = after_prefix(name, meta ? "meta_group_rank_of_" : "thread_rank_of_");
  unsigned size = frame_group_size(model->frame, &group);
  if (!size) size = meta ? 32 : MODEL_THREADS;
  return known(meta ? model->thread / size : model->thread % size);
}

static Variation variation_by_name(const Token *name) {
  if (token_names_lane(name)) return VARIES_BY_LANE;
  return token_in(name, "warp warpid warpId warpID warp_id warpIdx warp_idx get_warp_id WarpId")
             ? VARIES_BY_WARP
             : VARIES_NOT;
}

// Splits `<a, b>` as token_arguments does a bracket, and returns the part at `position`.
static Span template_part(const Token *angle, unsigned position) {
  const Token *close = token_is(angle, "<") ? token_match_angle(angle) : NULL, *begin = angle + 1;
  for (const Token *token = begin; close && token <= close; token = token_skip(token)) {
    if (token_is(token, "<") && token_match_angle(token)) token = token_match_angle(token);
    if (token != close && !token_is(token, ",")) continue;
    if (!position--) return (Span){begin, token};
    begin = token + 1;
  }
  return (Span){0};
}

// The value that every use of the function gives its template parameter `name`. If they differ and
// `any` is set, it is the one least likely to be a multiple of a wave's width.
static Constant instantiated_value(Frame *frame, const Token *name, bool any) {
  const Function *function = frame->function;
  if (!token_is(function->first, "template")) return (Constant){0};
  unsigned position = 0;
  Span parameter;
  while ((parameter = template_part(function->first + 1, position)).begin &&
         !span_find_equal(parameter, name))
    position++;
  Constant chosen = {0};
  Span rest = frame->call ? (Span){frame->call, frame->call + 1} : frame->program->source->tokens;
  for (const Token *use; parameter.begin && (use = span_find_equal(rest, function->name));
       rest.begin = use + 1) {
    if (use == function->name) continue;
    Frame user = {.program = frame->program,
                  .function = function_at(frame->program->functions, use)};
    Span argument = template_part(use + 1, position);
    if (!argument.begin || !user.function) return (Constant){0};
    Constant value = frame_evaluate(frame->call ? frame->caller : &user, argument);
    frame_free(&user);
    if (!value.known || (chosen.known && chosen.number != value.number && !any))
      return (Constant){0};
    if (!chosen.known ||
        __builtin_ctzll(value.number | 1LL << 62) < __builtin_ctzll(chosen.number | 1LL << 62))
      chosen = value;
  }
  return chosen;
}

// Each parameter is looked up once in a frame, since the model asks for every thread.
static Constant template_value(Frame *frame, const Token *name, bool any) {
  if (!span_find_equal((Span){frame->function->first, frame->function->name}, name))
    return (Constant){0};
  Variable *variable = need_variable(frame, name);
  if (!variable->instantiated && frame->program->searches++ < MAX_SEARCHES) {
    variable->instantiated = true;
    for (int i = 0; i < 2; i++) variable->values[i] = instantiated_value(frame, name, i);
  }
  return variable->values[any];
}

static Variation name_variation(Frame *frame, const Token *name, unsigned depth);

static Constant resolve(Evaluator *evaluator, const Token *name, bool defined) {
  Model *model = evaluator->context;
  bool threaded = model->thread >= 0;
  if (defined || ++model->steps > 1000) return (Constant){0};
  if (token_in(name, "warpSize wp_warpSize")) return known(32);
  if (is_builtin(name)) return threaded ? builtin_value(model, name) : (Constant){0};
  if (threaded && token_is(name, "blockDim_x")) return known(model->width);
  if (model->first_block && token_starts_with(name, "blockIdx_")) return known(0);

  Model outer = *model;
  Span value = only_value(&model->frame, name);
  Constant result = {0};
  if (value.begin) {
    // In a global thread index, the block's part does not matter.
    model->first_block |= threaded && span_find(value, "threadIdx_x");
    result = evaluate(evaluator, value);
  } else if (!frame_assignments(outer.frame, name) &&
             !span_find_equal(token_inside(outer.frame->function->parameters), name)) {
    result = template_value(outer.frame, name, threaded);
    if (!result.known) result = port_evaluate(outer.frame->program->unit, (Span){name, name + 1});
  }
  model->frame = outer.frame;
  model->first_block = outer.first_block;
  if (result.known || !threaded) return result;

  Variation named = frame_assignments(model->frame, name) ? variation_by_name(name) : VARIES_NOT;
  if (named) return known(named == VARIES_BY_LANE ? model->thread % 32 : model->thread / 32);
  bool guess = model->guesses && !name_variation(model->frame, name, evaluator->depth);
  return guess ? known(ANY_UNIFORM_VALUE) : result;
}

static Constant model_evaluate(Model *model, Span expression, int thread) {
  model->thread = thread;
  model->steps = 0;
  return evaluate(&(Evaluator){.resolve = resolve, .context = model}, expression);
}

// A block of one row, unless the expression has use for more.
static Model model_for(Frame *frame, Span expression, bool guesses) {
  Model model = {
      .frame = frame, .width = MODEL_THREADS, .first_block = guesses, .guesses = guesses};
  model_evaluate(&model, expression, 0);
  if (model.uses_rows) model.width = 32;
  return model;
}

Constant frame_evaluate(Frame *frame, Span expression) {
  return model_evaluate(&(Model){.frame = frame}, expression, -1);
}

static Variation variation_within(Frame *frame, Span expression, unsigned depth);

// The greatest variation among an expression's names and brackets.
static Variation variation_of_parts(Frame *frame, Span expression, unsigned depth) {
  Variation most = VARIES_NOT;
  for (const Token *token = expression.begin; token < expression.end; token = token_skip(token)) {
    Variation part = VARIES_NOT;
    if (token->to_match > 0) {
      part = variation_within(frame, token_inside(token), depth + 1);
      if (token_contains(token - 1, "_sync") ||
          token_in(token - 1, "__ballot __any __all __shfl wp_ballot wp_any wp_all wp_shfl"))
        part = MIN(part, VARIES_BY_WARP);
      if (token_starts_with(token - 1, "__syncthreads")) part = VARIES_NOT;
    } else if (token->kind == TOKEN_NAME && token_is(token + 1, "(")) {
      bool draws = token_in(token, "atomicAdd atomicInc atomicCAS atomicExch fetch_add exchange "
                                   "compare_exchange_strong thread_rank");
      part = draws ? VARIES_BY_LANE : variation_by_name(token);
    } else if (token->kind == TOKEN_NAME && !token_in(token - 1, ". ->")) {
      part = name_variation(frame, token, depth + 1);
    }
    most = MAX(most, part);
  }
  return most;
}

static Variation variation_within(Frame *frame, Span expression, unsigned depth) {
  if (depth > MAX_NESTING) return VARIES_BY_LANE;
  Variation bound = variation_of_parts(frame, expression, depth), found = VARIES_NOT;
  if (bound != VARIES_BY_LANE) return bound;
  Model model = model_for(frame, expression, true);
  Constant previous = {0};
  for (int thread = 0; thread < MODEL_THREADS; thread++) {
    Constant value = model_evaluate(&model, expression, thread);
    if (!value.known) return bound;
    if (thread && value.number != previous.number) {
      if (thread % 32) return VARIES_BY_LANE;
      found = VARIES_BY_WARP;
    }
    previous = value;
  }
  return found;
}

static Variation name_variation(Frame *frame, const Token *name, unsigned depth) {
  if (is_builtin(name)) return VARIES_BY_LANE;
  Variable *variable = need_variable(frame, name);
  if (variable->visited || declared_with(variable->first, "__shared__")) return variable->variation;
  variable->visited = true;
  Span argument = frame_argument(frame, name);
  if (argument.begin) variable->variation = variation_within(frame->caller, argument, depth);
  for (const Assignment *assignment = variable->first; assignment; assignment = assignment->next) {
    Variation part = assignment->value.begin ? variation_within(frame, assignment->value, depth)
                                             : variation_by_name(name);
    variable->variation = MAX(variable->variation, part);
  }
  return variable->variation;
}

Variation frame_variation(Frame *frame, Span expression) {
  return variation_within(frame, expression, 0);
}

bool frame_is_arithmetic(Frame *frame, Span expression) {
  Model model = model_for(frame, expression, true);
  return model_evaluate(&model, expression, 0).known;
}

bool frame_threads(Frame *frame, Span expression, int64_t value, bool equal, Threads *threads) {
  Model model = model_for(frame, expression, false);
  bool certain = !model.uses_rows; // Which rows share a wave depends on the real width.
  // What is unknown for the first two threads and the last is not worth trying for the rest.
  memset(threads, 0xff, sizeof *threads);
  if (!model_evaluate(&model, expression, 0).known &&
      !model_evaluate(&model, expression, 1).known &&
      !model_evaluate(&model, expression, MODEL_THREADS - 1).known)
    return false;
  *threads = (Threads){0};
  for (int thread = 0; thread < MODEL_THREADS; thread++) {
    Constant result = model_evaluate(&model, expression, thread);
    certain &= result.known;
    if (!result.known || (result.number == value) == equal)
      threads->warps[thread / 32] |= 1u << thread % 32;
  }
  return certain;
}
