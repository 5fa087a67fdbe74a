// The state that instructions act on: a wave's registers, and the core, which is what a host thread
// keeps for all the waves that it runs.
#pragma once

#include "vgpu/machine/observer.h"

#include <stdalign.h>
#include <string.h>

// One vector register: a value for each lane.
typedef uint32_t Row[MACHINE_LANES];

#define ALL_LANES UINT64_MAX

// What fresh registers, LDS and scratch hold: a NaN in every float format of 16 bits or more, a
// negative count and a wild address.
#define POISON 0xfffbfdadu

// The high words of the flat addresses of LDS and scratch. No host address reaches them.
enum { SHARED_APERTURE = 0x10000, PRIVATE_APERTURE = 0x20000 };

// Fields of the MODE register.
enum {
  MODE_FLOAT_MASK = 0xff,
  MODE_FLOAT_DEFAULT = 0xf0, // round to nearest even, and keep denormals
  MODE_DX10_CLAMP = 1 << 8,
  MODE_IEEE = 1 << 9,
  MODE_FP16_OVERFLOW = 1 << 23,
};

enum {
  WAVE_TEMPORARIES = 32,
  // A wave's turn lasts this many basic blocks, or a few polls.
  WAVE_TURN = 512,
  WAVE_POLL_COST = WAVE_TURN / 8,
  CORE_SLOTS = 64,
  CORE_RECENT_RANGES = 8,
};

typedef struct Op Op;

// What a core's waves have done, which shows whether they are getting anywhere.
typedef struct {
  uint64_t instructions;
  uint64_t changes;    // stores to global memory, ends of waves and readings of the clock
  uint64_t polls;      // repeated looks at global memory that another workgroup may write
  uint64_t host_polls; // those of them that the host may write
  uint64_t naps;       // sleeps, and atomics that left LDS as it was
  uint64_t barriers;
} Activity;

typedef struct {
  MachineRange range;
  AddressSpan quiet; // the part of it that no observer need hear of
} KnownRange;

// What is remembered of a memory instruction, or of the few that share a slot.
typedef struct {
  alignas(64) KnownRange known; // that it last used
  uint64_t address, stride;     // of its last access, and from the one before
  uint64_t polled;              // the address that it last polled
} Slot;

typedef struct {
  Activity activity;
  const MachineDispatch *dispatch;
  MachineRange packet;    // the memory that the machine itself gives to kernels
  uint32_t float_control; // the host's, as last set
  // Compare what is stored with what was there, so that only real changes count.
  bool watch_stores;
  const Op *entry; // of the kernel, once a wave has started
  MachineFault fault;
  bool reports_strays; // the observer has find_quiet
  unsigned ranges_found;
  KnownRange recent[CORE_RECENT_RANGES]; // for instructions that go from one to another
  Slot slots[CORE_SLOTS];
} Core;

typedef enum { WAVE_NEW, WAVE_READY, WAVE_AT_BARRIER, WAVE_ENDED, WAVE_FAULTED } WaveState;

typedef struct {
  alignas(64) uint32_t sgpr[ISA_SGPRS];
  uint32_t scc;
  uint32_t mode;
  uint64_t all_lanes;
  uint64_t dpp_lanes; // those that the DPP instruction in progress writes
  uint64_t scalar_temporary[3];
  Core *core;
  char *lds;
  // As on hardware, the lanes' dwords are interleaved: a dword of scratch is one Row.
  Row *scratch;
  uint32_t lds_bytes, scratch_bytes;
  uint32_t quiet_lds_bytes; // fewer than lds_bytes only if the core reports strays
  int32_t turn;             // what is left of it
  WaveState state;
  const Op *resume;
  uint64_t poll_pc; // of the latest poll
  uint64_t polled;  // the latest address that it may have been polling
  ObservedWave view;
  alignas(64) Row unmasked[2]; // a result on its way to some lanes of a register
  Row temporary[WAVE_TEMPORARIES];
  Row vgpr[ISA_VGPRS];
} Wave;

static inline uint64_t load_u64(const void *address) {
  uint64_t value;
  memcpy(&value, address, sizeof value);
  return value;
}

static inline void store_u64(void *address, uint64_t value) {
  memcpy(address, &value, sizeof value);
}

static inline uint64_t wave_exec(const Wave *wave) { return load_u64(&wave->sgpr[ISA_EXEC]); }

// Lane 0 stands in if there is none.
static inline int first_lane(uint64_t lanes) { return lanes ? __builtin_ctzll(lanes) : 0; }

#define FOR_EACH_LANE(lane, lanes)                                                                 \
  for (uint64_t lane##_left = (lanes), lane;                                                       \
       lane##_left && (lane = __builtin_ctzll(lane##_left), true); lane##_left &= lane##_left - 1)

// A dword of any operand that is present, or 0.
uint32_t wave_read(const Wave *wave, const IsaOperand *operand, unsigned dword, unsigned lane);

// Stops the wave and fills in its core's fault. Returns NULL, for a handler to return.
__attribute__((cold, format(printf, 5, 6))) const Op *
wave_fault(Wave *wave, MachineFaultKind kind, uint64_t pc, int lane, const char *format, ...);

// Notes that the wave waits for something, and shortens its turn.
static inline void wave_wait(Wave *wave, uint64_t pc, uint64_t *counter) {
  ++*counter;
  wave->poll_pc = pc;
  wave->turn -= WAVE_POLL_COST;
}
