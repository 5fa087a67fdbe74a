// Lays new code out like the code around it, and proves or states what fixes commonly need.
#include "review/fixes/change.h"

#include "review/host/query.h"

Change *change_new(const Code *code) {
  Change *change = g_new(Change, 1);
  *change = (Change){code, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)edits_free),
                     g_ptr_array_new()};
  return change;
}

void change_free(Change *change) {
  g_hash_table_unref(change->edits);
  g_ptr_array_unref(change->assumptions);
  g_free(change);
}

static Edits *edits_at(Change *change, const Token *token) {
  const Source *source = code_source_of(change->code, token);
  if (!g_hash_table_contains(change->edits, source))
    g_hash_table_insert(change->edits, (void *)source, edits_new(source));
  return g_hash_table_lookup(change->edits, source);
}

static const char *margin_at(const Change *change, const Token *token) {
  g_autofree char *margin = source_indentation(code_source_of(change->code, token), token);
  return g_intern_string(margin);
}

static const char *one_level(const Change *change, const Token *token) {
  const Function *function = code_function_at(change->code, token);
  if (!function) return "    ";
  const char *outer = margin_at(change, function->first);
  const char *inner = margin_at(change, statement_at(function->body + 1).begin);
  return strlen(inner) > strlen(outer) ? inner + strlen(outer) : "    ";
}

static const char *lay_out(const Change *change, const Token *at, const char *lines) {
  const char *margin = margin_at(change, at), *level = one_level(change, at);
  g_autoptr(GString) text = g_string_new("");
  for (const char *c = lines; *c; c++) {
    g_string_append_c(text, *c);
    if (*c != '\n') continue;
    const char *content = c + 1 + strspn(c + 1, "\t");
    bool is_flush = *content == '\n' || *content == '#';
    if (!is_flush) g_string_append(text, margin);
    for (; c + 1 < content; c++)
      if (!is_flush) g_string_append(text, level);
  }
  return g_intern_string(text->str);
}

void change_replace(Change *change, Span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  edits_replace(edits_at(change, span.begin), span, lay_out(change, span.begin, text));
}

void change_before(Change *change, const Token *token, const char *lines) {
  edits_insert_before(edits_at(change, token), token,
                      lay_out(change, token, text_format("%s\n", lines)));
}

void change_after(Change *change, Span statement, const char *lines) {
  edits_insert_after(edits_at(change, statement.begin), statement.end - 1,
                     lay_out(change, statement.begin, text_format("\n%s", lines)));
}

void change_define(Change *change, const Function *function, const char *lines) {
  const Source *source = code_source_of(change->code, function->first);
  const char *start = source_line_start(source, function->first->text);
  while (start > source->text) {
    const char *above = source_line_start(source, start - 1);
    if (!g_str_has_prefix(above + strspn(above, " \t"), "//")) break;
    start = above;
  }
  const Token *before = function->first - 1;
  if (before->kind != TOKEN_END && before->text >= start) start = function->first->text;
  edits_splice(edits_at(change, function->first), start, 0,
               text_format("%s%s\n\n", margin_at(change, function->first),
                           lay_out(change, function->first, lines)));
}

void change_body(Change *change, const Function *function, const char *lines) {
  edits_replace(edits_at(change, function->body), function_body(function),
                lay_out(change, function->first, text_format("{\n%s\n}", text_indented(lines))));
}

void change_remove(Change *change, Span statement) {
  const char *begin = statement.begin->text,
             *end = statement.end[-1].text + statement.end[-1].length;
  const char *line = source_line_start(code_source_of(change->code, statement.begin), begin);
  end += strspn(end, " \t\r");
  if (*end == '\n' && line + strspn(line, " \t") == begin) {
    begin = line;
    end++;
  }
  edits_splice(edits_at(change, statement.begin), begin, end - begin, "");
}

void change_assume(Change *change, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  void *sentence = (void *)g_intern_string(text);
  if (!g_ptr_array_find(change->assumptions, sentence, NULL))
    g_ptr_array_add(change->assumptions, sentence);
}

const char *change_text(Change *change, Span span) {
  if (span_is_empty(span)) return "";
  g_autofree char *edited = edits_text(edits_at(change, span.begin), span);
  g_autoptr(GString) text = g_string_new(edited);
  const Token *first = statement_at(span.begin).begin;
  g_string_replace(text, "\r\n", "\n", 0);
  g_string_replace(text, text_format("\n%s", margin_at(change, first)), "\n", 0);
  return g_intern_string(text->str);
}

static bool is_taken(const Code *code, Span span, const char *name) {
  Token token = token_of(name);
  if (!span_is_empty(span)) return span_find(span, name) || code_macros_named(code, &token)->len;
  return code_mentions(code, &token)->len > 0;
}

const char *change_fresh_name(const Change *change, Span span, const char *stem) {
  const char *name = g_intern_string(stem);
  for (unsigned n = 2; is_taken(change->code, span, name); n++) name = text_format("%s%u", stem, n);
  return name;
}

const char *change_api(const Change *change, const char *name) {
  return text_format("%s%s", change->code->dialect == DIALECT_CUDA ? "cuda" : "hip", name);
}

const char *change_shuffle(const Change *change, const char *way, const char *value,
                           const char *lanes) {
  if (change->code->dialect == DIALECT_HIP)
    return text_format("__shfl_%s(%s, %s, 32)", way, value, lanes);
  return text_format("%sshfl_%s_sync(0xffffffffu, %s, %s)",
                     change->code->dialect == DIALECT_PORT ? "wp_" : "__", way, value, lanes);
}

const char *thread_rank_text(const Kernel *kernel) {
  return kernel->shape.block[2] > 1
             ? "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x"
         : kernel->shape.block[1] > 1 ? "threadIdx.y * blockDim.x + threadIdx.x"
                                      : "threadIdx.x";
}

// Other files may launch a kernel that is in a header, or that a file with no main exports.
static bool may_be_launched_elsewhere(const Code *code, const Function *kernel) {
  Token main = token_of("main");
  if (code_source_of(code, kernel->name) != code->sources->pdata[0]) return true;
  return !span_find((Span){kernel->first, kernel->name}, "static") &&
         code_functions_named(code, &main)->len == 0;
}

GPtrArray *change_launches(Change *change, const Analysis *analysis, const Kernel *kernel) {
  g_autoptr(GPtrArray) launches = g_ptr_array_new();
  EACH(HostLaunch, launch, analysis->launches)
  if (launch->kernel == kernel->definition && !launch->macro) g_ptr_array_add(launches, launch);
  unsigned uses = 0;
  EACH(const Token, token, code_mentions(analysis->code, kernel->definition->name)) {
    const Function *function = code_function_at(analysis->code, token);
    uses += token_names(token, kernel->name) && !code_variable(analysis->code, token) &&
            (token->in_directive || (function && token > function->body));
  }
  if (launches->len == 0 || uses != launches->len) return NULL;
  if (may_be_launched_elsewhere(analysis->code, kernel->definition))
    change_assume(change, "no other file launches `%s`", kernel->name);
  return g_steal_pointer(&launches);
}

bool change_needs_block(Change *change, const Analysis *analysis, const Kernel *kernel) {
  if (kernel->shape.block_is_assumed) return false;
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  const unsigned *block = kernel->shape.block;
  bool is_sure = launches;
  EACH(const HostLaunch, launch, analysis->launches) {
    if (launch->kernel != kernel->definition) continue;
    if (memcmp(launch->shape.block, block, sizeof launch->shape.block) != 0) return false;
    is_sure &= launch->block_is_fixed;
  }
  if (!is_sure)
    change_assume(change, "`%s` always runs in blocks of %ux%ux%u threads", kernel->name, block[0],
                  block[1], block[2]);
  return true;
}

static bool is_own_allocation(const Code *code, const HostLaunch *launch, unsigned index) {
  if (index >= launch->argument_count) return false;
  Value own = value_of(code, launch->arguments[index]);
  for (unsigned i = 0; i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(code, launch->kernel, i);
    Value other = value_of(code, launch->arguments[i]);
    if (parameter && !parameter->is_pointer && code_type_size(code, parameter->type)) continue;
    if (!other.allocation || other.certainty == ASSUMED ||
        (i != index && other.allocation == own.allocation))
      return false;
  }
  return true;
}

static bool is_passed_twice(const Code *code, const HostLaunch *launch, unsigned index) {
  for (unsigned i = 0; i < launch->argument_count && index < launch->argument_count; i++) {
    Span own = launch->arguments[index], other = launch->arguments[i];
    Value a = value_of(code, own), b = value_of(code, other);
    bool is_whole = a.parts[0] && b.parts[0]; // Neither has an offset.
    if (i != index &&
        (span_equal(own, other) || (is_whole && a.allocation && a.allocation == b.allocation)))
      return true;
  }
  return false;
}

bool change_needs_no_overlap(Change *change, const Analysis *analysis, const Kernel *kernel,
                             const Variable *written) {
  if (written->is_restrict) return true;
  g_autoptr(Change) trial = change_new(change->code);
  g_autoptr(GPtrArray) launches = change_launches(trial, analysis, kernel);
  bool is_argument = written->parameter >= 0 && written->is_pointer &&
                     code_function_at(analysis->code, written->token) == kernel->definition;
  bool is_shown = launches && trial->assumptions->len == 0 && is_argument, may_be_apart = true;
  EACH(const HostLaunch, launch, analysis->launches) {
    if (launch->kernel != kernel->definition || !is_argument) continue;
    is_shown &= is_own_allocation(analysis->code, launch, written->parameter);
    may_be_apart &= !is_passed_twice(analysis->code, launch, written->parameter);
  }
  if (!is_shown)
    change_assume(change, "what `%s` writes through `%s` overlaps no other pointer", kernel->name,
                  written->name);
  return may_be_apart;
}

void change_needs_any_order(Change *change, const char *name, Span type) {
  if (!span_find_any(type, "int unsigned long uint32_t int32_t uint64_t int64_t size_t"))
    change_assume(change, "`%s` may be summed in another order, which changes its rounding", name);
}

const char *extent_text(const Code *code, Span extent, int axis) {
  const Variable *variable =
      extent.end == extent.begin + 1 ? code_variable(code, extent.begin) : NULL;
  if (variable && span_find(variable->type, "dim3"))
    return text_format("%s.%c", variable->name, 'x' + axis);
  Span parts[3];
  if (span_match(extent, "dim3 ( $parts )", NULL) &&
      token_arguments(extent.begin + 1, parts, 3) > 1)
    return axis < (int)token_arguments(extent.begin + 1, parts, 3) ? operand_of(parts[axis]) : "1";
  if (value_of(code, extent).kind == VALUE_INTEGER) return axis ? "1" : operand_of(extent);
  return text_format("dim3(%s).%c", text_of(extent), 'x' + axis);
}
