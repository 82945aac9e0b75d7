// What each elementwise operation gives, written apart from the devices' scalar math.
#pragma once

#include <xpsim/kernel.hpp>

#include "tensor.hpp"

namespace xpsim::contract {

/// op(a, b, c) on operands of dtype, before it is fitted to the result's dtype.
Value reference(ElementwiseOp op, DType dtype, const Value& a, const Value& b, const Value& c);

/// How far a device's result may be from the reference's.
Tolerance tolerance_of(ElementwiseOp op, DType dtype);

}  // namespace xpsim::contract
