// Chooses which candidate to try next, and when to stop. It needs only costs, and lets many
// candidates be under way at once. Not thread-safe.
#pragma once

#include "tune/space.h"

typedef struct Search Search;

// An exhaustive search still tries the most promising first. With `only` (an array of Point) not
// empty, it tries those and no others.
Search *search_new(const Space *space, const GArray *only, bool exhaustive);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

// How many candidates meet the constraints. Beyond 2^17 combinations it is an estimate.
double search_size(const Search *search);

// Returns false if there is nothing more to try, unless results that are still to come change that.
bool search_next(Search *search, Point *point);

// Gives a candidate's cost, which is INFINITY if it failed. It need not be from search_next.
void search_tell(Search *search, Point point, double cost);
