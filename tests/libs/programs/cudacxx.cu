// libcu++ and the pipeline primitives, in kernels whose warps all take the same path.
#include "harness.cuh"
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/functional>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/cmath>
#include <cuda/std/complex>
#include <cuda/std/limits>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <cuda_awbarrier_primitives.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <nv/target>

namespace cg = cooperative_groups;
namespace cs = cuda::std;

constexpr int threads = 96;

struct Range {
  short low, high;
};

struct Counters {
  cuda::atomic<int, cuda::thread_scope_device> count, least;
  cuda::atomic<unsigned long long> bits;
  cuda::atomic<float, cuda::thread_scope_block> sum;
  cs::atomic<Range> range;
  cs::atomic<int *> cursor;
  cs::atomic_flag taken;
  unsigned char small[4];
  double most;
  int winners;
};

__global__ void atomics(Counters *c) {
  const int t = threadIdx.x;
  c->count++;
  c->count -= 3;
  c->least.fetch_min(20 - t, cuda::memory_order_relaxed);
  c->bits ^= 1ull << t % 61;
  c->sum.fetch_add(t / 4.0f, cs::memory_order_acq_rel);
  c->cursor += 2;
  Range seen = c->range.load();
  while (!c->range.compare_exchange_weak(seen, Range{short(seen.low - 1), short(seen.high + t)})) {
  }
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(c->small[t % 3]).fetch_add(t);
  cuda::atomic_ref<double>(c->most).fetch_max(t * 0.5);
  cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_device);
  if (!c->taken.test_and_set()) c->winners++;
}

struct CountPhases {
  unsigned *phases;
  __device__ void operator()() const noexcept { ++*phases; }
};

__global__ void barriers(const unsigned *in, unsigned *out) {
  using Counting = cuda::barrier<cuda::thread_scope_block, CountPhases>;
  __shared__ __align__(16) unsigned tile[threads];
  __shared__ __align__(8) char room[sizeof(Counting)];
  __shared__ cuda::barrier<cuda::thread_scope_block> plain;
  __shared__ __mbarrier_t primitive;
  __shared__ unsigned phases;
  const auto block = cg::this_thread_block();
  const int t = threadIdx.x;
  Counting &counting = *reinterpret_cast<Counting *>(room);
  if (t == 0) {
    phases = 0;
    new (room) Counting(threads, CountPhases{&phases});
    init(&plain, threads);
    __mbarrier_init(&primitive, threads);
  }
  block.sync();
  unsigned sum = 0;
  for (int round = 0; round < 3; round++) {
    cuda::memcpy_async(block, tile, in + round * threads, sizeof tile, plain);
    plain.arrive_and_wait();
    sum = 3 * sum + tile[threads - 1 - t];
    auto token = counting.arrive();
    counting.wait(cs::move(token));
    sum += phases;
    const __mbarrier_token_t phase = __mbarrier_arrive(&primitive);
    while (!__mbarrier_test_wait(&primitive, phase)) {
    }
  }
  out[t] = sum;
}

__global__ void staged(const unsigned *in, unsigned *out) {
  __shared__ __align__(16) unsigned tiles[2][threads], tail[threads][4];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  unsigned sum = 0;
  for (int used = 0, fetched = 0; used < 5; used++) {
    for (; fetched < 5 && fetched < used + 2; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], in + fetched * threads,
                         cuda::aligned_size_t<16>(sizeof tiles[0]), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum = 5 * sum + tiles[used % 2][(threadIdx.x + 40) % threads];
    pipe.consumer_release();
  }
  unsigned *mine = tail[threadIdx.x];
  __pipeline_memcpy_async(mine, in + 4 * threadIdx.x, 16, 6);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = sum + mine[0] + 3 * mine[2] + 5 * mine[3];
}

__device__ unsigned sum_of(cs::span<const unsigned> values) {
  unsigned sum = 0;
  for (unsigned value : values.subspan(1)) sum = 3 * sum + value;
  return sum;
}

__global__ void utilities(const unsigned *in, unsigned *out) {
  unsigned a = in[threadIdx.x], b = a >> threadIdx.x % 32;
  cs::swap(a, b);
  cs::array<unsigned, 16> all;
  all.fill(1);
  cs::pair<unsigned, int> both;
  both = cs::make_pair(a, 2);
  cs::tie(all[1], all[2]) = cs::make_tuple(b, both.first);
  const auto [first, second] = cs::tuple<unsigned, float>(a, 2.5f);
  all[3] = first * second > 1000;
  all[4] = cs::popcount(a) + 32 * cs::countl_zero(a) + 1024 * cs::countr_one(b);
  all[5] = cs::rotl(b, 7) + cs::bit_ceil(a / 4) + cs::bit_cast<unsigned>(float(a));
  all[6] = cuda::maximum<>()(a, b / 9) + cuda::minimum<unsigned>()(a, 77);
  all[7] = cs::norm(cs::complex<float>(a % 9, 2) * cs::complex<float>(3, b % 5));
  all[8] = cs::optional<unsigned>(a).value_or(3) + cs::sqrt(float(a % 50 * (a % 50)));
  all[9] = __half_as_ushort(cs::numeric_limits<__half>::lowest()) +
           3 * __half_as_ushort(cs::numeric_limits<__half>::epsilon());
  NV_IF_TARGET(NV_IS_DEVICE, (all[10] = max(a, b);), (all[10] = 5;))
  NV_IF_TARGET(NV_IS_HOST, (all[10] = 6;))
  NV_DISPATCH_TARGET(NV_PROVIDES_SM_120, (all[11] = 2;), NV_PROVIDES_SM_70, (all[11] = 3;))
  cs::get<12>(all) = cs::is_same_v<cs::remove_cvref_t<const int &>, cs::int32_t>;
  out[threadIdx.x] = sum_of(all);
}

int main() {
  Counters *c = buffer<Counters>(1);
  int *start = buffer<int>(1000);
  c->cursor = start;
  c->count.store(1000);
  atomics<<<1, threads>>>(c);
  finish();
  printf("atomics %d %d %llx %g %d %d %d\n", c->count.load(), int(c->least), c->bits.load(),
         c->sum.load(), c->range.load().low, c->range.load().high, int(c->cursor.load() - start));
  printf("references %d %d %d %g %d\n", c->small[0], c->small[2], c->small[3], c->most, c->winners);

  unsigned *in = buffer<unsigned>(5 * threads), *out = buffer<unsigned>(threads);
  for (int i = 0; i < 5 * threads; i++) in[i] = mix(i);
  barriers<<<1, threads>>>(in, out);
  report("barriers", out, threads);
  staged<<<1, threads>>>(in, out);
  report("pipeline", out, threads);
  utilities<<<1, threads>>>(in, out);
  report("utilities", out, threads);
}
