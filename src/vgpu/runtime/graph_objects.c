// User objects: a program's own resources, counted so that they last as long as the graphs that
// need them.
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/graph.h"

enum { NO_DESTRUCTOR_SYNC = 1, MOVE_REFERENCES = 1 };

typedef struct {
  _Atomic size_t references;
  HipHostFunction destroy;
  void *data;
} UserObject;

void user_object_retain(void *object) { ((UserObject *)object)->references++; }

void user_object_release(void *object) {
  UserObject *counted = object;
  if (--counted->references) return;
  counted->destroy(counted->data);
  handle_free(HANDLE_USER_OBJECT, counted);
}

HipError hipUserObjectCreate(UserObject **object, void *data, HipHostFunction destroy,
                             unsigned count, unsigned flags) {
  REQUIRE_VALUE(object && destroy && count && flags == NO_DESTRUCTOR_SYNC);
  *object = handle_new(HANDLE_USER_OBJECT, sizeof **object);
  **object = (UserObject){count, destroy, data};
  return HIP_OK;
}

HipError hipUserObjectRetain(UserObject *object, unsigned count) {
  REQUIRE_VALUE(handle_is(HANDLE_USER_OBJECT, object) && count);
  object->references += count;
  return HIP_OK;
}

HipError hipUserObjectRelease(UserObject *object, unsigned count) {
  REQUIRE_VALUE(handle_is(HANDLE_USER_OBJECT, object) && count && count <= object->references);
  while (count--) user_object_release(object);
  return HIP_OK;
}

HipError hipGraphRetainUserObject(Graph *graph, UserObject *object, unsigned count,
                                  unsigned flags) {
  TRY(graph_check(graph));
  REQUIRE_VALUE(handle_is(HANDLE_USER_OBJECT, object) && count && flags <= MOVE_REFERENCES);
  if (flags != MOVE_REFERENCES) object->references += count;
  while (count--) list_add(&graph->user_objects, object);
  return HIP_OK;
}

HipError hipGraphReleaseUserObject(Graph *graph, UserObject *object, unsigned count) {
  TRY(graph_check(graph));
  REQUIRE_VALUE(count);
  while (count-- && list_remove(&graph->user_objects, object)) user_object_release(object);
  return HIP_OK;
}
