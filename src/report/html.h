// The parts of the HTML page. Every text that they are given is escaped.
#pragma once

#include "report/writers.h"

// Writes `length` bytes of text, or with -1 all of it. It is safe inside a quoted attribute too.
void html_text(const char *text, gssize length, FILE *out);

// Writes <tag>text</tag>. `tag` may carry attributes.
void html_element(const char *tag, const char *text, FILE *out);

// A bar of verdicts for each table that has them, and the findings of each rule.
void html_plots(const Report *report, FILE *out);

// The findings by file, each under its source line.
void html_findings(const Report *report, FILE *out);

// A unified diff, by file.
void html_diff(const char *patch, FILE *out);
