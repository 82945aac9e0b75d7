// Reductions and running totals. A bad axis throws AxisError, and a dtype that the standard leaves out
// throws TypeError. None of them makes the host wait.
#pragma once

#include <optional>

#include <xpsim/array.hpp>

namespace xpsim {

/// Without a dtype, an integer narrower than the device's default integer widens to it.
Array sum(const Array& x, const Axes& axis = all_axes, std::optional<DType> dtype = {},
          bool keepdims = false);
Array prod(const Array& x, const Axes& axis = all_axes, std::optional<DType> dtype = {},
           bool keepdims = false);

/// The same along one axis, which only a 1-D x may leave out, keeping each step.
Array cumulative_sum(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
                     bool include_initial = false);
Array cumulative_prod(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
                      bool include_initial = false);

/// NaN if any element is. They throw ValueError over no elements.
Array max(const Array& x, const Axes& axis = all_axes, bool keepdims = false);
Array min(const Array& x, const Axes& axis = all_axes, bool keepdims = false);

/// Of a floating array; NaN over no elements.
Array mean(const Array& x, const Axes& axis = all_axes, bool keepdims = false);

/// Of a real floating array, dividing by the count less `correction`; NaN if that is not positive.
/// The standard's `std` is std_ here, because a function called std would hide the namespace.
Array var(const Array& x, const Axes& axis = all_axes, double correction = 0, bool keepdims = false);
Array std_(const Array& x, const Axes& axis = all_axes, double correction = 0, bool keepdims = false);

/// Whether every, or any, element is not zero.
Array all(const Array& x, const Axes& axis = all_axes, bool keepdims = false);
Array any(const Array& x, const Axes& axis = all_axes, bool keepdims = false);

/// The n-th differences of neighbours along an axis, after prepend and append are joined to x.
Array diff(const Array& x, std::int64_t axis = -1, std::int64_t n = 1,
           const std::optional<Array>& prepend = {}, const std::optional<Array>& append = {});

}  // namespace xpsim
