// Spin locks in their many spellings, each contended by lanes of the same warp.
#include "harness.cuh"
#include "mutex.cuh"
#include <cuda/atomic>
#include <cuda/semaphore>

struct Shared {
  int word, words[4];
  unsigned next, serving;
  Mutex mutex;
  cuda::binary_semaphore<cuda::thread_scope_device> semaphore;
  cuda::atomic<int, cuda::thread_scope_device> flag;
  volatile int total[4];
};

__device__ void add(Shared *s, int slot = 0) {
  __threadfence();
  s->total[slot] = s->total[slot] + threadIdx.x + 1;
  __threadfence();
}

__global__ void plain(Shared *s) {
  while (atomicCAS(&s->word, 0, 1));
  const int before = s->total[1];
  add(s);
  atomicExch(&s->word, 0);
  if (before != 0) s->total[2] = 1;
}

__global__ void saved_result(Shared *s) {
  int old;
  do {
    old = atomicExch(&s->word, 1);
  } while (old == 1);
  add(s);
  *(volatile int *)&s->word = 0;
}

__global__ void work_inside(Shared *s) {
  bool done = false;
  while (!done) {
    if (atomicCAS(&s->word, 0, 1) == 0) {
      add(s);
      done = true;
      atomicExch(&s->word, 0);
    }
  }
}

__global__ void test_first(Shared *s) {
  int *lock = s->words + threadIdx.x % 4;
  for (;;) {
    while (*(volatile int *)lock != 0) __nanosleep(20);
    if (atomicCAS(lock, 0, threadIdx.x + 1) == 0) break;
  }
  add(s, threadIdx.x % 4);
  atomicExch(lock, 0);
}

__global__ void leaves_early(Shared *s) {
  for (int round = 0; round < 4; round++) {
    while (atomicOr(&s->word, 1) & 1) {
    }
    add(s, round);
    if (threadIdx.x % 5 == round) {
      atomicAnd(&s->word, ~1);
      if (round == 1) continue;
      if (round == 2) break;
      return;
    }
    add(s);
    atomicAnd(&s->word, ~1);
  }
}

__global__ void ticket(Shared *s) {
  const unsigned mine = atomicAdd(&s->next, 1);
  while (atomicAdd(&s->serving, 0) != mine) {
  }
  add(s);
  atomicAdd(&s->serving, 1);
}

__device__ void take(int *lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
}
__device__ void give(int *lock) { atomicExch(lock, 0); }

__global__ void two_locks(Shared *s) {
  const int first = threadIdx.x % 3, second = first + 1;
  take(&s->words[first]);
  take(&s->words[second]);
  add(s, first);
  add(s, second);
  give(&s->words[second]);
  give(&s->words[first]);
}

__global__ void methods(Shared *s) {
  if (threadIdx.x % 2 == 0) {
    s->mutex.lock();
    add(s);
    s->mutex.unlock();
  }
}

__global__ void scoped(Shared *s) {
  Guard guard(s->mutex);
  add(s);
}

#define LOCK(word) while (atomicCAS(word, 0, 1) != 0)
#define UNLOCK(word) atomicExch(word, 0)

__global__ void macros(Shared *s) {
  __shared__ int word;
  if (threadIdx.x == 0) word = 0;
  __syncthreads();
  LOCK(&word);
  add(s, blockIdx.x);
  UNLOCK(&word);
  __syncthreads();
}

__global__ void library(Shared *s) {
  s->semaphore.acquire();
  add(s);
  s->semaphore.release();

  int expected = 0;
  while (!s->flag.compare_exchange_weak(expected, 1, cuda::memory_order_acquire)) expected = 0;
  add(s, 1);
  s->flag.store(0, cuda::memory_order_release);
}

int main() {
  void (*const kernels[])(Shared *) = {plain,        saved_result, work_inside, test_first,
                                       leaves_early, ticket,       two_locks,   methods,
                                       scoped,       macros,       library};
  for (auto kernel : kernels) {
    Shared *s = buffer<Shared>(1);
    s->semaphore.release();
    kernel<<<2, 80>>>(s);
    finish();
    printf("%d %d %d %d\n", s->total[0], s->total[1], s->total[2], s->total[3]);
  }
}
