// Lists, the register of handles, and settings from the environment.
#include "vgpu/runtime/util.h"

#include "vgpu/runtime/notice.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t handle_lock = PTHREAD_MUTEX_INITIALIZER;
static void *handles[HANDLE_KINDS];

void *must_have(void *allocated) {
  if (allocated) return allocated;
  notice(NOTICE_ERROR, "out-of-memory", NULL, "the host has no memory left for the virtual GPU");
  notice_end_program();
}

void *must_allocate(size_t size) { return must_have(calloc(1, size ? size : 1)); }

long setting_number(const char *name, long fallback, long least, long most) {
  const char *text = getenv(name);
  if (!text || !*text) return fallback;
  char *end;
  long value = strtol(text, &end, 10);
  if (!*end && value >= least && value <= most) return value;
  notice(NOTICE_WARNING, "setting", NULL, "%s=%s is not a number from %ld to %ld; using %ld", name,
         text, least, most, fallback);
  return fallback;
}

void list_add(List *list, void *item) {
  if (list->count == list->capacity) {
    list->capacity = list->capacity ? 2 * list->capacity : 4;
    list->items = must_have(reallocarray(list->items, list->capacity, sizeof *list->items));
  }
  list->items[list->count++] = item;
}

// Searches from the end, where the item that is asked for usually is. Returns its index plus one.
static size_t list_place(const List *list, const void *item) {
  size_t place = list->count;
  while (place && list->items[place - 1] != item) place--;
  return place;
}

bool list_has(const List *list, const void *item) { return list_place(list, item) != 0; }

bool list_remove(List *list, const void *item) {
  size_t place = list_place(list, item);
  if (!place) return false;
  memmove(list->items + place - 1, list->items + place, (list->count - place) * sizeof(void *));
  list->count--;
  return true;
}

void list_clear(List *list) {
  free(list->items);
  *list = (List){0};
}

static int compare_addresses(const void *left, const void *right) {
  return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void *handle_new(HandleKind kind, size_t size) {
  void *handle = must_allocate(size);
  LOCK_SCOPE(&handle_lock);
  must_have(tsearch(handle, &handles[kind], compare_addresses));
  return handle;
}

bool handle_is(HandleKind kind, const void *handle) {
  LOCK_SCOPE(&handle_lock);
  return tfind(handle, &handles[kind], compare_addresses) != NULL;
}

void handle_free(HandleKind kind, void *handle) {
  LOCK_SCOPE(&handle_lock);
  tdelete(handle, &handles[kind], compare_addresses);
  free(handle);
}

int anonymous_file(size_t size) {
  int file = memfd_create("waveport", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, size) == 0) return file;
  close(file);
  return -1;
}
