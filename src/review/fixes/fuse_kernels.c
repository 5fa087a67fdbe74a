// Writes one kernel that does the work of a chain of element-wise launches. Element i of each
// buffer lives in a register throughout. It is loaded only if the chain reads it before writing it,
// and stored only if something else in the program could read it.
#include "review/fixes/fixes.h"

#include "review/host/elementwise.h"
#include "review/host/query.h"

enum { MAX_INPUTS = 48 };

// A distinct argument of the chain, which is a parameter of the fused kernel.
typedef struct {
  Span argument;
  const Variable *parameter; // The first that received it.
  const char *name, *type, *element;
  bool is_stream, is_loaded, is_written;
} Input;

typedef struct {
  Change *change;
  Input inputs[MAX_INPUTS];
  unsigned count;
  const char *index, *work;
  Span chain;
} Fusion;

static bool has_name(const Fusion *fusion, const char *name) {
  for (unsigned i = 0; i < fusion->count; i++)
    if (fusion->inputs[i].name == name) return true;
  return false;
}

static const char *type_in_instance(const Kernel *kernel, const Token *token) {
  int index = function_template_index(kernel->definition, token);
  return index >= 0 && index < (int)g_strv_length(kernel->template_arguments)
             ? g_intern_string(kernel->template_arguments[index])
             : NULL;
}

static Input *find_input(Fusion *fusion, const Kernel *kernel, const Variable *parameter,
                         Span argument) {
  const char *type = type_in_instance(kernel, parameter->type.end - 1);
  if (!type) type = variable_type_text(parameter);
  for (Input *input = fusion->inputs; input < fusion->inputs + fusion->count; input++)
    if (span_equal(input->argument, argument) && (input->type == type || parameter->is_pointer))
      return input->type == type ? input : NULL;
  if (fusion->count == MAX_INPUTS) return NULL;
  bool is_name =
      argument.end == argument.begin + 1 && code_variable(fusion->change->code, argument.begin);
  const char *stem = parameter->is_pointer && is_name ? word_of(argument.begin) : parameter->name,
             *name = stem;
  for (unsigned n = 2; has_name(fusion, name); n++) name = text_format("%s%u", stem, n);
  fusion->inputs[fusion->count] =
      (Input){argument, parameter, name, type, .element = text_format("%s_i", name)};
  return &fusion->inputs[fusion->count++];
}

static bool bind_parameter(Fusion *fusion, const Kernel *kernel, const Elementwise *form,
                           const Variable *parameter, Span argument, Change *copy) {
  const Code *code = fusion->change->code;
  unsigned known = fusion->count;
  Input *input = find_input(fusion, kernel, parameter, argument);
  if (!input || !span_is_pure(argument) || span_changes(form->work, parameter->name)) return false;
  ElementUse use = parameter->is_pointer ? elementwise_use(code, form, parameter) : (ElementUse){0};
  if (fusion->count > known) {
    input->is_stream = use.scale == 1;
    input->is_loaded = !use.is_overwritten;
  }
  // Two parameters of one launch may be the same buffer, and the one that is read may come later.
  input->is_loaded |= !input->is_written && !use.is_overwritten;
  if (use.is_used &&
      (input->is_stream != (use.scale == 1) || (use.is_written && !input->is_stream)))
    return false;
  input->is_written |= use.is_written;
  EACH_TOKEN(token, function_body(kernel->definition)) {
    if (code_variable(code, token) != parameter) continue;
    if (input->is_stream)
      change_replace(copy, (Span){token, token_skip(token + 1)}, "%s", input->element);
    else
      change_replace(copy, span_of(token), "%s", input->name);
  }
  return true;
}

static bool add_stage(Fusion *fusion, const Kernel *kernel, const HostLaunch *launch,
                      const Elementwise *form, const char **bound) {
  const Code *code = fusion->change->code;
  g_autoptr(Change) copy = change_new(code);
  Span body = function_body(kernel->definition);
  EACH_TOKEN(token, body) {
    if (code_variable(code, token) == form->index)
      change_replace(copy, span_of(token), "%s", fusion->index);
    if (type_in_instance(kernel, token))
      change_replace(copy, span_of(token), "%s", type_in_instance(kernel, token));
  }
  for (unsigned i = 0; i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(code, kernel->definition, i);
    if (!parameter || !bind_parameter(fusion, kernel, form, parameter, launch->arguments[i], copy))
      return false;
    for (unsigned k = 0; k < i && parameter->is_pointer; k++)
      if (span_equal(launch->arguments[k], launch->arguments[i]))
        find_input(fusion, kernel, parameter, launch->arguments[i])->is_loaded = true;
  }
  bool declares = false;
  EACH_TOKEN(token, form->work) {
    const Variable *local = code_variable(code, token);
    if (!local || local->token != token) continue;
    declares = true;
    for (const Input *input = fusion->inputs; input < fusion->inputs + fusion->count; input++)
      if (local->name == input->name || local->name == input->element ||
          local->name == fusion->index)
        return false;
  }
  const char *own_bound = change_text(copy, form->bound), *work = change_text(copy, form->work);
  if (*form->constants || (*bound && !g_str_equal(*bound, own_bound))) return false;
  *bound = own_bound;
  fusion->work = text_format("%s\n%s", fusion->work,
                             declares ? text_format("{\n%s\n}", text_indented(work)) : work);
  return true;
}

// Whether nothing outside the chain does more with the buffer than allocate and free it.
static bool is_temporary(const Fusion *fusion, const Input *input) {
  const Code *code = fusion->change->code;
  const Variable *variable = input->argument.end == input->argument.begin + 1
                                 ? code_variable(code, input->argument.begin)
                                 : NULL;
  if (!variable || variable->parameter >= 0 || span_is_empty(variable->scope) || input->is_loaded ||
      value_of(code, input->argument).allocation != variable)
    return false;
  EACH_TOKEN(token, variable->scope) {
    if (token == variable->token || code_variable(code, token) != variable ||
        span_holds(fusion->chain, token))
      continue;
    const Token *call = token_parent(token);
    while (call && token_in(call - 1, "> (")) call = token_parent(call);
    if (!call || !token_in(call - 1, "cudaMalloc cudaFree hipMalloc hipFree")) return false;
  }
  return true;
}

static void check_overlap(const Fusion *fusion, const Input *written) {
  const Code *code = fusion->change->code;
  const Variable *allocation = value_of(code, written->argument).allocation;
  for (const Input *other = fusion->inputs; other < fusion->inputs + fusion->count; other++) {
    const Variable *others = value_of(code, other->argument).allocation;
    if (other != written && other->parameter->is_pointer &&
        (!allocation || !others || others == allocation))
      change_assume(fusion->change, "`%s` overlaps no other buffer of the chain",
                    text_of(written->argument));
  }
}

static void write_kernel(Fusion *fusion, const char *name, const Elementwise *form,
                         const char *bound, const Function *after, const char **arguments) {
  const char *parameters = "", *loads = "", *stores = "", *i = fusion->index;
  for (const Input *input = fusion->inputs; input < fusion->inputs + fusion->count; input++) {
    if (input->is_stream)
      loads = text_format("%s%s%s %s%s;", loads, *loads ? "\n" : "", input->type, input->element,
                          input->is_loaded ? text_format(" = %s[%s]", input->name, i) : "");
    if (input->is_written) check_overlap(fusion, input);
    if (input->is_written && !span_find_any(input->parameter->type, "int unsigned long short char"))
      change_assume(fusion->change,
                    "the rounding may change, where a product and a sum now meet in one operation");
    if (input->is_stream && is_temporary(fusion, input)) continue;
    if (input->is_written)
      stores = text_format("%s\n%s[%s] = %s;", stores, input->name, i, input->element);
    bool is_pointer = input->parameter->is_pointer;
    parameters = text_format("%s%s%s%s %s%s", parameters, *parameters ? ", " : "",
                             is_pointer && !input->is_written ? "const " : "", input->type,
                             is_pointer ? "*" : "", input->name);
    *arguments =
        text_format("%s%s%s", *arguments, **arguments ? ", " : "", text_of(input->argument));
  }
  const char *work = text_format("%s%s%s", loads, fusion->work, stores);
  const char *start = text_format("%s %s = %s;", variable_type_text(form->index), i,
                                  code_type_size(fusion->change->code, form->index->type) == 8
                                      ? "(size_t)blockIdx.x * blockDim.x + threadIdx.x"
                                      : "blockIdx.x * blockDim.x + threadIdx.x");
  if (form->is_grid_stride)
    work = text_format("for (%s %s < %s; %s += gridDim.x * blockDim.x) {\n%s\n}", start, i, bound,
                       i, text_indented(work));
  else
    work = text_format("%s\n%s%s", start,
                       *bound ? text_format("if (%s >= %s) return;\n", i, bound) : "", work);
  change_after(fusion->change, (Span){after->first, function_body(after).end},
               text_format("\nstatic __global__ void %s(%s) {\n%s\n}", name, parameters,
                           text_indented(work)));
}

bool fix_fuse_kernels(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  unsigned first;
  g_ptr_array_find(analysis->launches, fault->launch, &first);
  const HostLaunch *const *launches = (const HostLaunch *const *)analysis->launches->pdata + first;
  const HostLaunch *lead = launches[0], *last = launches[fault->launch_count - 1];
  Fusion fusion = {change, .work = "", .chain = {lead->statement.begin, last->statement.end}};
  Elementwise lead_form, form;
  const char *bound = NULL, *name = "fused";
  const Function *after = lead->kernel;
  if (!elementwise_read(code, lead->kernel, &lead_form)) return false;
  fusion.index = lead_form.index->name;
  for (unsigned i = 0; i < fault->launch_count; i++) {
    const HostLaunch *launch = launches[i];
    const Kernel *kernel = analysis_kernel_of(analysis, launch);
    if (!elementwise_read(code, launch->kernel, &form) ||
        !add_stage(&fusion, kernel, launch, &form, &bound) ||
        code_source_of(code, launch->kernel->name) != code_source_of(code, after->name) ||
        token_parent(launch->kernel->name) != token_parent(after->name))
      return false;
    bool is_same = span_equal(launch->grid, lead->grid) && span_equal(launch->block, lead->block) &&
                   form.is_grid_stride == lead_form.is_grid_stride;
    if (!is_same && !(elementwise_is_covered(code, &form, launch) &&
                      elementwise_is_covered(code, &lead_form, lead)))
      return false;
    after = MAX(after, launch->kernel);
    name = text_format("%s_%s", name, kernel->name);
    if (i > 0) change_remove(change, launch->statement);
  }
  if (has_name(&fusion, fusion.index) ||
      (code_source_of(code, after->name) == code_source_of(code, lead->name) &&
       after->name > lead->name))
    return false;
  const char *arguments = "";
  name = change_fresh_name(change, (Span){0}, name);
  write_kernel(&fusion, name, &lead_form, bound, after, &arguments);
  const Token *qualifier_end =
      token_is(lead->call.begin, "hipLaunchKernelGGL") ? lead->call.begin : lead->name;
  change_replace(change, (Span){qualifier_end, lead->call.end}, "%s<<<%s>>>(%s)", name,
                 text_of((Span){lead->grid.begin, MAX(lead->block.end, MAX(lead->shared_bytes.end,
                                                                           lead->stream.end))}),
                 arguments);
  return true;
}
