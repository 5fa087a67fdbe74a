// The few calls of a GPU's driver that timing a kernel needs. CUDA's driver API and HIP's module
// API take the same arguments, so one table serves both. Each call returns 0 or an error's number.
#pragma once

#include "base/error.h"

typedef guint64 DeviceAddress;

typedef struct {
  int (*init)(unsigned flags);
  int (*name)(char *name, int size, int device);
  int (*allocate)(DeviceAddress *address, size_t bytes);
  int (*upload)(DeviceAddress to, const void *from, size_t bytes);
  int (*download)(void *to, DeviceAddress from, size_t bytes);
  int (*copy)(DeviceAddress to, DeviceAddress from, size_t bytes, void *stream);
  int (*load)(void **module, const void *code);
  int (*unload)(void *module);
  int (*function)(void **function, void *module, const char *symbol);
  int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **arguments,
                void **extra);
  int (*create_event)(void **event, unsigned flags);
  int (*record)(void *event, void *stream);
  int (*wait)(void *event);
  int (*elapsed)(float *milliseconds, void *start, void *stop);
  void *library;
  bool amd;
  char device[256], arch[256];
  size_t cache_bytes; // The last level.
} Driver;

// Loads the library and describes its first GPU.
bool driver_open(Driver *driver, const char *library, bool amd, GError **error);

// Makes the context, which takes a while. No other call works before it.
int driver_start(const Driver *driver);

// Lets a kernel have that much dynamic shared memory.
int driver_allow_shared(const Driver *driver, void *function, unsigned bytes);

// The size of each of a kernel's parameters, as an array of size_t. `path` is its code's file.
// Returns NULL if the driver is too old to tell.
GArray *driver_parameters(const Driver *driver, void *function, const char *path,
                          const char *symbol);

const char *driver_error(const Driver *driver, int number);
