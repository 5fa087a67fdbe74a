// Instructions that ordinary C++ seldom or never becomes. Where LLVM can fold a builtin on
// constants, its answer is the oracle for the same builtin on values that it cannot see. The others
// are compared with a line of plain C++ that runs beside them.
#include "harness.h"

#include <hip/hip_fp8.h>

#include <utility>

constexpr int CONSTANT_CASES = 24, CASES = 4096;

struct Result {
  u64 actual, expected;
};

__device__ constexpr u32 scramble(u32 x) {
  x = (x + 1) * 0x9e3779b1;
  x = (x ^ x >> 15) * 0x85ebca6b;
  return x ^ x >> 13;
}

// The bits of a float of moderate size, or an edge case.
__device__ constexpr u32 constant(u32 n) {
  constexpr u32 EDGES[] = {0,          0x80000000, 0x7f800000, 0xff800000,
                           0x00000123, 0x0c0b0a08, 0xffffffff};
  u32 x = scramble(n);
  return x % 5 == 0 ? EDGES[x / 5 % 7] : (x & 0x87ffffff) + 0x3b000000;
}

template <class T> __device__ __forceinline__ T hidden(T x) {
  asm("" : "+v"(x));
  return x;
}

__device__ __forceinline__ f32 real(u32 x) { return bits_as<f32>(x); }
__device__ __forceinline__ f64 wide(u32 high, u32 low) {
  return bits_as<f64>(u64(high) << 32 | low);
}
__device__ __forceinline__ f16 half_of(u32 x) { return bits_as<f16>(u16(x)); }

template <class T> __device__ __forceinline__ u64 bits(T x) {
  u64 result = 0;
  if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, f16>)
    if (x != x) return 1;
  __builtin_memcpy(&result, &x, sizeof x);
  return result;
}

template <class Function, u32... N>
__global__ void fold(Result *results, Function function, std::integer_sequence<u32, N...>) {
  ((results[N] = {function(hidden(constant(3 * N)), hidden(constant(3 * N + 1)),
                           hidden(constant(3 * N + 2))),
                  function(constant(3 * N), constant(3 * N + 1), constant(3 * N + 2))}),
   ...);
}

template <class Function> __global__ void apply(Result *results, const u32 *in, Function function) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  results[i] = function(in[3 * i], in[3 * i + 1], in[3 * i + 2]);
}

static Result *results() {
  static Result *all = shared_array<Result>(CASES);
  return all;
}

static const u32 *inputs() {
  static u32 *in = nullptr;
  if (in) return in;
  in = shared_array<u32>(3 * CASES);
  for (int i = 0; i < 3 * CASES; i++)
    in[i] = i < 3 * CASES / 2 ? u32(random_integer()) : bits_as<u32>(f32(random_real()));
  return in;
}

static void review(const char *name, int count) {
  finish_kernels();
  for (int i = 0; i < count; i++) tally.expect(name, i, results()[i].actual, results()[i].expected);
}

#define LAMBDA(...)                                                                                \
  [] __device__(u32 a [[maybe_unused]], u32 b [[maybe_unused]], u32 c [[maybe_unused]])            \
  __attribute__((always_inline)) { __VA_ARGS__; }

#define FOLDS(call)                                                                                \
  fold<<<1, 1>>>(results(), LAMBDA(return bits(__builtin_amdgcn_##call)),                          \
                 std::make_integer_sequence<u32, CONSTANT_CASES>());                               \
  review(#call, CONSTANT_CASES)

#define SAME(actual, expected)                                                                     \
  apply<<<CASES / 64, 64>>>(results(), inputs(),                                                   \
                            LAMBDA(return Result{bits(actual), bits(expected)}));                  \
  review(#actual, CASES)

// The instruction reads %1, %2 and %3, which are a, b and c. Its result, %0, starts as c.
#define ASM(text)                                                                                  \
  ({                                                                                               \
    u32 d = c;                                                                                     \
    asm("s_nop 4\n" text "\ns_nop 4" : "+&v"(d) : "v"(a), "v"(b), "v"(c) : "vcc");                 \
    d;                                                                                             \
  })

// The same for the scalar unit, on the first lane's values. The result's bit 32 is SCC.
#define SCALAR(text)                                                                               \
  ({                                                                                               \
    u32 d = __builtin_amdgcn_readfirstlane(c), scc;                                                \
    a = __builtin_amdgcn_readfirstlane(a), b = __builtin_amdgcn_readfirstlane(b);                  \
    asm("s_cmp_eq_u32 0, 1\n" text "\ns_cselect_b32 %1, 1, 0"                                      \
        : "+&s"(d), "=s"(scc)                                                                      \
        : "s"(a), "s"(b)                                                                           \
        : "scc");                                                                                  \
    u64(scc) << 32 | d;                                                                            \
  })

static void check_folded() {
  FOLDS(perm(a, b, c & 0x0f0f0f0f));
  FOLDS(ubfe(a, b % 16, c % 16));
  FOLDS(sbfe(a, b % 16, c % 16));
  FOLDS(cubeid(real(a), real(b), real(c)));
  FOLDS(cubesc(real(a), real(b), real(c)));
  FOLDS(cubetc(real(a), real(b), real(c)));
  FOLDS(cubema(real(a), real(b), real(c)));
  FOLDS(fmed3f(real(a), real(b), real(c)));
  FOLDS(fractf(real(a)));
  FOLDS(fract(wide(a, b)));
  FOLDS(frexp_mantf(real(a)));
  FOLDS(frexp_mant(wide(a, b)));
  FOLDS(frexp_expf(real(a)));
  FOLDS(frexp_exp(wide(a, b)));
  FOLDS(classf(real(a), b));
  FOLDS(class(wide(a, b & 1), c));
  FOLDS(classh(half_of(a >> 16), b));
  FOLDS(cvt_pkrtz(real(a), real(b)));
  FOLDS(trig_preop(wide(a ^ c << 20, b), c % 3));
  FOLDS(cvt_off_f32_i4(a));
}

__device__ static i64 field(u32 x, int index, int width, bool is_signed) {
  i64 value = x >> index * width & ((1ull << width) - 1);
  return is_signed && value >> (width - 1) ? value - (1ll << width) : value;
}

__device__ static i64 dot(u32 a, u32 b, int width, bool is_signed) {
  i64 sum = 0;
  for (int i = 0; i < 32 / width; i++)
    sum += field(a, i, width, is_signed) * field(b, i, width, is_signed);
  return sum;
}

__device__ static u32 distance(u32 a, u32 b, int width, bool masked = false) {
  u32 sum = 0;
  for (int i = 0; i < 32 / width; i++)
    if (!masked || field(b, i, width, false))
      sum += u32(llabs(field(a, i, width, false) - field(b, i, width, false)));
  return sum;
}

template <class T> __device__ static T clamp(i64 x) {
  return T(min(max(x, i64(std::numeric_limits<T>::min())), i64(std::numeric_limits<T>::max())));
}

__device__ static u32 pack(u16 low, u16 high) { return low | u32(high) << 16; }

static void check_integers() {
  SAME(ASM("v_dot4_i32_i8 %0, %1, %2, %3"), u32(dot(a, b, 8, true) + c));
  SAME(ASM("v_dot4_u32_u8 %0, %1, %2, %3 clamp"), clamp<u32>(dot(a, b, 8, false) + c));
  SAME(ASM("v_dot2_i32_i16 %0, %1, %2, %3 clamp"), clamp<i32>(dot(a, b, 16, true) + i32(c)));
  SAME(ASM("v_dot2_u32_u16 %0, %1, %2, %3"), u32(dot(a, b, 16, false) + c));
  SAME(ASM("v_dot8c_i32_i4 %0, %1, %2"), u32(dot(a, b, 4, true) + c));
  SAME(ASM("v_sad_u8 %0, %1, %2, %3"), distance(a, b, 8) + c);
  SAME(ASM("v_msad_u8 %0, %1, %2, %3"), distance(a, b, 8, true) + c);
  SAME(ASM("v_sad_u16 %0, %1, %2, %3"), distance(a, b, 16) + c);
  SAME(ASM("v_alignbyte_b32 %0, %1, %2, %3"), u32((u64(a) << 32 | b) >> 8 * (c % 4)));
  SAME(ASM("v_cvt_pk_i16_i32 %0, %1, %2"), pack(clamp<i16>(i32(a)), clamp<i16>(i32(b))));
  SAME(ASM("v_mad_i16 %0, %1, %2, %3 op_sel:[1,0,1,1] clamp"),
       pack(c, clamp<i16>(i16(a >> 16) * i16(b) + i16(c >> 16))));
  SAME(ASM("v_mad_legacy_u16 %0, %1, %2, %3"), pack(a * b + c, 0));
  SAME(ASM("v_pk_mad_u16 %0, %1, %2, %3 op_sel:[1,0,0] op_sel_hi:[0,1,1] clamp"),
       pack(clamp<u16>(i64(a >> 16) * u16(b) + u16(c)),
            clamp<u16>(i64(u16(a)) * (b >> 16) + (c >> 16))));
  SAME(ASM("v_add_u32_sdwa %0, sext(%1), %2 dst_sel:BYTE_2 dst_unused:UNUSED_SEXT src0_sel:BYTE_1 "
           "src1_sel:WORD_1"),
       u32(i8(i8(a >> 8) + (b >> 16))) << 16);
  SAME(ASM("v_sub_u16_sdwa %0, %1, sext(%2) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE "
           "src0_sel:WORD_1 src1_sel:BYTE_3"),
       pack(c, (a >> 16) - i8(b >> 24)));
  SAME(ASM("v_mov_b32 v100, %1\n v_swap_b32 %0, v100\n v_sub_u32 %0, %0, v100"), a - c);
  SAME(ASM("v_accvgpr_write_b32 a0, %1\n v_accvgpr_mov_b32 a1, a0\n v_accvgpr_read_b32 %0, a1"), a);
  SAME(ASM("s_mov_b64 vcc, exec\n v_cmpx_lt_u32 s[90:91], %1, %2\n v_mov_b32 %0, 5\n s_mov_b64 "
           "exec, vcc"),
       a < b ? 5 : c);
}

static void check_scalars() {
  SAME(SCALAR("s_add_i32 %0, %2, %3"), u64(i64(i32(a)) + i32(b) != i32(a + b)) << 32 | (a + b));
  SAME(SCALAR("s_absdiff_i32 %0, %2, %3"), u64(a != b) << 32 | u32(llabs(i32(a - b))));
  SAME(SCALAR("s_lshl3_add_u32 %0, %2, %3"), u64(u64(a) * 8 + b > UINT32_MAX) << 32 | (a * 8 + b));
  SAME(SCALAR("s_flbit_i32 %0, %2"), u64(a + 1 < 2 ? UINT32_MAX : __builtin_clrsb(i32(a)) + 1));
  SAME(SCALAR("s_wqm_b32 %0, %2"),
       u64(a != 0) << 32 | ((a | a >> 1 | a >> 2 | a >> 3) & 0x11111111) * 15);
  SAME(SCALAR("s_mov_b32 s90, %2\n s_mov_b32 s91, %3\n s_mov_b32 m0, 1\n s_nop 0\n s_movrels_b32 "
              "%0, s90"),
       u64(b));
}

__device__ static f32 from_fp8_in_software(u32 x, bool bf8) {
  return internal::cast_from_f8<f32, true>(u8(x), bf8 ? 2 : 3, bf8 ? 5 : 4, false);
}

// The nearest of all the format's values, and the even one of two.
__device__ static u32 fp8_in_software(f32 x, bool bf8) {
  u32 best = 0;
  for (u32 code = 1; code < 0x80; code++) {
    f32 middle = (from_fp8_in_software(code - 1, bf8) + from_fp8_in_software(code, bf8)) / 2;
    if (fabsf(x) > middle || (fabsf(x) == middle && code % 2 == 0)) best = code;
  }
  return best && x < 0 ? best | 0x80 : best;
}

__device__ static f32 within(u32 x, f32 limit) { return fminf(fmaxf(real(x), -limit), limit); }

static void check_floats() {
  SAME(__builtin_amdgcn_cvt_f32_fp8(a, 2), from_fp8_in_software(a >> 16, false));
  SAME(__builtin_amdgcn_cvt_pk_f32_bf8(a, true)[1], from_fp8_in_software(a >> 24, true));
  SAME(u32(__builtin_amdgcn_cvt_pk_fp8_f32(within(a, 240), within(b, 240), c, true)),
       pack(c, fp8_in_software(within(a, 240), false) | fp8_in_software(within(b, 240), false)
                                                            << 8));
  SAME(u8(__builtin_amdgcn_cvt_pk_bf8_f32(within(a, 57344), 0, 0, false)),
       u8(fp8_in_software(within(a, 57344), true)));
  SAME(u32(__builtin_amdgcn_cvt_sr_fp8_f32(1.0625f, b, c, 1)), (c & 0xffff00ff) | (0x40 + (b >> 31))
                                                                                      << 8);
  SAME(half_of(ASM("v_fma_f16 %0, %1, -%2, |%3|")),
       f16(fma(f64(half_of(a)), -f64(half_of(b)), fabs(f64(half_of(c))))));
  SAME(half_of(ASM("v_fma_mixhi_f16 %0, -%1, %2, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,1]") >> 16),
       f16(hidden(fmaf(-hidden(f32(half_of(a >> 16))), real(b), 1))));
  SAME(real(ASM("v_add_f32 %0, %1, -|%2| clamp")),
       fminf(fmaxf(hidden(real(a) - fabsf(real(b))), 0), 1) + 0);
  SAME(real(ASM("v_dot2_f32_f16 %0, %1, %2, 1.0 neg_lo:[1,0,0]")),
       fmaf(half_of(a >> 16), half_of(b >> 16), 1 - f32(half_of(a)) * f32(half_of(b))));
  SAME(ASM("v_cvt_i32_f32 %0, %1"),
       real(a) != real(a) ? 0 : clamp<i32>(i64(fmin(fmax(f64(real(a)), -1e18), 1e18))));
  SAME(ASM("v_cvt_u32_f32 %0, %1"), clamp<u32>(i64(fmin(fmax(f64(real(a)), 0.0), 1e18))));
}

// Another lane's value, or `otherwise` if there is no such lane or it is not among `active`.
__device__ static u32 from_lane(const u32 *values, int lane, u64 active, u32 otherwise) {
  return lane >= 0 && lane < 64 && active >> lane & 1 ? values[lane] : otherwise;
}

// A random half of the lanes, or all of them, run `actual`. `source` is the lane that each reads.
#define MOVES(actual, source, enabled, otherwise)                                                  \
  SAME(({                                                                                          \
         u32 moved = 0;                                                                            \
         if (blockIdx.x % 2 || scramble(b + threadIdx.x) % 2) moved = (actual);                    \
         moved;                                                                                    \
       }),                                                                                         \
       ({                                                                                          \
         __shared__ u32 values[64];                                                                \
         int lane = int(threadIdx.x);                                                              \
         bool on = blockIdx.x % 2 || scramble(b + lane) % 2;                                       \
         values[lane] = a;                                                                         \
         __syncthreads();                                                                          \
         u32 moved = from_lane(values, source, __ballot(on), otherwise);                           \
         !on ? 0 : (enabled) ? moved : c;                                                          \
       }))

#define DPP(control, rows, banks, zero_fill, source)                                               \
  MOVES(__builtin_amdgcn_update_dpp(c, a, control, rows, banks, zero_fill), source,                \
        (rows) >> lane / 16 & (banks) >> lane / 4 % 4 & 1, (zero_fill) ? 0 : c)

static void check_lanes() {
  DPP(0x1b, 15, 15, false, lane ^ 3);
  DPP(0x103, 15, 5, true, lane % 16 < 13 ? lane + 3 : -1);
  DPP(0x118, 6, 15, false, lane % 16 >= 8 ? lane - 8 : -1);
  DPP(0x125, 15, 15, true, (lane & 48) | ((lane - 5) & 15));
  DPP(0x138, 15, 15, false, lane - 1);
  DPP(0x142, 10, 15, false, (lane & 48) - 1);
  DPP(0x143, 12, 15, true, 31);
  MOVES(__builtin_amdgcn_ds_swizzle(a, 0x1c | 1 << 5 | 0x10 << 10), ((lane & 0x3c) | 1) ^ 16, true,
        0);
  MOVES(__builtin_amdgcn_ds_swizzle(a, 0x804e), lane ^ 2, true, 0);
  MOVES(__builtin_amdgcn_ds_swizzle(a, 0xc420), (lane & 32) | ((lane - 1) & 31), true, 0);
  MOVES(__builtin_amdgcn_ds_swizzle(a, 0xe000), (lane & 32) | __builtin_bitreverse32(lane) >> 27,
        true, 0);
  MOVES(__builtin_amdgcn_ds_bpermute(c, a), c / 4 % 64, true, 0);
  MOVES(__builtin_amdgcn_ds_permute(4 * (threadIdx.x + 7), a), (lane - 7) & 63, true, 0);
  MOVES(__builtin_amdgcn_readfirstlane(a), __builtin_ctzll(__ballot(on) | 1ull << 63), true, 0);
}

// The compiler indexes registers with M0 when the index is the same in all lanes, and loops over
// the lanes' indices when it is not.
__device__ static u32 index_registers(u32 a, u32 write, u32 read) {
  Vector<u32, 32> values;
  for (int i = 0; i < 32; i++) values[i] = hidden(a + i);
  values[write % 32] = 7;
  return values[read % 32];
}

int main() {
  check_folded();
  check_integers();
  check_scalars();
  check_floats();
  check_lanes();
  SAME(index_registers(a, b, c), b % 32 == c % 32 ? 7 : a + c % 32);
  SAME(index_registers(a, blockIdx.x, 3 * blockIdx.x),
       blockIdx.x % 16 ? a + 3 * blockIdx.x % 32 : 7);
  return tally.status();
}
