// Devices for fuzzing. They know their memory, so an input may claim any size: a claim that is too large
// is refused, and ASan sees any access beyond one that was accepted.
#pragma once

#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include <xpsim/errors.hpp>
#include <xpsim/foreign.hpp>

namespace fuzz {

inline void require(bool holds) {
  if (!holds) std::abort();
}

class HeapDevice : public xpsim::Device {
 public:
  HeapDevice(const char* name, xpsim::DeviceTag tag)
      : Device({.name = name, .host_readable = tag.type == 1, .memory_bytes = 1 << 16, .tag = tag}) {}

  void* allocate(std::size_t bytes, xpsim::StreamHandle /*stream*/) override {
    return bytes == 0 ? nullptr : lend(std::vector<std::uint8_t>(bytes));
  }
  void deallocate(void* address, std::size_t /*bytes*/, xpsim::StreamHandle /*stream*/) noexcept override {
    blocks_.erase(reinterpret_cast<std::uintptr_t>(address));
  }
  void copy(const xpsim::Copy& copy, xpsim::StreamHandle /*stream*/) override {
    if (copy.bytes != 0) std::memcpy(copy.destination, copy.source, copy.bytes);
  }

  /// It computes nothing, and checks that each view is aligned and lies in one block.
  void launch(const xpsim::Kernel& kernel, xpsim::StreamHandle /*stream*/) override {
    for (const auto views : {kernel.reads, kernel.writes}) {
      for (const xpsim::View& view : views) {
        if (view.immediate == nullptr) check(view);
      }
    }
  }

  std::shared_ptr<void> adopt(void* address, std::size_t bytes) override {
    if (!holds(reinterpret_cast<std::uintptr_t>(address), bytes))
      throw xpsim::BufferError("Not this device's.");
    return nullptr;
  }

  /// Memory for a producer, until end_loans(). Null for no bytes.
  void* lend(std::vector<std::uint8_t> bytes) {
    void* address = bytes.data();
    if (bytes.empty()) return nullptr;
    blocks_.emplace(reinterpret_cast<std::uintptr_t>(address), std::move(bytes));
    return address;
  }
  void end_loans() {
    require(live_bytes() == 0);
    blocks_.clear();
  }

  void check(const xpsim::View& view) const {
    if (view.size() == 0) return;
    const std::size_t size = itemsize(view.dtype);
    auto first = reinterpret_cast<std::uintptr_t>(view.address);
    std::uintptr_t last = first;
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
      const std::int64_t reach = view.strides[axis] * (view.shape[axis] - 1);
      (reach < 0 ? first : last) += static_cast<std::uintptr_t>(reach) * size;
    }
    require(first % itemsize(real_dtype(view.dtype)) == 0 && holds(first, last - first + size));
  }

 private:
  bool holds(std::uintptr_t address, std::size_t bytes) const {
    auto block = blocks_.upper_bound(address);
    if (block == blocks_.begin()) return false;
    --block;
    const std::size_t skipped = address - block->first;
    return skipped <= block->second.size() && bytes <= block->second.size() - skipped;
  }

  std::map<std::uintptr_t, std::vector<std::uint8_t>> blocks_;
};

inline const std::shared_ptr<HeapDevice> devices[] = {
    std::make_shared<HeapDevice>("cpu", xpsim::DeviceTag{1, 0}),
    std::make_shared<HeapDevice>("simulator", xpsim::DeviceTag{9, 0}),
    std::make_shared<HeapDevice>("gpu", xpsim::DeviceTag{2, 0})};

inline xpsim::DeviceRef find(xpsim::DeviceTag tag) {
  for (const auto& device : devices) {
    if (device->info().tag.type == tag.type && (tag.id == 0 || tag.id == xpsim::any_device_id)) return device;
  }
  return nullptr;
}

}  // namespace fuzz
