#include "source/edits.h"

typedef struct {
  const char *position;
  size_t length;
  bool whole_lines;
  unsigned order;
  const char *text;
} Edit;

struct Edits {
  const Source *source;
  GSequence *sorted; // Edit
  GStringChunk *texts;
};

Edits *edits_new(const Source *source) {
  Edits *edits = g_new(Edits, 1);
  *edits = (Edits){source, g_sequence_new(g_free), g_string_chunk_new(1024)};
  return edits;
}

void edits_free(Edits *edits) {
  g_sequence_free(edits->sorted);
  g_string_chunk_free(edits->texts);
  g_free(edits);
}

// At one position come the insertions, oldest first, then the replacement that wins.
static int compare_edits(const void *first, const void *second, void *unused) {
  (void)unused;
  const Edit *a = first, *b = second;
  if (a->position != b->position) return a->position < b->position ? -1 : 1;
  if (!a->length != !b->length) return a->length ? 1 : -1;
  if (a->whole_lines != b->whole_lines) return a->whole_lines ? -1 : 1;
  if (a->length != b->length) return a->length > b->length ? -1 : 1;
  return (a->order < b->order) == !a->length ? -1 : 1;
}

static void add(Edits *edits, Edit edit) {
  edit.order = edits_count(edits) + 1;
  edit.text = g_string_chunk_insert(edits->texts, edit.text);
  g_sequence_insert_sorted(edits->sorted, g_memdup2(&edit, sizeof edit), compare_edits, NULL);
}

void edits_splice(Edits *edits, const char *position, size_t length, const char *text) {
  add(edits, (Edit){.position = position, .length = length, .text = text});
}

void edits_insert_lines(Edits *edits, const char *position, const char *text) {
  add(edits, (Edit){.position = position, .whole_lines = true, .text = text});
}

static const char *span_limit(Span span) {
  return span.begin < span.end ? span.end[-1].text + span.end[-1].length : span.begin->text;
}

void edits_replace(Edits *edits, Span span, const char *text) {
  edits_splice(edits, span.begin->text, span_limit(span) - span.begin->text, text);
}

void edits_insert_before(Edits *edits, const Token *token, const char *text) {
  edits_splice(edits, token->text, 0, text);
}

void edits_insert_after(Edits *edits, const Token *token, const char *text) {
  edits_splice(edits, token->text + token->length, 0, text);
}

unsigned edits_count(const Edits *edits) { return g_sequence_get_length(edits->sorted); }

static void append_lines(GString *out, const char *text, const char *newline) {
  for (const char *c = text; *c; c++) {
    if (*c == '\n' && (c == text || c[-1] != '\r'))
      g_string_append(out, newline);
    else
      g_string_append_c(out, *c);
  }
}

static bool is_in_name(char c) { return g_ascii_isalnum(c) || c == '_'; }

// In `return(x)` or `a;b`, an inserted macro must not run into its neighbours. A suffix, or a
// prefix that ends in an underscore, is meant to.
static void append_insertion(GString *out, const Edit *edit, const char *newline) {
  if (g_ascii_isupper(*edit->text) && out->len && is_in_name(out->str[out->len - 1]))
    g_string_append_c(out, ' ');
  append_lines(out, edit->text, newline);
  if (*edit->text && g_ascii_isalnum(out->str[out->len - 1]) && is_in_name(*edit->position))
    g_string_append_c(out, ' ');
}

static char *render(Edits *edits, const char *begin, const char *end, bool whole) {
  GString *out = g_string_sized_new(end - begin + 256);
  const char *done = begin;
  Edit start = {.position = begin, .whole_lines = true};
  for (GSequenceIter *it = g_sequence_search(edits->sorted, &start, compare_edits, NULL);
       !g_sequence_iter_is_end(it); it = g_sequence_iter_next(it)) {
    const Edit *edit = g_sequence_get(it);
    if (edit->position > end) break;
    bool at_rim = !edit->length && (edit->position == begin || edit->position == end);
    if (edit->position < done || edit->position + edit->length > end || (at_rim && !whole))
      continue;
    g_string_append_len(out, done, edit->position - done);
    if (edit->length)
      append_lines(out, edit->text, edits->source->newline);
    else
      append_insertion(out, edit, edits->source->newline);
    done = edit->position + edit->length;
  }
  g_string_append_len(out, done, end - done);
  return g_string_free(out, false);
}

char *edits_apply(Edits *edits) {
  return render(edits, edits->source->text, edits->source->text + edits->source->size, true);
}

char *edits_text(Edits *edits, Span span) {
  return render(edits, span.begin->text, span_limit(span), false);
}
