// The interface that the CPU, every simulated device and CUDA implement.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <xpsim/device_info.hpp>
#include <xpsim/kernel.hpp>

namespace xpsim {

namespace detail {
class Storage;
}

/// Every allocation's address is a multiple of this.
inline constexpr std::size_t allocation_alignment = 16;

/// A device's own name for one of its events, such as a cudaEvent_t. Null is an event long done.
using EventHandle = void*;

/// A copy of contiguous bytes. The two ranges do not overlap. A device may ignore any field that a later
/// release adds, and is never given a new direction unless it asks for it.
struct Copy {
  enum class Direction : std::uint8_t { to_device, to_host, within_device } direction;
  void* destination;
  const void* source;
  std::size_t bytes;  ///< It may be 0; the addresses then mean nothing.

  /// If not, the host's side is done with when copy() returns: a source may be reused (though the
  /// stream may not have reached the copy yet), and a destination holds the data. If so, the caller
  /// leaves the host's side alone until it has synchronised with the stream.
  bool asynchronous = false;
};

/// Memory, and ordered queues of work on it. A device that works at once on the calling thread
/// overrides the first four functions only. All may be called from several threads at a time.
///
/// Those four stay the only pure ones. A virtual function that a later release adds has a default that suits
/// such a device, and DeviceWrapper passes it on.
class Device {
 public:
  /// Throws ValueError if info contradicts itself.
  explicit Device(DeviceInfo info);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device();

  /// What it was made with. That never changes.
  const DeviceInfo& info() const { return info_; }
  const std::string& name() const { return info_.name; }

  /// The bytes that this device's living arrays and buffers own.
  std::size_t live_bytes() const { return live_bytes_.load(std::memory_order_relaxed); }

  /// Memory that later work on `stream` may use; null for 0 bytes. Throws OutOfMemoryError.
  virtual void* allocate(std::size_t bytes, StreamHandle stream) = 0;

  /// Frees an allocation after the work now queued on `stream`. A null address does nothing.
  virtual void deallocate(void* address, std::size_t bytes, StreamHandle stream) noexcept = 0;

  /// Queues a copy. Throws DeviceLostError if the device has failed.
  virtual void copy(const Copy& copy, StreamHandle stream) = 0;

  /// Queues a kernel; nothing that it borrows is used after the return. Throws
  /// UnsupportedOperationError if the device has no such kernel, or does not know its family or operation.
  virtual void launch(const Kernel& kernel, StreamHandle stream) = 0;

  /// A stream with no order to any other, the default one included. get() is its StreamHandle. Work
  /// that is queued when the last owner goes still completes.
  virtual std::shared_ptr<void> create_stream();

  /// An event that is done once the work now queued on `stream` is. get() is its EventHandle.
  virtual std::shared_ptr<void> record(StreamHandle stream);

  /// Orders later work on `stream` after `event`. The host does not wait.
  virtual void wait(StreamHandle stream, EventHandle event);

  /// Blocks the host until `event` is done.
  virtual void synchronize(EventHandle event);

  /// Declares that `stream` uses the allocation that holds `address`: deallocate then also waits for
  /// the work that is queued on `stream` by that time.
  virtual void declare_use(const void* address, StreamHandle stream);

  /// Accepts memory on this device that someone else owns, for as long as the result lives. Throws
  /// BufferError if the range is not this device's memory. By default every range is accepted.
  virtual std::shared_ptr<void> adopt(void* address, std::size_t bytes);

  /// The stream that another library means by an integer, as in DLPack's `stream=`. Throws ValueError
  /// if the number names none, which by default no number does.
  virtual StreamHandle foreign_stream(std::intptr_t number);

 private:
  friend class detail::Storage;
  DeviceInfo info_;
  std::atomic<std::size_t> live_bytes_{0};
};

/// How devices are passed and compared. Arrays, buffers and streams keep their device alive.
using DeviceRef = std::shared_ptr<Device>;

}  // namespace xpsim
