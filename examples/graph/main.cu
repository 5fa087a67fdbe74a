// 100 small launches that depend on each other: made directly, and replayed as a graph. A size is
// the number of elements.
#include "../common/example.cuh"

constexpr int LAUNCHES = 100;
constexpr float DECAY = 0.99f;

__global__ void update(float *state, const float *input, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) state[i] = DECAY * state[i] + input[i];
}

void launch_all(float *state, const float *input, int n, cudaStream_t stream) {
  for (int i = 0; i < LAUNCHES; i++) update<<<(n + 255) / 256, 256, 0, stream>>>(state, input, n);
}

#if defined(HOPPER) && !defined(__HIP_PLATFORM_AMD__)
// On Hopper a kernel may start while the one before it runs, and wait only where it needs the
// result.
__global__ void update_early(float *state, const float *input, int n) {
  cudaTriggerProgrammaticLaunchCompletion();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float own = i < n ? input[i] : 0;
  cudaGridDependencySynchronize();
  if (i < n) state[i] = DECAY * state[i] + own;
}

void launch_all_early(float *state, const float *input, int n, cudaStream_t stream) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t launch{dim3((n + 255) / 256), dim3(256), 0, stream, &early, 1};
  for (int i = 0; i < LAUNCHES; i++)
    CHECK(cudaLaunchKernelEx(&launch, update_early, state, input, n));
}
#endif

// Records what `launches` sends to the stream, with its arguments as they are now.
class Graph {
public:
  Graph(cudaStream_t stream, const std::function<void()> &launches) : stream(stream) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launches();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
  }
  Graph(const Graph &) = delete;
  ~Graph() { CHECK(cudaGraphExecDestroy(executable)); }
  void replay() const { CHECK(cudaGraphLaunch(executable, stream)); }

private:
  cudaStream_t stream;
  cudaGraphExec_t executable;
};

struct Exact {
  const float *input;
  __device__ double operator()(size_t i) const {
    double state = 0;
    for (int launch = 0; launch < LAUNCHES; launch++) state = DECAY * state + input[i];
    return state;
  }
};

int main(int argc, char **argv) {
  Example example(argc, argv, {{1}, {256}, {1001}});
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  for (const auto &size : example.sizes) {
    int n = size[0];
    DeviceArray<float> state(n), input(n);
    randomize(input, 1);

    auto direct = [&] { launch_all(state, input, n, stream); };
    Graph graph(stream, direct);
    std::vector<Version> versions{{"plain", direct}, {"graph", [&] { graph.replay(); }}};
#if defined(HOPPER) && !defined(__HIP_PLATFORM_AMD__)
    Graph early(stream, [&] { launch_all_early(state, input, n, stream); });
    versions.push_back({"graph-hopper", [&] { early.replay(); }});
#endif
    Trial trial{[&] { state.clear(); }, [&] { return relative_error(state, Exact{input}); }, 1e-5};
    trial.stream = stream;
    example.compare(size, trial, versions);
  }
  CHECK(cudaStreamDestroy(stream));
  return example.status();
}
