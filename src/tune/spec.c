// The settings of a search, in one table that serves the command line and .tune files alike.
#include "tune/tune.h"

#include "base/files.h"

#include <math.h>
#include <string.h>

enum {
  TEXT = 1,   // A string.
  LIST = 2,   // One more string of a list.
  WORDS = 4,  // Several more, split as a shell would.
  NUMBER = 8, // Not negative.
  SWITCH = 16,
  PATH = 32,   // Relative to the file that gives it.
  FLAG = 64,   // Goes after a dash and the setting's letter.
  LIMIT = 128, // Of this search, and not part of the problem.
};

#define AT(field) offsetof(TuneSpec, field)

const TuneSetting tune_settings[] = {
    {"source", 0, "FILE", "A source file", LIST | PATH, AT(sources)},
    {"param", 'p', "NAME=VALUES", "Try 16,32,48 or 1..8, or 32..512*2", LIST, AT(parameters)},
    {"where", 'w', "CONDITION", "Try only what meets a C condition", LIST, AT(constraints)},
    {"only", 0, "'A=1 B=2'", "Try this candidate, and search no further", LIST | LIMIT, AT(only)},
    {"list", 0, NULL, "Show the parameters and stop", SWITCH | LIMIT, AT(list)},
    {"define", 'D', "NAME=VALUE", "Define a macro", LIST | FLAG, AT(flags)},
    {"include", 'I', "DIR", "Look for headers here", LIST | FLAG | PATH, AT(flags)},
    {"cutlass", 0, "DIR", "CUTLASS's checkout (CUTLASS_DIR)", TEXT | PATH, AT(cutlass)},
    {"flags", 0, "WORDS", "More compiler flags, spelled as for nvcc", WORDS, AT(flags)},
    {"kernel", 'k', "NAME", "Tune this kernel alone, with no host code", TEXT, AT(kernel)},
    {"grid", 0, "X,Y,Z", "The kernel's blocks, as expressions", TEXT, AT(grid)},
    {"block", 0, "X,Y,Z", "A block's threads, as expressions", TEXT, AT(block)},
    {"shared", 0, "BYTES", "Dynamic shared memory, as an expression", TEXT, AT(shared)},
    {"arg", 'a', "ARGUMENT", "The kernel's next argument: 'float[N*N]', 'int N'", LIST,
     AT(arguments)},
    {"program-args", 0, "WORDS", "The program's arguments, as after --", WORDS,
     AT(program_arguments)},
    {"build", 0, "COMMAND", "Build the program so, with {defines} and {output}", WORDS, AT(build)},
    {"expect", 0, "FILE", "What the program must print", TEXT | PATH, AT(expect)},
    {"ignore", 0, "REGEX", "Lines of its output not to compare", TEXT, AT(ignore)},
    {"time", 0, "REGEX", "Captures the program's own time, in ms", TEXT, AT(time)},
    {"tolerance", 0, "ERROR", "The largest relative error to accept", NUMBER, AT(tolerance)},
    {"warm-cache", 0, NULL, "Do not empty the cache before timing", SWITCH, AT(warm_cache)},
    {"no-nvrtc", 0, NULL, "Build every candidate with nvcc, not just the finalists", SWITCH,
     AT(no_nvrtc)},
    {"timeout", 0, "SECONDS", "When a run counts as hung", NUMBER | LIMIT, AT(timeout)},
    {"budget", 0, "SECONDS", "Start no candidate after this", NUMBER | LIMIT, AT(budget)},
    {"trials", 0, "N", "Try at most N candidates", NUMBER | LIMIT, AT(trials)},
    {"exhaustive", 0, NULL, "Try every candidate", SWITCH | LIMIT, AT(exhaustive)},
    {"jobs", 'j', "N", "Compile N at once (one for each core)", NUMBER | LIMIT, AT(jobs)},
    {"launcher", 0, "COMMAND", "Reach the GPU through this, as 'srun -G1'", WORDS | LIMIT,
     AT(launcher)},
    {"output", 'o', "FILE", "The header to write (NAME.tuned.h)", TEXT | PATH, AT(header)},
    {"results", 0, "FILE", "The results to resume from (NAME.tuned.jsonl)", TEXT | PATH,
     AT(results)},
    {"fresh", 0, NULL, "Measure again what the results hold", SWITCH | LIMIT, AT(fresh)},
    {0},
};

static void *field_of(TuneSpec *spec, const TuneSetting *setting) {
  return (char *)spec + setting->offset;
}

TuneSpec *tune_spec_new(void) {
  TuneSpec *spec = g_new0(TuneSpec, 1);
  spec->tolerance = NAN;
  spec->words = g_ptr_array_new_with_free_func(g_free);
  for (const TuneSetting *setting = tune_settings; setting->name; setting++) {
    GPtrArray **list = setting->kind & (LIST | WORDS) ? field_of(spec, setting) : NULL;
    if (list && !*list) *list = g_ptr_array_new_with_free_func(g_free);
  }
  return spec;
}

void tune_spec_free(TuneSpec *spec) {
  for (const TuneSetting *setting = tune_settings; setting->name; setting++) {
    if (setting->kind & (LIST | WORDS))
      g_clear_pointer((GPtrArray **)field_of(spec, setting), g_ptr_array_unref);
    if (setting->kind & TEXT) g_free(*(char **)field_of(spec, setting));
  }
  g_ptr_array_unref(spec->words);
  g_free(spec);
}

// A later definition replaces an earlier one, so that the command line overrides a file.
static void forget_macro(GPtrArray *flags, const char *definition) {
  g_autofree char *start = g_strdup_printf("-D%.*s=", (int)strcspn(definition, "="), definition);
  for (unsigned i = flags->len; i-- > 0;)
    if (g_str_has_prefix(flags->pdata[i], start)) g_ptr_array_remove_index(flags, i);
}

static bool store(const TuneSetting *setting, void *field, const char *value, GError **error) {
  if (setting->kind & SWITCH) {
    *(bool *)field = true;
  } else if (setting->kind & TEXT) {
    g_free(*(char **)field);
    *(char **)field = g_strdup(value);
  } else if (setting->kind & LIST) {
    if (setting->letter == 'D') forget_macro(*(GPtrArray **)field, value);
    g_ptr_array_add(*(GPtrArray **)field, setting->kind & FLAG
                                              ? g_strdup_printf("-%c%s", setting->letter, value)
                                              : g_strdup(value));
  } else if (setting->kind & WORDS) {
    g_autofree char **words = NULL;
    if (!g_shell_parse_argv(value, NULL, &words, error)) return false;
    for (char **word = words; *word; word++) g_ptr_array_add(*(GPtrArray **)field, *word);
  } else {
    char *end;
    double number = *(double *)field = g_ascii_strtod(value, &end);
    if (*end || !(number >= 0 && number <= 1e9))
      return fail(error, "%s takes a number from 0 to 1e9, not '%s'", setting->name, value);
  }
  return true;
}

static bool set(TuneSpec *spec, const char *name, const char *value, const char *folder,
                GError **error) {
  const TuneSetting *setting = tune_settings;
  while (setting->name && !g_str_equal(name, setting->name) &&
         !(name[0] && name[0] == setting->letter && !name[1]))
    setting++;
  if (!setting->name) return fail(error, "unknown setting '%s'", name);
  if (!setting->value != !(value && *value))
    return fail(error, "%s takes %s", setting->name, setting->value ? setting->value : "no value");

  bool relative = folder && setting->kind & PATH && !g_path_is_absolute(value);
  g_autofree char *whole = relative ? g_build_filename(folder, value, NULL) : g_strdup(value);
  if (!(setting->kind & LIMIT) && !folder) {
    g_ptr_array_add(spec->words, g_strconcat("--", setting->name, NULL));
    if (setting->value) g_ptr_array_add(spec->words, g_strdup(whole));
  }
  return store(setting, field_of(spec, setting), whole, error);
}

bool tune_spec_set(TuneSpec *spec, const char *name, const char *value, GError **error) {
  return set(spec, name, value, NULL, error);
}

bool tune_spec_load(TuneSpec *spec, const char *path, GError **error) {
  g_autofree char *text = NULL, *folder = g_path_get_dirname(path);
  if (!(text = file_read(path, FILE_TEXT_LIMIT, NULL, error))) return false;
  g_ptr_array_add(spec->words, g_strdup(path));
  g_auto(GStrv) lines = g_strsplit(text + 3 * g_str_has_prefix(text, "\xef\xbb\xbf"), "\n", -1);
  for (unsigned i = 0; lines[i]; i++) {
    char *line = g_strstrip(lines[i]);
    if (!*line || *line == '#') continue;
    size_t length = strcspn(line, " \t=");
    g_autofree char *name = g_strndup(line, length);
    if (set(spec, name, line + length + strspn(line + length, " \t="), folder, error)) continue;
    g_prefix_error(error, "%s:%u: ", path, i + 1);
    return false;
  }
  return true;
}
