// The one table of CUDA's names, and the one of its headers, read from data/names and data/headers.
// docs/architecture.md describes the columns.
#pragma once

#include "source/token.h"

#include <glib.h>

typedef enum {
  NAME_API,    // HIP has it under another name.
  NAME_WRAP,   // A support header has it, under the target name, which may be CUDA's own.
  NAME_FORCE,  // As NAME_WRAP, and renamed in both styles, because ROCm's headers use the name.
  NAME_GUARD,  // A compiler's macro, whose stand-in portable.h defines on both vendors.
  NAME_UNUSED, // A status that HIP never returns. Its target is a spare number.
  NAME_SAME,
  NAME_NONE,
} NameKind;

typedef struct {
  Token cuda, target;
  NameKind kind;
  const char *category, *header, *advice;
  unsigned index; // From 0 to table_name_count().
} NameRow;

typedef struct {
  const char *pattern;
  const char *replacement; // NULL when AMD needs nothing, and "!" when it has no equivalent.
  const char *category, *advice;
} HeaderRow;

unsigned table_name_count(void);
const NameRow *table_name_at(unsigned index);
const NameRow *table_name(const Token *cuda);

// The preferred row among those that are renamed to `target`, or NULL.
const NameRow *table_name_by_target(const Token *target);

// Whether the row's target is spelled differently from its CUDA name.
bool table_renames(const NameRow *row);

// What to do about a name that has no equivalent.
const char *table_advice(const NameRow *row);

const HeaderRow *table_header(const char *name);

// Whether AMD has nothing in the header's place.
bool table_lacks_header(const HeaderRow *row);

// The words of the row's replacement, with `*` filled in from the header's name.
GStrv table_header_replacement(const HeaderRow *row, const char *name);

// The CUDA header whose shim brings a support header, or NULL when names.h has to.
const char *table_header_bringing(const char *support_header);

// Whether AMD builds have all of the header. A program that asks for one with __has_include can do
// without it, which is better than with a part.
bool table_has_whole_header(const HeaderRow *row);
