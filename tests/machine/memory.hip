// Loads, stores and atomics of each width, in each space, under the address patterns and lane masks
// that the machine has short cuts for. The host replays them one lane at a time.
#include "harness.h"

#include <algorithm>
#include <vector>

constexpr int BYTES = 4096, PATTERNS = 8, MASKS = 4, CASES = PATTERNS * MASKS;

template <int N> struct __attribute__((aligned(N % 4 ? N : 4))) Bytes {
  u8 byte[N];
};

// Each lane copies one element within an array. Loads come before all stores.
struct Case {
  u32 from[64], to[64]; // in bytes
  u64 lanes;
  alignas(16) u8 memory[BYTES];
};

static u32 pattern_offset(int pattern, int lane, int size) {
  int indices[PATTERNS] = {lane,      5,        lane / 16, lane % 16,
                           63 - lane, 3 * lane, lane ^ 1,  int(random_bits() % 200)};
  return indices[pattern] * size;
}

enum Space { GLOBAL, POINTERS, LDS, FLAT_LDS, FLAT_MIXED, PRIVATE, FLAT_PRIVATE };

template <class T> __device__ __forceinline__ T *hidden(T *pointer) {
  asm("" : "+v"(pointer));
  return pointer;
}

template <class T> __device__ __forceinline__ void copy(u8 *to, const u8 *from, bool active) {
  T value{};
  if (active) value = *(const T *)from;
  __syncthreads();
  if (active) *(T *)to = value;
}

template <class T, Space SPACE> __global__ void copy_elements(Case *cases) {
  Case &c = cases[blockIdx.x];
  int lane = int(threadIdx.x);
  bool active = c.lanes >> lane & 1;
  u32 from = c.from[lane], to = c.to[lane];
  __shared__ __attribute__((aligned(16))) u8 lds[BYTES];
  alignas(16) u8 own[SPACE >= PRIVATE ? BYTES : 1];
  if (SPACE >= PRIVATE) {
    memcpy(own, c.memory, sizeof own);
    u8 *base = SPACE == PRIVATE ? own : hidden(own);
    copy<T>(base + to, base + from, active);
    if (active) memcpy(c.memory + to, own + to, sizeof(T));
  } else if (SPACE == GLOBAL) {
    copy<T>(c.memory + to, c.memory + from, active);
  } else if (SPACE == POINTERS) {
    copy<T>(hidden(c.memory + to), hidden(c.memory + from), active);
  } else {
    for (int i = lane; i < BYTES; i += 64) lds[i] = c.memory[i];
    __syncthreads();
    u8 *base = SPACE == LDS ? lds : hidden(lds);
    copy<T>(base + to, (SPACE == FLAT_MIXED && lane % 3 ? c.memory : base) + from, active);
    __syncthreads();
    for (int i = lane; i < BYTES; i += 64) c.memory[i] = lds[i];
  }
}

template <class T, Space SPACE> static void check_copies(const char *name) {
  static Case *cases = shared_array<Case>(CASES);
  std::vector<Case> expected(CASES);
  for (int n = 0; n < CASES; n++) {
    Case &c = cases[n];
    const u64 masks[MASKS] = {~0ull, random_bits(), 0xffffffff0000, 1ull << 37};
    c.lanes = masks[n / PATTERNS];
    for (u8 &byte : c.memory) byte = u8(random_bits());
    for (int lane = 0; lane < 64; lane++) {
      c.from[lane] = pattern_offset(n % PATTERNS, lane, sizeof(T));
      // Distinct, because the winner among lanes that store to one place is not specified.
      c.to[lane] = pattern_offset(n % 2 ? 0 : 4 + n % 3, lane, sizeof(T)) + 16;
    }
    expected[n] = c;
    for (int lane = 0; lane < 64; lane++)
      if (c.lanes >> lane & 1)
        memcpy(expected[n].memory + c.to[lane], c.memory + c.from[lane], sizeof(T));
  }
  copy_elements<T, SPACE><<<CASES, 64>>>(cases);
  finish_kernels();
  for (int n = 0; n < CASES; n++)
    tally.expect(name, n, memcmp(cases[n].memory, expected[n].memory, BYTES) == 0, true);
}

#define CHECK_COPIES(space)                                                                        \
  check_copies<u8, space>(#space " 1");                                                            \
  check_copies<u16, space>(#space " 2");                                                           \
  check_copies<u32, space>(#space " 4");                                                           \
  check_copies<u64, space>(#space " 8");                                                           \
  check_copies<Bytes<12>, space>(#space " 12");                                                    \
  check_copies<Vector<u32, 4>, space>(#space " 16")

// Past a buffer's end, each dword reads as zero and is not written.
__global__ void copy_buffer(u32 *to, u32 *from, int from_bytes, int to_bytes) {
  constexpr int RAW_32_BIT = 0x20000;
  auto source = __builtin_amdgcn_make_buffer_rsrc(from, 0, from_bytes, RAW_32_BIT);
  auto target = __builtin_amdgcn_make_buffer_rsrc(to, 0, to_bytes, RAW_32_BIT);
  int offset = 16 * int(threadIdx.x);
  __builtin_amdgcn_raw_buffer_store_b128(
      __builtin_amdgcn_raw_buffer_load_b128(source, offset, 0, 0), target, offset, 0, 0);
}

__global__ void load_through_lds(u32 *to, u32 *from) {
  __shared__ u32 lds[64];
  using Global = __attribute__((address_space(1))) void *;
  using Local = __attribute__((address_space(3))) void *;
  __builtin_amdgcn_global_load_lds((Global)(from + 63 - threadIdx.x), (Local)lds, 4, 0, 0);
  __builtin_amdgcn_s_waitcnt(0);
  __syncthreads();
  to[threadIdx.x] = lds[threadIdx.x];
}

static void check_buffers() {
  u32 *from = shared_array<u32>(256), *to = shared_array<u32>(256);
  for (int i = 0; i < 256; i++) from[i] = 100 + i;
  for (int readable : {256, 128, 130, 0})
    for (int writable : {256, 200, 201}) {
      std::fill(to, to + 256, 1);
      copy_buffer<<<1, 64>>>(to, from, 4 * readable, 4 * writable);
      finish_kernels();
      for (int i = 0; i < 256; i++)
        tally.expect("buffer", i, to[i], i >= writable ? 1 : i < readable ? from[i] : 0);
    }
  load_through_lds<<<1, 64>>>(to, from);
  finish_kernels();
  for (int i = 0; i < 64; i++) tally.expect("load to LDS", i, to[i], from[63 - i]);
}

constexpr int CELLS = 5, UPDATES = 64 * 256;

template <class T> __host__ __device__ T operand(int i) { return T(i * 7919 % 1000 - 300); }

template <class T, bool IN_LDS, class Update>
__global__ void update_cells(T *cells, Update update) {
  __shared__ T lds[CELLS];
  if (IN_LDS && threadIdx.x < CELLS) lds[threadIdx.x] = cells[threadIdx.x];
  __syncthreads();
  for (int i = int(blockIdx.x * blockDim.x + threadIdx.x); i < UPDATES;
       i += int(gridDim.x * blockDim.x))
    update((IN_LDS ? lds : cells) + i / 3 % CELLS, operand<T>(i));
  __syncthreads();
  if (IN_LDS && threadIdx.x < CELLS) cells[threadIdx.x] = lds[threadIdx.x];
}

// The operation's result must not depend on the order of the updates.
template <class T, class Update, class Plain>
static void check_atomic(const char *name, Update update, Plain plain) {
  static T *cells = shared_array<T>(2 * CELLS);
  std::vector<T> expected(CELLS, T(77));
  std::fill(cells, cells + 2 * CELLS, T(77));
  for (int i = 0; i < UPDATES; i++)
    expected[i / 3 % CELLS] = plain(expected[i / 3 % CELLS], operand<T>(i));
  update_cells<T, false><<<64, 256>>>(cells, update);
  update_cells<T, true><<<1, 256>>>(cells + CELLS, update);
  finish_kernels();
  for (int i = 0; i < 2 * CELLS; i++) tally.expect(name, i, cells[i] == expected[i % CELLS], true);
}

#define CHECK_ATOMIC(T, update, plain)                                                             \
  check_atomic<T>(                                                                                 \
      #T " " #update, [] __device__(T * p, T x [[maybe_unused]]) { update; },                      \
      [](T m, T x [[maybe_unused]]) { return T(plain); })

using ull = unsigned long long;
using sll = long long;

static void check_atomics() {
  CHECK_ATOMIC(u32, atomicAdd(p, x), m + x);
  CHECK_ATOMIC(u32, atomicSub(p, x), m - x);
  CHECK_ATOMIC(i32, atomicMin(p, x), std::min(m, x));
  CHECK_ATOMIC(u32, atomicMax(p, x), std::max(m, x));
  CHECK_ATOMIC(u32, atomicXor(p, x), m ^ x);
  CHECK_ATOMIC(u32, atomicInc(p, 99), m >= 99 ? 0 : m + 1);
  CHECK_ATOMIC(u32, atomicDec(p, 99), m == 0 ? 99 : m - 1);
  CHECK_ATOMIC(ull, atomicAdd(p, x), m + x);
  CHECK_ATOMIC(ull, atomicOr(p, x & 0xf0000000f0), m | (x & 0xf0000000f0));
  CHECK_ATOMIC(sll, atomicMax(p, x), std::max(m, x));
  CHECK_ATOMIC(f32, unsafeAtomicAdd(p, x), m + x);
  CHECK_ATOMIC(f64, unsafeAtomicAdd(p, x), m + x);
  CHECK_ATOMIC(f64, unsafeAtomicMin(p, x), std::min(m, x));
  CHECK_ATOMIC(f32, atomicMax(p, x), std::max(m, x));
  CHECK_ATOMIC(
      u32, for (u32 old = 0, seen; (seen = atomicCAS(p, old, old * (x | 1))) != old;) old = seen,
      m * (x | 1));
}

__global__ void take_tickets(u32 *counter, u32 *holders) {
  atomicAdd(&holders[atomicAdd(counter, 1)], 1);
}

static void check_tickets() {
  u32 *counter = shared_array<u32>(1), *holders = shared_array<u32>(UPDATES);
  take_tickets<<<UPDATES / 128, 128>>>(counter, holders);
  finish_kernels();
  for (int i = 0; i < UPDATES; i++) tally.expect("ticket", i, holders[i], 1);
}

// What a kernel reads before it writes is not zero, whatever the kernel before it left there.
__global__ void read_fresh(u32 *out) {
  __shared__ u32 lds[64];
  u32 in_register;
  asm volatile("v_mov_b32 %0, v20\n v_mov_b32 v20, 0" : "=v"(in_register) : : "v20");
  out[0] = *(volatile u32 *)&lds[9];
  out[1] = in_register;
  *(volatile u32 *)&lds[9] = 0;
}

static void check_poison() {
  u32 *out = shared_array<u32>(2);
  for (int run = 0; run < 2; run++) read_fresh<<<1, 1>>>(out);
  finish_kernels();
  for (int i = 0; i < 2; i++) tally.expect("poison", i, std::isnan(bits_as<f32>(out[i])), true);
}

int main() {
  CHECK_COPIES(GLOBAL);
  CHECK_COPIES(POINTERS);
  CHECK_COPIES(LDS);
  CHECK_COPIES(FLAT_LDS);
  CHECK_COPIES(FLAT_MIXED);
  CHECK_COPIES(PRIVATE);
  CHECK_COPIES(FLAT_PRIVATE);
  check_buffers();
  check_atomics();
  check_tickets();
  check_poison();
  return tally.status();
}
