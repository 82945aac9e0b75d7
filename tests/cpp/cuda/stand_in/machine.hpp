// What the stand-in's libraries share: objects, memory, queues, and the checks around each call.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "stand_in.hpp"

namespace stand_in {

struct Violation {
  const char* rule;
};

inline void require(bool holds, const char* rule) {
  if (!holds) throw Violation{rule};
}

/// Runs the body of an entry point under the lock, unless the test fails the call.
int run_call(const char* name, const std::function<int()>& body);

#define STAND_IN_CALL(Status, ...) \
  return static_cast<Status>(stand_in::run_call(__func__, [&]() -> int { __VA_ARGS__ return 0; }))

/// The GPUs whose contexts this thread has pushed.
std::vector<int>& context_stack();
int current_gpu();

struct Object {
  virtual ~Object() = default;
  const char* kind = "";
  int gpu = -1;  ///< -1 for one that belongs to no context.
};

std::uintptr_t keep(std::shared_ptr<Object> object, const char* kind, bool in_context = true);
Object& find_object(std::uintptr_t handle);
void destroy(std::uintptr_t handle);

template <class Handle>
std::uintptr_t number_of(Handle handle) {
  return (std::uintptr_t)handle;  // Pointers, and cuFFT's int.
}

template <class T, class Handle>
T& find(Handle handle) {
  T* object = dynamic_cast<T*>(&find_object(number_of(handle)));
  require(object != nullptr, "a handle is of the right kind");
  return *object;
}

template <class T, class Handle>
T& create(Handle* handle, const char* kind, bool in_context = true) {
  const auto object = std::make_shared<T>();
  *handle = (Handle)keep(object, kind, in_context);
  return *object;
}

struct Queue {
  int gpu = 0;
  std::deque<std::function<void()>> steps;
  std::size_t done = 0;

  std::size_t end() const { return done + steps.size(); }
  void run_until(std::size_t step);
};

struct Stream : Object {
  std::shared_ptr<Queue> queue;
};

std::shared_ptr<Queue> new_queue();
std::shared_ptr<Queue> queue_of(void* stream);
void run_all_queues();

/// Device memory ends at a page that faults, and is itself unreadable outside its life in stream order.
void* allocate(std::size_t bytes, void* stream);
void release(void* address, void* stream);

/// For OpenBLAS, whose complex gemv reads one stride past the end of a vector.
void set_guards_readable(bool readable);

/// The GPU that has all of the range in one living allocation, or -1.
int owner_of(const void* address, std::size_t bytes);
void require_device_memory(const void* address, std::size_t bytes, std::size_t alignment = 1);

}  // namespace stand_in
