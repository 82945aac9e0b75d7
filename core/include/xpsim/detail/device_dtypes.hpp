// The choices of dtype that depend on a device.
#pragma once

#include <span>

#include <xpsim/array.hpp>

namespace xpsim::detail {

/// The dtype that numbers of this kind take on a device.
DType default_dtype(const DeviceInfo& device, Scalar::Kind kind);

/// Throws DeviceMismatchError unless the arrays share a device, and UnsupportedDTypeError if it lacks
/// the dtype that they promote to.
void require_result_dtype(std::span<const Array> arrays, DType result);

}  // namespace xpsim::detail
