#include <xpsim/scalar.hpp>

#include <charconv>
#include <cmath>

#include <xpsim/detail/message.hpp>

namespace xpsim {
namespace {

std::string shortest(double value) {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

Scalar whole_part(double value) {
  if (std::isnan(value)) detail::fail<ValueError>("NaN cannot be converted to an integer.");
  if (value >= 0x1p64 || value < -0x1p63) return Scalar::huge_integer(value);
  return value < 0 ? Scalar(static_cast<std::int64_t>(value)) : Scalar(static_cast<std::uint64_t>(value));
}

}  // namespace

Scalar Scalar::huge_integer(double nearest) {
  Scalar scalar(nearest);
  scalar.kind_ = Kind::integer;
  scalar.huge_ = true;
  return scalar;
}

Scalar Scalar::from_element(const Element& element, DType dtype) {
  if (dtype == bool_) return element.as<std::uint8_t>() != 0;
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) { return Scalar(element.as<T>()); });
}

bool Scalar::fits(DType dtype) const {
  if (kind_ > Kind::integer || huge_) return false;
  const IntegerInfo limits = iinfo(dtype);
  return real_ < 0 ? static_cast<std::int64_t>(bits_) >= limits.min : bits_ <= limits.max;
}

Element Scalar::to_element(DType dtype) const {
  if (dtype == bool_) return Element::of(real_ != 0 || imag_ != 0);
  if (dtype == complex64)
    return Element::of(std::complex(static_cast<float>(real_), static_cast<float>(imag_)));
  if (dtype == complex128) return Element::of(std::complex(real_, imag_));
  if (kind_ == Kind::complex) {
    detail::fail<TypeError>("The complex number ", to_string(), " cannot be converted to ", dtype, ".");
  }
  if (dtype == float32) return Element::of(static_cast<float>(real_));
  if (dtype == float64) return Element::of(real_);
  const Scalar whole = kind_ == Kind::real ? whole_part(real_) : *this;
  if (!whole.fits(dtype)) {
    detail::fail<OverflowError>(to_string(), " is out of bounds for ", dtype, ", which holds ",
                                iinfo(dtype).min, " to ", iinfo(dtype).max, ".");
  }
  return visit_dtype(
      dtype, [&]<class T>(std::type_identity<T>) { return Element::of(static_cast<T>(whole.bits_)); });
}

std::string Scalar::to_string() const {
  if (kind_ == Kind::boolean) return bits_ != 0 ? "True" : "False";
  if (kind_ == Kind::complex) {
    return detail::join({"(", shortest(real_), std::signbit(imag_) ? "" : "+", shortest(imag_), "j)"});
  }
  if (kind_ == Kind::real || huge_) return shortest(real_);
  return real_ < 0 ? std::to_string(static_cast<std::int64_t>(bits_)) : std::to_string(bits_);
}

}  // namespace xpsim
