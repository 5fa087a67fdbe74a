#include "base/parallel.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
  void (*work)(unsigned index, void *context);
  void *context;
  const char *label;
  unsigned count;
  int next, done;
} Loop;

static void *drain(void *data) {
  Loop *loop = data;
  for (unsigned i; (i = g_atomic_int_add(&loop->next, 1)) < loop->count;) {
    loop->work(i, loop->context);
    if (loop->label) progress_show(loop->label, g_atomic_int_add(&loop->done, 1) + 1, loop->count);
  }
  return NULL;
}

void parallel_for(unsigned count, unsigned threads, const char *label,
                  void (*work)(unsigned index, void *context), void *context) {
  Loop loop = {work, context, label, count, 0, 0};
  if (label && count) progress_show(label, 0, count);
  threads = MIN(threads ? threads : g_get_num_processors(), count);
  g_autoptr(GPtrArray) others = g_ptr_array_new();
  for (unsigned i = 1; i < threads; i++) g_ptr_array_add(others, g_thread_new(NULL, drain, &loop));
  drain(&loop);
  for (unsigned i = 0; i < others->len; i++) g_thread_join(others->pdata[i]);
}

void progress_show(const char *label, unsigned done, unsigned total) {
  static GMutex mutex;
  static gint64 last;
  static bool on_screen;
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
  bool terminal = isatty(STDERR_FILENO);
  gint64 now = g_get_monotonic_time();
  if (!last) last = now;
  if (done >= total) {
    if (on_screen) fputs("\r\033[K", stderr);
    on_screen = false;
    last = 0;
  } else if (now - last > (terminal ? G_USEC_PER_SEC / 5 : 10 * G_USEC_PER_SEC)) {
    fprintf(stderr, terminal ? "\r\033[K%s %u/%u" : "%s %u/%u\n", label, done, total);
    on_screen = terminal;
    last = now;
  }
}
