// Typed memory on a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <xpsim/array.hpp>
#include <xpsim/slice.hpp>
#include <xpsim/stream.hpp>

namespace xpsim {

namespace detail {

struct BufferMemory {
  StorageRef storage;
  Loan loan;
};
BufferMemory allocate_buffer(const Stream& stream, std::size_t size, std::size_t item_bytes, Site site);
BufferMemory buffer_of_array(const Array& array, DType dtype, Site site);
Array array_of_buffer(const StorageRef& storage, const Loan& loan, DType dtype, Shape shape, Site site);
void declare_buffer_use(const StorageRef& storage, const Loan& loan, const Stream& stream, Site site);

/// Throws ValueError if it is null.
Stream stream_for_buffer(const DeviceRef& device);

}  // namespace detail

/// Owns `size` elements, which start unwritten. Its slices stay valid when it is moved. It also has the
/// members of DeviceElements and DeviceElementsMut, which work while slices are alive too.
///
/// It is freed in the order of the stream that allocated it. Work on any other stream must be done by
/// then, or be waited for by that stream, or be declared with declare_use().
template <class T>
class DeviceBuffer : public DeviceElementsMut<T> {
  using Right = detail::Loan::Right;

 public:
  /// On the stream's device. Throws OutOfMemoryError, or OverflowError if the bytes cannot be counted.
  DeviceBuffer(const Stream& stream, std::size_t size, Site site = Site::here())
      : DeviceBuffer(detail::allocate_buffer(stream, size, sizeof(T), site)) {}

  /// On the device's current stream.
  DeviceBuffer(const DeviceRef& device, std::size_t size, Site site = Site::here())
      : DeviceBuffer(detail::stream_for_buffer(device), size, site) {}

  /// Shares an array's elements. Throws TypeError unless T is their type, ValueError unless the array is
  /// contiguous and writable, and UnsupportedOperationError on a device whose arrays are immutable.
  explicit DeviceBuffer(const Array& array, Site site = Site::here())
      : DeviceBuffer(detail::buffer_of_array(array, dtype_of<T>, site)) {}

  /// A 1-D array that shares the elements, and keeps them alive. Throws UnsupportedDTypeError.
  Array as_array(Site site = Site::here()) const {
    return as_array({static_cast<std::int64_t>(this->size())}, site);
  }

  /// The same in a row-major shape. Throws ValueError if that has another number of elements.
  Array as_array(Shape shape, Site site = Site::here()) const {
    return detail::array_of_buffer(storage_, this->loan_, dtype_of<T>, std::move(shape), site);
  }
  Array as_array(std::initializer_list<std::int64_t> shape, Site site = Site::here()) const {
    return as_array(Shape(shape), site);
  }

  /// Makes the free wait for whatever `stream` has queued by then. Throws DeviceMismatchError.
  void declare_use(const Stream& stream, Site site = Site::here()) const {
    detail::declare_buffer_use(storage_, this->loan_, stream, site);
  }

  /// The elements [first, last).
  DeviceSlice<T> slice(std::size_t first, std::size_t last, Site site = Site::here()) const& {
    return detail::Loans::make<DeviceSlice<T>>(this->loan_.lend("slice", first, last, Right::shared, site));
  }
  DeviceSliceMut<T> slice_mut(std::size_t first, std::size_t last, Site site = Site::here()) & {
    return detail::Loans::make<DeviceSliceMut<T>>(
        this->loan_.lend("slice_mut", first, last, Right::exclusive, site));
  }

  /// These do to all the elements what a slice's do.
  auto split_at(std::size_t middle, Site site = Site::here()) const& {
    return slice(0, this->size(), site).split_at(middle, site);
  }
  auto split_at_mut(std::size_t middle, Site site = Site::here()) & {
    return slice_mut(0, this->size(), site).split_at_mut(middle, site);
  }
  auto chunks(std::size_t length, Site site = Site::here()) const& {
    return slice(0, this->size(), site).chunks(length, site);
  }
  auto chunks_mut(std::size_t length, Site site = Site::here()) & {
    return slice_mut(0, this->size(), site).chunks_mut(length, site);
  }

  /// A temporary buffer would be freed before its slices were used.
  void slice(std::size_t first, std::size_t last) const&& = delete;
  void slice_mut(std::size_t first, std::size_t last) && = delete;
  void split_at(std::size_t middle) const&& = delete;
  void split_at_mut(std::size_t middle) && = delete;
  void chunks(std::size_t length) const&& = delete;
  void chunks_mut(std::size_t length) && = delete;

 private:
  explicit DeviceBuffer(detail::BufferMemory memory)
      : DeviceElementsMut<T>(std::move(memory.loan)), storage_(std::move(memory.storage)) {}

  detail::StorageRef storage_;
};

}  // namespace xpsim
