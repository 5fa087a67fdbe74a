#include "cutlass/resolve.h"

#include "base/embedded.h"
#include "source/cutlass_sites.h"
#include "source/edits.h"
#include "toolchain/cutlass.h"
#include "toolchain/diagnostics.h"
#include "toolchain/toolchain.h"

enum { COMPILE_SECONDS = 1800 };

const TypeName *answer_type(const Answer *answer, const char *key) {
  return g_hash_table_lookup(answer->facts, key);
}

gint64 answer_number(const Answer *answer, const char *key) {
  return type_number(answer_type(answer, key));
}

gint64 answer_extent(const Answer *answer, const char *key, unsigned mode) {
  return type_number(type_argument(answer_type(answer, key), mode));
}

// A stride's modes are (M, K, batch) for A, (N, K, batch) for B, and (M, N, batch) for C and D.
const char *answer_stride_layout(const Answer *kernel, const char *operand) {
  const TypeName *stride = answer_type(kernel, phrase("%s_stride", operand));
  for (unsigned unit = 0; type_is(stride, "tuple") && unit < 2; unit++)
    if (type_number(type_argument(stride, unit)) == 1 &&
        type_head_matches(type_argument(stride, !unit), "^(int|long)$"))
      return unit == (*operand != 'b') ? "RowMajor" : "ColumnMajor";
  return NULL;
}

const char *answer_layout(const Answer *kernel, const char *operand) {
  const char *plain = answer_stride_layout(kernel, operand);
  return plain ? plain : type_short_text(answer_type(kernel, phrase("%s_layout", operand)));
}

static void answer_free(void *pointer) {
  Answer *answer = pointer;
  g_hash_table_unref(answer->facts);
  g_free(answer);
}

void resolved_free(Resolved *resolved) {
  g_ptr_array_unref(resolved->kernels);
  g_ptr_array_unref(resolved->requests);
  g_ptr_array_unref(resolved->errors);
  g_free(resolved);
}

typedef struct {
  const Source *source;
  const ResolveOptions *options;
  const GArray *sites;
  const Toolchain *cuda;
  const char *folder;
} Job;

// On one line, so that the lines after it keep their numbers.
static char *one_line(Span span) {
  GString *text = g_string_new(NULL);
  for (const Token *token = span.begin; token < span.end; token++)
    g_string_append_len(g_string_append_c(text, ' '), token->text, token->length);
  return g_string_free(text, false);
}

static char *with_questions(const Job *job) {
  g_autoptr(Edits) edits = edits_new(job->source);
  for (unsigned i = 0; i < job->sites->len; i++) {
    const CutlassSite *site = &g_array_index(job->sites, CutlassSite, i);
    g_autofree char *type = one_line(site->request);
    g_autofree char *name = site->alias ? token_text(site->alias) : NULL;
    bool is_variable = *type && !token_in(site->first, "using typedef");
    if (*type)
      edits_insert_before(edits, site->first,
                          phrase("static_assert(::waveport_probe::request<%u,%s >()); ", i, type));
    if (name || is_variable)
      edits_insert_after(
          edits, site->last,
          phrase(" static_assert(::waveport_probe::describe<%u,%s >());", i, name ? name : type));
  }
  g_autofree char *text = edits_apply(edits), *path = g_strescape(job->source->path, NULL);
  return g_strdup_printf("#line 1 \"%s\"\n%s\n", path,
                         text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
}

static char *replace_all(const char *text, const char *pattern, const char *replacement) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static bool write_file(const Job *job, const char *name, const char *text, GError **error) {
  g_autofree char *path = g_build_filename(job->folder, name, NULL);
  return file_write(path, text, -1, 0600, error);
}

// A copy of CUTLASS's kernel templates, which is found before the checkout's own.
static bool write_kernel_header(const Job *job, GError **error) {
  g_autofree char *path =
      g_build_filename(job->options->checkout, "include/cutlass/device_kernel.h", NULL);
  g_autofree char *original = NULL;
  if (!g_file_get_contents(path, &original, NULL, error)) return false;
  g_autofree char *marked = replace_all(
      original, "template *<typename Operator>(?=\\s*(CUTLASS_GLOBAL|__global__))",
      "template <typename Operator, waveport_probe::Word = waveport_probe::kernel_id<Operator>>");
  g_autofree char *hollow = replace_all(marked, "\\b(op|Operator::invoke)\\(params[^;]*", "");
  g_autofree char *text = g_strconcat(job->options->quick ? hollow : marked, "\n",
                                      embedded_file("data/cutlass/launch.h"), NULL);
  return write_file(job, "cutlass/device_kernel.h", text, error);
}

static bool compile(const Job *job, const Arch *arch, ProcessResult *result, GError **error) {
  g_autofree char *home = g_path_get_dirname(job->source->path);
  const char *number = arch->name + strlen("sm_");
  const char *target = phrase("%s%s", number, g_ascii_strtoll(number, NULL, 10) >= 90 ? "a" : "");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, phrase("-code=sm_%s", target), "-cubin", "-I", job->folder, "-I",
                          home, "-include", phrase("%s/probe.h", job->folder),
                          "--ftemplate-backtrace-limit=0", "-Xcicc", "--error_limit=2000",
                          job->options->quick ? "-fdevice-syntax-only" : "--resource-usage", NULL);
  cutlass_add_flags(job->options->checkout, "-I", builder);
  for (const char *const *flag = job->options->flags; *flag; flag++)
    if (!g_str_equal(*flag, "-w")) g_strv_builder_add(builder, *flag);
  g_strv_builder_add_many(builder, phrase("%s/asked.cu", job->folder), "-o",
                          phrase("%s/asked.cubin", job->folder), NULL);
  g_auto(GStrv) arguments = g_strv_builder_end(builder);
  return toolchain_run(job->cuda, phrase("compute_%s", target), (const char *const *)arguments,
                       &(ProcessOptions){.timeout = COMPILE_SECONDS}, result, error) &&
         (!result->timed_out || fail(error, "nvcc ran past %d s", COMPILE_SECONDS));
}

// The innermost place in the user's file or, failing that, the outermost in any other of theirs.
static Place user_place(const Job *job, const Diagnostic *diagnostic) {
  Place place = diagnostic->place;
  for (unsigned i = 0; i < diagnostic->trail->len && g_strcmp0(place.file, job->source->path);
       i++) {
    Place outer = g_array_index(diagnostic->trail, Place, i);
    if (g_str_equal(outer.file, job->source->path) ||
        (!g_str_has_prefix(outer.file, job->folder) &&
         !g_str_has_prefix(outer.file, phrase("%s/include/", job->options->checkout))))
      place = outer;
  }
  return place;
}

static Answer *read_answer(const char *words) {
  g_autoptr(GString) text = g_string_new(NULL);
  while (g_ascii_isdigit(*words)) {
    char *end;
    for (guint64 word = g_ascii_strtoull(words, &end, 10); word; word >>= 8)
      g_string_append_c(text, (char)word);
    words = end + strspn(end, "UL, ");
  }
  Answer *answer = g_new0(Answer, 1);
  answer->facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)type_free);
  g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
  for (char **line = lines; *line; line++) {
    g_auto(GStrv) pair = g_strsplit(*line, "=", 2);
    if (pair[0] && pair[1] && !answer_type(answer, pair[0]))
      g_hash_table_insert(answer->facts, g_strdup(pair[0]), type_parse(pair[1]));
  }
  return answer;
}

static void place_answer(const Job *job, const Diagnostic *diagnostic, Answer *answer) {
  gint64 index = answer_number(answer, "site");
  answer->name = g_intern_string(type_head(answer_type(answer, "kernel")));
  answer->place = user_place(job, diagnostic);
  if (index < 0 || index >= job->sites->len) return;
  const CutlassSite *site = &g_array_index(job->sites, CutlassSite, index);
  if (site->alias) answer->name = phrase("%.*s", (int)site->alias->length, site->alias->text);
  answer->place = source_place(job->source, site->first);
  answer->place.file = g_intern_string(answer->place.file);
  answer->last_line = site->last->line;
}

static void read_usage(const char *log, Answer *kernel) {
  const char *id = phrase("Ly%" G_GINT64_FORMAT "E", answer_number(kernel, "id"));
  g_autoptr(GRegex) entry =
      g_regex_new(phrase("entry function '(\\w*?%s\\w*)'", id), G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(entry, log, 0, &match)) return;
  g_autofree char *symbol = g_match_info_fetch(match, 1);
  ptx_read_usage(log, symbol, &kernel->usage);
  kernel->serialised = g_regex_match_simple(phrase("are serialized.*%s", id), log, G_REGEX_RAW, 0);
}

// A kernel answers as itself, and again for each alias. The first operator that has it says most.
static void add_kernel(GPtrArray *kernels, Answer *kernel) {
  for (unsigned i = 0; i < kernels->len; i++) {
    Answer *known = kernels->pdata[i];
    if (answer_number(known, "id") != answer_number(kernel, "id")) continue;
    if (answer_type(known, "device") && answer_type(kernel, "device") &&
        g_strcmp0(answer_layout(known, "c"), answer_layout(kernel, "c")))
      continue; // One is the other's transpose.
    bool better = !answer_type(known, "device") && kernel->last_line;
    if (better) kernels->pdata[i] = kernel;
    answer_free(better ? known : kernel);
    return;
  }
  g_ptr_array_add(kernels, kernel);
}

static Resolved *read_log(const Job *job, const Arch *arch, const char *log) {
  static const char opening[] = "waveport_probe::Answer<";
  Resolved *resolved = g_new(Resolved, 1);
  *resolved = (Resolved){arch, g_ptr_array_new_with_free_func(answer_free),
                         g_ptr_array_new_with_free_func(answer_free), diagnostics_parse(log, NULL)};
  for (unsigned i = 0; i < resolved->errors->len;) {
    Diagnostic *diagnostic = resolved->errors->pdata[i];
    const char *words = strstr(diagnostic->message, opening);
    if (words) {
      Answer *answer = read_answer(words + strlen(opening));
      place_answer(job, diagnostic, answer);
      if (answer_type(answer, "request"))
        g_ptr_array_add(resolved->requests, answer);
      else
        add_kernel(resolved->kernels, answer);
    }
    diagnostic->place = user_place(job, diagnostic);
    if (diagnostic->severity == SEVERITY_ERROR && !words)
      i++;
    else
      g_ptr_array_remove_index(resolved->errors, i);
  }
  for (unsigned i = 0; i < resolved->kernels->len; i++)
    read_usage(log, resolved->kernels->pdata[i]);
  return resolved;
}

static const Arch *arch_for_tag(gint64 tag) {
  const Arch *arch = arch_find(phrase("sm_%d", (int)tag));
  return arch ? arch : arch_find(tag > 120 ? "sm_120" : tag > 100 ? "sm_100" : "sm_80");
}

// A first guess, which saves a second compile when it is right.
static const Arch *newest_named(const Source *source) {
  gint64 tag = 0;
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++)
    if (token_starts_with(token, "Sm") && token_is(token - 2, "arch"))
      tag = MAX(tag, g_ascii_strtoll(token->text + 2, NULL, 10));
  return arch_for_tag(tag);
}

static const Arch *newest_resolved(const Resolved *resolved) {
  gint64 tag = 0;
  for (unsigned i = 0; i < resolved->kernels->len; i++)
    tag = MAX(tag, answer_number(resolved->kernels->pdata[i], "arch"));
  return arch_for_tag(tag);
}

static Resolved *resolve_for(const Job *job, const Arch *arch, GError **error) {
  g_auto(ProcessResult) result = {0};
  if (!compile(job, arch, &result, error)) return NULL;
  g_autoptr(Resolved) resolved = read_log(job, arch, result.out);
  if (result.status && !resolved->errors->len)
    return fail(error, "nvcc failed with status %d: %.500s", result.status, result.out), NULL;
  return g_steal_pointer(&resolved);
}

Resolved *resolve_file(const Source *source, const ResolveOptions *options, GError **error) {
  g_autoptr(Toolchain) cuda = toolchain_find(VENDOR_NVIDIA, error);
  g_autoptr(ScratchFolder) folder = cuda ? scratch_folder_new(error) : NULL;
  if (!folder) return NULL;
  g_autoptr(GArray) sites = cutlass_sites_find(source);
  Job job = {source, options, sites, cuda, folder};
  g_autofree char *asked = with_questions(&job);
  if (!write_file(&job, "asked.cu", asked, error) || !write_kernel_header(&job, error) ||
      !write_file(&job, "probe.h", embedded_file("data/cutlass/probe.h"), error))
    return NULL;

  const Arch *arch = options->arch ? options->arch : newest_named(source);
  g_autoptr(Resolved) resolved = resolve_for(&job, arch, error);
  if (resolved && !options->arch && newest_resolved(resolved) > arch)
    return resolve_for(&job, newest_resolved(resolved), error);
  return g_steal_pointer(&resolved);
}
