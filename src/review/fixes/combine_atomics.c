// Collects a block's atomic updates before they reach global memory. Those of one address are
// combined in a register and then across the block. Those of a small table go to a shared copy.
// Where threads work alone, each block also does the work of several, so that fewer are left to
// combine.
#include "review/fixes/fixes.h"

#include "review/fixes/regroup.h"
#include "review/host/query.h"

enum { ENOUGH_THREADS = 1 << 19, MAX_UPDATES = 8, MAX_TABLE_BYTES = 16384 };

// `combine` merges two updates: an operator or a function.
static const struct Operation {
  const char *name, *combine;
} operations[] = {{"add", "+"},   {"sub", "+"},   {"inc", "+"}, {"xor", "^"},
                  {"max", "max"}, {"min", "min"}, {"or", "|"},  {"and", "&"}};

typedef struct {
  const struct Operation *operation;
  const char *function, *address; // As the kernel can say them at its end.
  const Variable *pointer;
  Span type_words;
  const char *type, *local;
} Update;

typedef struct {
  Change *change;
  const Kernel *kernel;
  Update updates[MAX_UPDATES];
  unsigned count;
  GPtrArray *mentions;        // The pointers' tokens in the atomics that were taken over.
  GPtrArray *passed;          // The helpers' parameters that stand for those pointers.
  GPtrArray *borrowed;        // The updates whose registers the current helper needs.
  const char *before, *after; // The lines around the kernel's work.
} Plan;

// atomicMax, and also a program's own atomic_max_float.
static const struct Operation *operation_of(const Token *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(operations) && name->kind == TOKEN_NAME; i++)
    if (g_regex_match_simple(text_format("^atomic_?f?%s_?(f|float|double)?$", operations[i].name),
                             word_of(name), G_REGEX_CASELESS, 0))
      return &operations[i];
  return NULL;
}

static const char *combined(const Update *update, const char *a, const char *b) {
  const char *combine = update->operation->combine;
  return combine[1] ? text_format("%s = %s(%s, %s);", a, combine, a, b)
                    : text_format("%s %s= %s;", a, combine, b);
}

// The update that changes nothing, or NULL if the type is not understood.
static const char *identity(const Code *code, const Update *update) {
  const char *combine = update->operation->combine;
  bool is_max = g_str_equal(combine, "max");
  if (!combine[1]) return *combine == '&' ? text_format("~(%s)0", update->type) : "0";
  if (code_reaches(code, update->type_words, "float double"))
    return is_max ? "-INFINITY" : "INFINITY";
  if (code_reaches(code, update->type_words, "unsigned uint uint32_t uint64_t size_t"))
    return is_max ? "0" : text_format("~(%s)0", update->type);
  if (code_type_size(code, update->type_words) != 4) return NULL;
  return is_max ? "-2147483647 - 1" : "2147483647";
}

static bool plan_scalar(Plan *plan, const Update *update) {
  const char *rank = thread_rank_text(plan->kernel), *local = update->local,
             *warps = text_format("%s_of_warp", local),
             *nothing = identity(plan->change->code, update);
  if (!nothing) return false;
  if (strchr(rank, '+')) rank = text_format("(%s)", rank);
  plan->before = text_format("%s%s %s = %s;\n", plan->before, update->type, local, nothing);
  plan->after =
      text_format("%s\n// Combine within the block, and update `%s` once.\n__shared__ %s %s[32];\n"
                  "for (int step = 16; step > 0; step /= 2) %s\n"
                  "if (%s %% 32 == 0) %s[%s / 32] = %s;\n__syncthreads();\nif (%s == 0) {\n"
                  "\tfor (unsigned warp = 1; warp < %u; warp++) %s\n\tif (%s != %s) %s(%s, %s);\n}",
                  plan->after, update->pointer->name, update->type, warps,
                  combined(update, local, change_shuffle(plan->change, "down", local, "step")),
                  rank, warps, rank, local, rank, shape_threads(&plan->kernel->shape) / 32,
                  combined(update, local, text_format("%s[warp]", warps)), local, nothing,
                  update->function, update->address, local);
  return true;
}

static void plan_table(Plan *plan, const Update *update, unsigned entries) {
  const char *loop =
      text_format("for (unsigned entry = %s; entry < %u; entry += %u)",
                  thread_rank_text(plan->kernel), entries, shape_threads(&plan->kernel->shape));
  plan->before =
      text_format("%s__shared__ %s %s[%u];\n%s %s[entry] = 0;\n__syncthreads();\n", plan->before,
                  update->type, update->local, entries, loop, update->local);
  plan->after = text_format(
      "%s\n__syncthreads();\n%s\n\tif (%s[entry] != 0) atomicAdd(&%s[entry], %s[entry]);",
      plan->after, loop, update->local, update->pointer->name, update->local);
}

static unsigned table_entries(const Kernel *kernel, const Variable *pointer) {
  EACH_SITE(site, kernel)
  if (site->kind == SITE_ATOMIC && site->buffer && site->buffer->name == pointer->name &&
      site->buffer->size <= MAX_TABLE_BYTES)
    return site->buffer->size / site->width;
  return 0;
}

static const Update *add_update(Plan *plan, Update update, unsigned entries) {
  for (Update *known = plan->updates; known < plan->updates + plan->count; known++)
    if (known->address == update.address) return known->function == update.function ? known : NULL;
  if (plan->count == MAX_UPDATES) return NULL;
  update.local = change_fresh_name(
      plan->change, (Span){0},
      text_format("%s_part%.0u", update.pointer->name, plan->count ? plan->count + 1 : 0));
  if (entries) plan_table(plan, &update, entries);
  if (!entries && !plan_scalar(plan, &update)) return NULL;
  if (*update.operation->combine == '+')
    change_needs_any_order(plan->change, update.pointer->name, update.type_words);
  if (code_functions_named(plan->change->code, (Token[]){token_of(update.function)})->len)
    change_assume(plan->change, "`%s` does what its name says", update.function);
  plan->updates[plan->count] = update;
  return &plan->updates[plan->count++];
}

// Finds the pointer that an address starts from, and the type at that address.
static const Token *read_address(const Code *code, Span address, Update *update) {
  Match match;
  if (span_match(address, "( $type * ) $address", &match) ||
      span_match(address, "reinterpret_cast < $type * > ( $address )", &match)) {
    const Token *name = read_address(code, match_get(&match, "address"), update);
    update->type_words = match_get(&match, "type");
    update->type = text_of(update->type_words);
    return name;
  }
  const Token *name = address.begin;
  while (token_in(name, "& (")) name++;
  const Variable *typed = update->pointer = code_variable(code, name);
  if (!typed || span_find(typed->type, "__shared__")) return NULL;
  for (const Token *token = name; typed && token < address.end; token = token_skip(token))
    if (token_in(token, ". ->")) typed = code_field(code, token + 1);
  if (!typed) return NULL;
  update->type_words = typed->type;
  update->type = variable_type_text(typed);
  return name;
}

static bool is_one_address(const Kernel *kernel, Span address, const Update *update) {
  bool is_variable = span_is_empty(update->pointer->scope) && !update->pointer->is_pointer &&
                     !span_find_any(address, "[ +");
  return is_variable || code_is_uniform_in_block(kernel->code, kernel->definition, address);
}

static bool redirect_to_table(Plan *plan, Span statement, Span address, Span value, Update update) {
  Match match;
  unsigned entries = table_entries(plan->kernel, update.pointer);
  if (!entries || !token_is(statement.begin, "atomicAdd") || variable_is_local(update.pointer) ||
      !(span_match(address, "& #table [ $entry ]", &match) ||
        span_match(address, "& ( #table [ $entry ] )", &match) ||
        span_match(address, "#table + $entry", &match)))
    return false;
  update.address = update.pointer->name;
  const Update *added = add_update(plan, update, entries);
  if (added)
    change_replace(
        plan->change, statement,
        "{\n\tconst size_t %1$s = %2$s;\n\tif (%1$s < %3$u) atomicAdd(&%4$s[%1$s], %6$s);"
        "\n\telse atomicAdd(&%5$s[%1$s], %6$s);\n}",
        change_fresh_name(plan->change, statement, "entry"), text_of(match_get(&match, "entry")),
        entries, added->local, added->pointer->name, text_of(value));
  return added;
}

// The parameter in a helper's address that is at a fixed place behind it, or NULL.
static const Token *fixed_parameter(const Code *code, Span address) {
  const Token *name = address.begin + token_is(address.begin, "&");
  const Variable *pointer = code_variable(code, name);
  if (!pointer || pointer->parameter < 0) return NULL;
  if (address.end == address.begin + 1) return name;
  bool is_fixed = span_match(address, "& #name -> #field", NULL) ||
                  (span_match(address, "& #name [ $entry ]", NULL) && address.end == name + 4 &&
                   name[2].kind == TOKEN_NUMBER) ||
                  (span_match(address, "#name + $entry", NULL) && address.end == name + 3 &&
                   name[2].kind == TOKEN_NUMBER);
  return is_fixed && pointer->is_pointer ? name : NULL;
}

// Takes over an atomic whose result is unused. It may be in a helper, which `call` then calls, and
// which gets the register by reference.
static void redirect(Plan *plan, Span statement, const Token *call) {
  const Code *code = plan->change->code;
  Match match;
  if (!span_match(statement, "#atomic ( $address , $value ) ;", &match)) return;
  Span address = match_get(&match, "address"), value = match_get(&match, "value");
  const Variable *alias =
      address.end == address.begin + 1 ? code_variable(code, address.begin) : NULL;
  if (alias && variable_is_local(alias) && alias->statement.end == statement.begin &&
      span_count_name(alias->scope, alias->name) == 2)
    address = alias->initializer;
  const Span written = address;
  const Token *parameter = call ? fixed_parameter(code, address) : NULL;
  const Variable *passed =
      call ? code_variable(code, parameter ? parameter : address.end - 1) : NULL;
  if (parameter)
    address = call_argument(call, passed->parameter);
  else if (call &&
           !(span_match(address, "& #name", NULL) && passed && span_is_empty(passed->scope)))
    return;
  Update update = {operation_of(statement.begin), word_of(statement.begin),
                   .address = text_expanded(code, address, NULL, NULL)};
  const char *amount = NULL;
  if (token_is(statement.begin, "atomicInc")) {
    if ((uint32_t)value_of(code, value).parts[0] != UINT32_MAX && !span_find(value, "UINT_MAX"))
      return;
    update.function = g_intern_static_string("atomicAdd");
    amount = "1";
  }
  const Token *name = span_is_empty(address) ? NULL : read_address(code, address, &update);
  if (!name) return;
  if (parameter && written.end > written.begin + 1) {
    Update inner = {0};
    if (!read_address(code, written, &inner) || update.type != variable_type_text(passed)) return;
    update.type = inner.type;
    update.type_words = inner.type_words;
    update.address = text_format("%s(%s)%s", parameter > written.begin ? "&" : "", update.address,
                                 text_of((Span){parameter + 1, written.end}));
  }
  if (!is_one_address(plan->kernel, address, &update)) {
    if (!call && redirect_to_table(plan, statement, address, value, update))
      g_ptr_array_add(plan->mentions, (void *)name);
    return;
  }
  const Update *added = add_update(plan, update, 0);
  if (!added) return;
  if (!amount) amount = text_format("(%s)%s", added->type, operand_of(value));
  g_ptr_array_add(plan->mentions, (void *)name);
  change_replace(plan->change, statement, "%s", combined(added, added->local, amount));
  if (parameter) {
    g_ptr_array_add(plan->mentions, (void *)parameter);
    g_ptr_array_add(plan->passed, (void *)passed);
  }
  if (call && !g_ptr_array_find(plan->borrowed, added, NULL))
    g_ptr_array_add(plan->borrowed, (void *)added);
}

static void lend_registers(Plan *plan, const Function *helper, const Token *call) {
  const char *parameters = "", *arguments = "";
  EACH(const Update, update, plan->borrowed) {
    parameters =
        text_format("%s%s%s &%s", parameters, *parameters ? ", " : "", update->type, update->local);
    arguments = text_format("%s%s, ", arguments, update->local);
  }
  if (plan->borrowed->len == 0) return;
  change_add_parameter(plan->change, helper, parameters);
  change_replace(plan->change, span_of(call_parentheses(call)), "(%s", arguments);
  g_ptr_array_set_size(plan->borrowed, 0);
}

static void redirect_all(Plan *plan, Span body, const Token *call) {
  const Code *code = plan->change->code;
  EACH_TOKEN(token, body) {
    if (token_in(token - 1, "; { } ) else") && operation_of(token)) {
      redirect(plan, statement_at(token), call);
      continue;
    }
    EACH(const Function, helper, code_functions_named(code, token))
    if (!call && code_only_call(code, helper) == token) {
      redirect_all(plan, function_body(helper), token);
      lend_registers(plan, helper, token);
    }
  }
}

// Whatever else uses a target would see the updates late.
static bool is_other_use(const Token *token, const void *data) {
  const Plan *plan = data;
  const Variable *variable = code_variable(plan->change->code, token);
  bool is_target = g_ptr_array_find(plan->passed, variable, NULL);
  for (unsigned i = 0; i < plan->count; i++) is_target |= variable == plan->updates[i].pointer;
  if (variable && is_target && token != variable->token &&
      !g_ptr_array_find(plan->mentions, token, NULL))
    return true;
  return token_starts_with(token, "__threadfence");
}

// The axis along which blocks update the same addresses, or -1.
static int shared_axis(const Plan *plan) {
  for (int axis = 1; axis >= 0; axis--) {
    bool is_shared = plan->kernel->shape.grid[axis] > 1 || axis == 0;
    for (unsigned i = 0; i < plan->count; i++)
      is_shared &= !strstr(plan->updates[i].address, text_format("blockIdx.%c", 'x' + axis));
    if (is_shared) return axis;
  }
  return -1;
}

// Wraps the work in a loop over the blocks of the launch as it was, of which each block takes some.
static const char *for_several_blocks(const Analysis *analysis, const Plan *plan,
                                      const char *work) {
  const Kernel *kernel = plan->kernel;
  Change *change = plan->change;
  int axis = shared_axis(plan);
  double enough = (double)ENOUGH_THREADS / shape_threads(&kernel->shape);
  // A thread with a loop has work enough already.
  if (code_reaches(analysis->code, function_body(kernel->definition), "for") &&
      kernel->has_assumed_sizes)
    return work;
  if (axis < 0 || (kernel->launch && kernel->launch->grid_is_fixed &&
                   shape_blocks(&kernel->shape) <= 2 * enough))
    return work;
  g_autoptr(GPtrArray) launches = regroup_launches(change, analysis, kernel);
  if (!launches) return work;
  EACH(const HostLaunch, launch, launches) {
    const char *parts[3];
    for (int i = 0; i < 3; i++) parts[i] = extent_text(analysis->code, launch->grid, i);
    change_add_argument(change, launch, parts[axis]);
    unsigned most = MAX(enough * launch->shape.grid[axis] / shape_blocks(&launch->shape), 1);
    parts[axis] = text_format("%1$s < %2$u ? %1$s : %2$u", parts[axis], most);
    change_replace(change, launch->grid, "dim3(%s, %s, %s)", parts[0], parts[1], parts[2]);
  }
  Span whole = {kernel->definition->first, function_body(kernel->definition).end};
  const char *block = change_fresh_name(change, whole, "block"),
             *blocks = change_fresh_name(change, whole, "blocks");
  change_add_parameter(change, kernel->definition, text_format("unsigned %s", blocks));
  const char *shadows = "";
  for (int i = 0; i < 2; i++) {
    const char *name = i ? "gridDim" : "blockIdx";
    if (!code_reaches(analysis->code, whole, name)) continue;
    shadows = text_format(axis ? "%1$sconst dim3 %2$s(::%2$s.x, %3$s, ::%2$s.z);\n"
                               : "%1$sconst dim3 %2$s(%3$s, ::%2$s.y, ::%2$s.z);\n",
                          shadows, name, i ? blocks : block);
  }
  return text_format("// Do the work of several blocks of the original launch.\n"
                     "for (unsigned %1$s = blockIdx.%3$c; %1$s < %2$s; %1$s += gridDim.%3$c) {\n"
                     "%4$s\n}",
                     block, blocks, 'x' + axis, text_indented(text_format("%s%s", shadows, work)));
}

bool fix_combine_atomics(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  const Function *function = kernel->definition;
  Span body = token_inside(function->body);
  if (shape_threads(&kernel->shape) % 32 || fault->site->space != IN_GLOBAL ||
      !change_needs_block(change, analysis, kernel))
    return false;
  g_autoptr(GPtrArray) mentions = g_ptr_array_new(), passed = g_ptr_array_new(),
                       borrowed = g_ptr_array_new();
  Plan plan = {
      change,       kernel,     .mentions = mentions, .passed = passed, .borrowed = borrowed,
      .before = "", .after = ""};
  redirect_all(&plan, body, NULL);
  bool returns = span_find(body, "return");
  if (plan.count == 0 || code_search(analysis->code, body, is_other_use, &plan) ||
      (returns && code_reaches(analysis->code, body, "__syncthreads")))
    return false;
  const char *work = change_text(change, (Span){body.begin - 1, body.end + 1});
  bool changes_parameters = false;
  for (unsigned i = 0; i < function_parameter_count(function); i++) {
    const Variable *parameter = code_parameter(analysis->code, function, i);
    changes_parameters |= !parameter || span_changes(body, parameter->name);
  }
  if (returns)
    work = text_format(
        "// A lambda, so that threads that return still reach the barrier.\n[&] %s();", work);
  if (!changes_parameters) work = for_several_blocks(analysis, &plan, work);
  change_body(change, function, text_format("%s%s%s", plan.before, work, plan.after));
  return true;
}
