// The elementwise operations. The C++ API, the bindings and every device's kernels are made from
// these rows. This header includes nothing, so that a run-time compiler can read it.
#pragma once

// X(name, accepted dtypes (a set in xpsim::dtypes), result, summary)
// The result has the operands' dtype (same), is bool (boolean), or has their real dtype (real).
// clang-format off
#define XPSIM_DETAIL_UNARY_OPS(X) \
  X(abs, numeric, real, "The magnitude of each element.") \
  X(acos, floating, same, "The inverse cosine of each element.") \
  X(acosh, floating, same, "The inverse hyperbolic cosine of each element.") \
  X(asin, floating, same, "The inverse sine of each element.") \
  X(asinh, floating, same, "The inverse hyperbolic sine of each element.") \
  X(atan, floating, same, "The inverse tangent of each element.") \
  X(atanh, floating, same, "The inverse hyperbolic tangent of each element.") \
  X(bitwise_invert, integral_or_boolean, same, "Each element with its bits flipped.") \
  X(ceil, real_numeric, same, "Each element rounded toward positive infinity.") \
  X(conj, numeric, same, "The complex conjugate of each element.") \
  X(cos, floating, same, "The cosine of each element.") \
  X(cosh, floating, same, "The hyperbolic cosine of each element.") \
  X(exp, floating, same, "e raised to each element.") \
  X(expm1, floating, same, "exp(x) - 1, accurate near zero.") \
  X(floor, real_numeric, same, "Each element rounded toward negative infinity.") \
  X(imag, complex_floating, real, "The imaginary part of each element.") \
  X(isfinite, numeric, boolean, "Whether each element is neither infinite nor NaN.") \
  X(isinf, numeric, boolean, "Whether each element is infinite.") \
  X(isnan, numeric, boolean, "Whether each element is NaN.") \
  X(log, floating, same, "The natural logarithm of each element.") \
  X(log10, floating, same, "The base-10 logarithm of each element.") \
  X(log1p, floating, same, "log(1 + x), accurate near zero.") \
  X(log2, floating, same, "The base-2 logarithm of each element.") \
  X(logical_not, boolean, same, "The opposite of each truth value.") \
  X(negative, numeric, same, "Each element negated.") \
  X(positive, numeric, same, "Each element unchanged, in a new array.") \
  X(real, numeric, real, "The real part of each element.") \
  X(reciprocal, floating, same, "One divided by each element.") \
  X(round, numeric, same, "Each element rounded to the nearest integer, halves to even.") \
  X(sign, numeric, same, "Each element divided by its magnitude; zero stays zero.") \
  X(signbit, real_floating, boolean, "Whether the sign bit of each element is set.") \
  X(sin, floating, same, "The sine of each element.") \
  X(sinh, floating, same, "The hyperbolic sine of each element.") \
  X(sqrt, floating, same, "The principal square root of each element.") \
  X(square, numeric, same, "Each element times itself.") \
  X(tan, floating, same, "The tangent of each element.") \
  X(tanh, floating, same, "The hyperbolic tangent of each element.") \
  X(trunc, real_numeric, same, "Each element rounded toward zero.")

#define XPSIM_DETAIL_BINARY_OPS(X) \
  X(add, numeric, same, "x1 + x2 for each pair of elements.") \
  X(atan2, real_floating, same, "The angle of each point (x2, x1), between -pi and pi.") \
  X(bitwise_and, integral_or_boolean, same, "x1 & x2 for each pair of elements.") \
  X(bitwise_left_shift, integral, same, "x1 << x2 for each pair of elements.") \
  X(bitwise_or, integral_or_boolean, same, "x1 | x2 for each pair of elements.") \
  X(bitwise_right_shift, integral, same, "x1 >> x2 for each pair of elements, keeping the sign.") \
  X(bitwise_xor, integral_or_boolean, same, "x1 ^ x2 for each pair of elements.") \
  X(copysign, real_floating, same, "The magnitudes of x1 with the signs of x2.") \
  X(divide, floating, same, "x1 / x2 for each pair of elements.") \
  X(equal, all, boolean, "x1 == x2 for each pair of elements.") \
  X(floor_divide, real_numeric, same, "x1 / x2 rounded toward negative infinity.") \
  X(greater, real_numeric, boolean, "x1 > x2 for each pair of elements.") \
  X(greater_equal, real_numeric, boolean, "x1 >= x2 for each pair of elements.") \
  X(hypot, real_floating, same, "sqrt(x1**2 + x2**2), with no overflow on the way.") \
  X(less, real_numeric, boolean, "x1 < x2 for each pair of elements.") \
  X(less_equal, real_numeric, boolean, "x1 <= x2 for each pair of elements.") \
  X(logaddexp, real_floating, same, "log(exp(x1) + exp(x2)), with no overflow on the way.") \
  X(logical_and, boolean, same, "Whether both elements of each pair are true.") \
  X(logical_or, boolean, same, "Whether either element of each pair is true.") \
  X(logical_xor, boolean, same, "Whether exactly one element of each pair is true.") \
  X(maximum, real_numeric, same, "The larger of each pair of elements; NaN if either is.") \
  X(minimum, real_numeric, same, "The smaller of each pair of elements; NaN if either is.") \
  X(multiply, numeric, same, "x1 * x2 for each pair of elements.") \
  X(nextafter, real_floating, same, "The neighbour of each x1 in the direction of x2.") \
  X(not_equal, all, boolean, "x1 != x2 for each pair of elements.") \
  X(pow, numeric, same, "x1 raised to x2 for each pair of elements.") \
  X(remainder, real_numeric, same, "What floor_divide leaves over; it has the sign of x2.") \
  X(subtract, numeric, same, "x1 - x2 for each pair of elements.")

// The first operand of `where` is bool; the dtypes are those of the other two.
#define XPSIM_DETAIL_TERNARY_OPS(X) \
  X(clip, real_numeric, same, "Each element held between min and max; NaN if any of the three is.") \
  X(where, all, same, "x1 where the condition holds, and x2 elsewhere.")
// clang-format on

#define XPSIM_DETAIL_ELEMENTWISE_OPS(X) \
  XPSIM_DETAIL_UNARY_OPS(X) XPSIM_DETAIL_BINARY_OPS(X) XPSIM_DETAIL_TERNARY_OPS(X)
