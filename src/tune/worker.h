// A child process that answers requests, one line of JSON each way. Compilers and GPU drivers live
// in such children, so that they start once for many candidates, and a crash or a hang costs only a
// restart.
#pragma once

#include "base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct Worker Worker;

// Starts `PREFIX... waveport tune --serve`. Its stderr goes to the file `log`. `prefix` and
// `environment` (NAME=VALUE entries to add) may be NULL.
Worker *worker_start(const GPtrArray *prefix, const char *const *environment, const char *log,
                     GError **error);
void worker_stop(Worker *worker);

// Sends a request, whose reference it takes, and waits for the reply. A worker that cannot go on
// says so with "last": true. If it died, so does the reply, with "status": "crashed" and a
// "detail".
json_t *worker_ask(Worker *worker, json_t *request);

// A string of a request or reply, or "" if it has none of that name.
static inline const char *message_text(const json_t *message, const char *key) {
  const char *text = json_string_value(json_object_get(message, key));
  return text ? text : "";
}

static inline double message_number(const json_t *message, const char *key) {
  return json_number_value(json_object_get(message, key));
}

static inline bool message_flag(const json_t *message, const char *key) {
  return json_is_true(json_object_get(message, key));
}

// Makes the reply {"status": status, "detail": ...}.
json_t *message_status(const char *status, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The last error in what a process wrote to stderr, or else its last line. The caller frees it.
char *log_complaint(const char *log);

// Whether that line is the virtual GPU's, which ends a kernel that it sees will never finish.
bool complaint_is_hang(const char *complaint);

// What a worker does. Each returns the reply.
json_t *serve_compile(const json_t *request);
json_t *serve_open(const json_t *request);
json_t *serve_start(const json_t *request);
json_t *serve_prepare(const json_t *request);
json_t *serve_run(const json_t *request);
