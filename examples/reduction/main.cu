// A sum of floats: by the textbook, by hand, with cg::reduce and with CUB. A size is their number.
#include <cub/device/device_reduce.cuh>

#include "../common/exact_sum.cuh"
#include "plain.cuh"
#include "single_pass.cuh"

int main(int argc, char **argv) {
  Example example(argc, argv, {{1}, {33}, {8192}, {70001}});
  const int units = multiprocessors();
  DeviceArray<SumScratch> scratch(1);
  scratch.clear();
  for (const auto &size : example.sizes) {
    int n = size[0];
    DeviceArray<float> values(n), levels(n / 128 + 4), sum(1);
    randomize(values, 1, 0.5f, 1.5f);
    double exact = exact_sum(values);
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, values.data, sum.data, n));
    DeviceArray<char> storage(bytes);

    Trial trial{[&] { sum.poison(); }, [&] { return sum_error(sum, exact); }, 2e-6, 4e-3 * n,
                "GB/s"};
    auto plain = [&] { sum_plain(values, n, levels, sum); };
    auto shuffles = [&] { launch_sum<ByShuffles>(values, n, scratch, sum, units); };
    auto groups = [&] { launch_sum<ByGroups>(values, n, scratch, sum, units); };
    auto library = [&] { CHECK(cub::DeviceReduce::Sum(storage, bytes, values.data, sum.data, n)); };
    trial.single_calls = n <= 1 << 22;
    example.compare(
        size, trial,
        {{"plain", plain}, {"shuffles", shuffles}, {"cg::reduce", groups}, {"CUB", library}});
    if (!trial.single_calls) continue;
    // The events are much of one short call's time, and next to nothing of a queue's.
    trial.single_calls = false;
    example.compare(size, trial, {{"shuffles+queued", shuffles}, {"CUB+queued", library}});
  }
  return example.status();
}
