// data/, include/waveport/ and the set-up scripts are compiled into the program, so that it works
// wherever it is copied. Paths start at the top of the source tree: "data/names/warp.tsv".
#pragma once

#include <glib.h>

// Returns the file's NUL-terminated text, which lives as long as the program, or NULL.
const char *embedded_file(const char *path);

// Returns the sorted paths of the files directly in a folder. The caller frees them.
GStrv embedded_list(const char *folder);

// Splits a tab-separated file into rows of `columns` fields and calls `visit` on each. Blank lines
// and # comments are skipped, and a field that is "-" or missing is NULL. The fields live as long
// as the program.
void embedded_rows(const char *path, unsigned columns, void (*visit)(char **fields, void *context),
                   void *context);
