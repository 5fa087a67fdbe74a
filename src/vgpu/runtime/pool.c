// Stream-ordered allocation. Memory is taken at the call, which is early enough for any order, and
// given back when the stream reaches the free. A pool keeps accounts as if it cached freed memory
// up to its release threshold, but never hands the same address out again, so stale pointers show.
#include "vgpu/runtime/pool.h"

#include "base/vgpu_settings.h"
#include "vgpu/runtime/capture.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"

// hipMemPoolAttr. The first three are int, and the rest are 64 bits wide.
enum {
  REUSE_FOLLOW_EVENTS = 1,
  REUSE_OPPORTUNISTIC,
  REUSE_INTERNAL,
  RELEASE_THRESHOLD,
  RESERVED_NOW,
  RESERVED_HIGH,
  USED_NOW,
  USED_HIGH,
  POOL_ATTRIBUTES,
};

enum { GRAPH_USED_NOW, GRAPH_USED_HIGH, GRAPH_RESERVED_NOW, GRAPH_RESERVED_HIGH };

struct Pool {
  int device;
  unsigned readers, writers;
  size_t limit;
  uint64_t attributes[POOL_ATTRIBUTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Pool *default_pools[VGPU_DEVICE_LIMIT], *current_pools[VGPU_DEVICE_LIMIT];

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

static Pool *new_pool(int device, size_t limit) {
  Pool *pool = handle_new(HANDLE_POOL, sizeof *pool);
  *pool = (Pool){device,
                 1u << device,
                 1u << device,
                 limit ? limit : SIZE_MAX,
                 {[REUSE_FOLLOW_EVENTS] = 1, [REUSE_OPPORTUNISTIC] = 1, [REUSE_INTERNAL] = 1}};
  return pool;
}

static void trim(Pool *pool, uint64_t keep) {
  uint64_t *values = pool->attributes;
  if (values[RESERVED_NOW] > keep) values[RESERVED_NOW] = larger(keep, values[USED_NOW]);
}

static bool charge(Pool *pool, size_t size) {
  LOCK_SCOPE(&lock);
  uint64_t *values = pool->attributes;
  if (size > pool->limit - values[USED_NOW]) return false;
  values[USED_NOW] += size;
  values[USED_HIGH] = larger(values[USED_HIGH], values[USED_NOW]);
  values[RESERVED_NOW] = larger(values[RESERVED_NOW], values[USED_NOW]);
  values[RESERVED_HIGH] = larger(values[RESERVED_HIGH], values[RESERVED_NOW]);
  return true;
}

void pool_credit(Pool *pool, size_t size) {
  LOCK_SCOPE(&lock);
  pool->attributes[USED_NOW] -= size;
  trim(pool, pool->attributes[RELEASE_THRESHOLD]);
}

HipError hipDeviceGetDefaultMemPool(Pool **pool, int device) {
  REQUIRE(device_exists(device), HIP_INVALID_DEVICE);
  LOCK_SCOPE(&lock);
  if (!default_pools[device]) default_pools[device] = new_pool(device, 0);
  return ANSWER(pool, default_pools[device]);
}

HipError hipDeviceGetMemPool(Pool **pool, int device) {
  TRY(hipDeviceGetDefaultMemPool(pool, device));
  if (current_pools[device]) *pool = current_pools[device];
  return HIP_OK;
}

HipError hipDeviceSetMemPool(int device, Pool *pool) {
  REQUIRE_VALUE(handle_is(HANDLE_POOL, pool) && pool->device == device);
  current_pools[device] = pool;
  return HIP_OK;
}

HipError hipMemPoolCreate(Pool **pool, const HipPoolProperties *properties) {
  REQUIRE_VALUE(properties && properties->location.type == LOCATION_DEVICE &&
                device_exists(properties->location.id));
  return ANSWER(pool, new_pool(properties->location.id, properties->maxSize));
}

static void leave_pool(Allocation *allocation, void *pool) {
  if (allocation->pool == pool) allocation->pool = NULL;
}

HipError hipMemPoolDestroy(Pool *pool) {
  REQUIRE_VALUE(handle_is(HANDLE_POOL, pool) && pool != default_pools[pool->device]);
  stream_wait_for_all();
  if (current_pools[pool->device] == pool) current_pools[pool->device] = NULL;
  allocation_each(leave_pool, pool);
  handle_free(HANDLE_POOL, pool);
  return HIP_OK;
}

HipError hipMemPoolTrimTo(Pool *pool, size_t keep) {
  REQUIRE_VALUE(handle_is(HANDLE_POOL, pool));
  LOCK_SCOPE(&lock);
  trim(pool, keep);
  return HIP_OK;
}

HipError hipMemPoolGetAttribute(const Pool *pool, int attribute, void *value) {
  REQUIRE_VALUE(handle_is(HANDLE_POOL, pool) && attribute > 0 && attribute < POOL_ATTRIBUTES);
  LOCK_SCOPE(&lock);
  if (attribute < RELEASE_THRESHOLD) return ANSWER((int *)value, pool->attributes[attribute]);
  return ANSWER((uint64_t *)value, pool->attributes[attribute]);
}

HipError hipMemPoolSetAttribute(Pool *pool, int attribute, const void *value) {
  REQUIRE_VALUE(handle_is(HANDLE_POOL, pool) && value && attribute > 0 &&
                attribute < POOL_ATTRIBUTES);
  REQUIRE_VALUE(attribute != RESERVED_NOW && attribute != USED_NOW);
  uint64_t number =
      attribute < RELEASE_THRESHOLD ? *(const unsigned *)value : *(const uint64_t *)value;
  REQUIRE_VALUE(attribute <= RELEASE_THRESHOLD || number == 0); // a high-water mark is only reset
  LOCK_SCOPE(&lock);
  pool->attributes[attribute] = number;
  return HIP_OK;
}

static void share_access(Allocation *allocation, void *data) {
  const Pool *pool = data;
  if (allocation->pool != pool) return;
  allocation->readers = pool->readers;
  allocation->writers = pool->writers;
}

HipError hipMemPoolSetAccess(Pool *pool, const HipAccess *requests, size_t count) {
  REQUIRE_VALUE(handle_is(HANDLE_POOL, pool));
  TRY(device_apply_access(requests, count, &pool->readers, &pool->writers));
  allocation_each(share_access, pool);
  return HIP_OK;
}

HipError hipMemPoolGetAccess(int *flags, const Pool *pool, const HipLocation *location) {
  REQUIRE_VALUE(handle_is(HANDLE_POOL, pool));
  return device_query_access(location, pool->readers, pool->writers, flags);
}

HipError hipMallocFromPoolAsync(void **address, size_t size, Pool *pool, Stream *handle) {
  Stream *stream;
  TRY(stream_find(handle, &stream));
  REQUIRE_VALUE(address && handle_is(HANDLE_POOL, pool));
  *address = NULL;
  if (!size) return HIP_OK;
  if (capture_is_active(&stream->captured)) {
    Work work;
    TRY(work_allocate(&work, pool->device, size));
    void *base = work.allocation->base;
    TRY(stream_submit(stream, work));
    return ANSWER(address, base);
  }
  Allocation *allocation = allocation_new(ALLOCATION_DEVICE, pool->device, size, 0);
  REQUIRE(allocation, HIP_OUT_OF_MEMORY);
  if (!charge(pool, size)) {
    allocation_free(allocation);
    return error_raise(HIP_OUT_OF_MEMORY);
  }
  allocation->pool = pool;
  share_access(allocation, pool);
  return ANSWER(address, allocation->base);
}

HipError hipMallocAsync(void **address, size_t size, Stream *handle) {
  Stream *stream;
  Pool *pool;
  TRY(stream_find(handle, &stream));
  TRY(hipDeviceGetMemPool(&pool, stream->device));
  return hipMallocFromPoolAsync(address, size, pool, stream);
}

HipError hipFreeAsync(void *address, Stream *handle) {
  Stream *stream;
  TRY(stream_find(handle, &stream));
  if (!address) return HIP_OK;
  Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(allocation && allocation->base == address);
  if (capture_is_active(&stream->captured)) {
    Work work;
    TRY(work_free_graph_memory(&work, address));
    return stream_submit(stream, work);
  }
  REQUIRE_VALUE(allocation_is_freeable(allocation));
  allocation->references++;
  allocation->in_use = true; // until the stream gets there
  return stream_submit(stream, (Work){.kind = WORK_FREE, .allocation = allocation});
}

typedef struct {
  int device;
  uint64_t used, reserved;
} GraphMemory;

static void count_graph_memory(Allocation *allocation, void *data) {
  GraphMemory *total = data;
  if (allocation->kind != ALLOCATION_GRAPH || allocation->device != total->device) return;
  total->reserved += allocation->size;
  if (allocation->in_use) total->used += allocation->size;
}

HipError hipDeviceGetGraphMemAttribute(int device, int attribute, uint64_t *value) {
  REQUIRE(device_exists(device), HIP_INVALID_DEVICE);
  if (attribute == GRAPH_USED_HIGH || attribute == GRAPH_RESERVED_HIGH)
    return error_unimplemented("the high-water marks of graph memory");
  REQUIRE_VALUE(attribute == GRAPH_USED_NOW || attribute == GRAPH_RESERVED_NOW);
  GraphMemory total = {.device = device};
  allocation_each(count_graph_memory, &total);
  return ANSWER(value, attribute == GRAPH_USED_NOW ? total.used : total.reserved);
}

// Graph memory is freed as soon as nothing needs it, so there is none to trim.
HipError hipDeviceGraphMemTrim(int device) {
  REQUIRE(device_exists(device), HIP_INVALID_DEVICE);
  return HIP_OK;
}
