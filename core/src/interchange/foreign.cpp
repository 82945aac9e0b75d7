#include <xpsim/foreign.hpp>

#include <atomic>
#include <tuple>
#include <utility>
#include <vector>

#include <xpsim/detail/message.hpp>

namespace xpsim::detail {
namespace {
std::atomic<void (*)(Release, void*)> release_runner{nullptr};
}

DeviceRef find_device(const DeviceFinder& find, std::int32_t type, std::int64_t id) {
  if (type == device_type::cpu || type == device_type::cuda_host || type == device_type::rocm_host)
    return find({device_type::cpu, 0});
  return id != any_device_id && std::in_range<std::int32_t>(id) ? find({type, static_cast<std::int32_t>(id)})
                                                                : nullptr;
}

DeviceRef require_device(const DeviceFinder& find, std::int32_t type, std::int64_t id, const char* what) {
  DeviceRef device = find_device(find, type, id);
  if (!device) {
    fail<BufferError>(what, " is on device type ", type, " with id ", id,
                      ", which is none of xpsim's devices. Have its producer copy it to the CPU.");
  }
  return device;
}

// An owner may own another import, and so on for as long as a loop passed data back and forth. By
// recursion, such a chain would overflow the stack.
void run_release(Release release, void* object) noexcept {
  using Queue = std::vector<std::pair<Release, void*>>;
  thread_local Queue* waiting = nullptr;
  if (waiting != nullptr) return waiting->push_back({release, object});
  const auto runner = release_runner.load(std::memory_order_acquire);
  Queue later;
  waiting = &later;
  for (;; later.pop_back()) {
    runner != nullptr ? runner(release, object) : release(object);
    if (later.empty()) break;
    std::tie(release, object) = later.back();
  }
  waiting = nullptr;
}

void set_release_runner(void (*runner)(Release, void*)) {
  release_runner.store(runner, std::memory_order_release);
}

}  // namespace xpsim::detail
