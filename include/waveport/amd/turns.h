// Lets the active lanes of a wave run some statements one after another. The compiler would move
// the statements out of a plain loop, as it does with `while (!done) if (try_lock()) ...`, and run
// them only when every lane had left it.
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
  // Lanes pass this barrier whether or not it was their turn, and however they leave. It cannot be
  // duplicated, which keeps the statements inside the loop.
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
  else {                                                                                           \
    waveport_waiting &= waveport_waiting - 1;                                                      \
    goto waveport_next_turn;                                                                       \
  }                                                                                                \
  }

#endif
