// Recognises an access to memory that other threads use, however it is spelled: an atomic function,
// a method of cuda::atomic, inline PTX, or a volatile read.
#pragma once

#include "port/progress/frame.h"

typedef enum {
  ACCESS_NONE,
  ACCESS_READ,
  ACCESS_WRITE,
  ACCESS_SET,     // Writes a value or sets bits, and returns what was there.
  ACCESS_COMPARE, // And swap.
  ACCESS_UPDATE,  // Arithmetic.
} AccessKind;

typedef struct {
  AccessKind kind;
  Span place;    // An address, or the object itself.
  Span operand;  // What is written or added, where that is known.
  Span expected; // For ACCESS_COMPARE.
} Access;

// The access that the token names: its function, method, asm string, assignment or volatile name.
Access access_at(Frame *frame, const Token *token);

// Whether a variable or member of this name is volatile or atomic.
bool access_is_volatile(Frame *frame, const Token *name);

// The operand that ends just before `end`, such as the object of a method.
Span operand_before(const Token *end);
