// Bayesian optimisation. A Gaussian process models speed over a pool of candidates, and the next to
// try is the one with the highest optimistic estimate. A candidate joins the model when it is
// handed out, which lowers the uncertainty around it, so those under way at one time are spread
// apart.
//
// The search ends when it has gone long without a real gain and has tried every neighbour of the
// best candidate: those that differ from it in one parameter.
#include "tune/search.h"

#include <math.h>

enum {
  POOL_SIZE = 8192,      // Candidates that the model ranks, before neighbours join them.
  MODEL_SIZE = 384,      // Results that it learns from.
  MOST_LISTED = 1 << 17, // Combinations that are listed. More are sampled.
  ALWAYS_EXHAUSTED = 64, // A space this small is not worth a guess.
};

static const double noise = 0.003, real_gain = 0.01;

typedef struct {
  Point point;
  guint16 digits[SPACE_MOST_PARAMETERS];
  float *row; // Its covariance with the model's members, times the inverse Cholesky factor.
  double variance, cost;
  bool taken;
} Entry;

struct Search {
  const Space *space;
  GPtrArray *pool, *members;    // Entry
  GHashTable *index;            // Point to Entry.
  double pivots[MODEL_SIZE];    // The Cholesky factor's diagonal.
  double size, best_cost, mark; // `mark` is the cost at the last real gain.
  Point best;
  unsigned taken, since_gain;
  bool exhaustive, closed; // A closed search keeps to its pool.
  Point swept;             // How far the pass over what the pool lacks has got.
};

// Each parameter that differs lowers the correlation, and by less if its values are close.
static double covariance(const Space *space, const Entry *a, const Entry *b) {
  double distance = 0;
  for (unsigned i = 0; i < space->count; i++) {
    if (a->digits[i] == b->digits[i]) continue;
    const Parameter *p = &space->parameters[i];
    double apart = p->ordered ? abs(a->digits[i] - b->digits[i]) / (p->values->len - 1.0) : 0.7;
    distance += 0.05 + 0.5 * apart * apart + 0.15 * apart;
  }
  return exp(-distance);
}

static void extend_row(const Search *search, Entry *entry, unsigned column) {
  const Entry *member = search->members->pdata[column];
  double rest = covariance(search->space, entry, member);
  for (unsigned k = 0; k < column; k++) rest -= entry->row[k] * member->row[k];
  entry->row[column] = rest / search->pivots[column];
  entry->variance = fmax(entry->variance - entry->row[column] * entry->row[column], 0);
}

static Entry *entry_at(Search *search, Point point) {
  Entry *entry = g_hash_table_lookup(search->index, &point);
  if (entry) return entry;
  entry = g_new(Entry, 1);
  *entry = (Entry){point, .row = g_new(float, MODEL_SIZE), .variance = 1, .cost = NAN};
  for (unsigned i = 0; i < search->space->count; i++)
    entry->digits[i] = space_digit(search->space, point, i);
  for (unsigned i = 0; i < search->members->len; i++) extend_row(search, entry, i);
  g_ptr_array_add(search->pool, entry);
  g_hash_table_insert(search->index, &entry->point, entry);
  return entry;
}

static void entry_free(void *data) {
  g_free(((Entry *)data)->row);
  g_free(data);
}

static void take(Search *search, Entry *taken) {
  taken->taken = true;
  search->taken++;
  unsigned column = search->members->len;
  if (column == MODEL_SIZE) {
    g_clear_pointer(&taken->row, g_free);
    return;
  }
  search->pivots[column] = sqrt(taken->variance + noise);
  g_ptr_array_add(search->members, taken);
  for (unsigned i = 0; i < search->pool->len; i++) {
    Entry *entry = search->pool->pdata[i];
    if (!entry->taken) extend_row(search, entry, column);
  }
}

// A uniform sample of the candidates, which is all of them if they fit. The seed is fixed, so that
// a resumed search has the same pool.
static void fill_pool(Search *search) {
  const Space *space = search->space;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GArray) allowed = g_array_new(false, false, sizeof(Point));
  Point tries = MIN(space->size, MOST_LISTED);
  for (Point i = 0; i < tries; i++) {
    if (tries < space->size && allowed->len == POOL_SIZE) tries = i + 1;
    Point drawn = (Point)g_rand_int(random) << 32;
    Point point = tries == space->size ? i : (drawn | g_rand_int(random)) % space->size;
    if (space_allows(space, point)) g_array_append_val(allowed, point);
  }
  search->size = round((double)allowed->len * space->size / tries);
  Point *points = &g_array_index(allowed, Point, 0);
  for (unsigned i = 0; i < MIN(allowed->len, POOL_SIZE); i++) {
    unsigned other = g_rand_int_range(random, i, allowed->len);
    entry_at(search, points[other]);
    points[other] = points[i];
  }
}

Search *search_new(const Space *space, const GArray *only, bool exhaustive) {
  Search *search = g_new0(Search, 1);
  search->space = space;
  search->pool = g_ptr_array_new_with_free_func(entry_free);
  search->members = g_ptr_array_new();
  search->index = g_hash_table_new(g_int64_hash, g_int64_equal);
  search->best_cost = search->mark = INFINITY;
  search->closed = only && only->len;
  entry_at(search, space->original);
  if (only && only->len) {
    for (unsigned i = 0; i < only->len; i++) entry_at(search, g_array_index(only, Point, i));
    search->size = search->pool->len;
  } else {
    fill_pool(search);
  }
  search->exhaustive = exhaustive || search->closed || search->size <= ALWAYS_EXHAUSTED;
  return search;
}

void search_free(Search *search) {
  g_hash_table_unref(search->index);
  g_ptr_array_unref(search->members);
  g_ptr_array_unref(search->pool);
  g_free(search);
}

double search_size(const Search *search) { return search->size; }

// What is modelled. Squaring stretches the differences among fast candidates, which are the ones
// that matter, and a failure is merely very slow.
static double merit(const Search *search, const Entry *entry) {
  return isfinite(entry->cost) ? pow(search->best_cost / entry->cost, 2) : 0;
}

// Solves for the weights that turn an entry's row into its expected merit, in standard deviations.
// A member with no result yet is taken to be as expected.
static void solve(const Search *search, double *weights) {
  double sum = 0, squares = 0, count = 1e-9;
  for (unsigned i = 0; i < search->members->len; i++) {
    const Entry *member = search->members->pdata[i];
    if (isnan(member->cost)) continue;
    sum += merit(search, member);
    squares += pow(merit(search, member), 2);
    count++;
  }
  double mean = sum / count, spread = sqrt(fmax(squares / count - mean * mean, 1e-6));
  for (unsigned i = 0; i < search->members->len; i++) {
    const Entry *member = search->members->pdata[i];
    double rest = (merit(search, member) - mean) / spread;
    for (unsigned k = 0; k < i; k++) rest -= member->row[k] * weights[k];
    weights[i] = isnan(member->cost) ? 0 : rest / search->pivots[i];
  }
}

static Entry *most_promising(const Search *search, const GPtrArray *entries) {
  double weights[MODEL_SIZE], highest = -INFINITY;
  solve(search, weights);
  // Turns alternate between exploring and exploiting.
  double optimism = (const double[]){0.5, 1.5, 1, 2.5}[search->taken % 4];
  Entry *chosen = NULL;
  for (unsigned i = 0; i < entries->len; i++) {
    Entry *entry = entries->pdata[i];
    if (entry->taken) continue;
    double promise = optimism * sqrt(entry->variance);
    for (unsigned k = 0; k < search->members->len; k++) promise += entry->row[k] * weights[k];
    if (promise > highest) chosen = entry;
    highest = fmax(highest, promise);
  }
  return chosen;
}

static GPtrArray *neighbours_of_best(Search *search) {
  enum { REACH = 4 };
  const Space *space = search->space;
  GPtrArray *neighbours = g_ptr_array_new();
  for (unsigned i = 0; !search->closed && isfinite(search->best_cost) && i < space->count; i++) {
    const Parameter *p = &space->parameters[i];
    int own = space_digit(space, search->best, i);
    for (int digit = 0; digit < (int)p->values->len; digit++) {
      Point point = search->best + (Point)(digit - own) * p->stride;
      if ((!p->ordered || abs(digit - own) <= REACH) && space_allows(space, point))
        g_ptr_array_add(neighbours, entry_at(search, point));
    }
  }
  return neighbours;
}

static Entry *next_outside_pool(Search *search) {
  for (; !search->closed && search->swept < search->space->size; search->swept++)
    if (!g_hash_table_contains(search->index, &search->swept) &&
        space_allows(search->space, search->swept))
      return entry_at(search, search->swept);
  return NULL;
}

bool search_next(Search *search, Point *point) {
  g_autoptr(GPtrArray) neighbours = neighbours_of_best(search);
  double patience = 6 * log2(fmax(search->size, 2));
  bool settled = !search->exhaustive && search->since_gain >= patience;
  // A full model learns no more, and an exhaustive search then has no need of its order.
  bool unranked = search->exhaustive && search->members->len == MODEL_SIZE;
  Entry *entry = unranked ? next_outside_pool(search) : NULL;
  if (!entry) entry = most_promising(search, settled ? neighbours : search->pool);
  if (!entry) return false;
  take(search, entry);
  search->since_gain++;
  *point = entry->point;
  return true;
}

void search_tell(Search *search, Point point, double cost) {
  if (search->closed && !g_hash_table_contains(search->index, &point)) return;
  Entry *entry = entry_at(search, point);
  if (!entry->taken) {
    take(search, entry);
    search->since_gain++;
  }
  entry->cost = cost = fmax(cost, G_MINDOUBLE);
  if (cost < search->mark * (1 - real_gain)) {
    search->mark = cost;
    search->since_gain = 0;
  }
  if (cost < search->best_cost) search->best = point;
  search->best_cost = fmin(search->best_cost, cost);
}
