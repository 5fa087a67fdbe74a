#include "review/fixes/fixes.h"
bool fix_share_rows(const Analysis *a, const Fault *f, Rewrite *r) { return !a && !f && !r; }
bool fix_split_structs(const Analysis *a, const Fault *f, Rewrite *r) { return !a && !f && !r; }
