// Stockham's algorithm, with a pass for each factor of the length. A length with a large prime
// factor becomes a convolution of a power of two, by Bluestein's. Debian 12 has no library to call
// instead: its KISS FFT is built for float alone, and FFTW and GSL are under the GPL.
#include "standin/fourier.h"

#include "standin/stand_in.h"

#include <math.h>

enum { LARGEST_RADIX = 31 };

struct Fourier {
  int64_t length;
  Value *roots;    // of unity, or Bluestein's chirp
  Value *work[2];  // for Bluestein's: the padded data, and the transformed filter
  Fourier *padded; // Bluestein's own transform, or NULL
};

// Exact at the quarter turns, so that sums of small integers stay exact.
static Value root(int64_t index, int64_t count, int sign) {
  static const double cosines[] = {1, 0, -1, 0};
  int64_t quarter = 4 * index / count;
  double angle = M_PI / 2 * (4 * index % count) / count;
  Value turn = __builtin_complex(cosines[quarter], cosines[(quarter + 3) % 4]);
  Value result = turn * __builtin_complex(cos(angle), sin(angle));
  return sign < 0 ? conj(result) : result;
}

// Returns 0 if it has no small factor.
static int radix_of(int64_t length) {
  for (int radix = 2; radix <= LARGEST_RADIX; radix++)
    if (length % radix == 0) return radix;
  return 0;
}

static void prepare_convolution(Fourier *fourier, int sign) {
  int64_t length = fourier->length, size = 1;
  while (size < 2 * length) size *= 2;
  fourier->padded = fourier_new(size, -1);
  for (int i = 0; i < 2; i++) fourier->work[i] = stand_in_allocate(size, sizeof(Value));
  for (int64_t i = 0; i < length; i++) {
    fourier->roots[i] = root((__int128)i * i % (2 * length), 2 * length, sign);
    fourier->work[1][i] = fourier->work[1][(size - i) % size] = conj(fourier->roots[i]) / size;
  }
  fourier_run(fourier->padded, fourier->work[1], 1);
}

Fourier *fourier_new(int64_t length, int sign) {
  Fourier *fourier = stand_in_allocate(1, sizeof *fourier);
  *fourier = (Fourier){.length = length, .roots = stand_in_allocate(length, sizeof(Value))};
  int64_t rest = length;
  while (radix_of(rest)) rest /= radix_of(rest);
  if (rest > 1) return prepare_convolution(fourier, sign), fourier;
  for (int i = 0; i < 2; i++) fourier->work[i] = stand_in_allocate(length, sizeof(Value));
  for (int64_t i = 0; i < length; i++) fourier->roots[i] = root(i, length, sign);
  return fourier;
}

void fourier_free(Fourier *fourier) {
  if (fourier->padded) fourier_free(fourier->padded);
  free(fourier->roots), free(fourier->work[0]), free(fourier->work[1]), free(fourier);
}

// Splits `count` interleaved transforms into `radix` times as many shorter ones.
static void pass(const Fourier *fourier, const Value *from, Value *to, int64_t count, int radix) {
  int64_t part = fourier->length / radix;
  for (int64_t first = 0; first < part; first += count)
    for (int k = 0; k < radix; k++) {
      Value twiddle = fourier->roots[first * k], *out = to + first * radix + k * count;
      const Value *in = from + first;
      if (radix == 2) {
        for (int64_t i = 0; i < count; i++)
          out[i] = k ? (in[i] - in[i + part]) * twiddle : in[i] + in[i + part];
        continue;
      }
      for (int64_t i = 0; i < count; i++) {
        Value sum = in[i];
        for (int r = 1; r < radix; r++)
          sum += in[i + r * part] * fourier->roots[r * k % radix * part];
        out[i] = sum * twiddle;
      }
    }
}

// The inverse transform is the conjugate of the forward one of the conjugate.
static void convolve(Fourier *fourier, Value *data, int64_t step) {
  Value *padded = fourier->work[0], *filter = fourier->work[1], *chirp = fourier->roots;
  int64_t size = fourier->padded->length;
  for (int64_t i = 0; i < size; i++)
    padded[i] = i < fourier->length ? data[i * step] * chirp[i] : 0;
  fourier_run(fourier->padded, padded, 1);
  for (int64_t i = 0; i < size; i++) padded[i] = conj(padded[i] * filter[i]);
  fourier_run(fourier->padded, padded, 1);
  for (int64_t i = 0; i < fourier->length; i++) data[i * step] = conj(padded[i]) * chirp[i];
}

void fourier_run(Fourier *fourier, Value *data, int64_t step) {
  if (fourier->padded) {
    convolve(fourier, data, step);
    return;
  }
  int current = 0;
  for (int64_t i = 0; i < fourier->length; i++) fourier->work[0][i] = data[i * step];
  for (int64_t count = 1; count < fourier->length; current = !current) {
    int radix = radix_of(fourier->length / count);
    pass(fourier, fourier->work[current], fourier->work[!current], count, radix);
    count *= radix;
  }
  for (int64_t i = 0; i < fourier->length; i++) data[i * step] = fourier->work[current][i];
}
