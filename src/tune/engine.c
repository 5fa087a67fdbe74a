// Runs a search. Each thread takes a candidate, builds it and prunes it on its own, then waits its
// turn for the GPU, so compiling is parallel and timing is not. At the end, with the compilers
// idle, the best few and the original are timed again in alternation.
#include "tune/job.h"

#include "base/parallel.h"

#include <glib/gstdio.h>

enum {
  FINALISTS = 10,
  SHORTLISTED = 6,
  FINAL_ROUNDS = 3,
  ESTIMATED_TRIALS = 24, // The virtual GPU is slow, and its ranking is only a short list.
  HARMLESS_SPILL = 128,  // Bytes a thread.
};

// A candidate this much slower than the best is dropped, and a winner must gain this much.
static const double drop_ratio = 1.1, least_gain = 1.01;

typedef struct {
  Job *job;
  Search *search;
  GMutex lock, gpu; // `lock` guards all below, the search and job->trials.
  GCond changed;
  unsigned under_way, limit;
  double best, timeout;
  GError *error;
} Engine;

static Candidate *original_of(const Job *job) { return job->trials->pdata[0]; }

// Only what is hopeless is pruned: a fast kernel may spill a little, or have few warps.
static void prune(const Job *job, Candidate *candidate) {
  const Candidate *original = original_of(job);
  if (candidate->spill_bytes > HARMLESS_SPILL + 2 * original->spill_bytes)
    candidate_fail(candidate, CANDIDATE_PRUNED, "it spills %u bytes of registers",
                   candidate->spill_bytes);
  if (!job->arch || !candidate->resources.threads) return;
  Occupancy fit = arch_occupancy(job->arch, candidate->resources);
  if (!fit.blocks)
    candidate_fail(candidate, CANDIDATE_PRUNED, "a block does not fit, for its %s", fit.limiter);
  else if (fit.warps < MIN(job->arch->simds, arch_occupancy(job->arch, original->resources).warps))
    candidate_fail(candidate, CANDIDATE_PRUNED, "its %s leave only %u warps resident", fit.limiter,
                   fit.warps);
}

static void discard_code(Candidate *candidate) {
  if (candidate->code) g_unlink(candidate->code);
  g_clear_pointer(&candidate->code, g_free);
  g_clear_pointer(&candidate->symbol, g_free);
}

static void accept(Engine *engine, Candidate *candidate) {
  if (candidate != original_of(engine->job)) g_ptr_array_add(engine->job->trials, candidate);
  search_tell(engine->search, candidate->point, candidate_cost(candidate, 0.5));
  engine->best = fmin(engine->best, candidate_cost(candidate, 0.5));
}

static void show_progress(const Engine *engine, bool done) {
  const Job *job = engine->job;
  g_autofree char *label =
      g_strdup_printf("tuning (best %.2fx)", candidate_cost(original_of(job), 0.5) / engine->best);
  unsigned total = MAX(fmin(job->candidates, engine->limit), job->trials->len + 1);
  progress_show(label, job->trials->len, done ? job->trials->len : total);
}

static const char *limit_reached(const Engine *engine) {
  const Job *job = engine->job;
  unsigned started = job->trials->len + engine->under_way;
  if (started >= engine->limit && started < job->candidates)
    return "it reached its limit of trials";
  if (job->spec->budget && g_get_monotonic_time() - job->start > job->spec->budget * G_USEC_PER_SEC)
    return "its time budget ran out";
  return NULL;
}

static bool next_point(Engine *engine, Point *point) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
  while (!engine->error && !(engine->job->ending = limit_reached(engine))) {
    if (search_next(engine->search, point)) return ++engine->under_way;
    if (!engine->under_way) break;
    g_cond_wait(&engine->changed, &engine->lock);
  }
  return false;
}

static bool try_candidate(Engine *engine, Candidate *candidate, GError **error) {
  Job *job = engine->job;
  job->mode->build(job, candidate);
  if (!candidate->status) prune(job, candidate);
  if (candidate->status) return true;
  g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&engine->gpu);
  g_mutex_lock(&engine->lock);
  RunPlan plan = {job->mode->samples, drop_ratio * engine->best, engine->timeout};
  g_mutex_unlock(&engine->lock);
  return job->mode->run(job, candidate, plan, error);
}

static void work(unsigned thread, void *context) {
  (void)thread;
  Engine *engine = context;
  Job *job = engine->job;
  for (Point point; next_point(engine, &point);) {
    g_autoptr(GError) error = NULL;
    Candidate *candidate = candidate_new(point);
    bool tried = try_candidate(engine, candidate, &error);
    if (candidate->status || job->estimated) discard_code(candidate);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
    if (tried) results_add_trial(job->results, job->space, candidate, &error);
    if (!engine->error) engine->error = g_steal_pointer(&error);
    accept(engine, candidate);
    show_progress(engine, false);
    engine->under_way--;
    g_cond_broadcast(&engine->changed);
  }
}

static int by_cost(const void *a, const void *b) {
  double x = candidate_cost(*(Candidate *const *)a, 0.5),
         y = candidate_cost(*(Candidate *const *)b, 0.5);
  return (x > y) - (x < y);
}

static void rebuild(unsigned index, void *context) {
  Job *job = context;
  Candidate *candidate = job->finalists->pdata[index];
  candidate->status = CANDIDATE_GOOD;
  g_array_set_size(candidate->samples, 0);
  if (!candidate->code) job->mode->build(job, candidate);
}

static void pick_finalists(Job *job) {
  g_autoptr(GPtrArray) ranked = g_ptr_array_new();
  for (unsigned i = 1; i < job->trials->len; i++) g_ptr_array_add(ranked, job->trials->pdata[i]);
  g_ptr_array_sort(ranked, by_cost);
  g_ptr_array_set_size(job->finalists, 0);
  g_ptr_array_add(job->finalists, original_of(job));
  for (unsigned i = 0; i < MIN(ranked->len, job->estimated ? SHORTLISTED : FINALISTS); i++) {
    double cost = candidate_cost(ranked->pdata[i], 0.5);
    bool close = job->estimated || cost <= drop_ratio * candidate_cost(ranked->pdata[0], 0.5);
    if (isfinite(cost) && close) g_ptr_array_add(job->finalists, ranked->pdata[i]);
  }
}

// A finalist that fails now has a race. It is struck out, and the finals are held again.
static bool hold_finals(Engine *engine, GError **error) {
  Job *job = engine->job;
  pick_finalists(job);
  if (job->estimated) return true;
  if (job->mode->begin_finals && job->mode->begin_finals(job))
    for (unsigned i = 0; i < job->trials->len; i++) discard_code(job->trials->pdata[i]);
  parallel_for(job->finalists->len, job->spec->jobs, NULL, rebuild, job);
  RunPlan plan = {job->mode->final_samples, 0, 3 * engine->timeout};
  for (unsigned turn = 0; turn < FINAL_ROUNDS * job->finalists->len; turn++) {
    Candidate *candidate = job->finalists->pdata[turn % job->finalists->len];
    if (!candidate->status && !job->mode->run(job, candidate, plan, error)) return false;
  }
  bool again = false;
  for (unsigned i = 1; i < job->finalists->len; i++) {
    const Candidate *candidate = job->finalists->pdata[i];
    if (!results_add_trial(job->results, job->space, candidate, error)) return false;
    again |= candidate->status != CANDIDATE_GOOD;
  }
  return !again || original_of(job)->status || hold_finals(engine, error);
}

// The original stays unless the best is faster by more than the noise.
static void pick_winner(Job *job) {
  g_ptr_array_sort(job->finalists, by_cost);
  Candidate *best = job->finalists->pdata[0], *original = original_of(job);
  bool gains = candidate_cost(best, 0.5) * least_gain < candidate_cost(original, 0.5) &&
               candidate_cost(best, 0.75) < candidate_cost(original, 0.25);
  job->winner = gains ? best : original;
}

static GArray *parse_only(const Job *job, GError **error) {
  g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
  for (unsigned i = 0; i < job->spec->only->len; i++) {
    Point point;
    if (!space_parse_point(job->space, job->spec->only->pdata[i], &point, error)) return NULL;
    g_array_append_val(points, point);
  }
  return g_steal_pointer(&points);
}

static void resume(Engine *engine, const GArray *only) {
  Job *job = engine->job;
  g_autoptr(GPtrArray) earlier = results_trials(job->results, job->space);
  for (unsigned i = 0; i < earlier->len; i++) {
    Candidate *candidate = earlier->pdata[i];
    bool wanted = !only->len && space_allows(job->space, candidate->point);
    for (unsigned k = 0; k < only->len; k++)
      wanted |= candidate->point == g_array_index(only, Point, k);
    if (!wanted || job->spec->fresh || candidate->point == job->space->original) {
      candidate_free(candidate);
      continue;
    }
    accept(engine, candidate);
    job->resumed++;
  }
}

// The original is checked like any candidate, and sets the scale of the time limit.
static bool run_original(Engine *engine, GError **error) {
  enum { PATIENCE = 20, FIRST_TIMEOUT = 3600 };
  Job *job = engine->job;
  Candidate *original = original_of(job);
  if (!job->mode->open(job, original, error)) return false;
  gint64 start = g_get_monotonic_time();
  double timeout = job->spec->timeout;
  RunPlan plan = {job->mode->samples, 0, timeout ? timeout : FIRST_TIMEOUT};
  if (!original->status && !job->mode->run(job, original, plan, error)) return false;
  double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
  engine->timeout = timeout ? timeout : job->mode->least_timeout + PATIENCE * seconds;
  return true;
}

bool engine_run(Job *job, GError **error) {
  const TuneSpec *spec = job->spec;
  g_autoptr(GArray) only = parse_only(job, error);
  if (!only) return false;
  g_autoptr(Search) search = search_new(job->space, only, spec->exhaustive);
  bool capped = job->estimated && !spec->exhaustive && !spec->budget;
  Engine engine = {job, search, .best = INFINITY,
                   .limit = spec->trials ? spec->trials
                            : capped     ? ESTIMATED_TRIALS
                                         : G_MAXUINT};
  job->candidates = search_size(search);
  g_ptr_array_add(job->trials, candidate_new(job->space->original));
  if (!run_original(&engine, error)) return false;
  if (original_of(job)->status) return true;

  accept(&engine, original_of(job));
  resume(&engine, only);
  // Builds by the user's own command may share files.
  unsigned threads = spec->jobs ? spec->jobs : spec->build->len ? 1 : g_get_num_processors();
  parallel_for(threads, threads, NULL, work, &engine);
  show_progress(&engine, true);
  if (engine.error) g_propagate_error(error, engine.error);
  if (engine.error || !hold_finals(&engine, error)) return false;
  if (!original_of(job)->status) pick_winner(job);
  return true;
}
