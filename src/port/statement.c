// A recursive-descent reader that accepts anything: what it does not know is a simple statement.
#include "port/statement.h"

// A chain of `else if` nests without brackets, so the lexer's limit does not bound it.
enum { MAX_DEPTH = 256 };

typedef struct {
  GPtrArray *memory;
  const Token *next, *end;
} Reader;

static Statement *read_statement(Reader *reader, Statement *parent, unsigned depth);

static Statement *allocate(GPtrArray *memory) {
  Statement *statement = g_new0(Statement, 1);
  g_ptr_array_add(memory, statement);
  return statement;
}

// Steps over directives and the port's marks that have no brackets. Returns whether more follows.
static bool reach_statement(Reader *reader) {
  while (reader->next < reader->end &&
         (reader->next->in_directive ||
          (token_starts_with(reader->next, "WAVEPORT_") && !token_is(reader->next + 1, "("))))
    reader->next++;
  return reader->next < reader->end;
}

// Makes a loop of the statements from a label to the last one that jumps back to it.
static void fold_backward_jump(GPtrArray *memory, Statement *label) {
  Statement *last = NULL;
  for (Statement *later = label->next; later; later = later->next)
    for (const Token *token = later->span.begin; token < later->span.end; token++)
      if (token_is(token, "goto") && token_equal(token + 1, label->span.begin)) last = later;
  if (!last) return;
  Statement *body = allocate(memory);
  label->kind = STATEMENT_LOOP;
  label->span.end = last->span.end;
  label->child = body;
  *body = (Statement){STATEMENT_BLOCK, label->span, .parent = label, .child = label->next};
  label->next = g_steal_pointer(&last->next);
  for (Statement *inside = body->child; inside; inside = inside->next) inside->parent = body;
}

static Statement *read_block(GPtrArray *memory, const Token *open, Statement *parent,
                             unsigned depth) {
  Statement *block = allocate(memory), **link = &block->child;
  *block = (Statement){STATEMENT_BLOCK, {open, token_skip(open)}, .parent = parent};
  Reader reader = {memory, open + 1, token_inside(open).end};
  for (; reach_statement(&reader); link = &(*link)->next)
    *link = read_statement(&reader, block, depth + 1);
  for (Statement *child = block->child; child; child = child->next)
    if (child->kind == STATEMENT_LABEL && !token_in(child->span.begin, "case default"))
      fold_backward_jump(memory, child);
  return block;
}

static void read_head(Reader *reader, Statement *statement) {
  reader->next += token_is(reader->next, "constexpr");
  if (reader->next >= reader->end || !token_is(reader->next, "(")) return;
  statement->head = statement->condition = token_inside(reader->next);
  reader->next = token_skip(reader->next);
  unsigned semicolons = 0;
  for (const Token *token = statement->head.begin; token < statement->head.end;
       token = token_skip(token))
    if (token_is(token, ";")) {
      if (semicolons++ == 0)
        statement->condition.begin = token + 1;
      else
        statement->condition.end = token;
    }
}

static void read_up_to(Reader *reader, const char *last) {
  while (reader->next < reader->end && !token_is(reader->next, last))
    reader->next = token_skip(reader->next);
  reader->next += reader->next < reader->end;
}

static void read_simple(Reader *reader, Statement *statement, unsigned depth) {
  read_up_to(reader, ";");
  Statement **link = &statement->child;
  for (const Token *token = statement->span.begin; token < reader->next && depth < MAX_DEPTH;
       token++)
    if (token_is(token, "{") && token_match(token) && token_in(token - 1, ") ] mutable")) {
      *link = read_block(reader->memory, token, statement, depth);
      link = &(*link)->next;
      token = token_match(token);
    }
}

static Statement *read_statement(Reader *reader, Statement *parent, unsigned depth) {
  bool nests = reach_statement(reader) && depth < MAX_DEPTH;
  const Token *first = reader->next;
  if (nests && token_is(first, "{")) {
    reader->next = token_skip(first);
    return read_block(reader->memory, first, parent, depth);
  }
  Statement *statement = allocate(reader->memory);
  *statement = (Statement){.span.begin = first, .parent = parent};
  if (nests && token_in(first, "if switch for while")) {
    statement->kind = token_is(first, "if")       ? STATEMENT_IF
                      : token_is(first, "switch") ? STATEMENT_SWITCH
                                                  : STATEMENT_LOOP;
    reader->next++;
    read_head(reader, statement);
    statement->child = read_statement(reader, statement, depth + 1);
    if (statement->kind == STATEMENT_IF && token_is(reader->next, "else")) {
      reader->next++;
      statement->child->next = read_statement(reader, statement, depth + 1);
    }
  } else if (nests && token_is(first, "do")) {
    statement->kind = STATEMENT_LOOP;
    reader->next++;
    statement->child = read_statement(reader, statement, depth + 1);
    reader->next += token_is(reader->next, "while");
    read_head(reader, statement);
    reader->next += token_is(reader->next, ";");
  } else if (nests && (token_is(first, "case") || token_is(first + 1, ":"))) {
    statement->kind = STATEMENT_LABEL;
    read_up_to(reader, ":");
    if (token_is(first, "case")) statement->condition = (Span){first + 1, reader->next - 1};
  } else {
    read_simple(reader, statement, depth);
  }
  statement->span.end = reader->next;
  return statement;
}

const Statement *statement_read(const Token *open, GPtrArray *memory) {
  return read_block(memory, open, NULL, 0);
}

const Statement *statement_holding(const Statement *root, const Token *token) {
  for (const Statement *child = root->child; child;)
    if (span_holds(child->span, token)) {
      root = child;
      child = child->child;
    } else {
      child = child->next;
    }
  return root;
}

bool statement_leaves(const Statement *statement) {
  if (statement->kind != STATEMENT_BLOCK)
    return token_in(statement->span.begin, "return break continue goto");
  const Statement *last = statement->child;
  while (last && last->next) last = last->next;
  return last && statement_leaves(last);
}
