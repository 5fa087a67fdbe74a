// Rarer spellings of a lock. Every kernel adds 1 for each thread, which must come to 160.
#include "harness.cuh"
#include <cuda/atomic>
#include <initializer_list>

__device__ void add(volatile int *total) {
  __threadfence();
  *total = *total + 1;
  __threadfence();
}

__global__ void with_goto(int *word) {
again:
  if (atomicCAS(word, 0, 1) != 0) goto again;
  add(word + 1);
  atomicExch(word, 0);
}

__global__ void with_a_counter(int *word) {
  while (atomicAdd(word, 1) != 0) atomicSub(word, 1);
  add(word + 1);
  atomicSub(word, 1);
}

__global__ void with_maximum(int *word) {
  while (atomicMax(word, 1) == 1) continue;
  add(word + 1);
  *(volatile int *)word = 0;
}

__global__ void with_ptx(int *word) {
  int old;
  do {
    asm volatile("atom.global.cas.b32 %0, [%1], %2, %3;"
                 : "=r"(old)
                 : "l"(word), "r"(0), "r"(1)
                 : "memory");
  } while (old != 0);
  add(word + 1);
  asm volatile("st.volatile.global.b32 [%0], %1;" ::"l"(word), "r"(0) : "memory");
}

template <class Work> __device__ int locked(int *word, Work work) {
  cuda::atomic_ref<int, cuda::thread_scope_device> lock(*word);
  while (lock.exchange(1, cuda::memory_order_acquire)) lock.wait(1);
  const int result = work();
  lock.store(0, cuda::memory_order_release);
  lock.notify_one();
  return result;
}

__global__ void with_a_lambda(int *word) {
  locked(word, [&] { return add(word + 1), 0; });
}

#define CRITICAL(lock, work)                                                                       \
  do {                                                                                             \
    while (atomicExch(lock, 1));                                                                   \
    work;                                                                                          \
    atomicExch(lock, 0);                                                                           \
  } while (0)

__global__ void within_a_macro(int *word) { CRITICAL(word, add(word + 1)); }

__global__ void first_comer_sets_up(int *word) {
  if (atomicCAS(word, 0, 1) != 0) {
    while (atomicAdd(word, 0) != 2) continue;
  } else {
    word[2] = 1;
    __threadfence();
    atomicExch(word, 2);
  }
  atomicAdd(word + 1, *(volatile int *)(word + 2));
}

int main() {
  for (auto kernel : {with_goto, with_a_counter, with_maximum, with_ptx, with_a_lambda,
                      within_a_macro, first_comer_sets_up}) {
    int *words = buffer<int>(3);
    kernel<<<2, 80>>>(words);
    finish();
    printf("%d\n", words[1]);
  }
}
