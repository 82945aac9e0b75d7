// The array: a strided view of memory on one device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include <xpsim/detail/storage.hpp>
#include <xpsim/placement.hpp>
#include <xpsim/scalar.hpp>
#include <xpsim/shape.hpp>

namespace xpsim {

class Array;
class Index;
class Stream;

namespace detail {
inline const StorageRef& storage_of(const Array& x);
}

/// A copy of an Array names the same elements, as a second Python variable does. A moved-from one may
/// only be assigned to or destroyed.
class Array {
 public:
  /// For xpsim's own use: nothing is checked. `address` is that of the first element.
  Array(detail::StorageRef storage, void* address, DType dtype, Shape shape, Strides strides,
        bool read_only = false) noexcept
      : storage_(std::move(storage)),
        address_(address),
        shape_(std::move(shape)),
        strides_(std::move(strides)),
        dtype_(dtype),
        read_only_(read_only) {}

  /// The standard's attributes. Strides are counted in elements.
  DType dtype() const { return dtype_; }
  const DeviceRef& device() const { return storage_->device(); }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  int ndim() const { return static_cast<int>(shape_.size()); }
  std::int64_t size() const { return view().size(); }

  /// The bytes that a contiguous copy would take.
  std::size_t nbytes() const { return static_cast<std::size_t>(size()) * itemsize(dtype_); }

  /// Whether writes are refused, as they are to a broadcast or to read-only foreign memory.
  bool read_only() const { return read_only_; }

  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const;

  /// The device address of the first element. The host may read it only if the device says so.
  void* address() const { return address_; }

  /// The array as a kernel sees it, valid while this Array is.
  View view() const { return {address_, dtype_, shape_, strides_}; }

  /// This array if it is on that device already; otherwise a copy there. Throws UnsupportedDTypeError.
  Array to_device(const Placement& device) const;

  /// Declares that a stream other than the one that allocated this array uses it, so that freeing the
  /// array waits for that stream. Throws DeviceMismatchError for another device's stream.
  void declare_use(const Stream& stream) const;

  /// The transpose of a 2-D array. Throws ValueError for any other.
  Array T() const;

  /// The array with its last two axes swapped. Throws ValueError if it has fewer.
  Array mT() const;

  /// The value of a 0-D array; the host waits for it. Throws TypeError for any other shape, and
  /// HostAccessError on a device whose values cannot be read.
  Scalar item(Site site = Site::here()) const;

  /// See getitem in functions/indexing.hpp.
  Array operator[](const Index& key) const;
  Array operator[](std::initializer_list<Index> key) const;

 private:
  friend const detail::StorageRef& detail::storage_of(const Array& x);
  detail::StorageRef storage_;
  void* address_;
  Shape shape_;
  Strides strides_;
  DType dtype_;
  bool read_only_;
};

inline const detail::StorageRef& detail::storage_of(const Array& x) { return x.storage_; }

/// A parameter that takes an array or a number. It borrows the array, so do not store it.
class Operand {
 public:
  Operand(const Array& array) : array_(&array) {}
  template <std::convertible_to<Scalar> T>
  Operand(T number) : scalar_(number) {}

  /// Null for a number.
  const Array* array() const { return array_; }
  /// It means nothing for an array.
  const Scalar& scalar() const { return scalar_; }

 private:
  const Array* array_ = nullptr;
  Scalar scalar_ = false;
};

}  // namespace xpsim
