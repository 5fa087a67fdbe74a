// The last error of each thread, and the names and texts of errors. As in ROCm 7 and CUDA, the last
// error stays until it is read: a later call that succeeds does not clear it.
#include "vgpu/runtime/error.h"

#include "vgpu/runtime/notice.h"

#include <string.h>

typedef struct {
  HipError code;
  const char *name, *text;
} ErrorRow;

static const ErrorRow errors[] = {
#define ERROR(ours, value, name, text) {ours, #name, text},
#include "vgpu/runtime/errors.def"
#undef ERROR
};

_Thread_local HipError error_last;

HipError error_unimplemented(const char *what) {
  bool needs_images = strstr(what, "Array") || strstr(what, "Tex") || strstr(what, "Surface");
  notice(NOTICE_ERROR, "not-implemented", NULL,
         "the virtual GPU does not implement %s, so the call returns hipErrorNotSupported%s", what,
         needs_images ? ", as on a real gfx942, which has no textures" : "");
  return error_raise(HIP_NOT_SUPPORTED);
}

static const ErrorRow *find_error(HipError code) {
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (errors[i].code == code) return &errors[i];
  return find_error(HIP_UNKNOWN);
}

HipError hipPeekAtLastError(void) { return error_last; }

HipError hipGetLastError(void) {
  HipError error = error_last;
  error_last = HIP_OK;
  return error;
}

HipError hipExtGetLastError(void) { return hipGetLastError(); }
const char *hipGetErrorName(HipError error) { return find_error(error)->name; }
const char *hipGetErrorString(HipError error) { return find_error(error)->text; }

HipError hipDrvGetErrorName(HipError error, const char **name) {
  REQUIRE_VALUE(find_error(error)->code == error);
  return ANSWER(name, hipGetErrorName(error));
}

HipError hipDrvGetErrorString(HipError error, const char **text) {
  REQUIRE_VALUE(find_error(error)->code == error);
  return ANSWER(text, hipGetErrorString(error));
}
