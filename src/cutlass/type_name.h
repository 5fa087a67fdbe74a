// A C++ type as the compiler spells it, split into a template's name and its arguments.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  char *name;           // Qualified. For a value, its text.
  GPtrArray *arguments; // TypeName. Empty for what is no template.
  char *suffix;         // What follows the arguments, such as " *".
} TypeName;

// Takes any text: what it does not understand stays in a name.
TypeName *type_parse(const char *text);
void type_free(TypeName *type);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TypeName, type_free)

// All of these take NULL, and then give NULL, "" or 0.
const TypeName *type_argument(const TypeName *type, unsigned index);
const char *type_head(const TypeName *type); // The name, less its namespaces.
bool type_is(const TypeName *type, const char *head);
bool type_head_matches(const TypeName *type, const char *pattern);
// Of 128, Int<128>, StageCount<3> or Sm90, or a tuple's product. 0 for a run-time value.
gint64 type_number(const TypeName *type);
unsigned type_bits(const TypeName *element); // 0 if it is not one of CUTLASS's number types.

// The texts are interned. The short one has no namespaces.
const char *type_text(const TypeName *type);
const char *type_short_text(const TypeName *type);
const char *type_shape_text(const TypeName *shape); // 128x128x64, with ? for a run-time extent.

// An interned string, for the small texts that reports are made of.
const char *phrase(const char *format, ...) G_GNUC_PRINTF(1, 2);
