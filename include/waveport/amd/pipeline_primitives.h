// The C-like interfaces of <cuda_pipeline.h> and <cuda_awbarrier.h>, and the classes in
// nvcuda::experimental that wrap them. Copies finish at once. HIP has none of these names, so they
// keep CUDA's spelling.
#pragma once
#ifdef __HIP__

#include "group_copy.h"
#include "phase_barrier.h"

using __mbarrier_t = uint64_t;
using __mbarrier_token_t = uint64_t;

namespace waveport {

using BlockBarrier = PhaseBarrier<block_scope>;

WAVEPORT_DEVICE BlockBarrier &block_barrier(__mbarrier_t *word) {
  return *reinterpret_cast<BlockBarrier *>(word);
}

} // namespace waveport

constexpr uint32_t __mbarrier_maximum_count() { return (1u << 20) - 1; }
WAVEPORT_DEVICE void __mbarrier_init(__mbarrier_t *barrier, uint32_t expected) {
  waveport::block_barrier(barrier).word = waveport::BlockBarrier::initial(expected);
}
WAVEPORT_DEVICE void __mbarrier_inval(__mbarrier_t *) {}
WAVEPORT_DEVICE __mbarrier_token_t __mbarrier_arrive(__mbarrier_t *barrier) {
  return waveport::block_barrier(barrier).arrive();
}
WAVEPORT_DEVICE __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t *barrier) {
  return waveport::block_barrier(barrier).arrive(1, 1);
}
WAVEPORT_DEVICE uint32_t __mbarrier_token_pending_count(__mbarrier_token_t token) {
  return waveport::BlockBarrier::pending(token);
}
WAVEPORT_DEVICE bool __mbarrier_test_wait(__mbarrier_t *barrier, __mbarrier_token_t token) {
  __builtin_amdgcn_wave_barrier(); // The caller's loop must not run ahead of the last arrival.
  return waveport::block_barrier(barrier).passed(token);
}
WAVEPORT_DEVICE bool __mbarrier_test_wait_parity(__mbarrier_t *barrier, bool odd) {
  __builtin_amdgcn_wave_barrier();
  return waveport::block_barrier(barrier).passed_parity(odd);
}
WAVEPORT_DEVICE bool __mbarrier_try_wait(__mbarrier_t *barrier, __mbarrier_token_t token,
                                         uint32_t) {
  return __mbarrier_test_wait(barrier, token);
}
WAVEPORT_DEVICE bool __mbarrier_try_wait_parity(__mbarrier_t *barrier, bool odd, uint32_t) {
  return __mbarrier_test_wait_parity(barrier, odd);
}

// Copies `size` bytes, of which the last `zeros` are zero instead.
WAVEPORT_DEVICE void __pipeline_memcpy_async(void *to, const void *from, size_t size,
                                             size_t zeros = 0) {
  if (zeros == 0) return waveport::copy_share(to, from, size, size, 0, 1);
  for (size_t i = 0; i < size; i++)
    static_cast<char *>(to)[i] = i < size - zeros ? static_cast<const char *>(from)[i] : 0;
}
WAVEPORT_DEVICE void __pipeline_commit() {}
WAVEPORT_DEVICE void __pipeline_wait_prior(size_t) {}
WAVEPORT_DEVICE void __pipeline_arrive_on(__mbarrier_t *) {}

namespace nvcuda {
namespace experimental {

class awbarrier {
public:
  struct arrival_token {
    __mbarrier_token_t token;
    WAVEPORT_DEVICE uint32_t pending_count() const { return __mbarrier_token_pending_count(token); }
  };

  static constexpr uint32_t max() { return __mbarrier_maximum_count(); }
  WAVEPORT_DEVICE arrival_token arrive() { return {__mbarrier_arrive(&word)}; }
  WAVEPORT_DEVICE arrival_token arrive_and_drop() { return {__mbarrier_arrive_and_drop(&word)}; }
  WAVEPORT_DEVICE void wait(arrival_token at) { waveport::block_barrier(&word).wait(at.token); }
  WAVEPORT_DEVICE void arrive_and_wait() { wait(arrive()); }
  WAVEPORT_DEVICE bool try_wait(arrival_token at, uint32_t) {
    return __mbarrier_test_wait(&word, at.token);
  }
  WAVEPORT_DEVICE bool try_wait_parity(bool odd, uint32_t) {
    return __mbarrier_test_wait_parity(&word, odd);
  }
  WAVEPORT_DEVICE bool timed_wait(arrival_token at, uint32_t time) { return try_wait(at, time); }
  WAVEPORT_DEVICE bool timed_wait_parity(bool odd, uint32_t time) {
    return try_wait_parity(odd, time);
  }

  __mbarrier_t word;
};

WAVEPORT_DEVICE void init(awbarrier *barrier, uint32_t expected) {
  __mbarrier_init(&barrier->word, expected);
}
WAVEPORT_DEVICE void inval(awbarrier *) {}

class pipeline {
public:
  WAVEPORT_DEVICE size_t commit() { return batch++; }
  WAVEPORT_DEVICE void commit_and_wait() { commit(); }
  WAVEPORT_DEVICE void wait(size_t) {}
  template <unsigned Prior> WAVEPORT_DEVICE void wait_prior() {}
  template <class Barrier> WAVEPORT_DEVICE void arrive_on(Barrier &) {}

private:
  size_t batch = 0;
};

template <size_t N, class T> WAVEPORT_DEVICE auto segment(T *first) -> T (*)[N] {
  return reinterpret_cast<T(*)[N]>(first);
}

template <class T> WAVEPORT_DEVICE void memcpy_async(T &to, const T &from, pipeline &) {
  to = from;
}
template <class T, size_t Room, size_t Count>
WAVEPORT_DEVICE void memcpy_async(T (*to)[Room], const T (*from)[Count], pipeline &) {
  __builtin_memcpy(*to, *from, sizeof *from);
  __builtin_memset(*to + Count, 0, sizeof *to - sizeof *from);
}

} // namespace experimental
} // namespace nvcuda

#endif
