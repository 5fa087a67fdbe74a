// cufft.h on AMD: hipFFT, and what only cuFFT has.
#pragma once

#include "complex_math.h"

#include <hipfft/hipfft.h>

// Those of the CUDA release that platform.h presents.
#define CUFFT_VER_MAJOR 11
#define CUFFT_VER_MINOR 0
#define CUFFT_VER_PATCH 0
#define CUFFT_VERSION 11000

// hipFFT's handle is a pointer, and cuFFT's a number.
#define CUFFT_PLAN_NULL ((hipfftHandle)0)
