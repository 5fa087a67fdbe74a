// curand.h on AMD: hipRAND's host API.
#pragma once

// hipRAND's header names this type, which HIP declares only in C++.
#ifndef __cplusplus
typedef struct {
  unsigned short bits;
} __half;
#endif

#include <hiprand/hiprand.h>

// Those of the CUDA release that platform.h presents.
#define CURAND_VER_MAJOR 10
#define CURAND_VER_MINOR 3
#define CURAND_VER_PATCH 0
#define CURAND_VERSION 10300
