// The memory opcodes, from chapters 12.6 and 12.12 to 12.15 of AMD's CDNA3 instruction set manual.
// An atomic's types are those of the datum and of its one or two operands.
#include "vgpu/isa/opcodes.h"

#define LOAD(name, flags, type) ROW(ISA_LOAD, name, load, flags, type)
#define STORE(name, flags, type) ROW(ISA_STORE, name, store, flags, type, type)
#define ATOMIC(...) ROW(ISA_ATOMIC, __VA_ARGS__)
#define FENCE(...) ROW(ISA_FENCE, __VA_ARGS__)
#define CONTROL(...) ROW(ISA_CONTROL, __VA_ARGS__)
#define CROSS_LANE(...) ROW(ISA_CROSS_LANE, __VA_ARGS__)

// clang-format off
#define INTEGER_ATOMICS(at, prefix, suffix, bits, flags) \
  [(at) + 0] = ATOMIC(prefix##swap##suffix, swap_b##bits, flags, B##bits, B##bits), \
  [(at) + 1] = ATOMIC(prefix##cmpswap##suffix, cmpswap_b##bits, flags, B##bits, B##bits, B##bits), \
  [(at) + 2] = ATOMIC(prefix##add##suffix, add_u##bits, flags, B##bits, B##bits), \
  [(at) + 3] = ATOMIC(prefix##sub##suffix, sub_u##bits, flags, B##bits, B##bits), \
  [(at) + 4] = ATOMIC(prefix##smin##suffix, min_i##bits, flags, B##bits, B##bits), \
  [(at) + 5] = ATOMIC(prefix##umin##suffix, min_u##bits, flags, B##bits, B##bits), \
  [(at) + 6] = ATOMIC(prefix##smax##suffix, max_i##bits, flags, B##bits, B##bits), \
  [(at) + 7] = ATOMIC(prefix##umax##suffix, max_u##bits, flags, B##bits, B##bits), \
  [(at) + 8] = ATOMIC(prefix##and##suffix, and_b##bits, flags, B##bits, B##bits), \
  [(at) + 9] = ATOMIC(prefix##or##suffix, or_b##bits, flags, B##bits, B##bits), \
  [(at) + 10] = ATOMIC(prefix##xor##suffix, xor_b##bits, flags, B##bits, B##bits), \
  [(at) + 11] = ATOMIC(prefix##inc##suffix, inc_u##bits, flags, B##bits, B##bits), \
  [(at) + 12] = ATOMIC(prefix##dec##suffix, dec_u##bits, flags, B##bits, B##bits)

// An LDS atomic comes in 32 and 64 bits, with and without a result.
#define DS_ATOMIC(at, name, operation, type, bits, operands, flags) \
  [at] = ATOMIC(ds_##name##_##type##bits, operation##_##type##bits, flags, \
                B##bits, B##bits, (operands) == 2 ? B##bits : NIL)
#define DS_ATOMICS(at, name, operation, type, operands, flags) \
  DS_ATOMIC(at, name, operation, type, 32, operands, flags), \
  DS_ATOMIC((at) + 32, name##_rtn, operation, type, 32, operands, (flags) | ISA_RETURNS), \
  DS_ATOMIC((at) + 64, name, operation, type, 64, operands, flags), \
  DS_ATOMIC((at) + 96, name##_rtn, operation, type, 64, operands, (flags) | ISA_RETURNS)
// clang-format on

const IsaOpcode isa_smem_opcodes[256] = {
    [0] = LOAD(s_load_dword, 0, B32),
    [1] = LOAD(s_load_dwordx2, 0, B64),
    [2] = LOAD(s_load_dwordx4, 0, B128),
    [3] = LOAD(s_load_dwordx8, 0, B256),
    [4] = LOAD(s_load_dwordx16, 0, B512),
    [5] = UNSUPPORTED(s_scratch_load_dword),
    [6] = UNSUPPORTED(s_scratch_load_dwordx2),
    [7] = UNSUPPORTED(s_scratch_load_dwordx4),
    [8] = LOAD(s_buffer_load_dword, ISA_BUFFER, B32),
    [9] = LOAD(s_buffer_load_dwordx2, ISA_BUFFER, B64),
    [10] = LOAD(s_buffer_load_dwordx4, ISA_BUFFER, B128),
    [11] = LOAD(s_buffer_load_dwordx8, ISA_BUFFER, B256),
    [12] = LOAD(s_buffer_load_dwordx16, ISA_BUFFER, B512),
    [16] = STORE(s_store_dword, 0, B32),
    [17] = STORE(s_store_dwordx2, 0, B64),
    [18] = STORE(s_store_dwordx4, 0, B128),
    [21] = UNSUPPORTED(s_scratch_store_dword),
    [22] = UNSUPPORTED(s_scratch_store_dwordx2),
    [23] = UNSUPPORTED(s_scratch_store_dwordx4),
    [24] = STORE(s_buffer_store_dword, ISA_BUFFER, B32),
    [25] = STORE(s_buffer_store_dwordx2, ISA_BUFFER, B64),
    [26] = STORE(s_buffer_store_dwordx4, ISA_BUFFER, B128),
    [32] = NOP(s_dcache_inv),
    [33] = NOP(s_dcache_wb),
    [34] = NOP(s_dcache_inv_vol),
    [35] = NOP(s_dcache_wb_vol),
    [36] = CONTROL(s_memtime, memtime, 0, B64),
    [37] = CONTROL(s_memrealtime, memrealtime, 0, B64),
    [38] = NOP(s_atc_probe),
    [39] = NOP(s_atc_probe_buffer),
    [40] = NOP(s_dcache_discard),
    [41] = NOP(s_dcache_discard_x2),
    INTEGER_ATOMICS(64, s_buffer_atomic_, , 32, ISA_BUFFER),
    INTEGER_ATOMICS(96, s_buffer_atomic_, _x2, 64, ISA_BUFFER),
    INTEGER_ATOMICS(128, s_atomic_, , 32, 0),
    INTEGER_ATOMICS(160, s_atomic_, _x2, 64, 0),
};

const IsaOpcode isa_ds_opcodes[256] = {
    DS_ATOMICS(0, add, add, u, 1, 0),
    DS_ATOMICS(1, sub, sub, u, 1, 0),
    DS_ATOMICS(2, rsub, rsub, u, 1, 0),
    DS_ATOMICS(3, inc, inc, u, 1, 0),
    DS_ATOMICS(4, dec, dec, u, 1, 0),
    DS_ATOMICS(5, min, min, i, 1, 0),
    DS_ATOMICS(6, max, max, i, 1, 0),
    DS_ATOMICS(7, min, min, u, 1, 0),
    DS_ATOMICS(8, max, max, u, 1, 0),
    DS_ATOMICS(9, and, and, b, 1, 0),
    DS_ATOMICS(10, or, or, b, 1, 0),
    DS_ATOMICS(11, xor, xor, b, 1, 0),
    DS_ATOMICS(12, mskor, mskor, b, 2, 0),
    DS_ATOMICS(16, cmpst, cmpswap, b, 2, ISA_REVERSED),
    DS_ATOMICS(17, cmpst, cmpswap, f, 2, ISA_REVERSED),
    DS_ATOMICS(18, min, min, f, 1, 0),
    DS_ATOMICS(19, max, max, f, 1, 0),
    [13] = STORE(ds_write_b32, 0, B32),
    [14] = STORE(ds_write2_b32, ISA_TWO_ADDRESSES, B32),
    [15] = STORE(ds_write2st64_b32, ISA_TWO_ADDRESSES | ISA_STRIDE_64, B32),
    [20] = NOP(ds_nop),
    [21] = ATOMIC(ds_add_f32, add_f32, 0, B32, B32),
    [23] = ATOMIC(ds_pk_add_f16, pk_add_f16, 0, B32, B32),
    [24] = ATOMIC(ds_pk_add_bf16, pk_add_bf16, 0, B32, B32),
    [29] = STORE(ds_write_addtid_b32, ISA_LANE_ADDRESS, B32),
    [30] = STORE(ds_write_b8, 0, U8),
    [31] = STORE(ds_write_b16, 0, U16),
    [45] = ATOMIC(ds_wrxchg_rtn_b32, swap_b32, ISA_RETURNS, B32, B32),
    [46] = ATOMIC(ds_wrxchg2_rtn_b32, swap_b32, ISA_RETURNS | ISA_TWO_ADDRESSES, B32, B32),
    [47] = ATOMIC(ds_wrxchg2st64_rtn_b32, swap_b32, ISA_RETURNS | ISA_TWO_ADDRESSES | ISA_STRIDE_64,
                  B32, B32),
    [52] = ATOMIC(ds_wrap_rtn_b32, wrap_b32, ISA_RETURNS, B32, B32, B32),
    [53] = ATOMIC(ds_add_rtn_f32, add_f32, ISA_RETURNS, B32, B32),
    [54] = LOAD(ds_read_b32, 0, B32),
    [55] = LOAD(ds_read2_b32, ISA_TWO_ADDRESSES, B32),
    [56] = LOAD(ds_read2st64_b32, ISA_TWO_ADDRESSES | ISA_STRIDE_64, B32),
    [57] = LOAD(ds_read_i8, 0, I8),
    [58] = LOAD(ds_read_u8, 0, U8),
    [59] = LOAD(ds_read_i16, 0, I16),
    [60] = LOAD(ds_read_u16, 0, U16),
    [61] = CROSS_LANE(ds_swizzle_b32, swizzle, 0, B32),
    [62] = CROSS_LANE(ds_permute_b32, permute, 0, B32, B32),
    [63] = CROSS_LANE(ds_bpermute_b32, bpermute, 0, B32, B32),
    [77] = STORE(ds_write_b64, 0, B64),
    [78] = STORE(ds_write2_b64, ISA_TWO_ADDRESSES, B64),
    [79] = STORE(ds_write2st64_b64, ISA_TWO_ADDRESSES | ISA_STRIDE_64, B64),
    [84] = STORE(ds_write_b8_d16_hi, ISA_HIGH_HALF, U8),
    [85] = STORE(ds_write_b16_d16_hi, ISA_HIGH_HALF, U16),
    [86] = LOAD(ds_read_u8_d16, ISA_LOW_HALF, U8),
    [87] = LOAD(ds_read_u8_d16_hi, ISA_HIGH_HALF, U8),
    [88] = LOAD(ds_read_i8_d16, ISA_LOW_HALF, I8),
    [89] = LOAD(ds_read_i8_d16_hi, ISA_HIGH_HALF, I8),
    [90] = LOAD(ds_read_u16_d16, ISA_LOW_HALF, U16),
    [91] = LOAD(ds_read_u16_d16_hi, ISA_HIGH_HALF, U16),
    [92] = ATOMIC(ds_add_f64, add_f64, 0, B64, B64),
    [109] = ATOMIC(ds_wrxchg_rtn_b64, swap_b64, ISA_RETURNS, B64, B64),
    [110] = ATOMIC(ds_wrxchg2_rtn_b64, swap_b64, ISA_RETURNS | ISA_TWO_ADDRESSES, B64, B64),
    [111] = ATOMIC(ds_wrxchg2st64_rtn_b64, swap_b64,
                   ISA_RETURNS | ISA_TWO_ADDRESSES | ISA_STRIDE_64, B64, B64),
    [118] = LOAD(ds_read_b64, 0, B64),
    [119] = LOAD(ds_read2_b64, ISA_TWO_ADDRESSES, B64),
    [120] = LOAD(ds_read2st64_b64, ISA_TWO_ADDRESSES | ISA_STRIDE_64, B64),
    [124] = ATOMIC(ds_add_rtn_f64, add_f64, ISA_RETURNS, B64, B64),
    [126] = ATOMIC(ds_condxchg32_rtn_b64, condxchg_b64, ISA_RETURNS, B64, B64),
    [152] = UNSUPPORTED(ds_gws_sema_release_all),
    [153] = UNSUPPORTED(ds_gws_init),
    [154] = UNSUPPORTED(ds_gws_sema_v),
    [155] = UNSUPPORTED(ds_gws_sema_br),
    [156] = UNSUPPORTED(ds_gws_sema_p),
    [157] = UNSUPPORTED(ds_gws_barrier),
    [182] = LOAD(ds_read_addtid_b32, ISA_LANE_ADDRESS, B32),
    [183] = ATOMIC(ds_pk_add_rtn_f16, pk_add_f16, ISA_RETURNS, B32, B32),
    [184] = ATOMIC(ds_pk_add_rtn_bf16, pk_add_bf16, ISA_RETURNS, B32, B32),
    [189] = UNSUPPORTED(ds_consume),
    [190] = UNSUPPORTED(ds_append),
    [222] = STORE(ds_write_b96, 0, B96),
    [223] = STORE(ds_write_b128, 0, B128),
    [254] = LOAD(ds_read_b96, 0, B96),
    [255] = LOAD(ds_read_b128, 0, B128),
};

const IsaOpcode isa_vmem_opcodes[128] = {
    [16] = LOAD(load_ubyte, 0, U8),
    [17] = LOAD(load_sbyte, 0, I8),
    [18] = LOAD(load_ushort, 0, U16),
    [19] = LOAD(load_sshort, 0, I16),
    [20] = LOAD(load_dword, 0, B32),
    [21] = LOAD(load_dwordx2, 0, B64),
    [22] = LOAD(load_dwordx3, 0, B96),
    [23] = LOAD(load_dwordx4, 0, B128),
    [24] = STORE(store_byte, 0, U8),
    [25] = STORE(store_byte_d16_hi, ISA_HIGH_HALF, U8),
    [26] = STORE(store_short, 0, U16),
    [27] = STORE(store_short_d16_hi, ISA_HIGH_HALF, U16),
    [28] = STORE(store_dword, 0, B32),
    [29] = STORE(store_dwordx2, 0, B64),
    [30] = STORE(store_dwordx3, 0, B96),
    [31] = STORE(store_dwordx4, 0, B128),
    [32] = LOAD(load_ubyte_d16, ISA_LOW_HALF, U8),
    [33] = LOAD(load_ubyte_d16_hi, ISA_HIGH_HALF, U8),
    [34] = LOAD(load_sbyte_d16, ISA_LOW_HALF, I8),
    [35] = LOAD(load_sbyte_d16_hi, ISA_HIGH_HALF, I8),
    [36] = LOAD(load_short_d16, ISA_LOW_HALF, U16),
    [37] = LOAD(load_short_d16_hi, ISA_HIGH_HALF, U16),
    [38] = LOAD(load_lds_ubyte, ISA_TO_LDS, U8),
    [39] = LOAD(load_lds_sbyte, ISA_TO_LDS, I8),
    [40] = LOAD(load_lds_ushort, ISA_TO_LDS, U16),
    [41] = LOAD(load_lds_sshort, ISA_TO_LDS, I16),
    [42] = LOAD(load_lds_dword, ISA_TO_LDS, B32),
    [77] = ATOMIC(atomic_add_f32, add_f32, 0, B32, B32),
    [78] = ATOMIC(atomic_pk_add_f16, pk_add_f16, 0, B32, B32),
    [79] = ATOMIC(atomic_add_f64, add_f64, 0, B64, B64),
    [80] = ATOMIC(atomic_min_f64, min_f64, 0, B64, B64),
    [81] = ATOMIC(atomic_max_f64, max_f64, 0, B64, B64),
    [82] = ATOMIC(atomic_pk_add_bf16, pk_add_bf16, 0, B32, B32),
    INTEGER_ATOMICS(64, atomic_, , 32, 0),
    INTEGER_ATOMICS(96, atomic_, _x2, 64, 0),
};

// clang-format off
#define FORMAT_ACCESSES(at, prefix) \
  [(at) + 0] = UNSUPPORTED(prefix##_x), [(at) + 1] = UNSUPPORTED(prefix##_xy), \
  [(at) + 2] = UNSUPPORTED(prefix##_xyz), [(at) + 3] = UNSUPPORTED(prefix##_xyzw)
// clang-format on

const IsaOpcode isa_buffer_opcodes[128] = {
    FORMAT_ACCESSES(0, load_format),          FORMAT_ACCESSES(4, store_format),
    FORMAT_ACCESSES(8, load_format_d16),      FORMAT_ACCESSES(12, store_format_d16),
    [38] = UNSUPPORTED(load_format_d16_hi_x), [39] = UNSUPPORTED(store_format_d16_hi_x),
    [40] = FENCE(wbl2, release, 0, NIL),      [41] = FENCE(inv, acquire, 0, NIL),
};

const IsaOpcode isa_mtbuf_opcodes[16] = {
    FORMAT_ACCESSES(0, tbuffer_load_format),
    FORMAT_ACCESSES(4, tbuffer_store_format),
    FORMAT_ACCESSES(8, tbuffer_load_format_d16),
    FORMAT_ACCESSES(12, tbuffer_store_format_d16),
};
