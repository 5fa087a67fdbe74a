// PTX's mbarrier, in the word that cuda::barrier uses, since programs mix the two. Transaction
// counts are left out: only the bulk copies, which AMD lacks, complete them.
#pragma once
#ifdef __HIP__

#include "phase_barrier.h"
#include "ptx_memory.h"

namespace wp_ptx {
namespace detail {

using Mbarrier = waveport::PhaseBarrier<waveport::block_scope>;
WAVEPORT_DEVICE Mbarrier &mbarrier(char *address) { return *reinterpret_cast<Mbarrier *>(address); }

} // namespace detail

WAVEPORT_DEVICE void mbarrier_init(char *address, Reg<unsigned> count) {
  st<uint64_t>(address, detail::Mbarrier::initial(count));
}
WAVEPORT_DEVICE Reg<uint64_t> mbarrier_arrive(char *address, Reg<unsigned> count = 1) {
  return detail::mbarrier(address).arrive(count);
}
WAVEPORT_DEVICE Reg<uint64_t> mbarrier_arrive_drop(char *address, Reg<unsigned> count = 1) {
  return detail::mbarrier(address).arrive(count, count);
}
WAVEPORT_DEVICE Reg<unsigned> mbarrier_pending_count(Reg<uint64_t> state) {
  return detail::Mbarrier::pending(state);
}

// These serve try_wait too, whose last operand limits how long it may wait.
WAVEPORT_DEVICE Reg<bool> mbarrier_test_wait(char *address, Reg<uint64_t> state,
                                             Reg<unsigned> = 0) {
  return detail::mbarrier(address).passed(state);
}
WAVEPORT_DEVICE Reg<bool> mbarrier_test_wait_parity(char *address, Reg<unsigned> parity,
                                                    Reg<unsigned> = 0) {
  return detail::mbarrier(address).passed_parity(parity.value % 2);
}

// The thread's copies are already complete. Without .noinc, the arrival only cancels the increment
// that the instruction itself makes.
WAVEPORT_DEVICE void cp_async_mbarrier_arrive(char *) { fence<release | cta>(); }
WAVEPORT_DEVICE void cp_async_mbarrier_arrive_noinc(char *address) { mbarrier_arrive(address); }

} // namespace wp_ptx

#endif
