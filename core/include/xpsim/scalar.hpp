// Numbers on the host: a Python scalar's C++ twin, and one element of a dtype.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include <xpsim/dtype.hpp>

namespace xpsim {

/// The bytes of one element, whose dtype is known from its context.
struct Element {
  alignas(16) std::byte bytes[16]{};

  /// From and to the dtype's element type. Nothing is converted.
  template <class T>
  static Element of(T value) {
    Element element;
    std::memcpy(element.bytes, &value, sizeof(T));
    return element;
  }
  template <class T>
  T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
    return value;
  }
};

class Scalar;

namespace detail {
/// An integer outside [-2^63, 2^64), given by the nearest double. It fits floating dtypes only.
Scalar huge_integer(double nearest);

/// Whether the number is a boolean or an integer in the range of the integer dtype.
bool fits(const Scalar& number, DType dtype);

/// To an element of dtype, as Scalar::as converts and throws, and back.
Element to_element(const Scalar& number, DType dtype);
Scalar from_element(const Element& element, DType dtype);
}  // namespace detail

/// A number with a kind but no precision. Beside an array it takes the array's dtype.
class Scalar {
 public:
  /// In the order in which mixed lists promote.
  enum class Kind : std::uint8_t { boolean, integer, real, complex };

  template <std::integral T>
  Scalar(T value)
      : real_(static_cast<double>(value)),
        bits_(static_cast<std::uint64_t>(value)),
        kind_(std::same_as<T, bool> ? Kind::boolean : Kind::integer) {}
  template <std::floating_point T>
  Scalar(T value) : real_(static_cast<double>(value)), kind_(Kind::real) {}
  template <std::floating_point T>
  Scalar(std::complex<T> value) : real_(value.real()), imag_(value.imag()), kind_(Kind::complex) {}

  /// The kind, and the nearest doubles to the two parts.
  Kind kind() const { return kind_; }
  double real() const { return real_; }
  double imag() const { return imag_; }

  /// The value as the element type of a dtype. A real number is cut toward zero for an integer type.
  /// Throws OverflowError if it is out of that type's range, ValueError for NaN as an integer, and
  /// TypeError for a complex number as a real one.
  template <class T>
  T as() const {
    return detail::to_element(*this, dtype_of<T>).template as<T>();
  }

  /// The value as a message would show it.
  std::string to_string() const;

 private:
  friend Scalar detail::huge_integer(double nearest);
  friend bool detail::fits(const Scalar& number, DType dtype);
  friend Element detail::to_element(const Scalar& number, DType dtype);
  double real_;
  double imag_ = 0;
  std::uint64_t bits_ = 0;  // An integer, modulo 2^64; real_ has its sign.
  Kind kind_;
  bool huge_ = false;
};

/// The dtype of `array op scalar`. Throws TypeError if the kinds do not mix, and OverflowError if an
/// integer does not fit.
DType result_type(DType array, const Scalar& scalar);

}  // namespace xpsim
