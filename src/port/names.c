// Ports every use of a name in the table, in every branch and macro body, and notes what names.h
// must define for it. A name that the project declares for itself is not API.
#include "port/passes.h"
#include "port/variables.h"

// What this file knows about one row.
typedef struct {
  bool is_macro, is_declared, is_hidden; // By the project, here or in a related file.
  bool is_always_macro;                  // And not only in some builds.
  bool has_header, explained;
  const Token *hidden_until; // The end of a scope in which the project's own declaration counts.
} Usage;

typedef struct {
  PortUnit *unit;
  GHashTable *usages; // NameRow to Usage
} Names;

static Usage *usage_of(Names *names, const NameRow *row) {
  Usage *usage = g_hash_table_lookup(names->usages, row);
  if (!usage) g_hash_table_insert(names->usages, (void *)row, usage = g_new0(Usage, 1));
  return usage;
}

static void learn_declarations(Names *names, const TreeFile *file, bool visible) {
  for (unsigned i = 0; i < file->macros->len; i++)
    usage_of(names, file->macros->pdata[i])->is_macro = true;
  bool is_read =
      file->is_always_included || file == names->unit->state->file || !file->includers->len;
  for (unsigned i = 0; is_read && i < file->certain->len; i++)
    usage_of(names, file->certain->pdata[i])->is_always_macro = true;
  for (unsigned i = 0; i < file->declared->len; i++)
    usage_of(names, file->declared->pdata[i])->is_declared = true;
  for (unsigned i = 0; visible && i < file->hiding->len; i++)
    usage_of(names, file->hiding->pdata[i])->is_hidden = true;
}

// As in cudaMemcpyKind::cudaMemcpyDefault, which is the API's own name all the same.
static bool is_in_api_enum(const Token *name) {
  return token_is(name - 1, "::") && name[-2].kind == TOKEN_NAME && table_name(name - 2) &&
         (token_starts_with(name - 2, "cu") || token_starts_with(name - 2, "CU") ||
          token_starts_with(name - 2, "n"));
}

static bool is_qualified(const Token *name) {
  if (is_in_api_enum(name)) return false;
  return token_in(name - 1, ". ->") ||
         (token_is(name - 1, "::") && !token_in(name - 2, "return else") &&
          (name[-2].kind == TOKEN_NAME || token_in(name - 2, "> >>")));
}

// For `#ifdef X`, `#ifndef X`, `defined X` and `defined(X)`, the word that tests. Otherwise NULL.
static const Token *tested_by(const Token *name) {
  const Token *word = name - 1 - token_is(name - 1, "(");
  return name->in_directive && token_in(word, "ifdef ifndef defined") ? word : NULL;
}

// CUDA's structs and enums that are typedefs on AMD, and are declared before any file's own code.
static bool is_only_typedef(const NameRow *row) {
  return token_starts_with(&row->cuda, "cudaExternal") ||
         token_in(&row->cuda,
                  "cudaGraphicsResource cudaLibraryOption cublasContext cusparseContext "
                  "cusolverDnContext curandStateXORWOW curandStatePhilox4_32_10");
}

static void drop_tag(PortUnit *unit, const Token *name) {
  const Token *tag = name - 1;
  if (token_is(tag - 2, "WAVEPORT_ON_NVIDIA")) return;
  port_keep_for_nvidia(unit, (Span){tag, token_is(name + 1, ";") ? name + 2 : name});
}

static void use(PortUnit *unit, const NameRow *row, unsigned flag) {
  if (row->kind != NAME_GUARD && table_renames(row))
    g_atomic_int_or(&unit->state->tree->uses[row->index], flag);
  unit->state->needs_portable = true;
}

// A version's stand-in is always defined, and is zero in #if wherever the original is undefined.
static void rewrite_version_test(PortUnit *unit, const Token *word, const Token *name,
                                 const NameRow *row) {
  g_autofree char *text = g_strdup_printf(token_is(word, "defined") ? "(%s > 0)"
                                          : token_is(word, "ifdef") ? "if %s"
                                                                    : "if !%s",
                                          row->target.text);
  edits_replace(unit->edits, (Span){word, name + 1 + token_is(name - 1, "(")}, text);
}

static bool is_renamed(const Tree *tree, const NameRow *row) {
  if (row->kind == NAME_GUARD || row->kind == NAME_FORCE) return true;
  return !tree->options->cuda_names && row->kind != NAME_UNUSED &&
         g_hash_table_lookup(tree->spellings, &row->target) == row;
}

static void respell(PortUnit *unit, const Token *name, const NameRow *row) {
  const Token *test = row->kind == NAME_GUARD ? NULL : tested_by(name);
  bool is_version = row->kind == NAME_FORCE && g_str_equal(row->category, "guard");
  if (!table_renames(row)) return;
  if (!is_renamed(unit->state->tree, row) || (test && !is_version)) {
    if (row->kind != NAME_FORCE) use(unit, row, USE_KEPT);
    return;
  }
  use(unit, row, USE_RENAMED);
  if (test)
    rewrite_version_test(unit, test, name, row);
  else
    edits_replace(unit->edits, (Span){name, name + 1}, row->target.text);
}

// Whether a build file beside or above this one has nvcc make modules, which the ported build turns
// into AMD code objects.
static bool build_makes_modules(const PortUnit *unit) {
  static const char *const build_files[] = {"CMakeLists.txt", "Makefile"};
  const char *path = unit->state->file->entry->path;
  for (int length = strlen(path); length >= 0; length--) {
    if (length && path[length - 1] != '/') continue;
    for (unsigned i = 0; i < G_N_ELEMENTS(build_files); i++) {
      g_autofree char *name = g_strdup_printf("%.*s%s", length, path, build_files[i]);
      const TreeFile *build = g_hash_table_lookup(unit->state->tree->by_path, name);
      g_autofree char *text = build ? file_read(build->shown, FILE_TEXT_LIMIT, NULL, NULL) : NULL;
      if (text &&
          g_regex_match_simple("\\s--?(ptx|cubin|fatbin)\\b|_(PTX|CUBIN|FATBIN)_COMPILATION", text,
                               G_REGEX_RAW, 0))
        return true;
    }
  }
  return false;
}

// Advice on a wrapper says what a plain rename would have got wrong. On a name that is only
// renamed, it says what does differ.
static void explain(PortUnit *unit, const Token *at, const NameRow *row, Usage *usage) {
  // A table of messages names every status, and expects none.
  if (usage->explained || !row->advice ||
      (token_is(at - 1, "case") && token_in(at + 2, "return case")))
    return;
  usage->explained = true;
  if (token_starts_with(&row->cuda, "cuModuleLoad") && build_makes_modules(unit)) return;
  if (row->kind == NAME_API || row->kind == NAME_SAME)
    port_report(unit, at, SEVERITY_WARNING, "differs", "%s: %s", row->cuda.text, row->advice);
  else if (unit->state->tree->options->mode == PORT_AUDIT)
    port_report(unit, at, SEVERITY_NOTE, "changes-meaning",
                "%s would not keep its meaning if only renamed, so the port replaces it. %s",
                row->cuda.text, row->advice);
}

static void account(PortUnit *unit, const Token *at, const NameRow *row, Usage *usage) {
  bool live = port_is_live(unit, at);
  if (row->kind == NAME_NONE) {
    if (!live || usage->is_declared || tested_by(at)) return;
    port_record(unit, at, row->category, row->cuda.text, EFFORT_REWRITE);
    port_unsupported(unit, at, "no-equivalent", table_advice(row), "%s has no HIP equivalent",
                     row->cuda.text);
    return;
  }
  if (!usage->is_declared || table_renames(row))
    port_record(unit, at, row->category, row->cuda.text, EFFORT_MECHANICAL);
  if (live && !usage->is_declared) explain(unit, at, row, usage);
  if (row->header && !usage->has_header && unit->state->reach[at->branch] & REACH_AMD) {
    port_need_header(unit, row->header);
    usage->has_header = true;
  }
}

void names_use_pasted(PortUnit *unit, const Token *at, const NameRow *row, bool is_certain) {
  // A guard in the macro would stop all its other uses too. This one names nothing, and so fails.
  if (at->in_directive)
    g_hash_table_add(unit->state->guarded, (void *)port_guard_position(unit, at));
  account(unit, at, row, &(Usage){.explained = !is_certain});
  use(unit, row, USE_KEPT);
  // An argument that is a name in its own right has been renamed before it is pasted.
  if (is_renamed(unit->state->tree, row)) use(unit, row, USE_RENAMED);
}

static bool is_own_name(Names *names, const Token *name, const NameRow *row, Usage *usage) {
  if (row->kind == NAME_GUARD) return token_in(name - 1, "define undef");
  if (usage->is_macro || usage->is_hidden || name < usage->hidden_until) return true;
  if (token_is(name - 1, "##") || token_is(name + 1, "##")) return true;
  Declares declares = declaration_at(name);
  if (declares == DECLARES_MACRO || token_is(name - 1, "undef")) return true;
  if (declares == DECLARES_OBJECT && declaration_stands_in(names->unit->source, name, row))
    return true;
  // A method or a namespace's function of that name is reached through a qualifier too.
  if (declares == DECLARES_OBJECT ||
      (declares == DECLARES_FUNCTION && token_parent(name) && row->kind != NAME_API &&
       table_renames(row) && token_parent(name)[-1].kind != TOKEN_STRING)) {
    if (!port_is_live(names->unit, name)) return true;
    usage->hidden_until = declaration_scope_end(names->unit, name);
    return true;
  }
  return is_qualified(name) && !(row->kind == NAME_API && usage->is_declared);
}

// A file that includes HIP's header in every build is for AMD alone.
static bool is_written_in_hip(const PortUnit *unit) {
  const GArray *includes = unit->source->includes;
  for (unsigned i = 0; i < includes->len; i++) {
    const Token *header = g_array_index(includes, const Token *, i);
    if (token_starts_with(header, "<hip/") && header->branch <= guard_branch(unit->source))
      return true;
  }
  return false;
}

// A name that is already spelled for HIP, as in an earlier port or in code added to one.
static void adopt(Names *names, const Token *name) {
  PortUnit *unit = names->unit;
  const NameRow *row = table_name_by_target(name);
  if (!row || port_is_amd_only(unit, name) || source_kind(unit->source->path) == SOURCE_HIP) return;
  const NameRow *chosen = g_hash_table_lookup(unit->state->tree->spellings, name);
  if (chosen) row = chosen;
  if (row->kind == NAME_API && (!unit->state->tree->is_port || is_written_in_hip(unit))) return;
  use(unit, row, USE_RENAMED);
  Usage *usage = usage_of(names, row);
  if (row->header && !usage->has_header && unit->state->reach[name->branch] & REACH_AMD) {
    port_need_header(unit, row->header);
    usage->has_header = true;
  }
}

void pass_names(PortUnit *unit) {
  g_autoptr(GHashTable) usages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  Names names = {unit, usages};
  learn_declarations(&names, unit->state->file, false);
  for (int upwards = 0; upwards <= 1; upwards++) {
    g_autoptr(GPtrArray) related = tree_closure(unit->state->file, upwards);
    for (unsigned i = 0; i < related->len; i++)
      learn_declarations(&names, related->pdata[i], !upwards);
  }

  for (const Token *name = unit->source->tokens.begin; name < unit->source->tokens.end; name++) {
    if (name->kind != TOKEN_NAME) continue;
    const NameRow *row = table_name(name);
    if (!row) {
      if (strchr("hHwWm", *name->text)) adopt(&names, name);
      continue;
    }
    const Macro *macro = source_macro_at(unit->source, name);
    Usage *usage = usage_of(&names, row);
    if (macro && macro_parameter_index(macro, name) >= 0) continue;
    if (port_is_amd_only(unit, name)) {
      // The project's own HIP may count on a mapping that these builds do not read.
      if (row->kind == NAME_API && !row->header && !usage->is_macro && !usage->is_declared &&
          !name->in_directive && !declaration_at(name) && !is_qualified(name))
        use(unit, row, USE_KEPT);
      continue;
    }
    // Builds for other GPUs, or for none, often define CUDA's names. The rest need the real ones.
    if (usage->is_macro && !usage->is_always_macro && !declaration_at(name) && !tested_by(name) &&
        (row->kind == NAME_API || row->kind == NAME_WRAP)) {
      account(unit, name, row, usage);
      use(unit, row, USE_KEPT);
    }
    if (is_own_name(&names, name, row, usage)) continue;
    account(unit, name, row, usage);
    respell(unit, name, row);
    if (token_in(name - 1, "struct enum") && is_only_typedef(row)) drop_tag(unit, name);
  }
}
