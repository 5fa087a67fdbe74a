// Follows #include lines to find the project's files, and copies them with the layout that they
// have, so that relative includes still work. Headers that are not found are the toolkit's.
#include "tune/sources.h"

#include "base/files.h"
#include "source/cutlass_sites.h"
#include "source/edits.h"
#include "toolchain/cutlass.h"
#include "tune/knobs.h"

struct Sources {
  const TuneSpec *spec;
  const Space *space;
  GPtrArray *files;   // Source: the spec's own, then their headers.
  GPtrArray *folders; // From -I, absolute.
  GHashTable *seen;   // Absolute paths.
  Source *flags;      // The -D flags, as #define lines.
  Source *fallback;   // The original values in an earlier tuned header, if that is included.
  char *header;       // Absolute.
  GArray *sites;      // KnobSite
  GStrv cutlass;      // The flags for CUTLASS, if a file includes it.
  char *checksum, *root, *copy; // `root` is the deepest folder that holds all the files.
};

// A large library is neither searched for constants nor copied, and CUTLASS never is.
enum { MOST_FILES = 200 };

static bool is_named(const Source *source, const char *absolute) {
  g_autofree char *own = g_canonicalize_filename(source->path, NULL);
  return g_str_equal(own, absolute);
}

static char *find_header(const Sources *sources, const Source *from, const Token *header) {
  if (header->length < 3) return NULL;
  g_autofree char *name = g_strndup(header->text + 1, header->length - 2);
  if (g_str_has_prefix(name, "cutlass/") || g_str_has_prefix(name, "cute/")) return NULL;
  g_autofree char *beside = g_path_get_dirname(from->path);
  for (unsigned i = *header->text != '"'; i <= sources->folders->len; i++) {
    g_autofree char *path =
        g_build_filename(i ? sources->folders->pdata[i - 1] : beside, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) return g_steal_pointer(&path);
  }
  return NULL;
}

static bool add_file(Sources *sources, const char *path, GError **error) {
  if (!g_hash_table_add(sources->seen, g_canonicalize_filename(path, NULL))) return true;
  Source *source = source_read(path, error);
  if (source) g_ptr_array_add(sources->files, source);
  return source;
}

static bool read_files(Sources *sources, GError **error) {
  for (unsigned i = 0; i < sources->spec->sources->len; i++)
    if (!add_file(sources, sources->spec->sources->pdata[i], error)) return false;
  for (unsigned i = 0; i < sources->files->len; i++) {
    const Source *source = sources->files->pdata[i];
    for (unsigned k = 0; k < source->includes->len && sources->files->len < MOST_FILES; k++) {
      g_autofree char *path =
          find_header(sources, source, g_array_index(source->includes, const Token *, k));
      if (path && !add_file(sources, path, error)) return false;
    }
  }
  return true;
}

// The value of a flag such as -Idir or -I dir, or NULL. Moves *index past it.
static const char *flag_value(const GPtrArray *flags, unsigned *index, const char *flag) {
  const char *word = flags->pdata[*index];
  if (!g_str_has_prefix(word, flag)) return NULL;
  return word[2] || *index + 1 == flags->len ? word + 2 : flags->pdata[++*index];
}

static bool read_flags(Sources *sources, GError **error) {
  const GPtrArray *flags = sources->spec->flags;
  g_autoptr(GString) text = g_string_new(NULL);
  for (unsigned i = 0; i < flags->len; i++) {
    const char *folder = flag_value(flags, &i, "-I"),
               *macro = folder ? NULL : flag_value(flags, &i, "-D");
    if (folder) g_ptr_array_add(sources->folders, g_canonicalize_filename(folder, NULL));
    if (!macro) continue;
    size_t length = strcspn(macro, "=");
    g_string_append_printf(text, "#define %.*s %s\n", (int)length, macro,
                           macro[length] ? macro + length + 1 : "1");
  }
  return (sources->flags = source_from_text("the -D flags", text->str, text->len, error));
}

// Once the user includes the tuned header, the original values are its last part. The rest of it is
// our own output, and no part of the problem.
static bool read_constants(Sources *sources, Space *space, GPtrArray *searched, GError **error) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  constants_add(space->given, sources->flags);
  for (unsigned i = 0; i < sources->files->len; i++) {
    Source *source = sources->files->pdata[i];
    const char *tail =
        is_named(source, sources->header) ? strstr(source->text, TUNE_FALLBACK_MARK) : NULL;
    if (tail &&
        !(source = sources->fallback = source_from_text(source->path, tail, strlen(tail), error)))
      return false;
    if (!tail) g_checksum_update(sum, (const guchar *)source->text, source->size + 1);
    g_autofree char *folder = g_path_get_dirname(source->path);
    bool supports_port = g_regex_match_simple("(^|/)waveport(/amd)?$", folder, G_REGEX_RAW, 0);
    if (supports_port && i >= sources->spec->sources->len) continue;
    constants_add(space->defined, source);
    g_ptr_array_add(searched, source);
  }
  sources->checksum = g_strndup(g_checksum_get_string(sum), 16);
  return true;
}

// With --build, the user's command knows where CUTLASS is.
static bool find_cutlass(Sources *sources, GError **error) {
  bool used = false;
  for (unsigned i = 0; i < sources->files->len; i++)
    used |= source_includes_cutlass(sources->files->pdata[i]);
  if (!used || sources->spec->build->len) return true;
  g_autofree char *checkout = NULL;
  for (unsigned i = 0; i < sources->folders->len && !checkout; i++)
    checkout = cutlass_find(sources->spec->cutlass, sources->folders->pdata[i], NULL);
  if (!checkout &&
      !(checkout = cutlass_find(sources->spec->cutlass, sources->spec->sources->pdata[0], error)))
    return false;
  g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
  cutlass_add_flags(checkout, "-isystem", flags);
  sources->cutlass = g_strv_builder_end(flags);
  return true;
}

static bool add_parameters(Sources *sources, Space *space, const GPtrArray *files, GError **error) {
  const TuneSpec *spec = sources->spec;
  bool templates = !spec->parameters->len;
  for (unsigned i = 0; i < spec->parameters->len; i++)
    templates |= knobs_is_cutlass_choice(space, spec->parameters->pdata[i]);
  if (templates && sources->cutlass &&
      !knobs_add_cutlass(space, files, spec->parameters, sources->sites, error))
    return false;
  templates = space->count;
  if (!spec->parameters->len)
    return templates || knobs_propose(space, files, spec->build->len, sources->sites, error);
  for (unsigned i = 0; i < spec->parameters->len; i++) {
    if (templates && knobs_is_cutlass_choice(space, spec->parameters->pdata[i])) continue;
    if (!knobs_add(space, files, spec->parameters->pdata[i], sources->sites, error)) return false;
    if (spec->build->len && sources->sites->len)
      return fail(
          error,
          "with --build, %s must be a macro that -D can set: put its definition under #ifndef",
          space->parameters[i].name);
  }
  return true;
}

Sources *sources_read(const TuneSpec *spec, const char *header, Space *space, GError **error) {
  g_autoptr(Sources) sources = g_new(Sources, 1);
  *sources = (Sources){spec,
                       space,
                       .files = g_ptr_array_new_with_free_func((GDestroyNotify)source_free),
                       .folders = g_ptr_array_new_with_free_func(g_free),
                       .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .header = g_canonicalize_filename(header, NULL),
                       .sites = g_array_new(false, false, sizeof(KnobSite))};
  g_autoptr(GPtrArray) searched = g_ptr_array_new();
  bool read = read_flags(sources, error) && read_files(sources, error) &&
              find_cutlass(sources, error) && read_constants(sources, space, searched, error) &&
              add_parameters(sources, space, searched, error);
  return read ? g_steal_pointer(&sources) : NULL;
}

void sources_free(Sources *sources) {
  g_ptr_array_unref(sources->files);
  g_ptr_array_unref(sources->folders);
  g_hash_table_unref(sources->seen);
  g_clear_pointer(&sources->flags, source_free);
  g_clear_pointer(&sources->fallback, source_free);
  g_array_unref(sources->sites);
  g_strfreev(sources->cutlass);
  g_free(sources->header);
  g_free(sources->checksum);
  g_free(sources->root);
  g_free(sources->copy);
  g_free(sources);
}

static bool any_includes(const Sources *sources, const char *part) {
  for (unsigned i = 0; i < sources->files->len; i++) {
    const GArray *includes = ((const Source *)sources->files->pdata[i])->includes;
    for (unsigned k = 0; k < includes->len; k++) {
      const Token *header = g_array_index(includes, const Token *, k);
      if (g_strstr_len(header->text, header->length, part)) return true;
    }
  }
  return false;
}

bool sources_are_ported(const Sources *sources) {
  return source_kind(sources->spec->sources->pdata[0]) == SOURCE_HIP ||
         any_includes(sources, "hip/hip_runtime") || any_includes(sources, "waveport/portable.h");
}

bool sources_are_hip(const Sources *sources) {
  return sources_are_ported(sources) && !any_includes(sources, "cuda_runtime") &&
         !any_includes(sources, "portable.h");
}

const char *sources_checksum(const Sources *sources) { return sources->checksum; }

static char *copy_path(const Sources *sources, const char *path) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  return path_is_within(absolute, sources->root)
             ? g_build_filename(sources->copy, absolute + strlen(sources->root), NULL)
             : NULL;
}

static char *common_folder(const GPtrArray *files) {
  char *root = g_canonicalize_filename(((const Source *)files->pdata[0])->path, NULL);
  for (unsigned i = 0; i < files->len; i++) {
    g_autofree char *path = g_canonicalize_filename(((const Source *)files->pdata[i])->path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    path_widen(&root, folder);
  }
  return root;
}

static Edits *open_definitions(const Sources *sources, const Source *source) {
  Edits *edits = edits_new(source);
  for (unsigned i = 0; i < sources->sites->len; i++) {
    const KnobSite *site = &g_array_index(sources->sites, KnobSite, i);
    g_autofree char *text = knob_site_text(site, sources->space);
    if (site->source == source) edits_replace(edits, site->value, text);
  }
  return edits;
}

bool sources_copy(Sources *sources, const char *folder, const char *tail, GError **error) {
  sources->copy = g_strdup(folder);
  sources->root = common_folder(sources->files);
  for (unsigned i = 0; i < sources->files->len; i++) {
    const Source *source = sources->files->pdata[i];
    g_autoptr(Edits) edits = open_definitions(sources, source);
    g_autofree char *opened = edits_apply(edits), *path = copy_path(sources, source->path);
    g_autofree char *text = g_strconcat(opened, "\n", !i && tail ? tail : "", "\n", NULL);
    if (!file_write(path, text, -1, 0644, error)) return false;
  }
  return true;
}

static bool sets_parameter(const Space *space, const char *macro) {
  for (unsigned i = 0; i < space->count; i++) {
    size_t length = strlen(space->parameters[i].macro);
    if (!strncmp(macro, space->parameters[i].macro, length) && strchr("=", macro[length]))
      return true;
  }
  return false;
}

// The copy's folders come first. The user's own follow, for headers that were not copied.
void sources_add_flags(const Sources *sources, GPtrArray *arguments) {
  const GPtrArray *flags = sources->spec->flags;
  for (char **flag = sources->cutlass; flag && *flag; flag++)
    g_ptr_array_add(arguments, g_strdup(*flag));
  for (unsigned i = 0; i < sources->folders->len; i++) {
    g_autofree char *copied = copy_path(sources, sources->folders->pdata[i]);
    if (copied) g_ptr_array_add(arguments, g_strconcat("-I", copied, NULL));
  }
  for (unsigned i = 0; i < flags->len; i++) {
    const char *macro = flag_value(flags, &i, "-D");
    if (!macro || !sets_parameter(sources->space, macro))
      g_ptr_array_add(arguments,
                      macro ? g_strconcat("-D", macro, NULL) : g_strdup(flags->pdata[i]));
  }
  g_autofree char *home = g_path_get_dirname(sources->spec->sources->pdata[0]);
  g_ptr_array_add(arguments, g_strconcat("-I", home, NULL));
}

void sources_add_files(const Sources *sources, GPtrArray *arguments) {
  for (unsigned i = 0; i < sources->spec->sources->len; i++)
    g_ptr_array_add(arguments, copy_path(sources, sources->spec->sources->pdata[i]));
}

const char *sources_original_path(const Sources *sources, const char *path) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  for (unsigned i = 0; i < sources->files->len; i++) {
    const Source *source = sources->files->pdata[i];
    g_autofree char *copied = copy_path(sources, source->path);
    if (g_str_equal(copied, absolute)) return g_intern_string(source->path);
  }
  return g_intern_string(path);
}

void sources_note_edits(const Sources *sources, const char *header, Report *report) {
  for (unsigned i = 0; i < sources->sites->len; i++) {
    const KnobSite *site = &g_array_index(sources->sites, KnobSite, i);
    const Parameter *parameter = &sources->space->parameters[site->parameter];
    if (token_is(site->value.begin, parameter->macro)) continue;
    g_autofree char *value = span_text(site->value), *text = knob_site_text(site, sources->space);
    Finding *finding = report_add(report, SEVERITY_NOTE, "use-tuned-value",
                                  source_place(site->source, site->value.begin),
                                  "the original value stays here until it is read from %s", header);
    finding->excerpt = source_excerpt(site->source, site->value.begin);
    finding->fix = g_strdup_printf("Include the header, and write %s for %s.", text, value);
  }
}
