// Kernels that wait for one another, and kernels that go wrong. The argument names the one to run.
// test_progress.py finds the line that a fault should name by the comment on it.
#include "harness.h"

#include <hip/hip_cooperative_groups.h>

#include <string>

__device__ static u32 peek(u32 *flag) { return __atomic_load_n(flag, __ATOMIC_RELAXED); }

// Each workgroup waits for the one before it, as a look-back scan does.
__global__ void chain(u32 *words) {
  u32 block = blockIdx.x;
  if (threadIdx.x != 0) return;
  while (block && !peek(&words[block])) {}
  __atomic_store_n(&words[block + 1], block ? peek(&words[block]) + 1 : 1, __ATOMIC_RELAXED);
  if (block == gridDim.x - 1) words[0] = words[block + 1];
}

// The first workgroup waits for the last, which hardware allows while the grid fits.
__global__ void meet(u32 *words) {
  if (threadIdx.x == 0) atomicAdd(&words[1], 1);
  __shared__ u32 seen;
  for (bool all = false; !all; __syncthreads()) {
    if (threadIdx.x == 0) seen = peek(&words[1]);
    __syncthreads();
    all = seen == gridDim.x;
  }
  if (threadIdx.x == 0) atomicAdd(&words[0], 1);
}

__global__ void grid_sync(u32 *words) {
  for (u32 round = 0; round < 3; round++) {
    if (threadIdx.x == 0) words[1 + blockIdx.x] = round;
    cooperative_groups::this_grid().sync();
    if (threadIdx.x == 0) atomicAdd(&words[0], words[gridDim.x - blockIdx.x] == round);
    cooperative_groups::this_grid().sync();
  }
}

// The waves pass a baton backwards through LDS, so each must be preempted.
__global__ void relay(u32 *words) {
  __shared__ volatile u32 turn;
  if (threadIdx.x == 0) turn = blockDim.x / 64 - 1;
  __syncthreads();
  while (turn != threadIdx.x / 64) {}
  if (threadIdx.x % 64 == 0) {
    words[0] = words[0] * 10 + turn;
    turn = turn - 1;
  }
}

// Long, with no store and with a poll in it, but not stuck.
__global__ void patient(u32 *words) {
  u32 x = 1;
  for (int i = 0; i < 3000 && !peek(&words[1]); i++)
#pragma nounroll
    for (int j = 0; j < 1000; j++) x = x * 1664525 + threadIdx.x + 1;
  if (threadIdx.x == 0) words[0] = x != 0;
}

__global__ void lane_lock(u32 *words) {
  while (atomicCAS(&words[1], 0, 1) != 0) {} // lane_lock
  words[0]++;
  __threadfence();
  atomicExch(&words[1], 0);
}

__global__ void counted_spin(u32 *words) {
  u32 tries = 0;
  while (!__atomic_load_n(&words[1], __ATOMIC_RELAXED)) tries++; // counted_spin
  words[0] = tries;
}

__global__ void storing_spin(volatile u32 *words) {
  while (!words[1]) words[2] = 1; // storing_spin
}

__global__ void lds_spin(u32 *words) {
  __shared__ volatile u32 flag;
  flag = 0;
  __syncthreads();
  while (threadIdx.x >= 64 && !flag) {} // lds_spin
  __syncthreads();
  words[0] = 1;
}

// Every workgroup from 40 on faults, while the first waits for one of them.
__global__ void wild_store(u32 *words) {
  while (blockIdx.x == 0 && !peek(&words[1])) {}
  words[blockIdx.x >= 40 && threadIdx.x == 70 ? 1ull << 44 : 2] = 1; // wild_store
}

__global__ void wild_stack(u32 *words) {
  volatile u32 local[8];
  local[words[0] + (threadIdx.x == 3 ? 100000 : 0)] = 1; // wild_stack
  words[1] = local[0];
}

__global__ void wild_call(u32 *words) {
  ((void (*)())words)(); // wild_call
}

__global__ void misaligned_atomic(u32 *words) {
  atomicAdd((u32 *)((char *)words + 2), 1); // misaligned_atomic
}

__global__ void trap(u32 *) {
  if (blockIdx.x == 1 && threadIdx.x == 65) __builtin_trap(); // trap
}

__global__ void unsupported(u32 *) {
  asm volatile("s_setvskip 0, 0"); // unsupported
}

__global__ void garbage(u32 *) {
  asm volatile(".long 0xffffffff"); // garbage
}

int main(int, char **argv) {
  static const struct {
    const char *name;
    const void *kernel;
    int blocks, threads;
  } KERNELS[] = {
#define KERNEL(name, blocks, threads) {#name, (const void *)name, blocks, threads}
      KERNEL(chain, 3000, 64),       KERNEL(meet, 300, 256),       KERNEL(grid_sync, 304, 256),
      KERNEL(relay, 1, 320),         KERNEL(patient, 1, 64),       KERNEL(lane_lock, 500, 128),
      KERNEL(counted_spin, 1, 1),    KERNEL(storing_spin, 1, 1),   KERNEL(lds_spin, 5000, 128),
      KERNEL(wild_store, 400, 128),  KERNEL(wild_stack, 1, 64),    KERNEL(wild_call, 1, 1),
      KERNEL(misaligned_atomic, 1, 1), KERNEL(trap, 2, 128),       KERNEL(unsupported, 1, 1),
      KERNEL(garbage, 1, 1),
  };
  u32 *words = nullptr, result = 0;
  require(hipMalloc(&words, 4096 * sizeof *words));
  require(hipMemset(words, 0, 4096 * sizeof *words));
  void *arguments[] = {&words};
  for (auto &row : KERNELS) {
    if (std::string(argv[1]) != row.name) continue;
    require(row.kernel == (const void *)grid_sync
                ? hipLaunchCooperativeKernel(row.kernel, row.blocks, row.threads, arguments, 0, nullptr)
                : hipLaunchKernel(row.kernel, row.blocks, row.threads, arguments, 0, nullptr));
  }
  require(hipMemcpy(&result, words, sizeof result, hipMemcpyDeviceToHost));
  printf("%u\n", result);
}
