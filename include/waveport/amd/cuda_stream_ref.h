// cuda::stream_ref: a stream that somebody else owns.
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdexcept>

namespace cuda {

class stream_ref {
  hipStream_t stream = nullptr;

  static void check(hipError_t status) {
    if (status != hipSuccess) throw ::std::runtime_error(hipGetErrorString(status));
  }

public:
  using value_type = hipStream_t;

  stream_ref() = default;
  constexpr stream_ref(hipStream_t given) noexcept : stream(given) {}
  constexpr hipStream_t get() const noexcept { return stream; }

  void sync() const { check(hipStreamSynchronize(stream)); }
  void wait() const { sync(); }
  bool ready() const {
    const hipError_t status = hipStreamQuery(stream);
    if (status != hipErrorNotReady) check(status);
    return status == hipSuccess;
  }

  friend constexpr bool operator==(stream_ref a, stream_ref b) { return a.stream == b.stream; }
  friend constexpr bool operator!=(stream_ref a, stream_ref b) { return a.stream != b.stream; }
};

} // namespace cuda
