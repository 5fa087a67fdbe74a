// A lock that is taken in one function and released in another, away from the kernels that use it.
#pragma once

struct Mutex {
  int state;
  __device__ bool try_lock() { return atomicCAS(&state, 0, 1) == 0; }
  __device__ void lock() {
    while (!try_lock()) {
    }
  }
  __device__ void unlock() { atomicExch(&state, 0); }
};

struct Guard {
  Mutex &mutex;
  __device__ explicit Guard(Mutex &mutex) : mutex(mutex) { mutex.lock(); }
  __device__ ~Guard() { mutex.unlock(); }
};
