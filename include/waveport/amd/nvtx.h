// NVTX's C API. Annotations never change results, so by default they cost nothing and need no
// library. With WAVEPORT_ROCTX defined, and -lroctx64, marks and ranges go to ROCm's profilers.
#pragma once

#include <stdint.h>

#ifdef WAVEPORT_ROCTX
#include <roctracer/roctx.h>
#define WAVEPORT_ANNOTATE(call, otherwise) call
#else
#define WAVEPORT_ANNOTATE(call, otherwise) ((void)sizeof(subject), otherwise)
#endif

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

typedef uint64_t nvtxRangeId_t;
typedef const char *nvtxDomainHandle_t;
typedef const char *nvtxStringHandle_t;

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum {
  NVTX_MESSAGE_UNKNOWN,
  NVTX_MESSAGE_TYPE_ASCII,
  NVTX_MESSAGE_TYPE_UNICODE,
  NVTX_MESSAGE_TYPE_REGISTERED
};
enum {
  NVTX_PAYLOAD_UNKNOWN,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
  NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
  NVTX_PAYLOAD_TYPE_INT32,
  NVTX_PAYLOAD_TYPE_FLOAT
};

typedef struct {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  union {
    const char *ascii;
    const void *unicode;
    nvtxStringHandle_t registered;
  } message;
} nvtxEventAttributes_t;

static inline const char *waveport_nvtx_text(const nvtxEventAttributes_t *event) {
  return event->messageType == NVTX_MESSAGE_TYPE_ASCII ||
                 event->messageType == NVTX_MESSAGE_TYPE_REGISTERED
             ? event->message.ascii
             : "";
}

static inline void nvtxMarkA(const char *subject) {
  WAVEPORT_ANNOTATE(roctxMarkA(subject), (void)0);
}
static inline int nvtxRangePushA(const char *subject) {
  return WAVEPORT_ANNOTATE(roctxRangePushA(subject), 0);
}
static inline nvtxRangeId_t nvtxRangeStartA(const char *subject) {
  return WAVEPORT_ANNOTATE(roctxRangeStartA(subject), 0);
}
static inline void nvtxRangeEnd(nvtxRangeId_t subject) {
  WAVEPORT_ANNOTATE(roctxRangeStop(subject), (void)0);
}
static inline int nvtxRangePop(void) {
#ifdef WAVEPORT_ROCTX
  return roctxRangePop();
#else
  return 0;
#endif
}

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxMarkEx(event) nvtxMarkA(waveport_nvtx_text(event))
#define nvtxRangePushEx(event) nvtxRangePushA(waveport_nvtx_text(event))
#define nvtxRangeStartEx(event) nvtxRangeStartA(waveport_nvtx_text(event))

// ROCTx has no domains, and names nothing.
#define nvtxDomainCreateA(name) ((nvtxDomainHandle_t)(name))
#define nvtxDomainDestroy(domain) ((void)(domain))
#define nvtxDomainRegisterStringA(domain, text) ((void)(domain), (nvtxStringHandle_t)(text))
#define nvtxDomainMarkEx(domain, event) ((void)(domain), nvtxMarkEx(event))
#define nvtxDomainRangePushEx(domain, event) ((void)(domain), nvtxRangePushEx(event))
#define nvtxDomainRangePop(domain) ((void)(domain), nvtxRangePop())
#define nvtxDomainRangeStartEx(domain, event) ((void)(domain), nvtxRangeStartEx(event))
#define nvtxDomainRangeEnd(domain, range) ((void)(domain), nvtxRangeEnd(range))
#define nvtxNameOsThreadA(thing, name) ((void)(thing), (void)(name))
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxNameCategoryA nvtxNameOsThreadA
#define nvtxNameCudaDeviceA nvtxNameOsThreadA
#define nvtxNameCudaStreamA nvtxNameOsThreadA
#define nvtxNameCudaEventA nvtxNameOsThreadA
#define nvtxNameCuDeviceA nvtxNameOsThreadA
#define nvtxNameCuContextA nvtxNameOsThreadA
#define nvtxNameCuStreamA nvtxNameOsThreadA
#define nvtxNameCuEventA nvtxNameOsThreadA

#ifdef __cplusplus
#include <string>

// The part of the C++ API that most programs use.
namespace nvtx3 {
struct scoped_range {
  template <class... Style> explicit scoped_range(const std::string &text, const Style &...) {
    nvtxRangePushA(text.c_str());
  }
  scoped_range(const scoped_range &) = delete;
  ~scoped_range() { nvtxRangePop(); }
};
inline void mark(const std::string &text) { nvtxMarkA(text.c_str()); }
} // namespace nvtx3

#define NVTX3_FUNC_RANGE() const nvtx3::scoped_range waveport_function_range(__func__)
#endif
