// The reference's data: every dtype's elements in one wide type, so that no check is a template.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <xpsim/dtype.hpp>
#include <xpsim/scalar.hpp>

namespace xpsim::contract {

using Wide = __int128;
using Complex = std::complex<double>;
using Extents = std::vector<std::int64_t>;

struct Value {
  Wide integer = 0;  ///< Of a bool or an integer.
  Complex number;    ///< Of any element; an integer's is rounded.

  double real() const { return number.real(); }
};

inline Value whole(Wide integer) { return {integer, static_cast<double>(integer)}; }
inline Value floating(Complex number) { return {0, number}; }

inline bool is_floating(DType dtype) { return dtypes::floating.contains(dtype); }
inline bool is_complex(DType dtype) { return dtypes::complex_floating.contains(dtype); }

/// The gap between 1 and the next number of a floating dtype; 0 for any other.
double epsilon(DType dtype);

/// Integers wrap around and floating numbers are rounded. A bool keeps its whole byte.
Element encode(const Value& value, DType dtype);
Value decode(const std::byte* bytes, DType dtype);
inline Value fit(const Value& value, DType dtype) { return decode(encode(value, dtype).bytes, dtype); }

/// How a tensor lies in the device's memory.
enum class Layout : std::uint8_t {
  contiguous,
  shifted,    ///< Contiguous, and aligned only for its dtype's parts.
  reversed,   ///< Every stride is negative.
  columns,    ///< Column-major.
  gapped,     ///< Column-major, with gaps along every axis.
  broadcast,  ///< The first axis has stride 0.
  repeated,   ///< The last axis has stride 0.
  immediate,  ///< One value on the host.
  in_place,   ///< Only of a write: it is the first read.
};

struct Tensor {
  DType dtype;
  Extents shape;
  Layout layout = Layout::contiguous;
  std::vector<Value> values{};  ///< Row-major. A write that has none starts as sentinels.

  std::int64_t size() const;
  const Value& operator[](std::int64_t i) const { return values[static_cast<std::size_t>(i)]; }
  Value& operator[](std::int64_t i) { return values[static_cast<std::size_t>(i)]; }
};

/// "float32 (3, 4) reversed"
std::string describe(const Tensor& tensor);

/// What a check throws when the device breaks the contract.
struct Breach {
  std::string message;
};

void expect(bool holds, const char* otherwise);

struct Tolerance {
  double relative = 0;
  double absolute = 0;
  bool signed_zeros = true;
};

/// Throws Breach unless `actual` holds `expected`, once that is fitted to its dtype. NaN matches NaN.
void expect_values(const Tensor& actual, const std::vector<Value>& expected, Tolerance tolerance = {});

}  // namespace xpsim::contract
