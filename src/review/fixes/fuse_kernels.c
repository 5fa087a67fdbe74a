// Writes one kernel that does the work of a chain of launches. A buffer's element lives in a
// register where that is sure to be right. It is loaded only if the chain reads it before writing
// it, and stored only if something else in the program could read it.
#include "review/fixes/fixes.h"

#include "review/host/chain.h"
#include "review/host/query.h"

enum { MAX_INPUTS = 48 };

// A distinct argument of the chain, which is a parameter of the fused kernel.
typedef struct {
  Span argument;
  const Variable *parameter; // The first that received it.
  const char *text, *name, *type, *element;
  bool is_generic; // Its type is a parameter of the fused kernel's template.
  bool is_own;     // Each thread uses only its own element.
  bool is_cast, is_used, is_loaded, is_written, is_temporary;
  unsigned writers; // A bit for each step.
} Input;

typedef struct {
  Change *change;
  const Code *code;
  Chain chain;
  Input inputs[MAX_INPUTS];
  unsigned count;
  Input *bound[CHAIN_MAX_STEPS][LAUNCH_MAX_ARGUMENTS];
  Elementwise forms[CHAIN_MAX_STEPS]; // For a CHAIN_OF_ELEMENTS.
  const char *index;
} Fusion;

#define EACH_INPUT(input, fusion)                                                                  \
  for (Input *input = (fusion)->inputs; input < (fusion)->inputs + (fusion)->count; input++)

// Parameters and indices are renamed, so only the stages' other names are in the way.
static bool is_taken(const Fusion *fusion, const char *name) {
  for (unsigned i = 0; i < fusion->count; i++)
    if (fusion->inputs[i].name == name || fusion->inputs[i].element == name) return true;
  for (unsigned i = 0; i < fusion->chain.count; i++)
    EACH_TOKEN(token, function_body(fusion->chain.steps[i].launch->kernel)) {
      const Variable *variable = code_variable(fusion->code, token);
      if (token_names(token, name) &&
          !(variable && (variable->parameter >= 0 || variable == fusion->forms[i].index)))
        return true;
    }
  return name == fusion->index;
}

static const char *free_name(const Fusion *fusion, const char *stem) {
  const char *name = g_intern_string(stem);
  for (unsigned n = 2; is_taken(fusion, name); n++) name = text_format("%s%u", stem, n);
  return name;
}

// What the launch spells out for a parameter of the kernel's template, or NULL.
static const char *given_argument(const Code *code, const Step *step, const Token *token) {
  Span given[LAUNCH_MAX_ARGUMENTS];
  int index = function_template_index(step->launch->kernel, token);
  unsigned count = angle_arguments(step->launch->name + 1, given, LAUNCH_MAX_ARGUMENTS);
  if (index < 0 || index >= (int)MIN(count, LAUNCH_MAX_ARGUMENTS)) return NULL;
  Value value = value_of(code, given[index]);
  return value_is(value, value.parts[0]) ? text_format("%" G_GINT64_FORMAT, value.parts[0])
                                         : text_of(given[index]);
}

static Input *find_input(Fusion *fusion, const Step *step, unsigned index) {
  const Code *code = fusion->code;
  const Variable *parameter = code_parameter(code, step->launch->kernel, index);
  if (!parameter) return NULL;
  const Token *last = parameter->type.end - 1;
  Input new = {step_argument(code, step, index), parameter,
               step_text(code, step, step_buffer(step, index)),
               .type = given_argument(code, step, last), .is_own = true};
  new.is_generic = !new.type && function_template_index(step->launch->kernel, last) >= 0;
  if (!new.type) new.type = variable_type_text(parameter);
  new.is_cast = step_buffer(step, index).begin != step->launch->arguments[index].begin;
  if (new.is_cast && (new.is_generic || !parameter->is_pointer)) return NULL;
  EACH_INPUT(input, fusion) {
    bool agrees =
        new.is_generic == input->is_generic && (new.is_generic || input->type == new.type);
    if (input->text != new.text || !(agrees || parameter->is_pointer)) continue;
    return agrees || ((new.is_generic || input->is_generic) && !new.is_cast && !input->is_cast)
               ? input
               : NULL;
  }
  if (fusion->count == MAX_INPUTS) return NULL;
  bool is_name = new.argument.end == new.argument.begin + 1 && parameter->is_pointer;
  new.name = free_name(fusion, is_name ? word_of(new.argument.begin) : parameter->name);
  new.element = free_name(fusion, text_format("%s_i", new.name));
  if (new.is_generic) new.type = free_name(fusion, text_format("Of_%s", new.name));
  fusion->inputs[fusion->count] = new;
  return &fusion->inputs[fusion->count++];
}

static bool bind_step(Fusion *fusion, unsigned nth) {
  const Step *step = &fusion->chain.steps[nth];
  const Function *kernel = step->launch->kernel;
  if (step->launch->argument_count != function_parameter_count(kernel)) return false;
  for (unsigned i = 0; i < step->launch->argument_count; i++) {
    Input *input = fusion->bound[nth][i] = find_input(fusion, step, i);
    if (!input ||
        span_changes(function_body(kernel), code_parameter(fusion->code, kernel, i)->name))
      return false;
    ElementUse use = chain_use(fusion->code, &fusion->chain, step, i);
    input->is_used |= use.is_used;
    input->is_own &= !use.is_used || use.scale == 1;
    input->is_loaded |= use.is_used && !input->is_written && !use.is_overwritten;
    input->writers |= (unsigned)use.is_written << nth;
  }
  EACH_INPUT(input, fusion) input->is_written = input->writers != 0;
  return true;
}

// Whether nothing outside the chain does more with the buffer than allocate, clear and free it.
static bool is_temporary(const Fusion *fusion, const Input *input) {
  const Variable *variable = input->argument.end == input->argument.begin + 1
                                 ? code_variable(fusion->code, input->argument.begin)
                                 : NULL;
  if (!variable || !variable_is_local(variable) || input->is_loaded || !input->is_written ||
      value_of(fusion->code, input->argument).allocation != variable)
    return false;
  EACH_TOKEN(token, variable->scope) {
    bool is_in_chain = false;
    for (unsigned i = 0; i < fusion->chain.count; i++)
      is_in_chain |= span_holds(fusion->chain.steps[i].statement, token) &&
                     token_in(token - 1, "( , )") && token_in(token + 1, ", )");
    if (token == variable->token || code_variable(fusion->code, token) != variable || is_in_chain)
      continue;
    const Token *call = token_parent(token);
    while (call && token_in(call - 1, "> (")) call = token_parent(call);
    if (!call || !token_in(call - 1, "cudaMalloc cudaFree cudaMemset hipMalloc hipFree hipMemset"))
      return false;
  }
  return true;
}

static bool is_in_register(const Fusion *fusion, const Input *input) {
  return input->is_used && input->is_own &&
         (fusion->chain.kind == CHAIN_OF_ELEMENTS || input->is_temporary);
}

static bool is_integer(const Input *input) {
  return span_find_any(input->parameter->type, "int unsigned long short char bool");
}

// Whether the element is rounded between the stages, as a store would round it.
static bool keeps_rounding(const Fusion *fusion, const Input *input) {
  return input->is_written && !is_integer(input) && is_in_register(fusion, input) &&
         fusion->code->dialect == DIALECT_CUDA && !code_is_compound(fusion->code, input->parameter);
}

// Two arguments that lead into one allocation overlap in ways that the chain does not see.
static bool check_overlap(Fusion *fusion, const Input *written) {
  const Variable *allocation = value_of(fusion->code, written->argument).allocation;
  EACH_INPUT(other, fusion) {
    const Variable *others = value_of(fusion->code, other->argument).allocation;
    if (other == written || !other->parameter->is_pointer) continue;
    if (allocation && allocation == others) return false;
    if (!allocation || !others)
      change_assume(fusion->change, "`%s` overlaps no other buffer of the chain", written->text);
  }
  if (!is_integer(written) && !keeps_rounding(fusion, written))
    change_assume(fusion->change,
                  "the rounding may change, where a product and a sum now meet in one operation");
  return true;
}

typedef struct {
  const Fusion *fusion;
  unsigned nth;
} Stage;

// What a name in a stage becomes, or NULL if it stays.
static const char *rename_in_stage(const Token *token, const void *data) {
  const Stage *stage = data;
  const Fusion *fusion = stage->fusion;
  const Step *step = &fusion->chain.steps[stage->nth];
  const Function *kernel = step->launch->kernel;
  const Variable *variable = code_variable(fusion->code, token);
  if (variable && variable == fusion->forms[stage->nth].index)
    return variable_type_text(variable) == variable_type_text(fusion->forms->index)
               ? fusion->index
               : text_format("((%s)%s)", variable_type_text(variable), fusion->index);
  if (variable && variable->parameter >= 0 &&
      span_holds(token_inside(kernel->parameters), variable->token))
    return fusion->bound[stage->nth][variable->parameter]->name;
  if (token->kind != TOKEN_NAME || function_template_index(kernel, token) < 0) return NULL;
  const char *given = given_argument(fusion->code, step, token);
  for (unsigned i = 0; !given && i < step->launch->argument_count; i++)
    if (token_equal(code_parameter(fusion->code, kernel, i)->type.end - 1, token))
      given = fusion->bound[stage->nth][i]->type;
  return given;
}

// The same, but a parameter becomes the host's argument.
static const char *rename_for_host(const Token *token, const void *data) {
  const Stage *stage = data;
  const Variable *variable = code_variable(stage->fusion->code, token);
  return variable && variable->parameter >= 0
             ? stage->fusion->bound[stage->nth][variable->parameter]->text
             : NULL;
}

static const char *stage_text(const Fusion *fusion, unsigned nth) {
  const Function *kernel = fusion->chain.steps[nth].launch->kernel;
  const Elementwise *form = &fusion->forms[nth];
  g_autoptr(Change) copy = change_new(fusion->code);
  Span body = token_inside(kernel->body), work = form->index ? form->work : body;
  bool declares = false;
  EACH_TOKEN(token, body) {
    const Variable *variable = code_variable(fusion->code, token);
    const char *name = rename_in_stage(token, &(Stage){fusion, nth});
    declares |= variable && variable->token == token && span_holds(work, token);
    // A macro would go on using the names that the parameters had.
    EACH(const Macro, macro, code_macros_named(fusion->code, token))
    for (unsigned i = 0; i < function_parameter_count(kernel); i++) {
      const Variable *parameter = code_parameter(fusion->code, kernel, i);
      if (macro_reaches(fusion->code, macro, parameter) &&
          (parameter->is_pointer || fusion->bound[nth][i]->name != parameter->name))
        return NULL;
    }
    if (!name) continue;
    const Input *input =
        variable && variable->parameter >= 0 ? fusion->bound[nth][variable->parameter] : NULL;
    if (input && is_in_register(fusion, input))
      change_replace(copy, (Span){token, token_skip(token + 1)}, "%s", input->element);
    else
      change_replace(copy, span_of(token), "%s", name);
  }
  const char *text = "";
  for (unsigned i = 0; i < form->carried_count; i++) {
    const Variable *carried = form->carried[i];
    text = text_format("%s%s %s%s;\n", text, change_text(copy, carried->type),
                       carried->is_pointer ? "*" : "",
                       change_text(copy, (Span){carried->token, carried->initializer.end}));
  }
  declares |= *text;
  text = text_format("%s%s", text, change_text(copy, work));
  if (span_find(work, "return")) return text_format("[&] {\n%s\n}();", text_indented(text));
  return declares ? text_format("{\n%s\n}", text_indented(text)) : text;
}

// Puts the work for one element inside the first kernel's kind of guard or loop.
static const char *for_each_element(const Fusion *fusion, const char *work) {
  const Elementwise *form = fusion->forms;
  const char *i = fusion->index, *bound = text_expanded(fusion->code, form->bound, rename_in_stage,
                                                        &(Stage){fusion, 0});
  const char *start = text_format(
      "%s %s = %sblockIdx.x * blockDim.x + threadIdx.x;", variable_type_text(form->index), i,
      code_type_size(fusion->code, form->index->type) == 8 ? "(size_t)" : "");
  if (form->is_grid_stride)
    return text_format("for (%s %s < %s; %s += gridDim.x * blockDim.x) {\n%s\n}", start, i, bound,
                       i, text_indented(work));
  return text_format("%s\n%s%s", start,
                     *bound ? text_format("if (%s >= %s) return;\n", i, bound) : "", work);
}

static const char *joined(const char *list, const char *separator, const char *item) {
  return text_format("%s%s%s", list, *list ? separator : "", item);
}

static const char *rounding_text(const char *name) {
  return text_format(
      "// Keeps one step's product and the next one's sum from being rounded as one operation.\n"
      "template <class T> inline __device__ T %1$s(T value) { return value; }\n"
      "inline __device__ float %1$s(float value) { return __fadd_rn(value, -0.0f); }\n"
      "inline __device__ double %1$s(double value) { return __dadd_rn(value, -0.0); }\n\n",
      name);
}

// Returns the kernel's definition, or NULL. *arguments gets those of its launch.
static const char *kernel_text(Fusion *fusion, const char *name, const char **arguments) {
  const char *helper = "", *types = "", *parameters = "", *work = "", *stores = "",
             *i = fusion->index;
  EACH_INPUT(input, fusion) {
    bool is_pointer = input->parameter->is_pointer;
    if (is_in_register(fusion, input))
      work = joined(work, "\n",
                    text_format("%s %s%s;", input->type, input->element,
                                input->is_loaded ? text_format(" = %s[%s]", input->name, i) : ""));
    if (input->is_temporary && !input->is_generic) continue;
    if (input->is_written && !input->is_temporary && is_in_register(fusion, input))
      stores = text_format("%s\n%s[%s] = %s;", stores, input->name, i, input->element);
    if (input->is_generic) types = joined(types, ", ", text_format("class %s", input->type));
    bool is_constant =
        is_pointer && !input->is_written && span_find(input->parameter->type, "const");
    parameters = joined(parameters, ", ",
                        text_format("%s%s %s%s", is_constant ? "const " : "", input->type,
                                    is_pointer ? "*__restrict__ " : "", input->name));
    *arguments =
        joined(*arguments, ", ",
               input->is_cast ? text_format("(%s *)%s", input->type, input->text) : input->text);
  }
  for (unsigned nth = 0; nth < fusion->chain.count; nth++) {
    const char *stage = stage_text(fusion, nth);
    if (!stage) return NULL;
    work = joined(work, "\n", stage);
    EACH_INPUT(input, fusion) {
      if (nth + 1 == fusion->chain.count || !keeps_rounding(fusion, input) ||
          !(input->writers >> nth & 1))
        continue;
      const char *rounded = change_fresh_name(fusion->change, (Span){0}, "as_stored");
      work = text_format("%1$s\n%2$s = %3$s(%2$s);", work, input->element, rounded);
      helper = rounding_text(rounded);
    }
  }
  work = text_format("%s%s", work, stores);
  return text_format("\n%s%sstatic __global__ void %s(%s) {\n%s\n}", helper,
                     *types ? text_format("template <%s>\n", types) : "", name, parameters,
                     text_indented(i ? for_each_element(fusion, work) : work));
}

// Whether a step handles the same elements as the first.
static bool has_same_elements(const Fusion *fusion, unsigned nth) {
  const Code *code = fusion->code;
  const Step *lead = fusion->chain.steps, *step = &lead[nth];
  const Elementwise *form = &fusion->forms[nth];
  if (text_expanded(code, form->bound, rename_for_host, &(Stage){fusion, nth}) !=
      text_expanded(code, fusion->forms->bound, rename_for_host, &(Stage){fusion, 0}))
    return false;
  return (step_text(code, step, step->launch->grid) == step_text(code, lead, lead->launch->grid) &&
          step_text(code, step, step->launch->block) ==
              step_text(code, lead, lead->launch->block) &&
          form->is_grid_stride == fusion->forms->is_grid_stride) ||
         (elementwise_is_covered(code, form, step->launch) &&
          elementwise_is_covered(code, fusion->forms, lead->launch));
}

static bool read_inputs(Fusion *fusion) {
  const Chain *chain = &fusion->chain;
  bool by_elements = chain->kind == CHAIN_OF_ELEMENTS;
  for (unsigned i = 0; i < chain->count && by_elements; i++)
    elementwise_read(fusion->code, chain->steps[i].launch->kernel, &fusion->forms[i]);
  if (by_elements) fusion->index = free_name(fusion, fusion->forms->index->name);
  for (unsigned i = 0; i < chain->count; i++)
    if (!bind_step(fusion, i) || (by_elements && !has_same_elements(fusion, i))) return false;
  bool has_one_guard = by_elements || chain_has_one_guard(fusion->code, chain);
  EACH_INPUT(input, fusion) {
    input->is_temporary = has_one_guard && is_temporary(fusion, input);
    if (input->is_written && !check_overlap(fusion, input)) return false;
  }
  return true;
}

static void replace_launches(const Fusion *fusion, const char *name, const char *arguments) {
  const Code *code = fusion->code;
  const Step *lead = fusion->chain.steps, *last = &lead[fusion->chain.count - 1];
  const HostLaunch *launch = lead->launch;
  bool waits = false;
  for (const Step *step = lead; step <= last; step++) waits |= step->waits;
  for (Span statement = lead->statement; statement.begin < last->statement.begin;
       statement = statement_at(statement.end)) {
    bool is_step = false;
    for (const Step *step = lead; step < last; step++)
      is_step |= step->statement.begin == statement.begin;
    if (is_step || statement_checks_errors(statement)) change_remove(fusion->change, statement);
  }
  const char *stream = step_stream(code, lead);
  bool is_qualified = token_is(launch->name - 1, "::") && token_is(launch->call.begin + 1, "::");
  change_replace(
      fusion->change, last->statement, "%s%s<<<%s, %s%s>>>(%s);%s",
      is_qualified ? text_of((Span){launch->call.begin, launch->name}) : "", name,
      step_text(code, lead, launch->grid), step_text(code, lead, launch->block),
      g_str_equal(stream, "0") ? "" : text_format(", 0, %s", stream), arguments,
      waits ? text_format("\n(void)%s();", change_api(fusion->change, "DeviceSynchronize")) : "");
}

static bool fuse(const Analysis *analysis, const Fault *fault, ChainKind kind, Change *change) {
  const Code *code = analysis->code;
  g_autofree Fusion *fusion = g_new0(Fusion, 1);
  fusion->change = change;
  fusion->code = code;
  fusion->chain = chain_read(code, analysis->launches, fault->statement, kind);
  if (fusion->chain.count < 2 || !read_inputs(fusion)) return false;
  const Function *after = fusion->chain.steps->launch->kernel;
  const char *name = "fused", *arguments = "";
  for (unsigned i = 0; i < fusion->chain.count; i++) {
    const Function *kernel = fusion->chain.steps[i].launch->kernel;
    if (code_source_of(code, kernel->name) != code_source_of(code, after->name) ||
        token_parent(kernel->name) != token_parent(after->name))
      return false;
    after = MAX(after, kernel);
    if (!g_str_has_suffix(name, word_of(kernel->name)))
      name = text_format("%s_%s", name, word_of(kernel->name));
  }
  name = change_fresh_name(change, (Span){0}, name);
  const char *definition = kernel_text(fusion, name, &arguments);
  if (!definition) return false;
  bool comes_later = code_source_of(code, after->name) == code_source_of(code, fault->statement) &&
                     after->name > fault->statement;
  if (comes_later)
    change_define(change, code_function_at(code, fault->statement), definition + 1);
  else
    change_after(change, (Span){after->first, function_body(after).end}, definition);
  replace_launches(fusion, name, arguments);
  return true;
}

bool fix_fuse_elements(const Analysis *analysis, const Fault *fault, Change *change) {
  return fuse(analysis, fault, CHAIN_OF_ELEMENTS, change);
}

bool fix_fuse_threads(const Analysis *analysis, const Fault *fault, Change *change) {
  return fuse(analysis, fault, CHAIN_OF_THREADS, change);
}
