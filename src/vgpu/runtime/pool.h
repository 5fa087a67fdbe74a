// Memory pools, as the freeing of memory meets them.
#pragma once

#include "vgpu/runtime/abi.h"

// `size` bytes of the pool's are no longer in use.
void pool_credit(Pool *pool, size_t size);
