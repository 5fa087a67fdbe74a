// A function's body as a tree of statements. Expressions stay tokens.
#pragma once

#include "source/source.h"

typedef enum {
  STATEMENT_SIMPLE, // Its children are the bodies of its lambdas.
  STATEMENT_BLOCK,
  STATEMENT_IF, // Its children are its one or two arms.
  STATEMENT_SWITCH,
  STATEMENT_LOOP,
  STATEMENT_LABEL, // `case X:` with X as its condition, `default:` or `name:`.
} StatementKind;

typedef struct Statement Statement;
struct Statement {
  StatementKind kind;
  Span span;
  Span head;      // What the parentheses after its keyword hold.
  Span condition; // The part of that which is tested.
  Statement *parent, *child, *next;
};

// Parses the block that the brace opens. Each statement is added to `memory`, to be freed with it.
const Statement *statement_read(const Token *open, GPtrArray *memory);

// The innermost statement under `root` that holds the token.
const Statement *statement_holding(const Statement *root, const Token *token);

// Whether the statement's last act is a return, break, continue or goto.
bool statement_leaves(const Statement *statement);
