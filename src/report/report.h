// What a command has to say: findings at source lines, then tables and blocks, then a summary.
// Commands fill one Report, and the same writers turn it into every format. A Report belongs to
// one thread at a time, so parallel work fills several and merges them in order.
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdio.h>

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;
typedef enum { IMPACT_NONE, IMPACT_LOW, IMPACT_MEDIUM, IMPACT_HIGH } Impact;
typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_SARIF, FORMAT_MARKDOWN, FORMAT_HTML } Format;
enum { FORMAT_COUNT = FORMAT_HTML + 1 };

// Lines and columns count from 1. Zero means that the finding is about the whole file or line.
typedef struct {
  const char *file;
  unsigned line, column;
} Place;

typedef struct {
  const char *rule; // Interned, as is place.file.
  Place place;
  Severity severity;
  Impact impact;
  char *message;
  char *fix;     // What to do, as advice or code. Owned, and may be NULL.
  char *excerpt; // The source line. Owned, and may be NULL.
  json_t *extra; // More keys for JSON. Owned, and may be NULL.
} Finding;

typedef enum { SECTION_TABLE, SECTION_BLOCK, SECTION_FIGURE } SectionKind;

typedef struct {
  SectionKind kind;
  char *key, *title;
  GStrv columns;  // Of a table.
  json_t *rows;   // Of a table: an array of arrays.
  char *text;     // Of a block, or a figure's SVG.
  unsigned limit; // The text format shows this many rows, and counts the rest. 0 shows all.
  bool data_only; // Only JSON has it.
} Section;

typedef struct {
  const char *command;
  const char *subject; // What the command was given, for a page's title. May be NULL.
  GPtrArray *findings; // Finding
  GPtrArray *sections; // Section
  GPtrArray *summary;  // Lines of text.
  json_t *facts;       // Top-level keys for JSON.
  unsigned limit;      // The text format shows this many findings, the most severe first.
  bool hide_notes;     // The text format leaves notes out.
  bool brief;          // The text format gives each finding one line.
  bool lines_moved;    // The files have changed since the findings were made.
} Report;

Report *report_new(const char *command);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

// Adds a finding, which the report owns and the caller may go on filling in.
Finding *report_add(Report *report, Severity severity, const char *rule, Place place,
                    const char *format, ...) G_GNUC_PRINTF(5, 6);
Finding *report_addv(Report *report, Severity severity, const char *rule, Place place,
                     const char *format, va_list arguments) G_GNUC_PRINTF(5, 0);

// Moves the findings of `from` to the end of `report`.
void report_take_findings(Report *report, Report *from);
void report_sort_by_place(Report *report);
unsigned report_count(const Report *report, Severity severity);

// Adds a table. `columns` is a comma-separated list of headings. In JSON the table is the array
// `key` of objects, whose keys are the headings in lower case with _ between words.
Section *report_table(Report *report, const char *key, const char *title, const char *columns);

// Adds a row. `cells` has a letter for each argument: s (string or NULL), i (int), I (json_int_t)
// or f (double, shown to about three digits).
void report_row(Section *table, const char *cells, ...);

// Adds preformatted text, such as a drawing. With the key "diff" it is coloured as one.
void report_block(Report *report, const char *key, const char *title, const char *text);

// Adds a drawing, which only HTML shows. The caller has escaped users' text inside the SVG.
void report_figure(Report *report, const char *title, const char *svg);

// Adds a line to the closing summary.
void report_say(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Sets a top-level key for JSON, taking the reference to `value`.
void report_fact(Report *report, const char *key, json_t *value);

// Makes a JSON string of any bytes, or null of NULL. Invalid UTF-8 is replaced.
json_t *report_string(const char *text);

const char *report_format_name(Format format);
bool report_parse_format(const char *name, Format *format, GError **error);
void report_write(const Report *report, Format format, FILE *out);
