// PTX's sixteen named barriers, kept in shared memory. A warp that waits at one holds up its whole
// wave, so a barrier for part of a block needs one warp per wave (see warp_per_wave.h), whose
// kernel prologue also clears the barriers. `threads` is 0 for the whole block.
#pragma once
#ifdef __HIP__

#include "scoped_atomic.h"
#include "thread.h"

namespace waveport {
namespace named {

constexpr unsigned barriers = 16;

// One word, so that a warp arrives, votes and perhaps opens the barrier in a single step.
struct alignas(8) State {
  unsigned short phase, arrived, votes, result; // `result` holds the last phase's votes
};

WAVEPORT_DEVICE unsigned long long *word(unsigned id) {
  __shared__ unsigned long long words[barriers];
  return &words[id % barriers];
}

WAVEPORT_DEVICE State read(unsigned id) {
  return bit_cast<State>(
      __hip_atomic_load(word(id), __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP));
}

// Counts the caller's warp in, and returns the phase that it joined.
WAVEPORT_DEVICE unsigned arrive(unsigned id, unsigned threads, bool vote) {
#ifndef WAVEPORT_WARP_PER_WAVE
  printf("waveport: a named barrier needs WAVEPORT_WARP_PER_WAVE in the kernel's file\n");
  __builtin_trap();
#endif
  const unsigned votes = __builtin_popcount(ballot(vote));
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  unsigned long long seen = 0;
  if (first_active_lane()) {
    State next;
    seen = bit_cast<unsigned long long>(read(id));
    do {
      next = bit_cast<State>(seen);
      next.arrived += warp_size;
      next.votes += votes;
      if (next.arrived >= threads)
        next = {static_cast<unsigned short>(next.phase + 1), 0, 0, next.votes};
    } while (!__hip_atomic_compare_exchange_strong(
        word(id), &seen, bit_cast<unsigned long long>(next), __ATOMIC_ACQ_REL, __ATOMIC_RELAXED,
        __HIP_MEMORY_SCOPE_WORKGROUP));
  }
  return __builtin_amdgcn_readfirstlane(static_cast<int>(bit_cast<State>(seen).phase));
}

} // namespace named

// bar.arrive
WAVEPORT_DEVICE void named_barrier_arrive(unsigned id, unsigned threads) {
  named::arrive(id, threads, false);
}

// bar.red.popc: waits, and returns how many of the threads passed true.
WAVEPORT_DEVICE unsigned named_barrier_count(unsigned id, unsigned threads, bool predicate) {
  if (threads == 0) return __syncthreads_count(predicate);
  const unsigned phase = named::arrive(id, threads, predicate);
  wait_until([=] { return named::read(id).phase != phase; });
  return named::read(id).result;
}

// bar.sync
WAVEPORT_DEVICE void named_barrier_sync(unsigned id, unsigned threads) {
  if (threads == 0)
    __syncthreads();
  else
    named_barrier_count(id, threads, false);
}

// bar.red.or and bar.red.and
WAVEPORT_DEVICE bool named_barrier_any(unsigned id, unsigned threads, bool predicate) {
  return named_barrier_count(id, threads, predicate) != 0;
}
WAVEPORT_DEVICE bool named_barrier_all(unsigned id, unsigned threads, bool predicate) {
  return !named_barrier_any(id, threads, !predicate);
}

} // namespace waveport

WAVEPORT_DEVICE void wp_barrier_sync(unsigned id) { waveport::named_barrier_sync(id, 0); }
WAVEPORT_DEVICE void wp_barrier_sync_count(unsigned id, unsigned threads) {
  waveport::named_barrier_sync(id, threads);
}

#endif
