// Rearranging elements. A bad axis throws AxisError; shapes that do not fit throw ValueError. Portable
// code does not depend on whether a result is a view or a copy.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include <xpsim/array.hpp>

namespace xpsim {

/// The arrays, or x, at a larger shape. A result that repeats elements is read-only.
std::vector<Array> broadcast_arrays(std::span<const Array> arrays);
Array broadcast_to(const Array& x, const Shape& shape);

/// The arrays joined along an axis; flattened and joined if it is std::nullopt.
Array concat(std::span<const Array> arrays, std::optional<std::int64_t> axis = 0);
inline Array concat(std::initializer_list<Array> arrays, std::optional<std::int64_t> axis = 0) {
  return concat(std::span(arrays.begin(), arrays.size()), axis);
}

/// Arrays of one shape joined along a new axis.
Array stack(std::span<const Array> arrays, std::int64_t axis = 0);
inline Array stack(std::initializer_list<Array> arrays, std::int64_t axis = 0) {
  return stack(std::span(arrays.begin(), arrays.size()), axis);
}

/// The slices of x along an axis.
std::vector<Array> unstack(const Array& x, std::int64_t axis = 0);

/// x with axes of length 1 added at these positions of the result, or removed from these of x.
Array expand_dims(const Array& x, const Axes& axis);
Array squeeze(const Array& x, const Axes& axis);

/// x reversed along the axes.
Array flip(const Array& x, const Axes& axis = all_axes);

/// x with some axes moved, or with all of them reordered.
Array moveaxis(const Array& x, const Axes& source, const Axes& destination);
Array permute_dims(const Array& x, const Dims& axes);

/// Each entry along an axis (of the flattened x, if there is none) repeated: an integer number of
/// times, or by a 1-D integer array, for which the host must wait.
Array repeat(const Array& x, const Operand& repeats, std::optional<std::int64_t> axis = {});

/// x at another shape, of which one length may be -1. copy = false throws CopyRequiredError if the
/// strides allow no view.
Array reshape(const Array& x, const Shape& shape, std::optional<bool> copy = {});

/// x rotated along the axes; with all_axes, as if flattened. One shift serves every axis.
Array roll(const Array& x, const Dims& shift, const Axes& axis = all_axes);

/// x laid side by side that many times along each axis.
Array tile(const Array& x, const Dims& repetitions);

}  // namespace xpsim
