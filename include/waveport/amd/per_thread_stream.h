// With a default stream for each thread, HIP renames these calls to forms that take only an
// address, where CUDA's still take the variable itself.
#pragma once

#if defined(__cplusplus) && defined(hipMemcpyToSymbol)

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
