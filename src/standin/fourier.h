// The discrete Fourier transform of any length, in double.
#pragma once

#include "standin/numbers.h"

#include <stdint.h>

typedef struct Fourier Fourier;

#pragma GCC visibility push(hidden)

// `sign` is that of the exponent. The result is not scaled.
Fourier *fourier_new(int64_t length, int sign);
void fourier_free(Fourier *fourier);

// In place, on elements that are `step` apart.
void fourier_run(Fourier *fourier, Value *data, int64_t step);

#pragma GCC visibility pop
