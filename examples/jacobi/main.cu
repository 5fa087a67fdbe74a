// A Jacobi solver, with a launch for each step and with one in all. A size is width x height x
// steps.
#include "../common/example.cuh"
#include "cooperative.cuh"
#include "plain.cuh"

struct Widen {
  const float *from;
  double *to;
  __device__ void operator()(size_t i) const { to[i] = from[i]; }
};

int main(int argc, char **argv) {
  Example example(argc, argv,
                  {{1, 1, 1}, {3, 5, 2}, {131, 67, 21}, {256, 128, 16}, {244, 110, 11}});
  const int units = multiprocessors();
  for (const auto &size : example.sizes) {
    int width = size[0], height = size[1], steps = size[2];
    size_t cells = size_t(width) * height;
    DeviceArray<float> start(cells), result(cells), spare(cells);
    DeviceArray<double> wide_start(cells), exact(cells), wide_spare(cells);
    randomize(start, 1);
    for_each_index(cells, Widen{start, wide_start});
    jacobi_plain<double>(wide_start, exact, wide_spare, width, height, steps);

    auto plain = [&] { jacobi_plain<float>(start, result, spare, width, height, steps); };
    auto cooperative = [&] {
      CHECK(jacobi_cooperative(start, result, spare, width, height, steps, units));
    };
    Trial trial{[&] { result.poison(), spare.poison(); },
                [&] { return relative_error(result, Stored<double>{exact}); }, 1e-5,
                1e-3 * cells * steps, "Gcell/s"};
    example.compare(size, trial, {{"plain", plain}, {"cooperative", cooperative}});
  }
  return example.status();
}
