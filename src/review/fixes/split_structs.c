// Stores a device array of structs in tiles of 32, field by field, so that a warp finds each field
// side by side. The host keeps its structs. That is possible when one function shows every use of
// the array. Its own copies convert as they go. An array that a helper filled is converted in
// place, before the first launch and back after the last.
#include "review/fixes/fixes.h"

#include "review/host/elementwise.h"
#include "review/host/query.h"

typedef struct {
  const Analysis *analysis;
  Change *change;
  const Variable *array;
  const char *type, *tile, *copy; // The struct, and the names of what is added for it.
  const Function *earliest;       // Of those that need the additions.
  Span launches;                  // From the first statement that has one to the last.
  Span count;                     // The bound on every kernel's index, if they have one.
  bool is_counted;
} Split;

// `after` follows an element. Its field gets the lane as one more subscript.
static bool split_field(const Split *split, const Token *after, const char *lane) {
  const Variable *field =
      token_in(after, ". ->") ? code_field(split->analysis->code, after + 1) : NULL;
  if (!field || count_subscripts(after + 1) != count_subscripts(field->token)) return false;
  const Token *last = subscripts_end(after + 1) - 1;
  change_replace(split->change, span_of(last), "%s[%s]", word_of(last), lane);
  return true;
}

// `S &e = p[i];` or `S *e = p + i;` comes to stand for the tile.
static bool split_alias(const Split *split, const Variable *alias, const char *tile, Span index) {
  const Code *code = split->analysis->code;
  const char *lane =
      change_fresh_name(split->change, alias->scope, text_format("%s_lane", alias->name));
  EACH_TOKEN(token, alias->scope)
  if (token != alias->token && code_variable(code, token) == alias &&
      (is_addressed(token) || !split_field(split, token + 1, lane)))
    return false;
  change_replace(split->change, alias->statement,
                 "auto %s%s = %s%s;\nconst unsigned %s = %s %% 32;", alias->is_pointer ? "*" : "&",
                 alias->name, alias->is_pointer ? "&" : "", tile, lane, operand_of(index));
  return alias->is_alone;
}

static bool split_element(Split *split, const Variable *pointer, const Token *use, Span *index) {
  const Token *first = use - is_addressed(use);
  const Variable *alias =
      token_is(first - 1, "=") ? code_declared_at(split->analysis->code, first - 2) : NULL;
  Match match;
  bool is_alias = alias && token_in(alias->token - 1, "& *") &&
                  (span_match(alias->initializer, "?address #p [ $index ]", &match) ||
                   span_match(alias->initializer, "#p + $index", &match));
  *index = is_alias ? match_get(&match, "index") : token_inside(use + 1);
  if ((!is_alias && !token_is(use + 1, "[")) || !span_is_pure(*index) ||
      span_count_name(*index, pointer->name))
    return false;
  const char *tile =
      text_format("((%s%s *)%s)[%s / 32]", span_find(pointer->type, "const") ? "const " : "",
                  split->tile, pointer->name, operand_of(*index));
  if (is_alias) return split_alias(split, alias, tile, *index);
  const char *lane = text_format("%s %% 32", operand_of(*index));
  Span element = {use, token_skip(use + 1)}, statement = statement_at(use);
  if (is_addressed(use) && !token_starts_with(use - 3, "atomic")) return false;
  if (token_is(element.end, ".")) {
    change_replace(split->change, element, "%s", tile);
    return split_field(split, element.end, lane);
  }
  if (!is_assigned(use)) {
    change_replace(split->change, element, "%s.get(%s)", tile, lane);
    return true;
  }
  change_replace(split->change, (Span){use, element.end + 1}, "%s.set(%s,", tile, lane);
  change_replace(split->change, span_of(statement.end - 1), ");");
  return token_is(element.end, "=") && token_in(use - 1, "; { } ) else");
}

static void note_count(Split *split, const HostLaunch *launch, Span index) {
  const Code *code = split->analysis->code;
  Elementwise form;
  const Variable *bound =
      elementwise_read(code, launch->kernel, &form) && form.bound.end == form.bound.begin + 1
          ? code_variable(code, form.bound.begin)
          : NULL;
  split->is_counted &= bound && bound->parameter >= 0 && index.end == index.begin + 1 &&
                       code_variable(code, index.begin) == form.index;
  if (!split->is_counted) return;
  if (span_is_empty(split->count)) split->count = launch->arguments[bound->parameter];
  split->is_counted = span_equal(split->count, launch->arguments[bound->parameter]);
}

static bool split_kernel(Split *split, const HostLaunch *launch, unsigned position) {
  const Code *code = split->analysis->code;
  const Kernel *kernel = analysis_kernel_of(split->analysis, launch);
  const Variable *pointer =
      kernel && launch->kernel ? code_parameter(code, launch->kernel, position) : NULL;
  g_autoptr(GPtrArray) launches =
      pointer ? change_launches(split->change, split->analysis, kernel) : NULL;
  if (!launches || variable_type_text(pointer) != split->type) return false;
  EACH(const HostLaunch, other, launches)
  if (!span_equal(other->arguments[position], launch->arguments[position]) ||
      code_variable(code, other->arguments[position].begin) != split->array)
    return false;
  split->earliest = MIN(split->earliest, launch->kernel);
  EACH_TOKEN(token, function_body(launch->kernel)) {
    Span index;
    EACH(const Macro, macro, code_macros_named(code, token))
    if (macro_reaches(code, macro, pointer)) return false;
    if (code_variable(code, token) != pointer) continue;
    if (!split_element(split, pointer, token, &index)) return false;
    note_count(split, launch, index);
  }
  return code_source_of(code, launch->kernel->name) == code_source_of(code, split->array->token);
}

// Rewrites the kernel, if the mention is a launch's argument.
static bool split_launch(Split *split, const Token *use, bool *is_launch) {
  EACH(const HostLaunch, launch, split->analysis->launches)
  for (unsigned i = 0; i < launch->argument_count; i++) {
    if (!span_holds(launch->arguments[i], use)) continue;
    Span statement = split->array->statement;
    while (statement.end <= use) statement = statement_at(statement.end);
    split->launches =
        (Span){split->launches.begin ? split->launches.begin : statement.begin, statement.end};
    *is_launch = true;
    return launch->arguments[i].end == launch->arguments[i].begin + 1 &&
           split_kernel(split, launch, i);
  }
  return true;
}

static bool is_freed(const Token *use) { return token_in(use - 2, "cudaFree hipFree"); }

static bool convert_in_copy(const Split *split, const Token *use) {
  const Token *open = token_parent(use);
  Span arguments[4];
  unsigned count = open ? token_arguments(open, arguments, 4) : 0;
  if (count == 2 && token_in(open - 1, "cudaMalloc hipMalloc") && is_addressed(use)) {
    change_replace(split->change, arguments[1], "%s + sizeof(%s)", operand_of(arguments[1]),
                   split->tile);
    return true;
  }
  if (count == 4 && token_in(open - 1, "cudaMemcpy hipMemcpy") && token_in(use - 1, "( ,") &&
      token_is(use + 1, ",")) {
    bool is_upload = arguments[0].begin == use;
    change_replace(split->change, span_of(open - 1), "%s", split->copy);
    return g_str_has_suffix(text_of(arguments[3]), is_upload ? "HostToDevice" : "DeviceToHost");
  }
  return is_freed(use);
}

// Returns the helper that this needs, or NULL. `uses` are the host's other than launches.
static const char *convert_in_place(const Split *split, const GPtrArray *uses) {
  Value count = split->is_counted ? value_of(split->analysis->code, split->count) : (Value){0};
  if (count.kind != VALUE_INTEGER || count.certainty != CERTAIN || count.parts[0] % 32) return NULL;
  bool is_used_later = false;
  EACH(const Token, use, uses) {
    if (span_holds(split->launches, use) || token_is(use - 1, "=")) return NULL;
    is_used_later |= use >= split->launches.end && !is_freed(use);
  }
  const char *name =
      change_fresh_name(split->change, (Span){0}, text_format("rearrange_%s", split->array->name));
  const char *call = text_format("%s(%s, %s", name, split->array->name, text_of(split->count));
  change_before(split->change, split->launches.begin, text_format("%s, true);", call));
  if (is_used_later)
    change_after(split->change, (Span){split->launches.begin, split->launches.end},
                 text_format("%s, false);", call));
  return text_format(
      "\n\n// Turns a whole number of tiles' worth of structs into tiles, or back.\n"
      "static void %1$s(%2$s *device, size_t count, bool to_tiles) {\n"
      "\t%2$s *host = new %2$s[count];\n\tconst size_t bytes = count * sizeof(%2$s);\n"
      "\tif ((to_tiles ? %4$sMemcpy(host, device, bytes, %4$sMemcpyDeviceToHost)\n"
      "\t\t\t: %3$s(host, device, bytes, %4$sMemcpyDeviceToHost)) != %4$sSuccess ||\n"
      "\t\t(to_tiles ? %3$s(device, host, bytes, %4$sMemcpyHostToDevice)\n"
      "\t\t\t: %4$sMemcpy(device, host, bytes, %4$sMemcpyHostToDevice)) != %4$sSuccess)\n"
      "\t\tabort();\n\tdelete[] host;\n}",
      name, split->type, split->copy, change_api(split->change, ""));
}

// Returns NULL unless the struct is plain.
static const char *tile_text(const Split *split, const Token *braces) {
  const char *fields = "", *gets = "", *sets = "";
  if (span_find_any(token_inside(braces), "( : * { static")) return NULL;
  g_autoptr(GPtrArray) variables = code_fields(split->analysis->code, braces);
  EACH(const Variable, field, variables) {
    if (count_subscripts(field->token) > 1) return NULL;
    bool is_array = !span_is_empty(field->extents);
    const char *own = text_format("%s%s", field->name, is_array ? "[k]" : ""),
               *loop = is_array ? text_format("for (int k = 0; k < %s; k++) ",
                                              operand_of(token_inside(field->extents.begin)))
                                : "";
    fields = text_format("%s\t%s %s%s[32];\n", fields, variable_type_text(field), field->name,
                         is_array ? text_of(field->extents) : "");
    gets = text_format("%s\t\t%sitem.%s = this->%s[lane];\n", gets, loop, own, own);
    sets = text_format("%s\t\t%sthis->%s[lane] = item.%s;\n", sets, loop, own, own);
  }
  return text_format(
      "// 32 of %1$s, field by field, as `%6$s` holds them on the device.\nstruct %2$s {\n%3$s"
      "\t__host__ __device__ %1$s get(unsigned lane) const {\n\t\t%1$s item;\n%4$s"
      "\t\treturn item;\n\t}\n"
      "\t__host__ __device__ void set(unsigned lane, const %1$s &item) {\n%5$s\t}\n};",
      split->type, split->tile, fields, gets, sets, split->array->name);
}

static const char *copy_text(const Split *split) {
  return text_format(
      "// As %4$sMemcpy, between structs on the host and tiles on the device.\n"
      "static %4$sError_t %3$s(void *to, const void *from, size_t bytes, %4$sMemcpyKind kind) {\n"
      "\tconst bool upload = kind == %4$sMemcpyHostToDevice;\n"
      "\tconst size_t count = bytes / sizeof(%1$s), size = (count + 31) / 32 * sizeof(%2$s);\n"
      "\t%2$s *tiles = new %2$s[(count + 31) / 32];\n\t%4$sError_t status = %4$sSuccess;\n"
      "\tif (!upload || count %% 32) "
      "status = %4$sMemcpy(tiles, upload ? to : from, size, %4$sMemcpyDeviceToHost);\n"
      "\tfor (size_t i = 0; i < count; i++) {\n"
      "\t\tif (upload) tiles[i / 32].set(i %% 32, ((const %1$s *)from)[i]);\n"
      "\t\telse ((%1$s *)to)[i] = tiles[i / 32].get(i %% 32);\n\t}\n"
      "\tif (upload && status == %4$sSuccess) status = %4$sMemcpy(to, tiles, size, kind);\n"
      "\tdelete[] tiles;\n\treturn status;\n}",
      split->type, split->tile, split->copy, change_api(split->change, ""));
}

// Returns what has to be defined besides the tile and the copy, or NULL.
static const char *convert_on_host(const Split *split, const GPtrArray *uses) {
  g_autoptr(Change) scratch = change_new(split->analysis->code);
  Split trial = *split;
  trial.change = scratch;
  bool has_only_copies = !span_find(split->array->initializer, "(");
  EACH(const Token, use, uses) has_only_copies &= convert_in_copy(&trial, use);
  if (!has_only_copies) return convert_in_place(split, uses);
  EACH(const Token, use, uses) convert_in_copy(split, use);
  return "";
}

bool fix_split_structs(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const HostLaunch *launch = fault->kernel->launch;
  int position = fault->site->buffer->argument;
  if (!launch || position < 0 || position >= (int)launch->argument_count) return false;
  const Variable *array = code_variable(code, launch->arguments[position].begin);
  const Token *braces = array ? code_struct(code, array->type.end - 1) : NULL;
  if (!braces || !variable_is_local(array) ||
      value_of(code, launch->arguments[position]).allocation != array)
    return false;
  const char *type = variable_type_text(array);
  Split split = {analysis,
                 change,
                 array,
                 type,
                 change_fresh_name(change, (Span){0}, text_format("%sTile", type)),
                 change_fresh_name(change, (Span){0}, text_format("copy_%s", array->name)),
                 launch->caller,
                 .is_counted = true};
  g_autoptr(GPtrArray) uses = g_ptr_array_new();
  EACH_TOKEN(token, array->scope) {
    bool is_launch = false;
    if (token == array->token || code_variable(code, token) != array) continue;
    if (!split_launch(&split, token, &is_launch)) return false;
    if (!is_launch) g_ptr_array_add(uses, (void *)token);
  }
  const char *tile = tile_text(&split, braces), *more = convert_on_host(&split, uses);
  if (!tile || !more) return false;
  change_define(change, split.earliest, text_format("%s\n\n%s%s", tile, copy_text(&split), more));
  change_assume(change, "the kernels on `%s` run often enough to repay converting it on the host",
                array->name);
  return true;
}
