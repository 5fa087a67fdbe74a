// CUDA's intrinsics that stop or pause a thread.
#pragma once
#ifdef __HIP__

#include "base.h"

WAVEPORT_INTRINSIC __attribute__((noreturn)) void __trap() { __builtin_trap(); }
WAVEPORT_INTRINSIC void __brkpt(int = 0) { __builtin_debugtrap(); }

// CUDA promises only a sleep of at most twice the time, and at most a millisecond.
WAVEPORT_INTRINSIC void __nanosleep(unsigned nanoseconds) {
  constexpr unsigned longest = 1000000, nap = 512; // 16 * 64 cycles at about 2 GHz
  __builtin_amdgcn_s_sleep(1);
  for (unsigned slept = nap; slept <= nanoseconds && slept <= longest; slept += nap)
    __builtin_amdgcn_s_sleep(16);
}

#endif
