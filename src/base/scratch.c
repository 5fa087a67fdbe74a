// Scratch folders, which are removed at the end of their scope, or when a signal ends the program.
#include "base/files.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

// A signal handler can take no lock, so the folders are in fixed slots. Any more are not tracked.
static char *live[256];

// Compilers and our other threads may still be writing there, so the removal waits until we are
// gone.
static void on_signal(int number) {
  char *argv[G_N_ELEMENTS(live) + 5] = {"sh", "-c", "sleep 1; exec rm -rf -- \"$@\"", "sh"};
  size_t count = 4;
  for (size_t i = 0; i < G_N_ELEMENTS(live); i++)
    if ((argv[count] = g_atomic_pointer_get(&live[i]))) count++;
  if (count > 4) posix_spawn(NULL, "/bin/sh", NULL, NULL, argv, environ);
  raise(number);
}

static void *catch_signals(G_GNUC_UNUSED void *unused) {
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
    struct sigaction before, ours = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    sigaction(endings[i], NULL, &before);
    if (before.sa_handler == SIG_DFL) sigaction(endings[i], &ours, NULL);
  }
  return NULL;
}

ScratchFolder *scratch_folder_new(GError **error) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, catch_signals, NULL);
  char *folder = g_dir_make_tmp("waveport-XXXXXX", error);
  if (!folder) g_prefix_error(error, "no scratch folder (TMPDIR names the place for one): ");
  for (size_t i = 0; folder && i < G_N_ELEMENTS(live); i++)
    if (g_atomic_pointer_compare_and_exchange(&live[i], NULL, folder)) break;
  return folder;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  g_remove(path);
  return 0;
}

void scratch_folder_free(ScratchFolder *folder) {
  nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  for (size_t i = 0; i < G_N_ELEMENTS(live); i++)
    g_atomic_pointer_compare_and_exchange(&live[i], folder, NULL);
  g_free(folder);
}
