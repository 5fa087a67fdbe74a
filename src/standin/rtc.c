// The stand-in for hipRTC hands the source to hipcc. To learn the mangled name of an expression, it
// appends a device variable that points at it, loads the result, and sees which symbol that is.
#include "base/vgpu_stand_in.h"
#include "codeobj/codeobj.h"

#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum {
  RTC_SUCCESS,
  RTC_OUT_OF_MEMORY,
  RTC_CREATION_FAILURE,
  RTC_INVALID_INPUT,
  RTC_INVALID_PROGRAM,
  RTC_INVALID_OPTION,
  RTC_COMPILATION,
  RTC_BUILTIN_FAILURE,
  RTC_NO_NAMES_AFTER_COMPILATION,
  RTC_NO_NAMES_BEFORE_COMPILATION,
  RTC_NAME_NOT_VALID,
  RTC_INTERNAL_ERROR,
} RtcResult;

// A header with its text, or an expression with its mangled name.
typedef struct Pair {
  char *name, *text;
  struct Pair *next;
} Pair;

typedef struct {
  char *source, *name;
  Pair *headers, *expressions;
  CodeobjImages code;
  char *log;
} Program;

#define POINTER_NAME "waveport_name_expression_%d"

static bool add_pair(Pair **list, const char *name, const char *text) {
  Pair *pair = malloc(sizeof *pair);
  if (!pair) return false;
  *pair = (Pair){strdup(name), strdup(text), *list};
  *list = pair;
  return pair->name && pair->text;
}

static void free_pairs(Pair *pair) {
  for (Pair *next; pair; pair = next) {
    next = pair->next;
    free(pair->name), free(pair->text), free(pair);
  }
}

RtcResult hiprtcDestroyProgram(Program **program) {
  if (!program || !*program) return RTC_INVALID_PROGRAM;
  free_pairs((*program)->headers);
  free_pairs((*program)->expressions);
  codeobj_images_clear(&(*program)->code);
  free((*program)->source), free((*program)->name), free((*program)->log), free(*program);
  *program = NULL;
  return RTC_SUCCESS;
}

RtcResult hiprtcCreateProgram(Program **program, const char *source, const char *name, int count,
                              const char **headers, const char **header_names) {
  if (!program || !source || count < 0 || (count && !(headers && header_names)))
    return RTC_INVALID_INPUT;
  Program *made = *program = calloc(1, sizeof *made);
  bool whole =
      made && (made->source = strdup(source)) && (made->name = strdup(name ? name : "source"));
  for (int i = 0; whole && i < count; i++)
    whole = add_pair(&made->headers, header_names[i], headers[i]);
  if (!whole) hiprtcDestroyProgram(program);
  return whole ? RTC_SUCCESS : RTC_OUT_OF_MEMORY;
}

RtcResult hiprtcAddNameExpression(Program *program, const char *expression) {
  if (!program || !expression) return RTC_INVALID_INPUT;
  if (program->code.count) return RTC_NO_NAMES_AFTER_COMPILATION;
  return add_pair(&program->expressions, expression, "") ? RTC_SUCCESS : RTC_OUT_OF_MEMORY;
}

// A name may have folders in it, but must not lead out of `folder`.
static FILE *create_file(const char *folder, const char *name) {
  char path[PATH_MAX];
  if (strstr(name, "../") || snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
    return NULL;
  for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  return fopen(path, "we");
}

static bool write_sources(const Program *program, const char *folder) {
  for (const Pair *header = program->headers; header; header = header->next) {
    FILE *file = create_file(folder, header->name);
    if (file) fputs(header->text, file);
    if (!file || fclose(file) != 0) return false;
  }
  FILE *file = create_file(folder, "source.hip");
  if (!file) return false;
  fprintf(file, "#include <hip/hip_runtime.h>\n#line 1 \"%s\"\n%s\n",
          strpbrk(program->name, "\"\\\n") ? "source" : program->name, program->source);
  int index = 0;
  for (const Pair *expression = program->expressions; expression; expression = expression->next)
    fprintf(file, "__device__ const void *" POINTER_NAME " = (const void *)(%s);\n", index++,
            expression->name);
  return fclose(file) == 0;
}

// The compiler's messages go to the file `log`.
static bool run_hipcc(const char *folder, int log, int count, const char **options) {
  char hipcc[PATH_MAX] = "hipcc", source[PATH_MAX], output[PATH_MAX];
  if (getenv("ROCM_PATH")) snprintf(hipcc, sizeof hipcc, "%s/bin/hipcc", getenv("ROCM_PATH"));
  snprintf(source, sizeof source, "%s/source.hip", folder);
  snprintf(output, sizeof output, "%s/code", folder);
  const char *fixed[] = {hipcc,
                         "--offload-arch=gfx942",
                         "--cuda-device-only",
                         "-c",
                         "-O3",
                         "-gline-tables-only",
                         "-I",
                         folder,
                         "-I.",
                         source,
                         "-o",
                         output};
  size_t used = sizeof fixed / sizeof *fixed;
  const char **argv = calloc(used + count + 1, sizeof *argv);
  if (!argv) return false;
  memcpy(argv, fixed, sizeof fixed);
  for (int i = 0; i < count; i++) // there is only one GPU to build for
    if (!strstr(options[i], "-gpu-architecture") && !strstr(options[i], "-offload-arch"))
      argv[used++] = options[i];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
  pid_t child;
  int status = 1;
  if (posix_spawnp(&child, hipcc, &actions, NULL, (char **)argv, environ) == 0)
    waitpid(child, &status, 0);
  else
    waveport_stand_in_refuse("hipRTC without hipcc: set ROCM_PATH");
  posix_spawn_file_actions_destroy(&actions);
  free(argv);
  return status == 0;
}

// A pointer to a kernel is to its code or to its descriptor.
static const char *name_at(const Codeobj *object, uint64_t address) {
  size_t count;
  const CodeobjKernel *kernels = codeobj_kernels(object, &count);
  for (size_t i = 0; i < count; i++)
    if (kernels[i].entry == address || kernels[i].descriptor == address) return kernels[i].name;
  const CodeobjSymbol *symbols = codeobj_symbols(object, &count);
  for (size_t i = 0; i < count; i++)
    if (symbols[i].address == address) return symbols[i].name;
  return "";
}

static bool lower_names(Program *program) {
  Codeobj *object = codeobj_open(program->code.items->bytes, program->code.items->size, NULL);
  char *base = object ? calloc(1, codeobj_loaded_size(object)) : NULL, name[64];
  bool ok = base && codeobj_load(object, base, NULL);
  int index = 0;
  for (Pair *expression = program->expressions; ok && expression; expression = expression->next) {
    snprintf(name, sizeof name, POINTER_NAME, index++);
    const CodeobjSymbol *pointer = codeobj_symbol_named(object, name);
    uint64_t target = 0;
    if (pointer) memcpy(&target, base + pointer->address, sizeof target);
    free(expression->text);
    ok = (expression->text = strdup(name_at(object, target - (uintptr_t)base))) != NULL;
  }
  free(base);
  codeobj_close(object);
  return ok;
}

static RtcResult compile_in(Program *program, const char *folder, int count, const char **options) {
  FILE *log = tmpfile();
  if (!log) return RTC_INTERNAL_ERROR;
  bool written = write_sources(program, folder),
       compiled = written && run_hipcc(folder, fileno(log), count, options);
  fseek(log, 0, SEEK_SET);
  free(program->log);
  program->log = NULL;
  if (getdelim(&program->log, &(size_t){0}, '\0', log) < 0 && program->log) program->log[0] = '\0';
  fclose(log);
  if (!compiled) return written ? RTC_COMPILATION : RTC_INVALID_INPUT;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/code", folder);
  codeobj_images_clear(&program->code);
  bool loaded = codeobj_find_in_file(path, &program->code, NULL) && program->code.count &&
                lower_names(program);
  return loaded ? RTC_SUCCESS : RTC_INTERNAL_ERROR;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

RtcResult hiprtcCompileProgram(Program *program, int count, const char **options) {
  if (!program) return RTC_INVALID_PROGRAM;
  if (count < 0 || (count && !options)) return RTC_INVALID_INPUT;
  waveport_stand_in_announce("hipRTC's sources were compiled by hipcc");
  char folder[PATH_MAX / 2];
  snprintf(folder, sizeof folder, "%s/waveport-rtc-XXXXXX",
           getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
  if (!mkdtemp(folder)) return RTC_INTERNAL_ERROR;
  RtcResult result = compile_in(program, folder, count, options);
  nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return result;
}

RtcResult hiprtcGetLoweredName(const Program *program, const char *name, const char **lowered) {
  if (!program || !name || !lowered) return RTC_INVALID_INPUT;
  if (!program->code.count) return RTC_NO_NAMES_BEFORE_COMPILATION;
  const Pair *expression = program->expressions;
  while (expression && strcmp(expression->name, name) != 0) expression = expression->next;
  if (!expression || !*expression->text) return RTC_NAME_NOT_VALID;
  *lowered = expression->text;
  return RTC_SUCCESS;
}

RtcResult hiprtcGetCodeSize(const Program *program, size_t *size) {
  if (!program || !program->code.count || !size) return RTC_INVALID_INPUT;
  *size = program->code.items->size;
  return RTC_SUCCESS;
}

RtcResult hiprtcGetCode(const Program *program, char *code) {
  if (!program || !program->code.count || !code) return RTC_INVALID_INPUT;
  memcpy(code, program->code.items->bytes, program->code.items->size);
  return RTC_SUCCESS;
}

// The size counts the closing NUL.
RtcResult hiprtcGetProgramLogSize(const Program *program, size_t *size) {
  if (!program || !size) return RTC_INVALID_INPUT;
  *size = (program->log ? strlen(program->log) : 0) + 1;
  return RTC_SUCCESS;
}

RtcResult hiprtcGetProgramLog(const Program *program, char *log) {
  if (!program || !log) return RTC_INVALID_INPUT;
  const char *text = program->log ? program->log : "";
  memcpy(log, text, strlen(text) + 1);
  return RTC_SUCCESS;
}

const char *hiprtcGetErrorString(unsigned result) {
  static const char *const names[] = {"HIPRTC_SUCCESS",
                                      "HIPRTC_ERROR_OUT_OF_MEMORY",
                                      "HIPRTC_ERROR_PROGRAM_CREATION_FAILURE",
                                      "HIPRTC_ERROR_INVALID_INPUT",
                                      "HIPRTC_ERROR_INVALID_PROGRAM",
                                      "HIPRTC_ERROR_INVALID_OPTION",
                                      "HIPRTC_ERROR_COMPILATION",
                                      "HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE",
                                      "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
                                      "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
                                      "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
                                      "HIPRTC_ERROR_INTERNAL_ERROR"};
  return result <= RTC_INTERNAL_ERROR ? names[result] : "Invalid HIPRTC error code";
}
