#include "tune/driver.h"

#include "codeobj/codeobj.h"
#include "vgpu/runtime/abi.h"

#include <dlfcn.h>
#include <string.h>

#define CALL(field, cuda, hip)                                                                     \
  {                                                                                                \
    offsetof(Driver, field), { cuda, hip }                                                         \
  }

static const struct {
  size_t offset;
  const char *names[2];
} calls[] = {
    CALL(init, "cuInit", "hipInit"),
    CALL(name, "cuDeviceGetName", "hipDeviceGetName"),
    CALL(allocate, "cuMemAlloc_v2", "hipMalloc"),
    CALL(upload, "cuMemcpyHtoD_v2", "hipMemcpyHtoD"),
    CALL(download, "cuMemcpyDtoH_v2", "hipMemcpyDtoH"),
    CALL(copy, "cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync"),
    CALL(load, "cuModuleLoadData", "hipModuleLoadData"),
    CALL(unload, "cuModuleUnload", "hipModuleUnload"),
    CALL(function, "cuModuleGetFunction", "hipModuleGetFunction"),
    CALL(launch, "cuLaunchKernel", "hipModuleLaunchKernel"),
    CALL(create_event, "cuEventCreate", "hipEventCreateWithFlags"),
    CALL(record, "cuEventRecord", "hipEventRecord"),
    CALL(wait, "cuEventSynchronize", "hipEventSynchronize"),
    CALL(elapsed, "cuEventElapsedTime", "hipEventElapsedTime"),
};

static void describe_nvidia(Driver *driver) {
  enum { L2_SIZE = 38, MAJOR = 75, MINOR = 76 };
  int (*attribute)(int *, int, int) = dlsym(driver->library, "cuDeviceGetAttribute");
  int cache = 0, major = 0, minor = 0;
  attribute(&cache, L2_SIZE, 0);
  attribute(&major, MAJOR, 0);
  attribute(&minor, MINOR, 0);
  g_snprintf(driver->arch, sizeof driver->arch, "sm_%d%d", major, minor);
  driver->cache_bytes = cache;
}

static void describe_amd(Driver *driver) {
  int (*describe)(HipDeviceProperties *, int) =
      dlsym(driver->library, "hipGetDevicePropertiesR0600");
  HipDeviceProperties properties = {0};
  if (describe) describe(&properties, 0);
  g_strlcpy(driver->arch, properties.gcnArchName, sizeof driver->arch);
  driver->arch[strcspn(driver->arch, ":")] = '\0';
  driver->cache_bytes = 256 << 20; // Infinity Cache, which HIP does not report.
}

bool driver_open(Driver *driver, const char *library, bool amd, GError **error) {
  *driver = (Driver){.library = dlopen(library, RTLD_NOW), .amd = amd};
  if (!driver->library) return fail(error, "%s", dlerror());
  for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
    void *function = dlsym(driver->library, calls[i].names[amd]);
    if (!function) return fail(error, "%s lacks %s", library, calls[i].names[amd]);
    memcpy((char *)driver + calls[i].offset, &function, sizeof function);
  }
  int failure = driver->init(0);
  if (!failure) failure = driver->name(driver->device, sizeof driver->device, 0);
  if (failure) return fail(error, "%s: %s", library, driver_error(driver, failure));
  (amd ? describe_amd : describe_nvidia)(driver);
  return true;
}

int driver_start(const Driver *driver) {
  if (driver->amd) return 0;
  int (*retain)(void **, int) = dlsym(driver->library, "cuDevicePrimaryCtxRetain");
  int (*select)(void *) = dlsym(driver->library, "cuCtxSetCurrent");
  void *context;
  int failure = retain(&context, 0);
  return failure ? failure : select(context);
}

int driver_allow_shared(const Driver *driver, void *function, unsigned bytes) {
  enum { MAX_DYNAMIC_SHARED = 8 };
  if (driver->amd || !bytes) return 0;
  int (*set)(void *, int, int) = dlsym(driver->library, "cuFuncSetAttribute");
  return set(function, MAX_DYNAMIC_SHARED, bytes);
}

static GArray *amd_parameters(const char *path, const char *symbol) {
  GArray *sizes = g_array_new(false, false, sizeof(size_t));
  CodeobjImages images = {0};
  CodeobjError ignored;
  codeobj_find_in_file(path, &images, &ignored);
  Codeobj *object =
      images.count ? codeobj_open(images.items->bytes, images.items->size, &ignored) : NULL;
  const CodeobjKernel *kernel = object ? codeobj_kernel_named(object, symbol) : NULL;
  for (size_t i = 0; kernel && i < kernel->argument_count; i++)
    if (!g_str_has_prefix(kernel->arguments[i].kind, "hidden"))
      g_array_append_vals(sizes, &(size_t){kernel->arguments[i].size}, 1);
  if (object) codeobj_close(object);
  codeobj_images_clear(&images);
  return sizes;
}

GArray *driver_parameters(const Driver *driver, void *function, const char *path,
                          const char *symbol) {
  if (driver->amd) return amd_parameters(path, symbol);
  int (*describe)(void *, size_t, size_t *, size_t *) =
      dlsym(driver->library, "cuFuncGetParamInfo");
  if (!describe) return NULL;
  GArray *sizes = g_array_new(false, false, sizeof(size_t));
  for (size_t offset, size; !describe(function, sizes->len, &offset, &size);)
    g_array_append_val(sizes, size);
  return sizes;
}

const char *driver_error(const Driver *driver, int number) {
  int (*describe)(int, const char **) =
      dlsym(driver->library, driver->amd ? "hipDrvGetErrorString" : "cuGetErrorString");
  const char *text = NULL;
  if (describe) describe(number, &text);
  return text ? text : "the driver failed";
}
