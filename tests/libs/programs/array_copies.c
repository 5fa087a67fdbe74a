// Copies into, out of and between arrays, from plain C. Each is checked against the same copy done
// by hand, and the exit status counts the checks that failed.
#include <cuda_runtime.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 7, HEIGHT = 5, DEPTH = 3, ROW = WIDTH * sizeof(int) };

static int failures;
static int source[DEPTH][HEIGHT][WIDTH];

#define EXPECT(condition) failures += !(condition) && printf("line %d failed\n", __LINE__)
#define SUCCEEDS(call) EXPECT((call) == cudaSuccess)

static void test_flat(const struct cudaChannelFormatDesc *format) {
  int expected[HEIGHT][WIDTH], found[HEIGHT][WIDTH];
  cudaArray_t array;
  SUCCEEDS(cudaMallocArray(&array, format, WIDTH, HEIGHT, 0));
  SUCCEEDS(cudaMemcpy2DToArray(array, 0, 0, source, ROW, ROW, HEIGHT, cudaMemcpyHostToDevice));
  memcpy(expected, source, sizeof expected);

  SUCCEEDS(cudaMemcpyToArray(array, 8, 1, source[1], 40, cudaMemcpyHostToDevice));
  memcpy((char *)expected + ROW + 8, source[1], 40);
  SUCCEEDS(cudaMemcpy2DArrayToArray(array, 4, 3, array, 12, 0, 8, 2, cudaMemcpyDeviceToDevice));
  for (int y = 0; y < 2; y++) memcpy(&expected[3 + y][1], &expected[y][3], 8);

  SUCCEEDS(cudaMemcpy2DFromArray(found, ROW, array, 0, 0, ROW, HEIGHT, cudaMemcpyDeviceToHost));
  EXPECT(memcmp(found, expected, sizeof found) == 0);
  SUCCEEDS(cudaMemcpyFromArray(found, array, 4, 2, 48, cudaMemcpyDeviceToHost));
  EXPECT(memcmp(found, (char *)expected + 2 * ROW + 4, 48) == 0);

  EXPECT(cudaMemcpy2DToArray(array, 0, 4, source, ROW, ROW, 2, cudaMemcpyHostToDevice) !=
         cudaSuccess);
  EXPECT(cudaMemcpyToArray(array, 4, 4, source, ROW, cudaMemcpyHostToDevice) != cudaSuccess);
  SUCCEEDS(cudaFreeArray(array));
}

static void test_solid(const struct cudaChannelFormatDesc *format) {
  int found[2][3][4];
  struct cudaMemcpy3DParms in = {0}, out = {0};
  in.extent = make_cudaExtent(WIDTH, HEIGHT, DEPTH);
  SUCCEEDS(cudaMalloc3DArray(&in.dstArray, format, in.extent, 0));
  in.srcPtr = make_cudaPitchedPtr(source, ROW, WIDTH, HEIGHT);
  in.kind = cudaMemcpyHostToDevice;
  SUCCEEDS(cudaMemcpy3D(&in));

  out.srcArray = in.dstArray;
  out.srcPos = make_cudaPos(2, 1, 1);
  out.dstPtr = make_cudaPitchedPtr(found, sizeof found[0][0], 4, 3);
  out.extent = make_cudaExtent(4, 3, 2);
  out.kind = cudaMemcpyDeviceToHost;
  SUCCEEDS(cudaMemcpy3DAsync(&out, 0));
  SUCCEEDS(cudaDeviceSynchronize());
  for (int z = 0; z < 2; z++)
    for (int y = 0; y < 3; y++)
      EXPECT(memcmp(found[z][y], &source[z + 1][y + 1][2], sizeof found[z][y]) == 0);

  out.srcPos.x = 4;
  EXPECT(cudaMemcpy3D(&out) != cudaSuccess);
  SUCCEEDS(cudaFreeArray(in.dstArray));
}

int main(void) {
  for (int i = 0; i < DEPTH * HEIGHT * WIDTH; i++)
    source[i / WIDTH / HEIGHT][i / WIDTH % HEIGHT][i % WIDTH] = i;
  const struct cudaChannelFormatDesc format = {32, 0, 0, 0, cudaChannelFormatKindSigned};
  test_flat(&format);
  test_solid(&format);
  return failures;
}
