#include "base/parallel.h"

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
