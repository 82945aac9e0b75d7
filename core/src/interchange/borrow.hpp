// Making an array of memory that a producer describes.
#pragma once

#include <memory>
#include <optional>

#include <xpsim/array.hpp>

namespace xpsim::detail {

/// Elements that a producer owns.
struct ForeignElements {
  void* address;
  DType dtype;
  Shape shape;
  Strides strides;
  DeviceRef device;
  std::shared_ptr<void> owner;
  bool read_only;
};

/// Throws BufferError if a length is negative, or the bytes are too many to count.
void check_foreign_shape(const Shape& shape, DType dtype, const char* op);

/// A view of the elements, or a copy if `target` or `copy` calls for one or they are misaligned. The
/// shape has been checked. Throws BufferError, CopyRequiredError and UnsupportedDTypeError.
Array borrow(ForeignElements elements, const Placement& target, std::optional<bool> copy, const char* op);

}  // namespace xpsim::detail
