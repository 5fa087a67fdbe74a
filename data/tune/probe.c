// Linked into each candidate program by `waveport tune`, which has the linker route launches here.
// It times them with events, and at exit prints their total to stderr. CUDA's and HIP's calls
// differ only in their prefix, which is PREFIX. FLUSH_BYTES are written before a kernel's first
// launch, to empty the cache.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define GPU(name) JOIN(, PREFIX, name)

typedef struct {
  unsigned x, y, z;
} Dim;

typedef struct {
  Dim grid, block;
  size_t shared;
  void *stream;
} LaunchConfig;

int GPU(EventCreate)(void **event);
int GPU(EventDestroy)(void *event);
int GPU(EventRecord)(void *event, void *stream);
int GPU(EventSynchronize)(void *event);
int GPU(EventElapsedTime)(float *milliseconds, void *start, void *stop);
int GPU(StreamIsCapturing)(void *stream, int *status);
int GPU(Malloc)(void **address, size_t bytes);
int GPU(MemsetAsync)(void *address, int value, size_t bytes, void *stream);
const char *GPU(GetErrorString)(int error);

enum { PENDING = 1024, KERNELS = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *events[PENDING][2], *flush;
static const void *seen[KERNELS];
static unsigned pending, seen_count, launches;
static double milliseconds;

// A kernel that loads on first use would be timed with its loading.
__attribute__((constructor(101))) static void load_eagerly(void) {
  setenv("CUDA_MODULE_LOADING", "EAGER", 0);
}

static void note(const char *what, int error) {
  if (error) fprintf(stderr, "\nwaveport probe: %s: %s\n", what, GPU(GetErrorString)(error));
}

static void harvest(void) {
  for (unsigned i = 0; i < pending; i++) {
    float elapsed = 0;
    note("fault", GPU(EventSynchronize)(events[i][1]));
    GPU(EventElapsedTime)(&elapsed, events[i][0], events[i][1]);
    milliseconds += elapsed;
    GPU(EventDestroy)(events[i][0]);
    GPU(EventDestroy)(events[i][1]);
  }
  pending = 0;
}

static void finish(void) {
  harvest();
  fprintf(stderr, "\nwaveport probe: time: %.0f ns\n", 1e6 * milliseconds);
}

static void flush_before_first(const void *kernel, void *stream) {
  for (unsigned i = 0; i < seen_count; i++)
    if (seen[i] == kernel) return;
  if (!FLUSH_BYTES || seen_count == KERNELS) return;
  seen[seen_count++] = kernel;
  if (flush || !GPU(Malloc)(&flush, FLUSH_BYTES)) GPU(MemsetAsync)(flush, 0, FLUSH_BYTES, stream);
}

// A launch that is captured into a graph is timed when the graph is launched.
static int begin(const void *kernel, void *stream) {
  int capturing = 0;
  pthread_mutex_lock(&lock);
  GPU(StreamIsCapturing)(stream, &capturing);
  if (capturing) return 0;
  if (pending == PENDING) harvest();
  GPU(EventCreate)(&events[pending][0]);
  GPU(EventCreate)(&events[pending][1]);
  if (!launches++) atexit(finish); // After the runtime's own handler, and so run before it.
  flush_before_first(kernel, stream);
  return !GPU(EventRecord)(events[pending][0], stream);
}

static int end(int timed, void *stream, int error) {
  if (timed) GPU(EventRecord)(events[pending++][1], stream);
  pthread_mutex_unlock(&lock);
  note("launch", error);
  return error;
}

// A runtime has only some of these functions, so each real one is weak.
#define WRAP(name, parameters, arguments, kernel, stream)                                          \
  __attribute__((weak)) int JOIN(__real_, name, ) parameters;                                      \
  int JOIN(__wrap_, name, ) parameters {                                                           \
    int timed = begin(kernel, stream);                                                             \
    return end(timed, stream, JOIN(__real_, name, ) arguments);                                    \
  }
#define WRAP_LAUNCH(name, default_stream)                                                          \
  WRAP(name, (const void *f, Dim grid, Dim block, void **values, size_t shared, void *queue),      \
       (f, grid, block, values, shared, queue), f, (queue ? queue : default_stream))
#define PER_THREAD_STREAM ((void *)2)

WRAP_LAUNCH(GPU(LaunchKernel), NULL)
WRAP_LAUNCH(GPU(LaunchKernel_ptsz), PER_THREAD_STREAM)
WRAP_LAUNCH(JOIN(__, PREFIX, LaunchKernel), NULL)
WRAP_LAUNCH(JOIN(__, PREFIX, LaunchKernel_ptsz), PER_THREAD_STREAM)
WRAP_LAUNCH(GPU(LaunchCooperativeKernel), NULL)
WRAP(GPU(LaunchKernelExC), (const LaunchConfig *config, const void *f, void **values),
     (config, f, values), f, config->stream)
WRAP(GPU(GraphLaunch), (void *graph, void *queue), (graph, queue), graph, queue)

int JOIN(__real_, PREFIX, DeviceReset)(void);
int JOIN(__wrap_, PREFIX, DeviceReset)(void) {
  pthread_mutex_lock(&lock);
  harvest();
  flush = NULL;
  pthread_mutex_unlock(&lock);
  return JOIN(__real_, PREFIX, DeviceReset)();
}
