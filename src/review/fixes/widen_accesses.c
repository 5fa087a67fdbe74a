// Gives each thread a run of elements. It loads them with wide accesses into small arrays, does the
// original work on each, and stores them the same way. The end of the data, and pointers that are
// not aligned, take the original path.
#include "review/fixes/fixes.h"

#include "review/host/elementwise.h"
#include "review/host/query.h"

enum { WIDEST = 16, MAX_STREAMS = 8, MAX_RUN_BYTES = 64 };

typedef struct {
  const Variable *pointer;
  ElementUse use;
  unsigned size;
  const char *start; // The address of the thread's first element.
  const char *run;   // The array that holds the thread's elements.
} Stream;

static unsigned element_size(const Kernel *kernel, const Variable *pointer) {
  EACH_SITE(site, kernel)
  if (site->buffer && site->buffer->argument == pointer->parameter)
    return code_takes_fields(kernel->code, kernel->definition, pointer->name) ? 0 : site->width;
  return 0;
}

// A stream that is also written in place is read before it is written, as the original does,
// unless the work comes back to it.
static bool check_overlap(const Analysis *analysis, const Kernel *kernel, const Elementwise *form,
                          const Stream *stream, Change *change) {
  Span body = function_body(kernel->definition);
  if (form->is_inner && stream->use.scale && stream->use.is_written &&
      span_count_name(body, stream->pointer->name) - variable_is_local(stream->pointer) !=
          span_count_name(form->work, stream->pointer->name))
    return false;
  return !stream->use.is_written ||
         change_needs_no_overlap(change, analysis, kernel, stream->pointer) ||
         (stream->use.scale == 1 &&
          statement_at(elementwise_first_use(analysis->code, form, stream->pointer)).end ==
              form->work.end &&
          span_count_name(form->work, stream->pointer->name) == 1);
}

// Returns how many pointers are walked by the index, or 0 if the kernel cannot be widened.
static unsigned find_streams(const Analysis *analysis, const Kernel *kernel,
                             const Elementwise *form, Stream *streams, Change *change) {
  const Code *code = analysis->code;
  unsigned count = 0;
  EACH_TOKEN(token, form->work) {
    const Variable *pointer = code_variable(code, token);
    if (!pointer || !pointer->is_pointer || span_holds(form->work, pointer->token) ||
        elementwise_first_use(code, form, pointer) != token)
      continue;
    Stream stream = {pointer, elementwise_use(code, form, pointer),
                     .size = code_type_size(code, pointer->type)};
    if (!stream.size) stream.size = element_size(kernel, pointer);
    if (!check_overlap(analysis, kernel, form, &stream, change)) return 0;
    if (!stream.use.scale) continue;
    if (count == MAX_STREAMS || !stream.size || span_find(pointer->type, "volatile")) return 0;
    streams[count++] = stream;
  }
  return count;
}

// How many elements a thread takes, or 0 if that would be too much.
static unsigned run_length(const Stream *streams, unsigned count) {
  unsigned length = WIDEST, widest = 0, fewest = 1;
  for (const Stream *stream = streams; stream < streams + count; stream++) {
    unsigned bytes = stream->size * stream->use.scale, aligned = MIN(bytes & -bytes, WIDEST);
    length = MIN(length, WIDEST / aligned);
    fewest = MAX(fewest, 4 / aligned);
    widest = MAX(widest, bytes);
  }
  length = MAX(length, fewest);
  return length * widest <= MAX_RUN_BYTES ? length : 0;
}

static unsigned piece_bytes(const Stream *stream, unsigned length) {
  unsigned bytes = stream->size * stream->use.scale * length;
  return MIN(bytes & -bytes, WIDEST);
}

// The subscript for the element `first`, without the variables that the work declares.
static const char *subscript_text(const Code *code, const Elementwise *form, Span subscript,
                                  const char *first) {
  g_autoptr(Change) copy = change_new(code);
  EACH_TOKEN(token, subscript) {
    const Variable *variable = code_variable(code, token);
    if (variable == form->index)
      change_replace(copy, span_of(token), "%s", first);
    else if (variable_is_local(variable) &&
             (span_holds(form->work, variable->token) ||
              code_depends_on(code, span_of(token), form->index)) &&
             variable->initializer.end <= subscript.begin)
      change_replace(copy, span_of(token), "(%s)",
                     subscript_text(code, form, variable->initializer, first));
  }
  return change_text(copy, subscript);
}

static const char *start_text(const Code *code, const Elementwise *form, const Stream *stream,
                              const char *first) {
  const char *name = stream->pointer->name;
  if (form->has_rows)
    return text_format(
        "&%s[%s]", name,
        subscript_text(
            code, form,
            elementwise_access(code, elementwise_first_use(code, form, stream->pointer)).subscript,
            first));
  return text_format("&%s[%s%s]", name, first,
                     stream->use.scale > 1 ? text_format(" * %u", stream->use.scale) : "");
}

static const char *copy_lines(const Stream *stream, unsigned length, bool is_store) {
  unsigned bytes = stream->size * stream->use.scale * length, piece = piece_bytes(stream, length);
  const char *word = piece == 16 ? "uint4" : piece == 8 ? "uint2" : "unsigned", *lines = "";
  const char *start = stream->start;
  for (unsigned i = 0; i < bytes / piece; i++)
    lines = text_format(
        "%sreinterpret_cast<%s *>(%s)[%u] = reinterpret_cast<const %s *>(%s)[%u];\n", lines, word,
        is_store ? start : stream->run, i, word, is_store ? stream->run : start, i);
  return lines;
}

static const char *work_on_runs(const Code *code, const Elementwise *form, const Stream *streams,
                                unsigned count, const char *first, const char *k) {
  g_autoptr(Change) copy = change_new(code);
  bool uses_index = *form->derived;
  EACH_TOKEN(token, form->work) {
    const Variable *variable = code_variable(code, token);
    uses_index |= variable == form->index;
    for (const Stream *stream = streams; stream < streams + count; stream++) {
      if (variable != stream->pointer) continue;
      ElementAccess access = elementwise_access(code, token);
      const char *at = stream->use.scale == 1
                           ? k
                           : text_format("%u * %s + %d", stream->use.scale, k,
                                         (int)elementwise_offset(code, form, token));
      change_replace(copy, access.whole, "%s%s[%s]", access.alias ? "&" : "", stream->run, at);
      token = access.whole.end - 1;
    }
  }
  return text_format("%s%s",
                     uses_index
                         ? text_format("const %s %s = %s + %s;\n", variable_type_text(form->index),
                                       form->index->name, first, k)
                         : "",
                     elementwise_text(form, change_text(copy, form->work)));
}

static const char *widened_work(Change *change, const Function *function, const Elementwise *form,
                                Stream *streams, unsigned count, unsigned length,
                                const char *first) {
  Span whole = {function->first, function_body(function).end};
  const char *k = change_fresh_name(change, whole, "k"), *loads = "", *stores = "", *addresses = "";
  for (Stream *stream = streams; stream < streams + count; stream++) {
    stream->run = change_fresh_name(change, whole, text_format("%s_run", stream->pointer->name));
    stream->start = start_text(change->code, form, stream, first);
    // A size that only the sample gave may be another in the template's next instance.
    if (!code_type_size(change->code, stream->pointer->type))
      loads =
          text_format("%sstatic_assert(sizeof(*%s) == %u, \"the wide copies need this size\");\n",
                      loads, stream->pointer->name, stream->size);
    loads = text_format("%salignas(16) %s %s[%u];\n%s", loads, variable_type_text(stream->pointer),
                        stream->run, length * stream->use.scale,
                        stream->use.is_overwritten ? "" : copy_lines(stream, length, false));
    if (stream->use.is_written)
      stores = text_format("%s%s", stores, copy_lines(stream, length, true));
    addresses = text_format("%s%s(size_t)%s %% %u == 0", addresses, *addresses ? " && " : "",
                            stream->start, piece_bytes(stream, length));
  }
  const char *wide = text_format(
      "%s#pragma unroll\nfor (int %s = 0; %s < %u; %s++) {\n%s\n}%s%.*s", loads, k, k, length, k,
      text_indented(work_on_runs(change->code, form, streams, count, first, k)),
      *stores ? "\n" : "", (int)strlen(stores) - 1, stores);
  bool is_bounded = !span_is_empty(form->bound);
  const char *bound = is_bounded ? text_format("(long long)%s", operand_of(form->bound)) : "";
  g_autoptr(Change) plain = change_new(change->code);
  return text_format(
      "if (%s%s) {\n%s\n} else {\n\tfor (long long %s = %s; %s < %s + "
      "%u%s; %s++) {\n\t\tconst %s %s = %s;\n%s\n\t}\n}",
      is_bounded ? text_format("%s + %u <= %s && ", first, length, bound) : "", addresses,
      text_indented(wide), k, first, k, first, length,
      is_bounded ? text_format(" && %s < %s", k, bound) : "", k, variable_type_text(form->index),
      form->index->name, k,
      text_indented(text_indented(elementwise_text(form, change_text(plain, form->work)))));
}

static bool shrink_grids(const Analysis *analysis, const Kernel *kernel, const Elementwise *form,
                         unsigned length, Change *change) {
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  if (!launches || length == 1) return launches;
  EACH(const HostLaunch, launch, launches) {
    bool divides = launch->grid_is_fixed && launch->shape.grid[0] % length == 0;
    if (!divides && span_is_empty(form->bound)) return false;
    if (!divides && !elementwise_is_covered(analysis->code, form, launch))
      change_assume(change, "the grid of `%s` has a thread for each element", kernel->name);
    const char *grid = extent_text(analysis->code, launch->grid, 0);
    grid = text_format("(%s + %u) / %u", grid, length - 1, length);
    if (value_of(analysis->code, launch->grid).kind != VALUE_INTEGER)
      grid = text_format("dim3(%s, %s, %s)", grid, extent_text(analysis->code, launch->grid, 1),
                         extent_text(analysis->code, launch->grid, 2));
    change_replace(change, launch->grid, "%s", grid);
  }
  return true;
}

// A grid-stride loop among other code. If it gathers into a variable, each thread ends up with
// other elements in it, which is the same only when all is then combined.
static bool read_inner_loop(const Fault *fault, Span *loop, Elementwise *form, Change *change) {
  const Kernel *kernel = fault->kernel;
  Span body = function_body(kernel->definition), at = code_statement_at(kernel->code, fault->place);
  if (span_is_empty(at) || !span_holds(body, at.begin)) return false;
  *loop = token_is(at.begin, "for") ? at : loop_around(body, at);
  if (span_is_empty(*loop) || !elementwise_read_loop(kernel->code, *loop, form)) return false;
  bool uses_shared = false;
  EACH_TOKEN(token, form->work) {
    const Variable *variable = code_variable(kernel->code, token);
    uses_shared |= variable && span_find(variable->type, "__shared__") &&
                   (is_assigned(token) || is_addressed(token));
  }
  if (!uses_shared && work_is_self_contained(kernel->code, form->work, true)) return true;
  EACH_SITE(site, kernel) if (site->kind == SITE_STORE && site->space == IN_GLOBAL) return false;
  change_assume(change, "`%s` combines what all its threads gather, in any order", kernel->name);
  return !span_find_any(form->work, "return break goto");
}

bool fix_widen_accesses(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  const Function *function = kernel->definition;
  Elementwise form;
  Stream streams[MAX_STREAMS];
  Span loop = {0};
  // For a short stride the caches already do most of what wide copies would.
  if (fault->rule != &rule_narrow_access && fault->impact < IMPACT_HIGH) return false;
  if (!elementwise_read(analysis->code, function, &form) &&
      !elementwise_read_rows(analysis->code, function, &form) &&
      !read_inner_loop(fault, &loop, &form, change))
    return false;
  form.follows_pointers = true;
  unsigned count = find_streams(analysis, kernel, &form, streams, change),
           length = run_length(streams, count);
  bool widens_fault = false;
  for (unsigned i = 0; i < count; i++)
    widens_fault |= span_find(code_line(analysis->code, fault->place), streams[i].pointer->name) &&
                    (fault->rule == &rule_narrow_access || !fault->site->buffer ||
                     fault->site->buffer->name == streams[i].pointer->name);
  if (!widens_fault || !length ||
      (!form.is_grid_stride && !shrink_grids(analysis, kernel, &form, length, change)))
    return false;

  const char *first =
      change_fresh_name(change, (Span){function->first, function_body(function).end}, "first");
  const char *start = text_format(
      "long long %s = %s * %u;", first,
      form.steps_by_block ? "threadIdx.x" : "(blockIdx.x * (long long)blockDim.x + threadIdx.x)",
      length);
  const char *work = widened_work(change, function, &form, streams, count, length, first);
  const char *heading = text_format(
      "%s// Each thread takes %u elements, with wide loads and stores.", form.constants, length);
  const char *lines =
      form.is_grid_stride
          ? text_format("%s\nfor (%s %s < (long long)%s;\n\t %s += %uLL * %sblockDim.x) "
                        "{\n%s\n}",
                        heading, start, first, operand_of(form.bound), first, length,
                        form.steps_by_block ? "" : "gridDim.x * ", text_indented(work))
          : text_format("%s\nconst %s\n%s", heading, start, work);
  if (form.is_inner)
    change_replace(change, statement_with_pragmas(loop), "%s", lines);
  else
    change_body(change, function, lines);
  return true;
}
