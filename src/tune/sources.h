// The files that are tuned: the sources and the project's headers that they include. Candidates are
// compiled from a copy, in which each parameter's definition gives way to a macro.
#pragma once

#include "tune/space.h"
#include "tune/tune.h"

typedef struct Sources Sources;

// The line of a tuned header after which come the original values.
#define TUNE_FALLBACK_MARK "// The original values."

// Reads the files, and gives `space` their constants and the spec's parameters. If the spec names
// none, it proposes them from the files.
Sources *sources_read(const TuneSpec *spec, const char *header, Space *space, GError **error);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

// Whether the code is written for HIP alone, and whether it compiles as HIP without a port.
bool sources_are_hip(const Sources *sources);
bool sources_are_ported(const Sources *sources);

// A checksum of all the files. It lives as long as `sources`.
const char *sources_checksum(const Sources *sources);

// Writes the copy into `folder`, ending its first source with the line `tail` unless that is NULL.
bool sources_copy(Sources *sources, const char *folder, const char *tail, GError **error);

// Adds the compiler's arguments for the copy: include folders and the spec's flags, or the files.
void sources_add_flags(const Sources *sources, GPtrArray *arguments);
void sources_add_files(const Sources *sources, GPtrArray *arguments);

// The user's file that a path in the copy stands for, or the path itself. Interned.
const char *sources_original_path(const Sources *sources, const char *path);

// Adds a note for each edit that the files need before `header` takes effect.
void sources_note_edits(const Sources *sources, const char *header, Report *report);
