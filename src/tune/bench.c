// The worker that holds a kernel's buffers on the GPU, and checks and times candidates on them.
// Filling and comparing run on the GPU too (data/tune/helpers.cu), so nothing large crosses the
// bus.
//
// A buffer has a margin of random values on each side, which is compared like the rest, so a stray
// write makes a candidate wrong. Inputs are compared as well.
#include "tune/driver.h"
#include "tune/worker.h"

#include <math.h>
#include <string.h>

enum { MARGIN = 16384, HELPER_BLOCKS = 1024, HELPER_THREADS = 256, MOST_ARGUMENTS = 128 };

typedef struct {
  DeviceAddress live, initial, expected; // Each points at the first margin.
  guint64 bytes, span;                   // Of the data, and of it with the margins.
  int kind, size;                        // Of an element, as helpers.cu takes them.
  double scale, tolerance;               // `scale` is the expected values' mean magnitude.
  bool written, scratch;
} Buffer;

typedef struct {
  void *module, *function;
  unsigned shape[7]; // Grid, block and dynamic shared memory.
  guint64 values[MOST_ARGUMENTS];
  void *arguments[MOST_ARGUMENTS];
} Launch;

// A worker serves one search, so its state lasts as long as the process.
static struct {
  Driver driver;
  int failure; // The first. The calls after it are skipped.
  void *helpers, *start, *stop;
  DeviceAddress result, sweep;
  Buffer buffers[MOST_ARGUMENTS]; // By argument. A scalar's has no span.
  unsigned argument_count;
  Launch original;
} bench;

#define TRY(call) ((void)(bench.failure || (bench.failure = bench.driver.call)))

static json_t *failed(const char *status, bool last) {
  json_t *reply = message_status(status, "%s", driver_error(&bench.driver, bench.failure));
  json_object_set_new(reply, "last", json_boolean(last));
  bench.failure = 0;
  return reply;
}

static void *load_module(const char *path) {
  g_autofree char *code = NULL;
  void *module = NULL;
  if (!g_file_get_contents(path, &code, NULL, NULL)) {
    fprintf(stderr, "error: cannot read %s. A launcher's machines must share this folder\n", path);
    bench.failure = -1;
  }
  TRY(load(&module, code));
  return module;
}

static void run_helper(const char *name, guint64 bytes, void **arguments) {
  void *function = NULL;
  unsigned blocks = CLAMP(bytes / (64 * HELPER_THREADS), 1, HELPER_BLOCKS);
  TRY(function(&function, bench.helpers, name));
  TRY(launch(function, blocks, 1, 1, HELPER_THREADS, 1, 1, 0, NULL, arguments, NULL));
}

// Runs a helper that leaves eight bytes in bench.result.
static void ask_helper(const char *name, guint64 bytes, void **arguments, void *answer) {
  TRY(upload(bench.result, &(guint64){0}, 8));
  run_helper(name, bytes, arguments);
  TRY(download(answer, bench.result, 8));
}

static void fill(Buffer *buffer, DeviceAddress start, guint64 bytes, double low, double high) {
  guint64 count = bytes / buffer->size;
  unsigned seed = buffer - bench.buffers;
  run_helper("waveport_fill", bytes,
             (void *[]){&start, &count, &buffer->kind, &buffer->size, &low, &high, &seed});
}

// Returns the largest error, and sets *index to an element that has it, counted from the margin.
static double compare(Buffer *buffer, DeviceAddress expected, guint64 *index) {
  guint64 worst = 0;
  ask_helper("waveport_compare", buffer->span,
             (void *[]){&buffer->live, &expected, &buffer->span, &buffer->kind, &buffer->size,
                        &buffer->scale, &bench.result},
             &worst);
  float error;
  memcpy(&error, &(guint32){worst >> 32}, sizeof error);
  *index = (guint32)~worst;
  return error;
}

static void measure_scale(Buffer *buffer) {
  guint64 count = buffer->bytes / buffer->size;
  DeviceAddress data = buffer->expected + MARGIN;
  ask_helper("waveport_magnitude", buffer->bytes,
             (void *[]){&data, &count, &buffer->kind, &buffer->size, &bench.result},
             &buffer->scale);
  buffer->scale /= count;
}

static void upload_file(const Buffer *buffer, DeviceAddress to, const char *path) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
  if (file && g_mapped_file_get_length(file) == buffer->bytes)
    TRY(upload(to + MARGIN, g_mapped_file_get_contents(file), buffer->bytes));
  else
    bench.failure = -1;
}

static void create_buffer(Buffer *buffer, const json_t *description) {
  buffer->bytes = message_number(description, "bytes");
  buffer->size = message_number(description, "size");
  if (!buffer->bytes) return;
  buffer->span = (buffer->bytes + 15) / 16 * 16 + 2 * MARGIN;
  buffer->kind = (unsigned char)*message_text(description, "kind");

  buffer->tolerance = message_number(description, "tolerance");
  buffer->scratch = message_flag(description, "scratch");
  TRY(allocate(&buffer->live, buffer->span));
  TRY(allocate(&buffer->initial, buffer->span));
  buffer->expected = buffer->initial;
  fill(buffer, buffer->initial, buffer->span, 1, 100);
  if (*message_text(description, "file"))
    upload_file(buffer, buffer->initial, message_text(description, "file"));
  else
    fill(buffer, buffer->initial + MARGIN, buffer->bytes, message_number(description, "low"),
         message_number(description, "high"));
}

static void restore(bool all) {
  for (Buffer *buffer = bench.buffers; buffer < bench.buffers + bench.argument_count; buffer++)
    if (buffer->span && (all || buffer->written))
      TRY(copy(buffer->live, buffer->initial, buffer->span, NULL));
}

static void load_launch(Launch *launch, const json_t *request) {
  const json_t *shape = json_object_get(request, "shape");
  const json_t *scalars = json_object_get(request, "scalars");
  for (size_t i = 0; i < G_N_ELEMENTS(launch->shape); i++)
    launch->shape[i] = json_integer_value(json_array_get(shape, i));
  for (unsigned i = 0; i < bench.argument_count; i++) {
    launch->values[i] = bench.buffers[i].span
                            ? bench.buffers[i].live + MARGIN
                            : (guint64)json_integer_value(json_array_get(scalars, i));
    launch->arguments[i] = &launch->values[i];
  }
  launch->module = load_module(message_text(request, "code"));
  TRY(function(&launch->function, launch->module, message_text(request, "symbol")));
  if (!bench.failure)
    bench.failure = driver_allow_shared(&bench.driver, launch->function, launch->shape[6]);
}

// Reading twice the cache's size evicts the data and leaves no line dirty. It also keeps the GPU
// busy while the launch is queued, so the time holds no wait for the host.
static void enqueue(Launch *launch) {
  const unsigned *s = launch->shape;
  guint64 bytes = 2 * bench.driver.cache_bytes;
  restore(false);
  if (bench.sweep)
    run_helper("waveport_sweep", bytes, (void *[]){&bench.sweep, &bytes, &bench.result});
  TRY(record(bench.start, NULL));
  TRY(launch(launch->function, s[0], s[1], s[2], s[3], s[4], s[5], s[6], NULL, launch->arguments,
             NULL));
  TRY(record(bench.stop, NULL));
}

static double await_seconds(void) {
  float milliseconds = 0;
  TRY(wait(bench.stop));
  TRY(elapsed(&milliseconds, bench.start, bench.stop));
  return milliseconds / 1e3;
}

// Returns the reply for a wrong result, or NULL. Raises *largest to the largest error.
static json_t *check(double *largest) {
  for (unsigned i = 0; i < bench.argument_count; i++) {
    Buffer *buffer = &bench.buffers[i];
    if (!buffer->span || buffer->scratch) continue;
    guint64 index, first = MARGIN / buffer->size;
    double error = compare(buffer, buffer->expected, &index);
    *largest = fmax(*largest, fmin(error, G_MAXFLOAT));
    if (error <= buffer->tolerance) continue;
    if (index < first || index - first >= buffer->bytes / buffer->size)
      return message_status("wrong", "it writes outside argument %u", i + 1);
    return message_status("wrong",
                          "element %" G_GUINT64_FORMAT " of argument %u has an error of %.3g",
                          index - first, i + 1, error);
  }
  return NULL;
}

json_t *serve_open(const json_t *request) {
  g_autoptr(GError) error = NULL;
  if (!driver_open(&bench.driver, message_text(request, "library"), message_flag(request, "amd"),
                   &error))
    return message_status("crashed", "%s", error->message);
  return json_pack("{ss ss ss}", "status", "good", "device", bench.driver.device, "arch",
                   bench.driver.arch);
}

json_t *serve_start(const json_t *request) {
  (void)request;
  bench.failure = driver_start(&bench.driver);
  return bench.failure ? failed("crashed", true) : json_pack("{ss}", "status", "good");
}

// What the original leaves in a buffer is expected of every candidate, unless a file says
// otherwise. Its margins are expected to stay as they were.
static void learn_expected(Buffer *buffer, const char *path) {
  guint64 index;
  buffer->written = buffer->span && (*path || compare(buffer, buffer->initial, &index) > 0);
  if (!buffer->written || buffer->scratch) return;
  TRY(allocate(&buffer->expected, buffer->span));
  TRY(copy(buffer->expected, buffer->initial, buffer->span, NULL));
  if (*path)
    upload_file(buffer, buffer->expected, path);
  else
    TRY(copy(buffer->expected + MARGIN, buffer->live + MARGIN, buffer->bytes, NULL));
  measure_scale(buffer);
}

// Returns the reply for arguments that do not fit the kernel, or NULL.
static json_t *check_signature(const json_t *launch) {
  g_autoptr(GArray) sizes =
      driver_parameters(&bench.driver, bench.original.function, message_text(launch, "code"),
                        message_text(launch, "symbol"));
  if (sizes && sizes->len != bench.argument_count)
    return message_status("pruned", "the kernel takes %u arguments, and %u are given", sizes->len,
                          bench.argument_count);
  for (unsigned i = 0; sizes && i < sizes->len; i++) {
    size_t given = bench.buffers[i].span ? sizeof(DeviceAddress) : (size_t)bench.buffers[i].size;
    if (given != g_array_index(sizes, size_t, i))
      return message_status("pruned", "argument %u takes %zu bytes, and what is given has %zu",
                            i + 1, g_array_index(sizes, size_t, i), given);
  }
  return NULL;
}

json_t *serve_prepare(const json_t *request) {
  const json_t *arguments = json_object_get(request, "arguments");
  bench.argument_count = MIN(json_array_size(arguments), MOST_ARGUMENTS);
  bench.helpers = load_module(message_text(request, "helpers"));
  TRY(create_event(&bench.start, 0));
  TRY(create_event(&bench.stop, 0));
  TRY(allocate(&bench.result, 8));
  if (message_flag(request, "cold")) TRY(allocate(&bench.sweep, 2 * bench.driver.cache_bytes));
  for (unsigned i = 0; i < bench.argument_count; i++)
    create_buffer(&bench.buffers[i], json_array_get(arguments, i));
  restore(true);
  load_launch(&bench.original, json_object_get(request, "launch"));
  json_t *misfit = bench.failure ? NULL : check_signature(json_object_get(request, "launch"));
  if (misfit) return misfit;
  enqueue(&bench.original);
  await_seconds();

  bool any_output = false;
  for (unsigned i = 0; i < bench.argument_count; i++) {
    learn_expected(&bench.buffers[i], message_text(json_array_get(arguments, i), "expect"));
    any_output |= bench.buffers[i].written && !bench.buffers[i].scratch;
  }
  if (bench.failure) return failed("crashed", true);
  if (!any_output)
    return message_status("wrong", "it changes none of its buffers, so nothing can be checked");
  return json_pack("{ss}", "status", "good");
}

// A wrong candidate may have written anywhere, even to what it is compared with.
static bool is_intact(void) {
  double error = 0;
  restore(true);
  enqueue(&bench.original);
  g_autoptr(json_t) wrong = check(&error);
  return !wrong && !bench.failure;
}

// The first launch warms up, and is the one whose output is checked. Its time counts only against a
// candidate that is far too slow to be worth a second.
static json_t *check_and_time(Launch *launch, unsigned wanted, double cutoff) {
  enqueue(launch);
  if (bench.failure) return failed("pruned", false);
  double first = await_seconds(), error = 0, least = INFINITY;
  json_t *reply = check(&error), *samples = json_array();
  bool hopeless = cutoff && first > 2 * cutoff + 1e-3;
  if (hopeless || !wanted) json_array_append_new(samples, json_real(first));
  bool slow = hopeless;
  for (unsigned i = 0; i < wanted && !reply && !slow && !bench.failure; i++) {
    enqueue(launch);
    double seconds = await_seconds();
    json_array_append_new(samples, json_real(seconds));
    least = fmin(least, seconds);
    slow = cutoff && i && least > cutoff;
  }
  if (!reply && !slow && wanted) reply = check(&error);
  bool wrong = reply;
  if (!reply) reply = json_pack("{ss}", "status", slow ? "slow" : "good");
  json_object_set_new(reply, "samples", samples);
  json_object_set_new(reply, "error", json_real(error));
  if (bench.failure) {
    json_decref(reply);
    return failed("crashed", true);
  }
  if (wrong) json_object_set_new(reply, "last", json_boolean(!is_intact()));
  return reply;
}

json_t *serve_run(const json_t *request) {
  Launch launch = {0};
  load_launch(&launch, json_object_get(request, "launch"));
  json_t *reply = bench.failure ? failed("pruned", false)
                                : check_and_time(&launch, message_number(request, "samples"),
                                                 message_number(request, "cutoff"));
  if (launch.module && !message_flag(reply, "last")) bench.driver.unload(launch.module);
  return reply;
}
