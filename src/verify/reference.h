// What a port is held against: expected text, or a recording of two runs on an NVIDIA GPU.
#pragma once

#include "base/error.h"

typedef struct {
  char *name; // For messages: a path, or the GPU that it was just run on.
  int status;
  GBytes *out;

  // A recording has these too, and text has none.
  GBytes *repeated_out; // From the second run.
  GBytes *transfers;    // Without the data that varied between the runs.
  char *device;
  char *digest; // Of the sources.
  GStrv arguments;
  int device_count;
} Reference;

// Reads a recording, or else takes the file as the expected output of a program that exits with 0.
Reference *reference_read(const char *path, GError **error);
bool reference_is_recording(const char *path);
bool reference_write(const Reference *recording, const char *path, GError **error);

void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)
