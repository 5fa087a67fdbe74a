// Executable graphs: making, launching and updating them. A launch queues the nodes on its stream
// one at a time, in an order that respects the edges.
#include "vgpu/runtime/capture.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/graph.h"

enum { FLAG_DEVICE_LAUNCH = 4, FLAGS_KNOWN = 15 };
enum { INSTANTIATE_SUCCESS, INSTANTIATE_ERROR };
enum { UPDATE_SUCCESS, UPDATE_TOPOLOGY_CHANGED = 2, UPDATE_NODE_TYPE_CHANGED };

// Fills graph->order, and that of the graphs inside it. Returns false if there is a cycle.
static bool put_in_order(Graph *graph) {
  graph->order.count = 0;
  for (size_t i = 0; i < graph->nodes.count; i++) {
    Node *node = graph->nodes.items[i];
    if (node->work.kind == WORK_GRAPH && !put_in_order(node->work.graph)) return false;
    if (!(node->mark = node->dependencies.count)) list_add(&graph->order, node);
  }
  for (size_t i = 0; i < graph->order.count; i++) {
    const List *dependents = &((Node *)graph->order.items[i])->dependents;
    for (size_t j = 0; j < dependents->count; j++)
      if (--((Node *)dependents->items[j])->mark == 0)
        list_add(&graph->order, dependents->items[j]);
  }
  return graph->order.count == graph->nodes.count;
}

HipError hipGraphInstantiateWithFlags(Graph **result, const Graph *graph,
                                      unsigned long long flags) {
  TRY(graph_check(graph));
  REQUIRE_VALUE(result && flags <= FLAGS_KNOWN);
  if (flags & FLAG_DEVICE_LAUNCH) return error_unimplemented("launching graphs from the device");
  Graph *executable = graph_clone(graph);
  if (!put_in_order(executable)) {
    graph_free(executable);
    return error_raise(HIP_INVALID_VALUE);
  }
  executable->executable = true;
  executable->flags = flags;
  return ANSWER(result, executable);
}

// ROCm does not write to the error node and log that follow.
HipError hipGraphInstantiate(Graph **result, const Graph *graph) {
  return hipGraphInstantiateWithFlags(result, graph, 0);
}

HipError hipGraphInstantiateWithParams(Graph **result, const Graph *graph,
                                       HipInstantiateParams *parameters) {
  REQUIRE_VALUE(parameters);
  HipError error = hipGraphInstantiateWithFlags(result, graph, parameters->flags);
  parameters->result_out = error ? INSTANTIATE_ERROR : INSTANTIATE_SUCCESS;
  parameters->errNode_out = NULL;
  return error;
}

HipError hipGraphExecGetFlags(const Graph *executable, unsigned long long *flags) {
  TRY(graph_check_executable(executable));
  return ANSWER(flags, executable->flags);
}

HipError hipGraphExecDestroy(Graph *executable) {
  TRY(graph_check_executable(executable));
  // Queued work has its own copy of everything but the program's objects.
  if (executable->user_objects.count) stream_wait_for_all();
  graph_free(executable);
  return HIP_OK;
}

static void enqueue_nodes(Stream *stream, Graph *graph) {
  // A child graph that was replaced has no order yet.
  if (graph->order.count != graph->nodes.count) put_in_order(graph);
  for (size_t i = 0; i < graph->order.count; i++) {
    const Node *node = graph->order.items[i];
    if (node->work.kind == WORK_GRAPH)
      enqueue_nodes(stream, node->work.graph);
    else if (!node->disabled)
      stream_enqueue(stream, work_clone(&node->work));
  }
}

HipError hipGraphLaunch(Graph *executable, Stream *handle) {
  Stream *stream;
  TRY(graph_check_executable(executable));
  TRY(stream_find(handle, &stream));
  if (capture_is_active(&stream->captured))
    return stream_submit(stream, (Work){.kind = WORK_GRAPH, .graph = graph_clone(executable)});
  enqueue_nodes(stream, executable);
  return HIP_OK;
}

// There is nowhere to upload to.
HipError hipGraphUpload(const Graph *executable, Stream *handle) {
  TRY(graph_check_executable(executable));
  return stream_find(handle, &(Stream *){NULL});
}

static void number_nodes(const Graph *graph) {
  for (size_t i = 0; i < graph->nodes.count; i++) ((Node *)graph->nodes.items[i])->mark = i;
}

static bool has_same_edges(const Node *a, const Node *b) {
  if (a->dependencies.count != b->dependencies.count) return false;
  for (size_t i = 0; i < a->dependencies.count; i++)
    if (((Node *)a->dependencies.items[i])->mark != ((Node *)b->dependencies.items[i])->mark)
      return false;
  return true;
}

// Nodes are paired in the order of their making.
static int compare_shapes(const Graph *executable, const Graph *graph, Node **culprit) {
  if (executable->nodes.count != graph->nodes.count) return UPDATE_TOPOLOGY_CHANGED;
  number_nodes(executable);
  number_nodes(graph);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const Node *old = executable->nodes.items[i];
    *culprit = graph->nodes.items[i];
    if (old->work.kind != (*culprit)->work.kind) return UPDATE_NODE_TYPE_CHANGED;
    if (!has_same_edges(old, *culprit)) return UPDATE_TOPOLOGY_CHANGED;
  }
  *culprit = NULL;
  return UPDATE_SUCCESS;
}

HipError hipGraphExecUpdate(Graph *executable, const Graph *graph, Node **culprit, int *result) {
  TRY(graph_check_executable(executable));
  TRY(graph_check(graph));
  REQUIRE_VALUE(culprit && result);
  *culprit = NULL;
  *result = compare_shapes(executable, graph, culprit);
  REQUIRE(*result == UPDATE_SUCCESS, HIP_GRAPH_EXEC_UPDATE_FAILURE);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    Node *node = executable->nodes.items[i];
    work_release(&node->work);
    node->work = work_clone(&((const Node *)graph->nodes.items[i])->work);
  }
  return HIP_OK;
}

static HipError find_switchable(const Graph *executable, const Node *original, Node **node) {
  TRY(graph_check_executable(executable));
  REQUIRE_VALUE(handle_is(HANDLE_NODE, original) && original->work.kind <= WORK_FILL);
  REQUIRE_VALUE((*node = graph_counterpart(executable, original)));
  return HIP_OK;
}

HipError hipGraphNodeSetEnabled(Graph *executable, const Node *original, unsigned enabled) {
  Node *node = NULL;
  TRY(find_switchable(executable, original, &node));
  node->disabled = !enabled;
  return HIP_OK;
}

HipError hipGraphNodeGetEnabled(const Graph *executable, const Node *original, unsigned *enabled) {
  Node *node = NULL;
  TRY(find_switchable(executable, original, &node));
  return ANSWER(enabled, !node->disabled);
}
