// Lays new code out like the code around it, and proves or states what fixes commonly need.
#include "review/fixes/rewrite.h"

#include "review/host/query.h"

Rewrite *rewrite_new(const Code *code) {
  Rewrite *rewrite = g_new(Rewrite, 1);
  *rewrite = (Rewrite){code, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)edits_free),
                       g_ptr_array_new()};
  return rewrite;
}

void rewrite_free(Rewrite *rewrite) {
  g_hash_table_unref(rewrite->edits);
  g_ptr_array_unref(rewrite->assumptions);
  g_free(rewrite);
}

static Edits *edits_at(Rewrite *rewrite, const Token *token) {
  const Source *source = code_source_of(rewrite->code, token);
  if (!g_hash_table_contains(rewrite->edits, source))
    g_hash_table_insert(rewrite->edits, (void *)source, edits_new(source));
  return g_hash_table_lookup(rewrite->edits, source);
}

static const char *margin_at(const Rewrite *rewrite, const Token *token) {
  g_autofree char *margin = source_indentation(code_source_of(rewrite->code, token), token);
  return g_intern_string(margin);
}

static const char *one_level(const Rewrite *rewrite, const Token *token) {
  const Function *function = code_function_at(rewrite->code, token);
  if (!function) return "    ";
  const char *outer = margin_at(rewrite, function->first);
  const char *inner = margin_at(rewrite, statement_at(function->body + 1).begin);
  return strlen(inner) > strlen(outer) ? inner + strlen(outer) : "    ";
}

static const char *lay_out(const Rewrite *rewrite, const Token *at, const char *lines) {
  const char *margin = margin_at(rewrite, at), *level = one_level(rewrite, at);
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

void rewrite_replace(Rewrite *rewrite, Span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  edits_replace(edits_at(rewrite, span.begin), span, lay_out(rewrite, span.begin, text));
}

void rewrite_before(Rewrite *rewrite, const Token *token, const char *lines) {
  edits_insert_before(edits_at(rewrite, token), token, lay_out(rewrite, token, text_format("%s\n", lines)));
}

void rewrite_after(Rewrite *rewrite, Span statement, const char *lines) {
  edits_insert_after(edits_at(rewrite, statement.begin), statement.end - 1,
                     lay_out(rewrite, statement.begin, text_format("\n%s", lines)));
}

void rewrite_define(Rewrite *rewrite, const Function *function, const char *lines) {
  const Source *source = code_source_of(rewrite->code, function->first);
  const char *start = source_line_start(source, function->first->text);
  while (start > source->text) {
    const char *above = source_line_start(source, start - 1);
    if (!g_str_has_prefix(above + strspn(above, " \t"), "//")) break;
    start = above;
  }
  const Token *before = function->first - 1;
  if (before->kind != TOKEN_END && before->text >= start) start = function->first->text;
  edits_splice(edits_at(rewrite, function->first), start, 0,
               text_format("%s%s\n\n", margin_at(rewrite, function->first), lay_out(rewrite, function->first, lines)));
}

void rewrite_body(Rewrite *rewrite, const Function *function, const char *lines) {
  edits_replace(edits_at(rewrite, function->body), function_body(function),
                lay_out(rewrite, function->first, text_format("{\n%s\n}", text_indented(lines))));
}

void rewrite_remove(Rewrite *rewrite, Span statement) {
  const char *begin = statement.begin->text, *end = statement.end[-1].text + statement.end[-1].length;
  const char *line = source_line_start(code_source_of(rewrite->code, statement.begin), begin);
  end += strspn(end, " \t\r");
  if (*end == '\n' && line + strspn(line, " \t") == begin) {
    begin = line;
    end++;
  }
  edits_splice(edits_at(rewrite, statement.begin), begin, end - begin, "");
}

void rewrite_assume(Rewrite *rewrite, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  void *sentence = (void *)g_intern_string(text);
  if (!g_ptr_array_find(rewrite->assumptions, sentence, NULL)) g_ptr_array_add(rewrite->assumptions, sentence);
}

const char *rewrite_text(Rewrite *rewrite, Span span) {
  if (span_is_empty(span)) return "";
  g_autofree char *edited = edits_text(edits_at(rewrite, span.begin), span);
  g_autoptr(GString) text = g_string_new(edited);
  const Token *first = statement_at(span.begin).begin;
  g_string_replace(text, "\r\n", "\n", 0);
  g_string_replace(text, text_format("\n%s", margin_at(rewrite, first)), "\n", 0);
  return g_intern_string(text->str);
}

const char *text_indented(const char *lines) {
  g_autoptr(GString) text = g_string_new(lines);
  g_string_replace(text, "\n", "\n\t", 0);
  return text_format("\t%s", text->str);
}

static bool is_taken(const Code *code, Span span, const char *name) {
  Token token = token_of(name);
  if (!span_is_empty(span)) return span_find(span, name) || code_macros_named(code, &token)->len;
  EACH(const Source, source, code->sources) if (span_find(source->tokens, name)) return true;
  return false;
}

const char *rewrite_fresh_name(const Rewrite *rewrite, Span span, const char *stem) {
  const char *name = g_intern_string(stem);
  for (unsigned n = 2; is_taken(rewrite->code, span, name); n++) name = text_format("%s%u", stem, n);
  return name;
}

const char *rewrite_api(const Rewrite *rewrite, const char *name) {
  return text_format("%s%s", rewrite->code->dialect == DIALECT_CUDA ? "cuda" : "hip", name);
}

const char *rewrite_shuffle(const Rewrite *rewrite, const char *way, const char *value, const char *lanes) {
  if (rewrite->code->dialect == DIALECT_HIP) return text_format("__shfl_%s(%s, %s, 32)", way, value, lanes);
  return text_format("%sshfl_%s_sync(0xffffffffu, %s, %s)", rewrite->code->dialect == DIALECT_PORT ? "wp_" : "__",
                     way, value, lanes);
}

const char *thread_rank_text(const Kernel *kernel) {
  return kernel->shape.block[2] > 1   ? "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x"
         : kernel->shape.block[1] > 1 ? "threadIdx.y * blockDim.x + threadIdx.x"
                                      : "threadIdx.x";
}

// Other files can launch a kernel unless it is static, or this one is a program with no headers of
// its own for it to be declared in.
static bool may_be_launched_elsewhere(const Code *code, const Function *kernel) {
  Token main = token_of("main");
  if (span_find((Span){kernel->first, kernel->name}, "static") &&
      code_source_of(code, kernel->name) == code->sources->pdata[0])
    return false;
  return code_functions_named(code, &main)->len == 0;
}

GPtrArray *rewrite_launches(Rewrite *rewrite, const Analysis *analysis, const Kernel *kernel) {
  g_autoptr(GPtrArray) launches = g_ptr_array_new();
  EACH(HostLaunch, launch, analysis->launches)
  if (launch->kernel == kernel->definition) g_ptr_array_add(launches, launch);
  unsigned uses = 0;
  EACH(const Source, source, analysis->code->sources) EACH_TOKEN(token, source->tokens) {
    const Function *function = token_names(token, kernel->name) ? code_function_at(analysis->code, token) : NULL;
    uses += token_names(token, kernel->name) && !code_variable(analysis->code, token) &&
            (token->in_directive || (function && token > function->body));
  }
  if (launches->len == 0 || uses != launches->len) return NULL;
  if (may_be_launched_elsewhere(analysis->code, kernel->definition))
    rewrite_assume(rewrite, "no other file launches `%s`", kernel->name);
  return g_steal_pointer(&launches);
}

bool rewrite_needs_block(Rewrite *rewrite, const Analysis *analysis, const Kernel *kernel) {
  if (kernel->shape.block_is_assumed) return false;
  g_autoptr(GPtrArray) launches = rewrite_launches(rewrite, analysis, kernel);
  const unsigned *block = kernel->shape.block;
  bool is_sure = launches;
  for (unsigned i = 0; launches && i < launches->len; i++) {
    const HostLaunch *launch = launches->pdata[i];
    if (memcmp(launch->shape.block, block, sizeof launch->shape.block) != 0) return false;
    is_sure &= launch->block_is_fixed;
  }
  if (!is_sure)
    rewrite_assume(rewrite, "`%s` always runs in blocks of %ux%ux%u threads", kernel->name, block[0], block[1], block[2]);
  return true;
}

static bool is_own_allocation(const Code *code, const HostLaunch *launch, unsigned index) {
  if (index >= launch->argument_count) return false;
  Value own = value_of(code, launch->arguments[index]);
  for (unsigned i = 0; i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(code, launch->kernel, i);
    Value other = value_of(code, launch->arguments[i]);
    if (parameter && !parameter->is_pointer && code_type_size(code, parameter->type)) continue;
    if (!other.allocation || other.certainty == ASSUMED || (i != index && other.allocation == own.allocation))
      return false;
  }
  return true;
}

void rewrite_needs_no_overlap(Rewrite *rewrite, const Analysis *analysis, const Kernel *kernel,
                              const Variable *written) {
  if (written->is_restrict) return;
  g_autoptr(Rewrite) trial = rewrite_new(rewrite->code);
  g_autoptr(GPtrArray) launches = rewrite_launches(trial, analysis, kernel);
  bool is_shown = launches && trial->assumptions->len == 0 && written->parameter >= 0 &&
                  code_function_at(analysis->code, written->token) == kernel->definition;
  for (unsigned i = 0; is_shown && i < launches->len; i++)
    is_shown = is_own_allocation(analysis->code, launches->pdata[i], written->parameter);
  if (!is_shown) rewrite_assume(rewrite, "`%s` overlaps no other pointer of `%s`", written->name, kernel->name);
}

const char *extent_text(const Code *code, Span extent, int axis) {
  const Variable *variable = extent.end == extent.begin + 1 ? code_variable(code, extent.begin) : NULL;
  if (variable && span_find(variable->type, "dim3")) return text_format("%s.%c", variable->name, 'x' + axis);
  Span parts[3];
  if (span_match(extent, "dim3 ( $parts )", NULL) && token_arguments(extent.begin + 1, parts, 3) > 1)
    return axis < (int)token_arguments(extent.begin + 1, parts, 3) ? operand_of(parts[axis]) : "1";
  if (value_of(code, extent).kind == VALUE_INTEGER) return axis ? "1" : operand_of(extent);
  return text_format("dim3(%s).%c", text_of(extent), 'x' + axis);
}
