// CUDA's attribute macros that HIP lacks. Those that only advise NVIDIA's compiler are empty.
#pragma once

// A kernel's parameters are already read in place, from one copy for the grid.
#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __maxnreg__
#define __maxnreg__(registers)
#endif
#ifndef __local_maxnreg__
#define __local_maxnreg__(registers)
#endif
#ifndef __inline_hint__
#define __inline_hint__
#endif
#ifndef __device_builtin__
#define __device_builtin__
#endif
#ifndef __nv_pure__
#define __nv_pure__ __attribute__((pure))
#endif
#ifndef __builtin_align__
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))
#endif
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif
