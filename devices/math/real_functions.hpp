// The functions of float and double. C's special cases are the standard's.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

#include "math/numbers.hpp"

namespace xpsim::math {

#define XPSIM_FROM_C(name, c_name)                          \
  XPSIM_MATH float name(float x) { return ::c_name##f(x); } \
  XPSIM_MATH double name(double x) { return ::c_name(x); }
XPSIM_FROM_C(abs, fabs)
XPSIM_FROM_C(acos, acos)
XPSIM_FROM_C(acosh, acosh)
XPSIM_FROM_C(asin, asin)
XPSIM_FROM_C(asinh, asinh)
XPSIM_FROM_C(atan, atan)
XPSIM_FROM_C(atanh, atanh)
XPSIM_FROM_C(ceil, ceil)
XPSIM_FROM_C(cos, cos)
XPSIM_FROM_C(cosh, cosh)
XPSIM_FROM_C(exp, exp)
XPSIM_FROM_C(expm1, expm1)
XPSIM_FROM_C(floor, floor)
XPSIM_FROM_C(log, log)
XPSIM_FROM_C(log10, log10)
XPSIM_FROM_C(log1p, log1p)
XPSIM_FROM_C(log2, log2)
XPSIM_FROM_C(round, rint)
XPSIM_FROM_C(sin, sin)
XPSIM_FROM_C(sinh, sinh)
XPSIM_FROM_C(sqrt, sqrt)
XPSIM_FROM_C(tan, tan)
XPSIM_FROM_C(tanh, tanh)
XPSIM_FROM_C(trunc, trunc)
#undef XPSIM_FROM_C

#define XPSIM_FROM_C(name)                                            \
  XPSIM_MATH float name(float x, float y) { return ::name##f(x, y); } \
  XPSIM_MATH double name(double x, double y) { return ::name(x, y); }
XPSIM_FROM_C(atan2)
XPSIM_FROM_C(copysign)
XPSIM_FROM_C(fmod)
XPSIM_FROM_C(hypot)
XPSIM_FROM_C(nextafter)
XPSIM_FROM_C(pow)
#undef XPSIM_FROM_C

template <class T>
XPSIM_MATH bool isnan(T x) {
  if constexpr (is_complex<T>)
    return isnan(x.re) || isnan(x.im);
  else
    return x != x;
}

template <class T>
XPSIM_MATH bool isinf([[maybe_unused]] T x) {
  if constexpr (is_complex<T>)
    return isinf(x.re) || isinf(x.im);
  else if constexpr (is_float<T>)
    return abs(x) == T(infinity());
  else
    return false;
}

template <class T>
XPSIM_MATH bool isfinite([[maybe_unused]] T x) {
  if constexpr (is_complex<T>)
    return isfinite(x.re) && isfinite(x.im);
  else if constexpr (is_float<T>)
    return abs(x) < T(infinity());
  else
    return true;
}

template <class T>
XPSIM_MATH bool signbit(T x) {
  return copysign(T(1), x) < 0;
}

template <class T>
XPSIM_MATH T logaddexp(T x, T y) {
  if (x == y) return x + T(ln_2);  // Equal infinities have no difference.
  return (x > y ? x : y) + log1p(exp(-abs(x - y)));
}

}  // namespace xpsim::math
