// cublasLt.h on AMD. hipBLASLt includes HIP's FP8 header, which needs HIP's vector classes.
#pragma once

#include "bfloat16.h"

#ifdef __HIP__
#include "hip_vectors_begin.h"

#define __half22float2(pair) make_float2(__low2float(pair), __high2float(pair))
#include <hip/hip_fp8.h>
#undef __half22float2

#include "hip_vectors_end.h"
#endif

#include <hipblaslt/hipblaslt.h>
