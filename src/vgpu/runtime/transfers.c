// A copy is only bytes. To say whether they are integers or floats, and who wrote them, each
// allocation remembers the last kernel that was given a pointer to it, and the type of that
// parameter in the kernel's demangled name.
#include "vgpu/runtime/transfers.h"

#include "vgpu/runtime/fault.h"
#include "vgpu/runtime/util.h"
#include "vgpu/runtime/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TransferOrigin last_launch;

// Returns the start of the list in the last brackets of `signature`, or NULL.
static const char *parameter_list(const char *signature) {
  const char *at = strrchr(signature, ')');
  for (int depth = 0; at && at > signature; at--)
    if ((depth += (*at == ')') - (*at == '(')) == 0) return at + 1;
  return NULL;
}

// Returns the length of the parameter that starts at `list`.
static size_t parameter_length(const char *list) {
  size_t length = 0;
  for (int depth = 0; list[length] && (depth || !strchr(",)", list[length])); length++)
    depth += !!strchr("(<[", list[length]) - !!strchr(")>]", list[length]);
  return length;
}

static void note_argument(const void *argument, const char *type, size_t length) {
  const void *pointer;
  memcpy(&pointer, argument, sizeof pointer);
  Allocation *allocation = allocation_at(pointer);
  if (!allocation) return;
  bool only_read = memmem(type, length, " const*", strlen(" const*")) != NULL;
  if (allocation->origin && only_read) return;
  if (!allocation->origin) allocation->origin = must_allocate(sizeof *allocation->origin);
  TransferOrigin *origin = allocation->origin;
  *origin = last_launch;
  const char *star = memrchr(type, '*', length);
  size_t kept = star ? star - type - (only_read ? strlen(" const") : 0) : 0;
  snprintf(origin->element, sizeof origin->element, "%.*s", (int)kept, type);
}

void transfers_note_launch(const Launch *launch) {
  if (!transfer_log_is_on()) return;
  const CodeobjKernel *kernel = launch->kernel.info;
  char *signature = must_have(codeobj_demangle(kernel->name));
  CodeobjPlace place = {.file = ""};
  fault_kernel_place(&launch->kernel, &place);

  LOCK_SCOPE(&lock);
  last_launch = (TransferOrigin){.line = place.line};
  snprintf(last_launch.kernel, sizeof last_launch.kernel, "%s", signature);
  snprintf(last_launch.file, sizeof last_launch.file, "%s", place.file);
  const char *list = parameter_list(signature);
  for (size_t i = 0; i < kernel->argument_count; i++) {
    size_t length = list ? parameter_length(list) : 0;
    if (!strcmp(kernel->arguments[i].kind, "global_buffer"))
      note_argument(launch->argument_addresses[i], list ? list : "", length);
    list = list && list[length] == ',' ? list + length + strlen(", ") : NULL;
  }
  free(signature);
}

static bool is_host_memory(const Allocation *allocation) {
  return !allocation || allocation->kind == ALLOCATION_PINNED ||
         allocation->kind == ALLOCATION_REGISTERED;
}

void transfers_note_copy(const HipCopy3D *copy) {
  if (!transfer_log_is_on() || copy->extent.depth != 1) return;
  const Allocation *source = allocation_at(copy->srcPtr.ptr);
  if (is_host_memory(source) || !is_host_memory(allocation_at(copy->dstPtr.ptr))) return;
  LOCK_SCOPE(&lock);
  transfer_log_add(work_first_byte(copy->dstPtr, copy->dstPos), copy->extent.width,
                   copy->extent.height, copy->dstPtr.pitch,
                   source->origin ? source->origin : &last_launch);
}
