// Maps hand-written kernels from their tokens, so it needs no CUDA install. A kernel's code is its
// body and whatever functions and macros that reaches, in the file and its neighbouring headers.
#include "cutlass/map.h"

#include "base/embedded.h"
#include "port/port.h"
#include "source/cutlass_sites.h"
#include "source/evaluate.h"
#include "source/functions.h"

enum { MOST_HEADERS = 64, MOST_PARAMETERS = 32 };

typedef struct {
  const char *area, *cuda, *cdna, *rdna;
  GRegex *pattern;
} Mechanism;

typedef struct {
  Span span;
  const Source *source;
} Code;

typedef struct {
  const Source *source;
  GPtrArray *headers;
  GArray *mechanisms;
  GHashTable *definitions; // A name's token to the GArray of Code that it has.
  Constants *constants;
} Unit;

typedef struct {
  const Unit *unit;
  const Function *function;
  GArray *code;        // Code: all that it reaches.
  const Token *launch; // The <<< of its first launch, or NULL.
  Span parameters[MOST_PARAMETERS], arguments[MOST_PARAMETERS]; // Of its template, at that launch.
  unsigned bound;
} Kernel;

static void add_mechanism(char **fields, void *mechanisms) {
  Mechanism mechanism = {fields[0], fields[2], fields[3], fields[4] ? fields[4] : fields[3],
                         g_regex_new(fields[1], G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL)};
  g_array_append_val((GArray *)mechanisms, mechanism);
}

static void define(Unit *unit, const Token *name, Code code) {
  GArray *known = g_hash_table_lookup(unit->definitions, name);
  if (!known) {
    known = g_array_new(false, false, sizeof(Code));
    g_hash_table_insert(unit->definitions, (void *)name, known);
  }
  g_array_append_val(known, code);
}

static void add_source(Unit *unit, const Source *source) {
  g_autoptr(GArray) functions = functions_find(source);
  for (unsigned i = 0; i < functions->len; i++) {
    const Function *f = &g_array_index(functions, Function, i);
    if (!f->kernel) define(unit, f->name, (Code){{f->parameters, token_match(f->body)}, source});
  }
  for (unsigned i = 0; i < source->macros->len; i++) {
    const Macro *macro = &g_array_index(source->macros, Macro, i);
    define(unit, macro->name, (Code){macro->body, source});
  }
  constants_add(unit->constants, source);

  g_autofree char *folder = g_path_get_dirname(source->path);
  for (unsigned i = 0; i < source->includes->len && unit->headers->len < MOST_HEADERS; i++) {
    const Token *name = g_array_index(source->includes, const Token *, i);
    if (*name->text != '"' || name->length < 3) continue;
    g_autofree char *relative = g_strndup(name->text + 1, name->length - 2);
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    bool known = false;
    for (unsigned h = 0; h < unit->headers->len; h++)
      known |= g_str_equal(((Source *)unit->headers->pdata[h])->path, path);
    Source *header = known ? NULL : source_read(path, NULL);
    if (!header) continue;
    g_ptr_array_add(unit->headers, header);
    add_source(unit, header);
  }
}

static void reach(Kernel *kernel) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Code own = {{kernel->function->first, token_match(kernel->function->body)}, kernel->unit->source};
  g_array_append_val(kernel->code, own);
  for (unsigned i = 0; i < kernel->code->len; i++) {
    Span span = g_array_index(kernel->code, Code, i).span;
    for (const Token *token = span.begin; token < span.end; token++) {
      GArray *callees = g_hash_table_lookup(kernel->unit->definitions, token);
      if (callees && g_hash_table_add(seen, callees))
        g_array_append_vals(kernel->code, callees->data, callees->len);
    }
  }
}

static void find_launch(Kernel *kernel) {
  Span tokens = kernel->unit->source->tokens;
  const Token *first = kernel->function->first;
  for (const Token *token = tokens.begin; token < tokens.end && !kernel->launch; token++) {
    const Token *name = token->kind == TOKEN_LAUNCH_OPEN ? source_launch(token).name : NULL;
    if (!name || !token_equal(name, kernel->function->name)) continue;
    kernel->launch = token;
    if (!token_is(first, "template") || !token_is(name + 1, "<")) continue;
    unsigned given = template_arguments(name + 1, kernel->arguments, MOST_PARAMETERS);
    unsigned declared = template_arguments(first + 1, kernel->parameters, MOST_PARAMETERS);
    kernel->bound = MIN(MIN(given, declared), MOST_PARAMETERS);
  }
}

static const Span *template_argument(const Kernel *kernel, const Token *name) {
  for (unsigned i = 0; i < kernel->bound; i++) {
    const Token *equals = span_find(kernel->parameters[i], "=");
    if (token_equal((equals ? equals : kernel->parameters[i].end) - 1, name))
      return &kernel->arguments[i];
  }
  return NULL;
}

static Constant resolve(Evaluator *evaluator, const Token *name, bool defined) {
  const Kernel *kernel = evaluator->context;
  const Span *argument = template_argument(kernel, name);
  const GArray *values = constants_definitions(kernel->unit->constants, name);
  if (defined) return (Constant){0};
  if (argument) return constants_evaluate(kernel->unit->constants, *argument);
  return values && values->len == 1
             ? evaluate(evaluator, g_array_index(values, Span, 0))
             : constants_evaluate(kernel->unit->constants, (Span){name, name + 1});
}

// 0 if it is unknown.
static gint64 value_of(const Kernel *kernel, Span span) {
  Constant value = evaluate(&(Evaluator){resolve, (void *)kernel, 0}, span);
  return value.known && value.number > 0 && value.number < 1 << 24 ? value.number : 0;
}

static const char *value_text(const Kernel *kernel, Span span) {
  g_autofree char *text = span_text(span);
  return value_of(kernel, span) ? phrase("%d", (int)value_of(kernel, span)) : g_intern_string(text);
}

// The launch's block: a number, dim3(...), or a dim3 variable that was declared before it.
static gint64 block_threads(const Kernel *kernel) {
  Span shape[2], extents[3];
  if (!kernel->launch || token_arguments(kernel->launch, shape, 2) < 2) return 0;
  unsigned count = launch_extents(kernel->unit->source, shape[1], extents);
  double threads = 1;
  for (unsigned i = 0; i < count; i++) threads *= (double)value_of(kernel, extents[i]);
  return threads <= 1024 ? (gint64)threads : 0;
}

typedef struct {
  const Token *name;
  const char *text;          // float tile[32][33]
  gint64 bytes, first, last; // And its outermost and innermost extents. 0 is unknown.
  unsigned rank;
} Array;

static Array read_array(const Kernel *kernel, Span type, const Token *name) {
  const Span *argument = template_argument(kernel, type.end - 1);
  g_autofree char *head = span_text(argument ? *argument : type);
  Array array = {name, phrase("%s %.*s", head, (int)name->length, name->text),
                 .bytes = type_size(argument ? *argument : type)};
  for (const Token *open = name + 1; token_is(open, "["); open = token_skip(open)) {
    array.last = value_of(kernel, token_inside(open));
    if (!array.rank++) array.first = array.last;
    array.bytes = MIN(array.bytes * array.last, (gint64)1 << 32);
    array.text = phrase("%s[%s]", array.text, value_text(kernel, token_inside(open)));
  }
  return array;
}

// The variables of the declaration that goes on at `token`, after any qualifiers.
static void read_arrays(const Kernel *kernel, const Token *token, GArray *arrays) {
  while (token_in(token, "__align__ alignas volatile static extern"))
    token = token_is(token + 1, "(") ? token_skip(token + 1) : token + 1;
  Span type = {token, NULL};
  for (; token->kind != TOKEN_END && !token_in(token, "; { } ="); token = token_skip(token)) {
    if (token_is(token, "<") && token_match_angle(token)) token = token_match_angle(token);
    if (token->kind != TOKEN_NAME || token == type.begin || !token_in(token + 1, "[ , ;")) continue;
    if (!type.end) type.end = token;
    Array array = read_array(kernel, type, token);
    g_array_append_val(arrays, array);
  }
}

static bool is_xor_indexed(const Kernel *kernel, const Token *name) {
  Span body = token_inside(kernel->function->body);
  for (const Token *token = body.begin; token < body.end; token++) {
    if (!token_equal(token, name)) continue;
    for (const Token *open = token + 1; token_is(open, "["); open = token_skip(open))
      if (span_find(token_inside(open), "^")) return true;
  }
  return false;
}

static gint64 map_shared(const Kernel *kernel, Mapping *mapping) {
  g_autoptr(GArray) arrays = g_array_new(false, false, sizeof(Array));
  for (unsigned i = 0; i < kernel->code->len; i++) {
    Span span = g_array_index(kernel->code, Code, i).span;
    for (const Token *token = span.begin; token < span.end; token++)
      if (token_is(token, "__shared__")) read_arrays(kernel, token + 1, arrays);
  }
  gint64 total = 0;
  for (unsigned i = 0; i < arrays->len; i++) {
    const Array *array = &g_array_index(arrays, Array, i);
    bool padded = array->rank > 1 && array->last > 8 && array->last % 16;
    const char *layout = is_xor_indexed(kernel, array->name) ? ", XOR-swizzled"
                         : padded                            ? ", padded"
                                                             : "";
    total += array->bytes;
    mapping_mechanism(
        mapping, "shared", array->name->line,
        phrase("%s%s%s", array->text, layout,
               array->bytes ? phrase(", %" G_GINT64_FORMAT " bytes", array->bytes) : ""),
        phrase("the same array in LDS, over %u banks%s", mapping->arch->banks,
               *layout ? ". Lanes share a pass differently: `waveport review` counts the conflicts"
                       : ""));
    if (array->rank > 1 && array->first >= 2 && array->first <= 5)
      mapping_mechanism(mapping, "stages", array->name->line,
                        phrase("%d buffers of %.*s", (int)array->first, (int)array->name->length,
                               array->name->text),
                        "the same buffers in LDS");
  }
  Span shape[3];
  if (kernel->launch && token_arguments(kernel->launch, shape, 3) >= 3 &&
      !token_is(shape[2].begin, "0")) {
    mapping_mechanism(
        mapping, "shared", kernel->launch->line,
        phrase("%s bytes more at launch", value_text(kernel, shape[2])),
        phrase("dynamic LDS, within %u bytes in all", mapping->arch->shared_per_block));
    total += value_of(kernel, shape[2]);
  }
  return total;
}

// fragment<accumulator, M, N, K, T> name[rows][columns] is a warp's tile.
static void map_warp_tile(const Kernel *kernel, const Token *open, Mapping *mapping) {
  Span arguments[4];
  if (template_arguments(open, arguments, 4) < 4 || !span_find(arguments[0], "accumulator")) return;
  Array array = read_array(kernel, (Span){open - 1, open}, token_match_angle(open) + 1);
  mapping_mechanism(mapping, "tiles", open->line,
                    phrase("%s in each warp, of %sx%sx%s", array.text,
                           value_text(kernel, arguments[1]), value_text(kernel, arguments[2]),
                           value_text(kernel, arguments[3])),
                    "the same tile for each 32 lanes");
}

static void map_tiles(const Kernel *kernel, gint64 threads, Mapping *mapping) {
  unsigned lanes = mapping->arch->lanes, waves = (threads + lanes - 1) / lanes;
  if (threads) {
    mapping_mechanism(mapping, "tiles", kernel->launch->line,
                      phrase("blocks of %d threads", (int)threads),
                      phrase("workgroups of %u wave%s%s", waves, waves == 1 ? "" : "s",
                             threads % lanes ? ", the last partly empty" : ""));
    mapping_parameter(mapping, "warps", phrase("%d of 32 lanes", (int)(threads + 31) / 32),
                      phrase("%u of %u lanes", waves, lanes), "a wave holds two of CUDA's warps");
  }
  Span body = token_inside(kernel->function->body);
  for (const Token *token = body.begin; token < body.end; token++) {
    if (token_is(token, "fragment") && token_is(token + 1, "<"))
      map_warp_tile(kernel, token + 1, mapping);
    if (!token_in(token, "float double int half __half") || !token_in(token - 1, "; { }") ||
        !token_is(token + 2, "["))
      continue;
    mapping_mechanism(
        mapping, "tiles", token->line,
        phrase("%s in each thread", read_array(kernel, (Span){token, token + 1}, token + 1).text),
        "vector registers, where its indices are constant");
  }
}

// An instruction's own text says more than its family does: its shape, or its depth.
static const char *detail_of(const char *text) {
  g_autoptr(GRegex) detail = g_regex_new("m\\d+n\\d+k\\d+|wait_group \\d+", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(detail, text, 0, &match)) return *text == '"' ? "" : phrase(": %s", text);
  g_autofree char *found = g_match_info_fetch(match, 0);
  return phrase(": %s", found);
}

static void map_mechanisms(const Kernel *kernel, Mapping *mapping) {
  const GArray *mechanisms = kernel->unit->mechanisms;
  g_autofree const Token **first = g_new0(const Token *, mechanisms->len);
  g_autofree bool *elsewhere = g_new0(bool, mechanisms->len);
  g_autoptr(GHashTable) seen = g_hash_table_new(token_hash, token_hash_equal);
  for (unsigned i = 0; i < kernel->code->len; i++) {
    const Code *code = &g_array_index(kernel->code, Code, i);
    for (const Token *token = code->span.begin; token < code->span.end; token++) {
      if ((token->kind != TOKEN_NAME && token->kind != TOKEN_STRING) ||
          !g_hash_table_add(seen, (void *)token))
        continue;
      for (unsigned m = 0; m < mechanisms->len; m++) {
        if (!g_regex_match_full(g_array_index(mechanisms, Mechanism, m).pattern, token->text,
                                token->length, 0, 0, NULL, NULL))
          continue;
        if (!first[m]) first[m] = token, elsewhere[m] = code->source != kernel->unit->source;
        if (token->kind == TOKEN_NAME || !memchr(token->text, ';', MAX(token->length, 5) - 5))
          break;
      }
    }
  }
  bool tensor = false;
  for (unsigned m = 0; m < mechanisms->len; m++) {
    const Mechanism *mechanism = &g_array_index(mechanisms, Mechanism, m);
    if (!first[m]) continue;
    g_autofree char *text = token_text(first[m]);
    tensor |= g_str_equal(mechanism->area, "tensor");
    mapping_mechanism(mapping, mechanism->area, elsewhere[m] ? 0 : first[m]->line,
                      phrase("%s%s", mechanism->cuda, detail_of(text)),
                      mapping->arch->lanes == 64 ? mechanism->cdna : mechanism->rdna);
  }
  if (!tensor) mapping_mechanism(mapping, "tensor", 0, "no tensor cores", "the vector ALUs");
}

static bool is_in_kernel(const Kernel *kernel, Place place) {
  g_autofree char *name = g_path_get_basename(place.file ? place.file : "");
  for (unsigned i = 0; i < kernel->code->len; i++) {
    const Code *code = &g_array_index(kernel->code, Code, i);
    if (code->span.begin < code->span.end && place.line >= code->span.begin->line &&
        place.line <= code->span.end[-1].line && g_str_has_suffix(code->source->path, name))
      return true;
  }
  return false;
}

static void map_kernel(const Kernel *kernel, const Arch *arch, const Report *audit,
                       Report *report) {
  const Token *name = kernel->function->name;
  Place place = source_place(kernel->unit->source, name);
  Mapping mapping = mapping_begin(phrase("%.*s", (int)name->length, name->text), place, arch);
  gint64 threads = block_threads(kernel);
  map_tiles(kernel, threads, &mapping);
  gint64 shared = map_shared(kernel, &mapping);
  map_mechanisms(kernel, &mapping);

  const char *correctness =
      "`waveport port` finds nothing against it. Not run: use `waveport verify`";
  const char *hotspots = "";
  for (unsigned i = audit->findings->len; i-- > 0;) {
    const Finding *finding = audit->findings->pdata[i];
    if (finding->severity == SEVERITY_ERROR)
      correctness = phrase("its file does not port as it is: line %u: %s", finding->place.line,
                           finding->message);
  }
  for (unsigned i = audit->findings->len; i-- > 0;) {
    const Finding *finding = audit->findings->pdata[i];
    if (!is_in_kernel(kernel, finding->place)) continue;
    const char *said = phrase("line %u: %s", finding->place.line, finding->message);
    if (finding->severity == SEVERITY_ERROR)
      correctness = phrase("it does not port as it is: %s", said);
    if (g_str_equal(finding->rule, "hotspot")) hotspots = phrase(". A hotspot is at %s", said);
  }
  if (shared > arch->shared_per_block)
    correctness = phrase("it cannot launch: it needs %" G_GINT64_FORMAT " bytes of LDS, of %u",
                         shared, arch->shared_per_block);
  Occupancy occupancy =
      arch_occupancy(arch, (KernelResources){threads, .shared_bytes = MIN(shared, 1 << 30)});
  mapping_end(&mapping, correctness,
              phrase("not measured%s%s",
                     threads ? phrase(". At most %u waves for each SIMD, limited by %s",
                                      occupancy.warps_per_simd, occupancy.limiter)
                             : "",
                     hotspots),
              report);
}

static bool map_unit(const Unit *unit, const MapOptions *options, unsigned *count, Report *report,
                     GError **error) {
  g_autoptr(GArray) functions = functions_find(unit->source);
  for (unsigned a = 0; a < options->arch_count; a++) {
    const Arch *arch = options->archs[a];
    g_autoptr(Report) audit = report_new("audit");
    PortOptions how = {PORT_AUDIT, .quiet = true, .archs = &arch, .arch_count = 1};
    if (!port_run(unit->source->path, &how, audit, error)) return false;
    for (unsigned i = 0; i < functions->len; i++) {
      const Function *function = &g_array_index(functions, Function, i);
      if (!function->kernel || (options->name && !token_is(function->name, options->name)))
        continue;
      g_autoptr(GArray) code = g_array_new(false, false, sizeof(Code));
      Kernel kernel = {unit, function, .code = code};
      reach(&kernel);
      find_launch(&kernel);
      map_kernel(&kernel, arch, audit, report);
      ++*count;
    }
  }
  return true;
}

bool map_kernels(const Source *source, const MapOptions *options, unsigned *count, Report *report,
                 GError **error) {
  g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
  g_autoptr(GArray) mechanisms = g_array_new(false, false, sizeof(Mechanism));
  g_autoptr(GHashTable) definitions =
      g_hash_table_new_full(token_hash, token_hash_equal, NULL, (GDestroyNotify)g_array_unref);
  g_autoptr(Constants) constants = constants_new();
  embedded_rows("data/cutlass/mechanisms.tsv", 5, add_mechanism, mechanisms);
  Unit unit = {source, headers, mechanisms, definitions, constants};
  add_source(&unit, source);
  bool done = map_unit(&unit, options, count, report, error);
  for (unsigned i = 0; i < mechanisms->len; i++)
    g_regex_unref(g_array_index(mechanisms, Mechanism, i).pattern);
  return done;
}
