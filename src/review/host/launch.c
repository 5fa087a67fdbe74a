// Reads <<<...>>> and hipLaunchKernelGGL, and the uses of a macro that is one <<<...>>>.
#include "review/host/launch.h"

#include "review/host/query.h"

enum { MAX_BLOCK_THREADS = 1024 };

static bool read_chevrons(const Token *open, HostLaunch *launch) {
  Launch parts = source_launch(open);
  if (!parts.name || !parts.arguments) return false;
  Span configuration[4] = {0};
  token_arguments(open, configuration, 4);
  *launch = (HostLaunch){parts.name,
                         .call = {parts.name, token_skip(parts.arguments)},
                         .grid = configuration[0],
                         .block = configuration[1],
                         .shared_bytes = configuration[2],
                         .stream = configuration[3]};
  while (token_is(launch->call.begin - 1, "::")) launch->call.begin -= 2;
  launch->argument_count =
      token_arguments(parts.arguments, launch->arguments, LAUNCH_MAX_ARGUMENTS);
  return launch->argument_count <= LAUNCH_MAX_ARGUMENTS;
}

static bool read_macro_form(const Token *macro, HostLaunch *launch) {
  enum { FIXED = 5 };
  Span parts[FIXED + LAUNCH_MAX_ARGUMENTS];
  unsigned count = token_arguments(macro + 1, parts, G_N_ELEMENTS(parts));
  if (count < FIXED || count > G_N_ELEMENTS(parts)) return false;
  const Token *name = parts[0].begin;
  while (token_in(name, "( :: HIP_KERNEL_NAME") || token_is(name + 1, "::")) name++;
  *launch = (HostLaunch){name,
                         .call = {macro, token_skip(macro + 1)},
                         .grid = parts[1],
                         .block = parts[2],
                         .shared_bytes = parts[3],
                         .stream = parts[4],
                         .argument_count = count - FIXED};
  memcpy(launch->arguments, parts + FIXED, launch->argument_count * sizeof(Span));
  return true;
}

// What a macro's use gives for the span, if that is a parameter alone.
static Span passed_to_macro(const Macro *macro, const Token *use, Span span) {
  int index = span.end == span.begin + 1 ? macro_parameter_index(macro, span.begin) : -1;
  return index >= 0 ? call_argument(use, index) : span;
}

static bool read_macro_use(const Code *code, const Token *use, HostLaunch *launch) {
  const GPtrArray *macros = code_macros_named(code, use);
  const Macro *macro = macros->len == 1 && token_is(use + 1, "(") ? macros->pdata[0] : NULL;
  const Token *open = macro && macro->parameters ? span_find(macro->body, "<<<") : NULL;
  if (!open || !read_chevrons(open, launch)) return false;
  launch->macro = macro;
  launch->call = (Span){use, token_skip(use + 1)};
  Span name = passed_to_macro(macro, use, span_of(launch->name));
  launch->name = span_is_empty(name) ? launch->name : name.begin;
  for (unsigned i = 0; i < launch->argument_count; i++) {
    if (!token_is(launch->arguments[i].begin, "__VA_ARGS__")) {
      launch->arguments[i] = passed_to_macro(macro, use, launch->arguments[i]);
      continue;
    }
    unsigned from = macro_parameter_index(macro, launch->arguments[i].begin);
    for (; i < LAUNCH_MAX_ARGUMENTS && !span_is_empty(call_argument(use, from)); i++)
      launch->arguments[i] = call_argument(use, from++);
    launch->argument_count = i;
  }
  return true;
}

static Value launch_value(const Code *code, const HostLaunch *launch, Span expression) {
  return launch->macro ? value_in_macro(code, launch->macro, launch->call.begin, expression)
                       : value_of(code, expression);
}

static Certainty read_extent(Value value, unsigned extent[3]) {
  if (value.kind == VALUE_REAL && value.real >= 0 && value.real < INT32_MAX)
    value.parts[0] = (int64_t)value.real;
  if (value.kind != VALUE_DIMENSIONS) value.parts[1] = value.parts[2] = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (value.parts[axis] < 1 || value.parts[axis] > INT32_MAX) {
      memset(extent, 0, 3 * sizeof *extent);
      return ASSUMED;
    }
    extent[axis] = value.parts[axis];
  }
  return value.certainty;
}

void shape_assume(Shape *shape, const Code *code, const Function *kernel, const unsigned block[3]) {
  bool is_2d = kernel && code_uses_axis(code, function_body(kernel), "threadIdx", "y");
  if (block[0] || !shape->block[0]) {
    const unsigned usual[3] = {is_2d ? 16 : 256, is_2d ? 16 : 1, 1};
    memcpy(shape->block, block[0] ? block : usual, sizeof shape->block);
    shape->block_is_assumed = !block[0];
  }
  if (shape->grid[0]) return;
  bool spans_rows = kernel && code_uses_axis(code, function_body(kernel), "blockIdx", "y");
  shape->grid[0] = MAX(ASSUMED_INTEGER / shape->block[0], 1);
  shape->grid[1] = spans_rows ? MAX(ASSUMED_INTEGER / shape->block[1], 1) : 1;
  shape->grid[2] = 1;
  shape->grid_is_assumed = true;
}

static void read_shape(const Code *code, HostLaunch *launch) {
  Shape *shape = &launch->shape;
  Certainty grid = read_extent(launch_value(code, launch, launch->grid), shape->grid);
  Certainty block = read_extent(launch_value(code, launch, launch->block), shape->block);
  double threads = (double)shape->block[0] * shape->block[1] * shape->block[2];
  if (threads > MAX_BLOCK_THREADS || (block == ASSUMED && threads == ASSUMED_INTEGER))
    shape->block[0] = 0;
  shape->grid_is_assumed = grid == ASSUMED;
  shape->block_is_assumed = block == ASSUMED;
  launch->grid_is_fixed = grid == CERTAIN;
  launch->block_is_fixed = block == CERTAIN && shape->block[0];
  Value shared = launch_value(code, launch, launch->shared_bytes);
  shape->shared_bytes = CLAMP(shared.parts[0], 0, shared.certainty == ASSUMED ? 16384 : INT32_MAX);
  shape_assume(shape, code, launch->kernel, (unsigned[3]){0});
}

double loop_trips(const Code *code, Span loop) {
  CountedLoop counted;
  if (!counted_loop_read(loop, &counted) && !counted_while_read(code, loop, &counted))
    return ASSUMED_TRIPS;
  Value first = value_of(code, counted.first), bound = value_of(code, counted.bound);
  Value step = span_is_empty(counted.step) ? value_integer(1) : value_of(code, counted.step);
  if (first.kind != VALUE_INTEGER || bound.kind != VALUE_INTEGER || bound.certainty == ASSUMED ||
      step.parts[0] < 1)
    return ASSUMED_TRIPS;
  return MAX(((double)bound.parts[0] + counted.is_inclusive - (double)first.parts[0]) /
                 (double)step.parts[0],
             1);
}

static void complete(const Code *code, HostLaunch *launch) {
  EACH(const Function, function, code_functions_named(code, launch->name))
  if (!launch->kernel || function_parameter_count(function) == launch->argument_count)
    launch->kernel = function;
  read_shape(code, launch);
  Span body = function_body(launch->caller);
  launch->statement = statement_around(body, launch->call);
  launch->loop = loop_around(body, launch->call);
  launch->repeats = 1;
  for (Span loop = launch->loop; !span_is_empty(loop); loop = loop_around(body, loop))
    launch->repeats *= loop_trips(code, loop);
}

GPtrArray *launches_find(const Code *code) {
  GPtrArray *launches = g_ptr_array_new_with_free_func(g_free);
  EACH(const Function, caller, code->functions) EACH_TOKEN(token, function_body(caller)) {
    HostLaunch launch;
    if (token->in_directive ||
        !(token->kind == TOKEN_LAUNCH_OPEN ? read_chevrons(token, &launch)
          : token_is(token, "hipLaunchKernelGGL")
              ? read_macro_form(token, &launch)
              : token->kind == TOKEN_NAME && read_macro_use(code, token, &launch)))
      continue;
    launch.caller = caller;
    complete(code, &launch);
    g_ptr_array_add(launches, g_memdup2(&launch, sizeof launch));
  }
  return launches;
}

// A step or a stride that is not known is most often 1.
static bool is_named_as_step(const char *name) {
  return g_regex_match_simple("^(inc[a-z]?|step|stride|(elem|inner)_?stride)$", name,
                              G_REGEX_CASELESS, 0);
}

GArray *launch_arguments(const Code *code, const HostLaunch *launch, const Function *kernel) {
  GArray *arguments = g_array_new(false, false, sizeof(Argument));
  unsigned count = kernel ? function_parameter_count(kernel) : launch ? launch->argument_count : 0;
  for (unsigned i = 0; i < count; i++) {
    const Variable *parameter = kernel ? code_parameter(code, kernel, i) : NULL;
    Value value =
        launch && i < launch->argument_count ? value_of(code, launch->arguments[i]) : (Value){0};
    Argument argument = {parameter ? parameter->name : NULL, .integer = value.parts[0],
                         .real = value.kind == VALUE_REAL ? value.real : (double)value.parts[0],
                         .is_assumed = value.certainty == ASSUMED || !value.kind};
    if (value.kind == VALUE_POINTER || (parameter && parameter->is_pointer))
      argument.kind = ARGUMENT_POINTER;
    else if (value.kind == VALUE_REAL ||
             (parameter && span_find_any(parameter->type, "float double")))
      argument.kind = ARGUMENT_REAL;
    else if (value.kind == VALUE_INTEGER)
      argument.kind = ARGUMENT_INTEGER;
    else if (parameter && is_named_as_step(parameter->name))
      argument = (Argument){parameter->name, ARGUMENT_INTEGER, 1, .is_assumed = true};
    if (argument.kind == ARGUMENT_POINTER && value.kind != VALUE_POINTER) argument.integer = 0;
    g_array_append_val(arguments, argument);
  }
  return arguments;
}

unsigned launch_bindings(const Code *code, const HostLaunch *launch, Binding *bindings) {
  unsigned count = 0;
  for (unsigned i = 0; launch && launch->kernel && i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(code, launch->kernel, i);
    Value value = value_of(code, launch->arguments[i]);
    if (parameter && value.kind == VALUE_INTEGER)
      bindings[count++] = (Binding){parameter->name, value};
  }
  bindings[count] = (Binding){0};
  return count;
}
