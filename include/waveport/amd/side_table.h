// Remembers what a CUDA library keeps in one of its objects, and ROCm's library does not.
#pragma once

#include <mutex>
#include <unordered_map>

namespace waveport {

// One table for each pair of types. An object's entry is replaced when its address is used again.
template <class Object, class Value> class SideTable {
  std::mutex mutex;
  std::unordered_map<Object, Value> values;

  static SideTable &shared() {
    static SideTable table;
    return table;
  }

public:
  static void set(Object object, Value value) {
    const std::lock_guard<std::mutex> lock(shared().mutex);
    shared().values[object] = value;
  }

  static Value get(Object object) {
    const std::lock_guard<std::mutex> lock(shared().mutex);
    return shared().values[object];
  }
};

} // namespace waveport
