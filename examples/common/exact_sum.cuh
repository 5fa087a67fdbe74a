// The reference for the examples that add up an array.
#pragma once

#include <cmath>
#include <numeric>

#include "example.cuh"

struct SumRun {
  const float *values;
  size_t count;
  double *sums;
  __device__ void operator()(size_t run) const {
    double sum = 0;
    for (size_t i = run; i < count; i += RUNS) sum += values[i];
    sums[run] = sum;
  }
};

// In double, with no thread relying on another.
inline double exact_sum(const DeviceArray<float> &values) {
  DeviceArray<double> sums(std::min(values.count, RUNS));
  for_each_index(sums.count, SumRun{values, values.count, sums});
  std::vector<double> host = sums.to_host();
  return std::accumulate(host.begin(), host.end(), 0.0);
}

inline double sum_error(const DeviceArray<float> &sum, double exact) {
  return std::fabs(sum.to_host()[0] - exact) / exact;
}
