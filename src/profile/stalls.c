// Why warps wait, in each vendor's terms, and what usually helps. The reasons are those of Nsight
// Compute's profiling guide and of the SQ_WAIT counters in AMD's.
#include "profile/readers.h"

#define MORE_LOADS                                                                                 \
  "Keep more loads in flight: give each thread several elements, load 16 bytes at a time, and "    \
  "issue the loads before their first use."
#define FEWER_SHARED                                                                               \
  "Read shared memory in fewer, wider accesses, and keep reused values in registers."

const StallReason stall_reasons[] = {
    {"long_scoreboard", "dependency on a L1TEX", "for global or local memory", MORE_LOADS},
    {"short_scoreboard", "dependency on a MIO", "for shared memory or special functions",
     FEWER_SHARED},
    {"mio_throttle", "MIO (memory input/output) instruction queue",
     "for room in the shared-memory queue", FEWER_SHARED},
    {"lg_throttle", "local and global", "for room in the global-memory queue",
     "Make fewer, wider global accesses, and combine atomics within the block first."},
    {"tex_throttle", "queue for texture", "for room in the texture queue",
     "Make fewer texture fetches, or use plain loads."},
    {"barrier", "sibling warps", "for the rest of their block at a barrier",
     "Give each thread more work between barriers, and reduce within a warp by shuffles."},
    {"membar", "memory barrier", "at memory fences",
     "Remove fences that are not needed, or narrow their scope to the block."},
    {"math_pipe_throttle", "execution pipe", "for a busy arithmetic pipe",
     "Move work off that pipe: use a narrower type, fast intrinsics or tensor cores."},
    {"wait", "fixed latency", "for the result of the previous instruction",
     "Break dependency chains with several accumulators, and unroll."},
    {"drain", "after EXIT", "at exit for their stores to finish",
     "Coalesce the last stores, and combine atomics within the block first."},
    {"no_instruction", "fetch an instruction", "for the instruction cache",
     "Unroll less, or give each block more work."},
    {"imc_miss", "immediate constant cache", "for the constant cache",
     "Give each block more work, and read constant memory at one address across a warp."},
    {"branch_resolving", "branch target", "for branches", "Unroll, and hoist tests out of loops."},
    {"gmma", "GMMA", "for wgmma", "Keep two wgmma groups in flight, or add a consumer warpgroup."},
    {"sleeping", "sleep state", "asleep", "Shorten the back-off, or remove the spin-wait."},
    {"dispatch_stall", "dispatch stall", "for the dispatcher", "Mix instruction types."},
    {"not_selected", "micro scheduler", "for their turn to issue", "Execute fewer instructions."},
    {"SQ_WAIT_ANY", NULL, "for memory or a barrier", MORE_LOADS},
    {"SQ_WAIT_INST_LDS", NULL, "for room in the LDS queue", FEWER_SHARED},
    {"SQ_WAIT_INST_ANY", NULL, "for their turn to issue", "Execute fewer, wider instructions."},
    {0},
};

void stall_find_top(Profile *profile, ProfileKernel *kernel, const char *prefix, const char *suffix,
                    double total) {
  for (const StallReason *reason = stall_reasons; reason->name; reason++) {
    g_autofree char *name = g_strconcat(prefix, reason->name, suffix, NULL);
    double share = ratio(counter_get(profile, kernel, name), total);
    if (!(share > (kernel->stall ? kernel->stall_share : 0))) continue;
    kernel->stall = reason;
    kernel->stall_share = fmin(share, 1);
  }
}
