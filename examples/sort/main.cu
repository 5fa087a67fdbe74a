// A stable sort of 32-bit keys with their values, by Thrust and by CUB. A size is the number of
// pairs.
#include <cub/device/device_radix_sort.cuh>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include "../common/example.cuh"

// Each key occurs twice, so that a sort which is not stable fails.
__device__ unsigned key_of(unsigned value) { return random_bits(value / 2, 1); }

struct Fill {
  unsigned *keys, *values;
  __device__ void operator()(size_t i) const { keys[i] = key_of(i), values[i] = i; }
};

// Pairs that are all from the input, and that rise strictly, are the whole input in order.
struct CountWrong {
  const unsigned *keys, *values;
  unsigned n, *wrong;
  __device__ void operator()(size_t i) const {
    bool intact = values[i] < n && keys[i] == key_of(values[i]);
    bool rising =
        i == 0 || keys[i - 1] < keys[i] || (keys[i - 1] == keys[i] && values[i - 1] < values[i]);
    if (!intact || !rising) atomicAdd(wrong, 1);
  }
};

int main(int argc, char **argv) {
  Example example(argc, argv, {{1}, {1000}, {20011}});
  for (const auto &size : example.sizes) {
    int n = size[0];
    DeviceArray<unsigned> keys(n), values(n), spare_keys(n), spare_values(n), wrong(1);
    cub::DoubleBuffer<unsigned> key_buffers(keys, spare_keys), value_buffers(values, spare_values);
    size_t bytes = 0;
    CHECK(cub::DeviceRadixSort::SortPairs(nullptr, bytes, key_buffers, value_buffers, n));
    DeviceArray<char> storage(bytes);

    // Thrust allocates its workspace in each call, and waits for the GPU.
    auto with_thrust = [&] {
      unsigned *first = key_buffers.Current();
      thrust::stable_sort_by_key(thrust::device, first, first + n, value_buffers.Current());
    };
    // CUB borrows the caller's, and leaves the result in whichever buffer its last pass wrote.
    auto with_cub = [&] {
      CHECK(cub::DeviceRadixSort::SortPairs(storage, bytes, key_buffers, value_buffers, n));
    };

    auto fill = [&] { for_each_index(n, Fill{key_buffers.Current(), value_buffers.Current()}); };
    auto count_wrong = [&] {
      wrong.clear();
      for_each_index(
          n, CountWrong{key_buffers.Current(), value_buffers.Current(), unsigned(n), wrong});
      return double(wrong.to_host()[0]);
    };
    Trial trial{fill, count_wrong, 0, 1e-3 * n, "Gpair/s"};
    trial.consumes_input = true;
    example.compare(size, trial, {{"Thrust", with_thrust}, {"CUB", with_cub}});
  }
  return example.status();
}
