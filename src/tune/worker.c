// Both ends of the pipe. A worker keeps its own time limit, so that the wait for a scheduler's
// queue is not counted, and a hung kernel is ended on the machine where it runs.
#include "tune/worker.h"

#include "report/report.h"
#include "tune/tune.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

struct Worker {
  GSubprocess *child;
  GDataInputStream *replies;
  char *log;
};

json_t *message_status(const char *status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *detail = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return json_pack("{ss so}", "status", status, "detail", report_string(detail));
}

Worker *worker_start(const GPtrArray *prefix, const char *const *environment, const char *log,
                     GError **error) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", error);
  if (!self) return NULL;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (unsigned i = 0; prefix && i < prefix->len; i++)
    g_strv_builder_add(builder, prefix->pdata[i]);
  if (environment) {
    g_strv_builder_add(builder, "env");
    g_strv_builder_addv(builder, (const char **)environment);
  }
  g_strv_builder_add_many(builder, self, "tune", "--serve", NULL);
  g_auto(GStrv) argv = g_strv_builder_end(builder);

  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_subprocess_launcher_take_stderr_fd(
      launcher, open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  signal(SIGPIPE, SIG_IGN); // Writing to a worker that has died is an ordinary failure.
  GSubprocess *child = g_subprocess_launcher_spawnv(launcher, (const char *const *)argv, error);
  if (!child) return NULL;
  Worker *worker = g_new(Worker, 1);
  *worker =
      (Worker){child, g_data_input_stream_new(g_subprocess_get_stdout_pipe(child)), g_strdup(log)};
  return worker;
}

void worker_stop(Worker *worker) {
  if (!worker) return;
  g_output_stream_close(g_subprocess_get_stdin_pipe(worker->child), NULL, NULL);
  g_subprocess_wait(worker->child, NULL, NULL);
  g_object_unref(worker->replies);
  g_object_unref(worker->child);
  g_free(worker->log);
  g_free(worker);
}

char *log_complaint(const char *log) {
  g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
  const char *last = "", *mention = NULL;
  for (char **line = lines; *line; line++) {
    if (strstr(*line, "error: ")) mention = strstr(*line, "error: ") + strlen("error: ");
    if (**line && !g_str_has_prefix(*line, "waveport")) last = *line;
  }
  return g_strdup(mention ? mention : last);
}

bool complaint_is_hang(const char *complaint) { return g_str_has_suffix(complaint, "[deadlock]"); }

static json_t *report_death(Worker *worker) {
  g_subprocess_wait(worker->child, NULL, NULL);
  g_autofree char *log = NULL;
  g_autofree char *why =
      log_complaint(g_file_get_contents(worker->log, &log, NULL, NULL) ? log : "");
  bool killed = g_subprocess_get_if_signaled(worker->child);
  json_t *reply = message_status(complaint_is_hang(why) ? "hung" : "crashed", "%s",
                                 *why     ? why
                                 : killed ? g_strsignal(g_subprocess_get_term_sig(worker->child))
                                          : "it ended without a word");
  json_object_set_new(reply, "last", json_true());
  return reply;
}

json_t *worker_ask(Worker *worker, json_t *request) {
  g_autofree char *text = json_dumps(request, JSON_COMPACT);
  json_decref(request);
  g_output_stream_printf(g_subprocess_get_stdin_pipe(worker->child), NULL, NULL, NULL, "%s\n",
                         text);
  for (;;) {
    g_autofree char *line = g_data_input_stream_read_line(worker->replies, NULL, NULL, NULL);
    if (!line) return report_death(worker);
    // A launcher may print lines of its own, or label ours.
    json_t *reply = json_loads(line + strcspn(line, "{"), 0, NULL);
    if (json_object_get(reply, "status")) return reply;
    json_decref(reply);
  }
}

static int reply_descriptor;

static void on_time_limit(int number) {
  (void)number;
  static const char reply[] =
      "{\"status\":\"hung\",\"detail\":\"it ran past the time limit\",\"last\":true}\n";
  _exit(write(reply_descriptor, reply, sizeof reply - 1) < 0);
}

static void limit_time(double seconds) {
  struct timeval limit = {(time_t)seconds, (suseconds_t)(1e6 * (seconds - (time_t)seconds))};
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = limit}, NULL);
}

static json_t *answer(const json_t *request) {
  static const struct {
    const char *verb;
    json_t *(*serve)(const json_t *request);
  } verbs[] = {{"compile", serve_compile},
               {"open", serve_open},
               {"start", serve_start},
               {"prepare", serve_prepare},
               {"run", serve_run}};
  for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
    if (g_str_equal(message_text(request, "do"), verbs[i].verb)) return verbs[i].serve(request);
  return message_status("crashed", "unknown request");
}

void tune_serve(void) {
  // What kernels print must not mix with replies.
  reply_descriptor = dup(STDOUT_FILENO);
  if (!freopen("/dev/null", "w", stdout)) return;
  signal(SIGALRM, on_time_limit);
  g_autofree char *line = NULL;
  for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
    g_autoptr(json_t) request = json_loads(line, 0, NULL);
    limit_time(message_number(request, "timeout"));
    g_autoptr(json_t) reply = answer(request);
    limit_time(0);
    g_autofree char *text = json_dumps(reply, JSON_COMPACT);
    dprintf(reply_descriptor, "%s\n", text);
    if (message_flag(reply, "last")) return;
  }
}
