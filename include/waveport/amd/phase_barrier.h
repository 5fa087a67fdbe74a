// A barrier whose arrivals and waits are separate steps, in one 64-bit word. It is what stands
// behind cuda::barrier, pipelines, the __mbarrier functions and tiles of several warps.
#pragma once
#include "scoped_atomic.h"

namespace waveport {

template <Scope S> struct PhaseBarrier {
  // The word holds the arrivals that each phase expects, those still to come, and the phase.
  static constexpr unsigned count_bits = 24, max_count = (1u << count_bits) - 1;
  static constexpr unsigned long long one_pending = 1ull << count_bits;
  static constexpr unsigned long long one_phase = one_pending << count_bits;

  // A token is the word as an arrival found it.
  using Token = unsigned long long;
  Token word;

  static constexpr Token initial(unsigned expected) { return expected + expected * one_pending; }
  static constexpr unsigned pending(Token token) { return token / one_pending & max_count; }
  static constexpr unsigned phase(Token token) { return token / one_phase; }

  // Counts `count` arrivals, of which `dropped` will not come again. The last one runs `complete`.
  template <class Complete>
  __host__ __device__ Token arrive(unsigned count, unsigned dropped, Complete &&complete) {
    const Token before =
        Atomic<S>::fetch_sub(&word, count * one_pending + dropped, __ATOMIC_ACQ_REL);
    if (pending(before) == count) {
      complete();
      const unsigned expected = (before & max_count) - dropped;
      Atomic<S>::fetch_add(&word, one_phase + expected * one_pending, __ATOMIC_RELEASE);
    }
    return before;
  }
  __host__ __device__ Token arrive(unsigned count = 1, unsigned dropped = 0) {
    return arrive(count, dropped, [] {});
  }

  __host__ __device__ Token current() const { return Atomic<S>::load(&word, __ATOMIC_ACQUIRE); }
  __host__ __device__ bool passed(Token token) const { return phase(current()) != phase(token); }
  __host__ __device__ bool passed_parity(bool odd) const { return phase(current()) % 2 != odd; }

  __host__ __device__ void wait(Token token) const {
    wait_until([&] { return passed(token); });
  }
  __host__ __device__ void wait_parity(bool odd) const {
    wait_until([&] { return passed_parity(odd); });
  }
};

} // namespace waveport
