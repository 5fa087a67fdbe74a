// The virtual MI300's compute units: they run one kernel dispatch of gfx942 machine code on the
// host's cores. A device address is the host address of the same byte. The machine owns no memory
// map: it asks its caller about each address that it has not met before in the dispatch.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  MACHINE_LANES = 64,
  MACHINE_COMPUTE_UNITS = 304,
  MACHINE_MAX_BLOCK_THREADS = 1024,
  MACHINE_LDS_BYTES = 64 * 1024,
  // Of one lane, the call stack included.
  MACHINE_MAX_SCRATCH_BYTES = 128 * 1024,
};

// The instructions of one loaded code object, each decoded when it first runs. Dispatches on
// several threads may share one.
typedef struct MachineCode MachineCode;

// `text` is the executable part of the image, in place: it must outlive the result, and the data
// that it reaches relative to the program counter must lie where the ELF file says. Costs nothing
// in proportion to `size`. Returns NULL when memory runs out.
MachineCode *machine_code_new(const void *text, size_t size);
void machine_code_free(MachineCode *code);

// A stretch of memory that kernels may touch.
typedef struct {
  // An access outside [start, end) faults. As on hardware, this may include slack around the
  // allocation.
  uint64_t start, end;
  bool read_only;
  // Host threads may write it while a kernel runs (pinned, managed and hostcall memory), so a wave
  // that polls it is given much longer before it counts as deadlocked.
  bool host_visible;
} MachineRange;

// What the machine needs from the runtime. The functions are called from several threads at once.
typedef struct {
  void *context;
  // Finds the range that holds `address`, or returns false. It must know the kernel arguments and
  // the code object's data. Answers are cached until the dispatch ends, so a range that was
  // returned must stay mapped until then. New ranges may appear at any time.
  bool (*find_range)(void *context, uint64_t address, MachineRange *range);
  // A wave ran s_sendmsg with the immediate `message`, which is how it rings for a hostcall. The
  // wave goes on when this returns. May be NULL.
  void (*send_message)(void *context, uint32_t message, uint32_t m0);
  // The dispatch seems to be waiting for something outside it. May be NULL.
  void (*note_waiting)(void *context);
} MachineHost;

// See observer.h.
typedef struct MachineObserver MachineObserver;

typedef struct {
  MachineCode *code;
  // The 64-byte kernel descriptor in the loaded image (the symbol NAME.kd). It gives the entry
  // point, the register counts and the static sizes of LDS and scratch.
  const void *descriptor;
  // Explicit and hidden arguments. The machine itself supplies the dispatch packet and the queue.
  const void *kernarg;
  uint32_t grid[3];  // in workgroups
  uint32_t block[3]; // in threads
  // The grid in threads where the last workgroup of a dimension is partial, else zeros.
  uint32_t grid_threads[3];
  // Added to every workgroup's index, to run a part of a larger grid.
  uint32_t first_block[3];
  uint32_t dynamic_lds_bytes;
  // The call stack of each lane, added to the static scratch if the kernel's stack is dynamic.
  uint32_t stack_bytes;
  // Workgroups wait for one another, so expect all of them to be resident at once.
  bool cooperative;
  // Fresh vector registers, LDS and scratch hold zeros, and no poison.
  bool zeroed;
  MachineHost host;
  const MachineObserver *observer; // NULL in a plain run
} MachineDispatch;

typedef enum {
  MACHINE_FAULT_NONE,
  MACHINE_FAULT_MEMORY,      // an access outside every range, or outside the lane's scratch
  MACHINE_FAULT_TRAP,        // s_trap: abort(), a failed assert or __builtin_trap()
  MACHINE_FAULT_INSTRUCTION, // an unknown instruction, or a jump out of the code
  MACHINE_FAULT_DEADLOCK,    // every resident wave waits for something that none of them will do
  MACHINE_FAULT_RESOURCES,   // the dispatch passes a limit, or the host is out of memory
  MACHINE_FAULT_STOPPED,     // by the observer
} MachineFaultKind;

typedef struct {
  MachineFaultKind kind;
  uint64_t pc;        // host address of the instruction, or 0 if none is to blame
  uint64_t return_pc; // host address of the innermost call that has not returned, or 0
  uint32_t block[3];
  uint32_t thread[3]; // the lane at fault, or else the wave's first active one
  uint32_t wave;      // within the workgroup
  uint32_t lane;      // within the wave
  uint64_t address;   // of a memory fault
  // What happened, as a phrase with no place in it: "global_store_dword writes 4 bytes at 0x10,
  // outside every allocation".
  char message[240];
} MachineFault;

typedef struct {
  uint64_t wave_instructions;
  MachineFault fault;
} MachineResult;

// Runs the dispatch to its end on the calling thread and on a pool of helpers. Returns false after
// a fault: that of the lowest workgroup, if several had one. Threads may call this at the same
// time, and their dispatches then run side by side.
//
// WAVEPORT_THREADS sets the number of host threads (default: every core the process may use), and
// WAVEPORT_SIMD=avx512|avx2|baseline caps the instruction set that the interpreter uses.
bool machine_run(const MachineDispatch *dispatch, MachineResult *result);
