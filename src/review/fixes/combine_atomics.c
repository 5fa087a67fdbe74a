// Collects a block's atomic updates before they reach global memory. Those of one address are
// combined in a register and then across the block. Those of a small table go to a shared copy.
// An element-wise kernel also becomes a grid-stride loop, so that there are fewer blocks to
// combine.
#include "review/fixes/fixes.h"

#include "review/host/elementwise.h"
#include "review/host/query.h"

enum { ENOUGH_THREADS = 1 << 19, MAX_UPDATES = 8 };

// `combine` merges two updates. One that can be repeated starts from the present value.
static const struct Operation {
  const char *atomic, *combine;
  bool can_repeat;
} operations[] = {
    {"atomicAdd", "%s + %s", false},    {"atomicSub", "%s + %s", false},
    {"atomicXor", "%s ^ %s", false},    {"atomicMax", "max(%s, %s)", true},
    {"atomicMin", "min(%s, %s)", true}, {"atomicOr", "%s | %s", true},
    {"atomicAnd", "%s & %s", true},
};

typedef struct {
  const struct Operation *operation;
  Span address;
  const Variable *pointer;
  const char *type, *local;
} Update;

typedef struct {
  Update updates[MAX_UPDATES];
  unsigned count;
  const char *before, *after; // The lines around the kernel's work.
} Plan;

static const char *combined(const Update *update, const char *a, const char *b) {
  if (g_str_equal(update->operation->combine, "%s + %s")) return text_format("%s += %s;", a, b);
  g_autofree char *value = g_strdup_printf(update->operation->combine, a, b);
  return text_format("%s = %s;", a, value);
}

static void plan_scalar(Change *change, const Kernel *kernel, Update *update, Plan *plan) {
  const char *rank = thread_rank_text(kernel), *local = update->local,
             *warps = text_format("%s_of_warp", local);
  if (strchr(rank, '+')) rank = text_format("(%s)", rank);
  const char *threads = kernel->shape.block[1] * kernel->shape.block[2] > 1
                            ? "blockDim.x * blockDim.y * blockDim.z"
                            : "blockDim.x";
  plan->before = text_format(
      "%s%s %s = %s;\n", plan->before, update->type, local,
      update->operation->can_repeat ? text_format("*%s", operand_of(update->address)) : "0");
  plan->after = text_format(
      "%s\n// Combine within the block, and update `%s` once.\n__shared__ %s %s[32];\n"
      "for (int step = 16; step > 0; step /= 2) %s\nif (%s %% 32 == 0) %s[%s / 32] = "
      "%s;\n__syncthreads();\n"
      "if (%s == 0) {\n\tfor (unsigned warp = 1; warp < %s / 32; warp++) %s\n\t%s(%s, %s);\n}",
      plan->after, update->pointer->name, update->type, warps,
      combined(update, local, change_shuffle(change, "down", local, "step")), rank, warps, rank,
      local, rank, threads, combined(update, local, text_format("%s[warp]", warps)),
      update->operation->atomic, text_of(update->address), local);
}

static void plan_table(const Kernel *kernel, const Update *update, uint64_t entries, Plan *plan) {
  const char *loop =
      text_format("for (unsigned entry = %s; entry < %u; entry += %u)", thread_rank_text(kernel),
                  (unsigned)entries, shape_threads(&kernel->shape));
  plan->before =
      text_format("%s__shared__ %s %s[%u];\n%s %s[entry] = 0;\n__syncthreads();\n", plan->before,
                  update->type, update->local, (unsigned)entries, loop, update->local);
  plan->after = text_format(
      "%s\n__syncthreads();\n%s\n\tif (%s[entry] != 0) atomicAdd(&%s[entry], %s[entry]);",
      plan->after, loop, update->local, update->pointer->name, update->local);
}

static const Variable *pointer_in(const Code *code, Span address) {
  address.begin += token_is(address.begin, "&");
  while (token_is(address.begin, "(")) address.begin++;
  const Variable *variable = code_variable(code, address.begin);
  return variable && (variable->parameter >= 0 || span_is_empty(variable->scope)) &&
                 !span_find_any(address, ". ->")
             ? variable
             : NULL;
}

static uint64_t table_entries(const Kernel *kernel, const Variable *pointer) {
  EACH_SITE(site, kernel)
  if (site->kind == SITE_ATOMIC && site->buffer && site->buffer->name == pointer->name &&
      !site->buffer->size_is_assumed && site->buffer->size <= 16384)
    return site->buffer->size / site->width;
  return 0;
}

static Update *add_update(Change *change, const Kernel *kernel, Update update, uint64_t entries,
                          Plan *plan) {
  for (Update *known = plan->updates; known < plan->updates + plan->count; known++)
    if (known->operation == update.operation &&
        (entries ? known->pointer == update.pointer : span_equal(known->address, update.address)))
      return known;
  if (plan->count == MAX_UPDATES) return NULL;
  update.type = variable_type_text(update.pointer);
  update.local =
      change_fresh_name(change, function_body(kernel->definition),
                        text_format("%s_part%s", update.pointer->name,
                                    plan->count ? text_format("%u", plan->count + 1) : ""));
  plan->updates[plan->count] = update;
  if (entries)
    plan_table(kernel, &update, entries, plan);
  else
    plan_scalar(change, kernel, &update, plan);
  if (!span_find_any(update.pointer->type, "int unsigned long uint32_t int32_t uint64_t size_t"))
    change_assume(change,
                  "the sums in `%s` may be added in another order, which changes their rounding",
                  update.pointer->name);
  if (entries)
    change_assume(change, "`%s` always has %u elements", update.pointer->name, (unsigned)entries);
  return &plan->updates[plan->count++];
}

// Returns whether the statement was an atomic that could be taken over.
static bool redirect(Change *change, const Kernel *kernel, Span statement, Plan *plan) {
  Match match;
  if (!span_match(statement, "#atomic ( $address , $value ) ;", &match)) return false;
  Update update = {.address = match_get(&match, "address")};
  for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
    if (token_is(statement.begin, operations[i].atomic)) update.operation = &operations[i];
  if (!update.operation || !(update.pointer = pointer_in(change->code, update.address)))
    return false;
  bool is_scalar = code_is_uniform(change->code, kernel->definition, update.address);
  EACH_TOKEN(token, update.address) {
    const Variable *variable = code_variable(change->code, token);
    is_scalar &= !variable || !span_holds(function_body(kernel->definition), variable->token);
  }
  uint64_t entries =
      is_scalar || update.operation != operations ? 0 : table_entries(kernel, update.pointer);
  const Update *added =
      is_scalar || entries ? add_update(change, kernel, update, entries, plan) : NULL;
  if (!added) return false;
  const char *value = operand_of(match_get(&match, "value"));
  if (entries)
    change_replace(change, span_of(span_find(update.address, update.pointer->name)), "%s",
                   added->local);
  else if (added->operation == operations)
    change_replace(change, statement, "%s",
                   combined(added, added->local, text_of(match_get(&match, "value"))));
  else
    change_replace(change, statement, "%s",
                   combined(added, added->local, text_format("(%s)%s", added->type, value)));
  return true;
}

static const char *strided_work(const Analysis *analysis, const Kernel *kernel, Change *change) {
  Elementwise form;
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  if (!launches || !elementwise_read(analysis->code, kernel->definition, &form) ||
      span_is_empty(form.bound) || form.is_grid_stride ||
      kernel->shape.grid[1] * kernel->shape.grid[2] > 1)
    return NULL;
  EACH(const HostLaunch, launch, launches) {
    const char *grid = extent_text(analysis->code, launch->grid, 0);
    unsigned enough = ENOUGH_THREADS / shape_threads(&launch->shape);
    change_replace(change, launch->grid, "%s < %u ? %s : %u", grid, enough, grid, enough);
    if (!elementwise_is_covered(analysis->code, &form, launch))
      change_assume(change, "the grid of `%s` has a thread for each element", kernel->name);
  }
  const char *i = form.index->name;
  return text_format("%sfor (long long %s = blockIdx.x * blockDim.x + threadIdx.x; %s < %s; %s += "
                     "gridDim.x * blockDim.x) {\n%s\n}",
                     form.constants, i, i, operand_of(form.bound), i,
                     text_indented(change_text(change, form.work)));
}

bool fix_combine_atomics(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  Span body = token_inside(kernel->definition->body);
  if (shape_threads(&kernel->shape) % 32 || fault->site->space != IN_GLOBAL ||
      !change_needs_block(change, analysis, kernel))
    return false;
  Plan plan = {.before = "", .after = ""};
  g_autoptr(GPtrArray) taken = g_ptr_array_new();
  EACH_TOKEN(token, body) {
    Span statement = statement_at(token);
    if (token_in(token - 1, "; { } ) else") && token_starts_with(token, "atomic") &&
        redirect(change, kernel, statement, &plan))
      g_ptr_array_add(taken, (void *)pointer_in(analysis->code, token_inside(token + 1)));
  }
  // Whatever else uses the target would see the updates late.
  for (unsigned i = 0; i < plan.count; i++) {
    unsigned uses = 0;
    EACH(const Variable, pointer, taken) uses += pointer == plan.updates[i].pointer;
    if (span_count_name(body, plan.updates[i].pointer->name) != uses) return false;
  }
  bool returns = span_find(body, "return");
  if (plan.count == 0 || (returns && code_reaches(analysis->code, body, "__syncthreads")))
    return false;
  const char *work = strided_work(analysis, kernel, change);
  if (!work) work = change_text(change, body);
  if (returns && strstr(work, "return"))
    work = text_format(
        "// A lambda, so that threads that return early still reach the barrier.\n[&] {\n%s\n}();",
        text_indented(work));
  change_body(change, kernel->definition, text_format("%s%s%s", plan.before, work, plan.after));
  return true;
}
