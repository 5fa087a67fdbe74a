// The shape of a graph: its nodes and edges, clones, and the calls that edit and list them.
#include "vgpu/runtime/graph.h"

#include "vgpu/runtime/error.h"

#include <stdio.h>
#include <stdlib.h>

static _Atomic uint64_t last_id;

Graph *graph_new(void) { return handle_new(HANDLE_GRAPH, sizeof(Graph)); }

static void add_edge(Node *from, Node *to) {
  list_add(&from->dependents, to);
  list_add(&to->dependencies, from);
}

Node *graph_add(Graph *graph, Work work, Node *const *dependencies, size_t count) {
  Node *node = handle_new(HANDLE_NODE, sizeof *node);
  *node = (Node){.work = work, .graph = graph, .id = ++last_id};
  list_add(&graph->nodes, node);
  for (size_t i = 0; i < count; i++) add_edge(dependencies[i], node);
  return node;
}

Graph *graph_clone(const Graph *graph) {
  Graph *clone = graph_new();
  for (size_t i = 0; i < graph->nodes.count; i++) {
    Node *node = graph->nodes.items[i];
    node->mark = i;
    graph_add(clone, work_clone(&node->work), NULL, 0)->original_id = node->id;
  }
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const List *dependencies = &((const Node *)graph->nodes.items[i])->dependencies;
    for (size_t j = 0; j < dependencies->count; j++)
      add_edge(clone->nodes.items[((Node *)dependencies->items[j])->mark], clone->nodes.items[i]);
  }
  for (size_t i = 0; i < graph->user_objects.count; i++) {
    user_object_retain(graph->user_objects.items[i]);
    list_add(&clone->user_objects, graph->user_objects.items[i]);
  }
  return clone;
}

static void free_node(Node *node) {
  work_release(&node->work);
  list_clear(&node->dependencies);
  list_clear(&node->dependents);
  handle_free(HANDLE_NODE, node);
}

void graph_free(Graph *graph) {
  for (size_t i = 0; i < graph->nodes.count; i++) free_node(graph->nodes.items[i]);
  for (size_t i = 0; i < graph->user_objects.count; i++)
    user_object_release(graph->user_objects.items[i]);
  list_clear(&graph->nodes);
  list_clear(&graph->order);
  list_clear(&graph->user_objects);
  handle_free(HANDLE_GRAPH, graph);
}

HipError graph_check(const Graph *graph) {
  REQUIRE_VALUE(handle_is(HANDLE_GRAPH, graph) && !graph->executable);
  return HIP_OK;
}

HipError graph_check_executable(const Graph *graph) {
  REQUIRE_VALUE(handle_is(HANDLE_GRAPH, graph) && graph->executable);
  return HIP_OK;
}

HipError graph_check_nodes(const Graph *graph, Node *const *nodes, size_t count) {
  TRY(graph_check(graph));
  REQUIRE_VALUE(nodes || !count);
  for (size_t i = 0; i < count; i++) {
    REQUIRE_VALUE(handle_is(HANDLE_NODE, nodes[i]) && nodes[i]->graph == graph);
    nodes[i]->mark = i;
  }
  for (size_t i = 0; i < count; i++) REQUIRE_VALUE(nodes[i]->mark == i); // else it is there twice
  return HIP_OK;
}

Node *graph_counterpart(const Graph *clone, const Node *original) {
  for (size_t i = 0; i < clone->nodes.count; i++) {
    Node *node = clone->nodes.items[i];
    if (node->original_id == original->id) return node;
    Node *inner =
        node->work.kind == WORK_GRAPH ? graph_counterpart(node->work.graph, original) : NULL;
    if (inner) return inner;
  }
  return NULL;
}

HipError hipGraphCreate(Graph **graph, unsigned flags) {
  REQUIRE_VALUE(flags == 0);
  return ANSWER(graph, graph_new());
}

HipError hipGraphDestroy(Graph *graph) {
  TRY(graph_check(graph));
  graph_free(graph);
  return HIP_OK;
}

HipError hipGraphClone(Graph **clone, const Graph *graph) {
  TRY(graph_check(graph));
  return ANSWER(clone, graph_clone(graph));
}

HipError hipGraphNodeFindInClone(Node **found, const Node *original, const Graph *clone) {
  TRY(graph_check(clone));
  REQUIRE_VALUE(handle_is(HANDLE_NODE, original) && graph_counterpart(clone, original));
  return ANSWER(found, graph_counterpart(clone, original));
}

HipError hipGraphDestroyNode(Node *node) {
  REQUIRE_VALUE(handle_is(HANDLE_NODE, node));
  for (size_t i = 0; i < node->dependencies.count; i++)
    list_remove(&((Node *)node->dependencies.items[i])->dependents, node);
  for (size_t i = 0; i < node->dependents.count; i++)
    list_remove(&((Node *)node->dependents.items[i])->dependencies, node);
  list_remove(&node->graph->nodes, node);
  free_node(node);
  return HIP_OK;
}

static HipError check_edge(const Graph *graph, Node *from, Node *to) {
  return graph_check_nodes(graph, (Node *[]){from, to}, 2);
}

HipError hipGraphAddDependencies(Graph *graph, Node *const *from, Node *const *to, size_t count) {
  REQUIRE_VALUE(!count || (from && to));
  for (size_t i = 0; i < count; i++) {
    TRY(check_edge(graph, from[i], to[i]));
    REQUIRE_VALUE(!list_has(&to[i]->dependencies, from[i]));
    add_edge(from[i], to[i]);
  }
  return graph_check(graph);
}

HipError hipGraphRemoveDependencies(Graph *graph, Node *const *from, Node *const *to,
                                    size_t count) {
  REQUIRE_VALUE(!count || (from && to));
  for (size_t i = 0; i < count; i++) {
    TRY(check_edge(graph, from[i], to[i]));
    REQUIRE_VALUE(list_remove(&to[i]->dependencies, from[i]));
    list_remove(&from[i]->dependents, to[i]);
  }
  return graph_check(graph);
}

// With no array this gives the count. With one, it fills what fits, and the rest with NULL.
static HipError list_out(const List *list, Node **nodes, size_t *count) {
  REQUIRE_VALUE(count);
  for (size_t i = 0; nodes && i < *count; i++) nodes[i] = i < list->count ? list->items[i] : NULL;
  if (!nodes || list->count < *count) *count = list->count;
  return HIP_OK;
}

HipError hipGraphGetNodes(const Graph *graph, Node **nodes, size_t *count) {
  TRY(graph_check(graph));
  return list_out(&graph->nodes, nodes, count);
}

HipError hipGraphGetRootNodes(const Graph *graph, Node **nodes, size_t *count) {
  TRY(graph_check(graph));
  List roots = {0};
  for (size_t i = 0; i < graph->nodes.count; i++)
    if (!((Node *)graph->nodes.items[i])->dependencies.count)
      list_add(&roots, graph->nodes.items[i]);
  HipError error = list_out(&roots, nodes, count);
  list_clear(&roots);
  return error;
}

HipError hipGraphGetEdges(const Graph *graph, Node **from, Node **to, size_t *count) {
  TRY(graph_check(graph));
  REQUIRE_VALUE(count && !from == !to);
  List tails = {0}, heads = {0};
  for (size_t i = 0; i < graph->nodes.count; i++) {
    Node *node = graph->nodes.items[i];
    for (size_t j = 0; j < node->dependents.count; j++) {
      list_add(&tails, node);
      list_add(&heads, node->dependents.items[j]);
    }
  }
  list_out(&tails, from, &(size_t){*count});
  list_out(&heads, to, count);
  list_clear(&tails);
  list_clear(&heads);
  return HIP_OK;
}

HipError hipGraphNodeGetDependencies(const Node *node, Node **nodes, size_t *count) {
  REQUIRE_VALUE(handle_is(HANDLE_NODE, node));
  return list_out(&node->dependencies, nodes, count);
}

HipError hipGraphNodeGetDependentNodes(const Node *node, Node **nodes, size_t *count) {
  REQUIRE_VALUE(handle_is(HANDLE_NODE, node));
  return list_out(&node->dependents, nodes, count);
}

HipError hipGraphNodeGetType(const Node *node, int *type) {
  REQUIRE_VALUE(handle_is(HANDLE_NODE, node));
  return ANSWER(type, node->work.kind);
}

// The flags ask for detail, and ROCm too gives what it sees fit.
HipError hipGraphDebugDotPrint(const Graph *graph, const char *path) {
  static const char *const labels[] = {[WORK_COPY] = "MEMCPY",
                                       [WORK_FILL] = "MEMSET",
                                       [WORK_HOST] = "HOST",
                                       [WORK_GRAPH] = "GRAPH",
                                       [WORK_WAIT_EVENT] = "WAIT_EVENT",
                                       [WORK_ALLOCATE] = "MEM_ALLOC",
                                       [WORK_EMPTY] = "EMPTY",
                                       [WORK_RECORD_EVENT] = "EVENT_RECORD",
                                       [WORK_FREE] = "MEM_FREE"};
  TRY(graph_check(graph));
  FILE *file = path ? fopen(path, "we") : NULL;
  REQUIRE(file, HIP_OPERATING_SYSTEM);
  fputs("digraph dot {\n", file);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const Node *node = graph->nodes.items[i];
    const Work *work = &node->work;
    fprintf(file, "  n%lu [label=\"%s\"];\n", node->id,
            work->kind == WORK_KERNEL ? work->launch.kernel.info->name : labels[work->kind]);
    for (size_t j = 0; j < node->dependents.count; j++)
      fprintf(file, "  n%lu -> n%lu;\n", node->id, ((const Node *)node->dependents.items[j])->id);
  }
  fputs("}\n", file);
  REQUIRE(fclose(file) == 0, HIP_OPERATING_SYSTEM);
  return HIP_OK;
}
