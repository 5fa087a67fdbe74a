// What the examples share: the command line, device arrays, random input, checking and timing.
//
//   PROGRAM [--time] [--only VERSION] [SIZE...]
//
// A size is numbers joined by x, such as 100x60x35. The program prints a row for each size and
// version, and exits with 1 if a result is wrong. No kernel depends on this file.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call) require_success(call, #call, __FILE__, __LINE__)

// Success is 0 in the runtime and in each library.
inline void require_success(int status, const char *call, const char *file, int line) {
  if (status == 0) return;
  fprintf(stderr, "%s:%d: FAIL: %s returned %d\n", file, line, call, status);
  exit(1);
}

[[noreturn]] inline void refuse(const std::string &reason) {
  fprintf(stderr, "error: %s\n", reason.c_str());
  exit(2);
}

inline int multiprocessors() {
  int device, count;
  CHECK(cudaGetDevice(&device));
  CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
  return count;
}

template <class T> class DeviceArray {
public:
  explicit DeviceArray(size_t count) : count(count) { CHECK(cudaMalloc(&data, bytes())); }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { CHECK(cudaFree(data)); }

  operator T *() const { return data; }
  size_t bytes() const { return count * sizeof(T); }
  void clear() { CHECK(cudaMemset(data, 0, bytes())); }
  // Fills the array with NaNs, so that an element which no kernel writes fails the check.
  void poison() { CHECK(cudaMemset(data, 0xff, bytes())); }
  std::vector<T> to_host() const {
    std::vector<T> host(count);
    CHECK(cudaMemcpy(host.data(), data, bytes(), cudaMemcpyDeviceToHost));
    return host;
  }

  T *data;
  const size_t count;
};

// Set-up and checks only: the kernels that the examples are about are written out.
template <class Body> __global__ void each_index(size_t count, Body body) {
  size_t stride = size_t(gridDim.x) * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) body(i);
}

template <class Body> void for_each_index(size_t count, Body body) {
  each_index<<<unsigned(std::min<size_t>(count / 256 + 1, 4096)), 256>>>(count, body);
  CHECK(cudaGetLastError());
}

__host__ __device__ inline unsigned random_bits(unsigned index, unsigned seed) {
  unsigned x = index + seed * 0x9e3779b9u;
  x = (x ^ x >> 16) * 0x45d9f3bu;
  x = (x ^ x >> 16) * 0x45d9f3bu;
  return x ^ x >> 16;
}

template <class T> struct Randomize {
  T *data;
  unsigned seed;
  float low, high;
  __device__ void operator()(size_t i) const {
    data[i] = T(low + (high - low) * (float(random_bits(i, seed) >> 8) * 0x1p-24f));
  }
};

template <class T>
void randomize(DeviceArray<T> &array, unsigned seed, float low = -1, float high = 1) {
  for_each_index(array.count, Randomize<T>{array, seed, low, high});
}

// Checks split an array into this many interleaved runs, and give each to a thread of its own.
constexpr size_t RUNS = 65536;

// Unlike fmax, it keeps a NaN.
__host__ __device__ inline double larger(double a, double b) { return a > b || a != a ? a : b; }

struct __align__(16) Extremes {
  double difference, magnitude;
};

template <class T, class Reference> struct Compare {
  const T *result;
  size_t count;
  Reference reference;
  Extremes *extremes;
  __device__ void operator()(size_t run) const {
    Extremes found{};
    for (size_t i = run; i < count; i += RUNS) {
      double expected = reference(i);
      found = {larger(found.difference, fabs(float(result[i]) - expected)),
               larger(found.magnitude, fabs(expected))};
    }
    extremes[run] = found;
  }
};

template <class T> struct Stored {
  const T *values;
  __device__ double operator()(size_t i) const { return double(values[i]); }
};

// The largest difference from reference(i), over the largest reference(i). NaN passes no limit.
template <class T, class Reference>
double relative_error(const DeviceArray<T> &result, Reference reference) {
  DeviceArray<Extremes> runs(std::min(result.count, RUNS));
  for_each_index(runs.count, Compare<T, Reference>{result, result.count, reference, runs});
  Extremes all{};
  for (Extremes run : runs.to_host())
    all = {larger(all.difference, run.difference), larger(all.magnitude, run.magnitude)};
  return all.difference == 0 ? 0 : all.difference / all.magnitude;
}

struct Version {
  std::string name;
  std::function<void()> run;
};

// How to check and time the versions of one problem.
struct Trial {
  std::function<void()> reset;   // Readies the input and spoils the output, before a checked run.
  std::function<double()> error; // Of the run that just ended.
  double tolerance;
  double work = 0; // Over microseconds, it gives a rate in `unit`.
  const char *unit = "";
  std::function<double()> peer_error = nullptr; // From a library's result. It is only reported.
  bool single_calls = false;                    // Times each call alone, and not a queue of them.
  bool consumes_input = false;
  bool rests = false; // Between turns, for work that would reach the GPU's power limit.
  cudaStream_t stream = nullptr;
};

class Example {
public:
  using Size = std::vector<int>;

  Example(int argc, char **argv, const std::vector<Size> &defaults) {
    for (int i = 1; i < argc; i++) {
      std::string word = argv[i];
      if (word == "--time")
        timed = true;
      else if (word == "--only" && i + 1 < argc)
        only = argv[++i];
      else
        sizes.push_back(parse(word, defaults[0].size()));
    }
    if (sizes.empty()) sizes = defaults;
  }

  void compare(const Size &size, const Trial &trial, std::vector<Version> versions) {
    auto unwanted = [&](const Version &v) { return !only.empty() && v.name != only; };
    versions.erase(std::remove_if(versions.begin(), versions.end(), unwanted), versions.end());
    std::vector<double> errors, peer_errors, times;
    for (const Version &version : versions) {
      trial.reset();
      CHECK(cudaDeviceSynchronize());
      version.run();
      CHECK(cudaGetLastError());
      CHECK(cudaDeviceSynchronize());
      errors.push_back(trial.error());
      if (trial.peer_error) peer_errors.push_back(trial.peer_error());
    }
    if (timed) times = time(trial, versions);
    for (size_t i = 0; i < versions.size(); i++, rows++) {
      bool right = errors[i] <= trial.tolerance;
      failed |= !right;
      printf("%-18s %-20s %s  error %.1e", spell(size).c_str(), versions[i].name.c_str(),
             right ? "PASS" : "FAIL", errors[i]);
      if (timed) printf(" %11.2f us", times[i]);
      if (timed && trial.work > 0) printf(" %8.1f %s", trial.work / times[i], trial.unit);
      if (trial.peer_error) printf("  from library %.1e", peer_errors[i]);
      printf("\n");
    }
    fflush(stdout);
  }

  int status() const {
    if (rows == 0) refuse("this build has no version called " + only);
    return failed;
  }

  std::vector<Size> sizes;
  std::string only;

private:
  static Size parse(const std::string &word, size_t dimensions) {
    Size size;
    const char *at = word.c_str();
    for (size_t i = 1; i <= dimensions; i++) {
      char *end;
      long long extent = strtoll(at, &end, 10);
      if (extent < 1 || extent > INT_MAX / 2 || *end != (i < dimensions ? 'x' : '\0'))
        refuse("'" + word + "' is not --time, --only VERSION, or a size such as " +
               spell(Size(dimensions, 64)) + " with numbers from 1 to 2^30 - 1");
      size.push_back(int(extent));
      at = end + 1;
    }
    return size;
  }

  static std::string spell(const Size &size) {
    std::string text;
    for (int extent : size) text += (text.empty() ? "" : "x") + std::to_string(extent);
    return text;
  }

  // The median microseconds for a call of each version. They take turns, so that all meet the same
  // clocks and temperature. A turn lasts about 2 ms, and a version gets about 0.2 s in all.
  static std::vector<double> time(const Trial &trial, const std::vector<Version> &versions) {
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    bool alone = trial.single_calls || trial.consumes_input;
    auto turn = [&](const Version &version, int calls) {
      if (trial.consumes_input) trial.reset();
      if (trial.rests) std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (!alone) version.run(); // Keeps the GPU busy while the host queues the timed calls.
      CHECK(cudaEventRecord(start, trial.stream));
      for (int i = 0; i < calls; i++) version.run();
      CHECK(cudaEventRecord(stop, trial.stream));
      CHECK(cudaEventSynchronize(stop));
      float milliseconds;
      CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
      return milliseconds * 1e3 / calls;
    };
    std::vector<std::vector<double>> samples(versions.size());
    std::vector<double> medians;
    for (const Version &version : versions) medians.push_back(turn(version, 1));
    for (int round = 0; round < (trial.single_calls ? 301 : 15); round++)
      for (size_t i = 0; i < versions.size(); i++)
        if (round < 3 || round * medians[i] < 1e5)
          samples[i].push_back(turn(versions[i], alone ? 1 : 1 + int(2000 / (medians[i] + 1))));
    for (size_t i = 0; i < versions.size(); i++) {
      std::sort(samples[i].begin(), samples[i].end());
      medians[i] = samples[i][samples[i].size() / 2];
    }
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return medians;
  }

  bool timed = false, failed = false;
  int rows = 0;
};
