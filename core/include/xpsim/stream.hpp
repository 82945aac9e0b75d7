// Queues of work on a device, and the events that order them.
#pragma once

#include <memory>
#include <utility>

#include <xpsim/device.hpp>
#include <xpsim/site.hpp>

namespace xpsim {

/// A point in a stream's queue. Copies name the same point.
class Event {
 public:
  /// Its device, and that device's own name for it, which is valid while this Event or a copy is.
  const DeviceRef& device() const { return device_; }
  EventHandle handle() const { return event_.get(); }

  /// Blocks the host until the work before this point is done. It counts as a sync.
  void synchronize(Site site = Site::here()) const;

 private:
  friend class Stream;
  Event(DeviceRef device, std::shared_ptr<void> event)
      : device_(std::move(device)), event_(std::move(event)) {}
  DeviceRef device_;
  std::shared_ptr<void> event_;
};

/// Work on one stream runs in order; work on two has no order but what events give it. Copies name
/// the same stream.
class Stream {
 public:
  /// A new stream. Throws ValueError for a null device.
  explicit Stream(DeviceRef device);

  /// The stream that a device's work goes to unless a StreamScope names another.
  static Stream default_of(DeviceRef device);

  /// Its device, and that device's own name for it, which is valid while this Stream or a copy is.
  const DeviceRef& device() const { return device_; }
  StreamHandle handle() const { return stream_.get(); }

  /// The point that the queue has reached.
  Event record() const;

  /// Orders later work on this stream after event. Throws DeviceMismatchError for another device's.
  void wait(const Event& event) const;

  /// Blocks the host until the queued work is done. It counts as a sync.
  void synchronize(Site site = Site::here()) const;

  friend bool operator==(const Stream& a, const Stream& b) = default;

 private:
  Stream(DeviceRef device, std::shared_ptr<void> stream);
  DeviceRef device_;
  std::shared_ptr<void> stream_;
};

/// The stream that array functions now use on device. Throws ValueError if that is null.
Stream current_stream(const DeviceRef& device);

}  // namespace xpsim
