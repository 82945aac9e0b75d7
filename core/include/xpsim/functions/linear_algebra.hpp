// The products of the main namespace. They take numeric dtypes, and throw ValueError for shapes that
// do not fit.
#pragma once

#include <xpsim/array.hpp>

namespace xpsim {

/// The matrix product, over broadcast batches. A 1-D operand is a row on the left, a column on the right.
Array matmul(const Array& x1, const Array& x2);

/// x with its last two axes swapped.
Array matrix_transpose(const Array& x);

/// The sum of products over the last `axes` axes of x1 and the first of x2, or over those listed.
Array tensordot(const Array& x1, const Array& x2, std::int64_t axes = 2);
Array tensordot(const Array& x1, const Array& x2, const Dims& x1_axes, const Dims& x2_axes);

/// The sum of conj(x1) * x2 along an axis, which is counted from the end.
Array vecdot(const Array& x1, const Array& x2, std::int64_t axis = -1);

namespace detail {
/// x1 @= x2. On an immutable device x1 names a new array.
Array& matmul_in_place(Array& x1, const Array& x2);
}  // namespace detail

}  // namespace xpsim
