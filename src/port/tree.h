// The tree being ported: its files, who includes whom, and what the port as a whole needs. Tokens
// are never kept for more than one file a thread, so memory follows the size of the text.
#pragma once

#include "base/files.h"
#include "port/port.h"
#include "port/table.h"
#include "port/unit.h"

#define SUPPORT_FOLDER "waveport"
#define SUPPORT_VARIABLE "@WAVEPORT_FOLDER@" // hip.cmake sets it, for configure_file.
#define GENERATED_FOLDER "generated"         // In the support folder: see generators.c.

typedef struct {
  const char *category, *name; // Interned.
  unsigned line, column;
  Effort effort;
} Construct;

// A device function, kernel or macro, for the kernels' verdicts.
typedef struct {
  const char *name, *reason; // Interned.
  unsigned line;
  bool kernel;
  Effort effort;
  GArray *mentions; // token_hash of each name that it calls, or that could be a macro.
} Routine;

typedef struct TreeFile TreeFile;
struct TreeFile {
  const FileEntry *entry;
  char *shown;                        // The path to open, and to show in findings.
  bool is_source;                     // To be ported as C++.
  bool is_template;                   // NAME.h.in or the like, which the build makes a source from.
  bool is_vendored;                   // Part of a copy of CUB, Thrust or libcu++.
  bool named_in_string;               // As a file for NVRTC would be.
  bool opens_cub;                     // It says `using namespace cub`.
  bool is_always_included;            // By some file, outside any #if.
  bool has_wide_code, own_hip_is_off; // See own_hip.c.
  bool uses_build_helpers;
  bool is_replaced;                // By a new support file of the same name.
  GPtrArray *included, *includers; // TreeFile, direct only.
  GPtrArray *macros, *declared;    // NameRow that it defines itself, as a macro or otherwise.
  GPtrArray *certain;              // Those of `macros` that stand outside any #if.
  GPtrArray *hiding;               // Those of `declared` that are no overloads, and are global.
  Report *report;
  GArray *constructs, *routines;
  Source *kept;   // From the survey, if the file is large. See tree_read.
  unsigned signs; // The progress pass's, for this file and all that it includes. Set atomically.
  char *ported;   // Its new text, or NULL when that is the old.
};

// What names.h has to do for a name.
enum {
  USE_SEEN = 1,    // The survey met its CUDA spelling.
  USE_RENAMED = 2, // Sources spell its target, which NVIDIA builds map back.
  USE_KEPT = 4,    // Sources keep CUDA's spelling, which AMD builds map.
};

typedef struct {
  const PortOptions *options;
  FileTree *listing;
  GPtrArray *files;        // TreeFile
  GHashTable *by_path;     // Relative path to TreeFile.
  GHashTable *by_name;     // "folder/name" to GPtrArray of TreeFile: all of that name below it.
  GHashTable *spellings;   // A target's Token to the one NameRow that is renamed to it.
  GHashTable *signatures;  // Of functions for the device, to where they are declared: see spaces.c.
  GHashTable *arch_macros; // The token_hash of each macro that depends on the capability.
  GHashTable *kernels;     // By name: see progress/far_launches.c.
  unsigned *uses;          // USE_ flags by NameRow.index, set atomically.
  size_t kept_bytes;       // Changed atomically.
  GStringChunk *interned;
  GMutex interning;  // For that alone, so that a holder of `lock` may intern.
  GMutex lock;       // Guards the rest, and the files' include arrays during the survey.
  GTree *headers;    // Support headers that names.h includes.
  GTree *shims;      // CUDA headers and static headers that sources include from the port.
  bool is_port;      // An earlier port left its names.h.
  bool has_hip_code; // It includes HIP code that needs HIP's own vector classes.
  bool has_vector_operators;
  bool has_far_launches;
  bool configures_files; // CMake fills in its templates, into a folder that is not known.
} Tree;

Tree *tree_open(const char *path, const PortOptions *options, GError **error);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

// Forgets what porting the file gave, so that it can be ported again.
void tree_reset_file(TreeFile *file);

// The name between the quotes or angle brackets of an #include. The caller frees it.
char *header_name(const Token *header);

// The project's file that an #include most likely means, or NULL.
TreeFile *tree_resolve(const Tree *tree, const TreeFile *from, const Token *header);

// Every other file that `file` includes, or with `upwards`, that includes it. The caller unrefs it.
GPtrArray *tree_closure(const TreeFile *file, bool upwards);

// The files that include this one, and all others that those include.
GPtrArray *tree_companions(const TreeFile *file);

// The path from a file's folder to the support folder. The caller frees it.
char *tree_support_path(const TreeFile *file);

// Orders the keys of a GTree of strings.
int tree_compare_text(const void *a, const void *b, void *unused);

// A copy of the text that lasts as long as the tree. Equal texts give the same copy.
const char *tree_intern(Tree *tree, const char *text);

void tree_need_header(Tree *tree, const char *header);
void tree_need_shim(Tree *tree, const char *header);

// Reads every source once, to learn what porting one file must know about the others.
void survey_tree(Tree *tree);

// Gives each kernel the worst effort of what it reaches.
void verdicts_settle(Tree *tree);

// Takes over the names and headers of a names.h that an earlier port left in `folder`.
void support_read_existing(Tree *tree, const char *folder);

// Returns the support folder's files, as a tree from path to text. The caller unrefs it.
GTree *support_files(Tree *tree);

bool output_check(const Tree *tree, GError **error);
bool output_write(const Tree *tree, GTree *support, Report *report, GError **error);

// Returns the port as a patch, without the support folder if that is NULL. The caller frees it.
char *output_patch(const Tree *tree, GTree *support, GError **error);

void summary_write(const Tree *tree, Report *report);

// Large files are slow to lex, so the survey keeps a few for tree_read.
void tree_keep(Tree *tree, TreeFile *file, Source *source);
// The file's tokens. The caller frees them.
Source *tree_read(const TreeFile *file, GError **error);
