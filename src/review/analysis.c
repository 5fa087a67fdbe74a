// A compiled kernel is joined to its source by name, and to the launch that best fits its template
// arguments.
#include "review/analysis.h"

#include "codeobj/codeobj.h"
#include "review/compiled.h"

static const Rule *const rules[] = {
#define RULE(name) &rule_##name,
#include "review/rules/list.inc"
#undef RULE
};

// Reads "void ns::name<float, 4>(float*)".
static void read_name(Kernel *kernel, const char *mangled) {
  g_autofree char *demangled = codeobj_demangle(mangled);
  g_autoptr(GString) text = g_string_new(demangled);
  g_string_replace(text, "(anonymous namespace)::", "", 0);
  const char *start = text->str + (g_str_has_prefix(text->str, "void ") ? 5 : 0);
  const char *end = start + strcspn(start, "<("), *name = end, *argument = end + 1;
  while (name > start && name[-1] != ':') name--;
  kernel->name = text_format("%.*s", (int)(end - name), name);
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  for (int depth = *end == '<'; depth > 0 && *++end;) {
    depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
    if (depth > 1 || (depth == 1 && *end != ',')) continue;
    g_autofree char *word = g_strndup(argument, end - argument);
    g_strv_builder_add(arguments, g_strstrip(word));
    argument = end + 1;
  }
  kernel->template_arguments = g_strv_builder_end(arguments);
  kernel->title = text_format("%.*s", (int)MIN(end - start + (*end == '>'), 80), start);
}

static double fit_of(const Kernel *kernel, const HostLaunch *launch) {
  Span given[16];
  unsigned count = angle_arguments(launch->name + 1, given, G_N_ELEMENTS(given));
  double fit = 0;
  for (unsigned i = 0; i < MIN(count, G_N_ELEMENTS(given)) && kernel->template_arguments[i]; i++) {
    const char *own = kernel->template_arguments[i];
    Value value = value_of(kernel->code, given[i]);
    fit += g_str_equal(text_of(given[i]), own) ||
           (value.kind == VALUE_INTEGER && g_ascii_isdigit(*own) &&
            value.parts[0] == g_ascii_strtoll(own, NULL, 10));
  }
  // Arguments that are deduced show in the types of what is passed.
  for (unsigned i = 0; count == 0 && i < launch->argument_count; i++) {
    const Variable *passed = code_variable(kernel->code, launch->arguments[i].begin);
    fit += passed && g_strv_contains((const char *const *)kernel->template_arguments,
                                     variable_type_text(passed));
  }
  // Among equals, the one that does the most work.
  return fit + 1 - 1 / (1 + launch->repeats * shape_blocks(&launch->shape));
}

static bool is_defined_by(const Code *code, const Function *function,
                          const CompiledKernel *compiled) {
  Place place = code_place(code, function->first);
  return compiled->place.file == place.file && compiled->place.line >= place.line &&
         compiled->place.line <= function_body(function).end[-1].line;
}

static void find_source(const Analysis *analysis, const CompiledKernel *compiled, Kernel *kernel) {
  Token name = token_of(kernel->name);
  EACH(const Function, function, code_functions_named(analysis->code, &name))
  if (!kernel->definition || (function->kernel && !kernel->definition->kernel) ||
      is_defined_by(analysis->code, function, compiled))
    kernel->definition = function;
  kernel->place =
      kernel->definition ? code_place(analysis->code, kernel->definition->name) : compiled->place;
  EACH(HostLaunch, launch, analysis->launches) {
    if (!token_is(launch->name, kernel->name) ||
        (kernel->definition &&
         function_parameter_count(kernel->definition) != function_parameter_count(launch->kernel)))
      continue;
    if (!kernel->launch || fit_of(kernel, launch) > fit_of(kernel, kernel->launch))
      kernel->launch = launch;
  }
}

static void free_kernel(void *item) {
  Kernel *kernel = item;
  g_strfreev(kernel->template_arguments);
  sample_free(kernel->sample);
  g_free(kernel);
}

static void choose_shape(Kernel *kernel, const CompiledKernel *compiled, const Target *target) {
  Shape *shape = &kernel->shape;
  if (kernel->launch) *shape = kernel->launch->shape;
  unsigned before = shape_threads(shape);
  shape_assume(shape, kernel->code, kernel->definition, target->block);
  if (before && target->block[0] && !shape->grid_is_assumed)
    for (int axis = 0; axis < 3; axis++)
      shape->grid[axis] = MAX(
          (uint64_t)shape->grid[axis] * kernel->launch->shape.block[axis] / shape->block[axis], 1);
  if (shape->block_is_assumed && kernel->has_launch_bounds &&
      (shape->block[1] == 1 || compiled->max_threads < shape_threads(shape)))
    memcpy(shape->block, (unsigned[3]){compiled->max_threads, 1, 1}, sizeof shape->block);
}

// Whether some sampled block got past the guards, to store something.
static bool does_work(const Kernel *kernel) {
  EACH_SITE(site, kernel) if (site->kind >= SITE_STORE && site->requests > 0) return true;
  return false;
}

static bool add_kernel(Analysis *analysis, const Compiled *file, const CompiledKernel *compiled,
                       const Target *target, GError **error) {
  Kernel *kernel = g_new(Kernel, 1);
  *kernel = (Kernel){.arch = analysis->arch,
                     .code = analysis->code,
                     .resources = compiled->resources,
                     .spill_bytes = compiled->spill_bytes,
                     .has_launch_bounds = compiled->max_threads && compiled->max_threads < 1024};
  g_ptr_array_add(analysis->kernels, kernel);
  read_name(kernel, compiled->mangled);
  find_source(analysis, compiled, kernel);
  if (!kernel->place.file ||
      (!kernel->definition && !kernel->launch && *kernel->template_arguments)) { // A library's.
    g_ptr_array_remove(analysis->kernels, kernel);
    return true;
  }
  choose_shape(kernel, compiled, target);
  kernel->resources.threads = shape_threads(&kernel->shape);
  kernel->resources.shared_bytes += kernel->shape.shared_bytes;
  kernel->occupancy = arch_occupancy(kernel->arch, kernel->resources);
  g_autoptr(GArray) arguments =
      launch_arguments(analysis->code, kernel->launch, kernel->definition);
  for (unsigned i = 0; i < arguments->len; i++) {
    const Argument *argument = &g_array_index(arguments, Argument, i);
    kernel->has_assumed_sizes |= argument->is_assumed && argument->kind <= ARGUMENT_INTEGER;
  }
  kernel->sample = compiled_sample(file, compiled, &kernel->shape, arguments, error);
  // The grid is known and the sizes are not, as when they come in a struct.
  if (kernel->sample && !does_work(kernel)) {
    sample_free(kernel->sample);
    kernel->shape.is_sampled_at_start = true;
    kernel->sample = compiled_sample(file, compiled, &kernel->shape, arguments, error);
  }
  if (kernel->sample)
    kernel->demand =
        demand_of_sample(kernel->sample, kernel->arch, &kernel->shape, kernel->occupancy.blocks);
  return kernel->sample;
}

// `// waveport: ignore RULE, RULE` on the line or alone on the one above, or `ignore-file`
// anywhere. With no rule named, it silences all.
static bool is_silenced(const Code *code, const Fault *fault) {
  Span line = code_line(code, fault->place);
  if (span_is_empty(line)) return false;
  const Source *source = code_source_of(code, line.begin);
  const char *start = source_line_start(source, line.begin->text),
             *end = start + strcspn(start, "\n");
  const char *above = start > source->text ? source_line_start(source, start - 1) : start;
  if (line.begin[-1].kind != TOKEN_END && line.begin[-1].text >= above) above = start;
  g_autoptr(GRegex) comment =
      g_regex_new("waveport:? *ignore(-file)?\\b[ :(]*([a-z, -]*)", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) found = NULL;
  for (g_regex_match(comment, source->text, 0, &found); g_match_info_matches(found);
       g_match_info_next(found, NULL)) {
    g_autofree char *whole_file = g_match_info_fetch(found, 1),
                    *names = g_match_info_fetch(found, 2);
    int at;
    g_match_info_fetch_pos(found, 0, &at, NULL);
    bool names_a_rule = false;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
      names_a_rule |= strstr(names, rules[i]->name) != NULL;
    if ((*whole_file || (source->text + at >= above && source->text + at < end)) &&
        (names_a_rule ? strstr(names, fault->rule->name) != NULL
                      : !*g_strstrip(names) || *names == '-'))
      return true;
  }
  return false;
}

int fault_compare(const Fault *a, const Fault *b) {
  if (a->severity != b->severity) return (int)b->severity - (int)a->severity;
  if (a->impact != b->impact) return (int)b->impact - (int)a->impact;
  return (a->saving < b->saving) - (a->saving > b->saving);
}

static int compare_entries(const void *a, const void *b) {
  return fault_compare(*(const Fault *const *)a, *(const Fault *const *)b);
}

static void run_rules(Analysis *analysis) {
  for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
    EACH(const Kernel, kernel, analysis->kernels)
    if (rules[i]->check_kernel) rules[i]->check_kernel(analysis, kernel);
    if (rules[i]->check_host) rules[i]->check_host(analysis);
  }
  for (unsigned i = analysis->faults->len; i-- > 0;)
    if (is_silenced(analysis->code, analysis->faults->pdata[i]))
      g_ptr_array_remove_index(analysis->faults, i);
  g_ptr_array_sort(analysis->faults, compare_entries);
}

Analysis *analysis_new(const char *path, const Target *target, GError **error) {
  g_autoptr(Code) code = code_load(path, target->flags, error);
  if (!code) return NULL;
  g_autoptr(Compiled) compiled =
      compiled_new(target->toolchain, target->arch, code, target->flags, error);
  if (!compiled) return NULL;
  g_autoptr(Analysis) analysis = g_new(Analysis, 1);
  *analysis = (Analysis){code,
                         target->arch,
                         launches_find(code),
                         g_ptr_array_new_with_free_func(free_kernel),
                         g_ptr_array_new_with_free_func(g_free),
                         compiled_added_flags(compiled)};
  code = NULL;
  const GArray *kernels = compiled_kernels(compiled);
  for (unsigned i = 0; i < kernels->len; i++)
    if (!add_kernel(analysis, compiled, &g_array_index(kernels, CompiledKernel, i), target, error))
      return NULL;
  run_rules(analysis);
  return g_steal_pointer(&analysis);
}

void analysis_free(Analysis *analysis) {
  if (!analysis) return;
  g_ptr_array_unref(analysis->faults);
  g_ptr_array_unref(analysis->kernels);
  g_ptr_array_unref(analysis->launches);
  code_free(analysis->code);
  g_free(analysis);
}

// An assumed grid is costed as a large one. This is for the grid as it was sampled.
static double kernel_cycles(const Kernel *kernel) {
  return demand_time(&kernel->demand) * shape_blocks(&kernel->shape) / kernel->demand.blocks;
}

static double analysis_cycles(const Analysis *analysis) {
  double cycles = 0;
  EACH(const HostLaunch, launch, analysis->launches) {
    const Kernel *kernel = analysis_kernel_of(analysis, launch);
    if (kernel) cycles += kernel_cycles(kernel) * launch->repeats;
  }
  EACH(const Kernel, kernel, analysis->kernels) {
    bool has_users =
        kernel->definition && code_mentions(analysis->code, kernel->definition->name)->len > 1;
    if (kernel->launch ? analysis_kernel_of(analysis, kernel->launch) != kernel
                       : has_users || analysis->launches->len == 0)
      cycles += kernel_cycles(kernel);
  }
  return cycles;
}

bool analysis_gains(const Analysis *before, const Analysis *after, const Fault *fault) {
  const double least_share = 0.15; // Of the kernel's time.
  return fault->rule->is_beyond_model || analysis_cycles(before) - analysis_cycles(after) >=
                                             least_share * kernel_cycles(fault->kernel);
}

Change *analysis_change(const Analysis *analysis, const Fault *fault, unsigned *next) {
  if (fault->kernel && !fault->kernel->definition) return NULL;
  while (*next < MAX_FIXES && fault->rule->fixes[*next]) {
    g_autoptr(Change) change = change_new(analysis->code);
    if (fault->rule->fixes[(*next)++](analysis, fault, change)) return g_steal_pointer(&change);
  }
  return NULL;
}
