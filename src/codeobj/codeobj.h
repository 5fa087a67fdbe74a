// Reads AMD GPU code objects: finds them in bundles, host objects and programs, lists their
// kernels, loads them into memory and maps their addresses to source lines.
//
// This module is linked into the virtual GPU, so it uses no GLib. Any input may be corrupt: each
// function then fails with a message, and reads nothing outside the bytes that it was given.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  char message[256];
} CodeobjError;

// Finding code objects

// The largest bundle that is decompressed, and the largest code object that is loaded.
#define CODEOBJ_SIZE_LIMIT ((uint64_t)1 << 34)

typedef struct {
  char processor[32]; // "gfx942", without features such as ":xnack-"
  unsigned char *bytes;
  size_t size;
} CodeobjImage;

// Starts zeroed. It owns its images.
typedef struct {
  CodeobjImage *items;
  size_t count;
} CodeobjImages;

// Appends a copy of each code object in `data`: an offload bundle (compressed or not), a bare code
// object, or a host object, library or program. A host file has one image for each translation
// unit and processor, or none if it has no device code. Bitcode (-fgpu-rdc, before the link) is
// left out.
bool codeobj_find(const void *data, size_t size, CodeobjImages *images, CodeobjError *error);
bool codeobj_find_in_file(const char *path, CodeobjImages *images, CodeobjError *error);
void codeobj_images_clear(CodeobjImages *images);

// The size that a bundle or code object states for itself, or 0 if `data` is neither. It is for
// HIP calls that pass no size, and has to trust the headers that it reads.
size_t codeobj_stated_size(const void *data);

// Kernels

typedef struct {
  const char *kind; // "by_value", "global_buffer", "hidden_block_count_x", ...
  uint32_t offset;  // offset + size is within the kernel's kernarg_size
  uint32_t size;
} CodeobjArgument;

typedef struct {
  const char *name;    // mangled
  uint64_t descriptor; // addresses are relative to where the object is loaded
  uint64_t entry;
  uint64_t code_size; // without the functions that it calls
  uint32_t vgprs;     // includes the accumulator registers where the two share a file
  uint32_t agprs;
  uint32_t sgprs;
  uint32_t vgpr_spills;
  uint32_t sgpr_spills;
  uint32_t lds_bytes;     // static, for each workgroup
  uint32_t scratch_bytes; // for each lane
  uint32_t wave_size;
  uint32_t max_workgroup_size;
  uint32_t kernarg_size;
  bool dynamic_stack; // it needs more than scratch_bytes, by an amount that is not known
  CodeobjArgument *arguments;
  size_t argument_count;
} CodeobjKernel;

typedef struct Codeobj Codeobj;

// Copies what it needs of `bytes`. Whatever the functions below return lives until codeobj_close.
Codeobj *codeobj_open(const void *bytes, size_t size, CodeobjError *error);
void codeobj_close(Codeobj *object);

// Sorted by name.
const CodeobjKernel *codeobj_kernels(const Codeobj *object, size_t *count);
const CodeobjKernel *codeobj_kernel_named(const Codeobj *object, const char *name);

// Returns the C++ spelling of `name`, or a copy of it if it is not mangled. The caller frees it.
char *codeobj_demangle(const char *name);

// Symbols and loading

typedef struct {
  const char *name;
  uint64_t address; // address + size is within codeobj_loaded_size
  uint64_t size;
  bool is_function;
} CodeobjSymbol;

// The defined functions and variables, sorted by name.
const CodeobjSymbol *codeobj_symbols(const Codeobj *object, size_t *count);
const CodeobjSymbol *codeobj_symbol_named(const Codeobj *object, const char *name);

size_t codeobj_loaded_size(const Codeobj *object);

// The address and size of the executable segment. The size is 0 if there is none.
uint64_t codeobj_text(const Codeobj *object, uint64_t *size);

// Copies the segments to `base`, which is codeobj_loaded_size zeroed bytes, and relocates them.
bool codeobj_load(const Codeobj *object, void *base, CodeobjError *error);

// Source lines. The first call indexes the debug information, so calls on one object must not
// overlap. They need -g or -gline-tables-only.

typedef struct {
  const char *file;     // absolute, unless the compiler recorded no folder
  const char *function; // may be NULL
  unsigned line;
  unsigned column;
} CodeobjPlace;

// Fills `places` with the source of the instruction at `address`, then each call that it was
// inlined through, outwards. Returns how many it filled, and 0 if nothing is known.
size_t codeobj_places(Codeobj *object, uint64_t address, CodeobjPlace *places, size_t capacity);

// The innermost of those places that is not in a library header. Failing that, the outermost.
bool codeobj_user_place(Codeobj *object, uint64_t address, CodeobjPlace *place);

// Whether `file` is a header of waveport, ROCm, clang or the C++ library.
bool codeobj_is_library_file(const char *file);
