// The private copy of a user's file or project that is ported and built.
#pragma once

#include "base/files.h"
#include "report/report.h"
#include "verify/survey.h"

typedef struct {
  char *given;    // The path as the user wrote it.
  char *root;     // The user's folder that the copy mirrors: the nearest that holds all it needs.
  char *relative; // Of the file or project, within `root`. "." if it is the root.
  bool single;    // A file, not a project.
  char *folder;   // Holds source/, and later the port and the builds.
  char *source;
  ScratchFolder *scratch; // NULL if the folder is to be kept.
  Survey survey;
} Stage;

// Copies `path`, with the files outside it that its sources, build files and `flags` name. `keep`
// is an empty or missing folder to work in, or NULL.
Stage *stage_new(const char *path, const char *const *flags, const char *keep, GError **error);
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

// Copies source/ to another folder of the stage, and returns that folder's path.
char *stage_duplicate(const Stage *stage, const char *name, GError **error);

// Turns a path of the user's into the same file's under `tree`, a folder of the stage. A path
// that was not copied is only made absolute.
char *stage_path_in(const Stage *stage, const char *tree, const char *path);

// Turns a place in any tree of the stage into the place in the user's file that it came from.
Place stage_user_place(const Stage *stage, Place place);
