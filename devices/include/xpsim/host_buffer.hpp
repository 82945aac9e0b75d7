// The host's side of asynchronous copies.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include <xpsim/detail/message.hpp>
#include <xpsim/slice.hpp>

namespace xpsim {

namespace detail {
void check_host_access(const void* address, std::size_t bytes, bool writes, const char* op, Site site);
void check_host_free(const void* address, std::size_t bytes) noexcept;
}  // namespace detail

/// Elements in the host's memory, which start as T{}. They are reached through read() and write() alone, so
/// a simulated device sees when the host uses them, or frees them, before it has waited for a copy.
template <class T>
class HostBuffer {
 public:
  /// It can be moved, which leaves the source empty, but not copied. Throws std::bad_alloc.
  explicit HostBuffer(std::size_t size) : elements_(new T[size]()), size_(size) {}
  HostBuffer(HostBuffer&& other) noexcept
      : elements_(std::move(other.elements_)), size_(std::exchange(other.size_, 0)) {}
  HostBuffer& operator=(HostBuffer other) noexcept {
    std::swap(elements_, other.elements_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~HostBuffer() { detail::check_host_free(elements_.get(), size_ * sizeof(T)); }

  std::size_t size() const { return size_; }

  /// The elements [first, last), for use until the next copy. Throws IndexError for a range that is out of
  /// bounds, and RaceError if a copy may still be writing to them.
  std::span<const T> read(std::size_t first, std::size_t last, Site site = Site::here()) const {
    return checked("read", first, last, false, site);
  }
  std::span<const T> read(Site site = Site::here()) const { return read(0, size_, site); }

  /// The same for writing, which also races with a copy that reads them.
  std::span<T> write(std::size_t first, std::size_t last, Site site = Site::here()) {
    return checked("write", first, last, true, site);
  }
  std::span<T> write(Site site = Site::here()) { return write(0, size_, site); }

  /// Queues a copy of all of `source` to the elements from `first` on. The host does not wait for it.
  /// Throws IndexError if they are too few, and DeviceMismatchError for another device's stream.
  void copy_from_async(const DeviceElements<T>& source, const Stream& stream, std::size_t first = 0,
                       Site site = Site::here()) {
    copy("copy_from_async", Copy::Direction::to_host, source, stream, first, site);
  }

  /// The same the other way: fills `target` from the elements from `first` on.
  void copy_to_async(DeviceElementsMut<T>& target, const Stream& stream, std::size_t first = 0,
                     Site site = Site::here()) const {
    copy("copy_to_async", Copy::Direction::to_device, target, stream, first, site);
  }
  void copy_to_async(DeviceSliceMut<T>&& target, const Stream& stream, std::size_t first = 0,
                     Site site = Site::here()) const {
    copy_to_async(target, stream, first, site);
  }

 private:
  std::span<T> range(const char* op, std::size_t first, std::size_t last, Site site) const {
    if (first <= last && last <= size_) return {elements_.get() + first, last - first};
    detail::fail<IndexError>(op, "() at ", to_string(site), ": [", first, ", ", last,
                             ") is not a range within ", size_, " elements.");
  }

  std::span<T> checked(const char* op, std::size_t first, std::size_t last, bool writes, Site site) const {
    const std::span<T> part = range(op, first, last, site);
    detail::check_host_access(part.data(), part.size_bytes(), writes, op, site);
    return part;
  }

  void copy(const char* op, Copy::Direction direction, const DeviceElements<T>& device, const Stream& stream,
            std::size_t first, Site site) const {
    const std::span<T> part =
        range(op, first, first + device.size(), site);  // A sum that wraps is below first.
    detail::copy_with_host(op, direction, detail::Loans::of(device), {part.data(), part.size()}, stream, site,
                           true);
  }

  std::unique_ptr<T[]> elements_;
  std::size_t size_;
};

}  // namespace xpsim
