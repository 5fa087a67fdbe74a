// Which NVIDIA GPUs this machine has, without loading their driver.
#pragma once

#include "base/error.h"

// The first GPU, and how many there are.
typedef struct {
  char name[128], arch[16];
  int count;
} NvidiaGpu;

bool nvidia_find_gpu(NvidiaGpu *gpu, GError **error);
