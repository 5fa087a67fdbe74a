// A code object is an ELF shared object. Opening one checks its segments and reads its symbols
// and metadata note. Loading copies the segments and applies the dynamic relocations, as LLVM's
// AMDGPUUsage page describes them.
#include "codeobj/internal.h"

#include <dlfcn.h>
#include <gelf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NOTE_AMDGPU_METADATA = 32 };

enum {
  RELOCATION_NONE = 0,
  RELOCATION_ABS32_LO = 1,
  RELOCATION_ABS32_HI = 2,
  RELOCATION_ABS64 = 3,
  RELOCATION_ABS32 = 6,
  RELOCATION_RELATIVE64 = 13,
};

bool codeobj_fail(CodeobjError *error, const char *format, ...) {
  if (!error) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

Elf *codeobj_open_elf(const void *bytes, size_t size, CodeobjError *error) {
  const unsigned char *ident = bytes;
  elf_version(EV_CURRENT);
  bool native = size >= sizeof(Elf64_Ehdr) && memcmp(ident, ELFMAG, SELFMAG) == 0 &&
                ident[EI_CLASS] == ELFCLASS64 && ident[EI_DATA] == ELFDATA2LSB;
  Elf *elf = native ? elf_memory((char *)bytes, size) : NULL;
  if (elf && elf_kind(elf) == ELF_K_ELF) return elf;
  elf_end(elf);
  codeobj_fail(error, "not a whole 64-bit little-endian ELF file");
  return NULL;
}

// Returns the contents of the next section of `type` after *section, which starts as NULL.
static Elf_Data *next_section(const Codeobj *object, Elf_Scn **section, Elf64_Word type,
                              GElf_Shdr *header) {
  while ((*section = elf_nextscn(object->elf, *section))) {
    if (!gelf_getshdr(*section, header) || header->sh_type != type) continue;
    Elf_Data *data = elf_getdata(*section, NULL);
    if (data) return data;
  }
  return NULL;
}

static bool read_segments(Codeobj *object, CodeobjError *error) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)object->bytes;
  if (header->e_machine != EM_AMDGPU) return codeobj_fail(error, "not an AMD GPU code object");
  if (header->e_type != ET_DYN) return codeobj_fail(error, "the code object has not been linked");
  if (header->e_phoff % _Alignof(Elf64_Phdr) != 0 ||
      !codeobj_fits(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), object->size))
    return codeobj_fail(error, "the code object's segment table is damaged");
  object->segments = (const Elf64_Phdr *)(object->bytes + header->e_phoff);
  object->segment_count = header->e_phnum;
  for (size_t i = 0; i < object->segment_count; i++) {
    const Elf64_Phdr *segment = &object->segments[i];
    if (segment->p_type != PT_LOAD) continue;
    if (!codeobj_fits(segment->p_offset, segment->p_filesz, object->size) ||
        !codeobj_fits(segment->p_vaddr, segment->p_memsz, CODEOBJ_SIZE_LIMIT) ||
        segment->p_filesz > segment->p_memsz)
      return codeobj_fail(error, "segment %zu of the code object is damaged or too large", i);
    if (segment->p_vaddr + segment->p_memsz > object->loaded_size)
      object->loaded_size = segment->p_vaddr + segment->p_memsz;
  }
  return true;
}

static int compare_symbols(const void *left, const void *right) {
  return strcmp(((const CodeobjSymbol *)left)->name, ((const CodeobjSymbol *)right)->name);
}

static bool read_symbols(Codeobj *object, CodeobjError *error) {
  GElf_Shdr header;
  Elf_Scn *section = NULL;
  Elf_Data *table = next_section(object, &section, SHT_SYMTAB, &header);
  if (!table) table = next_section(object, &section, SHT_DYNSYM, &header);
  if (!table) return codeobj_fail(error, "the code object has no symbol table");
  object->symbols = calloc(table->d_size / sizeof(Elf64_Sym) + 1, sizeof *object->symbols);
  if (!object->symbols) return codeobj_fail(error, "no memory for the code object's symbols");
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
    const char *name = elf_strptr(object->elf, header.sh_link, symbol.st_name);
    int type = GELF_ST_TYPE(symbol.st_info);
    if (name && symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
        codeobj_fits(symbol.st_value, symbol.st_size, object->loaded_size))
      object->symbols[object->symbol_count++] =
          (CodeobjSymbol){name, symbol.st_value, symbol.st_size, type == STT_FUNC};
  }
  qsort(object->symbols, object->symbol_count, sizeof *object->symbols, compare_symbols);
  return true;
}

static bool read_notes(Codeobj *object, CodeobjError *error) {
  GElf_Shdr header;
  Elf_Scn *section = NULL;
  bool found = false;
  for (Elf_Data *notes; (notes = next_section(object, &section, SHT_NOTE, &header));) {
    GElf_Nhdr note;
    for (size_t at = 0, name, text; (at = gelf_getnote(notes, at, &note, &name, &text));) {
      if (note.n_type != NOTE_AMDGPU_METADATA) continue;
      if (!codeobj_read_metadata(object, (char *)notes->d_buf + text, note.n_descsz, error))
        return false;
      found = true;
    }
  }
  return found || codeobj_fail(error, "the code object has no kernel metadata");
}

static int compare_kernels(const void *left, const void *right) {
  return strcmp(((const CodeobjKernel *)left)->name, ((const CodeobjKernel *)right)->name);
}

Codeobj *codeobj_open(const void *bytes, size_t size, CodeobjError *error) {
  Codeobj *object = calloc(1, sizeof *object);
  if (!object || !(object->bytes = malloc(size + 1))) {
    free(object);
    codeobj_fail(error, "no memory for a code object of %zu bytes", size);
    return NULL;
  }
  memcpy(object->bytes, bytes, size);
  object->size = size;
  object->elf = codeobj_open_elf(object->bytes, size, error);
  if (!object->elf || !read_segments(object, error) || !read_symbols(object, error) ||
      !read_notes(object, error)) {
    codeobj_close(object);
    return NULL;
  }
  if (object->kernel_count)
    qsort(object->kernels, object->kernel_count, sizeof *object->kernels, compare_kernels);
  return object;
}

void codeobj_close(Codeobj *object) {
  if (!object) return;
  codeobj_free_lines(object->lines);
  codeobj_free_kernels(object);
  free(object->symbols);
  elf_end(object->elf);
  free(object->bytes);
  free(object);
}

const CodeobjKernel *codeobj_kernels(const Codeobj *object, size_t *count) {
  *count = object->kernel_count;
  return object->kernels;
}

const CodeobjKernel *codeobj_kernel_named(const Codeobj *object, const char *name) {
  CodeobjKernel key = {.name = name};
  if (!object->kernel_count) return NULL;
  return bsearch(&key, object->kernels, object->kernel_count, sizeof key, compare_kernels);
}

const CodeobjSymbol *codeobj_symbols(const Codeobj *object, size_t *count) {
  *count = object->symbol_count;
  return object->symbols;
}

const CodeobjSymbol *codeobj_symbol_named(const Codeobj *object, const char *name) {
  CodeobjSymbol key = {.name = name};
  return bsearch(&key, object->symbols, object->symbol_count, sizeof key, compare_symbols);
}

// The C++ library is opened on demand, because most commands never print a kernel's name.
char *codeobj_demangle(const char *name) {
  char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
  void *library = strncmp(name, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
  if (library) *(void **)&demangle = dlsym(library, "__cxa_demangle");
  // Separable compilation puts ".intern.HASH" after the name of a static kernel.
  char *stem = strndup(name, strcspn(name, "."));
  char *plain = demangle && stem ? demangle(stem, NULL, NULL, NULL) : NULL;
  free(stem);
  return plain ? plain : strdup(name);
}

size_t codeobj_loaded_size(const Codeobj *object) { return object->loaded_size; }

uint64_t codeobj_text(const Codeobj *object, uint64_t *size) {
  for (size_t i = 0; i < object->segment_count; i++) {
    const Elf64_Phdr *segment = &object->segments[i];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
    *size = segment->p_memsz;
    return segment->p_vaddr;
  }
  return *size = 0;
}

// Gives the address of the symbol that a relocation in the section `header` refers to.
static bool resolve(const Codeobj *object, const GElf_Shdr *header, size_t index, uint64_t base,
                    uint64_t *address, CodeobjError *error) {
  GElf_Shdr table;
  GElf_Sym symbol;
  Elf_Scn *section = elf_getscn(object->elf, header->sh_link);
  if (!gelf_getshdr(section, &table) || !gelf_getsym(elf_getdata(section, NULL), index, &symbol))
    return codeobj_fail(error, "a relocation names a symbol that does not exist");
  if (index && symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_WEAK) {
    const char *name = elf_strptr(object->elf, table.sh_link, symbol.st_name);
    return codeobj_fail(error, "the device symbol %s is not defined", name ? name : "?");
  }
  bool absolute = symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS;
  *address = symbol.st_value + (absolute ? 0 : base);
  return true;
}

static bool relocate(const Codeobj *object, const GElf_Shdr *header, const GElf_Rela *relocation,
                     unsigned char *base, CodeobjError *error) {
  unsigned type = GELF_R_TYPE(relocation->r_info);
  uint64_t value = (uintptr_t)base;
  if (type != RELOCATION_RELATIVE64 &&
      !resolve(object, header, GELF_R_SYM(relocation->r_info), (uintptr_t)base, &value, error))
    return false;
  value += relocation->r_addend;
  size_t width = 4;
  switch (type) {
  case RELOCATION_NONE: return true;
  case RELOCATION_ABS32:
  case RELOCATION_ABS32_LO: break;
  case RELOCATION_ABS32_HI: value >>= 32; break;
  case RELOCATION_ABS64:
  case RELOCATION_RELATIVE64: width = 8; break;
  default: return codeobj_fail(error, "relocation type %u is not known", type);
  }
  if (!codeobj_fits(relocation->r_offset, width, object->loaded_size))
    return codeobj_fail(error, "a relocation lies outside the code object");
  memcpy(base + relocation->r_offset, &value, width);
  return true;
}

bool codeobj_load(const Codeobj *object, void *base, CodeobjError *error) {
  for (size_t i = 0; i < object->segment_count; i++) {
    const Elf64_Phdr *segment = &object->segments[i];
    if (segment->p_type == PT_LOAD)
      memcpy((char *)base + segment->p_vaddr, object->bytes + segment->p_offset, segment->p_filesz);
  }
  GElf_Shdr header;
  Elf_Scn *section = NULL;
  for (Elf_Data *table; (table = next_section(object, &section, SHT_RELA, &header));) {
    GElf_Rela relocation;
    for (int i = 0; (header.sh_flags & SHF_ALLOC) && gelf_getrela(table, i, &relocation); i++)
      if (!relocate(object, &header, &relocation, base, error)) return false;
  }
  return true;
}
