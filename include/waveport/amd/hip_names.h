// While this is in force, HIP's vector types, atomic functions and thread indices are spelled with
// a hip_ prefix. Each inclusion switches it: the first on, the second off. See prelude.h.
#if defined(WAVEPORT_PRELUDE) && !defined(WAVEPORT_HIP_NAMES)
#define WAVEPORT_HIP_NAMES
#define char1 hip_char1
#define char2 hip_char2
#define char3 hip_char3
#define char4 hip_char4
#define uchar1 hip_uchar1
#define uchar2 hip_uchar2
#define uchar3 hip_uchar3
#define uchar4 hip_uchar4
#define short1 hip_short1
#define short2 hip_short2
#define short3 hip_short3
#define short4 hip_short4
#define ushort1 hip_ushort1
#define ushort2 hip_ushort2
#define ushort3 hip_ushort3
#define ushort4 hip_ushort4
#define int1 hip_int1
#define int2 hip_int2
#define int3 hip_int3
#define int4 hip_int4
#define uint1 hip_uint1
#define uint2 hip_uint2
#define uint3 hip_uint3
#define uint4 hip_uint4
#define long1 hip_long1
#define long2 hip_long2
#define long3 hip_long3
#define long4 hip_long4
#define ulong1 hip_ulong1
#define ulong2 hip_ulong2
#define ulong3 hip_ulong3
#define ulong4 hip_ulong4
#define longlong1 hip_longlong1
#define longlong2 hip_longlong2
#define longlong3 hip_longlong3
#define longlong4 hip_longlong4
#define ulonglong1 hip_ulonglong1
#define ulonglong2 hip_ulonglong2
#define ulonglong3 hip_ulonglong3
#define ulonglong4 hip_ulonglong4
#define float1 hip_float1
#define float2 hip_float2
#define float3 hip_float3
#define float4 hip_float4
#define double1 hip_double1
#define double2 hip_double2
#define double3 hip_double3
#define double4 hip_double4
#define make_char1 hip_make_char1
#define make_char2 hip_make_char2
#define make_char3 hip_make_char3
#define make_char4 hip_make_char4
#define make_uchar1 hip_make_uchar1
#define make_uchar2 hip_make_uchar2
#define make_uchar3 hip_make_uchar3
#define make_uchar4 hip_make_uchar4
#define make_short1 hip_make_short1
#define make_short2 hip_make_short2
#define make_short3 hip_make_short3
#define make_short4 hip_make_short4
#define make_ushort1 hip_make_ushort1
#define make_ushort2 hip_make_ushort2
#define make_ushort3 hip_make_ushort3
#define make_ushort4 hip_make_ushort4
#define make_int1 hip_make_int1
#define make_int2 hip_make_int2
#define make_int3 hip_make_int3
#define make_int4 hip_make_int4
#define make_uint1 hip_make_uint1
#define make_uint2 hip_make_uint2
#define make_uint3 hip_make_uint3
#define make_uint4 hip_make_uint4
#define make_long1 hip_make_long1
#define make_long2 hip_make_long2
#define make_long3 hip_make_long3
#define make_long4 hip_make_long4
#define make_ulong1 hip_make_ulong1
#define make_ulong2 hip_make_ulong2
#define make_ulong3 hip_make_ulong3
#define make_ulong4 hip_make_ulong4
#define make_longlong1 hip_make_longlong1
#define make_longlong2 hip_make_longlong2
#define make_longlong3 hip_make_longlong3
#define make_longlong4 hip_make_longlong4
#define make_ulonglong1 hip_make_ulonglong1
#define make_ulonglong2 hip_make_ulonglong2
#define make_ulonglong3 hip_make_ulonglong3
#define make_ulonglong4 hip_make_ulonglong4
#define make_float1 hip_make_float1
#define make_float2 hip_make_float2
#define make_float3 hip_make_float3
#define make_float4 hip_make_float4
#define make_double1 hip_make_double1
#define make_double2 hip_make_double2
#define make_double3 hip_make_double3
#define make_double4 hip_make_double4
#define atomicAdd hip_atomicAdd
#define atomicSub hip_atomicSub
#define atomicExch hip_atomicExch
#define atomicMin hip_atomicMin
#define atomicMax hip_atomicMax
#define atomicAnd hip_atomicAnd
#define atomicOr hip_atomicOr
#define atomicXor hip_atomicXor
#define atomicCAS hip_atomicCAS
#define threadIdx hip_threadIdx
#define blockIdx hip_blockIdx
#define blockDim hip_blockDim
#define gridDim hip_gridDim
#elif defined(WAVEPORT_HIP_NAMES)
#undef WAVEPORT_HIP_NAMES
#undef char1
#undef char2
#undef char3
#undef char4
#undef uchar1
#undef uchar2
#undef uchar3
#undef uchar4
#undef short1
#undef short2
#undef short3
#undef short4
#undef ushort1
#undef ushort2
#undef ushort3
#undef ushort4
#undef int1
#undef int2
#undef int3
#undef int4
#undef uint1
#undef uint2
#undef uint3
#undef uint4
#undef long1
#undef long2
#undef long3
#undef long4
#undef ulong1
#undef ulong2
#undef ulong3
#undef ulong4
#undef longlong1
#undef longlong2
#undef longlong3
#undef longlong4
#undef ulonglong1
#undef ulonglong2
#undef ulonglong3
#undef ulonglong4
#undef float1
#undef float2
#undef float3
#undef float4
#undef double1
#undef double2
#undef double3
#undef double4
#undef make_char1
#undef make_char2
#undef make_char3
#undef make_char4
#undef make_uchar1
#undef make_uchar2
#undef make_uchar3
#undef make_uchar4
#undef make_short1
#undef make_short2
#undef make_short3
#undef make_short4
#undef make_ushort1
#undef make_ushort2
#undef make_ushort3
#undef make_ushort4
#undef make_int1
#undef make_int2
#undef make_int3
#undef make_int4
#undef make_uint1
#undef make_uint2
#undef make_uint3
#undef make_uint4
#undef make_long1
#undef make_long2
#undef make_long3
#undef make_long4
#undef make_ulong1
#undef make_ulong2
#undef make_ulong3
#undef make_ulong4
#undef make_longlong1
#undef make_longlong2
#undef make_longlong3
#undef make_longlong4
#undef make_ulonglong1
#undef make_ulonglong2
#undef make_ulonglong3
#undef make_ulonglong4
#undef make_float1
#undef make_float2
#undef make_float3
#undef make_float4
#undef make_double1
#undef make_double2
#undef make_double3
#undef make_double4
#undef atomicAdd
#undef atomicSub
#undef atomicExch
#undef atomicMin
#undef atomicMax
#undef atomicAnd
#undef atomicOr
#undef atomicXor
#undef atomicCAS
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
#endif
