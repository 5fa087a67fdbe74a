// Messages to the user. The journal is opened for each message and written in one call, so that
// several processes can share it and a program that closes its descriptors does no harm.
#include "vgpu/runtime/notice.h"

#include "base/vgpu_settings.h"
#include "vgpu/runtime/util.h"

#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_LIMIT = 4096 };

static const char *const severity_names[] = {"error", "warning", "note"};

static int compare_text(const void *left, const void *right) { return strcmp(left, right); }

static bool is_new(const char *record) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void *given;
  LOCK_SCOPE(&lock);
  if (tfind(record, &given, compare_text)) return false;
  char *copy = strdup(record);
  if (copy) tsearch(copy, &given, compare_text);
  return true;
}

static void flatten(char *field) {
  while ((field = strpbrk(field, "\t\r\n"))) *field = ' ';
}

static void append_to_journal(const char *record) {
  const char *path = getenv(VGPU_JOURNAL_VARIABLE);
  if (!path) return;
  int journal = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (journal < 0 || write(journal, record, strlen(record)) < 0)
    fprintf(stderr, "waveport: warning: cannot write to %s: %m\n", path);
  if (journal >= 0) close(journal);
}

void notice(NoticeSeverity severity, const char *rule, const CodeobjPlace *place,
            const char *format, ...) {
  char text[TEXT_LIMIT], file[TEXT_LIMIT], record[3 * TEXT_LIMIT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  snprintf(file, sizeof file, "%s", place ? place->file : "");
  flatten(text);
  flatten(file);

  const char *level = severity_names[severity];
  snprintf(record, sizeof record, "%s\t%s\t%s\t%u\t%u\t%s\n", level, rule, file,
           place ? place->line : 0, place ? place->column : 0, text);
  if (!is_new(record)) return;
  append_to_journal(record);
  if (place)
    fprintf(stderr, "%s:%u:%u: %s: %s [%s]\n", file, place->line, place->column, level, text, rule);
  else
    fprintf(stderr, "waveport: %s: %s [%s]\n", level, text, rule);
}

void notice_end_program(void) {
  // Not exit: its handlers would wait for the kernel that has failed.
  fflush(stdout);
  _exit(VGPU_FAULT_STATUS);
}
