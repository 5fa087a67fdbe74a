// Graphs of work. An executable graph is a clone whose nodes remember the nodes that they came
// from. As in HIP, a program must not change one graph from two threads at once.
#pragma once

#include "vgpu/runtime/util.h"
#include "vgpu/runtime/work.h"

struct Node {
  Work work;
  Graph *graph;
  List dependencies, dependents;
  uint64_t id, original_id;
  bool disabled;
  size_t mark; // scratch, for walks over the graph
};

struct Graph {
  List nodes;        // in the order of their making
  List order;        // of an executable graph: each node after its dependencies
  List user_objects; // once for each reference
  bool executable;
  unsigned long long flags;
};

Graph *graph_new(void);
Graph *graph_clone(const Graph *graph);
void graph_free(Graph *graph);

// Takes `work`. The dependencies must be distinct nodes of this graph.
Node *graph_add(Graph *graph, Work work, Node *const *dependencies, size_t count);

// Each checks handles that a program passed.
HipError graph_check(const Graph *graph);
HipError graph_check_nodes(const Graph *graph, Node *const *nodes, size_t count);
HipError graph_check_executable(const Graph *graph);

// The node of `clone`, or of a graph inside it, that was made from `original`. NULL if none was.
Node *graph_counterpart(const Graph *clone, const Node *original);

// Adds a reference to a hipUserObject_t, or drops one and maybe destroys the object.
void user_object_retain(void *object);
void user_object_release(void *object);
