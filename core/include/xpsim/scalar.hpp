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

  /// An integer outside [-2^63, 2^64), given by the nearest double. It fits floating dtypes only.
  static Scalar huge_integer(double nearest);

  /// The value of an element of dtype.
  static Scalar from_element(const Element& element, DType dtype);

  Kind kind() const { return kind_; }
  double real() const { return real_; }
  double imag() const { return imag_; }

  /// Whether this is a boolean or an integer in the range of the integer dtype.
  bool fits(DType dtype) const;

  /// The value as an element of dtype. A real number is cut toward zero for an integer dtype.
  /// Throws OverflowError if it is out of that dtype's range, ValueError for NaN as an integer, and
  /// TypeError for a complex number as a real one.
  Element to_element(DType dtype) const;

  /// The same conversion, to a C++ type.
  template <class T>
  T as() const {
    return to_element(dtype_of<T>).template as<T>();
  }

  /// The value as a message would show it.
  std::string to_string() const;

 private:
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
