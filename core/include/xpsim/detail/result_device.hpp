// The part of result_type that depends on where its arrays are.
#pragma once

#include <span>

#include <xpsim/array.hpp>

namespace xpsim::detail {

/// Throws DeviceMismatchError unless the arrays share a device, and UnsupportedDTypeError if it lacks
/// the dtype that they promote to.
void require_result_dtype(std::span<const Array> arrays, DType result);

}  // namespace xpsim::detail
