// Ports a Makefile by putting $(HIP_LAUNCHER) in front of each command that runs a compiler, and
// including hip.mk, which defines it. Variables and flags are never edited, so it does not matter
// what they are called or where they are set. The launcher runs any other program unchanged, so a
// doubtful command gets it too.
#include "port/build/rewrite.h"

#include <string.h>

#define LAUNCHER "$(HIP_LAUNCHER)"

// Functions within functions, and variables defined by variables, are followed this deep.
enum { DEPTH_LIMIT = 16 };

typedef enum { LINE_DIRECTIVE, LINE_ASSIGNMENT, LINE_RULE, LINE_RECIPE } LineKind;

typedef struct {
  LineKind kind;
  Slice text; // With its continuation lines. Less its comment, unless it is a recipe.
  Slice name; // Of an assignment.
  Slice body; // An assignment's value, or the recipe after a rule's semicolon.
} Line;

// What any of a variable's definitions makes it.
typedef enum {
  ROLE_DEFINED = 1,
  ROLE_COMPILER = 2,
  ROLE_PREFIX = 4,  // Goes before a command, as @ does.
  ROLE_RECIPE = 8,  // A whole command, which gets the launcher where it is defined.
  ROLE_UNKNOWN = 16 // Starts with something that is defined elsewhere.
} Role;

typedef struct {
  Rewrite *rewrite;
  GArray *lines;
  GHashTable *roles; // Role, by variable name.
  bool uses_launcher;
} Makefile;

// Reading lines

static bool is_reference(const char *at, const char *end) {
  return at + 1 < end && at[0] == '$' && (at[1] == '(' || at[1] == '{');
}

// Steps over one character, or a whole $(...).
static const char *step(const char *at, const char *end) {
  if (!is_reference(at, end)) return at + 1 < end && (*at == '$' || *at == '\\') ? at + 2 : at + 1;
  char open = at[1], close = open == '(' ? ')' : '}';
  int depth = 0;
  for (at++; at < end; at++)
    if ((depth += (*at == open) - (*at == close)) == 0) return at + 1;
  return end;
}

static const char *find_outside_references(Slice slice, const char *characters) {
  while (slice.start < slice.end && !strchr(characters, *slice.start))
    slice.start = step(slice.start, slice.end);
  return slice.start;
}

static const char *logical_line_end(const char *at, const char *end) {
  for (; at < end && *at != '\n'; at++)
    if (*at == '\\' && at + 1 < end) at += at[1] == '\r' && at + 2 < end ? 2 : 1;
  return at;
}

static Line classify(Slice text) {
  Line line = {.text = {text.start, find_outside_references(text, "#")}};
  const char *end = line.text.end;
  if (slice_matches(line.text, "^\\s*(ifn?eq|ifn?def|else|endif|-?include)\\b")) return line;
  const char *mark = find_outside_references(line.text, ":=");
  if (mark == end) return line;
  bool is_rule = !slice_matches((Slice){mark, end}, "^:*=");
  const char *sign = find_outside_references((Slice){mark, end}, is_rule ? ";=" : "=");
  line.body = (Slice){MIN(sign + 1, end), end};
  line.kind = sign < end && *sign == '=' ? LINE_ASSIGNMENT : LINE_RULE;
  if (line.kind == LINE_ASSIGNMENT)
    line.name =
        slice_find((Slice){text.start, sign}, "(?<![^\\s:?+!])([^\\s:?+!]*+)\\s*+[:?+!]*+$", 1);
  return line;
}

static void read_lines(Makefile *makefile) {
  const char *end = makefile->rewrite->end;
  char recipe_prefix = '\t';
  bool in_rule = false;
  unsigned defines = 0;
  for (const char *at = makefile->rewrite->text; at < end;) {
    Slice text = {at, logical_line_end(at, end)};
    at = text.end + (text.end < end);
    if (text.start == text.end) continue;
    Line line = {.kind = LINE_RECIPE, .text = text, .body = text};
    if (in_rule && !defines && *text.start == recipe_prefix) {
      line.body.start++;
    } else if (slice_matches(text, "^\\s*((export|override)\\s+)*define\\s")) {
      defines++;
      continue;
    } else if (defines) {
      defines -= slice_matches(text, "^\\s*endef\\b");
    } else {
      line = classify(text);
      if (line.kind != LINE_DIRECTIVE) in_rule = line.kind == LINE_RULE;
      if (line.name.start && slice_equals(line.name, ".RECIPEPREFIX")) {
        Slice mark = slice_find(line.body, "\\S", 0);
        recipe_prefix = mark.start ? *mark.start : '\t';
      }
    }
    g_array_append_val(makefile->lines, line);
  }
}

// Reading words

static const char *skip_blanks(const char *at, const char *end) {
  while (at < end &&
         (g_ascii_isspace(*at) || (*at == '\\' && at + 1 < end && strchr("\r\n", at[1]))))
    at++;
  return at;
}

// Returns the shell word, or the one-character operator, at the start of the slice.
static Slice next_word(Slice slice) {
  const char *start = skip_blanks(slice.start, slice.end), *at = start;
  for (char quote = 0; at < slice.end; at = step(at, slice.end)) {
    if (!quote && (strchr(";&|()`", *at) || skip_blanks(at, slice.end) != at)) break;
    if (*at == quote)
      quote = 0;
    else if (!quote && (*at == '"' || *at == '\''))
      quote = *at;
  }
  return (Slice){start, at == start && at < slice.end ? at + 1 : at};
}

static Slice variable_name(Slice word) {
  return slice_find(word, "^\"?\\$[({]([^\\s$(){}:]+)[)}]\"?$", 1);
}

static unsigned role_of_variable(const Makefile *makefile, Slice name) {
  g_autofree char *key = slice_dup(name);
  unsigned role = GPOINTER_TO_UINT(g_hash_table_lookup(makefile->roles, key));
  if (slice_matches(name, "^(Q|AT|V|VERBOSE|SILENT|HIDE|EXEC|QUIET\\w*|AM_V_\\w+)$"))
    return role | ROLE_PREFIX;
  if (slice_matches(name, "(?i)(^|_)(nvcc|nvc|cu(da)?cc|g?cc|g?xx|cxx|cpp|mpi(cc|cxx)|ld|link(er)?|"
                          "compiler|ccache|fc|f90)$"))
    return role | ROLE_COMPILER;
  return role ? role : ROLE_UNKNOWN;
}

static unsigned role_of_word(const Makefile *makefile, Slice word) {
  Slice name = variable_name(word);
  if (name.start) return role_of_variable(makefile, name);
  if (slice_matches(word, "(^|[-/\"')}])(nvcc|g?cc|[cg]\\+\\+|clang(\\+\\+)?|mpi(cc|c\\+\\+|cxx)|"
                          "s?ccache|gfortran|mpif(77|90|ort)|nvidia-smi)(-[\\d.]+)?[\"']?$|^\"?\\$["
                          "({].*\\bnvcc\\b"))
    return ROLE_COMPILER;
  if (slice_matches(word, "^\\$[({]if\\s.*,\\s*@")) return ROLE_PREFIX;
  // A folder, then a variable: $(CUDA_BIN)/$(NVCC).
  Slice last = slice_find(word, "/(\\$[({]\\w+[)}])$", 1);
  return last.start ? role_of_variable(makefile, variable_name(last)) : 0;
}

static bool is_recipe(Slice value) {
  return slice_matches(value, "^\\s*@.*\\s\\S|\\$[@<^]|\\$\\(1\\)");
}

static void find_roles(Makefile *makefile) {
  bool changed = true;
  for (unsigned pass = 0; changed && pass < DEPTH_LIMIT; pass++) {
    changed = false;
    for (unsigned i = 0; i < makefile->lines->len; i++) {
      const Line *line = &g_array_index(makefile->lines, Line, i);
      if (line->kind != LINE_ASSIGNMENT) continue;
      Slice first = next_word(line->body);
      unsigned role = ROLE_DEFINED;
      if (slice_matches(line->body, "^\\s*@\\s*$"))
        role |= ROLE_PREFIX;
      else if (is_recipe(line->body))
        role |= ROLE_RECIPE;
      else if (first.start < first.end)
        role |= role_of_word(makefile, first) & (ROLE_COMPILER | ROLE_UNKNOWN);
      char *name = slice_dup(line->name);
      unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(makefile->roles, name));
      changed |= (known | role) != known;
      g_hash_table_insert(makefile->roles, name, GUINT_TO_POINTER(known | role));
    }
  }
}

// Editing commands

static void port_commands(Makefile *makefile, Slice commands, unsigned depth);

// Commands can be the later arguments of $(foreach ...) and $(if ...).
static void port_function(Makefile *makefile, Slice call, unsigned depth) {
  Slice rest = {call.start + 2, call.end - 1};
  for (const char *comma; (comma = find_outside_references(rest, ",")) < rest.end;) {
    rest.start = comma + 1;
    port_commands(makefile, (Slice){rest.start, find_outside_references(rest, ",")}, depth + 1);
  }
}

// Steps over the marks and variables that stand for them, as in @$(CC) and $(Q)$(CC).
static const char *skip_prefixes(const Makefile *makefile, Slice word) {
  while (word.start < word.end) {
    Slice piece = {word.start, step(word.start, word.end)};
    bool is_mark = strchr("@+-", *word.start);
    if (!is_mark && !(role_of_word(makefile, piece) & ROLE_PREFIX)) break;
    word.start = piece.end;
  }
  return word.start;
}

static bool runs_compiler(const Makefile *makefile, Slice word, Slice arguments) {
  if (slice_matches(word, "^(which|command|type)$"))
    return slice_matches(arguments, "^\\s+(-[vpP]\\s+)?nvcc\\b") ||
           role_of_word(makefile, next_word(arguments)) & ROLE_COMPILER;
  unsigned role = role_of_word(makefile, word);
  if (role & ROLE_RECIPE) return false;
  return role & ROLE_COMPILER || (role & ROLE_UNKNOWN && slice_matches(arguments, "\\s-[co]\\b"));
}

static void port_commands(Makefile *makefile, Slice commands, unsigned depth) {
  if (depth > DEPTH_LIMIT) return;
  bool at_command = true;
  for (Slice word; (word = next_word(commands)).start < commands.end; commands.start = word.end) {
    if (*word.start == '#') return;
    if (strchr(";&|(`", *word.start)) {
      at_command = true;
      continue;
    }
    if (!at_command) continue;
    word.start = skip_prefixes(makefile, word);
    if (slice_matches(word, "^(|if|then|else|do|time|env|exec|[{!]|\\w+=.*)$")) continue;
    at_command = false;
    Slice arguments = {word.end, find_outside_references((Slice){word.end, commands.end}, ";&|")};
    if (slice_equals(word, LAUNCHER)) {
      makefile->uses_launcher = true;
    } else if (slice_matches(word, "^\\$[({](foreach|if)\\s")) {
      port_function(makefile, (Slice){word.start, step(word.start, word.end)}, depth);
    } else if (runs_compiler(makefile, word, arguments)) {
      rewrite_replace(makefile->rewrite, (Slice){word.start, word.start}, LAUNCHER " ");
      makefile->uses_launcher = true;
    }
  }
}

// $(shell nvcc --version) and $(shell which nvcc) must work where there is no nvcc.
static void port_shell_calls(Makefile *makefile, Slice text) {
  for (Slice call; (call = slice_find(text, "\\$[({]shell\\s", 0)).start;) {
    text.start = step(call.start, text.end);
    Slice commands = {call.end, MAX(call.end, text.start - 1)};
    if (slice_matches(commands, "(?i)nvcc|cudacc|nvidia-smi.*compute_cap"))
      port_commands(makefile, commands, 0);
  }
}

// A test for nvcc's file must pass where there is none.
static void port_nvcc_test(Makefile *makefile, Slice line) {
  Slice test = slice_find(line, "^\\s*(?:else\\s+)?ifn?eq.*?(\\$[({]wildcard\\s)", 1);
  if (!test.start) return;
  Slice files = {test.end, MAX(test.end, step(test.start, line.end) - 1)};
  if (!slice_matches(files, "(?i)nvcc")) return;
  makefile->uses_launcher = true;
  if (!slice_matches(files, "HIP_NVCC"))
    rewrite_replace(makefile->rewrite, (Slice){files.end, files.end}, " $(HIP_NVCC)");
}

static void check_line(Makefile *makefile, const Line *line) {
  rewrite_check_libraries(makefile->rewrite, line->text);
  Slice compiler =
      line->kind == LINE_ASSIGNMENT
          ? slice_find(line->body,
                       "^\\s*(?:\\S*/)?(nvc\\+\\+|nvc|nvfortran|pgcc|pgc\\+\\+)(?=\\s|$)", 1)
          : (Slice){0};
  if (compiler.start)
    rewrite_report(
        makefile->rewrite, compiler.start, SEVERITY_ERROR, "build-compiler",
        "this is a compiler of NVIDIA's HPC SDK, and only nvcc's commands are translated")
        ->fix = g_strdup("For AMD, build OpenMP offloading with amdclang, and parallel algorithms "
                         "with hipcc --hipstdpar.");
  if (line->kind == LINE_ASSIGNMENT && slice_equals(line->name, "HIP"))
    rewrite_report(makefile->rewrite, line->name.start, SEVERITY_WARNING, "build-has-hip",
                   "the Makefile has a HIP variable of its own, which `make HIP=1` sets too");
}

// The include goes below the opening comment, and above any other include, which would change
// MAKEFILE_LIST.
static void add_include(Rewrite *rewrite) {
  const char *at = slice_find((Slice){rewrite->text, rewrite->end},
                              "^((#[^\\n]*(?<![\\\\])\\n){1,200}\\r?\\n|#![^\\n]*\\n|)", 0)
                       .end;
  g_autofree char *lines =
      g_strdup_printf("ifeq ($(HIP),1) # Build for AMD GPUs, chosen by HIP_ARCH\n"
                      "include $(dir $(lastword $(MAKEFILE_LIST)))%s/hip.mk\n"
                      "endif\n\n",
                      rewrite->file->support);
  rewrite_replace(rewrite, (Slice){at, at}, lines);
}

static bool any_line_matches(const Makefile *makefile, const char *pattern) {
  for (unsigned i = 0; i < makefile->lines->len; i++)
    if (slice_matches(g_array_index(makefile->lines, Line, i).text, pattern)) return true;
  return false;
}

void rewrite_makefile(Rewrite *rewrite) {
  Slice whole = {rewrite->text, rewrite->end};
  if (slice_matches(whole, "^# CMAKE generated file|(?m)^!(?i:if|include)")) return;
  g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
  g_autoptr(GHashTable) roles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Makefile makefile = {rewrite, lines, roles, false};
  read_lines(&makefile);

  // Rules may compile CUDA without naming it if another makefile sets their variables.
  bool names_cuda = any_line_matches(&makefile, MENTIONS_CUDA);
  bool is_included = !slice_matches((Slice){rewrite->file->path, strchr(rewrite->file->path, '\0')},
                                    "(^|/)(GNU)?[Mm]akefile[^/]*$");
  if (!names_cuda && !is_included && !any_line_matches(&makefile, "^\\s*-?include\\s(?!.*\\.d\\b)"))
    return;

  if (any_line_matches(&makefile, "\\bhipcc\\b") && !any_line_matches(&makefile, "(?i)nvcc|cuda"))
    return;

  find_roles(&makefile);
  for (unsigned i = 0; i < lines->len; i++) {
    const Line *line = &g_array_index(lines, Line, i);
    check_line(&makefile, line);
    if (line->kind == LINE_DIRECTIVE) port_nvcc_test(&makefile, line->text);
    port_shell_calls(&makefile, line->text);
    if (line->kind == LINE_ASSIGNMENT ? is_recipe(line->body) : line->kind != LINE_DIRECTIVE)
      port_commands(&makefile, line->body, 0);
  }
  // One that names CUDA's libraries and has no compile commands relies on the built-in rules.
  // One that only names nvcc leaves the commands to a file that it includes.
  bool needs_include = makefile.uses_launcher || any_line_matches(&makefile, "-lcu(da|blas|fft)") ||
                       (any_line_matches(&makefile, "=\\s*(\\S*/)?nvcc\\b") &&
                        any_line_matches(&makefile, "^\\s*-?include\\s"));
  if (needs_include && !any_line_matches(&makefile, "^include .*/hip\\.mk")) add_include(rewrite);
}
