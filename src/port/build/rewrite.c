// Picks the rewriter for a build file, and applies the edits that it asks for. Every other byte of
// the file stays as it is.
#include "port/build/rewrite.h"

#include <string.h>

typedef struct {
  Slice slice;
  char *text;
} Edit;

static const GRegex *compiled(const char *pattern) {
  static GMutex lock;
  static GHashTable *patterns;
  g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
  (void)held;
  if (!patterns) patterns = g_hash_table_new(NULL, NULL);
  GRegex *regex = g_hash_table_lookup(patterns, pattern);
  if (!regex) {
    regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_hash_table_insert(patterns, (void *)pattern, regex);
  }
  return regex;
}

Slice slice_find(Slice slice, const char *pattern, int group) {
  g_autoptr(GMatchInfo) match = NULL;
  int start = 0, end = 0;
  if (!g_regex_match_full(compiled(pattern), slice.start, slice.end - slice.start, 0, 0, &match,
                          NULL))
    return (Slice){0};
  g_match_info_fetch_pos(match, group, &start, &end);
  return (Slice){slice.start + start, slice.start + end};
}

bool slice_matches(Slice slice, const char *pattern) { return slice_find(slice, pattern, 0).start; }

bool slice_equals(Slice slice, const char *text) {
  size_t length = slice.end - slice.start;
  return strlen(text) == length && memcmp(slice.start, text, length) == 0;
}

char *slice_dup(Slice slice) { return g_strndup(slice.start, slice.end - slice.start); }

void rewrite_replace(Rewrite *rewrite, Slice slice, const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  Edit edit = {slice, g_strjoinv(rewrite->newline, lines)};
  g_array_append_val(rewrite->edits, edit);
}

Finding *rewrite_report(Rewrite *rewrite, const char *at, Severity severity, const char *rule,
                        const char *format, ...) {
  if (at < rewrite->counted) rewrite->counted = rewrite->text, rewrite->line = 1;
  for (; rewrite->counted < at; rewrite->counted++) rewrite->line += *rewrite->counted == '\n';
  const char *before = memrchr(rewrite->text, '\n', at - rewrite->text);
  Place place = {rewrite->file->shown, rewrite->line,
                 before ? at - before : at - rewrite->text + 1};
  va_list arguments;
  va_start(arguments, format);
  Finding *finding = report_addv(rewrite->report, severity, rule, place, format, arguments);
  va_end(arguments);
  return finding;
}

void rewrite_check_libraries(Rewrite *rewrite, Slice slice) {
  static const char pattern[] = "(?:(?<![-\\w])-l|CUDA::)(npp\\w*|cudnn\\w*|nvjpeg\\w*|cupti\\w*|"
                                "cutensor\\w*|nvshmem\\w*|nvinfer\\w*|cu[fF]ile|nvcuvid|cufftw)";
  for (Slice name; (name = slice_find(slice, pattern, 1)).start; slice.start = name.end) {
    Finding *finding = rewrite_report(rewrite, name.start, SEVERITY_ERROR, "build-library",
                                      "ROCm has no drop-in for the library %.*s, so what links it "
                                      "will not link in the AMD build",
                                      (int)(name.end - name.start), name.start);
    finding->fix = g_strdup("Leave it out of the AMD build, with the code that calls it.");
  }
}

static void report_other_build(Rewrite *rewrite) {
  Slice call =
      slice_find((Slice){rewrite->text, rewrite->end},
                 "(?m)^[^#\\n]*?(\\bnvcc\\b|\\bNVCC\\b|'cuda'|cuda_library|<CudaCompile)", 1);
  if (!call.start) return;
  rewrite_report(rewrite, call.start, SEVERITY_WARNING, "build-unported",
                 "this file builds CUDA, and only Makefiles, CMake and setup.py are ported")
      ->fix = g_strdup_printf(
      "For AMD, put `bash %s/hip-launcher --with` before each command of this build.",
      rewrite->file->support);
}

static const struct {
  const char *names;
  void (*rewrite)(Rewrite *rewrite);
  const char *support[4];
} kinds[] = {
    [BUILD_MAKE] = {"^(GNU)?[Mm]akefile([-_.](?!(in|am|md|txt|log|orig|bak)$).*)?$|"
                    "\\.(mk|mak|make|[Mm]akefile)$|^[Mm]ake\\.(inc|def|conf|rules|common|sys)|"
                    "^[Mm]ake[-_]\\w+$",
                    rewrite_makefile,
                    {"data/build/hip-launcher", "data/build/hip.mk"}},
    [BUILD_CMAKE] = {"^CMakeLists\\.txt$|\\.cmake$",
                     rewrite_cmake,
                     {"data/build/hip-launcher", "data/build/hip.cmake",
                      "data/build/hip-toolkit.cmake"}},
    [BUILD_SETUP_PY] = {"\\.py$",
                        rewrite_setup_py,
                        {"data/build/hip-launcher", "data/build/hip_setup.py"}},
    [BUILD_OTHER] = {"^(configure\\.ac|meson\\.build|BUILD(\\.bazel)?|"
                     "SConstruct|(build|compile|make)[-\\w]*\\.sh)$|\\.pro$",
                     report_other_build,
                     {"data/build/hip-launcher"}},
};

BuildKind build_kind(const char *path) {
  const char *slash = strrchr(path, '/');
  Slice name = {slash ? slash + 1 : path, path + strlen(path)};
  // What CMake generated is no source.
  if (strstr(path, "CMakeFiles/")) return BUILD_NONE;
  for (BuildKind kind = BUILD_MAKE; kind < G_N_ELEMENTS(kinds); kind++)
    if (slice_matches(name, kinds[kind].names)) return kind;
  return BUILD_NONE;
}

const char *const *build_support_files(BuildKind kind) { return kinds[kind].support; }

static int compare_edits(const void *left, const void *right) {
  Slice a = ((const Edit *)left)->slice, b = ((const Edit *)right)->slice;
  if (a.start != b.start) return a.start < b.start ? -1 : 1;
  return (a.end > b.end) - (a.end < b.end);
}

static GString *apply_edits(const Rewrite *rewrite) {
  g_array_sort(rewrite->edits, compare_edits);
  GString *ported = g_string_sized_new(rewrite->file->size + 256);
  const char *copied = rewrite->file->text;
  for (unsigned i = 0; i < rewrite->edits->len; i++) {
    Edit edit = g_array_index(rewrite->edits, Edit, i);
    g_string_append_len(ported, copied, edit.slice.start - copied);
    g_string_append(ported, edit.text);
    copied = edit.slice.end;
    g_free(edit.text);
  }
  return g_string_append_len(ported, copied, rewrite->end - copied);
}

GString *build_port(const BuildFile *file, Report *report) {
  BuildKind kind = build_kind(file->path);
  if (!kind || !file->size || memchr(file->text, '\0', file->size)) return NULL;
  g_autoptr(GArray) edits = g_array_new(false, false, sizeof(Edit));
  Slice text = {file->text, file->text + file->size};
  text.start = slice_find(text, "^(\xef\xbb\xbf)?", 0).end;
  const char *newline = slice_matches(text, "^[^\\n]*\\r\\n") ? "\r\n" : "\n";
  Rewrite rewrite = {file, report, text.start, text.end, newline, edits, text.start, 1};
  kinds[kind].rewrite(&rewrite);
  return edits->len ? apply_edits(&rewrite) : NULL;
}
