// Walks the unified diff of the two files. Within a run of changed lines, a line of the port is
// paired with the removed line that is most like it.
#include "verify/line_map.h"

#include "source/edits.h"

// The bytes that two lines share at their start and at their end.
static size_t likeness(const char *a, const char *b) {
  size_t a_length = strlen(a), b_length = strlen(b), shorter = MIN(a_length, b_length), head = 0,
         tail = 0;
  while (head < shorter && a[head] == b[head]) head++;
  while (head + tail < shorter && a[a_length - 1 - tail] == b[b_length - 1 - tail]) tail++;
  return head + tail;
}

// `added` is a row of the diff, and `next` is the original's line after the run that holds it.
static unsigned likeliest_line(char **added, unsigned next) {
  char **first_added = added, **end = added + 1;
  while (strchr("+\\", first_added[-1][0])) first_added--;
  while (**end == '+') end++; // The last row is empty.
  char **first_removed = first_added;
  while (first_removed[-1][0] == '-') first_removed--;
  unsigned removed = first_added - first_removed, best = 0;
  if (removed == end - first_added) return next - (end - added);
  for (unsigned i = 1; i < removed; i++)
    if (likeness(first_removed[i] + 1, *added + 1) > likeness(first_removed[best] + 1, *added + 1))
      best = i;
  return next - removed + best;
}

unsigned line_in_original(const char *original_path, const char *port_path, unsigned line) {
  g_autofree char *original = NULL, *port = NULL;
  if (!g_file_get_contents(original_path, &original, NULL, NULL) ||
      !g_file_get_contents(port_path, &port, NULL, NULL) || g_str_equal(original, port))
    return line;
  g_autofree char *diff = diff_unified("", original, port, NULL);
  const char *hunks = diff ? strstr(diff, "\n@@ ") : NULL;
  g_auto(GStrv) rows = g_strsplit(hunks ? hunks + 1 : "", "\n", -1);
  unsigned before = 1, after = 1; // the next line of each file
  for (char **row = rows; *row && **row; row++) {
    unsigned start = **row == '@' ? strtoul(*row + strcspn(*row, "+"), NULL, 10) : after;
    if (start > line) break;
    before += start - after;
    after = start;
    if (**row == '+' && after == line) return likeliest_line(row, before);
    if (**row == ' ' && after == line) break;
    before += **row == ' ' || **row == '-';
    after += **row == ' ' || **row == '+';
  }
  return before + (line - after);
}
