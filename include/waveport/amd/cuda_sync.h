// libcu++'s barrier, latch and semaphores. A thread that waits here holds up its whole wave; the
// porter's progress pass deals with programs in which that matters.
#pragma once

#include "cuda_atomic.h"
#include "group_copy.h"
#include "phase_barrier.h"
#include <new>

namespace waveport {

struct NoCompletion {
  constexpr void operator()() const {}
};

// Takes no room unless there is a function, so that a plain barrier is one word, as in CUDA.
template <class Function> struct Completion {
  Function function;
  __host__ __device__ void complete() { function(); }
};
template <> struct Completion<NoCompletion> {
  Completion() = default;
  constexpr Completion(NoCompletion) {}
  constexpr void complete() const {}
};

} // namespace waveport

namespace cuda {

template <thread_scope S, class Function = waveport::NoCompletion>
class barrier : waveport::Completion<Function> {
  using State = waveport::PhaseBarrier<static_cast<waveport::Scope>(S)>;

public:
  using arrival_token = typename State::Token;

  barrier() = default;
  constexpr explicit barrier(ptrdiff_t expected, Function function = Function())
      : waveport::Completion<Function>{function}, state{State::initial(expected)} {}
  barrier(const barrier &) = delete;
  barrier &operator=(const barrier &) = delete;

  friend __host__ __device__ void init(barrier *place, ptrdiff_t expected,
                                       Function function = Function()) {
    new (place) barrier(expected, function);
  }

  static constexpr ptrdiff_t max() { return State::max_count; }

  __host__ __device__ arrival_token arrive(ptrdiff_t count = 1) {
    return state.arrive(count, 0, [this] { this->complete(); });
  }
  __host__ __device__ void arrive_and_drop() {
    state.arrive(1, 1, [this] { this->complete(); });
  }
  __host__ __device__ void wait(arrival_token token) const { state.wait(token); }
  __host__ __device__ void wait_parity(bool odd) const { state.wait_parity(odd); }
  __host__ __device__ void arrive_and_wait() { wait(arrive()); }

  template <class Duration>
  __host__ __device__ bool try_wait_for(arrival_token token, Duration limit) const {
    return waveport::wait_for(limit, [&] { return state.passed(token); });
  }
  template <class Duration>
  __host__ __device__ bool try_wait_parity_for(bool odd, Duration limit) const {
    return waveport::wait_for(limit, [&] { return state.passed_parity(odd); });
  }

private:
  State state;
};

template <thread_scope S> class latch {
public:
  constexpr explicit latch(ptrdiff_t expected) : left(expected) {}

  static constexpr ptrdiff_t max() { return ::std::numeric_limits<ptrdiff_t>::max(); }
  __host__ __device__ void count_down(ptrdiff_t n = 1) { left.fetch_sub(n, memory_order_release); }
  __host__ __device__ bool try_wait() const { return left.load(memory_order_acquire) == 0; }
  __host__ __device__ void wait() const {
    waveport::wait_until([this] { return try_wait(); });
  }
  __host__ __device__ void arrive_and_wait(ptrdiff_t n = 1) {
    count_down(n);
    wait();
  }

private:
  atomic<ptrdiff_t, S> left;
};

template <thread_scope S, ptrdiff_t Max = ::std::numeric_limits<int>::max()>
class counting_semaphore {
public:
  constexpr explicit counting_semaphore(ptrdiff_t count = 0) : count(count) {}

  static constexpr ptrdiff_t max() { return Max; }
  __host__ __device__ void release(ptrdiff_t n = 1) { count.fetch_add(n, memory_order_release); }
  __host__ __device__ bool try_acquire() {
    for (auto seen = count.load(memory_order_relaxed); seen > 0;)
      if (count.compare_exchange_weak(seen, seen - 1, memory_order_acquire)) return true;
    return false;
  }
  __host__ __device__ void acquire() {
    waveport::wait_until([this] { return try_acquire(); });
  }
  template <class Duration> __host__ __device__ bool try_acquire_for(Duration limit) {
    return waveport::wait_for(limit, [this] { return try_acquire(); });
  }

private:
  atomic<typename ::std::conditional<Max == 1, int, ptrdiff_t>::type, S> count;
};

template <thread_scope S> using binary_semaphore = counting_semaphore<S, 1>;

namespace std {
template <class Function = waveport::NoCompletion>
using barrier = cuda::barrier<thread_scope_system, Function>;
using latch = cuda::latch<thread_scope_system>;
template <ptrdiff_t Max = ::std::numeric_limits<int>::max()>
using counting_semaphore = cuda::counting_semaphore<thread_scope_system, Max>;
using binary_semaphore = counting_semaphore<1>;
} // namespace std

#ifdef __HIP__

enum class async_contract_fulfillment { none, async };

// The last argument is the barrier or pipeline that would learn of the copy's end.

template <class Size, class Sync>
WAVEPORT_DEVICE async_contract_fulfillment memcpy_async(void *to, const void *from, Size bytes,
                                                        Sync &) {
  waveport::copy_share(to, from, bytes, waveport::promised_alignment(bytes), 0, 1);
  return async_contract_fulfillment::none;
}

template <class Group, class Size, class Sync>
WAVEPORT_DEVICE async_contract_fulfillment memcpy_async(const Group &group, void *to,
                                                        const void *from, Size bytes, Sync &) {
  cooperative_groups::memcpy_async(group, to, from, bytes);
  return async_contract_fulfillment::none;
}

namespace device {
WAVEPORT_DEVICE uint64_t *barrier_native_handle(barrier<thread_scope_block> &from) {
  return reinterpret_cast<uint64_t *>(&from);
}
} // namespace device

#endif

} // namespace cuda
