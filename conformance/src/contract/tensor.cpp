#include "tensor.hpp"

#include <array>
#include <cmath>
#include <cstdio>

namespace xpsim::contract {
namespace {

std::string show(const Value& value, DType dtype) {
  if (!is_floating(dtype)) {
    return value.integer < 0 ? std::to_string(static_cast<std::int64_t>(value.integer))
                             : std::to_string(static_cast<std::uint64_t>(value.integer));
  }
  std::array<char, 64> text{};
  const int digits = real_dtype(dtype) == float32 ? 9 : 17;
  const int length = std::snprintf(text.data(), text.size(), "%.*g", digits, value.real());
  if (is_complex(dtype)) std::snprintf(text.data() + length, 32, "%+.*gj", digits, value.number.imag());
  return text.data();
}

bool same_part(double actual, double expected, double slack, bool signed_zeros) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (actual == expected) return !signed_zeros || std::signbit(actual) == std::signbit(expected);
  return std::isfinite(expected) && std::abs(actual - expected) <= slack;
}

bool matches(const Value& actual, const Value& expected, DType dtype, Tolerance tolerance) {
  if (!is_floating(dtype)) return actual.integer == expected.integer;
  const double magnitude = std::abs(expected.number);
  const double slack = tolerance.absolute + (std::isfinite(magnitude) ? tolerance.relative * magnitude : 0);
  return same_part(actual.real(), expected.real(), slack, tolerance.signed_zeros) &&
         same_part(actual.number.imag(), expected.number.imag(), slack, tolerance.signed_zeros);
}

}  // namespace

double epsilon(DType dtype) {
  return real_dtype(dtype) == float32 ? 0x1p-23 : real_dtype(dtype) == float64 ? 0x1p-52 : 0;
}

Element encode(const Value& value, DType dtype) {
  if (dtype == bool_) return Element::of(static_cast<std::uint8_t>(value.integer));
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      return Element::of(static_cast<T>(value.integer));
    } else if constexpr (std::is_floating_point_v<T>) {
      return Element::of(static_cast<T>(value.real()));
    } else {
      return Element::of(T(value.number));
    }
  });
}

Value decode(const std::byte* bytes, DType dtype) {
  if (dtype == bool_) return whole(static_cast<std::uint8_t>(*bytes));
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    T element;
    std::memcpy(static_cast<void*>(&element), bytes, sizeof(T));
    if constexpr (std::is_integral_v<T>) {
      return whole(element);
    } else {
      return floating(Complex(element));
    }
  });
}

std::int64_t Tensor::size() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

std::string describe(const Tensor& tensor) {
  static constexpr std::array layouts{"",           " shifted",  " reversed",  " column-major", " gapped",
                                      " broadcast", " repeated", " immediate", " in place"};
  std::string text = name_of(tensor.dtype);
  text += " (";
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (axis > 0) text += ", ";
    text += std::to_string(tensor.shape[axis]);
  }
  return text + ")" + layouts.at(static_cast<std::size_t>(tensor.layout));
}

void expect(bool holds, const char* otherwise) {
  if (!holds) throw Breach{otherwise};
}

void expect_values(const Tensor& actual, const std::vector<Value>& expected, Tolerance tolerance) {
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const Value wanted = fit(expected.at(i), actual.dtype);
    if (matches(actual.values[i], wanted, actual.dtype, tolerance)) continue;
    throw Breach{"element " + std::to_string(i) + " is " + show(actual.values[i], actual.dtype) + ", not " +
                 show(wanted, actual.dtype)};
  }
}

}  // namespace xpsim::contract
