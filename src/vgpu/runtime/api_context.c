// The driver-style context calls. As on ROCm, a context is its device, and each thread has a stack
// of them.
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"

enum { STACK_DEPTH = 256 };

static _Thread_local unsigned char stack[STACK_DEPTH]; // the devices to go back to
static _Thread_local size_t depth;

static HipError ordinal_of(const Device *context, int *ordinal) {
  for (*ordinal = 0; *ordinal < device_count(); ++*ordinal)
    if (device_at(*ordinal) == context) return HIP_OK;
  return error_raise(HIP_INVALID_CONTEXT);
}

HipError hipDevicePrimaryCtxRetain(Device **context, int ordinal) {
  REQUIRE(device_exists(ordinal), HIP_INVALID_DEVICE);
  return ANSWER(context, device_at(ordinal));
}

HipError hipDevicePrimaryCtxRelease(int ordinal) {
  return hipDevicePrimaryCtxRetain(&(Device *){NULL}, ordinal);
}

HipError hipDevicePrimaryCtxGetState(int ordinal, unsigned *flags, int *active) {
  REQUIRE(device_exists(ordinal), HIP_INVALID_DEVICE);
  TRY(ANSWER(flags, device_at(ordinal)->flags));
  return ANSWER(active, 1);
}

HipError hipCtxSetCurrent(const Device *context) {
  int ordinal = 0;
  if (context) TRY(ordinal_of(context, &ordinal));
  return hipSetDevice(ordinal);
}

HipError hipCtxGetCurrent(Device **context) {
  return hipDevicePrimaryCtxRetain(context, device_current());
}

HipError hipCtxPushCurrent(const Device *context) {
  REQUIRE(context, HIP_INVALID_CONTEXT);
  if (depth == STACK_DEPTH) return error_unimplemented("a stack of contexts this deep");
  int previous = device_current();
  TRY(hipCtxSetCurrent(context));
  stack[depth++] = previous;
  return HIP_OK;
}

HipError hipCtxPopCurrent(Device **context) {
  REQUIRE(depth, HIP_INVALID_CONTEXT);
  if (context) *context = device_at(device_current());
  return hipSetDevice(stack[--depth]);
}

HipError hipCtxCreate(Device **context, unsigned flags, int ordinal) {
  TRY(hipDevicePrimaryCtxRetain(context, ordinal));
  (*context)->flags = flags;
  return hipCtxPushCurrent(*context);
}

HipError hipCtxDestroy(const Device *context) {
  int ordinal;
  TRY(ordinal_of(context, &ordinal));
  return depth && ordinal == device_current() ? hipCtxPopCurrent(NULL) : HIP_OK;
}

HipError hipCtxGetDevice(int *ordinal) { return ANSWER(ordinal, device_current()); }
HipError hipCtxSynchronize(void) { return hipDeviceSynchronize(); }

HipError hipCtxEnablePeerAccess(const Device *peer, unsigned flags) {
  int ordinal;
  TRY(ordinal_of(peer, &ordinal));
  return hipDeviceEnablePeerAccess(ordinal, flags);
}

HipError hipCtxDisablePeerAccess(const Device *peer) {
  int ordinal;
  TRY(ordinal_of(peer, &ordinal));
  return hipDeviceDisablePeerAccess(ordinal);
}
