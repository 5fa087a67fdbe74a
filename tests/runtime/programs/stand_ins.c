// Calls the stand-in libraries through ROCm's own headers, and prints what it finds wrong.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hipblas/hipblas.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
  ((condition) ? 0 : (printf("line %d: %s\n", __LINE__, #condition), failures++))

// The headers of hipRAND and RCCL need C++.
int hiprandCreateGenerator(void **generator, int kind);
int hiprandSetGeneratorOffset(void *generator, unsigned long long offset);
int hiprandGenerateUniform(void *generator, float *out, size_t count);
int hiprandGenerateNormal(void *generator, float *out, size_t count, float mean, float deviation);
int ncclCommInitAll(void **communicators, int count, const int *devices);
int ncclGroupStart(void), ncclGroupEnd(void);
int ncclAllReduce(const void *from, void *to, size_t count, int type, int how, void *communicator,
                  void *stream);
int ncclAllGather(const void *from, void *to, size_t count, int type, void *communicator,
                  void *stream);
int ncclSend(const void *from, size_t count, int type, int peer, void *communicator, void *stream);
int ncclRecv(void *to, size_t count, int type, int peer, void *communicator, void *stream);

enum { PSEUDO_DEFAULT = 400, NCCL_FLOAT = 7, NCCL_SUM = 0, DRAWS = 20000 };

static int failures;

static void *managed(const void *values, size_t size) {
  void *copy = NULL;
  EXPECT(!hipMallocManaged(&copy, size, hipMemAttachGlobal));
  return values ? memcpy(copy, values, size) : copy;
}

#define FLOATS(...) managed((float[]){__VA_ARGS__}, sizeof(float[]){__VA_ARGS__})

static void blas(int with_host_pointer) {
  hipblasHandle_t handle;
  float one = 1, two = 2, dot, *a = FLOATS(1, 2, 3, 4, 5, 6), *b = FLOATS(1, 0, -1),
        *c = FLOATS(10, 20);
  int largest;
  EXPECT(!hipblasCreate(&handle));
  if (with_host_pointer) hipblasSscal(handle, 1, &two, &one, 1);
  EXPECT(!hipblasSgemm(handle, HIPBLAS_OP_T, HIPBLAS_OP_N, 2, 1, 3, &one, a, 3, b, 3, &two, c, 2));
  EXPECT(c[0] == 18 && c[1] == 38);
  EXPECT(!hipblasSgemv(handle, HIPBLAS_OP_N, 2, 3, &one, a, 2, b, 1, &one, c, 1));
  EXPECT(c[0] == 14 && c[1] == 34);
  EXPECT(!hipblasSdot(handle, 3, a, 2, b, 1, &dot) && dot == -4);
  EXPECT(!hipblasIsamax(handle, 6, a, 1, &largest) && largest == 6);
  EXPECT(hipblasSgemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, 2, 1, 3, &one, a, 1, b, 3, &two, c, 2) ==
         HIPBLAS_STATUS_INVALID_VALUE);

  _Float16 halves[] = {1, 2, 3, 4}, *h = managed(halves, sizeof halves);
  EXPECT(!hipblasGemmStridedBatchedEx(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, 1, 1, 2, &two, h,
                                      HIP_R_16F, 1, 2, h, HIP_R_16F, 2, 0, &one, c, HIP_R_32F, 1, 1,
                                      2, HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT));
  EXPECT(c[0] == 24 && c[1] == 56);
  EXPECT(!hipblasDestroy(handle));
}

static void random_numbers(void) {
  void *generator;
  float *draws = managed(NULL, DRAWS * sizeof(float)), *again = FLOATS(0);
  double sum = 0, squares = 0;
  EXPECT(!hiprandCreateGenerator(&generator, PSEUDO_DEFAULT) &&
         !hiprandGenerateUniform(generator, draws, DRAWS));
  EXPECT(!hiprandSetGeneratorOffset(generator, 5) && !hiprandGenerateUniform(generator, again, 1));
  EXPECT(*again == draws[5] && *again != draws[6] && *again > 0 && *again <= 1);
  EXPECT(!hiprandGenerateNormal(generator, draws, DRAWS, 3, 2));
  for (int i = 0; i < DRAWS; i++) sum += draws[i], squares += (draws[i] - 3) * (draws[i] - 3);
  EXPECT(fabs(sum / DRAWS - 3) < 0.06 && fabs(squares / DRAWS - 4) < 0.2);
}

static void collectives(void) {
  void *ranks[2];
  float *data[] = {FLOATS(1, 2), FLOATS(10, 20)}, *gathered[] = {FLOATS(5, 0), FLOATS(0, 7)},
        *got = FLOATS(0);
  EXPECT(!ncclCommInitAll(ranks, 2, NULL) && !ncclGroupStart());
  for (int i = 0; i < 2; i++) {
    EXPECT(!ncclAllReduce(data[i], data[i], 2, NCCL_FLOAT, NCCL_SUM, ranks[i], NULL));
    EXPECT(!ncclAllGather(gathered[i] + i, gathered[i], 1, NCCL_FLOAT, ranks[i], NULL));
  }
  EXPECT(!ncclRecv(got, 1, NCCL_FLOAT, 1, ranks[0], NULL) &&
         !ncclSend(data[1], 1, NCCL_FLOAT, 0, ranks[1], NULL));
  EXPECT(!ncclGroupEnd());
  EXPECT(data[0][1] == 22 && data[1][0] == 11 && gathered[0][1] == 7 && gathered[1][0] == 5 &&
         *got == 11);
}

static void runtime_compilation(void) {
  const char *header = "#define FACTOR 3", *name = "deep/factor.h", *lowered = "";
  const char *source = "#include \"deep/factor.h\"\n"
                       "template <class T> __global__ void scale(T *x) { *x *= FACTOR + MORE; }";
  static char code[1 << 16];
  float *value = FLOATS(2);
  hiprtcProgram program;
  hipModule_t module;
  hipFunction_t function;
  EXPECT(!hiprtcCreateProgram(&program, source, "scale.cu", 1, &header, &name));
  EXPECT(!hiprtcAddNameExpression(program, "scale<float>"));
  EXPECT(!hiprtcCompileProgram(program, 1, (const char *[]){"-DMORE=1"}));
  EXPECT(!hiprtcGetLoweredName(program, "scale<float>", &lowered) && !hiprtcGetCode(program, code));
  EXPECT(!hipModuleLoadData(&module, code) && !hipModuleGetFunction(&function, module, lowered));
  EXPECT(!hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&value}, NULL));
  EXPECT(!hipDeviceSynchronize() && *value == 8 && !hiprtcDestroyProgram(&program));
}

int main(int argc, char **argv) {
  blas(argc > 1 && !strcmp(argv[1], "host-pointer"));
  random_numbers();
  collectives();
  runtime_compilation();
  return failures != 0;
}
