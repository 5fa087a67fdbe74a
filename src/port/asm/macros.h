// Just enough of a preprocessor to learn the text of an asm statement that macros put together.
// There may be several answers: a macro can have a definition in each #if branch, and a parameter
// takes a value at each use of its macro, in this file or in one that includes it.
#pragma once

#include "port/unit.h"

// A token that may have been moved or made by a macro.
typedef struct {
  Token token;         // Only its text and kind count.
  const Token *origin; // The token that it copies, or NULL.
  bool is_spaced;
} AsmWord;

typedef struct {
  const AsmWord *begin, *end;
} AsmWords;

// These work on a GArray of AsmWord.
GArray *asm_words_new(void);
void asm_words_add(GArray *words, const Token *token);
AsmWords asm_words_of(const GArray *words);

// The word after `word`, or after its match if it opens a bracket.
const AsmWord *asm_word_skip(const AsmWord *word, const AsmWord *end);

// The words on one line, without comments.
char *asm_words_text(AsmWords words);

// The value of adjacent string literals, or NULL if there is anything else among the words.
char *asm_words_value(AsmWords words);

// Other files are read only when a question needs them.
typedef struct AsmMacros AsmMacros;
AsmMacros *asm_macros_new(PortUnit *unit);
void asm_macros_free(AsmMacros *macros);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AsmMacros, asm_macros_free)

// The definitions of a name, as an array of Macro, or NULL.
const GPtrArray *asm_macros_find(AsmMacros *macros, const Token *name);

// If `call` is exactly one use of a macro with one definition, appends its replacement to `out`.
bool asm_macros_replace(AsmMacros *macros, AsmWords call, GArray *out);

// The distinct strings that `words`, which stand at `place`, can expand to. The array is empty if
// they depend on a macro that nothing uses. *is_complete says whether every expansion was a string.
GPtrArray *asm_macros_values(AsmMacros *macros, AsmWords words, const Token *place,
                             bool *is_complete);
