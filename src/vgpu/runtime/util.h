// The little plumbing that the runtime needs, since it cannot bring GLib into a user's program.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Takes the brackets off a list that a macro was given in brackets.
#define UNPACK(...) __VA_ARGS__

// Exports a function under a second name.
#define SAME_AS(original, name) __typeof__(original) name __attribute__((alias(#original)))

static inline uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

static inline void unlock_scope(pthread_mutex_t **lock) { pthread_mutex_unlock(*lock); }

// Holds `lock` until the end of the enclosing block.
#define LOCK_SCOPE(lock)                                                                           \
  pthread_mutex_t *held __attribute__((cleanup(unlock_scope))) = (lock);                           \
  pthread_mutex_lock(held)

// For bookkeeping. These end the program with a message when the host has no memory left.
void *must_have(void *allocated);
void *must_allocate(size_t size); // zeroed

// The value of an environment variable. One that is no number in [least, most] gets a warning.
long setting_number(const char *name, long fallback, long least, long most);

// A growing array of pointers. It starts zeroed.
typedef struct {
  void **items;
  size_t count, capacity;
} List;

void list_add(List *list, void *item);
bool list_has(const List *list, const void *item);
bool list_remove(List *list, const void *item); // keeps the order; false if it was not there
void list_clear(List *list);

// Objects that programs hold by pointer are registered, so that a stale or foreign handle is an
// error and not a crash.
typedef enum {
  HANDLE_STREAM,
  HANDLE_EVENT,
  HANDLE_MODULE,
  HANDLE_GRAPH,
  HANDLE_NODE,
  HANDLE_POOL,
  HANDLE_PHYSICAL,
  HANDLE_USER_OBJECT,
  HANDLE_KINDS,
} HandleKind;

void *handle_new(HandleKind kind, size_t size); // zeroed
bool handle_is(HandleKind kind, const void *handle);
void handle_free(HandleKind kind, void *handle);

// A descriptor of a new file of zeros that has no name, or -1.
int anonymous_file(size_t size);
