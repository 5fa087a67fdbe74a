// The search, on made-up costs.
#include "tune/search.h"

#include <math.h>

static Space *make_space(const char *values, const char *condition) {
  Space *space = space_new();
  for (const char *const *name = (const char *[]){"A", "B", "C", "D", NULL}; *name; name++)
    g_assert_true(space_add(space, *name, *name, values, NULL, NULL));
  g_assert_true(space_constrain(space, condition, NULL));
  return space;
}

// A valley along A + B = 7, with its floor at A=5 B=2 C=4 D=1, beside a region that fails.
static double cost_of(const Space *space, Point point) {
  int a = space_digit(space, point, 0), b = space_digit(space, point, 1);
  int c = space_digit(space, point, 2), d = space_digit(space, point, 3);
  if (a + c > 9) return INFINITY;
  return 1 + 0.2 * abs(a + b - 7) + 0.05 * abs(a - 5) + 0.04 * (c - 4) * (c - 4) + 0.1 * abs(d - 1);
}

// Keeps eight candidates under way, and returns how many were tried.
static unsigned run(const Space *space, Search *search, double *best) {
  enum { WIDTH = 8 };
  g_autofree bool *seen = g_new0(bool, space->size);
  Point waiting[WIDTH];
  unsigned started = 0;
  *best = INFINITY;
  for (unsigned done = 0;; done++) {
    for (Point point; started - done < WIDTH && search_next(search, &point); started++) {
      g_assert_true(space_allows(space, point));
      g_assert_false(seen[point]);
      seen[point] = true;
      waiting[started % WIDTH] = point;
    }
    if (done == started) return done;
    *best = fmin(*best, cost_of(space, waiting[done % WIDTH]));
    search_tell(search, waiting[done % WIDTH], cost_of(space, waiting[done % WIDTH]));
  }
}

static void test_finds_the_best_in_a_fraction_of_the_space(void) {
  g_autoptr(Space) space = make_space("0..6", "B != 4");
  g_autoptr(Search) search = search_new(space, NULL, false);
  double best;
  g_assert_cmpfloat(search_size(search), ==, 7 * 6 * 7 * 7);
  g_assert_cmpuint(run(space, search, &best), <, 200);
  g_assert_cmpfloat(best, ==, 1);
}

static void test_exhaustive_tries_each_once(void) {
  g_autoptr(Space) space = make_space("0..4", "B != 4");
  g_autoptr(Search) search = search_new(space, NULL, true);
  double best;
  g_assert_cmpuint(run(space, search, &best), ==, 5 * 4 * 5 * 5);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/search/finds-the-best", test_finds_the_best_in_a_fraction_of_the_space);
  g_test_add_func("/search/exhaustive", test_exhaustive_tries_each_once);
  return g_test_run();
}
