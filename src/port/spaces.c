// nvcc adds up the __host__ and __device__ of all of a function's declarations. Clang counts them
// as part of the signature, so each declaration gets those that it lacks. The survey notes every
// declaration that may have some, and every macro that may stand for them.
#include "port/declarations.h"
#include "port/passes.h"
#include "port/progress/far_launches.h"

enum { SPACE_DEVICE = 1, SPACE_HOST = 2, SPACE_KERNEL = 4 };
enum { MAX_MACRO_TOKENS = 16, MAX_MACRO_DEPTH = 4 };

// A declaration's specifiers, or a macro's body.
typedef struct {
  const TreeFile *file;
  unsigned spaces;
  const char *macros[2]; // Interned names in it that may bring more.
  bool is_definition;    // Two of those are in different #if branches.
} Specifiers;

static unsigned space_named(const Token *word) {
  return token_is(word, "__device__")   ? SPACE_DEVICE
         : token_is(word, "__host__")   ? SPACE_HOST
         : token_is(word, "__global__") ? SPACE_KERNEL
                                        : 0;
}

static bool may_be_macro(const Token *word) {
  return word->kind == TOKEN_NAME && word->length > 1 && !token_starts_with(word, "WAVEPORT_") &&
         (token_is_capitals(word) ||
          (*word->text == '_' && !token_in(word, "__forceinline__ __inline__ __attribute__")));
}

static Specifiers specifiers_in(Tree *tree, const TreeFile *file, Span span) {
  Specifiers found = {.file = file};
  unsigned count = 0;
  for (const Token *word = span.begin; word < span.end; word++) {
    if (token_is(word, "WAVEPORT_ON_NVIDIA")) word = token_skip(word + 1) - 1;
    found.spaces |= space_named(word);
    if (space_named(word) || !may_be_macro(word) || count == G_N_ELEMENTS(found.macros)) continue;
    g_autofree char *name = token_text(word);
    found.macros[count++] = tree_intern(tree, name);
  }
  return found;
}

// Takes `key`: a signature, or a macro's name.
static void note(Tree *tree, char *key, Specifiers specifiers) {
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  GArray *namesakes = g_hash_table_lookup(tree->signatures, key);
  if (namesakes)
    g_free(key);
  else
    g_hash_table_insert(tree->signatures, key,
                        namesakes = g_array_new(false, false, sizeof specifiers));
  // Overloads and repeats mostly say the same.
  const Specifiers *last =
      namesakes->len ? &g_array_index(namesakes, Specifiers, namesakes->len - 1) : NULL;
  if (!last || last->file != specifiers.file || last->spaces != specifiers.spaces ||
      last->is_definition != specifiers.is_definition ||
      memcmp(last->macros, specifiers.macros, sizeof last->macros) != 0)
    g_array_append_val(namesakes, specifiers);
}

static bool starts_specifiers(const Token *word) {
  return word[-1].in_directive || word[-1].kind == TOKEN_END ||
         token_in(word - 1, "; { } : > static inline virtual explicit friend");
}

const Token *spaces_note(Tree *tree, const TreeFile *file, const Token *word) {
  if (word->in_directive || !may_be_macro(word) ||
      (!space_named(word) && (!starts_specifiers(word) || token_in(word + 1, "( ="))))
    return word;
  const Token *open = declaration_parameters(word);
  Declaration declaration;
  if (!open || !declaration_read(open, &declaration)) return word;
  Specifiers specifiers = specifiers_in(tree, file, declaration.specifiers);
  specifiers.is_definition = declaration.is_definition;
  if (specifiers.spaces & SPACE_KERNEL && declaration.is_definition)
    far_note_kernel(tree, file, declaration.name.begin);
  if (!declaration.is_defaulted) note(tree, declaration_signature(&declaration), specifiers);
  if (declaration.is_template && !declaration.is_instance)
    note(tree, declaration_template_name(&declaration), specifiers);
  return open;
}

void spaces_note_macro(Tree *tree, const TreeFile *file, const Macro *macro) {
  if (macro->parameters || macro->body.begin->kind != TOKEN_NAME ||
      macro->body.end - macro->body.begin > MAX_MACRO_TOKENS)
    return;
  Specifiers specifiers = specifiers_in(tree, file, macro->body);
  if (specifiers.spaces || specifiers.macros[0]) note(tree, token_text(macro->name), specifiers);
}

typedef struct {
  PortUnit *unit;
  GHashTable *related; // The files that it shares a translation unit with, once that is asked.
} Spaces;

static bool is_related(Spaces *pass, const TreeFile *file) {
  if (file == pass->unit->state->file) return true;
  if (!pass->related) {
    pass->related = g_hash_table_new(NULL, NULL);
    for (int upwards = 0; upwards <= 1; upwards++) {
      g_autoptr(GPtrArray) files = tree_closure(pass->unit->state->file, upwards);
      for (unsigned i = 0; i < files->len; i++) g_hash_table_add(pass->related, files->pdata[i]);
    }
  }
  return g_hash_table_contains(pass->related, file);
}

// A macro is often empty for host compilers. Of its other definitions, what all have counts.
static unsigned expanded_spaces(Spaces *pass, const Specifiers *specifiers, unsigned depth) {
  unsigned spaces = specifiers->spaces;
  for (unsigned i = 0; i < G_N_ELEMENTS(specifiers->macros) && specifiers->macros[i]; i++) {
    const GArray *bodies =
        g_hash_table_lookup(pass->unit->state->tree->signatures, specifiers->macros[i]);
    unsigned common = ~0u;
    for (unsigned k = 0; bodies && k < bodies->len && depth < MAX_MACRO_DEPTH; k++) {
      const Specifiers *body = &g_array_index(bodies, Specifiers, k);
      unsigned found = is_related(pass, body->file) ? expanded_spaces(pass, body, depth + 1) : 0;
      if (found) common &= found;
    }
    if (~common) spaces |= common;
  }
  return spaces;
}

// What the function's other declarations say.
static unsigned declared_spaces(Spaces *pass, const Declaration *declaration) {
  g_autofree char *key = declaration_signature(declaration);
  const GArray *namesakes = g_hash_table_lookup(pass->unit->state->tree->signatures, key);
  unsigned spaces = 0, defined = 0;
  for (unsigned i = 0; namesakes && i < namesakes->len; i++) {
    const Specifiers *other = &g_array_index(namesakes, Specifiers, i);
    if ((other->is_definition && declaration->is_definition) || !is_related(pass, other->file))
      continue;
    unsigned found = expanded_spaces(pass, other, 0);
    // Definitions that differ are for different builds, and a prototype may go with either.
    if (other->is_definition && defined && found != defined) return 0;
    if (other->is_definition) defined = found;
    spaces |= found;
  }
  return spaces;
}

// What the templates of that name say, if they agree.
static unsigned template_spaces(Spaces *pass, const Declaration *instance) {
  g_autofree char *key = declaration_template_name(instance);
  const GArray *namesakes = g_hash_table_lookup(pass->unit->state->tree->signatures, key);
  unsigned spaces = 0;
  for (unsigned i = 0; namesakes && i < namesakes->len; i++) {
    const Specifiers *other = &g_array_index(namesakes, Specifiers, i);
    unsigned found = is_related(pass, other->file) ? expanded_spaces(pass, other, 0) : 0;
    if (spaces && found && found != spaces) return 0;
    spaces |= found;
  }
  // A kernel's instances must say so themselves, so this is one of a host function.
  return spaces & SPACE_KERNEL ? 0 : spaces;
}

static void insert_specifier(PortUnit *unit, const Declaration *declaration, const char *text) {
  edits_insert_before(unit->edits, declaration->specifiers.begin, text);
  unit->state->needs_portable = true;
}

static void add_missing(Spaces *pass, const Declaration *declaration, unsigned own, unsigned all) {
  unsigned missing = all & ~own;
  if (missing & SPACE_KERNEL && !own)
    insert_specifier(pass->unit, declaration, "WAVEPORT_ON_AMD(__global__) ");
  else if (missing && all & SPACE_DEVICE && !(all & SPACE_KERNEL))
    insert_specifier(pass->unit, declaration,
                     missing == SPACE_DEVICE ? "WAVEPORT_ON_AMD(__device__) "
                     : missing == SPACE_HOST ? "WAVEPORT_ON_AMD(__host__) "
                                             : "WAVEPORT_ON_AMD(__host__ __device__) ");
}

// Device functions that HIP defines and CUDA does not, so that programs have their own.
static bool clashes_with_hip(const Declaration *declaration) {
  const Token *name = declaration->name.begin;
  return (declaration->is_template
              ? token_in(name, "min max")
              : token_in(name, "powi powif safeAtomicAdd safeAtomicMin safeAtomicMax "
                               "unsafeAtomicAdd unsafeAtomicMin unsafeAtomicMax atomicAddNoRet "
                               "__smid __lanemask_lt __lanemask_gt __lanemask_eq __named_sync "
                               "__barrier __clock __clock64 __ballot64 wall_clock64")) &&
         !token_is(name - 1, "::") && !declaration_is_member(declaration) &&
         !span_find(declaration->specifiers, "WAVEPORT_OWN");
}

// A call that is to none of the common mathematical functions may be to the host's.
static bool may_call_host(const Function *function) {
  if (token_is(function->name - 1, "~") || token_equal(function->name - 2, function->name))
    return true; // Its members' constructors or destructors run.
  for (const Token *token = function->body; token < token_match(function->body); token++)
    if (token->kind == TOKEN_NAME && token_is(token + 1, "(") &&
        !token_starts_with(token, "make_") &&
        !token_in(token,
                  "if for while switch return sizeof int float double min max abs fabs fabsf "
                  "sqrt sqrtf exp expf log logf pow powf sin sinf cos cosf fmin fminf fmax "
                  "fmaxf floor floorf printf"))
      return true;
  return false;
}

// nvcc only warns of a host call in a __host__ __device__ function, and so does clang in an inline
// one that no kernel uses.
static void defer_host_calls(PortUnit *unit, const Declaration *declaration) {
  const Function *function = function_at(unit->functions, declaration->name.begin);
  if (!function || declaration_is_member(declaration) ||
      source_kind(unit->source->path) != SOURCE_CUDA || !may_call_host(function))
    return;
  for (const Token *word = function->first; word < function->name; word++)
    if (token_in(word, "static extern constexpr template WAVEPORT_IF_USED") ||
        (may_be_macro(word) && !space_named(word)) || memmem(word->text, word->length, "inline", 6))
      return;
  insert_specifier(unit, declaration, "WAVEPORT_IF_USED ");
}

static void port_declaration(Spaces *pass, const Declaration *declaration) {
  PortUnit *unit = pass->unit;
  Specifiers specifiers =
      specifiers_in(unit->state->tree, unit->state->file, declaration->specifiers);
  unsigned own = expanded_spaces(pass, &specifiers, 0);
  if (declaration->is_defaulted) {
    // nvcc ignores the spaces of a defaulted member.
    if (own == SPACE_DEVICE || own == SPACE_HOST)
      add_missing(pass, declaration, own, SPACE_DEVICE | SPACE_HOST);
    return;
  }
  if (declaration->is_instance) {
    add_missing(pass, declaration, own, own | template_spaces(pass, declaration));
    return;
  }
  unsigned all = own | (own & SPACE_KERNEL ? 0 : declared_spaces(pass, declaration));
  add_missing(pass, declaration, own, all);
  if (all == (SPACE_DEVICE | SPACE_HOST) && declaration->is_definition)
    defer_host_calls(unit, declaration);
  if (all & SPACE_DEVICE && clashes_with_hip(declaration))
    insert_specifier(unit, declaration, "WAVEPORT_OWN ");
}

void spaces_expand(PortUnit *unit, GArray *functions) {
  Spaces pass = {unit, NULL};
  for (unsigned i = 0; i < functions->len; i++) {
    Function *function = &g_array_index(functions, Function, i);
    if (function->kernel || function->device) continue;
    const Token *first = function->first;
    if (token_is(first, "template") && token_match_angle(first + 1))
      first = token_match_angle(first + 1) + 1;
    Specifiers specifiers =
        specifiers_in(unit->state->tree, unit->state->file, (Span){first, function->name});
    unsigned spaces = expanded_spaces(&pass, &specifiers, 0);
    function->kernel = spaces & SPACE_KERNEL;
    function->device = spaces & SPACE_DEVICE;
    function->host = spaces & SPACE_HOST;
  }
  g_clear_pointer(&pass.related, g_hash_table_unref);
}

void pass_spaces(PortUnit *unit) {
  if (source_kind(unit->source->path) == SOURCE_HOST && !strstr(unit->source->text, "__device__"))
    return;
  Spaces pass = {unit, NULL};
  Span tokens = unit->source->tokens;
  for (const Token *open = tokens.begin + 1; open < tokens.end; open++) {
    if (open->in_directive || !token_is(open, "(") || !token_match(open)) continue;
    const Function *function = function_at(unit->functions, open);
    bool is_defined = function && function->parameters == open;
    Declaration declaration;
    // An #if before it may hold the specifiers.
    if ((is_defined || !function) && declaration_read(open, &declaration) &&
        !(declaration.specifiers.begin[-1].in_directive &&
          token_is(declaration.specifiers.begin - 1, "endif")) &&
        (declaration.is_instance || (unit->state->reach[open->branch] & REACH_AMD) == REACH_AMD) &&
        !port_is_amd_only(unit, open))
      port_declaration(&pass, &declaration);
    open = token_match(is_defined ? function->body : open);
  }
  g_clear_pointer(&pass.related, g_hash_table_unref);
}
