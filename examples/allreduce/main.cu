// A sum that is split over every GPU, and that NCCL's AllReduce then gives to all of them. A lone
// GPU splits it over streams. A size is the number of elements.
#include <nccl.h>

#include <deque>

#include "../common/exact_sum.cuh"
#include "../reduction/plain.cuh"
#include "../reduction/single_pass.cuh"

constexpr int STREAMS_ON_ONE_GPU = 4;

// A part of the array, and the stream that adds it up. It belongs to the current device.
struct Shard {
  Shard(const float *source, int n) : n(n), values(std::max(n, 1)), scratch(1) {
    CHECK(cudaMemcpy(values, source, n * sizeof(float), cudaMemcpyDefault));
    scratch.clear();
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  }
  ~Shard() {
    CHECK(cudaEventDestroy(done));
    CHECK(cudaStreamDestroy(stream));
  }

  int n;
  DeviceArray<float> values;
  DeviceArray<SumScratch> scratch;
  cudaStream_t stream;
  cudaEvent_t done;
};

// One GPU's share of the work. The first shard's stream is also the one that NCCL uses.
struct Rank {
  explicit Rank(int device) : device(device), sums(STREAMS_ON_ONE_GPU), total(1) {}
  cudaStream_t stream() const { return shards[0].stream; }

  void sum_shards() {
    CHECK(cudaSetDevice(device));
    int count = int(shards.size());
    for (int i = 0; i < count; i++) {
      Shard &shard = shards[i];
      float *sum = count == 1 ? total.data : sums + i;
      launch_sum<ByShuffles>(shard.values, shard.n, shard.scratch, sum, units, shard.stream);
      if (i == 0) continue;
      CHECK(cudaEventRecord(shard.done, shard.stream));
      CHECK(cudaStreamWaitEvent(stream(), shard.done, 0));
    }
    if (count > 1) sum_tree<<<1, 256, 0, stream()>>>(sums, total, count);
  }

  int device, units = multiprocessors();
  DeviceArray<float> sums, total;
  std::deque<Shard> shards;
};

std::deque<Rank> scatter(const DeviceArray<float> &values, int devices) {
  int streams = devices == 1 ? STREAMS_ON_ONE_GPU : 1;
  auto start = [&](int shard) { return int(values.count * shard / (devices * streams)); };
  std::deque<Rank> ranks;
  for (int device = 0; device < devices; device++) {
    CHECK(cudaSetDevice(device));
    Rank &rank = ranks.emplace_back(device);
    for (int shard = device * streams; shard < (device + 1) * streams; shard++)
      rank.shards.emplace_back(values + start(shard), start(shard + 1) - start(shard));
    CHECK(cudaDeviceSynchronize());
  }
  CHECK(cudaSetDevice(0));
  return ranks;
}

void sum_everywhere(std::deque<Rank> &ranks, const std::vector<ncclComm_t> &links) {
  for (Rank &rank : ranks) rank.sum_shards();
  // One thread speaks for every rank. Outside a group, its first call could wait for the others.
  CHECK(ncclGroupStart());
  for (Rank &rank : ranks)
    CHECK(ncclAllReduce(rank.total, rank.total, 1, ncclFloat, ncclSum, links[rank.device],
                        rank.stream()));
  CHECK(ncclGroupEnd());
  for (Rank &rank : ranks) CHECK(cudaStreamSynchronize(rank.stream()));
  CHECK(cudaSetDevice(0));
}

int main(int argc, char **argv) {
  Example example(argc, argv, {{1}, {7}, {32768}, {70001}});
  int devices;
  CHECK(cudaGetDeviceCount(&devices));
  std::vector<ncclComm_t> links(devices);
  CHECK(ncclCommInitAll(links.data(), devices, nullptr));
  CHECK(cudaSetDevice(0));
  printf("ranks: %d\n", devices);
  for (const auto &size : example.sizes) {
    int n = size[0];
    DeviceArray<float> values(n), levels(n / 128 + 4), sum(1);
    randomize(values, 1, 0.5f, 1.5f);
    double exact = exact_sum(values);
    Trial trial{[&] { sum.poison(); }, [&] { return sum_error(sum, exact); }, 2e-6, 4e-3 * n,
                "GB/s"};
    example.compare(size, trial, {{"plain", [&] { sum_plain(values, n, levels, sum); }}});

    std::deque<Rank> ranks = scatter(values, devices);
    trial.reset = [&] {
      for (Rank &rank : ranks) {
        CHECK(cudaSetDevice(rank.device));
        rank.total.poison();
      }
      CHECK(cudaSetDevice(0));
    };
    trial.error = [&] {
      double worst = 0;
      for (Rank &rank : ranks) worst = larger(worst, sum_error(rank.total, exact));
      return worst;
    };
    example.compare(size, trial, {{"split", [&] { sum_everywhere(ranks, links); }}});
  }
  for (ncclComm_t link : links) CHECK(ncclCommDestroy(link));
  return example.status();
}
