// The whole solve in one cooperative kernel. A block loads a tile into registers, takes it through
// several steps, and stores what is still right: each step spoils one more ring of cells, so tiles
// overlap by that many. The grid then meets at a barrier, once for each such pass over memory.
#pragma once

#include <cooperative_groups.h>

#include <algorithm>

constexpr int PASS_STEPS = 8; // A multiple of 4, which keeps tiles on 16 bytes.
constexpr int WARPS = 8;
constexpr int ROWS = 8; // A lane holds four columns of this many rows.
constexpr int KEPT_WIDTH = 32 * 4 - 2 * PASS_STEPS, KEPT_HEIGHT = WARPS * ROWS - 2 * PASS_STEPS;

struct Patch {
  float4 rows[ROWS];
  int x, y;
};

// The first and last row of each warp. Steps alternate between two sets, so one barrier is enough.
struct Seams {
  float4 top[2][WARPS][32], bottom[2][WARPS][32];
};

__device__ inline float mean(float left, float right, float above, float below) {
  return 0.25f * ((left + right) + (above + below));
}

// INSIDE says that the tile touches no border and that its rows start on 16 bytes.
template <bool INSIDE>
__device__ void take_step(Patch &patch, Seams &seams, int set, int width, int height) {
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  seams.top[set][warp][lane] = patch.rows[0];
  seams.bottom[set][warp][lane] = patch.rows[ROWS - 1];
  __syncthreads();
  float4 above = seams.bottom[set][max(warp - 1, 0)][lane];
  const float4 under = seams.top[set][min(warp + 1, WARPS - 1)][lane];
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const float4 old = patch.rows[r], below = r + 1 < ROWS ? patch.rows[r + 1] : under;
    float left = __shfl_up_sync(0xffffffff, old.w, 1);
    float right = __shfl_down_sync(0xffffffff, old.x, 1);
    auto moves = [&](int column) {
      int x = patch.x + column, y = patch.y + r;
      return INSIDE || (x > 0 && x < width - 1 && y > 0 && y < height - 1);
    };
    patch.rows[r] = {moves(0) ? mean(left, old.y, above.x, below.x) : old.x,
                     moves(1) ? mean(old.x, old.z, above.y, below.y) : old.y,
                     moves(2) ? mean(old.y, old.w, above.z, below.z) : old.z,
                     moves(3) ? mean(old.z, right, above.w, below.w) : old.w};
    above = old;
  }
}

template <bool INSIDE>
__device__ void advance_tile(const float *from, float *to, int left, int top, int width, int height,
                             int steps, Seams &seams) {
  const int column = threadIdx.x % 32 * 4, row = threadIdx.x / 32 * ROWS;
  Patch patch;
  patch.x = left + column, patch.y = top + row;
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const float *line =
        from + size_t(INSIDE ? patch.y + r : max(min(patch.y + r, height - 1), 0)) * width;
    auto cell = [&](int i) { return line[max(min(patch.x + i, width - 1), 0)]; };
    patch.rows[r] = INSIDE ? *reinterpret_cast<const float4 *>(line + patch.x)
                           : float4{cell(0), cell(1), cell(2), cell(3)};
  }

  __syncthreads(); // The last tile's seams may still be in use.
  for (int step = 0; step < steps; step++) take_step<INSIDE>(patch, seams, step % 2, width, height);

  if (column < PASS_STEPS || column >= PASS_STEPS + KEPT_WIDTH) return;
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    if (row + r < PASS_STEPS || row + r >= PASS_STEPS + KEPT_HEIGHT) continue;
    float *cells = to + size_t(patch.y + r) * width + patch.x;
    if (INSIDE) {
      *reinterpret_cast<float4 *>(cells) = patch.rows[r];
    } else if (patch.y + r < height) {
      if (patch.x < width) cells[0] = patch.rows[r].x;
      if (patch.x + 1 < width) cells[1] = patch.rows[r].y;
      if (patch.x + 2 < width) cells[2] = patch.rows[r].z;
      if (patch.x + 3 < width) cells[3] = patch.rows[r].w;
    }
  }
}

__host__ __device__ inline int pieces(int length, int piece) {
  return (length + piece - 1) / piece;
}

__global__ void __launch_bounds__(32 * WARPS, 2)
    jacobi_solve(const float *from, float *to, float *spare, int width, int height, int steps) {
  __shared__ Seams seams;
  const int across = pieces(width, KEPT_WIDTH), tiles = across * pieces(height, KEPT_HEIGHT);
  for (int passes = pieces(steps, PASS_STEPS); passes > 0; passes--, steps -= PASS_STEPS) {
    float *next = passes % 2 ? to : spare;
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      int left = tile % across * KEPT_WIDTH - PASS_STEPS;
      int top = tile / across * KEPT_HEIGHT - PASS_STEPS;
      int now = min(steps, PASS_STEPS);
      if (width % 4 == 0 && left > 0 && top > 0 && left + 128 < width &&
          top + WARPS * ROWS < height)
        advance_tile<true>(from, next, left, top, width, height, now, seams);
      else
        advance_tile<false>(from, next, left, top, width, height, now, seams);
    }
    cooperative_groups::this_grid().sync();
    from = next;
  }
}

// Gives jacobi_plain's result, bit for bit. The arrays must start on 16 bytes.
inline cudaError_t jacobi_cooperative(const float *from, float *to, float *spare, int width,
                                      int height, int steps, int units) {
  int resident; // A grid barrier needs every block to be on the GPU at once.
  cudaError_t status =
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, jacobi_solve, 32 * WARPS, 0);
  if (status != cudaSuccess) return status;
  int blocks = std::min(resident * units, pieces(width, KEPT_WIDTH) * pieces(height, KEPT_HEIGHT));
  void *arguments[] = {&from, &to, &spare, &width, &height, &steps};
  return cudaLaunchCooperativeKernel(jacobi_solve, blocks, 32 * WARPS, arguments, 0, nullptr);
}
