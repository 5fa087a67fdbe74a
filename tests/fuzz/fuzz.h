// Each fuzz_NAME.c is one target. `make fuzz` links it with libFuzzer, and the ordinary tests link
// it with replay.c. A target aborts when a property does not hold.
#pragma once

#include <glib.h>
#include <stdint.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// For readers that take a path: returns that of a file called `name` with these bytes, in the
// folder $FUZZ_SCRATCH. The caller frees the path.
static inline char *fuzz_file(const char *name, const void *data, size_t size) {
  g_assert_nonnull(g_getenv("FUZZ_SCRATCH"));
  char *path = g_build_filename(g_getenv("FUZZ_SCRATCH"), name, NULL);
  g_assert_true(g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return path;
}
