// Moving elements between the host's memory and arrays.
#pragma once

#include <memory>
#include <vector>

#include <xpsim/array.hpp>

namespace xpsim {

/// A new array with a copy of the row-major elements at `data`. Throws UnsupportedDTypeError.
Array from_host(const void* data, DType dtype, const Shape& shape, const Placement& device);

/// Copies the elements, in row-major order, to x.nbytes() bytes at `data`. The host waits for them.
void to_host(const Array& x, void* data, Site site = Site::here());

/// An array over memory on `device` that `owner` keeps alive; nothing is copied. Throws ValueError if
/// the layout overflows, BufferError if the address is misaligned or not the device's, and
/// UnsupportedDTypeError. An array whose strides repeat elements is read-only.
Array adopt(void* address, DType dtype, const Shape& shape, const Strides& strides, const Placement& device,
            std::shared_ptr<void> owner, bool read_only = false);

namespace detail {
void require_dtype(const Array& x, DType dtype);

/// to_host for a person's eyes, as in a repr: no observer sees it.
void peek(const Array& x, void* data);
}  // namespace detail

/// The elements in row-major order. Throws TypeError unless T is the array's element type.
template <class T>
std::vector<T> to_vector(const Array& x, Site site = Site::here()) {
  detail::require_dtype(x, dtype_of<T>);
  std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(
      static_cast<std::size_t>(x.size()));
  to_host(x, values.data(), site);
  if constexpr (std::is_same_v<T, bool>) {
    return {values.begin(), values.end()};
  } else {
    return values;
  }
}

}  // namespace xpsim
