// Uses the runtime as programs do. Each case is run by name, and prints what it finds wrong.
#include <hip/hip_runtime.h>

#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstring>
#include <thread>

extern "C" __device__ void __ockl_grid_sync();

static std::atomic<int> failures;

static void expect(bool holds, const char *text, int line) {
  if (!holds) printf("line %d: %s\n", line, text), failures++;
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == hipSuccess)
#define FAILS(call, error) EXPECT((call) == (error) && hipGetLastError() == (error))

__device__ int table[4] = {1, 2, 3, 4};
__device__ int *table_end = table + 4;
__constant__ int factor;
__managed__ int shared_count = 7;

extern "C" __global__ void add(int *values, int amount) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void read_variables(int *out) { *out = table_end[-1] * factor + shared_count++; }

__global__ void wait_for_flag(volatile int *flag) {
  while (flag[0] == 0) continue;
  flag[1] = flag[0] + 1;
}

__global__ void __launch_bounds__(128) reverse(int *values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void pass_along(int *values) {
  if (threadIdx.x == 0) values[blockIdx.x] = blockIdx.x;
  __ockl_grid_sync();
  if (threadIdx.x == 0) values[gridDim.x + blockIdx.x] = values[(blockIdx.x + 1) % gridDim.x];
}

__global__ void greet(int value) {
  printf("%d %5.2f|%-4s|%c %llx %hhd %*d %% %s\n", value, 2.5, "ab", 'z', 1ull << 40, 511, 3, 7,
         "a string that is too long for the seven words of one packet to hold it all");
}

__global__ void use_heap(int *sums) {
  int count = threadIdx.x % 2 ? 4 : 2000;
  int *volatile block = static_cast<int *>(malloc(count * sizeof(int)));
  block[0] = block[count - 1] = threadIdx.x;
  sums[threadIdx.x] = block[0] + block[count - 1];
  free(block);
}

__global__ void store_at(int *values, size_t index) {
  if (blockIdx.x == 2 && threadIdx.x == 70) values[index] = 1; // wild store
}

__global__ void insist(int value) {
  assert(value == 1); // failed assert
}

__global__ void never_ends(volatile int *flag) {
  while (*flag == 0) continue; // endless wait
}

static int *zeros(size_t count) {
  int *values = nullptr;
  OK(hipMalloc(&values, count * sizeof(int)));
  OK(hipMemset(values, 0, count * sizeof(int)));
  return values;
}

static int peek(const int *value) {
  int copy = -1;
  OK(hipMemcpy(&copy, value, sizeof copy, hipMemcpyDefault));
  return copy;
}

static void memory() {
  int *values, host[64] = {};
  OK(hipMalloc(&values, sizeof host));
  EXPECT(peek(values) != 0 && reinterpret_cast<size_t>(values) % 256 == 0);
  OK(hipMemsetD32(values, 9, 63));
  EXPECT(peek(values + 62) == 9 && peek(values + 63) != 9);
  FAILS(hipMemcpy(host, values + 1, sizeof host, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  FAILS(hipMemset(host, 0, 4), hipErrorInvalidValue);
  FAILS(hipFree(values + 1), hipErrorInvalidValue);
  OK(hipFree(values));
  FAILS(hipFree(values), hipErrorInvalidValue);
  FAILS(hipMemcpy(host, values, 4, hipMemcpyDefault), hipErrorInvalidValue);
  EXPECT(hipMalloc(&values, size_t{1} << 50) == hipErrorOutOfMemory && !values);
  OK(hipDeviceSynchronize());
  EXPECT(hipGetLastError() == hipErrorOutOfMemory && hipGetLastError() == hipSuccess);

  size_t pitch;
  int rows[3][5] = {{}, {}, {0, 0, 0, 0, 42}};
  OK(hipMallocPitch(reinterpret_cast<void **>(&values), &pitch, sizeof *rows, 3));
  OK(hipMemcpy2D(values, pitch, rows, sizeof *rows, sizeof *rows, 3, hipMemcpyHostToDevice));
  EXPECT(peek(values + 2 * pitch / sizeof(int) + 4) == 42);
  FAILS(hipMemcpy2D(values, 4, rows, 8, 8, 2, hipMemcpyHostToDevice), hipErrorInvalidPitchValue);

  hipMemcpy3DParms box = {};
  OK(hipMalloc3D(&box.srcPtr, make_hipExtent(8, 3, 2)));
  OK(hipMemset3D(box.srcPtr, 0, make_hipExtent(8, 3, 2)));
  OK(hipMemset(static_cast<char *>(box.srcPtr.ptr) + 5 * box.srcPtr.pitch + 4, 1, 1));
  box.srcPos = make_hipPos(4, 1, 1);
  box.dstPtr = make_hipPitchedPtr(host, 4, 4, 2);
  box.extent = make_hipExtent(4, 2, 1);
  box.kind = hipMemcpyDeviceToHost;
  OK(hipMemcpy3D(&box));
  EXPECT(host[0] == 0 && host[1] == 1);

  hipPointerAttribute_t about;
  OK(hipHostRegister(host, sizeof host, 0));
  FAILS(hipHostRegister(host + 1, 4, 0), hipErrorHostMemoryAlreadyRegistered);
  add<<<1, 64>>>(host, 2);
  OK(hipPointerGetAttributes(&about, host));
  OK(hipHostUnregister(host));
  EXPECT(host[63] == 2 && about.type == hipMemoryTypeHost);
  OK(hipMallocManaged(&values, 4));
  OK(hipPointerGetAttributes(&about, values));
  EXPECT(about.isManaged);
}

static void symbols() {
  int *out = zeros(1), ten = 10, second = 0;
  OK(hipMemcpyToSymbol(HIP_SYMBOL(factor), &ten, sizeof ten));
  read_variables<<<1, 1>>>(out);
  EXPECT(peek(out) == 47 && shared_count == 8);
  OK(hipMemcpyFromSymbol(&second, HIP_SYMBOL(table), 4, 4));
  EXPECT(second == 2);
  FAILS(hipMemcpyFromSymbol(&second, HIP_SYMBOL(table), 4, 13), hipErrorInvalidValue);
  FAILS(hipMemcpyToSymbol(&second, &ten, 4), hipErrorInvalidSymbol);
  OK(hipDeviceReset());
  OK(hipMemcpyFromSymbol(&second, HIP_SYMBOL(factor), 4));
  EXPECT(second == 0);
}

static void launches() {
  int *values = zeros(128), blocks = 0;
  add<<<1, 1>>>(values, 5);
  reverse<<<1, 128, 512>>>(values);
  EXPECT(peek(values + 127) == 5);
  FAILS((add<<<1, 1025>>>(values, 1), hipPeekAtLastError()), hipErrorInvalidConfiguration);
  FAILS((add<<<1 << 23, 512>>>(values, 1), hipPeekAtLastError()), hipErrorInvalidConfiguration);
  FAILS((reverse<<<1, 64, 65537>>>(values), hipPeekAtLastError()), hipErrorInvalidValue);
  FAILS((reverse<<<1, 256, 1024>>>(values), hipPeekAtLastError()), hipErrorLaunchFailure);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 128, 20000));
  EXPECT(blocks == 3);

  void *arguments[] = {&values};
  OK(hipLaunchCooperativeKernel(pass_along, 20, 128, arguments, 0, nullptr));
  EXPECT(peek(values + 20) == 1 && peek(values + 39) == 0);
  FAILS(hipLaunchCooperativeKernel(pass_along, 304 * 2 + 1, 1024, arguments, 0, nullptr),
        hipErrorCooperativeLaunchTooLarge);
  use_heap<<<1, 70>>>(values);
  EXPECT(peek(values + 68) == 136 && peek(values + 69) == 138);
}

static void streams() {
  int *flag, *value = zeros(1);
  hipStream_t first, second;
  hipEvent_t start, done;
  OK(hipHostMalloc(&flag, 8));
  OK(hipStreamCreate(&first));
  OK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&done));
  OK(hipEventRecord(start, first));
  wait_for_flag<<<1, 1, 0, first>>>(flag);
  OK(hipEventRecord(done, first));
  OK(hipStreamWaitEvent(second, done, 0));
  OK(hipMemcpyAsync(value, flag + 1, 4, hipMemcpyHostToDevice, second));
  EXPECT(hipStreamQuery(second) == hipErrorNotReady && hipStreamQuery(nullptr) == hipErrorNotReady);
  EXPECT(hipEventQuery(done) == hipErrorNotReady && hipGetLastError() == hipSuccess);
  __atomic_store_n(flag, 41, __ATOMIC_RELEASE);
  OK(hipStreamSynchronize(second));
  float elapsed = 0;
  OK(hipEventElapsedTime(&elapsed, start, done));
  EXPECT(peek(value) == 42 && elapsed > 0);

  static std::atomic<bool> go;
  OK(hipLaunchHostFunc(
      first,
      [](void *) {
        while (!go) std::this_thread::yield();
      },
      nullptr));
  add<<<1, 1, 0, first>>>(value, 1);
  OK(hipStreamDestroy(first));
  go = true;
  EXPECT(peek(value) == 43); // the legacy stream waits for the blocking one

  std::thread threads[4];
  for (auto &thread : threads)
    thread = std::thread([] {
      int *own = zeros(1);
      for (int i = 0; i < 50; i++) add<<<1, 1, 0, hipStreamPerThread>>>(own, 2);
      EXPECT(peek(own) == 100);
    });
  for (auto &thread : threads) thread.join();
}

static void pools() {
  hipMemPool_t pool;
  int *values;
  uint64_t used = 0;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMallocAsync(&values, 4096, nullptr));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  EXPECT(used == 4096);
  OK(hipFreeAsync(values, nullptr));
  OK(hipStreamSynchronize(nullptr));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  EXPECT(used == 0);

  hipMemAllocationProp where = {};
  where.type = hipMemAllocationTypePinned;
  where.location.type = hipMemLocationTypeDevice;
  hipMemAccessDesc access = {where.location, hipMemAccessFlagsProtReadWrite};
  hipMemGenericAllocationHandle_t page;
  OK(hipMemCreate(&page, 4096, &where, 0));
  OK(hipMemAddressReserve(reinterpret_cast<void **>(&values), 8192, 1 << 21, nullptr, 0));
  OK(hipMemMap(values, 4096, 0, page, 0));
  OK(hipMemMap(values + 1024, 4096, 0, page, 0));
  OK(hipMemSetAccess(values, 8192, &access, 1));
  OK(hipMemRelease(page));
  OK(hipMemset(values, 0, 8192));
  add<<<1, 1>>>(values, 3);
  EXPECT(peek(values + 1024) == 3);
  OK(hipMemUnmap(values, 8192));
  OK(hipMemAddressFree(values, 8192));
}

static void capture() {
  int *values = zeros(2), *scratch;
  hipStream_t main, side;
  hipEvent_t event;
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamCreate(&main));
  OK(hipStreamCreate(&side));
  OK(hipEventCreate(&event));
  OK(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
  add<<<1, 1, 0, main>>>(values, 1);
  OK(hipEventRecord(event, main));
  OK(hipStreamWaitEvent(side, event, 0));
  OK(hipMallocAsync(&scratch, 4, side));
  OK(hipMemcpyAsync(scratch, values, 4, hipMemcpyDeviceToDevice, side));
  OK(hipMemcpyAsync(values + 1, scratch, 4, hipMemcpyDeviceToDevice, side));
  OK(hipFreeAsync(scratch, side));
  OK(hipEventRecord(event, side));
  OK(hipStreamWaitEvent(main, event, 0));
  OK(hipStreamEndCapture(main, &graph));
  EXPECT(peek(values) == 0);
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  for (int i = 0; i < 3; i++) OK(hipGraphLaunch(executable, main));
  EXPECT(peek(values + 1) == 3);
  OK(hipGraphExecDestroy(executable));

  OK(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
  FAILS(hipMalloc(&scratch, 4), hipErrorStreamCaptureUnsupported);
  FAILS(hipStreamEndCapture(main, &graph), hipErrorStreamCaptureInvalidated);
  OK(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
  OK(hipEventRecord(event, main));
  OK(hipStreamWaitEvent(side, event, 0));
  add<<<1, 1, 0, side>>>(values, 1);
  FAILS(hipStreamEndCapture(main, &graph), hipErrorStreamCaptureUnjoined);
}

static void graphs() {
  int *value = zeros(1), amount = 5, result = 0;
  void *arguments[] = {&value, &amount};
  hipKernelNodeParams kernel = {dim3(1), nullptr,   reinterpret_cast<void *>(add),
                                dim3(1), arguments, 0};
  hipMemsetParams fill = {value, 4, 1, 0, 100, 1};
  hipGraph_t graph, outer;
  hipGraphNode_t copying, adding, filling, child, culprit;
  hipGraphExec_t executable;
  auto run = [&] {
    OK(hipGraphLaunch(executable, nullptr));
    OK(hipDeviceSynchronize());
    return result;
  };
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemcpyNode1D(&copying, graph, nullptr, 0, &result, value, 4, hipMemcpyDefault));
  OK(hipGraphAddMemsetNode(&filling, graph, nullptr, 0, &fill));
  OK(hipGraphAddKernelNode(&adding, graph, &filling, 1, &kernel));
  OK(hipGraphAddDependencies(graph, &adding, &copying, 1));
  amount = 6;
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  EXPECT(run() == 105);
  OK(hipGraphExecKernelNodeSetParams(executable, adding, &kernel));
  EXPECT(run() == 106);
  OK(hipGraphNodeSetEnabled(executable, filling, 0));
  EXPECT(run() == 112);
  hipGraphExecUpdateResult why;
  OK(hipGraphExecUpdate(executable, graph, &culprit, &why));
  EXPECT(run() == 117);

  OK(hipGraphCreate(&outer, 0));
  OK(hipGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
  FAILS(hipGraphExecUpdate(executable, outer, &culprit, &why), hipErrorGraphExecUpdateFailure);
  EXPECT(why == hipGraphExecUpdateErrorTopologyChanged);
  OK(hipGraphInstantiate(&executable, outer, nullptr, nullptr, 0));
  EXPECT(run() == 105);
  OK(hipGraphAddDependencies(graph, &copying, &filling, 1));
  FAILS(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0), hipErrorInvalidValue);
}

static void modules() {
  int *value = zeros(1), amount = 4, *global;
  hipModule_t module;
  hipFunction_t function;
  size_t size;
  FAILS(hipModuleLoad(&module, "no such file"), hipErrorFileNotFound);
  FAILS(hipModuleLoadData(&module, "these bytes are no code object"), hipErrorInvalidImage);
  OK(hipModuleLoad(&module, "/proc/self/exe"));
  FAILS(hipModuleGetFunction(&function, module, "absent"), hipErrorNotFound);
  OK(hipModuleGetFunction(&function, module, "add"));
  void *arguments[] = {&value, &amount};
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  struct {
    int *values, amount;
  } packed = {value, 30};
  size = sizeof packed;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(peek(value) == 34);
  OK(hipModuleGetGlobal(reinterpret_cast<void **>(&global), &size, module, "table"));
  EXPECT(size == 16 && peek(global + 2) == 3);
  OK(hipModuleUnload(module));
}

static void devices() {
  hipDeviceProp_t device;
  int lanes = 0, ten = 10, *near = zeros(1);
  OK(hipGetDeviceProperties(&device, 1));
  OK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 1));
  EXPECT(lanes == 64 && device.sharedMemPerBlock == 65536 &&
         !strncmp(device.gcnArchName, "gfx942", 6));
  FAILS(hipSetDevice(2), hipErrorInvalidDevice);
  OK(hipMemcpyToSymbol(HIP_SYMBOL(factor), &ten, sizeof ten));
  OK(hipSetDevice(1));
  OK(hipMemcpyFromSymbol(&ten, HIP_SYMBOL(factor), sizeof ten));
  EXPECT(ten == 0);
  int *far = zeros(1);
  OK(hipDeviceEnablePeerAccess(0, 0));
  FAILS(hipDeviceEnablePeerAccess(0, 0), hipErrorPeerAccessAlreadyEnabled);
  add<<<1, 1>>>(near, 8);
  OK(hipMemcpyPeer(far, 1, near, 0, 4));
  EXPECT(peek(far) == 8);
}

static void printing() {
  greet<<<1, 1>>>(-3);
  puts("host first");
  OK(hipDeviceSynchronize());
  greet<<<1, 1>>>(4); // printed at exit
}

static void unimplemented() {
  hipIpcMemHandle_t handle;
  FAILS(hipIpcGetMemHandle(&handle, zeros(1)), hipErrorNotSupported);
}

static void wild() { store_at<<<4, 128>>>(zeros(1), 1 << 26); }
static void host_pointer() { store_at<<<4, 128>>>(static_cast<int *>(calloc(1, 4)), 0); }
static void assertion() { insist<<<1, 1>>>(2); }
static void deadlock() { never_ends<<<1, 1>>>(zeros(1)); }

static void foreign() {
  int *values = zeros(1);
  OK(hipSetDevice(1));
  store_at<<<4, 128>>>(values, 0);
}

int main(int, char **argv) {
#define CASE(name)                                                                                 \
  if (!strcmp(argv[1], #name)) return name(), failures != 0
  CASE(memory);
  CASE(symbols);
  CASE(launches);
  CASE(streams);
  CASE(pools);
  CASE(capture);
  CASE(graphs);
  CASE(modules);
  CASE(devices);
  CASE(printing);
  CASE(unimplemented);
  CASE(wild);
  CASE(host_pointer);
  CASE(assertion);
  CASE(deadlock);
  CASE(foreign);
  return 2;
}
