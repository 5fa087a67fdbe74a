// A C, C++ or CUDA file as tokens, with its #if branches, includes and macros. Nothing is expanded
// and no other file is read, so it needs no build and no CUDA install.
#pragma once

#include "report/report.h"
#include "source/token.h"

enum {
  SOURCE_MAX_BYTES = 64 << 20,
  SOURCE_MAX_NESTING = 1024, // Of brackets, and of #if.
};

// One arm of a conditional. Branches refer to each other by index, and 0 is the whole file.
typedef struct {
  const Token *directive; // The # of its #if, #ifdef, #ifndef, #elif or #else.
  const Token *end;       // The # that ends it, or the end of the file.
  unsigned parent;
  unsigned previous, next; // The other arms of the same conditional, or 0.
} Branch;

typedef struct {
  const Token *name;
  const Token *parameters; // Its opening parenthesis, or NULL for an object-like macro.
  Span body;
} Macro;

typedef struct {
  char *path;
  char *text; // NUL-terminated.
  size_t size;
  const char *newline; // "\n" or "\r\n", as the file's first line ends.
  Span tokens;
  GArray *branches; // Branch. A conditional's own directives belong to the branch around it.
  GArray *macros;   // Macro, in order.
  GArray *includes; // const Token *: the header name of each #include.
} Source;

// Both fail on text with NUL bytes (binary or UTF-16) and past the limits above. Any other bytes
// are accepted: unbalanced brackets merely stay unmatched.
Source *source_read(const char *path, GError **error);
Source *source_from_text(const char *path, const char *text, size_t size, GError **error);
bool source_check(const char *path, GError **error); // Whether source_read would succeed.
// Gives the source one more owner, who frees it too.
Source *source_share(Source *source);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

typedef enum { SOURCE_OTHER, SOURCE_CUDA, SOURCE_HIP, SOURCE_HOST, SOURCE_HEADER } SourceKind;

// Tells from the extension alone.
SourceKind source_kind(const char *path);

Place source_place(const Source *source, const Token *token);

// The start of the line that holds `position`, a pointer into the text.
const char *source_line_start(const Source *source, const char *position);

// Copies, for the caller to free: the token's line without its indentation (cut when very long),
// and that indentation.
char *source_excerpt(const Source *source, const Token *token);
char *source_indentation(const Source *source, const Token *token);

// The first token at or after a line, or the end marker.
const Token *source_token_at_line(const Source *source, unsigned line);

// Whether the condition of the branch, of an earlier arm or of one around it passes the test. Only
// the nearest 32 are tried.
bool source_branch_tests(const Source *source, unsigned branch, bool (*test)(Span directive));

// The macro whose definition holds the token, or NULL.
const Macro *source_macro_at(const Source *source, const Token *token);

// The position of `name` among the macro's parameters (__VA_ARGS__ is the last), or -1.
int macro_parameter_index(const Macro *macro, const Token *name);

// kernel<arguments><<<configuration>>>(arguments)
typedef struct {
  const Token *name;          // The kernel's last identifier, or NULL for an expression.
  const Token *configuration; // The <<<, for token_arguments.
  const Token *arguments;     // The (, or NULL when a macro leaves it to its user.
} Launch;

Launch source_launch(const Token *launch_open);

// A block's or a grid's extents: those of dim3(...), of a variable that was declared with them
// earlier in the function, or the span itself.
unsigned launch_extents(const Source *source, Span span, Span extents[3]);
