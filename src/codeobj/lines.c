// Maps addresses to source places through DWARF. The line table gives the innermost place, and the
// tree of inlined subroutines gives the calls that led to it. Functions are indexed by address on
// first use, so that looking up every instruction of a large object stays cheap.
#include "codeobj/internal.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INLINE_DEPTH_LIMIT = 128 };

typedef struct {
  uint64_t start;
  uint64_t end;
  Dwarf_Die die;
} Function;

struct CodeobjLines {
  Dwarf *dwarf;
  Function *functions;
  size_t count;
  size_t capacity;
  void *paths; // a tsearch tree of the paths that have been handed out
};

static const char *const library_folders[] = {
    "/waveport/amd/",    "/waveport/portable.h", "/include/waveport/", "/include/hip/",
    "/include/rocprim/", "/include/hipcub/",     "/include/thrust/",   "/include/rocrand/",
    "/include/hiprand/", "/include/rocwmma/",    "/include/ck/",       "/include/ck_tile/",
    "/include/c++/",     "/lib/clang/",
};

bool codeobj_is_library_file(const char *file) {
  // A port's shims in subfolders reach the support headers as waveport/cub/../amd/.
  const char *support = strstr(file, "/waveport/");
  if (support && strstr(support, "/../amd/")) return true;
  for (size_t i = 0; i < sizeof library_folders / sizeof *library_folders; i++)
    if (strstr(file, library_folders[i])) return true;
  return false;
}

static int add_function(Dwarf_Die *die, void *data) {
  CodeobjLines *lines = data;
  Dwarf_Addr base, start, end;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
    if (lines->count == lines->capacity) {
      Function *grown = realloc(lines->functions, (2 * lines->count + 16) * sizeof *grown);
      if (!grown) return DWARF_CB_ABORT;
      lines->functions = grown;
      lines->capacity = 2 * lines->count + 16;
    }
    lines->functions[lines->count++] = (Function){start, end, *die};
  }
  return DWARF_CB_OK;
}

static int compare_functions(const void *left, const void *right) {
  const Function *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

static int compare_address(const void *key, const void *element) {
  const Function *function = element;
  uint64_t address = *(const uint64_t *)key;
  return (address >= function->end) - (address < function->start);
}

static CodeobjLines *index_lines(Elf *elf) {
  CodeobjLines *lines = calloc(1, sizeof *lines);
  if (!lines || !(lines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL))) return lines;
  Dwarf_Die die;
  for (Dwarf_CU *unit = NULL; !dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
    dwarf_getfuncs(&die, add_function, lines, 0);
  if (lines->count) qsort(lines->functions, lines->count, sizeof(Function), compare_functions);
  return lines;
}

void codeobj_free_lines(CodeobjLines *lines) {
  if (!lines) return;
  tdestroy(lines->paths, free);
  dwarf_end(lines->dwarf);
  free(lines->functions);
  free(lines);
}

static int compare_paths(const void *left, const void *right) { return strcmp(left, right); }

// libdw leaves a path relative when its folder in the line table is.
static const char *absolute_path(CodeobjLines *lines, Dwarf_Die *unit, const char *file) {
  Dwarf_Attribute attribute;
  const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  if (!file || file[0] == '/' || !folder) return file;
  while (strncmp(file, "./", 2) == 0) file += 2;
  char *path;
  if (asprintf(&path, "%s/%s", folder, file) < 0) return file;
  char **kept = tsearch(path, &lines->paths, compare_paths);
  if (!kept || *kept != path) free(path);
  return kept ? *kept : file;
}

static bool find_unit(const CodeobjLines *lines, uint64_t address, Dwarf_Die *die) {
  for (Dwarf_CU *unit = NULL; !dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, die, NULL);)
    if (dwarf_haspc(die, address) > 0) return true;
  return false;
}

// Fills `scopes` with the function around `address`, then the inlined calls, inwards.
static size_t find_scopes(const CodeobjLines *lines, uint64_t address, Dwarf_Die *scopes) {
  const Function *function = NULL;
  if (lines->count)
    function = bsearch(&address, lines->functions, lines->count, sizeof *function, compare_address);
  if (!function) return 0;
  size_t count = 0;
  Dwarf_Die die = scopes[count++] = function->die;
  while (count < INLINE_DEPTH_LIMIT && dwarf_child(&die, &die) == 0) {
    while (dwarf_haspc(&die, address) <= 0)
      if (dwarf_siblingof(&die, &die) != 0) return count;
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) scopes[count++] = die;
  }
  return count;
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

static CodeobjPlace instruction_place(Dwarf_Die *unit, uint64_t address) {
  int line = 0, column = 0;
  Dwarf_Line *row = dwarf_getsrc_die(unit, address);
  dwarf_lineno(row, &line);
  dwarf_linecol(row, &column);
  return (CodeobjPlace){.file = dwarf_linesrc(row, NULL, NULL), .line = line, .column = column};
}

static CodeobjPlace call_place(Dwarf_Die *unit, Dwarf_Die *call) {
  CodeobjPlace place = {.line = number_attribute(call, DW_AT_call_line),
                        .column = number_attribute(call, DW_AT_call_column)};
  Dwarf_Files *files;
  if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
    place.file = dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
  return place;
}

size_t codeobj_places(Codeobj *object, uint64_t address, CodeobjPlace *places, size_t capacity) {
  if (!object->lines) object->lines = index_lines(object->elf);
  CodeobjLines *lines = object->lines;
  Dwarf_Die unit, scopes[INLINE_DEPTH_LIMIT];
  if (!lines || !lines->dwarf || !find_unit(lines, address, &unit)) return 0;
  size_t depth = find_scopes(lines, address, scopes), count = 0;
  CodeobjPlace place = instruction_place(&unit, address);
  while (count < capacity) {
    place.function = depth ? dwarf_diename(&scopes[depth - 1]) : NULL;
    place.file = absolute_path(lines, &unit, place.file);
    // Line 0 marks code that the compiler merged from several lines.
    if (place.file && place.line) places[count++] = place;
    if (depth <= 1) break;
    place = call_place(&unit, &scopes[--depth]);
  }
  return count;
}

bool codeobj_user_place(Codeobj *object, uint64_t address, CodeobjPlace *place) {
  CodeobjPlace places[INLINE_DEPTH_LIMIT];
  size_t count = codeobj_places(object, address, places, INLINE_DEPTH_LIMIT), chosen = 0;
  if (!count) return false;
  while (chosen + 1 < count && codeobj_is_library_file(places[chosen].file)) chosen++;
  *place = places[chosen];
  return true;
}
