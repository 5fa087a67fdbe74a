// Compiles a kernel with NVRTC, inside a worker. It takes about an eighth of nvcc's time for a
// small kernel, because it starts no process and reads no host headers.
#include "tune/worker.h"

#include "report/report.h"

#include <dlfcn.h>
#include <unistd.h>

static struct {
  int (*Version)(int *major, int *minor);
  int (*CreateProgram)(void **program, const char *text, const char *name, int, void *, void *);
  int (*AddNameExpression)(void *program, const char *expression);
  int (*CompileProgram)(void *program, int count, char **options);
  int (*GetLoweredName)(void *program, const char *expression, const char **name);
  int (*GetProgramLogSize)(void *program, size_t *size);
  int (*GetProgramLog)(void *program, char *log);
  int (*GetCUBINSize)(void *program, size_t *size);
  int (*GetCUBIN)(void *program, char *code);
  int (*DestroyProgram)(void **program);
} nvrtc;

static bool load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
#define FIND(name) (nvrtc.name = dlsym(library, "nvrtc" #name))
  // Compiling yields to the worker that times kernels.
  return library && nice(5) >= 0 && FIND(Version) && FIND(CreateProgram) &&
         FIND(AddNameExpression) && FIND(CompileProgram) && FIND(GetLoweredName) &&
         FIND(GetProgramLogSize) && FIND(GetProgramLog) && FIND(GetCUBINSize) && FIND(GetCUBIN) &&
         FIND(DestroyProgram);
}

// The cache starts the driver, and answers without the log that gives a kernel's resources.
static bool has_cache(void) {
  int major = 0, minor = 0;
  nvrtc.Version(&major, &minor);
  return major * 100 + minor >= 1209;
}

static bool save_code(void *program, const char *path) {
  size_t size = 0;
  nvrtc.GetCUBINSize(program, &size);
  g_autofree char *code = g_malloc(size);
  return size && !nvrtc.GetCUBIN(program, code) &&
         g_file_set_contents_full(path, code, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

json_t *serve_compile(const json_t *request) {
  const char *path = message_text(request, "source"), *kernel = message_text(request, "kernel");
  g_autofree char *text = NULL;
  void *program;
  if ((!nvrtc.DestroyProgram && !load(message_text(request, "library"))) ||
      !g_file_get_contents(path, &text, NULL, NULL) ||
      nvrtc.CreateProgram(&program, text, path, 0, NULL, NULL))
    return message_status("unbuilt", "NVRTC is not available");

  const json_t *list = json_object_get(request, "options");
  size_t count = json_array_size(list);
  g_autofree char **options = g_new(char *, count + 1);
  for (size_t i = 0; i < count; i++)
    options[i] = (char *)json_string_value(json_array_get(list, i));
  if (has_cache()) options[count++] = "--no-cache";
  const char *symbol = "";
  if (*kernel) nvrtc.AddNameExpression(program, kernel);
  bool built = !nvrtc.CompileProgram(program, count, options) &&
               (!*kernel || !nvrtc.GetLoweredName(program, kernel, &symbol)) &&
               save_code(program, message_text(request, "output"));

  size_t size = 0;
  nvrtc.GetProgramLogSize(program, &size);
  g_autofree char *log = g_malloc0(size + 1);
  nvrtc.GetProgramLog(program, log);
  json_t *reply = message_status(built ? "good" : "unbuilt", "%s", log);
  json_object_set_new(reply, "symbol", report_string(symbol));
  nvrtc.DestroyProgram(&program);
  return reply;
}
