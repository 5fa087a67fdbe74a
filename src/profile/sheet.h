// A profiler's CSV table, as profilers print it and as spreadsheets save it again: after banner
// lines, with any separator, and with either decimal mark.
#pragma once

#include "base/error.h"

typedef struct {
  const char *path;
  GStringChunk *text;
  GPtrArray *cells; // Of all rows, in order.
  GArray *rows;     // Row 0 is the heading.
  char decimal_mark;
} Sheet;

// The table starts at the first line with a cell that is one of `headings`. Returns NULL, with no
// error, if there is no such line.
Sheet *sheet_parse(const char *path, const char *text, const char *const *headings, GError **error);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

// Finds the first of several headings, separated by |, in any case. Returns -1 if there is none.
int sheet_column(const Sheet *sheet, const char *headings);
unsigned sheet_width(const Sheet *sheet, unsigned row);
unsigned sheet_line(const Sheet *sheet, unsigned row);

// Returns "" for a cell that the row lacks, or for column -1.
const char *sheet_cell(const Sheet *sheet, unsigned row, int column);

// Reads a number in the sheet's notation. Blanks and "n/a" are NAN. Returns false for other text.
// A long double holds a timestamp in nanoseconds exactly.
bool sheet_parse_number(const Sheet *sheet, const char *text, long double *value);

// The same for a cell, with an error that names its line and column.
bool sheet_number(const Sheet *sheet, unsigned row, int column, long double *value, GError **error);

// Fails if a row has fewer than `width` cells, as the last one of a cut-off file does.
bool sheet_check_width(const Sheet *sheet, unsigned row, unsigned width, GError **error);
