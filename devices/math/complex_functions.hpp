// The elementary functions of a complex number. Single precision is computed in double and rounded.
// The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
#pragma once

#include "math/arithmetic.hpp"
#include "math/numbers.hpp"
#include "math/real_functions.hpp"

namespace xpsim::math {

using Complex128 = Complex<double>;

namespace detail {

inline constexpr double huge = 1e150;  // Its square is finite, and 1 is nothing beside it.
inline constexpr double tiny = 1e-150;
inline constexpr double largest_exponent = 709;  // exp() of it is finite.

XPSIM_MATH bool is_huge(Complex128 z) { return abs(z.re) > huge || abs(z.im) > huge; }
XPSIM_MATH bool is_tiny(Complex128 z) { return abs(z.re) < tiny && abs(z.im) < tiny; }
XPSIM_MATH Complex128 scaled(Complex128 z, double factor) { return {z.re * factor, z.im * factor}; }
XPSIM_MATH Complex128 times_i(Complex128 z) { return {-z.im, z.re}; }
XPSIM_MATH Complex128 over_i(Complex128 z) { return {z.im, -z.re}; }

XPSIM_MATH double log_abs(Complex128 z) {
  if (is_huge(z)) return log(abs(scaled(z, 0.5))) + ln_2;
  if (is_tiny(z)) return log(abs(scaled(z, 0x1p60))) - 60 * ln_2;
  const double size = abs(z);
  if (!(size > 0.7 && size < 1.4)) return log(size);
  const double large = maximum(abs(z.re), abs(z.im)), small = minimum(abs(z.re), abs(z.im));
  return log1p((large - 1) * (large + 1) + small * small) / 2;
}

/// z * factor * exp(x), where exp(x) alone may overflow.
XPSIM_MATH Complex128 times_exp(Complex128 z, double x, double factor = 1) {
  if (!(x > largest_exponent)) return scaled(z, factor * exp(x));
  const double root = exp(x / 4);
  return scaled(scaled(scaled(scaled(z, factor * root), root), root), root);
}

XPSIM_MATH Complex128 widened(Complex<float> z) { return {z.re, z.im}; }
XPSIM_MATH Complex<float> narrowed(Complex128 z) { return {float(z.re), float(z.im)}; }

}  // namespace detail

XPSIM_MATH Complex128 sign(Complex128 z) {
  if (isnan(z) || (isinf(z.re) && isinf(z.im))) return {not_a_number(), not_a_number()};
  if (isinf(z.re)) return {sign(z.re), 0};
  if (isinf(z.im)) return {0, sign(z.im)};
  if (z.re == 0 && z.im == 0) return {0, 0};
  z = detail::scaled(z, detail::is_huge(z) ? 0.5 : detail::is_tiny(z) ? 0x1p60 : 1);
  const double size = abs(z);
  return {z.re / size, z.im / size};
}

XPSIM_MATH Complex128 sqrt(Complex128 z) {
  if (isinf(z.im)) return {infinity(), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const double scale = detail::is_huge(z) ? 0.5 : detail::is_tiny(z) ? 0x1p30 : 1;
  const Complex128 w = detail::scaled(z, scale * scale);
  const double large = isinf(z.re) ? infinity() : sqrt((abs(w.re) + abs(w)) / 2) / scale;
  const double small = abs(z.im) / (2 * large);
  if (z.re >= 0) return {large, copysign(small, z.im)};
  return {small, copysign(large, z.im)};
}

XPSIM_MATH Complex128 exp(Complex128 z) {
  if (z.im == 0) return {exp(z.re), z.im};
  if (isinf(z.re) && !isfinite(z.im)) return z.re < 0 ? Complex128{0, 0} : Complex128{z.re, not_a_number()};
  return detail::times_exp({cos(z.im), sin(z.im)}, z.re);
}

XPSIM_MATH Complex128 expm1(Complex128 z) {
  if (z.im == 0) return {z.re == 0 ? 0.0 : expm1(z.re), z.im};
  if (!(abs(z.re) < 1)) return subtract(exp(z), Complex128{1, 0});
  return {expm1(z.re) * cos(z.im) - 2 * square(sin(z.im / 2)), exp(z.re) * sin(z.im)};
}

XPSIM_MATH Complex128 log(Complex128 z) { return {detail::log_abs(z), atan2(z.im, z.re)}; }
XPSIM_MATH Complex128 log2(Complex128 z) { return detail::scaled(log(z), 1 / ln_2); }
XPSIM_MATH Complex128 log10(Complex128 z) { return detail::scaled(log(z), 1 / ln_10); }

XPSIM_MATH Complex128 log1p(Complex128 z) {
  if (!(abs(z.re) < 0.5 && abs(z.im) < 0.5)) return log(Complex128{1 + z.re, z.im});
  return {log1p(z.re * (2 + z.re) + z.im * z.im) / 2, atan2(z.im, 1 + z.re)};
}

XPSIM_MATH Complex128 cosh(Complex128 z) {
  if (z.im == 0) return {cosh(z.re), copysign(0.0, z.re) * z.im};
  if (!isfinite(z.im)) return {isinf(z.re) ? infinity() : not_a_number(), z.re == 0 ? 0.0 : not_a_number()};
  if (abs(z.re) > detail::largest_exponent) {
    return detail::times_exp({cos(z.im), sign(z.re) * sin(z.im)}, abs(z.re), 0.5);
  }
  return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)};
}

XPSIM_MATH Complex128 sinh(Complex128 z) {
  if (z.im == 0) return {sinh(z.re), z.im};
  if (!isfinite(z.im)) return {z.re == 0 || isinf(z.re) ? z.re : not_a_number(), not_a_number()};
  if (abs(z.re) > detail::largest_exponent) {
    return detail::times_exp({sign(z.re) * cos(z.im), sin(z.im)}, abs(z.re), 0.5);
  }
  return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)};
}

XPSIM_MATH Complex128 tanh(Complex128 z) {
  if (isinf(z.re)) return {sign(z.re), copysign(0.0, z.im)};
  if (z.im == 0) return {tanh(z.re), z.im};
  if (!isfinite(z.im)) return {z.re == 0 ? z.re : not_a_number(), not_a_number()};
  if (abs(z.re) > 22) return {sign(z.re), 4 * sin(z.im) * cos(z.im) * exp(-2 * abs(z.re))};
  const double tangent = tan(z.im), secant_squared = 1 + tangent * tangent, sine = sinh(z.re);
  const double divisor = 1 + secant_squared * sine * sine;
  return {secant_squared * sqrt(1 + sine * sine) * sine / divisor, tangent / divisor};
}

XPSIM_MATH Complex128 acos(Complex128 z) {
  if (detail::is_huge(z)) return {atan2(abs(z.im), z.re), -copysign(detail::log_abs(z) + ln_2, z.im)};
  if (z.re == 0 && isnan(z.im)) return {half_pi, z.im};
  const Complex128 below = sqrt(Complex128{1 - z.re, -z.im}), above = sqrt(Complex128{1 + z.re, z.im});
  return {2 * atan2(below.re, above.re), asinh(above.re * below.im - above.im * below.re)};
}

XPSIM_MATH Complex128 acosh(Complex128 z) {
  const Complex128 angle = acos(z);
  return {abs(angle.im), copysign(angle.re, z.im)};
}

XPSIM_MATH Complex128 asinh(Complex128 z) {
  if (detail::is_huge(z)) return {copysign(detail::log_abs(z) + ln_2, z.re), atan2(z.im, abs(z.re))};
  if (z.im == 0) return {asinh(z.re), z.im};
  const Complex128 above = sqrt(Complex128{1 + z.im, -z.re}), below = sqrt(Complex128{1 - z.im, z.re});
  return {asinh(above.re * below.im - below.re * above.im),
          atan2(z.im, above.re * below.re - above.im * below.im)};
}

XPSIM_MATH Complex128 atanh(Complex128 z) {
  if (z.re == 0) return {z.re, atan(z.im)};
  if (isinf(z)) return {copysign(0.0, z.re), isnan(z.im) ? z.im : copysign(half_pi, z.im)};
  if (isnan(z)) return {not_a_number(), not_a_number()};
  if (detail::is_huge(z)) {
    const double half_size = abs(detail::scaled(z, 0.5));
    return {z.re / 4 / half_size / half_size, copysign(half_pi, z.im)};
  }
  const double x = abs(z.re), y = abs(z.im);
  if (x == 1 && y < detail::tiny) {
    return {copysign((ln_2 - log(y)) / 2, z.re), y == 0 ? z.im : copysign(half_pi / 2, z.im)};
  }
  return {copysign(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.re),
          atan2(2 * z.im, (1 - x) * (1 + x) - y * y) / 2};
}

XPSIM_MATH Complex128 cos(Complex128 z) { return cosh(detail::times_i(z)); }
XPSIM_MATH Complex128 sin(Complex128 z) { return detail::over_i(sinh(detail::times_i(z))); }
XPSIM_MATH Complex128 tan(Complex128 z) { return detail::over_i(tanh(detail::times_i(z))); }
XPSIM_MATH Complex128 asin(Complex128 z) { return detail::over_i(asinh(detail::times_i(z))); }
XPSIM_MATH Complex128 atan(Complex128 z) { return detail::over_i(atanh(detail::times_i(z))); }

XPSIM_MATH Complex128 pow(Complex128 base, Complex128 exponent) {
  if (exponent.re == 0 && exponent.im == 0) return {1, 0};
  if (base.re == 0 && base.im == 0) {
    return exponent.re > 0 ? Complex128{0, 0} : Complex128{not_a_number(), not_a_number()};
  }
  if (exponent.im != 0 || !(abs(exponent.re) < 100) || exponent.re != trunc(exponent.re)) {
    return exp(multiply(exponent, log(base)));
  }
  // Products keep 1j ** 2 exactly -1.
  int bits = int(abs(exponent.re));
  for (; bits % 2 == 0; bits /= 2) base = square(base);
  Complex128 result = base;
  while ((bits /= 2) != 0) {
    base = square(base);
    if (bits % 2 != 0) result = multiply(result, base);
  }
  return exponent.re < 0 ? reciprocal(result) : result;
}

XPSIM_MATH Complex<float> pow(Complex<float> base, Complex<float> exponent) {
  return detail::narrowed(pow(detail::widened(base), detail::widened(exponent)));
}

#define XPSIM_THROUGH_DOUBLE(name) \
  XPSIM_MATH Complex<float> name(Complex<float> z) { return detail::narrowed(name(detail::widened(z))); }
XPSIM_THROUGH_DOUBLE(acos)
XPSIM_THROUGH_DOUBLE(acosh)
XPSIM_THROUGH_DOUBLE(asin)
XPSIM_THROUGH_DOUBLE(asinh)
XPSIM_THROUGH_DOUBLE(atan)
XPSIM_THROUGH_DOUBLE(atanh)
XPSIM_THROUGH_DOUBLE(cos)
XPSIM_THROUGH_DOUBLE(cosh)
XPSIM_THROUGH_DOUBLE(exp)
XPSIM_THROUGH_DOUBLE(expm1)
XPSIM_THROUGH_DOUBLE(log)
XPSIM_THROUGH_DOUBLE(log10)
XPSIM_THROUGH_DOUBLE(log1p)
XPSIM_THROUGH_DOUBLE(log2)
XPSIM_THROUGH_DOUBLE(sign)
XPSIM_THROUGH_DOUBLE(sin)
XPSIM_THROUGH_DOUBLE(sinh)
XPSIM_THROUGH_DOUBLE(sqrt)
XPSIM_THROUGH_DOUBLE(tan)
XPSIM_THROUGH_DOUBLE(tanh)
#undef XPSIM_THROUGH_DOUBLE

}  // namespace xpsim::math
