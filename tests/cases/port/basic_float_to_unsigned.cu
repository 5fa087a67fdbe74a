// Pixels that a filter has taken below black or above white, with no clamp.
#include <cstdint>
#include <cstdio>

constexpr int count = 8;

__device__ uint8_t rounded(float level) { return static_cast<uint8_t>(roundf(level)); }

__global__ void develop(const float *levels, unsigned char *grey, uchar4 *colour, size_t *cells) {
  const int i = threadIdx.x;
  float red = levels[i], green = 2 * red;
  grey[i] = levels[i] + 0.25f;
  const unsigned short deep = green * 256;
  colour[i] = make_uchar4(red, (unsigned char)green, rounded(red), deep >> 8);
  colour[i].w += i;
  cells[i] = (size_t)floorf(red);
}

int main() {
  const float given[count] = {-300, -5.5f, -1.5f, -0.5f, 0.5f, 100, 255.25f, 300};
  float *levels;
  unsigned char *grey;
  uchar4 *colour;
  size_t *cells;
  cudaMallocManaged(&levels, sizeof given);
  cudaMallocManaged(&grey, count);
  cudaMallocManaged(&colour, count * sizeof *colour);
  cudaMallocManaged(&cells, count * sizeof *cells);
  cudaMemcpy(levels, given, sizeof given, cudaMemcpyDefault);
  develop<<<1, count>>>(levels, grey, colour, cells);
  cudaDeviceSynchronize();
  for (int i = 0; i < count; i++)
    printf("%g: %d, %d %d %d %d, %zu\n", given[i], grey[i], colour[i].x, colour[i].y, colour[i].z,
           colour[i].w, cells[i]);
  cudaFree(levels), cudaFree(grey), cudaFree(colour), cudaFree(cells);
}
