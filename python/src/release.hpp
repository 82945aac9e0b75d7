// Giving borrowed memory back to its Python owner.
#pragma once

#include <utility>
#include <vector>

namespace xpsim::python {

/// Calls release(object): at once, or straight after the release that is running on this thread. An owner
/// may own another array, and so on for as long as a loop went between xpsim and another library; by
/// recursion, such a chain would overflow the stack.
inline void release_in_turn(void (*release)(void*), void* object) {
  using Queue = std::vector<std::pair<void (*)(void*), void*>>;
  thread_local Queue* waiting = nullptr;
  if (waiting != nullptr) return waiting->push_back({release, object});
  Queue later;
  waiting = &later;
  release(object);
  while (!later.empty()) {
    const auto [next_release, next_object] = later.back();
    later.pop_back();
    next_release(next_object);
  }
  waiting = nullptr;
}

}  // namespace xpsim::python
