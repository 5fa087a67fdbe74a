// nvcc lets memory be written as one type and read as another. Clang does for these types, also
// without -fno-strict-aliasing.
#pragma once
#ifdef __HIP__

#include <stdint.h>

namespace waveport {
template <class T> struct Aliased {
  typedef T __attribute__((may_alias)) type;
};
} // namespace waveport

typedef int16_t __attribute__((may_alias)) int16_t;
typedef int32_t __attribute__((may_alias)) int32_t;
typedef int64_t __attribute__((may_alias)) int64_t;
typedef uint16_t __attribute__((may_alias)) uint16_t;
typedef uint32_t __attribute__((may_alias)) uint32_t;
typedef uint64_t __attribute__((may_alias)) uint64_t;

#endif
