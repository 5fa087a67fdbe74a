// A source file takes its flags from the outermost build that compiles it. So builds are asked from
// the top of the tree down, and only while some source below them has no flags yet. Then come the
// builds above the tree. Files that belong to no build get guessed include folders.
#include "verify/check_plan.h"

#include "base/parallel.h"
#include "source/source.h"
#include "verify/check_explain.h"

#include <string.h>

typedef struct {
  char *folder;
  char *database; // Or NULL, to ask the folder's build file.
  int rank;       // Builds of one rank are asked together, the lowest first.
  bool wanted;
  GPtrArray *commands;
  ProcessResult result;
  GError *error;
} Build;

typedef struct {
  const Toolchain *rocm;
  const CheckOptions *options;
  const char *scratch;
  char *root;      // The tree, or the folder of a single file.
  char *port_root; // The nearest folder at or above it that holds a port's support folder.
  GPtrArray *ports, *builds, *header_folders, *asked;
  GTree *waiting; // The sorted paths of the sources that have no flags yet.
} Planner;

static void project_free(void *data) {
  CheckProject *project = data;
  g_free(project->folder);
  g_ptr_array_unref(project->commands);
  g_free(project);
}

GPtrArray *check_projects_new(void) { return g_ptr_array_new_with_free_func(project_free); }

static void build_free(void *data) {
  Build *build = data;
  g_free(build->folder);
  g_free(build->database);
  g_clear_pointer(&build->commands, g_ptr_array_unref);
  process_result_clear(&build->result);
  g_clear_error(&build->error);
  g_free(build);
}

static void planner_clear(Planner *planner) {
  g_free(planner->root);
  g_free(planner->port_root);
  g_ptr_array_unref(planner->ports);
  g_ptr_array_unref(planner->builds);
  g_ptr_array_unref(planner->header_folders);
  g_ptr_array_unref(planner->asked);
  g_tree_unref(planner->waiting);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, planner_clear)

static char *existing_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static bool is_port_root(const char *folder) {
  g_autofree char *header = existing_file(folder, "waveport/portable.h");
  return header;
}

static char *find_port_root(const char *start) {
  g_autofree char *folder = g_strdup(start);
  while (!is_port_root(folder)) {
    if (g_str_equal(folder, "/")) return NULL;
    g_autofree char *child = folder;
    folder = g_path_get_dirname(child);
  }
  return g_steal_pointer(&folder);
}

// Finding sources and builds

static void add_build(Planner *planner, const char *folder, char *database, int rank) {
  Build *build = g_new0(Build, 1);
  *build = (Build){.folder = g_strdup(folder), .database = database, .rank = rank};
  g_ptr_array_add(planner->builds, build);
}

// A build file comes before a database beside it, which may describe the tree that was ported.
static void add_builds(Planner *planner, const char *folder, int level) {
  if (project_kind(folder)) add_build(planner, folder, NULL, 2 * level);
  char *database = existing_file(folder, "compile_commands.json");
  if (!database) database = existing_file(folder, "build/compile_commands.json");
  if (database) add_build(planner, folder, database, 2 * level + 1);
}

static int depth_of(const char *path) {
  int depth = 1;
  for (; *path; path++) depth += *path == '/';
  return depth;
}

static bool is_header(const char *path) {
  return g_regex_match_simple("\\.(h|hh|hpp|hxx|cuh|inl|inc)$", path, G_REGEX_RAW, 0);
}

static void survey_entry(Planner *planner, const FileTree *tree, const FileEntry *entry) {
  g_autofree char *path = g_canonicalize_filename(entry->path, planner->root);
  g_autofree char *folder = g_path_get_dirname(path);
  if (strstr(entry->path, "CMakeFiles/")) return;
  if (S_ISDIR(entry->mode)) {
    add_builds(planner, path, depth_of(entry->path));
    if (is_port_root(path)) g_ptr_array_add(planner->ports, g_steal_pointer(&path));
  } else if (language_of_file(path) || tree->single) {
    g_tree_insert(planner->waiting, g_steal_pointer(&path), NULL);
  } else if (is_header(path) && !strstr(entry->path, "waveport/") &&
             !g_ptr_array_find_with_equal_func(planner->header_folders, folder, g_str_equal,
                                               NULL)) {
    g_ptr_array_add(planner->header_folders, g_steal_pointer(&folder));
  }
}

static int compare_ranks(const void *left, const void *right) {
  return (*(Build *const *)left)->rank - (*(Build *const *)right)->rank;
}

static void survey(Planner *planner, const FileTree *tree) {
  enum { ABOVE = 1 << 16 };
  if (planner->options->database)
    add_build(planner, planner->root, g_strdup(planner->options->database), -1);
  add_builds(planner, planner->root, 0);
  for (unsigned i = 0; i < tree->entries->len; i++)
    survey_entry(planner, tree, tree->entries->pdata[i]);
  g_autofree char *folder = g_strdup(planner->root);
  for (int level = ABOVE; planner->port_root && !g_str_equal(folder, planner->port_root); level++) {
    g_autofree char *child = folder;
    folder = g_path_get_dirname(child);
    add_builds(planner, folder, level);
  }
  g_ptr_array_sort(planner->builds, compare_ranks);
}

// Asking builds

static GTreeNode *first_waiting_within(const Planner *planner, const char *folder) {
  g_autofree char *prefix = g_strconcat(folder, folder[1] ? "/" : "", NULL);
  GTreeNode *node = g_tree_lower_bound(planner->waiting, prefix);
  return node && path_is_within(g_tree_node_key(node), folder) ? node : NULL;
}

static void ask_build(unsigned index, void *context) {
  Planner *planner = context;
  Build *build = planner->asked->pdata[index];
  if (build->database) {
    build->commands = commands_read_database(build->database, &build->error);
    return;
  }
  g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_MD5, build->folder, -1);
  g_autofree char *build_folder = g_build_filename(planner->scratch, name, NULL);
  Project project = {.folder = build->folder,
                     .build_folder = build_folder,
                     .arch = planner->options->archs[0]->name,
                     .timeout = planner->options->timeout};
  build->commands = project_commands(&project, planner->rocm, &build->result, &build->error);
}

static CheckProject *add_project(const Planner *planner, GPtrArray *projects, const char *folder,
                                 const char *origin) {
  CheckProject *project = g_new(CheckProject, 1);
  *project = (CheckProject){g_strdup(folder), origin, commands_new(), planner->port_root};
  for (unsigned i = 0; i < planner->ports->len; i++)
    project->is_port |= path_is_within(folder, planner->ports->pdata[i]) ||
                        path_is_within(planner->ports->pdata[i], folder);
  g_ptr_array_add(projects, project);
  return project;
}

static void claim_sources(Planner *planner, Build *build, GPtrArray *projects) {
  const char *origin = build->database                                ? "compile_commands.json"
                       : project_kind(build->folder) == PROJECT_CMAKE ? "CMake"
                                                                      : "Makefile";
  CheckProject *project = NULL;
  for (unsigned i = 0; build->commands && i < build->commands->len; i++) {
    const CompileCommand *command = build->commands->pdata[i];
    // A program's Makefile may compile files of its neighbours too, which are theirs as well.
    bool is_foreign = !path_is_within(command->file, build->folder);
    if (is_foreign ? !path_is_within(command->file, planner->root) ||
                         !g_file_test(command->file, G_FILE_TEST_EXISTS)
                   : !g_tree_remove(planner->waiting, command->file))
      continue;
    if (!project) project = add_project(planner, projects, build->folder, origin);
    g_ptr_array_add(project->commands, command_copy(command));
    build->wanted = true;
  }
}

static void ask_builds(Planner *planner, GPtrArray *projects) {
  for (unsigned next = 0; next < planner->builds->len;) {
    g_ptr_array_set_size(planner->asked, 0);
    int rank = ((Build *)planner->builds->pdata[next])->rank;
    for (; next < planner->builds->len; next++) {
      Build *build = planner->builds->pdata[next];
      if (build->rank != rank) break;
      if (first_waiting_within(planner, build->folder)) g_ptr_array_add(planner->asked, build);
    }
    parallel_for(planner->asked->len, planner->options->jobs, "reading builds", ask_build, planner);
    for (unsigned i = 0; i < planner->asked->len; i++)
      claim_sources(planner, planner->asked->pdata[i], projects);
  }
}

// What no build compiles

static void report_failed_build(const Planner *planner, const Build *build, Report *report) {
  if (!build->error && build->result.status == 0) return;
  // Where other builds gave every file its flags, this one's failure has hidden nothing.
  Severity severity =
      first_waiting_within(planner, build->folder) ? SEVERITY_ERROR : SEVERITY_WARNING;
  g_autofree char *file = build->database ? g_strdup(build->database) : project_file(build->folder);
  if (build->error)
    report_add(report, severity, "build-file", (Place){check_shown_path(file), 0, 0}, "%s",
               build->error->message);
  else
    check_explain_build(report, severity, &build->result, file);
}

// Sources that a working build leaves out are not part of the program. GPU sources get a note.
static void drop_unbuilt_sources(Planner *planner, const Build *build, GHashTable *included,
                                 Report *report) {
  if (!build->wanted || build->result.status != 0) return;
  for (unsigned i = 0; i < build->commands->len; i++)
    g_tree_remove(planner->waiting, ((CompileCommand *)build->commands->pdata[i])->file);
  for (GTreeNode *node; (node = first_waiting_within(planner, build->folder));) {
    const char *path = g_tree_node_key(node);
    if (language_of_file(path) == LANGUAGE_GPU &&
        !g_hash_table_contains(included, strrchr(path, '/') + 1))
      report_add(report, SEVERITY_NOTE, "not-built", (Place){check_shown_path(path), 0, 0},
                 "not checked, as the build does not compile it")
          ->fix = g_strdup("Name the file to check it by itself.");
    g_tree_remove(planner->waiting, path);
  }
}

// Returns the base names of the source files that other files #include.
static GHashTable *find_included_sources(const FileTree *tree) {
  GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GRegex) include =
      g_regex_new("^[ \\t]*#[ \\t]*include[ \\t]*[\"<](?:.*/)?(.*\\.c(?:u|pp|c)?)[\">]",
                  G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  for (unsigned i = 0; !tree->single && i < tree->entries->len; i++) {
    const FileEntry *entry = tree->entries->pdata[i];
    g_autofree char *path = file_tree_path(tree, entry->path);
    g_autofree char *text = NULL;
    if (!S_ISREG(entry->mode) || !(language_of_file(path) || is_header(path)) ||
        !(text = file_read(path, FILE_TEXT_LIMIT, NULL, NULL)))
      continue;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(include, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
      g_hash_table_add(names, g_match_info_fetch(match, 1));
  }
  return names;
}

static bool uses_gpu(const char *path) {
  g_autofree char *text = NULL;
  return language_of_file(path) == LANGUAGE_GPU ||
         ((text = file_read(path, FILE_TEXT_LIMIT, NULL, NULL)) &&
          g_regex_match_simple("#\\s*include.*(waveport/|hip/|cuda)", text, G_REGEX_RAW, 0));
}

static Language guess_language(const char *path) {
  g_autofree char *text = NULL;
  Language language = language_of_file(path);
  bool has_kernels = (text = file_read(path, FILE_TEXT_LIMIT, NULL, NULL)) &&
                     g_regex_match_simple("\\b__global__\\b|<<<", text, G_REGEX_RAW, 0);
  return !language || has_kernels ? LANGUAGE_GPU : language;
}

// The guessed folders are searched last, so that no header of the project hides a system one.
static GStrv guess_flags(const Planner *planner) {
  enum { FOLDER_LIMIT = 200 };
  const char *top = planner->port_root ? planner->port_root : planner->root;
  g_autofree char *include = g_build_filename(top, "include", NULL);
  g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
  g_strv_builder_add_many(flags, "-rdc=true", "-idirafter", top, "-idirafter", include, NULL);
  for (unsigned i = 0; i < MIN(planner->header_folders->len, FOLDER_LIMIT); i++)
    g_strv_builder_add_many(flags, "-idirafter", planner->header_folders->pdata[i], NULL);
  return g_strv_builder_end(flags);
}

static void add_loose_sources(Planner *planner, bool single, GHashTable *included,
                              GPtrArray *projects) {
  g_auto(GStrv) flags = guess_flags(planner);
  CheckProject *project = NULL;
  for (GTreeNode *node = g_tree_node_first(planner->waiting); node; node = g_tree_node_next(node)) {
    char *path = g_tree_node_key(node);
    if (!single && (g_hash_table_contains(included, strrchr(path, '/') + 1) || !uses_gpu(path)))
      continue;
    if (!project) project = add_project(planner, projects, planner->root, "defaults");
    CompileCommand command = {planner->root, path, guess_language(path), flags};
    g_ptr_array_add(project->commands, command_copy(&command));
  }
}

static int compare_paths(const void *left, const void *right, void *unused) {
  (void)unused;
  return strcmp(left, right);
}

bool check_plan(const char *path, const Toolchain *rocm, const CheckOptions *options,
                const char *scratch, GPtrArray *projects, Report *report, GError **error) {
  g_autoptr(FileTree) tree = file_tree_list(path, error);
  if (!tree || (tree->single && !source_check(path, error))) return false;
  g_auto(Planner) planner = {.rocm = rocm,
                             .options = options,
                             .scratch = scratch,
                             .root = g_canonicalize_filename(tree->root, NULL),
                             .ports = g_ptr_array_new_with_free_func(g_free),
                             .builds = g_ptr_array_new_with_free_func(build_free),
                             .header_folders = g_ptr_array_new_with_free_func(g_free),
                             .asked = g_ptr_array_new(),
                             .waiting = g_tree_new_full(compare_paths, NULL, g_free, NULL)};
  planner.port_root = find_port_root(planner.root);
  unsigned earlier = projects->len;
  survey(&planner, tree);
  ask_builds(&planner, projects);

  g_autoptr(GHashTable) included = find_included_sources(tree);
  for (unsigned i = planner.builds->len; i-- > 0;) {
    const Build *build = planner.builds->pdata[i];
    if (build->rank < 0 && build->error) return fail(error, "%s", build->error->message);
    report_failed_build(&planner, build, report);
    if (!tree->single) drop_unbuilt_sources(&planner, build, included, report);
  }
  add_loose_sources(&planner, tree->single, included, projects);
  return projects->len > earlier || fail(error, "%s has no GPU source file to compile", path);
}
