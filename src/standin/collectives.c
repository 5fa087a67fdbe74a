// The stand-in for RCCL, for ranks within one process. A call becomes a request. When its group
// ends, the requests are posted and the caller waits. Whichever thread posts the last request that
// an operation needs carries it out for every rank.
#include "base/vgpu_stand_in.h"
#include "standin/numbers.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef enum {
  NCCL_SUCCESS,
  NCCL_UNHANDLED_ERROR,
  NCCL_SYSTEM_ERROR,
  NCCL_INTERNAL_ERROR,
  NCCL_INVALID_ARGUMENT,
  NCCL_INVALID_USAGE,
} NcclResult;

enum { RANK_LIMIT = 64, PATIENCE_SECONDS = 300 };

typedef enum { SUM, PRODUCT, MAXIMUM, MINIMUM, AVERAGE } Reduction;
typedef enum {
  ALL_REDUCE,
  REDUCE,
  REDUCE_SCATTER,
  BROADCAST,
  ALL_GATHER,
  ALL_TO_ALL,
  SEND,
  RECEIVE
} Operation;

typedef struct {
  uint64_t process, serial;
  char unused[112];
} UniqueId;

typedef struct {
  uint64_t id;
  int ranks, rank, device;
} Communicator;

typedef struct Request {
  const char *call;
  Operation operation;
  const char *from;
  char *to;
  size_t count;
  NumberType type;
  Reduction reduction;
  int other; // the root, or the peer
  const Communicator *communicator;
  void *stream;
  bool done;
  NcclResult result;
  struct Request *next_in_group, *next_posted;
} Request;

int hipGetDevice(int *device);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static Request *posted; // oldest first
static _Atomic uint64_t last_serial;
static _Thread_local Request *group, *last_in_group;
static _Thread_local unsigned group_depth;

static long double combine(Reduction reduction, long double a, long double b) {
  switch (reduction) {
  case PRODUCT: return a * b;
  case MAXIMUM: return fmaxl(a, b);
  case MINIMUM: return fminl(a, b);
  default: return a + b;
  }
}

// Fills `result` with what `rank` receives.
static void compute(Request *const *all, int ranks, int rank, char *result) {
  const Request *own = all[rank];
  size_t bytes = own->count * number_size(own->type);
  if (own->operation == BROADCAST) memcpy(result, all[own->other]->from, bytes);
  for (int i = 0; own->operation >= ALL_GATHER && i < ranks; i++)
    memcpy(result + i * bytes, all[i]->from + (own->operation == ALL_TO_ALL ? rank * bytes : 0),
           bytes);
  size_t first = own->operation == REDUCE_SCATTER ? rank * own->count : 0;
  for (size_t at = 0; own->operation <= REDUCE_SCATTER && at < own->count; at++) {
    long double value = number_load(own->type, all[0]->from, first + at);
    for (int i = 1; i < ranks; i++)
      value = combine(own->reduction, value, number_load(own->type, all[i]->from, first + at));
    number_store(own->type, result, at, own->reduction == AVERAGE ? value / ranks : value);
  }
}

static size_t bytes_read(const Request *request) {
  const Communicator *communicator = request->communicator;
  Operation operation = request->operation;
  if (operation == RECEIVE || (operation == BROADCAST && communicator->rank != request->other))
    return 0;
  size_t parts = operation == REDUCE_SCATTER || operation == ALL_TO_ALL ? communicator->ranks : 1;
  return parts * request->count * number_size(request->type);
}

static size_t bytes_written(const Request *request) {
  const Communicator *communicator = request->communicator;
  Operation operation = request->operation;
  if (operation == SEND || (operation == REDUCE && communicator->rank != request->other)) return 0;
  size_t parts = operation == ALL_GATHER || operation == ALL_TO_ALL ? communicator->ranks : 1;
  return parts * request->count * number_size(request->type);
}

// Every result is computed before any is stored, since a call may work in place.
static NcclResult run_collective(Request *const *all, int ranks) {
  char *results[RANK_LIMIT] = {0};
  NcclResult result = NCCL_SUCCESS;
  for (int i = 0; i < ranks; i++)
    if (all[i]->operation != all[0]->operation || all[i]->count != all[0]->count ||
        all[i]->type != all[0]->type || all[i]->other != all[0]->other)
      result = NCCL_INVALID_USAGE;
  for (int i = 0; i < ranks && !result; i++) {
    if (!bytes_written(all[i])) continue;
    if ((results[i] = malloc(bytes_written(all[i]))))
      compute(all, ranks, i, results[i]);
    else
      result = NCCL_SYSTEM_ERROR;
  }
  for (int i = 0; i < ranks; i++) {
    if (results[i] && !result) memcpy(all[i]->to, results[i], bytes_written(all[i]));
    free(results[i]);
  }
  return result;
}

static void finish(Request *request, NcclResult result) {
  Request **link = &posted;
  while (*link != request) link = &(*link)->next_posted;
  *link = request->next_posted;
  request->done = true;
  request->result = result;
  pthread_cond_broadcast(&progress);
}

static void match_collective(const Request *request) {
  Request *all[RANK_LIMIT] = {0};
  int ranks = request->communicator->ranks, found = 0;
  for (Request *other = posted; other; other = other->next_posted) {
    const Communicator *communicator = other->communicator;
    if (communicator->id == request->communicator->id && other->operation < SEND &&
        !all[communicator->rank])
      all[communicator->rank] = other, found++;
  }
  if (found < ranks) return;
  NcclResult result = run_collective(all, ranks);
  for (int i = 0; i < ranks; i++) finish(all[i], result);
}

static void match_pair(Request *request) {
  for (Request *other = posted; other; other = other->next_posted) {
    if (other->communicator->id != request->communicator->id || other->operation < SEND ||
        other->operation == request->operation || other->communicator->rank != request->other ||
        other->other != request->communicator->rank)
      continue;
    const Request *send = request->operation == SEND ? request : other,
                  *receive = send == request ? other : request;
    bool agree = bytes_read(send) == bytes_written(receive);
    if (agree && send->count) memmove(receive->to, send->from, bytes_read(send));
    finish(request, agree ? NCCL_SUCCESS : NCCL_INVALID_USAGE);
    finish(other, request->result);
    return;
  }
}

static void post(Request *request) {
  Request **link = &posted;
  while (*link) link = &(*link)->next_posted;
  *link = request;
  if (request->operation < SEND)
    match_collective(request);
  else
    match_pair(request);
}

static void prepare(Request *request) {
  if (!waveport_stand_in_begin(request->call, request->stream)) {
    request->done = true;
    request->result = NCCL_UNHANDLED_ERROR;
  }
  waveport_stand_in_touch(request->call, request->from, bytes_read(request), false);
  waveport_stand_in_touch(request->call, request->to, bytes_written(request), true);
}

static NcclResult run_group(void) {
  waveport_stand_in_announce("RCCL's collectives ran on a stand-in, within one process");
  for (Request *request = group; request; request = request->next_in_group) prepare(request);
  pthread_mutex_lock(&lock);
  for (Request *request = group; request; request = request->next_in_group)
    if (!request->done) post(request);
  NcclResult result = NCCL_SUCCESS;
  struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
  for (Request *request; (request = group); free(request)) {
    while (!request->done && pthread_cond_timedwait(&progress, &lock, &deadline) != ETIMEDOUT)
      continue;
    if (!request->done) {
      waveport_stand_in_refuse("waiting any longer for the other ranks; one thread that drives "
                               "several must group its calls");
      finish(request, NCCL_INVALID_USAGE);
    }
    if (!result) result = request->result;
    group = request->next_in_group;
  }
  pthread_mutex_unlock(&lock);
  return result;
}

NcclResult ncclGroupStart(void) {
  group_depth++;
  return NCCL_SUCCESS;
}

NcclResult ncclGroupEnd(void) {
  if (!group_depth) return NCCL_INVALID_USAGE;
  return --group_depth || !group ? NCCL_SUCCESS : run_group();
}

static NcclResult request(const char *call, Operation operation, const void *from, void *to,
                          size_t count, unsigned type, unsigned reduction, int other,
                          const Communicator *communicator, void *stream) {
  if (!communicator || other < 0 || other >= communicator->ranks) return NCCL_INVALID_ARGUMENT;
  if (type > NUMBER_BF16 || reduction > AVERAGE) {
    waveport_stand_in_refuse(
        "collectives on 8-bit floats or with a reduction of the program's own");
    return NCCL_INVALID_ARGUMENT;
  }
  Request *added = malloc(sizeof *added);
  if (!added) return NCCL_SYSTEM_ERROR;
  *added = (Request){call, operation, from,  to,           count,
                     type, reduction, other, communicator, .stream = stream};
  *(group ? &last_in_group->next_in_group : &group) = added;
  last_in_group = added;
  return group_depth ? NCCL_SUCCESS : run_group();
}

#define UNPACK(...) __VA_ARGS__
#define CALL(name, operation, parameters, arguments)                                               \
  NcclResult name(UNPACK parameters, const Communicator *communicator, void *stream) {             \
    return request(#name, operation, UNPACK arguments, communicator, stream);                      \
  }

// clang-format off
CALL(ncclAllReduce, ALL_REDUCE, (const void *from, void *to, size_t count, int type, int how),
     (from, to, count, type, how, 0))
CALL(ncclReduce, REDUCE, (const void *from, void *to, size_t count, int type, int how, int root),
     (from, to, count, type, how, root))
CALL(ncclReduceScatter, REDUCE_SCATTER,
     (const void *from, void *to, size_t count, int type, int how), (from, to, count, type, how, 0))
CALL(ncclBroadcast, BROADCAST, (const void *from, void *to, size_t count, int type, int root),
     (from, to, count, type, SUM, root))
CALL(ncclBcast, BROADCAST, (void *data, size_t count, int type, int root),
     (data, data, count, type, SUM, root))
CALL(ncclAllGather, ALL_GATHER, (const void *from, void *to, size_t count, int type),
     (from, to, count, type, SUM, 0))
CALL(ncclAllToAll, ALL_TO_ALL, (const void *from, void *to, size_t count, int type),
     (from, to, count, type, SUM, 0))
CALL(ncclSend, SEND, (const void *from, size_t count, int type, int peer),
     (from, NULL, count, type, SUM, peer))
CALL(ncclRecv, RECEIVE, (void *to, size_t count, int type, int peer),
     (NULL, to, count, type, SUM, peer))
// clang-format on

NcclResult ncclGetUniqueId(UniqueId *id) {
  if (id) *id = (UniqueId){.process = getpid(), .serial = ++last_serial};
  return id ? NCCL_SUCCESS : NCCL_INVALID_ARGUMENT;
}

NcclResult ncclCommInitRank(Communicator **communicator, int ranks, UniqueId id, int rank) {
  if (!communicator || rank < 0 || rank >= ranks || ranks > RANK_LIMIT)
    return NCCL_INVALID_ARGUMENT;
  if (ranks > 1 && id.process != (uint64_t)getpid()) {
    waveport_stand_in_refuse("collectives between processes");
    return NCCL_INVALID_USAGE;
  }
  if (!(*communicator = malloc(sizeof **communicator))) return NCCL_SYSTEM_ERROR;
  **communicator = (Communicator){.id = id.serial, .ranks = ranks, .rank = rank};
  return hipGetDevice(&(*communicator)->device) ? NCCL_UNHANDLED_ERROR : NCCL_SUCCESS;
}

NcclResult ncclCommInitAll(Communicator **communicators, int count, const int *devices) {
  UniqueId id;
  NcclResult result = communicators && count > 0 ? ncclGetUniqueId(&id) : NCCL_INVALID_ARGUMENT;
  for (int i = 0; i < count && !result; i++)
    if (!(result = ncclCommInitRank(&communicators[i], count, id, i)))
      communicators[i]->device = devices ? devices[i] : i;
  return result;
}

NcclResult ncclCommDestroy(Communicator *communicator) {
  free(communicator);
  return NCCL_SUCCESS;
}

NcclResult ncclCommAbort(Communicator *communicator) { return ncclCommDestroy(communicator); }

// Nothing is in flight once a call has returned.
NcclResult ncclCommFinalize(const Communicator *communicator) {
  return communicator ? NCCL_SUCCESS : NCCL_INVALID_ARGUMENT;
}

#define QUERY(name, value)                                                                         \
  NcclResult name(const Communicator *communicator, int *answer) {                                 \
    if (communicator && answer) *answer = (value);                                                 \
    return communicator && answer ? NCCL_SUCCESS : NCCL_INVALID_ARGUMENT;                          \
  }

QUERY(ncclCommCount, communicator->ranks)
QUERY(ncclCommUserRank, communicator->rank)
QUERY(ncclCommCuDevice, communicator->device)
QUERY(ncclCommGetAsyncError, NCCL_SUCCESS)

const char *ncclGetErrorString(unsigned result) {
  static const char *const texts[] = {
      "no error",       "unhandled cuda error", "unhandled system error",
      "internal error", "invalid argument",     "invalid usage"};
  return result <= NCCL_INVALID_USAGE ? texts[result] : "unknown result code";
}

// The reason for an error has been printed already.
const char *ncclGetLastError(void) { return ""; }

// That of ROCm 7.2's RCCL, 2.27.7.
NcclResult ncclGetVersion(int *version) {
  if (version) *version = 22707;
  return version ? NCCL_SUCCESS : NCCL_INVALID_ARGUMENT;
}

// The configuration only tunes RCCL's kernels, or lets calls return early.
NcclResult ncclCommInitRankConfig(Communicator **communicator, int ranks, UniqueId id, int rank) {
  return ncclCommInitRank(communicator, ranks, id, rank);
}

int hipMalloc(void **memory, size_t size);
int hipFree(void *memory);

NcclResult ncclMemAlloc(void **memory, size_t size) {
  return hipMalloc(memory, size) ? NCCL_UNHANDLED_ERROR : NCCL_SUCCESS;
}

NcclResult ncclMemFree(void *memory) {
  return hipFree(memory) ? NCCL_UNHANDLED_ERROR : NCCL_SUCCESS;
}

// Any memory will do, so a registration is just its address.
NcclResult ncclCommRegister(const Communicator *communicator, void *memory, size_t size,
                            void **handle) {
  if (!communicator || !handle) return NCCL_INVALID_ARGUMENT;
  waveport_stand_in_touch(__func__, memory, size, false);
  return *handle = memory, NCCL_SUCCESS;
}

NcclResult ncclCommDeregister(const Communicator *communicator) {
  return ncclCommFinalize(communicator);
}
