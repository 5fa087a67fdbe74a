// libcsv splits the cells. This file finds where the table starts and how it writes numbers.
#include "profile/sheet.h"

#include <csv.h>
#include <math.h>
#include <string.h>

typedef struct {
  unsigned first, width, line;
} Row;

typedef struct {
  Sheet *sheet;
  unsigned first, line;
} Parse;

static void on_cell(void *data, size_t size, void *context) {
  Sheet *sheet = ((Parse *)context)->sheet;
  char *cell = g_string_chunk_insert_len(sheet->text, data ? data : "", size);
  g_ptr_array_add(sheet->cells, g_strstrip(cell));
}

// Keeps the row unless it is blank or one of the profiler's "==PROF==" messages.
static void on_row(int terminator, void *context) {
  (void)terminator;
  Parse *parse = context;
  GPtrArray *cells = parse->sheet->cells;
  Row row = {parse->first, cells->len - parse->first, parse->line};
  bool blank = true;
  for (unsigned i = row.first; i < cells->len; i++) blank &= !*(char *)cells->pdata[i];
  if (!blank && !g_str_has_prefix(cells->pdata[row.first], "=="))
    g_array_append_val(parse->sheet->rows, row);
  parse->first = cells->len;
}

static const char *next_line(const char *line) {
  line += strcspn(line, "\r\n");
  line += *line == '\r';
  return line + (*line == '\n');
}

// Returns the separator by which the line holds one of the headings, or 0.
static char heading_separator(const char *start, const char *const *headings) {
  g_autofree char *line = g_strndup(start, next_line(start) - start);
  g_strdelimit(line, "\"", ' ');
  for (const char *separator = ",;\t|"; *separator; separator++) {
    g_auto(GStrv) cells = g_strsplit(line, (char[]){*separator, 0}, -1);
    if (g_strv_length(cells) < 3) continue;
    for (char **cell = cells; *cell; cell++)
      for (const char *const *heading = headings; *heading; heading++)
        if (!g_ascii_strcasecmp(g_strstrip(*cell), *heading)) return *separator;
  }
  return 0;
}

static size_t group_mark_length(const char *text, char decimal_mark) {
  static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  for (size_t i = 0; *text != decimal_mark && i < G_N_ELEMENTS(marks); i++)
    if (g_str_has_prefix(text, marks[i])) return strlen(marks[i]);
  return 0;
}

// A group mark counts only before exactly three digits, so that 2,39 is never read as 239.
static bool parse_with_mark(const char *text, char decimal_mark, long double *value) {
  char plain[80], *end;
  size_t size = 0;
  bool whole = true, zero = text[0] == '0';
  for (const char *at = text; *at;) {
    size_t mark = whole && size && !zero ? group_mark_length(at, decimal_mark) : 0;
    if (mark && strspn(at + mark, "0123456789") == 3) at += mark;
    if (size + 1 == sizeof plain || !(*at == decimal_mark || strchr("0123456789+-eE", *at)))
      return false;
    whole &= *at != decimal_mark;
    plain[size++] = *at == decimal_mark ? '.' : *at;
    at++;
  }
  plain[size] = '\0';
  *value = strtold(plain, &end);
  return size && !*end && isfinite((double)*value);
}

// Each cell that is a number in only one notation votes for it. Profilers write a point.
static char find_decimal_mark(const Sheet *sheet) {
  long votes_for_comma = 0;
  long double value;
  for (unsigned i = 0; i < sheet->cells->len; i++) {
    const char *cell = sheet->cells->pdata[i];
    if (strpbrk(cell, ".,"))
      votes_for_comma += parse_with_mark(cell, ',', &value) - parse_with_mark(cell, '.', &value);
  }
  return votes_for_comma > 0 ? ',' : '.';
}

Sheet *sheet_parse(const char *path, const char *text, const char *const *headings,
                   GError **error) {
  Parse parse = {.line = 1};
  char separator = 0;
  for (; *text && !(separator = heading_separator(text, headings)); parse.line++)
    text = next_line(text);
  if (!separator) return NULL;

  g_autoptr(Sheet) sheet = parse.sheet = g_new(Sheet, 1);
  *sheet = (Sheet){path, g_string_chunk_new(1 << 16), g_ptr_array_new(),
                   g_array_new(false, false, sizeof(Row)), '.'};
  struct csv_parser parser;
  csv_init(&parser, CSV_STRICT_FINI | CSV_STRICT);
  csv_set_delim(&parser, separator);
  bool good = true;
  for (const char *end; good && *text; text = end, parse.line += good && *text) {
    end = next_line(text);
    if (g_str_has_prefix(text, "==")) continue;
    good = csv_parse(&parser, text, end - text, on_cell, on_row, &parse) == (size_t)(end - text);
  }
  good = good && csv_fini(&parser, on_cell, on_row, &parse) == 0;
  csv_free(&parser);
  if (!good || !sheet->rows->len) {
    fail(error, "%s:%u: unbalanced quotes. Is the file cut off?", path, parse.line);
    return NULL;
  }
  sheet->decimal_mark = find_decimal_mark(sheet);
  return g_steal_pointer(&sheet);
}

void sheet_free(Sheet *sheet) {
  g_string_chunk_free(sheet->text);
  g_ptr_array_unref(sheet->cells);
  g_array_unref(sheet->rows);
  g_free(sheet);
}

unsigned sheet_width(const Sheet *sheet, unsigned row) {
  return g_array_index(sheet->rows, Row, row).width;
}

unsigned sheet_line(const Sheet *sheet, unsigned row) {
  return g_array_index(sheet->rows, Row, row).line;
}

const char *sheet_cell(const Sheet *sheet, unsigned row, int column) {
  if (column < 0 || row >= sheet->rows->len || (unsigned)column >= sheet_width(sheet, row))
    return "";
  return sheet->cells->pdata[g_array_index(sheet->rows, Row, row).first + column];
}

int sheet_column(const Sheet *sheet, const char *headings) {
  g_auto(GStrv) names = g_strsplit(headings, "|", -1);
  for (char **name = names; *name; name++)
    for (unsigned i = 0; i < sheet_width(sheet, 0); i++)
      if (!g_ascii_strcasecmp(sheet_cell(sheet, 0, i), *name)) return i;
  return -1;
}

bool sheet_parse_number(const Sheet *sheet, const char *text, long double *value) {
  static const char *const blanks[] = {"", "n/a", "no data", "nan", "-nan", "inf", "-"};
  if (parse_with_mark(text, sheet->decimal_mark, value)) return true;
  *value = NAN;
  for (size_t i = 0; i < G_N_ELEMENTS(blanks); i++)
    if (!g_ascii_strcasecmp(text, blanks[i])) return true;
  return false;
}

bool sheet_number(const Sheet *sheet, unsigned row, int column, long double *value,
                  GError **error) {
  const char *cell = sheet_cell(sheet, row, column);
  return sheet_parse_number(sheet, cell, value) ||
         fail(error, "%s:%u: %s is '%s', which is not a number", sheet->path,
              sheet_line(sheet, row), sheet_cell(sheet, 0, column), cell);
}

bool sheet_check_width(const Sheet *sheet, unsigned row, unsigned width, GError **error) {
  return sheet_width(sheet, row) >= width ||
         fail(error, "%s:%u: the row has %u cells, not %u. Is the file cut off?", sheet->path,
              sheet_line(sheet, row), sheet_width(sheet, row), width);
}
