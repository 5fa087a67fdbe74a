// f(WAVEPORT_LAST_FIRST(a, b, c)) works out c, then b, then a, as gcc does for x86-64. Clang goes
// from the left, so the first argument does all three, and the others pick up what it left for
// them. Those temporaries last until the call has returned.
#pragma once

#if defined(__HIP__) && !defined(__HIP_DEVICE_COMPILE__) && defined(__x86_64__)

#include "base.h"

namespace waveport {

struct Argument {
  const volatile void *value;
  Argument *next;
};

inline thread_local Argument *waiting_arguments;

template <class T> WAVEPORT_HOST_DEVICE void leave_argument(T &&value, Argument &&node = {}) {
  node = {__builtin_addressof(value), waiting_arguments};
  waiting_arguments = &node;
}

template <class T> WAVEPORT_HOST_DEVICE T &&take_argument() {
  void *value = const_cast<void *>(waiting_arguments->value);
  waiting_arguments = waiting_arguments->next;
  return static_cast<T &&>(*static_cast<typename std::remove_reference<T>::type *>(value));
}

} // namespace waveport

#define WAVEPORT_LEAVE_1(a) waveport::leave_argument(a)
#define WAVEPORT_LEAVE_2(a, ...) WAVEPORT_LEAVE_1(__VA_ARGS__), WAVEPORT_LEAVE_1(a)
#define WAVEPORT_LEAVE_3(a, ...) WAVEPORT_LEAVE_2(__VA_ARGS__), WAVEPORT_LEAVE_1(a)
#define WAVEPORT_LEAVE_4(a, ...) WAVEPORT_LEAVE_3(__VA_ARGS__), WAVEPORT_LEAVE_1(a)
#define WAVEPORT_LEAVE_5(a, ...) WAVEPORT_LEAVE_4(__VA_ARGS__), WAVEPORT_LEAVE_1(a)
#define WAVEPORT_LEAVE_6(a, ...) WAVEPORT_LEAVE_5(__VA_ARGS__), WAVEPORT_LEAVE_1(a)
#define WAVEPORT_LEAVE_7(a, ...) WAVEPORT_LEAVE_6(__VA_ARGS__), WAVEPORT_LEAVE_1(a)
#define WAVEPORT_TAKE_1(a) waveport::take_argument<decltype((a))>()
#define WAVEPORT_TAKE_2(a, ...) WAVEPORT_TAKE_1(a), WAVEPORT_TAKE_1(__VA_ARGS__)
#define WAVEPORT_TAKE_3(a, ...) WAVEPORT_TAKE_1(a), WAVEPORT_TAKE_2(__VA_ARGS__)
#define WAVEPORT_TAKE_4(a, ...) WAVEPORT_TAKE_1(a), WAVEPORT_TAKE_3(__VA_ARGS__)
#define WAVEPORT_TAKE_5(a, ...) WAVEPORT_TAKE_1(a), WAVEPORT_TAKE_4(__VA_ARGS__)
#define WAVEPORT_TAKE_6(a, ...) WAVEPORT_TAKE_1(a), WAVEPORT_TAKE_5(__VA_ARGS__)
#define WAVEPORT_TAKE_7(a, ...) WAVEPORT_TAKE_1(a), WAVEPORT_TAKE_6(__VA_ARGS__)
#define WAVEPORT_EIGHTH(a, b, c, d, e, f, g, count, ...) count
#define WAVEPORT_REORDER(count, first, ...)                                                        \
  (WAVEPORT_LEAVE_##count(__VA_ARGS__), first), WAVEPORT_TAKE_##count(__VA_ARGS__)
#define WAVEPORT_REORDER_COUNTED(count, ...) WAVEPORT_REORDER(count, __VA_ARGS__)
#define WAVEPORT_LAST_FIRST(first, ...)                                                            \
  WAVEPORT_REORDER_COUNTED(WAVEPORT_EIGHTH(__VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, ), first, __VA_ARGS__)

#else
#define WAVEPORT_LAST_FIRST(...) __VA_ARGS__
#endif
