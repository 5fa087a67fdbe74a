// Device memory and events shared between processes. The owner puts them in an anonymous file, and
// the handle says which descriptor of which process that is.
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/ipc.h"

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

static HipError make_handle(IpcHandle *handle, int file, size_t offset, size_t size, int device) {
  struct stat status;
  REQUIRE(file >= 0 && fstat(file, &status) == 0, HIP_OUT_OF_MEMORY);
  return ANSWER(handle, ((IpcHandle){offset, size, status.st_ino, getpid(), file, device, ""}));
}

static HipError open_handle(const IpcHandle *handle, int *file) {
  REQUIRE(handle->process != getpid(), HIP_INVALID_CONTEXT);
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", handle->process, handle->file);
  struct stat status;
  REQUIRE(stat(path, &status) == 0 && status.st_ino == handle->inode, HIP_INVALID_DEVICE_POINTER);
  REQUIRE((*file = open(path, O_RDWR | O_CLOEXEC)) >= 0, HIP_INVALID_DEVICE_POINTER);
  return HIP_OK;
}

HipError hipIpcGetMemHandle(IpcHandle *handle, void *address) {
  const Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(handle && allocation && allocation->kind == ALLOCATION_DEVICE);
  stream_wait_for_all();
  size_t offset;
  int file = arena_share(allocation->region, allocation->base, &offset);
  return make_handle(handle, file, offset, allocation->size, allocation->device);
}

HipError hipIpcOpenMemHandle(void **address, IpcHandle handle, unsigned flags) {
  REQUIRE_VALUE(address && flags == LAZY_PEER_ACCESS && handle.size &&
                device_exists(handle.device));
  int file = -1;
  TRY(open_handle(&handle, &file));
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

// Records on different streams end in any order, so each of the latest few has its own word.
enum { TICKET_WORDS = 64 };

struct SharedEvent {
  _Atomic uint64_t last_ticket;
  uint64_t completed[TICKET_WORDS];
};

// Takes `file`.
static bool map_event(Event *event, int file) {
  void *shared = mmap(NULL, sizeof *event->shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared == MAP_FAILED) {
    close(file);
    return false;
  }
  event->shared = shared, event->file = file;
  return true;
}

bool ipc_event_create(Event *event) {
  int file = anonymous_file(sizeof *event->shared);
  return file >= 0 && map_event(event, file);
}

// The page stays mapped, since streams may still have work that uses it.
void ipc_event_close(Event *event) {
  if (event->shared) close(event->file);
}

static Work ticket_work(WorkKind kind, const Event *event, uint64_t ticket) {
  uint64_t *word = &event->shared->completed[ticket % TICKET_WORDS];
  return (Work){.kind = kind, .wait = {word, sizeof *word, ticket, UINT64_MAX, WAIT_AT_LEAST}};
}

Work ipc_event_record(const Event *event) {
  return ticket_work(WORK_WRITE_VALUE, event, ++event->shared->last_ticket);
}

Work ipc_event_wait(const Event *event) {
  return ticket_work(WORK_WAIT_VALUE, event, event->shared->last_ticket);
}

HipError hipIpcGetEventHandle(IpcHandle *handle, const Event *event) {
  REQUIRE_VALUE(handle && handle_is(HANDLE_EVENT, event) && event->shared);
  return make_handle(handle, event->file, 0, 0, 0);
}

HipError hipIpcOpenEventHandle(Event **event, IpcHandle handle) {
  REQUIRE_VALUE(event && !handle.size);
  Event opened = {.flags = EVENT_DISABLE_TIMING | EVENT_INTERPROCESS};
  int file = -1;
  TRY(open_handle(&handle, &file));
  REQUIRE(map_event(&opened, file), HIP_OUT_OF_MEMORY);
  *event = handle_new(HANDLE_EVENT, sizeof **event);
  **event = opened;
  return HIP_OK;
}
