// One element as another dtype.
#pragma once

#include "math/arithmetic.hpp"
#include "math/numbers.hpp"

namespace xpsim::math {

/// x cut toward zero. For NaN and what is out of range, where C++ defines nothing, it is what x86-64's
/// instructions give: the lowest int32 or int64, wrapped into To.
template <class To, class From>
XPSIM_MATH To truncated(From x) {
  if constexpr (sizeof(To) < 4 || (sizeof(To) == 4 && is_signed<To>)) {
    return To(int(abs(x) < From(0x1p31) ? x : From(-0x1p31)));
  } else {
    if constexpr (sizeof(To) == 8 && !is_signed<To>) {
      if (x >= From(0x1p63)) return x < From(0x1p64) ? To(x) : To(0);
    }
    return To(static_cast<long long>(abs(x) < From(0x1p63) ? x : From(-0x1p63)));
  }
}

/// A complex number becomes a real one by losing its imaginary part.
template <class To, class From>
XPSIM_MATH To cast(From x) {
  if constexpr (is_bool<To>)
    return not_equal(x, From{});
  else if constexpr (is_complex<To> && is_complex<From>)
    return {decltype(To::re)(x.re), decltype(To::re)(x.im)};
  else if constexpr (is_complex<To>)
    return {decltype(To::re)(x), 0};
  else if constexpr (is_complex<From>)
    return cast<To>(x.re);
  else if constexpr (is_integer<To> && is_float<From>)
    return truncated<To>(x);
  else
    return To(x);
}

}  // namespace xpsim::math
