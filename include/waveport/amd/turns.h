// Lets the active lanes of a wave run some statements one after another. The loop's condition is
// the same for every lane, so the compiler cannot move the statements out of it, as it does with
// the usual `while (!done) if (try_lock()) ...`.
#pragma once
#ifdef __HIP__

#include "lanes.h"

namespace waveport {

WAVEPORT_HOST_DEVICE unsigned long long active_wave_lanes() {
#ifdef __HIP_DEVICE_COMPILE__
  return __builtin_amdgcn_ballot_w64(true);
#else
  return 1;
#endif
}

// The turn of the first lane in `waiting`.
struct Turn {
  unsigned long long waiting;

#ifdef __HIP_DEVICE_COMPILE__
  WAVEPORT_HOST_DEVICE explicit operator bool() const {
    return wave_lane() == static_cast<unsigned>(__builtin_ctzll(waiting));
  }
  // Every way out passes this barrier, which cannot be duplicated. So an unlock that is followed
  // by a return or a break stays inside the loop, and is not put off until all turns are over.
  WAVEPORT_HOST_DEVICE ~Turn() { sync_warp(); }
#else
  WAVEPORT_HOST_DEVICE explicit operator bool() const { return true; }
#endif
};

} // namespace waveport

// A goto, because a loop statement would capture the program's own break and continue.
#define WAVEPORT_ONE_LANE_AT_A_TIME                                                                \
  {                                                                                                \
    __label__ waveport_next_turn;                                                                  \
    unsigned long long waveport_waiting = waveport::active_wave_lanes();                           \
  waveport_next_turn:                                                                              \
    if (const waveport::Turn waveport_turn{waveport_waiting}) {

#define WAVEPORT_ALL_LANES                                                                         \
  }                                                                                                \
  if ((waveport_waiting &= waveport_waiting - 1) != 0) goto waveport_next_turn;                    \
  }

#endif
