// PTX's numbered barriers, other than barrier 0 for the whole block, which is __syncthreads().
#pragma once
#ifdef __HIP__

#include "named_barrier.h"
#include "ptx_operand.h"

namespace wp_ptx {

WAVEPORT_DEVICE void bar_sync(Reg<unsigned> id, Reg<unsigned> threads = 0) {
  waveport::named_barrier_sync(id, threads);
}
WAVEPORT_DEVICE void bar_arrive(Reg<unsigned> id, Reg<unsigned> threads) {
  waveport::named_barrier_arrive(id, threads);
}

#define WAVEPORT_PTX_BAR_RED(name, T, function)                                                    \
  WAVEPORT_DEVICE Reg<T> name(Reg<unsigned> id, Reg<unsigned> threads, Reg<bool> p) {              \
    return waveport::function(id, threads, p);                                                     \
  }                                                                                                \
  WAVEPORT_DEVICE Reg<T> name(Reg<unsigned> id, Reg<bool> p) { return name(id, 0, p); }
WAVEPORT_PTX_BAR_RED(bar_red_popc, unsigned, named_barrier_count)
WAVEPORT_PTX_BAR_RED(bar_red_and, bool, named_barrier_all)
WAVEPORT_PTX_BAR_RED(bar_red_or, bool, named_barrier_any)
#undef WAVEPORT_PTX_BAR_RED

} // namespace wp_ptx

#endif
