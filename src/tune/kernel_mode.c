// Tunes one kernel with no host code. Only device code is compiled, by NVRTC where the source
// allows it, and one worker keeps the context and the buffers for the whole search.
#include "tune/job.h"

#include "base/embedded.h"
#include "base/parallel.h"
#include "codeobj/codeobj.h"
#include "tune/arguments.h"

#include <string.h>

typedef struct {
  Expression *grid, *block, *shared;
  Arguments *arguments;
  GAsyncQueue *compilers; // Idle workers that have NVRTC loaded.
  bool offline;           // The compiler is nvcc or hipcc, and not NVRTC.
  bool screened;          // NVRTC built the search's candidates.
  Candidate *original, *helpers;
  bool started; // job->runner has its context.
  bool ready;   // It has its buffers too.
} State;

enum { SHAPE_SIZE = 2 * EXPRESSION_PARTS + 1, SETUP_SECONDS = 900, FILL_SECONDS = 60 };

// Grid, block and dynamic shared memory.
static bool shape_of(const Job *job, Point point, gint64 shape[SHAPE_SIZE + 2]) {
  const State *state = job->state;
  bool valid = space_evaluate(job->space, state->grid, point, shape) &&
               space_evaluate(job->space, state->block, point, shape + 3) &&
               space_evaluate(job->space, state->shared, point, shape + 6);
  for (int i = 0; valid && i < SHAPE_SIZE; i++)
    valid = shape[i] >= (i < 6) && shape[i] <= (i >= 3 && i < 6 ? 1024 : G_MAXINT32);
  return valid && shape[3] * shape[4] * shape[5] <= 1024;
}

static char *compile_with_nvrtc(Job *job, Candidate *candidate, const char *source,
                                const char *kernel, const GPtrArray *flags) {
  State *state = job->state;
  const char *root = job->toolchain->root;
  json_t *options =
      json_pack("[s++ s s++ s++]", "-arch=", job->arch_name,
                g_ascii_strtoull(job->arch_name + strlen("sm_"), NULL, 10) >= 90 ? "a" : "",
                "--ptxas-options=-v", "-I", root, "/include", "-I", root, "/include/cccl");
  for (unsigned i = 0; i < flags->len; i++)
    if (!g_str_has_prefix(flags->pdata[i], "-O"))
      json_array_append_new(options, report_string(flags->pdata[i]));
  g_autofree char *wide = g_build_filename(root, "lib64", NULL);
  g_autofree char *library = g_build_filename(
      root, g_file_test(wide, G_FILE_TEST_IS_DIR) ? "lib64" : "lib", "libnvrtc.so", NULL);
  json_t *request = json_pack("{ss ss so ss ss so si}", "do", "compile", "library", library,
                              "source", report_string(source), "kernel", kernel, "output",
                              candidate->code, "options", options, "timeout", SETUP_SECONDS);

  Worker *worker = g_async_queue_try_pop(state->compilers);
  if (!worker) worker = worker_start(NULL, NULL, "/dev/null", NULL);
  g_autoptr(json_t) reply = worker ? worker_ask(worker, request) : request;
  if (message_flag(reply, "last")) g_clear_pointer(&worker, worker_stop);
  if (worker) g_async_queue_push(state->compilers, worker);
  if (g_str_equal(message_text(reply, "status"), "good"))
    candidate->symbol = g_strdup(message_text(reply, "symbol"));
  else
    compile_explain(job, candidate, message_text(reply, "detail"));
  return g_strdup(message_text(reply, "detail"));
}

static char *compile_offline(Job *job, Candidate *candidate, const char *source, GPtrArray *flags) {
  GPtrArray *arguments = g_ptr_array_copy(flags, (GCopyFunc)(void (*)(void))g_strdup, NULL);
  g_ptr_array_insert(arguments, 0, g_strdup("-O3"));
  const char *const rest[] = {"-cubin", "-x", "cu", source};
  for (size_t i = 0; i < G_N_ELEMENTS(rest); i++) g_ptr_array_add(arguments, g_strdup(rest[i]));
  return compile_run(job, candidate, arguments);
}

// A name as the demangler spells it: parameters and constants replaced, with no spaces.
static gboolean spell_word(const GMatchInfo *match, GString *text, void *context) {
  const struct {
    const Space *space;
    Point point;
  } *at = context;
  g_autofree char *word = g_match_info_fetch(match, 0);
  g_autoptr(Expression) expression = space_expression(at->space, word, NULL);
  gint64 values[EXPRESSION_PARTS];
  if (expression && space_evaluate(at->space, expression, at->point, values) &&
      values[0] < G_MAXINT32)
    g_string_append_printf(text, "%" G_GINT64_FORMAT, values[0]);
  else if (!g_ascii_isspace(*word))
    g_string_append(text, word);
  return false;
}

static char *spell(const Job *job, Point point, const char *name) {
  struct {
    const Space *space;
    Point point;
  } at = {job->space, point};
  g_autoptr(GRegex) words = g_regex_new("\\w+|\\s", G_REGEX_RAW, 0, NULL);
  return g_regex_replace_eval(words, name, -1, 0, 0, spell_word, &at, NULL);
}

// Among several instances of a template, the one whose arguments match.
static void find_symbol(const Job *job, Candidate *candidate, const char *log) {
  g_autoptr(GPtrArray) symbols = compile_list_kernels(job, candidate, log);
  g_autofree char *stem = g_strchomp(g_strndup(job->spec->kernel, strcspn(job->spec->kernel, "<")));
  g_autofree char *escaped = g_regex_escape_string(stem, -1);
  g_autofree char *pattern =
      g_strdup_printf("^(void )?(\\(anonymous namespace\\)::)?%s([<(]|$)", escaped);
  g_autofree char *wanted = spell(job, candidate->point, job->spec->kernel);
  const char *named = NULL, *exact = NULL;
  unsigned count = 0;
  for (unsigned i = 0; i < symbols->len; i++) {
    g_autofree char *name = codeobj_demangle(symbols->pdata[i]);
    if (!g_regex_match_simple(pattern, name, G_REGEX_RAW, 0)) continue;
    g_autofree char *spelled = spell(job, candidate->point, name);
    named = symbols->pdata[i];
    if (strchr(wanted, '<') && strstr(spelled, wanted)) exact = named;
    count++;
  }
  candidate->symbol = g_strdup(count == 1 ? named : exact);
  if (!candidate->symbol)
    candidate_fail(candidate, CANDIDATE_UNBUILT, "%u of the source's kernels match %s", count,
                   job->spec->kernel);
}

static void build(Job *job, Candidate *candidate) {
  const State *state = job->state;
  gint64 shape[SHAPE_SIZE + 2];
  g_autoptr(json_t) scalars = arguments_scalars(state->arguments, job->space, candidate->point);
  if (!scalars || !shape_of(job, candidate->point, shape)) {
    candidate_fail(candidate, CANDIDATE_PRUNED,
                   "its launch is empty, or has over 1024 threads in a block");
    return;
  }
  g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  sources_add_flags(job->sources, flags);
  compile_add_defines(job, candidate->point, flags);
  sources_add_files(job->sources, files);
  candidate->code = compile_path(job, candidate->point);
  g_autofree char *log = state->offline ? compile_offline(job, candidate, files->pdata[0], flags)
                                        : compile_with_nvrtc(job, candidate, files->pdata[0],
                                                             job->spec->kernel, flags);
  if (!candidate->status && state->offline) find_symbol(job, candidate, log);
  if (candidate->status) return;
  compile_read_resources(job, candidate, log);
  candidate->resources.threads = shape[3] * shape[4] * shape[5];
  candidate->resources.shared_bytes += shape[6];
}

static json_t *launch_of(const Job *job, const Candidate *candidate) {
  const State *state = job->state;
  gint64 shape[SHAPE_SIZE + 2] = {0};
  shape_of(job, candidate->point, shape);
  json_t *sizes = json_array();
  for (int i = 0; i < SHAPE_SIZE; i++) json_array_append_new(sizes, json_integer(shape[i]));
  return json_pack("{ss ss so so}", "code", candidate->code, "symbol", candidate->symbol, "shape",
                   sizes, "scalars",
                   arguments_scalars(state->arguments, job->space, candidate->point));
}

static json_t *ask_runner(Job *job, json_t *request) {
  State *state = job->state;
  json_t *reply = worker_ask(job->runner, request);
  if (message_flag(reply, "last")) {
    g_clear_pointer(&job->runner, worker_stop);
    state->started = state->ready = false;
  }
  return reply;
}

static json_t *start_runner(Job *job) {
  ((State *)job->state)->started = true;
  return ask_runner(job, json_pack("{ss si}", "do", "start", "timeout", SETUP_SECONDS));
}

// Makes the buffers and runs the original on them. A failure there goes into `outcome`.
static bool prepare(Job *job, Candidate *outcome, GError **error) {
  State *state = job->state;
  if (!job->runner && !device_reopen(job, error)) return false;
  g_autoptr(json_t) started = state->started ? NULL : start_runner(job);
  if (!job->runner) return fail(error, "cannot use the GPU: %s", message_text(started, "detail"));
  state->ready = true;
  g_autoptr(json_t) reply = ask_runner(
      job,
      json_pack("{ss ss so so sb sf}", "do", "prepare", "helpers", state->helpers->code,
                "arguments", arguments_buffers(state->arguments), "launch",
                launch_of(job, state->original), "cold", !job->spec->warm_cache && !job->estimated,
                "timeout", job->spec->timeout ? job->spec->timeout + FILL_SECONDS : SETUP_SECONDS));
  if (outcome == state->original) candidate_read(outcome, reply);
  return outcome == state->original || g_str_equal(message_text(reply, "status"), "good") ||
         fail(error, "the original no longer runs: %s", message_text(reply, "detail"));
}

static bool run(Job *job, Candidate *candidate, RunPlan plan, GError **error) {
  if (!((State *)job->state)->ready && !prepare(job, candidate, error)) return false;
  if (candidate->status > CANDIDATE_SLOW) return true;
  if (job->estimated) estimate_reset(job);
  g_autoptr(json_t) reply = ask_runner(
      job, json_pack("{ss so si sf sf}", "do", "run", "launch", launch_of(job, candidate),
                     "samples", job->estimated ? 0 : plan.samples, "cutoff",
                     job->estimated ? 0 : plan.cutoff, "timeout", plan.timeout));
  candidate_read(candidate, reply);
  if (job->estimated && !candidate->status) estimate_cost(job, candidate, NULL);
  return true;
}

static void forget_build(Candidate *candidate) {
  candidate->status = CANDIDATE_GOOD;
  g_clear_pointer(&candidate->code, g_free);
  g_clear_pointer(&candidate->symbol, g_free);
}

static void build_helpers(Job *job, Candidate *helpers) {
  g_autofree char *source = g_build_filename(job->folder, "helpers.cu", NULL);
  g_autoptr(GPtrArray) no_flags = g_ptr_array_new_with_free_func(g_free);
  helpers->code = g_build_filename(job->folder, "helpers", NULL);
  file_write(source, embedded_file("data/tune/helpers.cu"), -1, 0600, NULL);
  if (job->vendor == VENDOR_NVIDIA) g_free(compile_with_nvrtc(job, helpers, source, "", no_flags));
  if (job->vendor == VENDOR_NVIDIA && !helpers->status) return;
  helpers->status = CANDIDATE_GOOD;
  g_free(compile_offline(job, helpers, source, no_flags));
}

// NVRTC refuses host code and some flags. If it refuses the original, nvcc builds every candidate.
static void build_original(Job *job, Candidate *original) {
  State *state = job->state;
  build(job, original);
  if (original->status != CANDIDATE_UNBUILT || state->offline) return;
  state->offline = true;
  forget_build(original);
  build(job, original);
}

static void start_up(unsigned step, void *context) {
  Job *job = context;
  State *state = job->state;
  if (step == 0) build_original(job, state->original);
  if (step == 1) build_helpers(job, state->helpers);
  if (step == 2) json_decref(start_runner(job));
}

static bool open_kernel(Job *job, Candidate *original, GError **error) {
  const TuneSpec *spec = job->spec;
  State *state = job->state = g_new0(State, 1);
  *state = (State){.compilers = g_async_queue_new_full((GDestroyNotify)worker_stop),
                   .offline = job->vendor == VENDOR_AMD || spec->no_nvrtc,
                   .original = original,
                   .helpers = candidate_new(0)};
  if (!(state->grid = space_expression(job->space, spec->grid, error)) ||
      !(state->block = space_expression(job->space, spec->block, error)) ||
      !(state->shared = space_expression(job->space, spec->shared ? spec->shared : "0", error)) ||
      !(state->arguments = arguments_parse(spec->arguments, job->space, spec->tolerance, error)))
    return false;
  parallel_for(3, 3, NULL, start_up, job);
  if (original->status) return true;
  if (state->helpers->status)
    return fail(error, "cannot build the kernels that check results: %s", state->helpers->detail);
  return prepare(job, original, error);
}

// NVRTC's code differs a little from nvcc's, and what is chosen must be what the user will build.
static bool begin_finals(Job *job) {
  State *state = job->state;
  state->screened = !state->offline;
  state->offline = true;
  return state->screened;
}

static void describe(const Job *job, Section *setup, Report *report) {
  (void)report;
  const State *state = job->state;
  g_autoptr(GString) call = g_string_new(NULL);
  g_string_printf(call, "%s<<<(%s), (%s)>>>(", job->spec->kernel, job->spec->grid,
                  job->spec->block);
  for (unsigned i = 0; i < job->spec->arguments->len; i++)
    g_string_append_printf(call, "%s%s", i ? ", " : "", (char *)job->spec->arguments->pdata[i]);
  report_row(setup, "ss", "compiler", job->toolchain->compiler);
  if (state->screened) report_row(setup, "ss", "screening", "NVRTC, for all but the finals");
  report_row(setup, "ss", "launch", g_string_append_c(call, ')')->str);
  report_row(setup, "ss", "check", "every buffer, element by element, on random inputs");
  if (!job->estimated)
    report_row(setup, "ss", "timing",
               job->spec->warm_cache ? "events, after a warm-up launch, warm cache"
                                     : "events, after a warm-up launch, cold cache");
}

static void close_kernel(Job *job) {
  State *state = job->state;
  expression_free(state->grid);
  expression_free(state->block);
  expression_free(state->shared);
  arguments_free(state->arguments);
  g_async_queue_unref(state->compilers);
  candidate_free(state->helpers);
  g_free(state);
}

const Mode kernel_mode = {.samples = 5,
                          .final_samples = 11,
                          .least_timeout = 2,
                          .open = open_kernel,
                          .build = build,
                          .run = run,
                          .begin_finals = begin_finals,
                          .describe = describe,
                          .close = close_kernel};
