// Finds code objects in the containers that clang wraps them in. A host file holds one offload
// bundle for each translation unit in its .hip_fatbin section. A bundle holds one code object for
// each processor, and may be compressed as a whole ("CCOB"). The formats are described in clang's
// ClangOffloadBundler page.
#include "codeobj/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__";
static const char compressed_magic[] = "CCOB";

enum { LONGEST_ID = 256 };
enum { METHOD_ZLIB, METHOD_ZSTD };
enum { BEST_RATIO = 1 << 15 }; // zstd takes four bytes at least for a block of 128 KiB.

// A cursor that reads zeros, and remembers it, once it has run off the end.
typedef struct {
  const unsigned char *data;
  size_t size;
  size_t at;
  bool overrun;
} Reader;

typedef struct {
  uint64_t offset;
  uint64_t size;
  const char *id;
  uint64_t id_length;
} BundleEntry;

typedef struct {
  unsigned version;
  unsigned method;
  uint64_t total_size;
  uint64_t plain_size;
} CompressedHeader;

static const void *read_bytes(Reader *reader, uint64_t count) {
  if (!codeobj_fits(reader->at, count, reader->size)) reader->overrun = true;
  if (reader->overrun) return NULL;
  reader->at += count;
  return reader->data + reader->at - count;
}

static uint64_t read_number(Reader *reader, size_t width) {
  uint64_t number = 0;
  const void *bytes = read_bytes(reader, width);
  if (bytes) memcpy(&number, bytes, width);
  return number;
}

static bool starts_with(const void *data, size_t size, const char *magic) {
  return size >= strlen(magic) && strncmp(data, magic, strlen(magic)) == 0;
}

static uint64_t read_entry_count(Reader *reader) {
  read_bytes(reader, strlen(bundle_magic));
  return read_number(reader, 8);
}

static BundleEntry read_entry(Reader *reader) {
  BundleEntry entry;
  entry.offset = read_number(reader, 8);
  entry.size = read_number(reader, 8);
  entry.id_length = read_number(reader, 8);
  entry.id = read_bytes(reader, entry.id_length);
  return entry;
}

static CompressedHeader read_compressed_header(Reader *reader) {
  CompressedHeader header;
  read_bytes(reader, strlen(compressed_magic));
  header.version = read_number(reader, 2);
  header.method = read_number(reader, 2);
  size_t width = header.version == 3 ? 8 : 4;
  header.total_size = read_number(reader, width);
  header.plain_size = read_number(reader, width);
  read_bytes(reader, 8); // a hash
  return header;
}

static bool is_code_object(const void *data, size_t size) {
  Elf64_Ehdr header;
  if (size < sizeof header || !starts_with(data, size, ELFMAG)) return false;
  memcpy(&header, data, sizeof header);
  return header.e_machine == EM_AMDGPU;
}

// `target` is text that holds a target id, such as "amdgcn-amd-amdhsa--gfx942:xnack-".
static void name_processor(CodeobjImage *image, const char *target, size_t length) {
  static const char triple[] = "amdgcn-amd-amdhsa-";
  const char *end = target + length;
  const char *name = memmem(target, length, triple, strlen(triple));
  if (name) name = memmem(name, end - name, "gfx", 3);
  size_t count = 0;
  while (name && name + count < end && count + 1 < sizeof image->processor && name[count] &&
         strchr("abcdefghijklmnopqrstuvwxyz0123456789-", name[count]))
    count++;
  snprintf(image->processor, sizeof image->processor, "%.*s", (int)count, name ? name : "");
}

static bool add_image(CodeobjImages *images, const void *bytes, size_t size, const char *target,
                      size_t target_length, CodeobjError *error) {
  CodeobjImage *items = realloc(images->items, (images->count + 1) * sizeof *items);
  if (items) images->items = items;
  CodeobjImage image = {.bytes = items ? malloc(size) : NULL, .size = size};
  if (!image.bytes) return codeobj_fail(error, "no memory for a code object of %zu bytes", size);
  memcpy(image.bytes, bytes, size);
  name_processor(&image, target, target_length);
  images->items[images->count++] = image;
  return true;
}

// The two readers of bundles return the bytes that the bundle takes up, or 0 on failure.
static size_t read_plain(const unsigned char *data, size_t size, CodeobjImages *images,
                         CodeobjError *error) {
  Reader reader = {.data = data, .size = size};
  uint64_t count = read_entry_count(&reader), end = 0, contents = 0;
  for (uint64_t i = 0; i < count; i++) {
    BundleEntry entry = read_entry(&reader);
    if (reader.overrun || !codeobj_fits(entry.offset, entry.size, size))
      return codeobj_fail(error, "the offload bundle is cut short");
    if ((contents += entry.size) > size)
      return codeobj_fail(error, "the offload bundle's entries overlap");
    if (entry.offset + entry.size > end) end = entry.offset + entry.size;
    if (is_code_object(data + entry.offset, entry.size) &&
        !add_image(images, data + entry.offset, entry.size, entry.id, entry.id_length, error))
      return 0;
  }
  if (reader.overrun) return codeobj_fail(error, "the offload bundle is cut short");
  return end > reader.at ? end : reader.at;
}

static bool decompress(unsigned method, const void *from, size_t size, void *to, size_t expected) {
  if (method == METHOD_ZSTD) return ZSTD_decompress(to, expected, from, size) == expected;
  uLongf length = expected;
  return method == METHOD_ZLIB && uncompress(to, &length, from, size) == Z_OK && length == expected;
}

static size_t read_compressed(const unsigned char *data, size_t size, CodeobjImages *images,
                              CodeobjError *error) {
  Reader reader = {.data = data, .size = size};
  CompressedHeader header = read_compressed_header(&reader);
  if (!reader.overrun && header.version != 2 && header.version != 3)
    return codeobj_fail(error, "the compressed bundle has version %u, not 2 or 3", header.version);
  if (reader.overrun || header.total_size > size || header.total_size < reader.at)
    return codeobj_fail(error, "the compressed bundle is cut short");
  if (header.plain_size / BEST_RATIO > header.total_size)
    return codeobj_fail(error, "the compressed bundle is damaged");
  unsigned char *plain = header.plain_size <= CODEOBJ_SIZE_LIMIT ? malloc(header.plain_size) : NULL;
  if (!plain) return codeobj_fail(error, "the compressed bundle is too large to unpack");
  bool whole = decompress(header.method, data + reader.at, header.total_size - reader.at, plain,
                          header.plain_size) &&
               starts_with(plain, header.plain_size, bundle_magic);
  bool read = whole ? read_plain(plain, header.plain_size, images, error) != 0
                    : codeobj_fail(error, "the compressed bundle is damaged");
  free(plain);
  return read ? header.total_size : 0;
}

// The linker puts bundles one after another, with zeros between them.
static bool read_bundles(const unsigned char *data, size_t size, CodeobjImages *images,
                         CodeobjError *error) {
  for (size_t at = 0, taken; at < size; at += taken) {
    if (data[at] == 0)
      taken = 1;
    else if (starts_with(data + at, size - at, bundle_magic))
      taken = read_plain(data + at, size - at, images, error);
    else if (starts_with(data + at, size - at, compressed_magic))
      taken = read_compressed(data + at, size - at, images, error);
    else
      return codeobj_fail(error, "not an offload bundle, a code object or an ELF file");
    if (!taken) return false;
  }
  return true;
}

static bool read_host_file(const unsigned char *data, size_t size, CodeobjImages *images,
                           CodeobjError *error) {
  Elf *elf = codeobj_open_elf(data, size, error);
  if (!elf) return false;
  size_t names = 0;
  bool ok = (elf_getshdrstrndx(elf, &names) == 0 && elf_nextscn(elf, NULL)) ||
            codeobj_fail(error, "the ELF file has no readable section table");
  for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header)) continue;
    const char *name = elf_strptr(elf, names, header.sh_name);
    if (!name || strcmp(name, ".hip_fatbin") != 0 || header.sh_type != SHT_PROGBITS) continue;
    ok = codeobj_fits(header.sh_offset, header.sh_size, size)
             ? read_bundles(data + header.sh_offset, header.sh_size, images, error)
             : codeobj_fail(error, "the .hip_fatbin section is cut short");
  }
  elf_end(elf);
  return ok;
}

bool codeobj_find(const void *data, size_t size, CodeobjImages *images, CodeobjError *error) {
  if (size == 0) return codeobj_fail(error, "the file is empty");
  // A bare code object names its target in the metadata note.
  if (is_code_object(data, size)) return add_image(images, data, size, data, size, error);
  if (starts_with(data, size, ELFMAG)) return read_host_file(data, size, images, error);
  if (*(const char *)data == 0) return codeobj_fail(error, "not an offload bundle or an ELF file");
  return read_bundles(data, size, images, error);
}

bool codeobj_find_in_file(const char *path, CodeobjImages *images, CodeobjError *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return codeobj_fail(error, "%s: %s", path, strerror(errno));
  struct stat status;
  void *data = MAP_FAILED;
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode))
    data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (data == MAP_FAILED) return codeobj_fail(error, "%s: empty, or not a plain file", path);
  CodeobjError cause;
  bool found = codeobj_find(data, status.st_size, images, &cause);
  munmap(data, status.st_size);
  return found || codeobj_fail(error, "%s: %s", path, cause.message);
}

void codeobj_images_clear(CodeobjImages *images) {
  for (size_t i = 0; i < images->count; i++) free(images->items[i].bytes);
  free(images->items);
  *images = (CodeobjImages){0};
}

size_t codeobj_stated_size(const void *data) {
  Reader reader = {.data = data, .size = SIZE_MAX};
  if (starts_with(data, SIZE_MAX, compressed_magic))
    return read_compressed_header(&reader).total_size;
  if (starts_with(data, SIZE_MAX, ELFMAG)) {
    Elf64_Ehdr header;
    memcpy(&header, data, sizeof header);
    return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize; // lld writes it last
  }
  if (!starts_with(data, SIZE_MAX, bundle_magic)) return 0;
  size_t end = 0;
  for (uint64_t count = read_entry_count(&reader); count; count--) {
    BundleEntry entry = read_entry(&reader);
    // What follows a bundle that was cut short is anything at all.
    if (!entry.id_length || entry.id_length > LONGEST_ID || !memchr(entry.id, '-', entry.id_length))
      return 0;
    if (entry.offset + entry.size > end) end = entry.offset + entry.size;
  }
  return end > reader.at ? end : reader.at;
}
