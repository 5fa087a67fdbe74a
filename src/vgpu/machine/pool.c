// A job's owner never depends on help, so a pool that is busy or could not start only costs speed.
#include "vgpu/machine/pool.h"

#include "vgpu/machine/stall.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024 };

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t invited, finished;
  PoolJob *jobs;
  unsigned helpers;
} Pool;

#define EMPTY_POOL                                                                                 \
  {.lock = PTHREAD_MUTEX_INITIALIZER,                                                              \
   .invited = PTHREAD_COND_INITIALIZER,                                                            \
   .finished = PTHREAD_COND_INITIALIZER}

static Pool pool = EMPTY_POOL;
static unsigned thread_limit;

static void reset_in_child(void) {
  pool = (Pool)EMPTY_POOL;
  stall_forget_threads();
}

static void configure(void) {
  const char *text = getenv("WAVEPORT_THREADS");
  long count = text ? strtol(text, NULL, 10) : 0;
  cpu_set_t cores;
  if (count <= 0) count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  thread_limit = count < MAX_THREADS ? count : MAX_THREADS;
  pthread_atfork(NULL, NULL, reset_in_child);
}

unsigned pool_threads(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, configure);
  return thread_limit;
}

static void *help(void *unused) {
  pthread_mutex_lock(&pool.lock);
  for (;;) {
    PoolJob *job = pool.jobs;
    while (job && !job->wanted) job = job->next;
    if (!job) {
      pthread_cond_wait(&pool.invited, &pool.lock);
      continue;
    }
    job->wanted--;
    job->running++;
    pthread_mutex_unlock(&pool.lock);
    job->work(job->argument);
    pthread_mutex_lock(&pool.lock);
    if (--job->running == 0) pthread_cond_broadcast(&pool.finished);
  }
  return unused;
}

// Helpers take none of the program's signals.
static void start_helpers(unsigned count) {
  sigset_t all, old;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  for (pthread_t thread; pool.helpers < count && !pthread_create(&thread, NULL, help, NULL);) {
    pthread_detach(thread);
    pool.helpers++;
  }
  pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void pool_invite(PoolJob *job, unsigned helpers) {
  pthread_mutex_lock(&pool.lock);
  if (pool.helpers < helpers) start_helpers(helpers);
  job->wanted = helpers;
  job->running = 0;
  job->next = pool.jobs;
  pool.jobs = job;
  pthread_mutex_unlock(&pool.lock);
  for (unsigned i = 0; i < helpers; i++) pthread_cond_signal(&pool.invited);
}

void pool_finish(PoolJob *job) {
  pthread_mutex_lock(&pool.lock);
  PoolJob **link = &pool.jobs;
  while (*link != job) link = &(*link)->next;
  *link = job->next;
  while (job->running) pthread_cond_wait(&pool.finished, &pool.lock);
  pthread_mutex_unlock(&pool.lock);
}
