// Makes rocThrust answer to the names of Thrust's CUDA system. It comes before a file's first
// Thrust header, which then stay as they are.
#pragma once

#include <thrust/version.h>

#ifdef __HIP__

#include "cuda_std.h"

#include <thrust/detail/config.h>

THRUST_NAMESPACE_BEGIN
namespace hip {}
namespace hip_rocprim {}
namespace system {
namespace hip {}
namespace cuda = hip;
} // namespace system
namespace cuda = hip;
namespace cuda_cub = hip_rocprim;
THRUST_NAMESPACE_END

#endif
