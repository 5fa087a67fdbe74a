#pragma once

// Compiles a function for each width of host vectors, and chooses one as the program loads. That is
// before AddressSanitizer has started, so its builds have only the baseline.
#ifdef __SANITIZE_ADDRESS__
#define WIDE_VECTORS
#else
#define WIDE_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
