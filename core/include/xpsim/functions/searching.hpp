// Searching and sorting. Positions and counts have the device's index dtype. NaN sorts last.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <xpsim/array.hpp>

namespace xpsim {

/// The position of the first greatest or least element along an axis, or in the flattened x. They
/// throw ValueError over no elements.
Array argmax(const Array& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Array argmin(const Array& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);

/// How many elements are not zero.
Array count_nonzero(const Array& x, const Axes& axis = all_axes, bool keepdims = false);

/// The coordinates of the elements that are not zero, an array for each axis. The host must wait.
std::vector<Array> nonzero(const Array& x);

/// Where each x2 would go in the 1-D x1, which is sorted, or is so in the order of `sorter`. side is
/// "left" or "right".
Array searchsorted(const Array& x1, const Operand& x2, std::string_view side = "left",
                   const std::optional<Array>& sorter = {});

/// The values in order along an axis, or the positions that put them in order.
Array sort(const Array& x, std::int64_t axis = -1, bool descending = false, bool stable = true);
Array argsort(const Array& x, std::int64_t axis = -1, bool descending = false, bool stable = true);

}  // namespace xpsim
