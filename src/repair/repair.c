// Each round takes the top fault that has a fix and was not tried, writes the fix into the copy,
// and reviews the result. The fix stays if that compiles, costs less in the model, has no new
// error, and runs as the original does. Then the next round starts from it.
#include "repair/repair.h"

#include "port/port.h"
#include "repair/compare.h"
#include "verify/stage.h"

enum { MAX_ROUNDS = 64 };

typedef struct {
  const char *copy; // Of what the user named.
  const RepairOptions *options;
  const char *folder; // The part of the copy that may change, and that the output mirrors.
  GStrv flags;        // The user's, with include folders leading to the copy.
  Comparison *comparison;
  GHashTable *originals; // Interned path in the copy, to the text that it had.
  Section *table;
  unsigned applied, withheld;
} Repair;

char *repair_port_for_review(const char *path, const Arch *arch, const char *folder,
                             Report *hotspots, GError **error) {
  g_autofree char *output = g_build_filename(folder, "port", NULL),
                  *name = g_path_get_basename(path);
  PortOptions options = {PORT_FOLDER, output, .quiet = true, .archs = &arch, .arch_count = 1};
  return port_run(path, &options, hotspots, error) ? g_build_filename(output, name, NULL) : NULL;
}

static const char *relative_path(const Repair *repair, const char *path) {
  size_t length = strlen(repair->folder);
  return strncmp(path, repair->folder, length) == 0 && path[length] == '/' ? path + length + 1
                                                                           : NULL;
}

// Writes the change into the copy, or takes it back.
static bool write_sources(Repair *repair, const Change *change, bool is_undo, GError **error) {
  EACH(const Source, source, change->code->sources) {
    Edits *edits = g_hash_table_lookup(change->edits, source);
    if (!edits || !edits_count(edits) || !relative_path(repair, source->path)) continue;
    void *path = (void *)g_intern_string(source->path);
    if (!g_hash_table_contains(repair->originals, path))
      g_hash_table_insert(repair->originals, path, g_strdup(source->text));
    g_autofree char *text = is_undo ? g_strdup(source->text) : edits_apply(edits);
    if (!file_write(source->path, text, -1, 0644, error)) return false;
  }
  return true;
}

static bool stays_in_folder(const Repair *repair, const Change *change) {
  EACH(const Source, source, change->code->sources) {
    Edits *edits = g_hash_table_lookup(change->edits, source);
    if (edits && edits_count(edits) && !relative_path(repair, source->path)) return false;
  }
  return true;
}

static unsigned count_errors(const Analysis *analysis) {
  unsigned count = 0;
  EACH(const Fault, fault, analysis->faults) count += fault->severity == SEVERITY_ERROR;
  return count;
}

// Returns the review of the fixed code if the fix passes.
static Analysis *check_fix(Repair *repair, const Analysis *before, const Fault *fault,
                           const char *path, const Target *target, bool is_exact,
                           const char **evidence) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Analysis) after = analysis_new(path, target, &error);
  if (!after)
    *evidence = text_format("it %s", error->message);
  else if (after->added_flags > before->added_flags)
    *evidence = "it needs another compiler flag";
  else if (count_errors(after) > count_errors(before))
    *evidence = "it brings a new error";
  else if (!analysis_gains(before, after, fault))
    *evidence = "the cost model sees no gain";
  else if (comparison_accepts(repair->comparison, repair->copy, (const char *const *)repair->flags,
                              is_exact, evidence))
    return g_steal_pointer(&after);
  return NULL;
}

static void add_row(const Repair *repair, const Fault *fault, const Change *change,
                    const char *result, const char *evidence) {
  const char *assumptions = "";
  EACH(const char, assumption, change->assumptions)
  assumptions = text_format("%s%s%s", assumptions, *assumptions ? "; " : "", assumption);
  const char *file = relative_path(repair, fault->place.file);
  report_row(repair->table, "ssssss", fault->rule->name, file ? file : fault->place.file,
             fault->kernel ? fault->kernel->name : "", result, evidence, assumptions);
}

// The first fault that is worth fixing and was not tried. Lines move, so it is known by its text.
static const Fault *next_fault(const Analysis *analysis, GHashTable *tried) {
  EACH(const Fault, fault, analysis->faults) {
    const char *key =
        text_format("%s %s %s", fault->rule->name, fault->kernel ? fault->kernel->name : "",
                    text_of(code_line(analysis->code, fault->place)));
    if ((fault->impact > IMPACT_LOW || fault->rule->is_fixed_at_low_impact) &&
        g_hash_table_add(tried, (void *)key))
      return fault;
  }
  return NULL;
}

// Tries the fault's fixes in turn. *after gets the review of the first that passes, or stays NULL.
static bool repair_fault(Repair *repair, const Analysis *analysis, const Fault *fault,
                         const char *path, const Target *target, Analysis **after, GError **error) {
  bool is_withheld = false;
  for (unsigned next = 0; !*after;) {
    g_autoptr(Change) change = analysis_change(analysis, fault, &next);
    if (!change) break;
    if (!stays_in_folder(repair, change)) continue;
    bool is_safe = change->assumptions->len == 0;
    if (!is_safe && !repair->options->allows_unsafe) {
      if (!is_withheld) add_row(repair, fault, change, "withheld", "it needs --fix=unsafe");
      is_withheld = true;
      continue;
    }
    if (!write_sources(repair, change, false, error)) return false;
    const char *evidence;
    *after = check_fix(repair, analysis, fault, path, target, is_safe, &evidence);
    add_row(repair, fault, change, *after ? "applied" : "dropped", evidence);
    if (!*after && !write_sources(repair, change, true, error)) return false;
  }
  repair->withheld += is_withheld;
  return true;
}

static bool repair_file(Repair *repair, const char *path, const Target *target, GError **error) {
  // The review has already reported a file that does not compile.
  g_autoptr(Analysis) analysis = analysis_new(path, target, NULL);
  g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
  const Fault *fault;
  while (analysis && g_hash_table_size(tried) < MAX_ROUNDS &&
         (fault = next_fault(analysis, tried))) {
    Analysis *after = NULL;
    if (!repair_fault(repair, analysis, fault, path, target, &after, error)) return false;
    if (!after) continue;
    analysis_free(analysis);
    analysis = after;
    repair->applied++;
  }
  return true;
}

// Fixes are made in the user's own spelling, so CUDA is always analysed as NVIDIA compiles it.
static const Arch *choose_arch(const ReviewOptions *options, const ReviewInput *input) {
  for (unsigned i = 0; i < options->arch_count; i++)
    if (input->dialect != DIALECT_CUDA || options->archs[i]->vendor == VENDOR_NVIDIA)
      return options->archs[i];
  return arch_find(input->dialect == DIALECT_CUDA ? "sm_90" : "gfx942");
}

static bool repair_inputs(Repair *repair, const GPtrArray *inputs, GError **error) {
  const ReviewOptions *options = repair->options->review;
  EACH(const ReviewInput, input, inputs) {
    const Arch *arch = choose_arch(options, input);
    g_autoptr(Toolchain) toolchain = toolchain_find(arch->vendor, error);
    Target target = {toolchain, arch, (const char *const *)input->flags, {0}};
    if (!toolchain || !repair_file(repair, input->path, &target, error)) return false;
  }
  return true;
}

static bool add_diff(const Repair *repair, const FileTree *tree, Report *report, GError **error) {
  g_autoptr(GString) diffs = g_string_new("");
  EACH(const FileEntry, entry, tree->entries) {
    const char *path = text_format("%s/%s", repair->folder, entry->path),
               *before = g_hash_table_lookup(repair->originals, path);
    g_autofree char *after = NULL, *diff = NULL;
    if (!before) continue;
    if (!g_file_get_contents(path, &after, NULL, error)) return false;
    if (g_str_equal(before, after)) continue;
    if (!(diff = diff_unified(entry->path, before, after, error))) return false;
    g_string_append(diffs, diff);
  }
  report_block(report, "diff", NULL, diffs->str);
  return true;
}

static bool write_output(const Repair *repair, const FileTree *tree, GError **error) {
  EACH(const FileEntry, entry, tree->entries) {
    if (S_ISDIR(entry->mode)) continue;
    g_autofree char *from = file_tree_path(tree, entry->path),
                    *to = g_build_filename(repair->options->output, entry->path, NULL),
                    *text = NULL;
    size_t size;
    if (!g_file_get_contents(from, &text, &size, S_ISLNK(entry->mode) ? NULL : error) &&
        !S_ISLNK(entry->mode))
      return false;
    if (text && !file_write(to, text, (gssize)size,
                            S_ISLNK(entry->mode) ? 0644 : entry->mode & 0777, error))
      return false;
  }
  return true;
}

static GStrv staged_flags(const Stage *stage, const char *const *flags) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (; flags && *flags; flags++) {
    bool is_folder = g_str_has_prefix(*flags, "-I") && (*flags)[2];
    g_autofree char *folder = is_folder ? stage_path_in(stage, stage->source, *flags + 2) : NULL;
    g_strv_builder_add(builder, is_folder ? text_format("-I%s", folder) : *flags);
  }
  return g_strv_builder_end(builder);
}

static bool check_output(const char *path, const char *output, GError **error) {
  g_autofree char *folder =
      g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
  g_autofree char *from = realpath(folder, NULL), *to = output ? realpath(output, NULL) : NULL;
  return !to || g_strcmp0(from, to) != 0 ||
         fail(error,
              "-o names the folder of the original, which would be overwritten. Name another");
}

bool repair_path(const char *path, const RepairOptions *options, Report *report, GError **error) {
  if (!check_output(path, options->output, error)) return false;
  g_autoptr(Stage) stage = stage_new(path, options->review->flags, NULL, error);
  if (!stage) return false;
  g_autofree char *staged = stage_path_in(stage, stage->source, path),
                  *copy = g_canonicalize_filename(staged, NULL);
  g_autofree char *folder = stage->single ? g_path_get_dirname(copy) : g_strdup(copy);
  g_auto(GStrv) flags = staged_flags(stage, options->review->flags);
  g_autoptr(GPtrArray) inputs =
      review_inputs(copy, &(ReviewOptions){.flags = (const char *const *)flags}, error);
  if (!inputs || inputs->len == 0) return inputs;
  g_autoptr(Comparison) comparison =
      comparison_new(path, options, ((const ReviewInput *)inputs->pdata[0])->dialect);
  g_autoptr(GHashTable) originals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  Repair repair = {
      copy,
      options,
      folder,
      flags,
      comparison,
      originals,
      .table = report_table(report, "fixes", "Fixes", "Rule,File,Kernel,Result,Check,Assumes")};
  g_autoptr(FileTree) tree =
      repair_inputs(&repair, inputs, error) ? file_tree_list(folder, error) : NULL;
  if (!tree || !add_diff(&repair, tree, report, error) ||
      (options->output && !write_output(&repair, tree, error)))
    return false;
  report_say(report, "%u fix%s applied%s. %s", repair.applied, repair.applied == 1 ? "" : "es",
             repair.withheld ? text_format(", and %u more with --fix=unsafe", repair.withheld) : "",
             options->output ? text_format("The result is in %s.", options->output)
                             : "Nothing was written: -o names a folder for the result.");
  return true;
}
