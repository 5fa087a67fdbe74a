// What is in a node. For each kind HIP has three calls with the same parameters: to add a node, to
// change one, and to change one in an executable graph. One function turns those parameters into
// work, and NODE_CALLS makes the three calls from it.
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/graph.h"

static HipError add_node(Node **node, Graph *graph, Node *const *dependencies, size_t count,
                         Work *work) {
  HipError error =
      node ? graph_check_nodes(graph, dependencies, count) : error_raise(HIP_INVALID_VALUE);
  if (error)
    work_release(work);
  else
    *node = graph_add(graph, *work, dependencies, count);
  return error;
}

static bool is_node_of_kind(const Node *node, WorkKind kind) {
  return handle_is(HANDLE_NODE, node) && node->work.kind == kind;
}

static HipError change_node(Node *node, Work *work) {
  bool fits = is_node_of_kind(node, work->kind);
  work_release(fits ? &node->work : work);
  REQUIRE_VALUE(fits);
  node->work = *work;
  return HIP_OK;
}

static HipError change_counterpart(const Graph *executable, const Node *original, Work *work) {
  bool known = !graph_check_executable(executable) && handle_is(HANDLE_NODE, original);
  return change_node(known ? graph_counterpart(executable, original) : NULL, work);
}

#define NODE_CALL(name, leading, parameters, make, arguments, finish)                              \
  HipError name(UNPACK leading, UNPACK parameters) {                                               \
    Work work;                                                                                     \
    TRY(make(&work, UNPACK arguments));                                                            \
    return finish;                                                                                 \
  }

#define ADD_CALL(name, make, parameters, arguments)                                                \
  NODE_CALL(name, (Node * *node, Graph * graph, Node *const *after, size_t after_count),           \
            parameters, make, arguments, add_node(node, graph, after, after_count, &work))

#define EXEC_CALL(name, make, parameters, arguments)                                               \
  NODE_CALL(name, (Graph * executable, Node * node), parameters, make, arguments,                  \
            change_counterpart(executable, node, &work))

#define NODE_CALLS(add, change, make, parameters, arguments)                                       \
  ADD_CALL(hipGraphAdd##add, make, parameters, arguments)                                          \
  EXEC_CALL(hipGraphExec##change, make, parameters, arguments)                                     \
  NODE_CALL(hipGraph##change, (Node * node), parameters, make, arguments, change_node(node, &work))

static HipError make_kernel(Work *work, const HipKernelParams *kernel) {
  REQUIRE_VALUE(kernel);
  Launch launch = {.function = kernel->func,
                   .grid = kernel->gridDim,
                   .block = kernel->blockDim,
                   .dynamic_lds_bytes = kernel->sharedMemBytes,
                   .device = device_current()};
  return work_kernel(work, launch, kernel->kernelParams, kernel->extra);
}

static HipError make_fill(Work *work, const HipMemsetParams *shape) {
  REQUIRE_VALUE(shape && shape->width && shape->height);
  return work_fill(work, (Fill){.shape = *shape, .depth = 1});
}

static HipError make_host_call(Work *work, const HipHostParams *host) {
  REQUIRE_VALUE(host && host->fn);
  *work = (Work){.kind = WORK_HOST, .host = *host};
  return HIP_OK;
}

static HipError make_child(Work *work, const Graph *child) {
  TRY(graph_check(child));
  *work = (Work){.kind = WORK_GRAPH, .graph = graph_clone(child)};
  return HIP_OK;
}

static HipError make_event(Work *work, WorkKind kind, Event *event) {
  REQUIRE_VALUE(handle_is(HANDLE_EVENT, event));
  *work = (Work){.kind = kind, .event = event};
  return HIP_OK;
}

static HipError make_allocation(Work *work, HipAllocParams *request) {
  REQUIRE_VALUE(request && request->bytesize && device_exists(request->poolProps.location.id));
  int device = request->poolProps.location.id;
  unsigned readers = 1u << device, writers = readers;
  TRY(device_apply_access(request->accessDescs, request->accessDescCount, &readers, &writers));
  TRY(work_allocate(work, device, request->bytesize));
  work->allocation->readers = readers;
  work->allocation->writers = writers;
  request->dptr = work->allocation->base;
  return HIP_OK;
}

static HipError make_any(Work *work, HipNodeParams *any) {
  REQUIRE_VALUE(any);
  switch (any->type) {
  case WORK_KERNEL: return make_kernel(work, &any->kernel);
  case WORK_COPY: return work_copy(work, &any->memcpy.copyParams);
  case WORK_FILL: return make_fill(work, &any->memset);
  case WORK_HOST: return make_host_call(work, &any->host);
  case WORK_GRAPH: return make_child(work, any->graph);
  case WORK_EMPTY: *work = (Work){.kind = WORK_EMPTY}; return HIP_OK;
  case WORK_WAIT_EVENT:
  case WORK_RECORD_EVENT: return make_event(work, any->type, any->eventWait);
  case WORK_ALLOCATE: return make_allocation(work, &any->alloc);
  case WORK_FREE: return work_free_graph_memory(work, any->free);
  default: return error_unimplemented("this type of graph node");
  }
}

// clang-format off
NODE_CALLS(Node, NodeSetParams, make_any, (HipNodeParams *any), (any))
NODE_CALLS(KernelNode, KernelNodeSetParams, make_kernel, (const HipKernelParams *kernel), (kernel))
NODE_CALLS(MemsetNode, MemsetNodeSetParams, make_fill, (const HipMemsetParams *shape), (shape))
NODE_CALLS(HostNode, HostNodeSetParams, make_host_call, (const HipHostParams *host), (host))
NODE_CALLS(MemcpyNode, MemcpyNodeSetParams, work_copy, (const HipCopy3D *copy), (copy))
NODE_CALLS(MemcpyNode1D, MemcpyNodeSetParams1D, work_copy_bytes,
           (void *to, const void *from, size_t size, int kind), (to, from, size, kind))
NODE_CALLS(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol, work_copy_to_symbol,
           (const void *symbol, const void *from, size_t size, size_t offset, int kind),
           (symbol, from, size, offset, kind))
NODE_CALLS(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol, work_copy_from_symbol,
           (void *to, const void *symbol, size_t size, size_t offset, int kind),
           (to, symbol, size, offset, kind))
NODE_CALLS(EventRecordNode, EventRecordNodeSetEvent, make_event, (Event *event),
           (WORK_RECORD_EVENT, event))
NODE_CALLS(EventWaitNode, EventWaitNodeSetEvent, make_event, (Event *event),
           (WORK_WAIT_EVENT, event))
ADD_CALL(hipGraphAddChildGraphNode, make_child, (const Graph *child), (child))
EXEC_CALL(hipGraphExecChildGraphNodeSetParams, make_child, (const Graph *child), (child))
ADD_CALL(hipGraphAddMemAllocNode, make_allocation, (HipAllocParams *request), (request))
ADD_CALL(hipGraphAddMemFreeNode, work_free_graph_memory, (void *address), (address))
// clang-format on

HipError hipGraphAddEmptyNode(Node **node, Graph *graph, Node *const *after, size_t count) {
  return add_node(node, graph, after, count, &(Work){.kind = WORK_EMPTY});
}

HipError hipGraphKernelNodeGetParams(const Node *node, HipKernelParams *kernel) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_KERNEL));
  const Launch *launch = &node->work.launch;
  return ANSWER(kernel, ((HipKernelParams){.func = launch->function,
                                           .gridDim = launch->grid,
                                           .blockDim = launch->block,
                                           .sharedMemBytes = launch->dynamic_lds_bytes,
                                           .kernelParams = launch->argument_addresses}));
}

HipError hipGraphMemcpyNodeGetParams(const Node *node, HipCopy3D *copy) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_COPY));
  return ANSWER(copy, node->work.copy);
}

HipError hipGraphMemsetNodeGetParams(const Node *node, HipMemsetParams *shape) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_FILL));
  return ANSWER(shape, node->work.fill.shape);
}

HipError hipGraphHostNodeGetParams(const Node *node, HipHostParams *host) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_HOST));
  return ANSWER(host, node->work.host);
}

HipError hipGraphChildGraphNodeGetGraph(const Node *node, Graph **child) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_GRAPH));
  return ANSWER(child, node->work.graph);
}

HipError hipGraphEventRecordNodeGetEvent(const Node *node, Event **event) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_RECORD_EVENT));
  return ANSWER(event, node->work.event);
}

HipError hipGraphEventWaitNodeGetEvent(const Node *node, Event **event) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_WAIT_EVENT));
  return ANSWER(event, node->work.event);
}

HipError hipGraphMemAllocNodeGetParams(const Node *node, HipAllocParams *request) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_ALLOCATE));
  const Allocation *allocation = node->work.allocation;
  HipPoolProperties pool = {.allocType = 1, .location = {LOCATION_DEVICE, allocation->device}};
  return ANSWER(request,
                ((HipAllocParams){
                    .poolProps = pool, .bytesize = allocation->size, .dptr = allocation->base}));
}

HipError hipGraphMemFreeNodeGetParams(const Node *node, void **address) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_FREE));
  return ANSWER(address, node->work.allocation->base);
}

// The other attributes are hints about caches and scheduling, which cannot change a result.
HipError hipGraphKernelNodeSetAttribute(Node *node, int id, const HipLaunchValue *value) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_KERNEL) && value && id > 0 && id < LAUNCH_ATTRIBUTE_END);
  if (id == LAUNCH_ATTRIBUTE_COOPERATIVE) node->work.launch.cooperative = value->number;
  return HIP_OK;
}

HipError hipGraphKernelNodeGetAttribute(const Node *node, int id, HipLaunchValue *value) {
  REQUIRE_VALUE(is_node_of_kind(node, WORK_KERNEL));
  if (id != LAUNCH_ATTRIBUTE_COOPERATIVE)
    return error_unimplemented("reading a kernel node's hints");
  return ANSWER(value, (HipLaunchValue){.number = node->work.launch.cooperative});
}
