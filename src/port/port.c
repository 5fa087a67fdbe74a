// The porter's driver: survey the tree, port each file, then write the result.
#include "base/parallel.h"
#include "port/build/build.h"
#include "port/passes.h"
#include "port/progress/far_launches.h"

static void port_build_file(TreeFile *file) {
  g_autoptr(GError) error = NULL;
  g_autofree char *text = NULL, *support = tree_support_path(file);
  BuildFile build = {.path = file->entry->path, .shown = file->shown, .support = support};
  if (!(text = file_read(file->shown, FILE_TEXT_LIMIT, &build.size, &error))) {
    report_add(file->report, SEVERITY_ERROR, "unreadable", (Place){file->shown, 0, 0},
               "not ported: %s", error->message);
    return;
  }
  build.text = text;
  GString *ported = build_port(&build, file->report);
  if (ported) file->ported = g_string_free(ported, false);
  file->uses_build_helpers = ported || strstr(text, support) || file->report->findings->len;
}

static void port_other_file(Tree *tree, TreeFile *file) {
  if (build_kind(file->shown)) port_build_file(file);
  generator_port(tree, file);
}

static void port_file(unsigned index, void *context) {
  Tree *tree = context;
  TreeFile *file = tree->files->pdata[index];
  if (file->entry->failure)
    report_add(file->report, SEVERITY_ERROR, "unreadable", (Place){file->shown, 0, 0},
               "not ported: %s", g_strerror(file->entry->failure));
  else if (file->is_source)
    unit_port(tree, file);
  else if (g_hash_table_contains(tree->by_path, file->entry->path) && !file->is_vendored)
    port_other_file(tree, file);
}

// A single file that cannot be ported is bad input, and not one finding among many.
static bool check_single_file(const Tree *tree, GError **error) {
  const TreeFile *file = tree->listing->single ? tree->files->pdata[0] : NULL;
  if (!file || build_kind(file->shown)) return true;
  if (!file->is_source) return fail(error, "%s is not a CUDA, C, C++ or build file", file->shown);
  return source_check(file->shown, error);
}

bool port_run(const char *path, const PortOptions *options, Report *report, GError **error) {
  g_autoptr(Tree) tree = tree_open(path, options, error);
  if (!tree || !check_single_file(tree, error) || !output_check(tree, error)) return false;
  // The output folder may hold files of an earlier port, which still need their names.
  if (options->mode == PORT_FOLDER) support_read_existing(tree, options->output);
  support_read_existing(tree, tree->listing->root);
  survey_tree(tree);
  parallel_for(tree->files->len, 0, "porting", port_file, tree);
  g_autoptr(GPtrArray) launchers = far_launchers(tree);
  for (unsigned i = 0; i < launchers->len; i++) {
    tree_reset_file(launchers->pdata[i]);
    unit_port(tree, launchers->pdata[i]);
  }

  if (options->mode == PORT_AUDIT || options->whole_story) verdicts_settle(tree);
  if (options->whole_story && options->mode != PORT_DIFF) {
    g_autofree char *patch = output_patch(tree, NULL, error);
    if (!patch) return false;
    report_block(report, "diff", "Changes", patch);
  }
  if (options->mode != PORT_AUDIT) {
    g_autoptr(GTree) support = support_files(tree);
    if (!output_write(tree, support, report, error)) return false;
  }
  for (unsigned i = 0; i < tree->files->len; i++)
    report_take_findings(report, ((TreeFile *)tree->files->pdata[i])->report);
  if (!options->quiet) summary_write(tree, report);
  return true;
}
