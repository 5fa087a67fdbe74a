// What rules have in common: grading a fault, and choosing its line.
#include "review/rule.h"

#include "arch/memory_model.h"
#include "review/host/query.h"
#include "source/evaluate.h"

#include <math.h>

static const double high_gain = 1.8, medium_gain = 1.3, low_gain = 1.08;

void analysis_add(Analysis *analysis, Fault fault, const char *format, ...) {
  if (fault.impact == IMPACT_NONE) return;
  if (!fault.place.file && fault.kernel) fault.place = fault.kernel->place;
  if (fault.severity != SEVERITY_ERROR)
    fault.severity = fault.impact > IMPACT_LOW ? SEVERITY_WARNING : SEVERITY_NOTE;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  fault.message = g_intern_string(message);
  EACH(Fault, known, analysis->faults) {
    if (known->rule != fault.rule || known->place.file != fault.place.file ||
        known->place.line != fault.place.line)
      continue;
    if (fault.impact > known->impact) *known = fault;
    return;
  }
  g_ptr_array_add(analysis->faults, g_memdup2(&fault, sizeof fault));
}

bool analysis_has_fault(const Analysis *analysis, const Kernel *kernel, const Rule *rule) {
  EACH(const Fault, fault, analysis->faults)
  if (fault->rule == rule && fault->kernel && fault->kernel->name == kernel->name) return true;
  return false;
}

Fault fault_with_gain(const Rule *rule, double cycles, double gain) {
  return (Fault){rule, .gain = gain, .saving = cycles - cycles / gain,
                 .impact = gain >= high_gain     ? IMPACT_HIGH
                           : gain >= medium_gain ? IMPACT_MEDIUM
                           : gain >= low_gain    ? IMPACT_LOW
                                                 : IMPACT_NONE};
}

Fault fault_in_kernel(const Rule *rule, const Kernel *kernel, const Site *site,
                      const Demand *fixed) {
  double time = demand_time(&kernel->demand);
  Fault fault = fault_with_gain(rule, time * (kernel->launch ? kernel->launch->repeats : 1),
                                time / demand_time(fixed));
  fault.kernel = kernel;
  fault.site = site;
  fault.place = site ? site->place : kernel->place;
  // A few blocks suggest a small problem, whatever size had to be assumed.
  bool may_be_tiny = kernel->has_assumed_sizes && kernel->demand.blocks < 8;
  return fault_at_most(fault, may_be_tiny ? IMPACT_MEDIUM : IMPACT_HIGH);
}

Fault fault_at_most(Fault fault, Impact highest) {
  fault.impact = MIN(fault.impact, highest);
  return fault;
}

typedef struct {
  const Site *heaviest;
  double total;
} Line;

static int compare_lines(const void *first, const void *second) {
  const Place *a = &((const Line *)first)->heaviest->place,
              *b = &((const Line *)second)->heaviest->place;
  return a->file != b->file ? g_strcmp0(a->file, b->file) : (int)a->line - (int)b->line;
}

const Site *kernel_leading_site(const Kernel *kernel, double (*weight)(const Site *),
                                char **others) {
  g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
  double most = 0;
  EACH_SITE(site, kernel) {
    Line own = {site, weight(site)}, *line = (Line *)lines->data;
    if (own.total <= 0) continue;
    unsigned at = 0;
    while (at < lines->len && compare_lines(&line[at], &own) != 0) at++;
    if (at == lines->len) g_array_append_val(lines, ((Line){site, 0}));
    line = &g_array_index(lines, Line, at);
    line->total += own.total;
    if (own.total > weight(line->heaviest)) line->heaviest = site;
    most = MAX(most, line->total);
  }
  g_array_sort(lines, compare_lines);
  const Site *leading = NULL;
  GString *text = g_string_new("");
  for (unsigned i = 0, listed = 0; i < lines->len; i++) {
    const Line *line = &g_array_index(lines, Line, i);
    if (!leading && line->total >= most / 5)
      leading = line->heaviest;
    else if (line->total >= most / 5 && listed++ < 6)
      g_string_append_printf(text, "%s%u", text->len ? ", " : " (also at line ",
                             line->heaviest->place.line);
  }
  *others = g_string_free(g_string_append(text, text->len ? ")" : ""), false);
  return leading;
}

Place kernel_launch_place(const Kernel *kernel) {
  return kernel->launch ? code_place(kernel->code, kernel->launch->name) : kernel->place;
}

Demand kernel_demand_with_block(const Kernel *kernel, unsigned threads) {
  Demand demand = kernel->demand;
  KernelResources resources = kernel->resources;
  double factor = (double)threads / resources.threads, lanes = kernel->arch->lanes;
  double filled = resources.threads / (ceil(resources.threads / lanes) * lanes);
  demand_merge_blocks(&demand, factor);
  for (Resource i = RESOURCE_ISSUE; i < RESOURCE_LATENCY; i++) demand.cycles[i] *= filled;
  demand.cycles[RESOURCE_L1] *= filled;
  resources.threads = threads;
  demand.resident_blocks = MAX(arch_occupancy(kernel->arch, resources).blocks, 1);
  return demand;
}

double kernel_requests(const Kernel *kernel, SiteKind kind) {
  double requests = 0;
  EACH_SITE(site, kernel) requests += site->kind == kind ? site->requests : 0;
  return requests;
}

bool kernel_uses_space(const Kernel *kernel, Space space) {
  EACH_SITE(site, kernel) if (site->space == space) return true;
  return false;
}

bool kernel_keeps_doubles(const Kernel *kernel) {
  EACH_SITE(site, kernel) {
    if (site->space != IN_GLOBAL || site->width % 8 || !site->buffer || !kernel->definition)
      continue;
    const Variable *pointer =
        code_variable_in(kernel->code, function_body(kernel->definition), site->buffer->name);
    if (pointer && (code_reaches(kernel->code, pointer->type, "double double2 double4") ||
                    (site->width == 8 && !type_size(span_of(pointer->type.end - 1)))))
      return true;
  }
  return false;
}

int kernel_contiguous_axis(const Kernel *kernel, double *sectors) {
  double sector = memory_sector_bytes(kernel->arch);
  int best = 0;
  for (int axis = 1; axis < 3; axis++) {
    double sum = 0;
    EACH_SITE(site, kernel)
    if (site_is_access(site, IN_GLOBAL) && !site->is_scattered)
      sum +=
          MAX(site->lanes * MIN(fabs((double)site->steps[axis]), sector) / sector, site->requests);
    if (shape_rows(&kernel->shape, axis) < 2 || (best && sum >= *sectors)) continue;
    best = axis;
    *sectors = sum;
  }
  return best;
}

const Variable *kernel_split_index(const Kernel *kernel, const Site *site, Span *divisor) {
  Binding arguments[MAX_BINDINGS];
  launch_bindings(kernel->code, kernel->launch, arguments);
  return code_split_index(kernel->code, kernel->definition, code_line(kernel->code, site->place),
                          arguments, divisor);
}

const char *site_buffer_name(const Site *site, const char *otherwise) {
  return site->buffer && site->buffer->name ? text_format("`%s`", site->buffer->name) : otherwise;
}

static const Variable *shared_array_named(const Kernel *kernel, const char *name) {
  Token token = token_of(name);
  const Variable *found = NULL;
  EACH(const Token, mention, code_mentions(kernel->code, &token)) {
    const Variable *array = code_declared_at(kernel->code, mention);
    if (!array || !span_find(array->type, "__shared__")) continue;
    if (kernel->definition && span_holds(function_body(kernel->definition), mention)) return array;
    if (!found) found = array;
  }
  return found;
}

// AMD's machine code has no names for LDS, so there the nearest array before the column is taken.
const Variable *site_shared_array(const Kernel *kernel, const Site *site) {
  Span line = code_line(kernel->code, site->place);
  const Variable *found = NULL;
  EACH_TOKEN(token, line) {
    const Variable *array = code_array_behind(kernel->code, token);
    if (!array || !span_find(array->type, "__shared__")) continue;
    if (site->buffer ? site->buffer->name == array->name
                     : !found || code_place(kernel->code, token).column <= site->place.column)
      found = array;
  }
  return found || !site->buffer ? found : shared_array_named(kernel, site->buffer->name);
}

const Kernel *analysis_kernel_of(const Analysis *analysis, const HostLaunch *launch) {
  const Kernel *found = NULL;
  EACH(const Kernel, kernel, analysis->kernels)
  if (kernel->launch == launch ||
      (!found && launch->kernel && kernel->definition == launch->kernel))
    found = kernel;
  return found;
}

typedef struct {
  const Analysis *analysis;
  Span loop;
  LoopLoad *load;
} LoadSearch;

static bool add_launch(const Token *token, const void *data) {
  const LoadSearch *search = data;
  if (!token_in(token, "<<< hipLaunchKernelGGL") && token->kind != TOKEN_LAUNCH_OPEN) return false;
  EACH(const HostLaunch, launch, search->analysis->launches) {
    const Kernel *kernel =
        span_holds(launch->call, token) ? analysis_kernel_of(search->analysis, launch) : NULL;
    if (!kernel) continue;
    bool is_deeper = !span_is_empty(launch->loop) && launch->loop.begin != search->loop.begin;
    search->load->launches++;
    search->load->most_blocks = MAX(search->load->most_blocks, shape_blocks(&kernel->shape));
    search->load->cycles +=
        demand_time(&kernel->demand) * (is_deeper ? loop_trips(kernel->code, launch->loop) : 1);
    // A small grid may still loop over much data.
    bool may_be_long = kernel->has_assumed_sizes && kernel->definition &&
                       code_reaches(kernel->code, function_body(kernel->definition), "for while");
    search->load->is_known &= !kernel->shape.grid_is_assumed && !may_be_long;
  }
  return false;
}

LoopLoad analysis_loop_load(const Analysis *analysis, Span loop) {
  LoopLoad load = {.trips = loop_trips(analysis->code, loop), .is_known = true};
  code_search(analysis->code, loop, add_launch, &(LoadSearch){analysis, loop, &load});
  return load;
}

// Works outwards from the launches: through the loops around each, then those around the calls of
// its function, and so on.
void analysis_each_launching_loop(Analysis *analysis,
                                  void (*visit)(Analysis *analysis, Span loop, LoopLoad load)) {
  enum { MAX_PLACES = 1024 };
  g_autoptr(GPtrArray) places = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  EACH(const HostLaunch, launch, analysis->launches) g_ptr_array_add(places, (void *)launch->name);
  for (unsigned i = 0; i < MIN(places->len, MAX_PLACES); i++) {
    const Token *token = places->pdata[i];
    const Function *function = code_function_at(analysis->code, token);
    if (!function || token < function->body || function->kernel || function->device) continue;
    for (Span loop = span_of(token);
         !span_is_empty(loop = loop_around(function_body(function), loop));) {
      LoopLoad load = g_hash_table_add(seen, (void *)loop.begin)
                          ? analysis_loop_load(analysis, loop)
                          : (LoopLoad){0};
      if (load.launches > 0) visit(analysis, loop, load);
    }
    if (g_hash_table_add(seen, (void *)function))
      g_ptr_array_extend(places, (GPtrArray *)code_mentions(analysis->code, function->name), NULL,
                         NULL);
  }
}
