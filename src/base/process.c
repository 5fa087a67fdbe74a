#include "base/process.h"

#include "base/progress.h"

#include <gio/gio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
  GSubprocess *child;
  pid_t group;
  ProcessResult *result;
  bool done;
  const char *program;
  unsigned seconds;
} Wait;

// A group of its own lets a time limit reach the child's children. That group no longer hears the
// terminal's Ctrl-C, so the child follows our death instead.
static void start_own_group(void *unused) {
  (void)unused;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static gboolean on_timeout(void *data) {
  Wait *wait = data;
  wait->result->timed_out = true;
  if (wait->group > 0) kill(-wait->group, SIGKILL);
  return G_SOURCE_REMOVE;
}

static gboolean on_second(void *data) {
  Wait *wait = data;
  g_autofree char *name = g_path_get_basename(wait->program);
  progress_wait(name, ++wait->seconds);
  return G_SOURCE_CONTINUE;
}

static void add_timer(GMainContext *context, double seconds, GSourceFunc callback, Wait *wait) {
  g_autoptr(GSource) timer = g_timeout_source_new(MIN(seconds * 1000, G_MAXINT));
  g_source_set_callback(timer, callback, wait, NULL);
  g_source_attach(timer, context);
}

static char *take_text(GBytes *bytes, size_t *size) {
  char *text = bytes ? g_bytes_unref_to_data(bytes, size) : NULL;
  text = g_realloc(text, *size + 1);
  text[*size] = '\0';
  return text;
}

static void on_finished(GObject *source, GAsyncResult *outcome, void *data) {
  (void)source;
  Wait *wait = data;
  GBytes *out = NULL, *err = NULL;
  size_t err_size = 0;
  g_subprocess_communicate_finish(wait->child, outcome, &out, &err, NULL);
  wait->result->out = take_text(out, &wait->result->out_size);
  wait->result->err = take_text(err, &err_size);
  wait->done = true;
}

static GSubprocess *start(const char *const *argv, const ProcessOptions *options, GError **error) {
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
      G_SUBPROCESS_FLAGS_STDOUT_PIPE |
      (options->merge_output ? G_SUBPROCESS_FLAGS_STDERR_MERGE : G_SUBPROCESS_FLAGS_STDERR_PIPE));
  if (options->folder) g_subprocess_launcher_set_cwd(launcher, options->folder);
  if (options->timeout > 0)
    g_subprocess_launcher_set_child_setup(launcher, start_own_group, NULL, NULL);
  for (const char *const *entry = options->environment; entry && *entry; entry++) {
    g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);
    g_subprocess_launcher_setenv(launcher, pair[0], pair[1], true);
  }
  return g_subprocess_launcher_spawnv(launcher, argv, error);
}

bool process_run(const char *const *argv, const ProcessOptions *options, ProcessResult *result,
                 GError **error) {
  static const ProcessOptions defaults;
  if (!options) options = &defaults;
  *result = (ProcessResult){0};
  gint64 begin = g_get_monotonic_time();
  g_autoptr(GSubprocess) child = start(argv, options, error);
  if (!child) return false;

  g_autoptr(GMainContext) context = g_main_context_new();
  g_main_context_push_thread_default(context);
  const char *pid = g_subprocess_get_identifier(child);
  Wait wait = {.child = child,
               .group = pid ? (pid_t)g_ascii_strtoll(pid, NULL, 10) : 0,
               .result = result,
               .program = argv[g_str_equal(argv[0], "bash") && argv[1]]};
  if (options->timeout > 0) add_timer(context, options->timeout, on_timeout, &wait);
  add_timer(context, 1, on_second, &wait);
  g_subprocess_communicate_async(child, NULL, NULL, on_finished, &wait);
  while (!wait.done) g_main_context_iteration(context, true);
  g_main_context_pop_thread_default(context);
  if (wait.seconds) progress_wait(NULL, 0);

  g_subprocess_wait(child, NULL, NULL);
  result->status = g_subprocess_get_if_exited(child) ? g_subprocess_get_exit_status(child)
                                                     : 128 + g_subprocess_get_term_sig(child);
  result->seconds = (g_get_monotonic_time() - begin) / 1e6;
  return true;
}

void process_result_clear(ProcessResult *result) {
  g_clear_pointer(&result->out, g_free);
  g_clear_pointer(&result->err, g_free);
}
