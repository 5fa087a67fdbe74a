// Copies to and from device variables, with CUDA's default arguments.
#pragma once

#if defined(__cplusplus) && !defined(hipMemcpyToSymbol)

template <class T>
hipError_t hipMemcpyToSymbolAsync(const T &symbol, const void *source, size_t size,
                                  size_t offset = 0) {
  return hipMemcpyToSymbolAsync(symbol, source, size, offset, hipMemcpyHostToDevice);
}

template <class T>
hipError_t hipMemcpyFromSymbolAsync(void *target, const T &symbol, size_t size, size_t offset = 0) {
  return hipMemcpyFromSymbolAsync(target, symbol, size, offset, hipMemcpyDeviceToHost);
}

// With a default stream for each thread, HIP renames the calls to forms that take only an address,
// where CUDA's still take the variable itself.
#elif defined(__cplusplus)

template <class T>
hipError_t hipMemcpyToSymbol_spt(const T &symbol, const void *source, size_t size,
                                 size_t offset = 0, hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return hipMemcpyToSymbol_spt((const void *)&symbol, source, size, offset, kind);
}

template <class T>
hipError_t hipMemcpyFromSymbol_spt(void *target, const T &symbol, size_t size, size_t offset = 0,
                                   hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return hipMemcpyFromSymbol_spt(target, (const void *)&symbol, size, offset, kind);
}

template <class T>
hipError_t hipMemcpyToSymbolAsync_spt(const T &symbol, const void *source, size_t size,
                                      size_t offset = 0, hipMemcpyKind kind = hipMemcpyHostToDevice,
                                      hipStream_t stream = nullptr) {
  return hipMemcpyToSymbolAsync_spt((const void *)&symbol, source, size, offset, kind, stream);
}

template <class T>
hipError_t hipMemcpyFromSymbolAsync_spt(void *target, const T &symbol, size_t size,
                                        size_t offset = 0,
                                        hipMemcpyKind kind = hipMemcpyDeviceToHost,
                                        hipStream_t stream = nullptr) {
  return hipMemcpyFromSymbolAsync_spt(target, (const void *)&symbol, size, offset, kind, stream);
}

#endif
