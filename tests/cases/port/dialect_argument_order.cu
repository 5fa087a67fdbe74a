// Host calls whose arguments draw numbers, which gcc works out from the last to the first.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#define DIGIT (rand() % 10)

static unsigned state = 1;
static int roll() { return (state = state * 1664525u + 1013904223u) >> 24; }

struct Ball {
  float2 at;
  int size;
  Ball(float2 at, int size) : at(at), size(size) {}
};

__device__ unsigned step(unsigned &seed) { return seed = seed * 69069u + 1; }
__device__ void show(unsigned a, unsigned b) { printf("%u %u\n", a, b); }
__global__ void in_order(unsigned seed) { show(step(seed), step(seed)); }

int main() {
  const float3 point = make_float3(rand() % 100, 0, (float)(rand() % 100));
  printf("%g %g %g\n", point.x, point.y, point.z);
  printf("%d %s %d %d\n", DIGIT, "then", DIGIT, DIGIT);

  Ball first(make_float2(roll(), roll()), roll());
  std::vector<Ball> balls = {first};
  std::mt19937 engine(5);
  std::uniform_int_distribution<int> side(1, 1000);
  balls.emplace_back(make_float2(side(engine), side(engine)), engine() % 50);
  for (const Ball &ball : balls) printf("%g %g %d\n", ball.at.x, ball.at.y, ball.size);

  const int2 listed = {roll(), roll()};
  printf("%d %d\n", listed.x, listed.y);
  in_order<<<1, 1>>>(3);
  cudaDeviceSynchronize();
}
