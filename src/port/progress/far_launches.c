#include "port/progress/far_launches.h"

#include "port/passes.h"

#define MARK "WAVEPORT_SPREAD_FAR"

typedef struct {
  const TreeFile *home;
  GPtrArray *launchers; // TreeFile
  bool has_namesake;    // In another file.
  bool spreads, is_settled;
} Kernel;

static void kernel_free(void *kernel) {
  g_ptr_array_unref(((Kernel *)kernel)->launchers);
  g_free(kernel);
}

GHashTable *far_launches_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, kernel_free);
}

// The tree must be locked.
static Kernel *kernel_named(Tree *tree, const Token *name) {
  g_autofree char *key = token_text(name);
  Kernel *kernel = g_hash_table_lookup(tree->kernels, key);
  if (kernel) return kernel;
  kernel = g_new0(Kernel, 1);
  kernel->launchers = g_ptr_array_new();
  g_hash_table_insert(tree->kernels, g_steal_pointer(&key), kernel);
  return kernel;
}

void far_note_kernel(Tree *tree, const TreeFile *file, const Token *name) {
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  Kernel *kernel = kernel_named(tree, name);
  kernel->has_namesake |= kernel->home && kernel->home != file;
  kernel->home = file;
}

void far_note_launch(Tree *tree, TreeFile *file, const Token *open) {
  const Token *name = token_match(open) ? source_launch(open).name : NULL;
  if (!name || token_arguments(open, NULL, 0) < 2) return;
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  g_ptr_array_add(kernel_named(tree, name)->launchers, file);
}

bool far_spread_kernel(PortUnit *unit, const Token *name) {
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&unit->state->tree->lock);
  Kernel *kernel = kernel_named(unit->state->tree, name);
  // Only a kernel that the compiled file holds itself is sure to be the same for every launcher.
  kernel->spreads |=
      kernel->home == unit->state->file && !kernel->has_namesake && !kernel->home->includers->len;
  return kernel->spreads && kernel->launchers->len;
}

GPtrArray *far_launchers(Tree *tree) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  GPtrArray *files = g_ptr_array_new();
  GHashTableIter kernels;
  g_hash_table_iter_init(&kernels, tree->kernels);
  for (Kernel *kernel; g_hash_table_iter_next(&kernels, NULL, (void **)&kernel);) {
    kernel->is_settled = kernel->spreads;
    for (unsigned i = 0; kernel->spreads && i < kernel->launchers->len; i++) {
      void *file = kernel->launchers->pdata[i];
      if (file != kernel->home && g_hash_table_add(seen, file)) g_ptr_array_add(files, file);
    }
  }
  tree->has_far_launches = files->len;
  return files;
}

void far_mark_launch(PortUnit *unit, const Token *open) {
  Tree *tree = unit->state->tree;
  const Token *name = tree->has_far_launches ? source_launch(open).name : NULL;
  if (!name) return;
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  const Kernel *kernel = kernel_named(tree, name);
  Span shape[2];
  if (!kernel->is_settled || kernel->home == unit->state->file ||
      token_arguments(open, shape, 2) < 2)
    return;
  // A header of the kernel's own file has its mark already.
  g_autoptr(GPtrArray) includers = tree_closure(unit->state->file, true);
  if (g_ptr_array_find(includers, kernel->home, NULL)) return;
  port_include_first(unit, "progress.h");
  if (token_is(shape[1].begin, MARK)) return;
  edits_insert_before(unit->edits, shape[1].begin, MARK "(");
  edits_insert_after(unit->edits, shape[1].end - 1, ")");
}
