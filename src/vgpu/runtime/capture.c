// While a stream is captured, its work becomes nodes of a graph. Each captured stream remembers the
// nodes that its next one depends on, an event carries that set from one stream to another, and a
// stream that waits for such an event joins the capture.
#include "vgpu/runtime/capture.h"

#include "vgpu/runtime/error.h"
#include "vgpu/runtime/graph.h"

#include <stdlib.h>

enum { MODE_GLOBAL, MODE_THREAD_LOCAL, MODE_RELAXED };
enum { STATUS_NONE, STATUS_ACTIVE, STATUS_INVALIDATED };
enum { DEPENDENCIES_ADD, DEPENDENCIES_SET };

typedef struct {
  uint64_t id;
  Graph *graph;
  bool owns_graph, invalidated;
  int mode;
  pthread_t thread;
  List streams; // the first began it
} Capture;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static List captures;
static uint64_t last_id;
static _Thread_local int thread_mode;

static Capture *capture_of(const CapturePoint *point) {
  for (size_t i = 0; i < captures.count; i++)
    if (((Capture *)captures.items[i])->id == point->capture_id) return captures.items[i];
  return NULL;
}

bool capture_is_active(const CapturePoint *point) {
  LOCK_SCOPE(&lock);
  return capture_of(point) != NULL;
}

static HipError spoil(Capture *capture, HipError error) {
  capture->invalidated = true;
  return error_raise(error);
}

static void add_nodes(CapturePoint *point, Node *const *nodes, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!list_has(&point->nodes, nodes[i])) list_add(&point->nodes, nodes[i]);
}

static void place_at(CapturePoint *point, const Capture *capture, Node *const *nodes,
                     size_t count) {
  List old = point->nodes; // `nodes` may be these
  *point = (CapturePoint){.capture_id = capture ? capture->id : 0};
  add_nodes(point, nodes, count);
  list_clear(&old);
}

// The legacy stream would have to wait for a blocking stream that is being captured.
static HipError check_legacy_use(const Stream *stream) {
  for (size_t i = 0; stream->is_legacy && i < captures.count; i++) {
    Capture *capture = captures.items[i];
    const Stream *origin = capture->streams.items[0];
    if (origin->device == stream->device && !(origin->flags & STREAM_NON_BLOCKING))
      return spoil(capture, HIP_STREAM_CAPTURE_IMPLICIT);
  }
  return HIP_OK;
}

static HipError follow_event(Stream *stream, const Event *event, Capture *source) {
  Capture *own = capture_of(&stream->captured);
  if (stream->is_legacy) return spoil(source, HIP_STREAM_CAPTURE_IMPLICIT);
  if (own && own != source) return spoil(own, HIP_STREAM_CAPTURE_MERGE);
  if (!own) {
    list_add(&source->streams, stream);
    place_at(&stream->captured, source, NULL, 0);
  }
  add_nodes(&stream->captured, (Node **)event->captured.nodes.items, event->captured.nodes.count);
  return HIP_OK;
}

HipError capture_offer(Stream *stream, Work work, bool *captured) {
  LOCK_SCOPE(&lock);
  Capture *capture = capture_of(&stream->captured);
  bool orders = !work.external && (work.kind == WORK_WAIT_EVENT || work.kind == WORK_RECORD_EVENT);
  Capture *source =
      orders && work.kind == WORK_WAIT_EVENT ? capture_of(&work.event->captured) : NULL;
  *captured = capture || source;
  if (source) return follow_event(stream, work.event, source);
  Node **tail = (Node **)stream->captured.nodes.items;
  size_t tail_count = capture ? stream->captured.nodes.count : 0;
  if (orders && work.kind == WORK_RECORD_EVENT)
    place_at(&work.event->captured, capture, tail, tail_count);
  if (!capture) return check_legacy_use(stream);

  REQUIRE(!capture->invalidated, HIP_STREAM_CAPTURE_INVALIDATED);
  if (work.kind >= WORK_CALLBACK) return spoil(capture, HIP_STREAM_CAPTURE_UNSUPPORTED);
  if (orders && work.kind == WORK_WAIT_EVENT && work.event->position.serial)
    return spoil(capture, HIP_STREAM_CAPTURE_ISOLATION);
  if (orders) return HIP_OK;
  Node *node = graph_add(capture->graph, work, tail, tail_count);
  place_at(&stream->captured, capture, &node, 1);
  return HIP_OK;
}

HipError capture_forbid(void) {
  LOCK_SCOPE(&lock);
  for (size_t i = 0; thread_mode != MODE_RELAXED && i < captures.count; i++) {
    Capture *capture = captures.items[i];
    bool applies = pthread_equal(capture->thread, pthread_self())
                       ? capture->mode != MODE_RELAXED
                       : capture->mode == MODE_GLOBAL && thread_mode == MODE_GLOBAL;
    if (applies) return spoil(capture, HIP_STREAM_CAPTURE_UNSUPPORTED);
  }
  return HIP_OK;
}

HipError capture_forbid_on(Stream *stream) {
  LOCK_SCOPE(&lock);
  Capture *capture = capture_of(&stream->captured);
  return capture ? spoil(capture, HIP_STREAM_CAPTURE_UNSUPPORTED) : check_legacy_use(stream);
}

HipError capture_forbid_event(const Event *event) {
  LOCK_SCOPE(&lock);
  Capture *capture = capture_of(&event->captured);
  return capture ? spoil(capture, HIP_CAPTURED_EVENT) : HIP_OK;
}

static HipError begin(Stream *handle, Graph *graph, Node *const *nodes, size_t count, int mode) {
  Stream *stream;
  TRY(stream_find(handle, &stream));
  REQUIRE(!stream->is_legacy, HIP_STREAM_CAPTURE_UNSUPPORTED);
  REQUIRE_VALUE(mode >= MODE_GLOBAL && mode <= MODE_RELAXED);
  LOCK_SCOPE(&lock);
  REQUIRE(!capture_of(&stream->captured), HIP_ILLEGAL_STATE);
  Capture *capture = must_allocate(sizeof *capture);
  *capture = (Capture){.id = ++last_id,
                       .graph = graph ? graph : graph_new(),
                       .owns_graph = !graph,
                       .mode = mode,
                       .thread = pthread_self()};
  list_add(&capture->streams, stream);
  list_add(&captures, capture);
  place_at(&stream->captured, capture, nodes, count);
  return HIP_OK;
}

HipError hipStreamBeginCapture(Stream *stream, int mode) {
  return begin(stream, NULL, NULL, 0, mode);
}

HipError hipStreamBeginCaptureToGraph(Stream *stream, Graph *graph, Node *const *nodes,
                                      const void *edge_data, size_t count, int mode) {
  if (edge_data) return error_unimplemented("data on a graph's edges");
  TRY(graph_check_nodes(graph, nodes, count));
  return begin(stream, graph, nodes, count, mode);
}

// Another stream's last node must lead on to something, or be among the first stream's last.
static bool is_joined(const Capture *capture) {
  const Stream *origin = capture->streams.items[0];
  for (size_t i = 1; i < capture->streams.count; i++) {
    const List *tail = &((const Stream *)capture->streams.items[i])->captured.nodes;
    for (size_t j = 0; j < tail->count; j++) {
      const Node *node = tail->items[j];
      if (!node->dependents.count && !list_has(&origin->captured.nodes, node)) return false;
    }
  }
  return true;
}

static void end(Capture *capture, bool keep_graph) {
  if (!keep_graph && capture->owns_graph) graph_free(capture->graph);
  list_remove(&captures, capture);
  list_clear(&capture->streams);
  free(capture);
}

HipError hipStreamEndCapture(Stream *handle, Graph **graph) {
  Stream *stream;
  TRY(stream_find(handle, &stream));
  REQUIRE_VALUE(graph);
  LOCK_SCOPE(&lock);
  Capture *capture = capture_of(&stream->captured);
  REQUIRE(capture, HIP_ILLEGAL_STATE);
  REQUIRE(capture->streams.items[0] == stream, HIP_STREAM_CAPTURE_UNMATCHED);
  REQUIRE(capture->mode == MODE_RELAXED || pthread_equal(capture->thread, pthread_self()),
          HIP_STREAM_CAPTURE_WRONG_THREAD);
  HipError error = capture->invalidated  ? HIP_STREAM_CAPTURE_INVALIDATED
                   : !is_joined(capture) ? HIP_STREAM_CAPTURE_UNJOINED
                                         : HIP_OK;
  *graph = error ? NULL : capture->graph;
  end(capture, !error);
  return error ? error_raise(error) : HIP_OK;
}

void capture_leave(Stream *stream) {
  LOCK_SCOPE(&lock);
  Capture *capture = capture_of(&stream->captured);
  if (!capture) return;
  if (capture->streams.items[0] == stream)
    end(capture, false);
  else
    list_remove(&capture->streams, stream);
}

HipError hipStreamGetCaptureInfo_v2(Stream *handle, int *status, unsigned long long *id,
                                    Graph **graph, Node ***nodes, size_t *count) {
  Stream *stream;
  TRY(stream_find(handle, &stream));
  LOCK_SCOPE(&lock);
  const Capture *capture = capture_of(&stream->captured);
  if (!capture) return ANSWER(status, STATUS_NONE);
  if (id) *id = capture->id;
  if (graph) *graph = capture->graph;
  if (nodes) *nodes = (Node **)stream->captured.nodes.items;
  if (count) *count = stream->captured.nodes.count;
  return ANSWER(status, capture->invalidated ? STATUS_INVALIDATED : STATUS_ACTIVE);
}

HipError hipStreamGetCaptureInfo(Stream *stream, int *status, unsigned long long *id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, NULL, NULL, NULL);
}

HipError hipStreamIsCapturing(Stream *stream, int *status) {
  return hipStreamGetCaptureInfo(stream, status, NULL);
}

HipError hipStreamUpdateCaptureDependencies(Stream *handle, Node **nodes, size_t count,
                                            unsigned flags) {
  Stream *stream;
  TRY(stream_find(handle, &stream));
  REQUIRE_VALUE(flags <= DEPENDENCIES_SET);
  LOCK_SCOPE(&lock);
  const Capture *capture = capture_of(&stream->captured);
  REQUIRE(capture, HIP_ILLEGAL_STATE);
  TRY(graph_check_nodes(capture->graph, nodes, count));
  if (flags == DEPENDENCIES_SET)
    place_at(&stream->captured, capture, nodes, count);
  else
    add_nodes(&stream->captured, nodes, count);
  return HIP_OK;
}

HipError hipThreadExchangeStreamCaptureMode(int *mode) {
  REQUIRE_VALUE(mode && *mode >= MODE_GLOBAL && *mode <= MODE_RELAXED);
  int previous = thread_mode;
  thread_mode = *mode;
  return ANSWER(mode, previous);
}
