// What the writers of the five formats share.
#pragma once

#include "report/report.h"

extern const char *const severity_names[];
extern const char *const impact_names[];

json_t *report_summary_json(const Report *report);
char *report_cell_text(const json_t *cell);
char *report_place_text(Place place);
bool report_section_is_shown(const Section *section);
bool report_section_is_diff(const Section *section);

// The index of the table's column with that heading, or -1.
int report_column(const Section *table, const char *heading);

void report_write_text(const Report *report, FILE *out);
void report_write_json(const Report *report, FILE *out);
void report_write_sarif(const Report *report, FILE *out);
void report_write_markdown(const Report *report, FILE *out);
void report_write_html(const Report *report, FILE *out);
