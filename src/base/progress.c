#include "base/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { TERMINAL_PAUSE = G_USEC_PER_SEC / 5, LOG_PAUSE = 10 * G_USEC_PER_SEC };

static GMutex mutex;
static char count[64]; // Empty unless counted work is under way.
static gint64 last_shown;
static bool on_screen;

bool terminal_is_capable(int descriptor) {
  return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void redraw(const char *detail) {
  if (on_screen || *count || *detail)
    fprintf(stderr, "\r\033[K%s%s%s", count, *count && *detail ? ": " : "", detail);
  on_screen = *count || *detail;
}

void progress_show(const char *label, unsigned done, unsigned total) {
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
  if (done >= total) {
    *count = '\0';
    redraw("");
    return;
  }
  gint64 now = g_get_monotonic_time();
  if (!*count) last_shown = now;
  g_snprintf(count, sizeof count, "%s %u/%u", label, done, total);
  if (now - last_shown < TERMINAL_PAUSE) return;
  if (terminal_is_capable(STDERR_FILENO))
    redraw("");
  else if (now - last_shown >= LOG_PAUSE)
    fprintf(stderr, "%s\n", count);
  else
    return;
  last_shown = now;
}

void progress_wait(const char *program, unsigned seconds) {
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
  g_autofree char *detail =
      program ? g_strdup_printf("running %.32s, %u s", program, seconds) : NULL;
  if (program ? terminal_is_capable(STDERR_FILENO) : on_screen) redraw(detail ? detail : "");
}
