// Three element-wise kernels and their fusion, beside a copy. A size is the number of elements.
#include "../common/example.cuh"
#include "fused.cuh"
#include "plain.cuh"

constexpr float FACTOR = 1.7f;

struct Exact {
  const float *x, *y;
  __device__ double operator()(size_t i) const { return fmax(double(FACTOR) * x[i] + y[i], 0.0); }
};

void launch_plain(const float *x, const float *y, float *scaled, float *sum, float *out, int n) {
  int blocks = (n + 255) / 256;
  scale<<<blocks, 256>>>(x, FACTOR, scaled, n);
  add<<<blocks, 256>>>(scaled, y, sum, n);
  relu<<<blocks, 256>>>(sum, out, n);
}

int main(int argc, char **argv) {
  Example example(argc, argv, {{1}, {7}, {4096}, {100003}});
  for (const auto &size : example.sizes) {
    int n = size[0];
    DeviceArray<float> x(n), y(n), scaled(n), sum(n), out(n);
    randomize(x, 1);
    randomize(y, 2);

    auto poison = [&] { out.poison(); };
    Trial chain{poison, [&] { return relative_error(out, Exact{x, y}); }, 1e-6, 12e-3 * n, "GB/s"};
    example.compare(size, chain,
                    {{"plain", [&] { launch_plain(x, y, scaled, sum, out, n); }},
                     {"fused", [&] { launch_fused(x, y, FACTOR, out, n); }}});

    auto copy = [&] { CHECK(cudaMemcpyAsync(out, x, x.bytes(), cudaMemcpyDeviceToDevice)); };
    Trial roof{poison, [&] { return relative_error(out, Stored<float>{x}); }, 0, 8e-3 * n, "GB/s"};
    example.compare(size, roof, {{"copy", copy}});
  }
  return example.status();
}
