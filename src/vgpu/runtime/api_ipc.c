// Device memory shared between processes. The owner moves the memory into an anonymous file, and
// the handle says which descriptor of which process that is.
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/stream.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096, LAZY_PEER_ACCESS = 1 };

typedef struct {
  uint64_t offset, size; // of the allocation in the file
  uint64_t inode;        // tells the file from another that has since got its descriptor
  int32_t process, file, device;
  char unused[28];
} __attribute__((packed)) IpcHandle;

HipError hipIpcGetMemHandle(IpcHandle *handle, void *address) {
  const Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(handle && allocation && allocation->kind == ALLOCATION_DEVICE);
  stream_wait_for_all();
  size_t offset;
  struct stat status;
  int file = arena_share(allocation->region, allocation->base, &offset);
  REQUIRE(file >= 0 && fstat(file, &status) == 0, HIP_OUT_OF_MEMORY);
  *handle =
      (IpcHandle){offset, allocation->size, status.st_ino, getpid(), file, allocation->device, ""};
  return HIP_OK;
}

HipError hipIpcOpenMemHandle(void **address, IpcHandle handle, unsigned flags) {
  REQUIRE_VALUE(address && flags == LAZY_PEER_ACCESS && handle.size &&
                device_exists(handle.device));
  REQUIRE(handle.process != getpid(), HIP_INVALID_CONTEXT);
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", handle.process, handle.file);
  struct stat status;
  REQUIRE(stat(path, &status) == 0 && status.st_ino == handle.inode, HIP_INVALID_DEVICE_POINTER);
  int file = open(path, O_RDWR | O_CLOEXEC);
  REQUIRE(file >= 0, HIP_INVALID_DEVICE_POINTER);
  size_t lead = handle.offset % PAGE;
  char *mapping = mmap(NULL, lead + handle.size, PROT_READ | PROT_WRITE, MAP_SHARED, file,
                       handle.offset - lead);
  close(file);
  REQUIRE(mapping != MAP_FAILED, HIP_OUT_OF_MEMORY);
  Allocation *allocation =
      allocation_adopt(ALLOCATION_IMPORTED, handle.device, mapping + lead, handle.size);
  REQUIRE(allocation, HIP_OUT_OF_MEMORY);
  allocation->readers = allocation->writers |= 1u << device_current();
  return ANSWER(address, allocation->base);
}

HipError hipIpcCloseMemHandle(char *address) {
  Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(allocation && allocation->kind == ALLOCATION_IMPORTED &&
                allocation->base == address);
  stream_wait_for_all();
  size_t lead = (uintptr_t)address % PAGE, size = allocation->size;
  allocation_free(allocation);
  munmap(address - lead, lead + size);
  return HIP_OK;
}
