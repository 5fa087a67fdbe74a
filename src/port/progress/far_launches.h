// A kernel that runs one warp per wave may be launched from a file that only declares it. Which
// kernels do is known once every file is ported, so the files that launch them are ported again.
#pragma once

#include "port/tree.h"

GHashTable *far_launches_new(void);

// For the survey: a kernel's definition, and a launch.
void far_note_kernel(Tree *tree, const TreeFile *file, const Token *name);
void far_note_launch(Tree *tree, TreeFile *file, const Token *open);

// Notes that the kernel runs one warp per wave. Returns whether another file launches it, and can
// be told apart from any namesake.
bool far_spread_kernel(PortUnit *unit, const Token *name);

// Returns the files to port again, for the caller to unref. From then on far_mark_launch acts.
GPtrArray *far_launchers(Tree *tree);

void far_mark_launch(PortUnit *unit, const Token *open);
