// Registration and the module API. Both give Functions and Variables that are found by one key:
// the host's stub or shadow where there is one, and otherwise the object's own address.
#include "vgpu/runtime/module.h"

#include "base/vgpu_settings.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/notice.h"
#include "vgpu/runtime/stream.h"
#include "vgpu/runtime/util.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FAT_BINARY_MAGIC = 0x48495046, IMAGE_ALIGNMENT = 4096 };

typedef struct {
  uint32_t magic, version;
  const void *bundle;
} FatBinary;

// A named thing in a module. HIP's handle for a function is one of these.
struct Function {
  const void *key;
  Module *module;
  const char *name;
  bool is_variable;
  Allocation *managed; // the storage of a __managed__ variable
};
typedef Function Entry;

struct Module {
  const void *bundle; // until it has been read
  Codeobj *object;
  HipError unreadable;
  Image images[VGPU_DEVICE_LIMIT];
  List entries;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *entries;
static List modules;

static int compare_keys(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const Entry *)left)->key, b = (uintptr_t)((const Entry *)right)->key;
  return (a > b) - (a < b);
}

static Entry *find_entry(const void *key) {
  Entry **found = tfind(&(Entry){.key = key}, &entries, compare_keys);
  return found ? *found : NULL;
}

// A template or inline kernel is registered by each module that has it, and the first is used.
static Entry *add_entry(Module *module, const void *key, const char *name, bool is_variable) {
  Entry *entry = must_allocate(sizeof *entry);
  *entry = (Entry){key ? key : entry, module, name, is_variable, NULL};
  list_add(&module->entries, entry);
  must_have(tsearch(entry, &entries, compare_keys));
  return entry;
}

static Module *add_module(void) {
  Module *module = handle_new(HANDLE_MODULE, sizeof *module);
  list_add(&modules, module);
  return module;
}

static void unload_image(Image *image) {
  if (image->code) machine_code_free(image->code);
  if (image->memory) allocation_free(image->memory);
  *image = (Image){0};
}

static void remove_module(Module *module) {
  for (size_t i = 0; i < module->entries.count; i++) {
    Entry *entry = module->entries.items[i];
    if (find_entry(entry->key) == entry) tdelete(entry, &entries, compare_keys);
    // A registered __managed__ variable stays, because the program's destructors may still use it.
    if (entry->managed && entry->key == entry) allocation_free(entry->managed);
    free(entry);
  }
  list_clear(&module->entries);
  for (int device = 0; device < VGPU_DEVICE_LIMIT; device++) unload_image(&module->images[device]);
  codeobj_close(module->object);
  list_remove(&modules, module);
  handle_free(HANDLE_MODULE, module);
}

static HipError refuse_image(const CodeobjError *error) {
  notice(NOTICE_ERROR, "bad-code-object", NULL, "cannot load device code: %s", error->message);
  return error_raise(HIP_INVALID_IMAGE);
}

static HipError open_for_gfx942(Module *module, const CodeobjImages *images) {
  char others[256] = "";
  for (size_t i = 0; i < images->count; i++) {
    const CodeobjImage *image = &images->items[i];
    if (!strcmp(image->processor, "gfx942") || !strcmp(image->processor, "gfx9-4-generic")) {
      CodeobjError error;
      module->object = codeobj_open(image->bytes, image->size, &error);
      return module->object ? HIP_OK : refuse_image(&error);
    }
    size_t used = strlen(others);
    snprintf(others + used, sizeof others - used, "%s%s", i ? ", " : "", image->processor);
  }
  notice(NOTICE_ERROR, "wrong-architecture", NULL,
         "the virtual GPU is a gfx942, and this device code is for %s; build it with "
         "--offload-arch=gfx942",
         *others ? others : "no GPU");
  return error_raise(HIP_NO_BINARY_FOR_GPU);
}

static HipError read_bundle(Module *module, const void *bundle) {
  CodeobjImages images = {0};
  CodeobjError error = {"this is no whole AMD code object. PTX does not load, and what a port "
                        "builds in its place is binary, so a copy as a C string cuts it short"};
  size_t size = codeobj_stated_size(bundle);
  HipError result = size && codeobj_find(bundle, size, &images, &error)
                        ? open_for_gfx942(module, &images)
                        : refuse_image(&error);
  codeobj_images_clear(&images);
  return result;
}

// Device code reaches a __managed__ variable through a pointer that has the variable's name.
static void point_to_managed(const Module *module, const Image *image) {
  for (size_t i = 0; i < module->entries.count; i++) {
    const Entry *entry = module->entries.items[i];
    const CodeobjSymbol *slot =
        entry->managed ? codeobj_symbol_named(module->object, entry->name) : NULL;
    if (slot && slot->size == sizeof(void *))
      memcpy(image->memory->base + slot->address, &entry->managed->base, sizeof(void *));
  }
}

static HipError load_image(Module *module, int device, const Image **loaded) {
  if (module->bundle) module->unreadable = read_bundle(module, module->bundle);
  module->bundle = NULL;
  REQUIRE(module->object, module->unreadable);
  Image *image = &module->images[device];
  *loaded = image;
  if (image->code) return HIP_OK;

  image->object = module->object;
  image->memory =
      allocation_new(ALLOCATION_IMAGE, device, codeobj_loaded_size(image->object), IMAGE_ALIGNMENT);
  REQUIRE(image->memory, HIP_OUT_OF_MEMORY);
  CodeobjError error;
  if (!codeobj_load(image->object, image->memory->base, &error)) {
    unload_image(image);
    return refuse_image(&error);
  }
  point_to_managed(module, image);
  uint64_t size, text = codeobj_text(image->object, &size);
  image->code = must_have(machine_code_new(image->memory->base + text, size));
  return HIP_OK;
}

HipError module_kernel(const void *handle, int device, Kernel *kernel) {
  LOCK_SCOPE(&lock);
  const Entry *entry = find_entry(handle);
  REQUIRE(entry && !entry->is_variable, HIP_INVALID_DEVICE_FUNCTION);
  TRY(load_image(entry->module, device, &kernel->image));
  kernel->info = codeobj_kernel_named(kernel->image->object, entry->name);
  if (kernel->info) return HIP_OK;
  char *name = must_have(codeobj_demangle(entry->name));
  notice(NOTICE_ERROR, "missing-kernel", NULL,
         "kernel %s has no device code: look for an #if that hides it from the device pass", name);
  free(name);
  return error_raise(HIP_INVALID_DEVICE_FUNCTION);
}

static HipError locate(Module *module, const char *name, HipError if_missing, void **address,
                       size_t *size) {
  const Image *image;
  TRY(load_image(module, device_current(), &image));
  const CodeobjSymbol *symbol = codeobj_symbol_named(image->object, name);
  REQUIRE(symbol && !symbol->is_function, if_missing);
  *address = image->memory->base + symbol->address;
  *size = symbol->size;
  for (size_t i = 0; i < module->entries.count; i++) {
    const Entry *entry = module->entries.items[i];
    if (!entry->managed || strcmp(entry->name, name) != 0) continue;
    *address = entry->managed->base;
    *size = entry->managed->size;
  }
  return HIP_OK;
}

HipError module_variable(const void *symbol, void **address, size_t *size) {
  LOCK_SCOPE(&lock);
  const Entry *entry = find_entry(symbol);
  REQUIRE(entry && entry->is_variable, HIP_INVALID_SYMBOL);
  return locate(entry->module, entry->name, HIP_INVALID_SYMBOL, address, size);
}

void module_reset(int device) {
  LOCK_SCOPE(&lock);
  for (size_t i = 0; i < modules.count; i++)
    unload_image(&((Module *)modules.items[i])->images[device]);
}

bool module_place(const Image *image, uint64_t pc, CodeobjPlace *place) {
  LOCK_SCOPE(&lock);
  return codeobj_user_place(image->object, pc - (uintptr_t)image->memory->base, place);
}

size_t module_places(const Image *image, uint64_t pc, CodeobjPlace *places, size_t capacity) {
  LOCK_SCOPE(&lock);
  return codeobj_places(image->object, pc - (uintptr_t)image->memory->base, places, capacity);
}

// Code that the compiler merged from several lines has none, so the line before it stands in.
static bool place_at_or_before(const Image *image, uint64_t pc, CodeobjPlace *place) {
  enum { INSTRUCTION_BYTES = 4, LOOK_BACK_BYTES = 256 };
  for (uint64_t back = 0; pc && back <= LOOK_BACK_BYTES; back += INSTRUCTION_BYTES)
    if (module_place(image, pc - back, place)) return true;
  return false;
}

bool module_blame(const Image *image, uint64_t pc, uint64_t call, CodeobjPlace *place) {
  bool found = place_at_or_before(image, pc, place);
  if (found && !codeobj_is_library_file(place->file)) return true;
  return place_at_or_before(image, call, place) || found;
}

// What clang's generated constructors call

Module *__hipRegisterFatBinary(const FatBinary *binary) {
  LOCK_SCOPE(&lock);
  Module *module = add_module();
  module->unreadable = HIP_INVALID_IMAGE;
  if (binary->magic == FAT_BINARY_MAGIC) module->bundle = binary->bundle;
  return module;
}

void __hipUnregisterFatBinary(Module *module) {
  stream_wait_for_all();
  LOCK_SCOPE(&lock);
  if (handle_is(HANDLE_MODULE, module)) remove_module(module);
}

// Clang passes further arguments to these, which add nothing to what the code object says.
int __hipRegisterFunction(Module *module, const void *stub, const char *name) {
  LOCK_SCOPE(&lock);
  add_entry(module, stub, name, false);
  return 0;
}

void __hipRegisterVar(Module *module, const void *shadow, const char *name) {
  LOCK_SCOPE(&lock);
  add_entry(module, shadow, name, true);
}

void __hipRegisterSurface(Module *module, const void *shadow, const char *name) {
  __hipRegisterVar(module, shadow, name);
}

void __hipRegisterTexture(Module *module, const void *shadow, const char *name) {
  __hipRegisterVar(module, shadow, name);
}

static Allocation *new_managed(const void *initial, size_t size, size_t alignment) {
  Allocation *storage = must_have(allocation_new(ALLOCATION_VARIABLE, 0, size, alignment));
  memcpy(storage->base, initial, size);
  return storage;
}

// Host code takes the variable's address through `pointer`, so that address is its key.
void __hipRegisterManagedVar(Module *module, void **pointer, const void *initial, const char *name,
                             size_t size, unsigned alignment) {
  LOCK_SCOPE(&lock);
  Allocation *storage = *pointer ? allocation_at(*pointer) : NULL;
  if (!storage) storage = new_managed(initial, size, alignment);
  *pointer = storage->base;
  add_entry(module, storage->base, name, true)->managed = storage;
}

// The module API

// In a module that no host code registers, NAME.managed holds the first value of the variable NAME.
static void add_managed_variables(Module *module, const Image *image) {
  size_t count;
  const CodeobjSymbol *symbols = codeobj_symbols(module->object, &count);
  for (size_t i = 0; i < count; i++) {
    const char *suffix = strrchr(symbols[i].name, '.');
    if (!suffix || strcmp(suffix, ".managed") != 0) continue;
    char *name = must_have(strndup(symbols[i].name, suffix - symbols[i].name));
    const CodeobjSymbol *slot = codeobj_symbol_named(module->object, name);
    free(name);
    if (slot)
      add_entry(module, NULL, slot->name, true)->managed =
          new_managed(image->memory->base + symbols[i].address, symbols[i].size, 0);
  }
  point_to_managed(module, image);
}

static HipError finish_loading(Module **result, Module *module, HipError error) {
  const Image *image = NULL;
  if (!error) error = load_image(module, device_current(), &image);
  if (error) {
    remove_module(module);
    return error;
  }
  add_managed_variables(module, image);
  return ANSWER(result, module);
}

HipError hipModuleLoadData(Module **result, const void *bundle) {
  REQUIRE_VALUE(result && bundle);
  LOCK_SCOPE(&lock);
  Module *module = add_module();
  return finish_loading(result, module, read_bundle(module, bundle));
}

// ROCm ignores the JIT options that follow.
HipError hipModuleLoadDataEx(Module **result, const void *bundle) {
  return hipModuleLoadData(result, bundle);
}

HipError hipModuleLoadFatBinary(Module **result, const void *bundle) {
  return hipModuleLoadData(result, bundle);
}

HipError hipModuleLoad(Module **result, const char *path) {
  REQUIRE_VALUE(result && path);
  REQUIRE(access(path, R_OK) == 0, HIP_FILE_NOT_FOUND);
  LOCK_SCOPE(&lock);
  Module *module = add_module();
  CodeobjImages images = {0};
  CodeobjError cause;
  HipError error = codeobj_find_in_file(path, &images, &cause) ? open_for_gfx942(module, &images)
                                                               : refuse_image(&cause);
  codeobj_images_clear(&images);
  return finish_loading(result, module, error);
}

HipError hipModuleUnload(Module *module) {
  REQUIRE(handle_is(HANDLE_MODULE, module), module ? HIP_NOT_FOUND : HIP_INVALID_HANDLE);
  __hipUnregisterFatBinary(module);
  return HIP_OK;
}

static Function *function_named(Module *module, const char *name) {
  for (size_t i = 0; i < module->entries.count; i++) {
    Entry *entry = module->entries.items[i];
    if (entry->key == entry && !strcmp(entry->name, name)) return entry;
  }
  return add_entry(module, NULL, name, false);
}

HipError hipModuleGetFunction(Function **function, Module *module, const char *name) {
  REQUIRE_VALUE(function && name);
  REQUIRE(handle_is(HANDLE_MODULE, module), HIP_INVALID_HANDLE);
  LOCK_SCOPE(&lock);
  const CodeobjKernel *kernel = codeobj_kernel_named(module->object, name);
  REQUIRE(kernel, HIP_NOT_FOUND);
  return ANSWER(function, function_named(module, kernel->name));
}

HipError hipModuleGetFunctionCount(unsigned *count, Module *module) {
  REQUIRE(handle_is(HANDLE_MODULE, module), HIP_INVALID_HANDLE);
  size_t kernels;
  codeobj_kernels(module->object, &kernels);
  return ANSWER(count, kernels);
}

HipError hipGetFuncBySymbol(Function **function, const void *stub) {
  LOCK_SCOPE(&lock);
  const Entry *entry = find_entry(stub);
  REQUIRE(entry && !entry->is_variable, HIP_INVALID_DEVICE_FUNCTION);
  return ANSWER(function, function_named(entry->module, entry->name));
}

HipError hipModuleGetGlobal(void **address, size_t *size, Module *module, const char *name) {
  REQUIRE_VALUE(name && *name && (address || size));
  REQUIRE(handle_is(HANDLE_MODULE, module), HIP_INVALID_HANDLE);
  void *unwanted_address;
  size_t unwanted_size;
  LOCK_SCOPE(&lock);
  return locate(module, name, HIP_NOT_FOUND, address ? address : &unwanted_address,
                size ? size : &unwanted_size);
}

HipError hipGetSymbolAddress(void **address, const void *symbol) {
  REQUIRE_VALUE(address);
  return module_variable(symbol, address, &(size_t){0});
}

HipError hipGetSymbolSize(size_t *size, const void *symbol) {
  REQUIRE_VALUE(size);
  return module_variable(symbol, &(void *){NULL}, size);
}

const char *hipKernelNameRef(const void *handle) {
  LOCK_SCOPE(&lock);
  const Entry *entry = find_entry(handle);
  return entry ? entry->name : NULL;
}

const char *hipKernelNameRefByPtr(const void *stub) { return hipKernelNameRef(stub); }
