// Changes to a source, kept beside it until they are applied. Bytes that no edit covers survive.
// Insertions at one place appear in the order made. An edit inside a larger replacement is dropped,
// and of two replacements of the same tokens the later wins. "\n" becomes the file's line ending.
#pragma once

#include "source/source.h"

typedef struct Edits Edits;

Edits *edits_new(const Source *source);
void edits_free(Edits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edits, edits_free)

// Replaces `length` bytes at `position`, a pointer into the source's text. The text is copied.
void edits_splice(Edits *edits, const char *position, size_t length, const char *text);

// Inserts whole lines at the start of a line, ahead of other insertions there.
void edits_insert_lines(Edits *edits, const char *position, const char *text);

void edits_replace(Edits *edits, Span span, const char *text);
void edits_insert_before(Edits *edits, const Token *token, const char *text);
void edits_insert_after(Edits *edits, const Token *token, const char *text);

unsigned edits_count(const Edits *edits);

// Returns the edited text of the whole file, or of a span without the insertions at its two ends.
char *edits_apply(Edits *edits);
char *edits_text(Edits *edits, Span span);

typedef struct {
  const char *path;
  const char *before, *after; // `before` is NULL for a new file.
} FileChange;

// Both return a unified diff that `patch -p1` applies, of several files or of one.
char *diff_files(const FileChange *changes, unsigned count, GError **error);
char *diff_unified(const char *path, const char *before, const char *after, GError **error);
