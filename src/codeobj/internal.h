// What the files of this module share.
#pragma once

#include "codeobj/codeobj.h"

#include <libelf.h>

typedef struct CodeobjLines CodeobjLines;

struct Codeobj {
  unsigned char *bytes;
  size_t size;
  Elf *elf;
  const Elf64_Phdr *segments;
  size_t segment_count;
  size_t loaded_size;
  CodeobjSymbol *symbols;
  size_t symbol_count;
  CodeobjKernel *kernels;
  size_t kernel_count;
  CodeobjLines *lines; // NULL until a line is asked for
};

// Fills `error`, which may be NULL, and returns false.
bool codeobj_fail(CodeobjError *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Whether [offset, offset + size) lies within [0, limit), with no overflow.
static inline bool codeobj_fits(uint64_t offset, uint64_t size, uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

// Opens a 64-bit little-endian ELF file held in memory.
Elf *codeobj_open_elf(const void *bytes, size_t size, CodeobjError *error);

// Reads the MessagePack metadata note into object->kernels. The symbols must have been read.
bool codeobj_read_metadata(Codeobj *object, const char *note, size_t size, CodeobjError *error);
void codeobj_free_kernels(Codeobj *object);
void codeobj_free_lines(CodeobjLines *lines);
