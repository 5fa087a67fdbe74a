// Stores a device array of structs in tiles of 32, field by field, so that a warp finds each field
// side by side. The host keeps its structs, and the copies convert. That is possible when the file
// shows every use of the array: one allocation, whole copies, and kernels that only take fields.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

typedef struct {
  const Analysis *analysis;
  Change *change;
  const Variable *array;
  const char *type, *tile, *copy; // The struct, and the names of what is added for it.
  const Function *earliest;       // Of those that need the additions.
  GHashTable *parameters;         // The kernels' Variable for the array.
} Split;

// Rewrites `name.field`, where the name stands for p[index].
static bool split_field(Split *split, const Variable *pointer, Span element, Span index) {
  if (!token_is(element.end, ".") || token_in(element.end + 2, "( [") || !span_is_pure(index))
    return false;
  change_replace(split->change, (Span){element.begin, element.end + 2},
                 "((%s%s *)%s)[%s / 32].%s[%s %% 32]",
                 span_find(pointer->type, "const") ? "const " : "", split->tile, pointer->name,
                 operand_of(index), word_of(element.end + 1), operand_of(index));
  return true;
}

// `S &e = p[i];`, or a copy where nothing is written.
static bool split_alias(Split *split, const Variable *pointer, const Token *use) {
  const Code *code = split->analysis->code;
  const Variable *alias = token_is(use - 1, "=") ? code_variable(code, use - 2) : NULL;
  Span index = token_inside(use + 1);
  if (!alias || alias->token != use - 2 || !alias->is_alone || !token_is(index.end + 1, ";"))
    return false;
  Span rest = {alias->statement.end, alias->scope.end};
  EACH_TOKEN(token, index)
  if (token_is(token, "[") || (code_variable(code, token) && span_changes(rest, word_of(token))))
    return false;
  EACH_TOKEN(token, rest) {
    const Variable *variable = code_variable(code, token);
    if ((variable == alias || variable == pointer) && is_assigned(token) &&
        !token_is(alias->token - 1, "&"))
      return false;
    if (variable == alias &&
        (is_addressed(token) || !split_field(split, pointer, span_of(token), index)))
      return false;
  }
  change_remove(split->change, alias->statement);
  return true;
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
  if (!g_hash_table_add(split->parameters, (void *)pointer)) return true;
  split->earliest = MIN(split->earliest, launch->kernel);
  EACH_TOKEN(token, function_body(launch->kernel)) {
    if (code_variable(code, token) != pointer) continue;
    if (!token_is(token + 1, "[") || is_addressed(token) ||
        span_count_name(token_inside(token + 1), pointer->name))
      return false;
    if (!split_field(split, pointer, (Span){token, token_skip(token + 1)},
                     token_inside(token + 1)) &&
        !split_alias(split, pointer, token))
      return false;
  }
  return code_source_of(code, launch->kernel->name) == code_source_of(code, split->array->token);
}

static bool split_use(Split *split, const Token *use) {
  EACH(const HostLaunch, launch, split->analysis->launches)
  for (unsigned i = 0; i < launch->argument_count; i++)
    if (launch->arguments[i].begin == use && launch->arguments[i].end == use + 1)
      return split_kernel(split, launch, i);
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
  return count == 1 && token_in(open - 1, "cudaFree hipFree");
}

// The tile, and a stand-in for cudaMemcpy that converts. Returns NULL unless all fields are
// scalars.
static const char *additions(const Split *split, const Token *braces) {
  const char *fields = "", *moves = "", *api = change_api(split->change, "");
  if (span_find_any(token_inside(braces), "[ ( : * = {")) return NULL;
  EACH_TOKEN(token, token_inside(braces)) {
    if (!token_in(token + 1, ", ;")) continue;
    const Token *first = token_statement_begin(token);
    Span type = {first, span_find_any((Span){first, token + 2}, ", ;") - 1};
    const char *name = word_of(token);
    fields = text_format("%s\t%s %s[32];\n", fields, text_of(type), name);
    moves =
        text_format("%s\t\tmove(tiles[i / 32].%s[i %% 32], structs[i].%s);\n", moves, name, name);
  }
  return text_format(
      "// 32 of %1$s, field by field, as `%6$s` holds them on the device.\nstruct %2$s "
      "{\n%4$s};\n\n"
      "// As %7$sMemcpy, between structs on the host and tiles on the device.\n"
      "static %7$sError_t %3$s(void *to, const void *from, size_t bytes, %7$sMemcpyKind kind) {\n"
      "\tconst bool upload = kind == %7$sMemcpyHostToDevice;\n"
      "\tconst size_t count = bytes / sizeof(%1$s), size = (count + 31) / 32 * sizeof(%2$s);\n"
      "\t%1$s *structs = (%1$s *)(upload ? from : to);\n\t%2$s *tiles = new %2$s[(count + 31) / "
      "32];\n"
      "\t%7$sError_t status = %7$sMemcpy(tiles, upload ? to : from, size, "
      "%7$sMemcpyDeviceToHost);\n"
      "\tauto move = [&](auto &tiled, auto &plain) { upload ? tiled = plain : plain = tiled; };\n"
      "\tfor (size_t i = 0; i < count; i++) {\n%5$s\t}\n"
      "\tif (upload && status == %7$sSuccess) status = %7$sMemcpy(to, tiles, size, kind);\n"
      "\tdelete[] tiles;\n\treturn status;\n}",
      split->type, split->tile, split->copy, fields, moves, split->array->name, api);
}

bool fix_split_structs(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const HostLaunch *launch = fault->kernel->launch;
  int position = fault->site->buffer->argument;
  if (!launch || position < 0 || position >= (int)launch->argument_count) return false;
  const Variable *array = code_variable(code, launch->arguments[position].begin);
  const Token *braces = array ? code_struct(code, array->type.end - 1) : NULL;
  if (!braces || array->parameter >= 0 || span_is_empty(array->scope) ||
      span_find(array->initializer, "(") ||
      value_of(code, launch->arguments[position]).allocation != array)
    return false;
  g_autoptr(GHashTable) parameters = g_hash_table_new(NULL, NULL);
  const char *type = variable_type_text(array);
  Split split = {analysis,
                 change,
                 array,
                 type,
                 change_fresh_name(change, (Span){0}, text_format("%sTile", type)),
                 change_fresh_name(change, (Span){0}, text_format("copy_%s", array->name)),
                 launch->caller,
                 parameters};
  EACH_TOKEN(token, array->scope)
  if (token != array->token && code_variable(code, token) == array && !split_use(&split, token))
    return false;
  const char *lines = additions(&split, braces);
  if (lines) change_define(change, split.earliest, lines);
  return lines;
}
