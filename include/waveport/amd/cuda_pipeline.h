// libcu++'s pipeline. Copies finish before memcpy_async returns, so one thread's pipeline has
// nothing to do, and a group's only has to keep its producers and consumers in step.
#pragma once
#ifdef __HIP__

#include "cuda_sync.h"

namespace cuda {

enum class pipeline_role { producer, consumer };

} // namespace cuda

namespace waveport {

template <cuda::thread_scope S> struct PipelineStage {
  PhaseBarrier<static_cast<Scope>(S)> filled, emptied;
};

} // namespace waveport

namespace cuda {

template <thread_scope S, uint8_t Stages> struct pipeline_shared_state {
  waveport::PipelineStage<S> stages[Stages];
  atomic<unsigned, S> members;
};

template <thread_scope S> class pipeline {
public:
  template <uint8_t Stages>
  WAVEPORT_DEVICE explicit pipeline(pipeline_shared_state<S, Stages> *state)
      : stages(state->stages), members(&state->members), count(Stages) {}
  WAVEPORT_DEVICE pipeline(pipeline &&other) noexcept
      : stages(other.stages), members(std::exchange(other.members, nullptr)), count(other.count),
        head(other.head), tail(other.tail) {}
  WAVEPORT_DEVICE ~pipeline() {
    if (members) quit();
  }

  // A stage that has never been used passes this wait, as if its phase -1 had just ended.
  WAVEPORT_DEVICE void producer_acquire() { stages[head.stage].emptied.wait_parity(!head.odd); }
  WAVEPORT_DEVICE void producer_commit() {
    stages[head.stage].filled.arrive();
    head.advance(count);
  }
  WAVEPORT_DEVICE void consumer_wait() { stages[tail.stage].filled.wait_parity(tail.odd); }
  template <class Duration> WAVEPORT_DEVICE bool consumer_wait_for(Duration limit) {
    return waveport::wait_for(limit,
                              [this] { return stages[tail.stage].filled.passed_parity(tail.odd); });
  }
  WAVEPORT_DEVICE void consumer_release() {
    stages[tail.stage].emptied.arrive();
    tail.advance(count);
  }

  // Says whether the caller was the last to leave.
  WAVEPORT_DEVICE bool quit() {
    return std::exchange(members, nullptr)->fetch_sub(1, memory_order_acq_rel) == 1;
  }

private:
  struct Cursor {
    unsigned stage = 0;
    bool odd = false;
    WAVEPORT_DEVICE void advance(unsigned count) {
      stage = stage + 1 == count ? 0 : stage + 1;
      odd ^= stage == 0;
    }
  };

  waveport::PipelineStage<S> *stages;
  atomic<unsigned, S> *members;
  unsigned count;
  Cursor head, tail;
};

template <> class pipeline<thread_scope_thread> {
public:
  WAVEPORT_DEVICE void producer_acquire() {}
  WAVEPORT_DEVICE void producer_commit() {}
  WAVEPORT_DEVICE void consumer_wait() {}
  template <class Duration> WAVEPORT_DEVICE bool consumer_wait_for(Duration) { return true; }
  WAVEPORT_DEVICE void consumer_release() {}
  WAVEPORT_DEVICE bool quit() { return true; }
};

template <uint8_t Prior>
WAVEPORT_DEVICE void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) {}
template <thread_scope S>
WAVEPORT_DEVICE void pipeline_producer_commit(pipeline<thread_scope_thread> &, barrier<S> &) {}

} // namespace cuda

namespace waveport {

template <class Group, cuda::thread_scope S, uint8_t Stages>
WAVEPORT_DEVICE cuda::pipeline<S> start_pipeline(const Group &group,
                                                 cuda::pipeline_shared_state<S, Stages> *state,
                                                 unsigned producers, unsigned consumers) {
  if (group.thread_rank() == 0) {
    for (auto &stage : state->stages) {
      stage.filled.word = stage.filled.initial(producers);
      stage.emptied.word = stage.emptied.initial(consumers);
    }
    state->members.store(group.size(), std::memory_order_relaxed);
  }
  group.sync();
  return cuda::pipeline<S>(state);
}

} // namespace waveport

namespace cuda {

WAVEPORT_DEVICE pipeline<thread_scope_thread> make_pipeline() { return {}; }

// Every thread both produces and consumes.
template <class Group, thread_scope S, uint8_t Stages>
WAVEPORT_DEVICE pipeline<S> make_pipeline(const Group &group,
                                          pipeline_shared_state<S, Stages> *state) {
  return waveport::start_pipeline(group, state, group.size(), group.size());
}

template <class Group, thread_scope S, uint8_t Stages>
WAVEPORT_DEVICE pipeline<S>
make_pipeline(const Group &group, pipeline_shared_state<S, Stages> *state, size_t producers) {
  return waveport::start_pipeline(group, state, producers, group.size() - producers);
}

template <class Group, thread_scope S, uint8_t Stages>
WAVEPORT_DEVICE pipeline<S>
make_pipeline(const Group &group, pipeline_shared_state<S, Stages> *state, pipeline_role role) {
  if (group.thread_rank() == 0) state->members.store(0, memory_order_relaxed);
  group.sync();
  if (role == pipeline_role::producer) state->members.fetch_add(1, memory_order_relaxed);
  group.sync();
  // Only the first thread's count is used, and it reads before it writes.
  return make_pipeline(group, state, state->members.load(memory_order_relaxed));
}

} // namespace cuda

#endif
